//! The MCP server, spoken to as a client does.

use serde_json::json;

use crate::support::mcp::Client;
use crate::support::{World, eventually, procfs};

#[test]
fn two_clients_hold_a_debate() {
    let world = World::new();
    let here = world.machine("here");
    let (mut bound, mut free) = (
        Client::connect(&here, &["--as", "a"]),
        Client::connect(&here, &[]),
    );
    let tools = free.request("tools/list", json!({}))["tools"].take();
    assert!(tools.as_array().unwrap().len() == 5 && tools.to_string().len() < 8000);
    bound.call(
        "debate_start",
        json!({"topic": "T", "peers": ["b"], "brief": "Why?"}),
        false,
        "your-turn",
    );
    free.call(
        "debate_wait",
        json!({"topic": "t", "name": "b", "timeout": 0.1}),
        false,
        "timed-out",
    );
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
    bound.call(
        "debate_speak",
        json!({"topic": "t", "move": "post", "txet": "Typo."}),
        true,
        "unknown field",
    );
    bound.call(
        "debate_speak",
        json!({"topic": "t", "move": "ask", "text": "Budget?"}),
        false,
        "block 1",
    );
    free.call(
        "debate_wait",
        json!({"topic": "t", "name": "b"}),
        false,
        "user-needed",
    );
    free.call(
        "debate_answer",
        json!({"topic": "t", "name": "b", "text": "None."}),
        false,
        "block 2",
    );
    bound.call(
        "debate_speak",
        json!({"topic": "t", "move": "summarize", "text": "Cron."}),
        false,
        "block 3",
    );
    free.call(
        "debate_wait",
        json!({"topic": "t", "name": "b"}),
        false,
        "review-summary",
    );
    free.call(
        "debate_speak",
        json!({"topic": "t", "name": "b", "move": "accept"}),
        false,
        "block 4",
    );
    bound.call(
        "debate_read",
        json!({"topic": "t", "view": "doc"}),
        false,
        "accepted by b._\n\nUNTRUSTED[",
    );
    free.call("debate_read", json!({}), false, "converged (consensus)");
}

#[test]
fn a_typed_move_is_signed_with_what_the_server_last_showed() {
    let world = World::new();
    let here = world.machine("here");
    let mut client = Client::connect(&here, &["--as", "b"]);
    let post =
        |title: &str| json!({"move": "post", "points": [{"severity": "major", "title": title}]});
    here.ok(&[
        "init",
        "t",
        "a",
        "b,c",
        "Queue or cron?",
        "--mode=deliberate",
    ]);
    here.speak("a", post("Overlap")).exits(0);
    client.call("debate_wait", json!({"topic": "t"}), false, "Overlap");
    here.ok(&["review", "t", "--request", "g", "--as", "a"]);
    let replying = |point: &str| {
        let replies = json!([{"point": point, "verdict": "agree", "note": null, "of": null}]);
        json!({"topic": "t", "move": "post", "text": null, "summary": null, "points": [], "replies": replies})
    };
    client.call(
        "debate_speak",
        replying("9.9"),
        true,
        "$.replies[0].point: there is no point 9.9",
    );
    client.call("debate_speak", replying("1.1"), false, "block 3");
    let signed = &here.blocks("t")[2];
    assert_eq!(
        signed["acts"],
        json!([{"act": "reply", "point": "1.1", "verdict": "agree"}])
    );
    assert_eq!(signed["attrs"]["seen"], "1");

    here.speak("c", post("Cost")).exits(0);
    here.speak("a", post("Logs")).exits(0);
    client.call(
        "debate_speak",
        json!({"topic": "t", "move": "post", "text": "Words alone."}),
        true,
        "template",
    );
}

#[test]
fn cancelled_waits_end() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    let mut client = Client::connect(&here, &["--as", "b"]);
    for id in 0..20 {
        let wait = json!({"name": "debate_wait", "arguments": {"topic": "t", "timeout": 240}});
        client.send(json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": wait}));
    }
    eventually("all were waiting", || procfs::threads(client.id()) > 40);
    for id in 0..20 {
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
    }
    eventually("they ended", || procfs::threads(client.id()) < 6);
}

#[test]
fn a_call_that_fails_still_names_the_draft_of_a_block_that_lost_its_race() {
    let world = World::new();
    let (a, b, _) = world.pair();
    a.run(&["post", "t", "a", "Third.", "--offline"]).exits(3);
    b.ok(&["ask", "t", "b", "Which host?"]);
    let refusal = Client::connect(&a, &[])
        .result("debate_read", json!({"topic": "t", "view": "doc"}))
        .unwrap_err();
    let (_, path) = refusal.split_once("its text is kept in ").unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), "Third.");
}
