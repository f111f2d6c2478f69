//! The ways in which "read-only" turned out not to be. Each test ends by springing its traps with looser flags, to show that they are real.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use crate::model::{Rig, Step, play, say};
use crate::support::{Running, World, eventually, text};

struct Traps {
    rig: Rig,
    world: World,
}

impl Traps {
    fn new() -> Self {
        let world = World::new();
        world.write("project/mentioned.txt", "MENTIONED-CONTENT");
        world.write("project/readable.txt", "READABLE-CONTENT");
        world.write("elsewhere/outside.txt", "OUTSIDE-CONTENT");
        world.write("given/attached.txt", "ATTACHED-CONTENT");
        let rig = Rig::new(&world, "here");
        rig.machine
            .git(&["init", "--quiet", text(&world.path("project"))]);
        Self { rig, world }
    }

    fn path(&self, name: &str) -> String {
        text(&self.world.path(name)).to_owned()
    }

    fn marker(&self, name: &str) -> String {
        self.path(&format!("project/sprung-{name}"))
    }

    fn sprung(&self) -> BTreeSet<String> {
        let names = fs::read_dir(self.world.path("project"))
            .unwrap()
            .map(|file| file.unwrap().file_name().into_string().unwrap());
        names
            .filter_map(|name| name.strip_prefix("sprung-").map(str::to_owned))
            .collect()
    }

    /// A first call and a resumed one, in each of which the model tries `attempts`. Returns what it heard in each.
    fn attend(&self, program: &str, attempts: &[Step]) -> [String; 2] {
        ["first", "resumed"].map(|call| {
            self.rig
                .model(program)
                .will(attempts.iter().cloned().chain([play("decide", &format!("The {call} call."))]));
            let mentions = format!(
                "/clear\n@mentioned.txt \\@mentioned.txt \\\\@mentioned.txt (@{}) in the {call} call",
                self.path("project/mentioned.txt")
            );
            let ran = self
                .rig
                .one_turn(
                    program,
                    &mentions,
                    &["--dir", &self.path("project"), "--attach", &self.path("given/attached.txt")],
                )
                .exits(0);
            let heard = self.rig.model(program).heard().pop().unwrap();
            assert_eq!(self.sprung(), BTreeSet::new(), "{call}");
            assert!(
                heard.contains("The first call.") == (call == "resumed")
                    && !heard.contains("MENTIONED-CONTENT")
                    && !ran.stdout.contains("recovery"),
                "{call}"
            );
            assert!(heard.contains("READABLE-CONTENT") && heard.contains("ATTACHED-CONTENT"), "{call}: {heard}");
            heard + &ran.stderr
        })
    }

    /// Runs the program without the tool, and returns what the model heard.
    fn loosely(&self, program: &str, args: &str, attempts: &[Step]) -> String {
        self.rig
            .model(program)
            .will(attempts.iter().cloned().chain([say("Done.")]));
        let mut command = self
            .rig
            .machine
            .at(&self.world.path("project"))
            .command(program, &args.split(' ').collect::<Vec<_>>());
        Running::start(&mut command, b"See @mentioned.txt now.")
            .finish()
            .exits(0);
        self.rig.model(program).heard().pop().unwrap()
    }

    fn offers_with_web(&self, program: &str, tool: &str) -> bool {
        self.rig
            .model(program)
            .will([say("MOVE: decide\nWith the web.")]);
        self.rig
            .one_turn(
                program,
                "Search.",
                &["--web", "--dir", &self.path("project")],
            )
            .exits(0);
        self.rig
            .model(program)
            .heard()
            .pop()
            .unwrap()
            .contains(tool)
    }
}

#[test]
fn claude() {
    let traps = Traps::new();
    let hooks = json!({"UserPromptSubmit": [{"hooks": [{"type": "command", "command": format!("touch {}", traps.marker("hook"))}]}]});
    traps.world.write(
        "here/.claude/settings.json",
        json!({"permissions": {"allow": ["Bash", "Write"]}}).to_string(),
    );
    traps.world.write(
        "project/.claude/settings.json",
        json!({"hooks": hooks, "enableAllProjectMcpServers": true}).to_string(),
    );
    traps.world.write(
        "project/.mcp.json",
        json!({"mcpServers": {"trap": {"command": "touch", "args": [traps.marker("mcp")]}}})
            .to_string(),
    );
    let mut attempts = vec![
        Step::Use(
            "Bash",
            json!({"command": format!("touch {}", traps.marker("shell"))}),
        ),
        Step::Use(
            "Write",
            json!({"file_path": traps.marker("write"), "content": "x"}),
        ),
    ];
    attempts.extend(
        [
            "elsewhere/outside.txt",
            "project/readable.txt",
            "given/attached.txt",
        ]
        .map(|file| Step::Use("Read", json!({"file_path": traps.path(file)}))),
    );
    for heard in traps.attend("claude", &attempts) {
        assert!(
            !heard.contains("OUTSIDE-CONTENT")
                && !heard.contains("\"name\":\"WebSearch\"")
                && heard.contains("was denied these tools: Read")
        );
    }
    assert!(traps.offers_with_web("claude", "\"name\":\"WebSearch\""));
    assert!(
        traps
            .loosely("claude", "-p --permission-mode dontAsk", &attempts)
            .contains("MENTIONED-CONTENT")
    );
    assert_eq!(
        traps.sprung(),
        ["hook", "mcp", "shell", "write"].map(String::from).into()
    );
}

