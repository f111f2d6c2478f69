//! The real Claude Code, Codex and Gemini in the seats.

use std::fs;

use serde_json::json;

use crate::model::{PROGRAMS, Rig, Step, play, say};
use crate::support::terminal::Terminal;
use crate::support::{DEBATE, Running, SUMMARY, World, text, turn};

#[test]
fn claude_and_codex_attend_from_two_stores() {
    let world = World::new();
    let (remote, laptop, server) = (
        world.remote("remote.git"),
        Rig::new(&world, "laptop"),
        Rig::new(&world, "server"),
    );
    [&laptop, &server]
        .iter()
        .for_each(|rig| drop(rig.machine.ok(&["remote", text(&remote)])));
    laptop.claude.will([
        play("post", "A queue."),
        play("summarize", "Cron."),
        play("summarize", "Cron, with an alert."),
    ]);
    server.codex.will([
        play("post", "UNIQUE: cron."),
        play("object", "Add an alert."),
        play("accept", ""),
    ]);
    laptop
        .machine
        .ok(&["init", "t", "claude", "codex", "Queue or cron?"]);
    let codex = server.machine.start(&[
        "attend",
        "t",
        "codex",
        "--agent",
        "codex",
        "--model",
        "other-model",
        "--effort",
        "high",
    ]);
    laptop
        .machine
        .run(&["attend", "t", "claude", "--effort", "low"])
        .exits(0)
        .prints("_Reviewed and accepted by codex._")
        .prints("6,000 tokens in (0 of them cached) and 600 out");
    codex.finish().exits(0);
    let blocks = server.machine.blocks("t");
    assert!(
        blocks[0]["attrs"]["cost"] != "0.0000"
            && blocks[0]["attrs"]["cost"] == blocks[4]["attrs"]["cost"]
            && blocks[0]["attrs"]["model"].is_string(),
        "{blocks:#?}"
    );
    assert_eq!(blocks[5]["attrs"]["model"], "other-model");
    // A resumed conversation holds each turn once, so only what was new was sent.
    let (claude, codex) = (
        laptop.claude.heard().pop().unwrap(),
        server.codex.heard().pop().unwrap(),
    );
    assert_eq!(
        (
            claude.matches("UNIQUE").count(),
            codex.matches("UNIQUE").count()
        ),
        (1, 1)
    );
    assert!(
        claude.contains("A queue.")
            && codex.contains("\"model\":\"other-model\"")
            && codex.contains("\"effort\":\"high\"")
    );
    server
        .machine
        .run(&["export", "t", "--format", "deliberation"])
        .prints("codex_thread_id: ");
}

#[test]
fn run_seats_all_three_with_and_without_a_terminal() {
    for on_terminal in [false, true] {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        for program in PROGRAMS {
            let last = if program == "claude" {
                format!("MOVE: summarize\n{SUMMARY}")
            } else {
                "MOVE: accept".to_owned()
            };
            rig.model(program).will([
                say(&turn(program, "- A doubt.")),
                say(&turn("Cron.", "None")),
                say(&last),
            ]);
        }
        let args = [
            "run",
            "Should the nightly exports use a queue, or cron with a lock?",
            "--topic=t",
            "--sealed",
        ];
        if on_terminal {
            Terminal::start(&rig.machine, &args)
                .sees("Your name")
                .types("")
                .sees("gemini is thinking")
                .sees("Was this debate useful?")
                .types("")
                .exits(0);
        } else {
            rig.machine
                .run(&args)
                .exits(0)
                .prints("_Reviewed and accepted by codex, gemini._");
        }
        let blocks = rig.machine.blocks("t");
        assert_eq!(
            (
                blocks.len(),
                rig.machine.json(&["show", "t"])["outcome"].as_str()
            ),
            (12, Some("consensus"))
        );
        for block in &blocks {
            // After a reply in Markdown, Claude Code calls its model once more, to remind it of the schema.
            let tokens = if block["from"] == "claude" {
                "2000"
            } else {
                "1000"
            };
            assert!(
                block["attrs"]["tokens-in"] == tokens && block["attrs"]["agent"] == block["from"],
                "{block}"
            );
        }
    }
}

#[test]
fn a_rate_limit_is_survived_and_an_expired_conversation_recovered() {
    for (program, sessions) in [
        ("claude", ".claude/projects"),
        ("codex", ".codex/sessions"),
        ("gemini", ".gemini/tmp"),
    ] {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        rig.model(program).will([
            Step::Fail(429, "Slow down."),
            say("MOVE: decide\nEARLIER decision."),
        ]);
        rig.one_turn(program, "First.", &[])
            .exits(0)
            .says("rate limit");
        fs::remove_dir_all(rig.machine.home.join(sessions)).unwrap();
        rig.model(program).will([say("MOVE: decide\nLater.")]);
        rig.one_turn(program, "Second.", &[])
            .exits(0)
            .says("note (recovery)");
        assert!(
            rig.model(program)
                .heard()
                .pop()
                .unwrap()
                .contains("EARLIER"),
            "{program}"
        );
        assert_eq!(
            rig.machine.each("t", "type"),
            ["msg", "decision", "msg", "note", "decision"]
        );
    }
}

