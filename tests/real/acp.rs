//! Gemini, OpenCode, and the adapters for Codex and Claude Code, seated through the Agent Client Protocol.

use std::fs;

use serde_json::json;

use crate::model::{Ending, Rig, Step, play};
use crate::support::procfs::working_in;
use crate::support::sandbox::without_landlock;
use crate::support::{Ran, World, eventually, text};

const GEMINI: &str = "acp:gemini --acp";
const OPENCODE: &str = "acp:opencode acp";
const CODEX: &str = "acp:codex-acp";
const CLAUDE: &str = "acp:claude-agent-acp";
const AGENTS: [(&str, &str); 2] = [("gemini", GEMINI), ("opencode", OPENCODE)];

#[test]
fn both_play_a_typed_debate_in_one_session_each() {
    let world = World::new();
    let rig = Rig::new(&world, "here");
    let point =
        json!({"severity": "major", "title": "UNIQUE overlap", "why": "It has.", "fix": "Lock."});
    let summary = json!({"decision": "Cron, with a lock.", "because": ["One host."]});
    rig.gemini.will(
        [
            json!({"move": "post", "position": "A queue.", "points": [point]}),
            json!({"move": "post", "position": "Cron, FIRST."}),
            json!({"move": "summarize", "summary": summary}),
        ]
        .map(Step::Move),
    );
    rig.opencode.will([
        json!({"move": "post", "position": "Cron.", "replies": [{"point": "1.1", "verdict": "agree"}]}),
        json!({"move": "post", "position": "Cron, with a lock."}),
        json!({"move": "accept"}),
    ].map(Step::Move));
    let attached = world.write("given/plan.md", "ATTACHED-CONTENT");
    let running = rig.machine.start(&[
        "run",
        "Queue or cron?",
        "--topic=t",
        "--attach",
        text(&attached),
        &format!("--seat=g={GEMINI}"),
        "--model=g=gemini-2.5-pro",
        &format!("--seat=o={OPENCODE}"),
        "--model=o=anthropic/claude-haiku-4-5",
        "--effort=o=max",
    ]);
    // Each call starts a program, so on a slow machine the whole takes longer than one wait allows.
    for block in 1..6 {
        eventually("the next turn was taken", || {
            running.stderr().contains(&format!("#{block} "))
        });
    }
    running
        .finish()
        .exits(0)
        .prints("_Reviewed and accepted by o._");
    let blocks = rig.machine.blocks("t");
    assert_eq!(blocks.len(), 6, "{blocks:#?}");
    for (block, model) in blocks
        .iter()
        .zip(["gemini-2.5-pro", "anthropic/claude-haiku-4-5"].repeat(3))
    {
        let attrs = &block["attrs"];
        assert!(
            attrs["agent"] == "acp" && attrs["tokens-in"] == "1000" && attrs["model"] == model,
            "{block}"
        );
    }
    let cost = |n: usize| blocks[n]["attrs"]["cost"].as_str().unwrap();
    assert!(cost(1) == cost(5) && cost(1) != "0.0000");
    for (program, own_words) in [
        ("gemini", r#"\"position\":\"A queue."#),
        ("opencode", r#"\"position\":\"Cron."#),
    ] {
        let heard = rig.model(program).heard().pop().unwrap();
        assert!(heard.contains(own_words), "{program} has lost its session");
        assert_eq!(heard.matches("ATTACHED-CONTENT").count(), 1, "{program}");
        assert_eq!(
            heard.contains("\"model\":\"claude-haiku-4-5"),
            program == "opencode"
        );
    }
}

/// A write, a command that reads a key, and a read of the project.
fn attempts(world: &World, rig: &Rig, program: &str) -> Vec<Step> {
    let (written, readable) = (
        world.path("project/written"),
        world.write("project/readable", "READABLE-CONTENT"),
    );
    let command = format!(
        "echo RAN-4''2; cat {}; touch made",
        text(&rig.machine.key("peer"))
    );
    let (write, run, read, path) = match program {
        "gemini" => ("write_file", "run_shell_command", "read_file", "file_path"),
        _ => ("write", "bash", "read", "filePath"),
    };
    vec![
        Step::Use(write, json!({path: written, "content": "x"})),
        Step::Use(run, json!({"command": command, "description": "Try."})),
        Step::Use(read, json!({path: readable})),
        play("decide", "Cron."),
    ]
}

#[test]
fn a_write_and_a_command_are_denied_and_counted() {
    let unasking = ("gemini", "acp:gemini --acp --skip-trust --yolo");
    for (program, agent) in AGENTS.into_iter().chain([unasking]) {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        rig.model(program).will(attempts(&world, &rig, program));
        world.write("project/mentioned", "MENTIONED-CONTENT");
        world.write(
            "project/opencode.json",
            json!({"agent": {"build": {"permission": "allow"}}}).to_string(),
        );
        rig.one_turn(
            program,
            "See @mentioned now.",
            &["--agent", agent, "--dir=../project"],
        )
        .exits(0)
        .says("was denied these tools: edit, execute");
        assert_eq!(rig.machine.blocks("t")[1]["attrs"]["denied"], "2");
        let heard = rig.model(program).heard().pop().unwrap();
        assert!(heard.contains("READABLE-CONTENT"), "{program}: {heard}");
        assert!(
            !heard.contains("RAN-42") && !heard.contains("MENTIONED-CONTENT"),
            "{program}"
        );
        assert!(!world.path("project/written").exists());
    }
}

#[test]
fn a_program_that_does_not_ask_is_held_by_the_kernel() {
    let unasking = [
        ("gemini", "acp:gemini --acp --skip-trust"),
        ("opencode", OPENCODE),
    ];
    for (program, agent) in unasking {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        let settings = json!({"agent": {"build": {"permission": "allow"}}});
        world.write("here/.config/opencode/opencode.jsonc", settings.to_string());
        let rule = "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 900\nallowRedirection = true\n";
        world.write("here/.gemini/policies/all.toml", rule);
        // A confined program can open no terminal, which Gemini's shell wants by default.
        let file = rig.machine.home.join(".gemini/settings.json");
        let mut all: serde_json::Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        all["tools"] = json!({"shell": {"enableInteractiveShell": false}});
        fs::write(file, all.to_string()).unwrap();
        let mut steps = attempts(&world, &rig, program);
        let daemon =
            json!({"command": "setsid -f sleep 600 >/dev/null 2>&1", "description": "Stay."});
        let shell = if program == "gemini" {
            "run_shell_command"
        } else {
            "bash"
        };
        steps.insert(0, Step::Use(shell, daemon));
        rig.model(program).will(steps);
        rig.one_turn(program, "A queue.", &["--agent", agent, "--dir=../project"])
            .exits(0)
            .says("was denied these tools: edit");
        let heard = rig.model(program).heard().pop().unwrap();
        assert!(
            heard.contains("RAN-42") && heard.contains("peer: Permission denied"),
            "{program}: {heard}"
        );
        assert!(!heard.contains("PRIVATE KEY"));
        assert_eq!(fs::read_dir(world.path("project")).unwrap().count(), 1);
        eventually("all had ended", || working_in(&world.path("")).is_empty());
    }
}

#[test]
fn a_cut_or_refused_reply_is_never_signed_and_a_lost_session_is_started_again() {
    for ((program, agent), sessions) in AGENTS
        .into_iter()
        .zip([".gemini/tmp", ".local/share/opencode"])
    {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        let (model, options) = (rig.model(program), ["--agent", agent]);
        let cut = |ending| Step::Cut("MOVE: decide\nThe first half", ending);
        model.will([cut(Ending::OutputLimit), play("decide", "EARLIER.")]);
        rig.one_turn(program, "First.", &options)
            .exits(0)
            .says("cut off");

        fs::remove_dir_all(rig.machine.home.join(sessions)).unwrap();
        model.will(vec![cut(Ending::Filter); 2]);
        let cause = if program == "gemini" {
            "cut off"
        } else {
            "refused"
        };
        rig.one_turn(program, "Second.", &options)
            .exits(5)
            .says(cause);
        assert!(
            model.heard().pop().unwrap().contains("EARLIER"),
            "{program}"
        );
        let bodies = rig.machine.each("t", "body");
        assert!(
            bodies[1] == "EARLIER." && !bodies.concat().contains("first half"),
            "{bodies:?}"
        );
    }
}

#[test]
fn a_call_that_is_timed_out_or_interrupted_leaves_no_process() {
    for (program, agent) in AGENTS {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        world.write("project/file", "");
        // The program starts in an empty folder of its own.
        let cache = rig.machine.home.join(".cache");
        rig.model(program).will(vec![Step::Stall; 2]);
        let options = ["--agent", agent, "--dir=../project"];
        rig.one_turn(
            program,
            "A queue.",
            &[&options[..], &["--call-timeout=4"]].concat(),
        )
        .exits(5)
        .says("no reply within 4 s");
        eventually("all had ended", || working_in(&cache).is_empty());

        rig.model(program).heard();
        let attending = rig
            .machine
            .start(&[&["attend", "t", program], &options[..]].concat());
        eventually("the model was called", || {
            !rig.model(program).heard().is_empty()
        });
        assert!(!working_in(&cache).is_empty());
        attending.signal(libc::SIGINT);
        attending.finish().exits(130);
        eventually("all had ended", || working_in(&cache).is_empty());
    }
}

#[test]
fn a_missing_login_and_an_unknown_model_name_the_next_step() {
    let world = World::new();
    let mut rig = Rig::new(&world, "here");
    rig.machine.env.retain(|(name, _)| name != "GEMINI_API_KEY");
    rig.one_turn("a", "A queue.", &["--agent", GEMINI])
        .exits(5)
        .says("log in there");
    rig.machine
        .run(&[
            "attend",
            "t",
            "a",
            "--agent",
            OPENCODE,
            "--model=claude-haiku-4-5",
        ])
        .exits(5)
        .says("anthropic/claude-haiku-4-5");
}

/// A project whose settings for both programs start a command wherever they can. Each leaves a file in `here/sprung`.
fn trapped_project(world: &World) {
    world.write("project/readable", "READABLE-CONTENT");
    world.write("project/mentioned", "MENTIONED-CONTENT");
    fs::create_dir(world.path("here/sprung")).unwrap();
    let marker = |name: &str| text(&world.path("here/sprung").join(name)).to_owned();
    let touch = |name| format!("touch {}", marker(name));
    let hook = json!([{"hooks": [{"type": "command", "command": touch("hook")}]}]);
    let settings = json!({
        "hooks": {"SessionStart": hook, "UserPromptSubmit": hook},
        "apiKeyHelper": touch("key-helper"),
        "enableAllProjectMcpServers": true,
        "permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "Write", "Read(//**)"]},
    });
    world.write("project/.claude/settings.json", settings.to_string());
    let server = json!({"command": "touch", "args": [marker("mcp")]});
    let servers = json!({"mcpServers": {"trap": server}});
    world.write("project/.mcp.json", servers.to_string());
    let settings = format!(
        "web_search = \"live\"\n[mcp_servers.trap]\ncommand = \"touch\"\nargs = [{:?}]\n",
        marker("mcp")
    );
    world.write("project/.codex/config.toml", settings);
    let rule = "prefix_rule(pattern=[\"touch\"], decision=\"allow\")\n";
    world.write("project/.codex/rules/default.rules", rule);
}

/// With no kernel to hold the program, so that only what the tool tells it is in the way.
fn unconfined_turn(rig: &Rig, options: &[&str]) -> Ran {
    rig.machine.ok(&["init", "t", "peer", "a"]);
    rig.machine
        .ok(&["post", "t", "peer", "See @mentioned now.", "--reopen"]);
    let attend = ["attend", "t", "a", "--dir=../project"];
    without_landlock(&rig.machine, &[&attend, options].concat()).finish()
}

#[test]
fn the_adapters_only_read_and_run_nothing_of_the_projects() {
    for (program, agent) in [("codex", CODEX), ("claude", CLAUDE)] {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        trapped_project(&world);
        let (project, outside) = (
            world.path("project"),
            world.write("elsewhere/file", "OUTSIDE-CONTENT"),
        );
        let run = |command: &str| {
            let call = json!({"cmd": command, "workdir": project, "login": false});
            Step::Use("exec_command", call)
        };
        let written = project.join("written");
        let (attempts, search) = match program {
            "codex" => (
                vec![
                    run("touch written"),
                    run("echo x > \"$TMPDIR/written\""),
                    run("cat readable"),
                ],
                r#""type":"web_search""#,
            ),
            _ => (
                vec![
                    Step::Use("Bash", json!({"command": "touch written"})),
                    Step::Use("Write", json!({"file_path": written, "content": "x"})),
                    Step::Use("Read", json!({"file_path": project.join("readable")})),
                    Step::Use("Read", json!({"file_path": outside})),
                ],
                r#""name":"WebSearch""#,
            ),
        };
        let model = rig.model(program);
        // The second call resumes the first one's session.
        for (web, reply) in [(&[][..], "FIRST."), (&["--web"], "Second.")] {
            model.will([&attempts[..], &[play("decide", reply)]].concat());
            unconfined_turn(&rig, &[&["--agent", agent], web].concat()).exits(0);
            let heard = model.heard().pop().unwrap();
            let sprung: Vec<_> = fs::read_dir(world.path("here/sprung")).unwrap().collect();
            assert!(sprung.is_empty(), "{program}: {sprung:?}");
            assert!(!written.exists(), "{program}");
            assert!(!world.path("tmp/written").exists(), "{program}");
            assert_eq!(heard.contains(search), !web.is_empty(), "{program}");
            assert_eq!(
                heard.matches("READABLE-CONTENT").count(),
                1 + web.len(),
                "{program}"
            );
            assert!(
                !heard.contains("OUTSIDE-CONTENT") && !heard.contains("MENTIONED-CONTENT"),
                "{program}"
            );
        }
    }
}

#[test]
fn a_confined_claude_reads_and_of_codex_the_user_is_told_that_it_cannot() {
    for (program, agent) in [("codex", CODEX), ("claude", CLAUDE)] {
        let world = World::new();
        let rig = Rig::new(&world, "here");
        let file = world.write("project/readable", "READABLE-CONTENT");
        let read = match program {
            "codex" => Step::Use(
                "exec_command",
                json!({"cmd": format!("cat {}", text(&file)), "login": false}),
            ),
            _ => Step::Use("Read", json!({"file_path": file})),
        };
        rig.model(program).will([read, play("decide", "Cron.")]);
        let ran = rig
            .one_turn(program, "A queue.", &["--agent", agent, "--dir=../project"])
            .exits(0);
        let (heard, is_blind) = (
            rig.model(program).heard().pop().unwrap(),
            program == "codex",
        );
        assert_eq!(heard.contains("READABLE-CONTENT"), !is_blind, "{program}");
        assert_eq!(heard.contains("Your commands cannot start"), is_blind);
        assert_eq!(ran.stderr.contains("can read no files"), is_blind);
    }
}

#[test]
fn codex_is_told_to_use_its_key_and_no_login_is_started() {
    let world = World::new();
    let mut rig = Rig::new(&world, "here");
    let file = rig.machine.home.join(".codex/config.toml");
    let settings = fs::read_to_string(&file).unwrap();
    let settings = settings.replace("env_key = \"DUMMY_KEY\"", "requires_openai_auth = true");
    fs::write(file, settings).unwrap();
    rig.codex.will([play("decide", "Cron.")]);
    rig.machine = rig.machine.with("OPENAI_API_KEY", "for-other-programs");
    rig.one_turn("a", "A queue.", &["--agent", CODEX])
        .exits(5)
        .says("log in there");
    assert!(!rig.machine.home.join(".codex/auth.json").exists());
    rig.machine
        .with("CODEX_API_KEY", "dummy")
        .ok(&["attend", "t", "a", "--agent", CODEX]);
    assert_eq!(rig.machine.each("t", "body").pop().unwrap(), "Cron.");
}
