//! A client of the MCP server.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::Machine;

pub struct Client(Child, BufReader<ChildStdout>);

impl Client {
    pub fn connect(machine: &Machine, options: &[&str]) -> Self {
        let mut child = machine
            .command(&machine.program, &[&["mcp"], options].concat())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut client = Self(child, replies);
        // Clients try this first, and must be able to go on whatever the answer.
        client.request("server/discover", json!({}));
        let hello = client.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}));
        assert_eq!(hello["serverInfo"]["name"], "debate");
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    pub fn send(&mut self, message: Value) {
        writeln!(self.0.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(
            json!({"jsonrpc": "2.0", "id": fastrand::u32(..), "method": method, "params": params}),
        );
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value, is_error: bool, part: &str) {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!(
            result["isError"] == is_error
                && result["content"][0]["text"]
                    .as_str()
                    .unwrap()
                    .contains(part),
            "{result}"
        );
    }

    /// The result's text, as an error if it is one.
    pub fn result(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true {
            Err(text)
        } else {
            Ok(text)
        }
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.0.wait().unwrap();
    }
}