#[test]
fn an_error_an_empty_reply_and_a_missing_login_are_no_turns() {
    for program in PROGRAMS {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        rig.one_turn(program, "First.", &[])
            .exits(5)
            .says("the script has ended");
        rig.model(program).will(vec![say(""); 8]);
        rig.machine.run(&["attend", "t", program]).exits(5);
        if program != "codex" {
            let mut logged_out = rig.machine.clone();
            logged_out
                .env
                .retain(|(name, _)| !name.ends_with("_API_KEY"));
            logged_out
                .run(&["attend", "t", program])
                .exits(5)
                .says("log in with")
                .says("--stand-in");
        }
        assert!(
            rig.machine.each("t", "type")[1..]
                .iter()
                .all(|kind| kind == "note"),
            "{program}"
        );
    }
}

#[test]
fn an_imported_logs_codex_thread_is_resumed() {
    let world = World::new();
    let rig = Rig::new(&world, "here");
    rig.codex.will([say("Noted."), say("MOVE: decide\nCron.")]);
    let started = Running::start(
        &mut rig
            .machine
            .command("codex", &["exec", "--json", "--skip-git-repo-check", "-"]),
        b"REMEMBER this.",
    )
    .finish()
    .exits(0);
    let thread = serde_json::from_str::<serde_json::Value>(started.stdout.lines().next().unwrap())
        .unwrap()["thread_id"]
        .clone();
    let log = world.write("log.md", format!("---\ntopic: t\nparticipants: [Claude, Codex]\ncodex_thread_id: {thread}\n---\n## Round 1 — Claude\nA queue.\n"));
    rig.machine.ok(&["run", "--resume", text(&log)]);
    assert!(rig.codex.heard().pop().unwrap().contains("REMEMBER"));
}

#[test]
fn codex_takes_a_turn_through_mcp_and_all_three_find_the_skill() {
    let world = World::new();
    let rig = Rig::new(&world, "here");
    rig.machine
        .ok(&["init", "t", "codex", "claude", "Queue or cron?"]);
    rig.machine.ok(&["skill", "install"]);
    rig.machine
        .tool(
            "codex",
            &["mcp", "add", "debate", "--", DEBATE, "mcp", "--as", "codex"],
        )
        .exits(0);
    let call = |name: &str, arguments: serde_json::Value| {
        Step::Item(
            json!({"type": "function_call", "call_id": name, "namespace": "mcp__debate", "name": name, "arguments": arguments.to_string()}),
        )
    };
    rig.codex.will([
        call("debate_wait", json!({"topic": "t"})),
        call(
            "debate_speak",
            json!({"topic": "t", "move": "post", "text": "Through MCP."}),
        ),
        say("Done."),
    ]);
    Running::start(
        &mut rig
            .machine
            .command("codex", &["exec", "--json", "--skip-git-repo-check", "-"]),
        b"Take your turn.",
    )
    .finish()
    .exits(0);
    let heard = rig.codex.heard().pop().unwrap();
    assert!(
        heard.contains("your-turn")
            && heard.contains("Recorded as block 1")
            && heard.contains("debate/SKILL.md"),
        "{heard}"
    );
    assert_eq!(rig.machine.each("t", "body"), ["Through MCP."]);

    rig.machine
        .tool(
            "claude",
            &[
                "mcp", "add", "-s", "user", "debate", "--", DEBATE, "mcp", "--as", "claude",
            ],
        )
        .exits(0);
    rig.claude.will([
        Step::Use(
            "mcp__debate__debate_speak",
            json!({"topic": "t", "move": "post", "text": "Mine too."}),
        ),
        say("Done."),
    ]);
    rig.machine
        .tool(
            "claude",
            &["-p", "Take your turn.", "--allowedTools", "mcp__debate"],
        )
        .exits(0);
    assert_eq!(rig.machine.each("t", "from"), ["codex", "claude"]);
    rig.gemini.will([say("Done.")]);
    rig.machine
        .tool("gemini", &["--skip-trust", "-p", "Hello."])
        .exits(0);
    assert!(
        [&rig.claude, &rig.gemini]
            .iter()
            .all(|model| model.heard()[0].contains("Argue a question with another agent"))
    );
    rig.machine
        .run(&["doctor"])
        .exits(0)
        .prints("claude is ready")
        .prints("gemini is installed");
}

/// Here rather than in `cargo test`, since it takes the full 90 seconds.
#[test]
fn a_slow_call_can_be_given_up_on_a_terminal() {
    let world = World::new();
    let here = world.machine("here");
    let mut terminal = Terminal::start(
        &here,
        &[
            "run",
            "Should the nightly exports use a queue, or cron with a lock?",
            "--topic=t",
            "--seat=a=cmd:sleep 600",
            "--against=b",
        ],
    );
    terminal
        .sees("Your name")
        .types("")
        .sees("a is slow")
        .types("s")
        .sees("the user ended a slow call")
        .exits(5);
    assert_eq!(here.each("t", "type"), ["note"]);
}
