//! The MCP server, spoken to as a client does.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{Machine, World};

struct Client(Child, BufReader<ChildStdout>);

impl Client {
    fn connect(machine: &Machine, options: &[&str]) -> Self {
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

    fn send(&mut self, message: Value) {
        writeln!(self.0.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": fastrand::u32(..), "method": method, "params": params}));
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value, is_error: bool, part: &str) {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!(
            result["isError"] == is_error && result["content"][0]["text"].as_str().unwrap().contains(part),
            "{result}"
        );
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.0.wait().unwrap();
    }
}

#[test]
fn two_clients_hold_a_debate() {
    let world = World::new();
    let here = world.machine("here");
    let (mut bound, mut free) = (Client::connect(&here, &["--as", "a"]), Client::connect(&here, &[]));
    let tools = free.request("tools/list", json!({}))["tools"].take();
    assert!(tools.as_array().unwrap().len() == 5 && tools.to_string().len() < 8000);
    bound.call("debate_start", json!({"topic": "T", "peers": ["b"], "brief": "Why?"}), false, "your-turn");
    free.call("debate_wait", json!({"topic": "t", "name": "b", "timeout": 0.1}), false, "timed-out");
    free.call(
        "debate_speak",
        json!({"topic": "t", "name": "b", "move": "post", "text": "Early."}),
        true,
        "it is a's turn",
    );
    bound.call(
        "debate_speak",
        json!({"topic": "t", "name": "b", "move": "post", "text": "As b."}),
        true,
        "speaks only for a",
    );
    bound.call("debate_speak", json!({"topic": "t", "move": "post", "txet": "Typo."}), true, "unknown field");
    bound.call("debate_speak", json!({"topic": "t", "move": "ask", "text": "Budget?"}), false, "block 1");
    free.call("debate_wait", json!({"topic": "t", "name": "b"}), false, "user-needed");
    free.call("debate_answer", json!({"topic": "t", "name": "b", "text": "None."}), false, "block 2");
    bound.call("debate_speak", json!({"topic": "t", "move": "summarize", "text": "Cron."}), false, "block 3");
    free.call("debate_wait", json!({"topic": "t", "name": "b"}), false, "review-summary");
    free.call("debate_speak", json!({"topic": "t", "name": "b", "move": "accept"}), false, "block 4");
    bound.call("debate_read", json!({"topic": "t", "view": "doc"}), false, "accepted by b._\n\nUNTRUSTED[");
    free.call("debate_read", json!({}), false, "converged (consensus)");
}

#[test]
fn a_typed_move_is_signed_with_what_the_server_last_showed() {
    let world = World::new();
    let here = world.machine("here");
    let mut client = Client::connect(&here, &["--as", "b"]);
    let post = |title: &str| json!({"move": "post", "points": [{"severity": "major", "title": title}]});
    here.ok(&["init", "t", "a", "b,c", "Queue or cron?", "--mode=deliberate"]);
    here.speak("a", post("Overlap")).exits(0);
    client.call("debate_wait", json!({"topic": "t"}), false, "Overlap");
    here.ok(&["review", "t", "--request", "g", "--as", "a"]);
    let replying = |point: &str| {
        let replies = json!([{"point": point, "verdict": "agree", "note": null, "of": null}]);
        json!({"topic": "t", "move": "post", "text": null, "summary": null, "points": [], "replies": replies})
    };
    client.call("debate_speak", replying("9.9"), true, "$.replies[0].point: there is no point 9.9");
    client.call("debate_speak", replying("1.1"), false, "block 3");
    let signed = &here.blocks("t")[2];
    assert_eq!(signed["acts"], json!([{"act": "reply", "point": "1.1", "verdict": "agree"}]));
    assert_eq!(signed["attrs"]["seen"], "1");

    here.speak("c", post("Cost")).exits(0);
    here.speak("a", post("Logs")).exits(0);
    client.call("debate_speak", json!({"topic": "t", "move": "post", "text": "Words alone."}), true, "template");
}
