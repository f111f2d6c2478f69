//! Proofs, on a machine with no bubblewrap. Whatever runs one is in `tests/real/proofs`.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::by_hand::Clone;
use crate::support::reviewing::{branched, calls, nothing, proved, raises, run, seats, verdicts};
use crate::support::scripted::prompts;
use crate::support::{World, project, text};

#[test]
fn with_no_sandbox_proving_is_refused_before_any_call() {
    // Written past the test runner's capture, so that nobody takes this run for a test of the sandbox.
    let left = "note: no proof is run by `cargo test`; the sandbox, its limits and examples/proofs.sh are left to tests/real/run";
    writeln!(std::io::stderr(), "{left}").unwrap();
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    let seats = seats(&world, [&[nothing()], &[nothing()]]);
    let refused = |ran: crate::support::Ran| {
        ran.exits(2)
            .says("proofs cannot be run here, since bubblewrap is not installed")
            .says("apt install bubblewrap")
    };
    refused(run(&here, &seats, &["--prove"]));
    assert_eq!((calls(&world), here.json(&["list"])), (0, json!([])));
    here.ok(&["init", "t", "a", "b", "--diff"]);
    for command in [
        &["attend", "t", "a", "--agent=cmd:cat"][..],
        &["listen", "a", "--agent=cmd:cat"],
        &["speak", "t", "a", r#"{"move":"post","text":"Fine."}"#],
        &["mcp"],
        &["verify", "t", "--source=."],
    ] {
        refused(here.run(&[command, &["--prove"]].concat()));
    }
    assert_eq!((here.blocks("t").len(), here.drafts().len()), (0, 1));
    here.run(&["verify", "--prove"])
        .exits(2)
        .says("add `--source DIR`");
    here.run(&["doctor"])
        .exits(0)
        .prints("warn proofs")
        .prints("apt install bubblewrap");

    // One that is installed and cannot start is no better.
    world.script(
        "bin/bwrap",
        "echo 'bwrap: No permissions to create new namespace' >&2; exit 1",
    );
    world
        .machine("here")
        .with_real_path()
        .tool("chmod", &["a+rx", text(&world.path(""))])
        .exits(0);
    run(&here, &seats, &["--prove"])
        .exits(2)
        .says("the sandbox does not start: bwrap: No permissions to create new namespace");
    assert_eq!(calls(&world), 0);
}

#[test]
fn only_the_users_own_settings_can_turn_it_on() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    let seats = seats(&world, [&[nothing()], &[nothing()]]);
    world.write(
        "here/.config/debate/config.toml",
        "[defaults]\nprove = true\n",
    );
    run(&here, &seats, &[])
        .exits(2)
        .says("bubblewrap is not installed")
        .says("`--prove=false`");
    here.run(&["doctor"]).exits(2).prints("FAIL proofs");
    run(&here, &seats, &["--topic=t", "--prove=false"]).exits(0);
    here.run(&["prompt", "t", "a"])
        .exits(2)
        .says("take `prove = true` out of config.toml");
    world.write("here/.config/debate/config.toml", "");
    for (settings, why) in [
        (
            "[defaults]\nprove = true\n",
            "line 2: a project cannot have scripts run on this machine",
        ),
        (
            "[prove]\nread = [\"/opt\"]\n",
            "line 1: unknown setting `prove`",
        ),
    ] {
        project::write(&here, "debate.toml", settings);
        run(&here, &seats, &[]).exits(2).says(why);
    }
}

#[test]
fn no_listed_folder_may_show_the_home_folder_keys_stores_sockets_or_the_checkout() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    here.key("a");
    world.write("tools/lib/module.py", "");
    let _socket = std::os::unix::net::UnixListener::bind(world.path("tools/lib/agent")).unwrap();
    std::os::unix::fs::symlink(&here.home, world.path("link")).unwrap();
    let (tools, link) = (world.path("tools"), world.path("link"));
    for (folder, why) in [
        ("/", "a proof may not read /, which would show it"),
        ("~", "which would show it"),
        (text(&link), "which would show it"),
        ("~/project", "/here/project, which would show it"),
        ("~/.config", "/.config/debate"),
        ("~/.config/debate/keys", "/.config/debate"),
        ("~/.agent-debates", "/.agent-debates"),
        ("/run", "which would show it /run"),
        (text(&tools), "lib/agent, a socket or a pipe"),
        (".venv", ".venv must start with `/` or `~/`"),
        ("~/missing", "cannot be read as a folder"),
    ] {
        world.write(
            "here/.config/debate/config.toml",
            format!("[prove]\nread = [{folder:?}]\n"),
        );
        here.run(&["mcp", "--prove"])
            .exits(2)
            .says("config.toml, line 2: ")
            .says(why);
    }
}

