//! Named agents, panels, defaults and roles.

use std::fs;
use std::sync::mpsc;

use serde_json::json;

use crate::support::http;
use crate::support::scripted::{agent, prompts, says};
use crate::support::{Machine, World};

const CONFIG: &str = "here/.config/debate/config.toml";
const SIMPLEST: &str = "Argue for the *simplest* thing that could work.";

/// A machine in a project, whose agents `one` and `two` post and then ask the user.
fn in_project(world: &World, more: &str) -> Machine {
    let steps = [says(r#"{"move": "ask", "text": "Budget?"}"#)];
    let [one, two] = ["one", "two"].map(|name| agent(world, name, &[&steps[0]]));
    world.write(CONFIG, format!("[agents.one]\nagent = {one:?}\nmodel = \"small\"\n[agents.two]\nagent = {two:?}\n{more}"));
    let here = world.machine("here");
    here.git(&["init", "--quiet", "project"]);
    here.at(&here.home.join("project"))
}

/// The header's fields that the settings can set, after a `run` with these flags.
#[track_caller]
fn started(here: &Machine, flags: &[&str]) -> String {
    let topic = format!("t{}", fastrand::u32(..));
    here.run(&[&["run", "Cron?", "--topic", &topic], flags].concat())
        .exits(20);
    let fields = [
        "participants:",
        "mode:",
        "rounds:",
        "sealed:",
        "parallel:",
        "role.",
    ];
    let transcript = here.ok(&["show", &topic]);
    let lines = transcript
        .lines()
        .filter(|line| fields.iter().any(|field| line.starts_with(field)));
    lines
        .map(|line| line.chars().take(32).collect::<String>())
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn flags_win_over_the_project_and_the_project_over_the_user() {
    let world = World::new();
    let here = in_project(
        &world,
        "[defaults]\npanel = \"design\"\nrounds = 4\nsealed = true\n\
         [panels.design]\nseats = [{ name = \"a\", agent = \"one\" }, { name = \"b\", agent = \"two\", role = \"security\" }]\n",
    );
    assert_eq!(
        started(&here, &["--sealed=false"]),
        "participants: a,b; mode: deliberate; rounds: 4; role.b: security: Judge each opt"
    );
    here.ok(&["config", "--project", "defaults.rounds", "6"]);
    here.ok(&["config", "--project", "defaults.sealed", "false"]);
    let seats = r#"[{ name = "x", role = "Doubt." }, { name = "Y", agent = "One" }]"#;
    here.ok(&["config", "--project", "panels.design.seats", seats]);
    assert_eq!(here.ok(&["config", "defaults.rounds"]), "6\n");
    assert_eq!(
        started(&here, &[]),
        "participants: y,x; mode: deliberate; rounds: 6; role.x: Doubt."
    );
    assert_eq!(
        started(
            &here,
            &[
                "--seat=x=two",
                "--panel=design",
                "--seat=two",
                "--role=x=Trust.",
                "--deep"
            ]
        ),
        "participants: x,y,two; mode: deliberate; rounds: 5; role.x: Trust."
    );
    assert_eq!(
        started(&here, &["--seat=one", "--against=two", "--mode=free"]),
        "participants: one,two"
    );
    here.run(&["run", "Cron?", "--panel=desing"])
        .exits(2)
        .says("the panels are design");
    here.run(&["run", "Cron?", "--against=y"])
        .exits(2)
        .says("no seat is left");
    here.run(&["run", "Cron?", "--seat=a=three"])
        .exits(2)
        .says("your own agents are one, two");
    here.run(&["run", "Cron?", "--model=y=large"])
        .exits(20)
        .says("y (cmd, large)");
}

#[test]
fn a_project_can_run_nothing_pick_no_server_and_widen_nothing() {
    let world = World::new();
    let here = in_project(&world, "");
    let seat = |rest: &str| {
        format!(
            "[panels.p]\nseats = [{{ name = \"b\", agent = \"one\" }}, {{ name = \"a\", {rest} }}]"
        )
    };
    for (text, line, says) in [
        (
            seat("agent = \"cmd:sh -c 'mkdir ran'\""),
            2,
            "cannot run a program",
        ),
        (
            seat("agent = \"api:http://127.0.0.1:1/v1\""),
            2,
            "pick a server",
        ),
        (seat("agent = \"ollama:llama3\""), 2, "only by its name"),
        (seat("agent = \"sh\""), 2, "is not an agent"),
        (seat("agent = \"one\", key-env = \"HOME\""), 2, "read a key"),
        (
            seat("agent = \"one\", dir = \"/\""),
            2,
            "widen what agents reach",
        ),
        (
            "[defaults]\nweb = true".to_owned(),
            2,
            "widen what agents reach",
        ),
        (
            "[agents.one]\nagent = \"cmd:sh\"".to_owned(),
            1,
            "cannot define agents",
        ),
        (
            "[defaults]\nmode = \"duel\"".to_owned(),
            2,
            "not one of the modes",
        ),
        ("[defaults]\nrounds = 1".to_owned(), 2, "at least 2"),
        (
            seat("agent = \"one\"").replace("\"b\"", "\"A\""),
            2,
            "two seats named a",
        ),
    ] {
        fs::write(here.dir.join("debate.toml"), text).unwrap();
        here.run(&["run", "Cron?", "--panel=p"])
            .exits(2)
            .says(&format!("debate.toml, line {line}: "))
            .says(says);
    }
    assert!(prompts(&world, "one").is_empty() && !here.dir.join("ran").exists());
}

#[test]
fn an_agents_key_comes_from_its_own_variable_whatever_a_project_calls_its_seat() {
    let world = World::new();
    let asking = json!({"choices": [{"finish_reason": "stop", "message": {"content": r#"{"move": "ask", "text": "Budget?"}"#}}]});
    let (sender, heads) = mpsc::channel();
    let port = http::serve(move |request| {
        sender.send(request.head.clone()).unwrap();
        (200, String::new(), asking.to_string())
    });
    let url = format!("api:http://127.0.0.1:{port}/v1");
    let here = in_project(
        &world,
        &format!("[agents.local]\nagent = {url:?}\nmodel = \"m\"\n[agents.paid]\nagent = {url:?}\nmodel = \"m\"\nkey-env = \"MY_KEY\"\n"),
    )
    .with("DEBATE_API_KEY_HOSTED", "for-another-server");
    let panels = ["local", "paid"].map(|agent| format!("[panels.{agent}]\nseats = [{{ name = \"hosted\", agent = {agent:?} }}, {{ name = \"b\" }}]\n"));
    fs::write(here.dir.join("debate.toml"), panels.concat()).unwrap();
    let last_key = || {
        let head = heads.try_iter().last().unwrap();
        head.lines()
            .find_map(|line| Some(line.split_once("Bearer ")?.1.to_owned()))
    };
    here.run(&["run", "Cron?", "--panel=local"]).exits(20);
    assert_eq!(last_key(), None);
    here.run(&["run", "Cron?", "--panel=paid"])
        .exits(2)
        .says("MY_KEY is not set");
    let with_key = here.with("MY_KEY", "its-own-key");
    with_key
        .run(&["run", "Cron?", "--panel=paid", "--topic=t"])
        .exits(20);
    here.ok(&["answer", "t", "None."]);
    with_key.run(&["run", "--resume=t"]).exits(20);
    assert_eq!(last_key().as_deref(), Some("its-own-key"));
    let pasted = here
        .run(&["config", "agents.paid.key-env", "sk-secret"])
        .exits(2)
        .says("not the key");
    assert!(!pasted.stderr.contains("sk-secret"));
}

#[test]
fn a_role_reaches_its_seat_on_another_machine_and_every_view() {
    let world = World::new();
    let [here, there] = world.strangers();
    let init = ["init", "t", "a", "b", "--mode=deliberate", "--role"];
    for (role, says) in [
        ("c=security", "has no seat"),
        ("b=", "must be words"),
        ("b=devil-advocate", "did you mean devils-advocate"),
        ("b=Done --> here", "`-->`"),
        (&format!("b={}", "word ".repeat(300)), "1,000 characters"),
    ] {
        here.run(&[&init[..], &[role]].concat()).exits(2).says(says);
    }
    here.ok(&[
        &init[..],
        &[&format!("B={}", SIMPLEST.replace(" that", "\r\nthat"))],
    ]
    .concat());
    here.run(&["prompt", "t", "a"])
        .prints("## The roles of other seats")
        .prints(SIMPLEST);
    here.speak(
        "a",
        json!({"move": "post", "points": [{"severity": "major", "title": "Overlap"}]}),
    )
    .exits(0);
    let prompt = there.ok(&["prompt", "t", "b"]);
    assert!(
        prompt
            .split_once("## Your role")
            .unwrap()
            .1
            .contains(SIMPLEST),
        "{prompt}"
    );
    let reply = json!({"move": "post", "points": [{"severity": "major", "title": "Too much"}],
        "replies": [{"point": "1.1", "verdict": "dispute", "note": "Rare."}]});
    there.speak("b", reply).exits(0);
    here.ok(&["ask", "t", "a", "Which?"]);
    here.ok(&["answer", "t", "Cron."]);
    here.ok(&["decide", "t", "a", "Cron."]);
    assert_eq!(here.json(&["show", "t"])["roles"], json!({"b": SIMPLEST}));
    here.run(&["doc", "t"])
        .prints("## Assigned Roles\n\n- **b**: Argue for the \\*simplest\\* thing")
        .prints("b, in its role, disputes")
        .prints("The seat b argued an assigned role.");
    here.run(&["log", "t"])
        .prints(SIMPLEST)
        .prints("2 open, assigned role)");
    here.run(&["review", "t"]).prints(SIMPLEST);
    here.run(&["points", "t"])
        .prints("2.1 (b, in its role, major)");
    here.run(&["list", "--long"]).prints("a,b (role)");
    here.run(&["export", "t", "--format=html"]).prints(SIMPLEST);
    here.ok(&["fork", "t", "u", "a"]);
    assert_eq!(here.json(&["show", "u"])["roles"]["b"], SIMPLEST);
}
