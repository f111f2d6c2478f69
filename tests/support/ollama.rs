//! A private Ollama on loopback, with the small real model that `tests/real/install` imports.

use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Running, World, eventually, http, project_file, require_isolation, text};

/// SmolLM2-360M-Instruct, whose context holds 8,192 tokens at most.
pub const MODEL: &str = "smol";

pub struct Ollama {
    server: Running,
    /// For `OLLAMA_HOST`.
    pub host: String,
}

impl Ollama {
    pub fn start(world: &World) -> Self {
        require_isolation();
        let (program, models) = (
            project_file("target/real/ollama/bin/ollama"),
            project_file("target/real/models"),
        );
        assert!(
            program.exists() && models.exists(),
            "tests/real/install installs Ollama and its model"
        );
        let (port, models) = (http::free_port(), private_copy(world, &models));
        let host = format!("127.0.0.1:{port}");
        let settings = [
            ("OLLAMA_HOST", host.as_str()),
            ("OLLAMA_MODELS", text(&models)),
            ("OLLAMA_NOPRUNE", "1"),
            ("OLLAMA_NO_CLOUD", "1"),
            // On a CPU it only slows the reading of a prompt.
            ("OLLAMA_FLASH_ATTENTION", "0"),
        ];
        let machine = settings
            .iter()
            .fold(world.machine("ollama"), |machine, (name, value)| {
                machine.with(name, value)
            });
        let server = Running::start(&mut machine.command(&program, &["serve"]), b"");
        eventually("Ollama listened", || {
            assert!(server.is_running(), "{}", server.stderr());
            TcpStream::connect(&host).is_ok()
        });
        let ollama = Self { server, host };
        // Two tests run a model at once, and threads that must share a core spend their time waiting for each other.
        let cores = (std::thread::available_parallelism().unwrap().get() / 2).clamp(1, 4);
        // A prompt has a random mark in it, so even with a seed no two runs are the same.
        let parameters =
            json!({"num_thread": cores, "seed": 1, "temperature": 0.3, "repeat_penalty": 1.15});
        let steadier =
            json!({"model": MODEL, "from": MODEL, "parameters": parameters, "stream": false});
        let (status, _, body) = http::send(port, "POST /api/create", &[], &steadier.to_string());
        assert_eq!(status, 200, "{body}");
        ollama
    }

    /// The agent that reaches it as an OpenAI-style server.
    pub fn as_api(&self) -> String {
        format!("api:http://{}/v1", self.host)
    }

    pub fn log(&self) -> String {
        self.server.stderr()
    }
}

/// The test changes the model's settings, so it gets a folder of its own, with links to the weights.
fn private_copy(world: &World, models: &Path) -> PathBuf {
    let manifest = format!("manifests/registry.ollama.ai/library/{MODEL}/latest");
    world.write(
        &format!("models/{manifest}"),
        fs::read(models.join(&manifest)).unwrap(),
    );
    let blobs = world.path("models/blobs");
    fs::create_dir(&blobs).unwrap();
    for blob in fs::read_dir(models.join("blobs"))
        .unwrap()
        .map(Result::unwrap)
    {
        std::os::unix::fs::symlink(blob.path(), blobs.join(blob.file_name())).unwrap();
    }
    world.path("models")
}

impl Drop for Ollama {
    /// If it were killed, the process that holds the model would live on.
    fn drop(&mut self) {
        if self.server.is_running() {
            self.server.signal(libc::SIGTERM);
        }
        for _ in 0..500 {
            if !self.server.is_running() {
                break;
            }
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }
}