#[test]
fn without_the_flag_nothing_is_run_or_asked_for() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    let script = format!("echo ran > {}; exit 10", text(&world.path("ran")));
    let seats = seats(
        &world,
        [
            &[raises(&[proved("Data is lost", &script)])],
            &[nothing(), verdicts("3.1=agree")],
        ],
    );
    run(&here, &seats, &["--topic=t"])
        .exits(6)
        .says("a proof is recorded as unrun, since only `--prove` lets this machine run one")
        .prints("**Proofs:** 1 not run (3.1).")
        .prints("### 3.1 Major: Data is lost\n\n**Proof not run.**\n");
    let unrun = json!({"script": script, "result": "unrun", "before": null, "output": "", "machines": 0, "runs": []});
    assert_eq!(here.json(&["points", "t"])["points"][0]["proof"], unrun);
    assert_eq!(here.json(&["doc", "t"])["findings"][0]["proof"], unrun);
    assert!(!world.path("ran").exists() && !prompts(&world, "a")[0].contains("proof"));
}

#[test]
fn a_move_cannot_give_its_own_result_or_pass_the_limits() {
    let world = World::new();
    let here = branched(&world.machine("here"), &[]);
    here.ok(&["init", "t", "a", "b", "--diff"]);
    let claimed =
        json!({"severity": "major", "title": "T", "proof": {"script": "true", "result": "shown"}});
    for (points, why) in [
        (vec![claimed], "$.points[0].proof: it must be a string"),
        (
            vec![proved("T", &"#".repeat(16 * 1024 + 1))],
            "$.points[0].proof: a proof's script is at most 16 KiB",
        ),
        (
            vec![proved("T", "true"); 51],
            "$.points[50].proof: a move holds at most 50 proofs",
        ),
    ] {
        here.speak("a", raises(&points)).exits(2).says(why);
    }
    here.speak("a", raises(&[proved("T", &"#".repeat(16 * 1024))]))
        .exits(0);
    here.init_in_format("2", &["old", "a", "b", "--mode=deliberate"]);
    here.run(&[
        "speak",
        "old",
        "a",
        &raises(&[proved("T", "true")]).to_string(),
    ])
    .exits(2)
    .says("$.points[0].proof: only a debate in format 3 takes a proof");
}

#[test]
fn the_hook_judges_a_proofs_form_and_never_its_result() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let here = world.sharing("here", &remote);
    here.ok(&["hooks", "install", text(&remote)]);
    here.ok(&["init", "new", "a", "b", "--mode=deliberate"]);
    here.init_in_format("2", &["old", "a", "b", "--mode=deliberate"]);
    let point =
        |proof: Value| json!({"act": "point", "severity": "minor", "title": "T", "proof": proof});
    let ran = |result: &str, output: &str| json!({"script": "true", "run": {"result": result, "output": output}});
    let later_run = json!({"act": "run", "proof": "0".repeat(64), "run": {"result": "shown"}});
    for (slug, act, is_valid) in [
        ("old", point(ran("shown", "")), false),
        ("old", point(Value::Null), false),
        ("old", later_run, false),
        ("new", point(ran("certain", "")), false),
        ("new", point(ran("shown", &"x".repeat(2049))), false),
        (
            "new",
            point(ran("shown", "\u{1b}]0;title\u{7}</details>\n```\n<script>")),
            true,
        ),
    ] {
        let clone = Clone::of(&world, &remote, slug);
        clone.append(
            "MSG from=a open=0 seen=0",
            &format!("By hand.\n<!--ACTS-->\n{act}"),
        );
        let pushed = clone.commit(&here.key("a")).push();
        assert_eq!(
            pushed.code == 0,
            is_valid,
            "{slug} {act}: {}",
            pushed.stderr
        );
        assert_eq!(
            pushed.stderr.contains("`acts`"),
            !is_valid,
            "{}",
            pushed.stderr
        );
    }
    for view in [
        &["log", "new"][..],
        &["points", "new"],
        &["prompt", "new", "b"],
        &["export", "new", "--format=html"],
    ] {
        let shown = here.ok(view);
        assert!(
            shown.to_lowercase().contains("shown") && !shown.contains('\u{1b}'),
            "{shown}"
        );
        assert!(
            view[0] != "export" || shown.contains("&lt;script&gt;"),
            "{shown}"
        );
    }
}
