//! `acp:` agents that do what no real program does on demand. `tests/real/acp.rs` has the real ones.

use std::fs;

use serde_json::{Value, json};

use crate::support::procfs::working_in;
use crate::support::{Machine, Ran, World, eventually, text, turn};

/// `prompted` is the test's own, and `$n` counts its calls. Every line that the agent reads is kept.
const AGENT: &str = r#"
send() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
answer() { send "\"id\":$id,\"result\":$1"; }
fail() { send "\"id\":$id,\"error\":{\"code\":$1,\"message\":\"$2\"}"; }
update() { send "\"method\":\"session/update\",\"params\":{\"sessionId\":\"s\",\"update\":$1}"; }
end() { answer "{\"stopReason\":\"$1\"}"; }
hear() { read -r line && printf '%s\n' "$line" >> ~/state/heard; }
ask() { send "\"id\":7,\"method\":\"$1\",\"params\":$2"; hear; }
replay() { update '{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"{\"move\":\"decide\",\"text\":\"Old.\"}"}}'; }
echo Welcome.
while hear; do
    id=$(printf '%s' "$line" | sed -E 's/.*[{,]"id":("[^"]*"|[0-9]+).*/\1/')
    case $line in
    *'"method":"initialize"'*) answer "{\"protocolVersion\":1,\"agentCapabilities\":{\"loadSession\":${LOADS:-false}},\"authMethods\":${LOGINS:-[]}}" ;;
    *'"method":"authenticate"'*) if [ "$EXPIRED" ]; then fail -32603 Expired; elif [ "$WAITS" ]; then continue; else LOGINS=; answer '{}'; fi ;;
    *'"method":"session/load"'*) replay; answer '{}' ;;
    *'"method":"session/new"'*)
        if [ "$LOGINS" ]; then fail -32000 'Authentication required'; continue; fi
        printf '%s\n' * > ~/state/started-beside; cd ~/../project
        answer "{\"sessionId\":\"s\",\"configOptions\":${OPTIONS:-[]},\"modes\":${MODES:-null}}" ;;
    *'"method":"session/set_mode"'*) answer '{}' ;;
    *'"method":"session/set_config_option"'*) if [ "$STUBBORN" ]; then fail -32603 Locked; else answer '{}'; fi ;;
    *'"method":"session/prompt"'*) n=$(sed -n '/"session\/prompt"/p' ~/state/heard | sed -n '$='); prompted ;;
    *) fail -32601 'Method not found' ;;
    esac
done"#;

fn update(update: Value) -> String {
    format!(
        "update {}; ",
        shlex::try_quote(&update.to_string()).unwrap()
    )
}

fn say(words: &str) -> String {
    update(
        json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": words}}),
    )
}

fn decide(words: &str) -> String {
    say(&json!({"move": "decide", "text": words}).to_string())
}

struct Seat {
    world: World,
    here: Machine,
    agent: String,
}

impl Seat {
    fn new(prompted: &str) -> Self {
        let world = World::new();
        let here = world.machine("here");
        world.write("here/state/heard", "");
        world.write("project/file", "");
        let script = world.script("agent", &format!("prompted() {{ {prompted}\n}}{AGENT}"));
        let agent = format!("--agent=acp:{}", text(&script));
        Self { world, here, agent }
    }

    fn args<'a>(&'a self, topic: &'a str) -> Vec<&'a str> {
        vec![
            "attend",
            topic,
            "a",
            &self.agent,
            "--state-dir=state",
            "--dir=../project",
        ]
    }

    fn attend(&self, options: &[&str]) -> Ran {
        self.here.ok(&["init", "t", "b", "a"]);
        self.here.ok(&["post", "t", "b", "A queue.", "--reopen"]);
        self.here.run(&[&self.args("t"), options].concat())
    }

    fn methods(&self) -> String {
        let heard = self.heard();
        let methods = heard.iter().filter_map(|line| line["method"].as_str());
        methods.collect::<Vec<_>>().join(" ")
    }

