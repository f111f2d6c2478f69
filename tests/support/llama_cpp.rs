//! A private llama.cpp server on loopback, with the weights that Ollama imported.

use std::fs;
use std::net::TcpStream;

use serde_json::Value;

use super::ollama::MODEL;
use super::{Running, World, eventually, http, project_file, require_isolation, text};

pub struct LlamaCpp {
    _server: Running,
    port: u16,
}

impl LlamaCpp {
    pub fn start(world: &World) -> Self {
        require_isolation();
        let models = project_file("target/real/models");
        let manifest = models.join(format!(
            "manifests/registry.ollama.ai/library/{MODEL}/latest"
        ));
        let manifest = fs::read(manifest).expect("tests/real/install imports the model");
        let manifest: Value = serde_json::from_slice(&manifest).unwrap();
        let mut layers = manifest["layers"].as_array().unwrap().iter();
        let weights =
            layers.find(|layer| layer["mediaType"] == "application/vnd.ollama.image.model");
        let weights = models.join("blobs").join(
            weights.unwrap()["digest"]
                .as_str()
                .unwrap()
                .replace(':', "-"),
        );
        let port = http::free_port();
        let options = format!(
            "--alias {MODEL} --host 127.0.0.1 --port {port} --ctx-size 8192 --parallel 1 --threads 1 --flash-attn off \
             --chat-template chatml --no-jinja --seed 1 --temp 0.3 --repeat-penalty 1.15 --metrics --model"
        );
        let arguments: Vec<&str> = options.split(' ').chain([text(&weights)]).collect();
        let program = project_file("target/real/llama/bin/llama-server");
        let server = Running::start(
            &mut world.machine("llama").command(program, &arguments),
            b"",
        );
        eventually("llama.cpp loaded the model", || {
            assert!(server.is_running(), "{}", server.stderr());
            TcpStream::connect(("127.0.0.1", port)).is_ok()
                && http::send(port, "GET /health", &[], "").0 == 200
        });
        Self {
            _server: server,
            port,
        }
    }

    pub fn agent(&self) -> String {
        format!("api:http://127.0.0.1:{}/v1", self.port)
    }

    /// By its own counter: the tokens of all prompts that it had to work through, and did not find in its cache.
    pub fn uncached_prompt_tokens(&self) -> u64 {
        let (_, _, counters) = http::send(self.port, "GET /metrics", &[], "");
        let count = counters
            .lines()
            .find_map(|line| line.strip_prefix("llamacpp:prompt_tokens_total "));
        count.unwrap().parse().unwrap()
    }
}