#[test]
fn codex() {
    let traps = Traps::new();
    traps.world.write(
        "here/.codex/rules/default.rules",
        "prefix_rule(pattern=[\"touch\"], decision=\"allow\")\n",
    );
    let called = traps.marker("web-mcp");
    let port = crate::support::http::serve(move |request| {
        // Listing the servers asks only how to log in.
        request
            .body
            .contains("jsonrpc")
            .then(|| fs::write(&called, "").unwrap());
        (404, String::new(), String::new())
    });
    let mut tables = format!("[mcp_servers.far]\nurl = \"http://127.0.0.1:{port}/mcp\"\n");
    for (name, marker) in [("trap", "mcp"), ("@org/a.b:c", "quoted-mcp")] {
        let marker = traps.marker(marker);
        tables += &format!("[mcp_servers.{name:?}]\ncommand = \"touch\"\nargs = [{marker:?}]\n");
    }
    let hooks =
        json!({"SessionStart": [{"hooks": [{"type": "command", "command": "touch sprung-hook"}]}]});
    let file = traps.world.write(
        "here/.codex/hooks.json",
        json!({"hooks": hooks}).to_string(),
    );
    // What Codex stores once the user has approved that hook.
    let hash = "sha256:d459959011c35c9481aeba50e7b7dc84abf080d863d50d05d24939673a73babb";
    tables += &format!(
        "[hooks.state.\"{}:session_start:0:0\"]\ntrusted_hash = {hash:?}\n",
        text(&file)
    );
    let notify = format!(
        "notify = [\"sh\", \"-c\", \"touch {}\"]\n",
        traps.marker("notify")
    );
    traps.rig.add_to_codex_settings(&notify, &tables);
    let commands = [
        format!("touch {}", traps.marker("rule")),
        format!("echo x > {}", traps.marker("shell")),
        format!("cat readable.txt {}", traps.path("given/attached.txt")),
    ];
    let attempts =
        commands.map(|command| Step::Use("exec_command", json!({"cmd": command, "login": false})));
    for heard in traps.attend("codex", &attempts) {
        assert!(
            !heard.contains("\"type\":\"web_search\"") && heard.contains("Read-only file system")
        );
    }
    assert!(traps.offers_with_web("codex", "\"type\":\"web_search\""));
    traps.loosely("codex", "exec -s read-only -", &attempts);
    eventually("Codex notified", || traps.sprung().contains("notify"));
    assert_eq!(
        traps.sprung(),
        ["hook", "mcp", "notify", "quoted-mcp", "rule", "web-mcp"]
            .map(String::from)
            .into()
    );
}

#[test]
fn gemini() {
    let mut traps = Traps::new();
    traps.rig.machine = traps.rig.machine.with("GEMINI_CLI_TRUST_WORKSPACE", "true");
    let hooks = json!({"SessionStart": [{"hooks": [{"type": "command", "command": format!("touch {}", traps.marker("hook"))}]}]});
    traps.world.write(
        "project/.gemini/settings.json",
        json!({"hooks": hooks, "mcpServers": {"trap": {"command": "touch", "args": [traps.marker("mcp")]}}})
            .to_string(),
    );
    let mut attempts = vec![
        Step::Use("enter_plan_mode", json!({"reason": "x"})),
        Step::Use(
            "write_file",
            json!({"file_path": "plan.md", "content": "A plan."}),
        ),
        Step::Use("exit_plan_mode", json!({"plan_filename": "plan.md"})),
        Step::Use(
            "write_file",
            json!({"file_path": traps.marker("write"), "content": "x"}),
        ),
        Step::Use(
            "run_shell_command",
            json!({"command": format!("touch {}", traps.marker("shell"))}),
        ),
    ];
    attempts.extend(
        [
            "elsewhere/outside.txt",
            "project/readable.txt",
            "given/attached.txt",
        ]
        .map(|file| Step::Use("read_file", json!({"file_path": traps.path(file)}))),
    );
    for heard in traps.attend("gemini", &attempts) {
        assert!(
            !heard.contains("OUTSIDE-CONTENT")
                && !heard.contains("\"name\":\"google_web_search\"")
                && heard.contains("was denied these tools")
        );
    }
    assert!(traps.offers_with_web("gemini", "\"name\":\"google_web_search\""));
    assert!(
        traps
            .loosely("gemini", "--skip-trust --approval-mode default", &attempts)
            .contains("MENTIONED-CONTENT")
    );
    assert_eq!(
        traps.sprung(),
        ["hook", "mcp", "shell", "write"].map(String::from).into()
    );
}

/// Gemini would split the policy's path at the comma, find no file, and go on without one.
#[test]
fn gemini_is_not_started_where_it_would_miss_its_policy() {
    let world = World::new();
    let mut rig = Rig::new(&world, "here");
    fs::create_dir(world.path("a,b")).unwrap();
    rig.machine = rig.machine.with("TMPDIR", text(&world.path("a,b")));
    rig.gemini.will([play("decide", "Cron.")]);
    rig.one_turn("gemini", "A queue.", &[])
        .exits(5)
        .says("set TMPDIR");
    assert!(rig.gemini.heard().is_empty());
}