    fn heard(&self) -> Vec<Value> {
        let heard = fs::read_to_string(self.world.path("here/state/heard")).unwrap();
        heard
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

#[test]
fn every_request_is_denied_and_counted_and_the_agent_is_confined_unasked() {
    let permission = |id: &str, kinds: &[&str]| {
        let option = |kind| json!({"optionId": kind, "name": "", "kind": kind});
        let options: Vec<Value> = kinds.iter().map(option).collect();
        let params = json!({"sessionId": "s", "toolCall": {"toolCallId": id, "kind": "edit"}, "options": options});
        format!("ask session/request_permission '{params}'; ")
    };
    let steps = [
        r#"ask fs/write_text_file '{"sessionId":"s","path":"/x","content":""}'; "#,
        r#"ask fs/read_text_file '{"sessionId":"s","path":"/x"}'; "#,
        r#"ask terminal/create '{"sessionId":"s","command":"true"}'; "#,
        &permission("1", &["allow_once", "reject_always", "reject_once"]),
        &permission("2", &["allow_once", "allow_always"]),
        "mkdir written; ",
        &say("Thinking aloud."),
        &update(json!({"sessionUpdate": "tool_call", "toolCallId": "3", "title": "Read"})),
        &update(json!({"sessionUpdate": "of_a_later_version"})),
        &decide("Cron."),
        "end end_turn",
    ];
    let seat = Seat::new(&steps.concat());
    seat.attend(&[]).exits(0).says(
        "denied these tools: fs/write_text_file, fs/read_text_file, terminal/create, edit, edit",
    );
    let block = seat.here.blocks("t").pop().unwrap();
    assert_eq!(
        (&block["body"], &block["attrs"]["denied"]),
        (&json!("Cron."), &json!("5"))
    );
    let heard = seat.heard();
    assert!(
        !heard[0]["params"]["clientCapabilities"]
            .to_string()
            .contains("true")
    );
    assert!(
        heard[3..6]
            .iter()
            .all(|answer| answer["error"]["code"] == -32601)
    );
    assert_eq!(heard[6]["result"]["outcome"]["optionId"], "reject_once");
    assert_eq!(heard[7]["result"]["outcome"]["outcome"], "cancelled");
    assert!(!seat.world.path("project/written").exists());
    let beside = fs::read_to_string(seat.world.path("here/state/started-beside"));
    assert_eq!(beside.unwrap(), "*\n", "it must not start in the project");
}

#[test]
fn only_a_finished_reply_is_signed() {
    let whole = decide("Cron.");
    for (steps, cause) in [
        (
            format!("{whole} end max_tokens"),
            "cut off by the output limit",
        ),
        (format!("{whole} end max_turn_requests"), "limit on steps"),
        (format!("{whole} end cancelled"), "cut off by its program"),
        (format!("{whole} end refusal"), "refused"),
        (format!("{whole} end something_new"), "something_new"),
        (format!("{whole} exit 0"), "ended before it had replied"),
        (format!("{whole} fail -32000 Who"), "log in there"),
        (
            say("MOVE: decide\nThe first half") + "end end_turn",
            "may have been cut off",
        ),
        (
            say("{\"move\": \"decide\", \"text\": \"Th") + "end end_turn",
            "may have been cut off",
        ),
        ("end end_turn".to_owned(), "empty"),
        ("id=null; fail -32700 Unreadable".to_owned(), "Unreadable"),
        (format!("{whole} send \"\\\"id\\\":$id\""), "no result"),
        ("end max_tokens".to_owned(), "larger context"),
        ("head -c 40000000 /dev/zero".to_owned(), "32 MiB"),
    ] {
        let seat = Seat::new(&steps);
        seat.attend(&[]).exits(5).says(cause);
        assert_eq!(seat.here.each("t", "type"), ["msg", "note"], "{steps}");
    }
}

#[test]
fn markdown_shows_that_it_is_whole_by_its_first_and_last_lines() {
    let reply = format!("BEGIN REPLY\n{}", turn("Cron.", "None"));
    let (cut, whole) = (
        say(&reply.replace("Cron", "CUT")),
        say(&format!("{reply}\nEND REPLY\n")),
    );
    let seat = Seat::new(&format!(
        "if [ $n = 1 ]; then {cut} else {whole} fi; end end_turn"
    ));
    seat.here
        .init_in_format("1", &["t", "a", "b", "Q?", "--mode=deliberate"]);
    let _attending = seat.here.start(&seat.args("t"));
    seat.here.ok(&["wait", "t", "b"]);
    assert_eq!(seat.here.each("t", "body"), [turn("Cron.", "None")]);
    assert!(seat.heard()[2].to_string().contains("a line `END REPLY`"));
}

#[test]
fn a_program_without_sessions_is_told_everything_each_time() {
    let seat = Seat::new(&format!(
        "case $n in 1) fail 429 Later;; 2) {} end end_turn;; *) {} end end_turn;; esac",
        decide("EARLIER."),
        decide("Later.")
    ));
    seat.attend(&["--retry-after=0"])
        .exits(0)
        .says("rate limit");
    let attached = seat.world.write("plan.md", "ATTACHED");
    seat.attend(&["--attach", text(&attached)]).exits(0);
    let prompt = seat.heard().pop().unwrap().to_string();
    assert!(prompt.contains("EARLIER") && prompt.contains("ATTACHED"));
    assert_eq!(
        seat.here.each("t", "type"),
        ["msg", "decision", "msg", "decision"]
    );
    seat.attend(&["--model=large"])
        .exits(5)
        .says("no choice of model");
}

#[test]
fn a_program_that_does_not_speak_the_protocol_gets_a_hint() {
    let seat = Seat::new(":");
    seat.here.ok(&["init", "t", "a", "b"]);
    for (agent, timeout) in [
        ("--agent=acp:uname", "--call-timeout=100"),
        ("--agent=acp:sleep 600", "--call-timeout=0.2"),
    ] {
        seat.here
            .run(&["attend", "t", "a", agent, timeout])
            .exits(5)
            .says("acp:gemini --acp");
    }
    seat.here
        .run(&["attend", "t", "a", "--agent=acp:"])
        .exits(2)
        .says("acp:PROGRAM ARGS");
}

#[test]
fn not_even_a_daemon_outlives_a_reply_a_timeout_or_an_interrupt() {
    let setsid = which::which("setsid").unwrap();
    let daemon = format!(
        "{} -f sh -c 'trap \"\" TERM; : > ~/state/up; sleep 600'; until [ -e ~/state/up ]; do sleep 0.01; done; ",
        text(&setsid)
    );
    let has_none_left = |seat: &Seat| {
        eventually("all had ended", || {
            working_in(&seat.world.path("project")).is_empty()
        });
    };
    let seat = Seat::new(&format!("{daemon}{} end end_turn", decide("Cron.")));
    seat.attend(&[]).exits(0);
    has_none_left(&seat);

    let seat = Seat::new(&daemon);
    seat.attend(&["--call-timeout=2"])
        .exits(5)
        .says("no reply within 2 s");
    has_none_left(&seat);

    let seat = Seat::new(&daemon);
    seat.here.ok(&["init", "t", "a", "b"]);
    let attending = seat.here.start(&seat.args("t"));
    eventually("the daemon ran", || {
        seat.world.path("here/state/up").exists()
    });
    assert!(working_in(&seat.world.path("project")).len() >= 2);
    attending.signal(libc::SIGINT);
    attending.finish().exits(130);
    has_none_left(&seat);
}

#[test]
fn what_a_loaded_session_replays_is_no_reply_and_other_files_start_a_new_one() {
    let mut seat = Seat::new(&format!("[ $n = 2 ] || {} end end_turn", decide("Cron.")));
    seat.here = seat.here.with("LOADS", "true");
    seat.attend(&[]).exits(0);
    seat.attend(&[]).exits(5).says("empty");
    let attached = seat.world.write("plan.md", "ATTACHED");
    let options = ["--attach", text(&attached)];
    seat.here
        .run(&[&seat.args("t")[..], &options].concat())
        .exits(0);
    let heard = seat.heard();
    let sessions = [1, 4, 7].map(|line| heard[line]["method"].as_str().unwrap());
    assert_eq!(sessions, ["session/new", "session/load", "session/new"]);
    assert!(heard[8].to_string().contains("ATTACHED"));
}

#[test]
fn a_program_that_hangs_at_a_denial_is_stopped_and_told_to_go_on() {
    let ask = r#"ask session/request_permission '{"sessionId":"s","toolCall":{"toolCallId":"1"},"options":[]}'"#;
    let seat = Seat::new(&format!(
        "if [ $n = 1 ]; then {ask}; hear; end cancelled; else {} end end_turn; fi",
        decide("Cron.")
    ));
    seat.attend(&[]).exits(0).says("denied these tools: other");
    let heard = seat.heard();
    assert_eq!(heard[4]["method"], "session/cancel");
    assert!(heard[5].to_string().contains("Go on without it"));
}

#[test]
fn only_a_silent_or_a_sole_login_is_tried() {
    let browser = json!({"id": "example.com", "name": "Log in"});
    let by_variable = |name| json!({"id": "key", "type": "env_var", "vars": [{"name": name}]});
    let cached = json!({"id": "cached_token"});
    for (logins, sent) in [
        (json!([browser, cached]), Some("cached_token")),
        (json!([{"id": "its_own"}]), Some("its_own")),
        (json!([browser, by_variable("HOME")]), Some("key")),
        (json!([browser, by_variable("NOT_SET")]), None),
        (json!([{"id": "cached_token", "type": "terminal"}]), None),
    ] {
        let mut seat = Seat::new(&format!("{} end end_turn", decide("Cron.")));
        seat.here = seat.here.with("LOGINS", &logins.to_string());
        let ran = seat.attend(&[]);
        let Some(method) = sent else {
            ran.exits(5).says("log in there");
            assert_eq!(seat.methods(), "initialize session/new");
            continue;
        };
        ran.exits(0);
        assert_eq!(
            seat.methods(),
            "initialize session/new authenticate session/new session/prompt"
        );
        assert_eq!(seat.heard()[2]["params"], json!({"methodId": method}));
        seat.here = seat.here.with("EXPIRED", "yes");
        seat.attend(&[]).exits(5).says("Expired").says("log in");
    }
}

#[test]
fn a_program_that_refuses_its_read_only_mode_is_not_prompted() {
    let modes = ["agent", "default", "read-only"].map(|mode| json!({"value": mode}));
    let options = json!([{"id": "m", "type": "select", "category": "mode", "currentValue": "agent", "options": modes}]);
    let mut seat = Seat::new(&format!("{} end end_turn", decide("Cron.")));
    seat.here = (seat.here.with("OPTIONS", &options.to_string())).with("STUBBORN", "yes");
    seat.attend(&[]).exits(5).says("Locked");
    assert_eq!(
        seat.methods(),
        "initialize session/new session/set_config_option"
    );
    assert_eq!(seat.heard()[2]["params"]["value"], "read-only");
}

#[test]
fn a_login_that_waits_for_a_person_is_given_up() {
    let mut seat = Seat::new(&format!("{} end end_turn", decide("Cron.")));
    seat.here = (seat.here.with("LOGINS", r#"[{"id": "its_own"}]"#)).with("WAITS", "yes");
    seat.attend(&[])
        .exits(5)
        .says("waits for a person")
        .says("log in there");
    assert_eq!(seat.methods(), "initialize session/new authenticate");
}

#[test]
fn a_program_with_only_the_earlier_form_of_modes_is_made_read_only_too() {
    let offered = ["auto", "read-only"].map(|mode| json!({"id": mode}));
    let modes = json!({"currentModeId": "auto", "availableModes": offered});
    let mut seat = Seat::new(&format!("{} end end_turn", decide("Cron.")));
    seat.here = seat.here.with("MODES", &modes.to_string());
    seat.attend(&[]).exits(0);
    assert_eq!(
        seat.methods(),
        "initialize session/new session/set_mode session/prompt"
    );
    assert_eq!(seat.heard()[2]["params"]["modeId"], "read-only");
}
