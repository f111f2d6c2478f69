//! A private Ollama on loopback, with the small real model that `tests/real/install` imports.

use std::net::TcpStream;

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
        let (program, models) = (project_file("target/real/ollama/bin/ollama"), project_file("target/real/models"));
        assert!(program.exists() && models.exists(), "tests/real/install installs Ollama and its model");
        let host = format!("127.0.0.1:{}", http::free_port());
        let settings = [
            ("OLLAMA_HOST", host.as_str()),
            ("OLLAMA_MODELS", text(&models)),
            ("OLLAMA_NOPRUNE", "1"),
            ("OLLAMA_NO_CLOUD", "1"),
        ];
        let machine = settings.iter().fold(world.machine("ollama"), |machine, (name, value)| machine.with(name, value));
        let server = Running::start(&mut machine.command(&program, &["serve"]), b"");
        eventually("Ollama listened", || {
            assert!(server.is_running(), "{}", server.stderr());
            TcpStream::connect(&host).is_ok()
        });
        Self { server, host }
    }

    /// The agent that reaches it as an OpenAI-style server.
    pub fn as_api(&self) -> String {
        format!("api:http://{}/v1", self.host)
    }

    pub fn log(&self) -> String {
        self.server.stderr()
    }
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
