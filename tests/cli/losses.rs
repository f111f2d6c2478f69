//! Nothing that was written, or paid for, is lost.

use std::fs;

use serde_json::json;

use crate::support::deciding::decide;
use crate::support::scripted::{prompts, says, seat};
use crate::support::terminal::Terminal;
use crate::support::{DEBATE, Machine, World, eventually, project, text};

#[test]
fn a_projects_store_survives_git_clean() {
    let world = World::new();
    let (origin, private) = (world.remote("origin.git"), world.remote("private.git"));
    let here = project::new(&world.machine("here"), &[]);
    project::write(&here, "debate.toml", "");
    project::commit(&here, "Start");
    here.git(&["remote", "add", "origin", text(&origin)]);
    here.ok(&["remote", text(&private)]);
    here.ok(&["init", "t", "a", "b", "Mine.", "--local"]);
    let store = here.dir.join(".debate");
    for is_from_version_0_1 in [false, true] {
        if is_from_version_0_1 {
            fs::remove_file(store.join(".git")).unwrap();
            fs::write(here.dir.join(".git/info/exclude"), "mine").unwrap();
            here.ok(&["list"]);
        }
        for command in [
            &["clean", "-xfd"][..],
            &["clean", "-Xfd"],
            &["stash", "--all"],
            &["add", "-A"],
        ] {
            here.git(command);
            assert_eq!(here.git(&["status", "--porcelain"]), "", "{command:?}");
            assert!(store.join("settings.json").exists(), "{command:?}");
        }
        here.at(&store).run(&["show", "t"]).exits(0).prints("Mine.");
        here.run(&["remote"]).prints("private.git");
    }
    assert_eq!(
        fs::read_to_string(here.dir.join(".git/info/exclude")).unwrap(),
        "mine\n/.debate/\n"
    );
    fs::remove_dir_all(&store).unwrap();
    here.run(&["init", "u", "a", "b", "Next."])
        .exits(0)
        .says("made again, with no remote");
    assert_eq!(here.at(&origin).git(&["for-each-ref"]), "");
}

/// A project whose record of `t` has a line that a reviewer added on its branch, and an approval to propose again for.
fn with_an_edited_record(world: &World) -> (Machine, String) {
    let here = project::new(&world.machine("here"), &[]);
    project::write(&here, "a.py", "");
    project::commit(&here, "Start");
    here.ok(&["config", "user", "alice"]);
    decide(&here, "t", "Use cron.", &[]);
    let file = here.json(&["propose", "t"])["file"]
        .as_str()
        .unwrap()
        .to_owned();
    here.git(&["checkout", "--quiet", "decision/t"]);
    let record = fs::read_to_string(here.dir.join(&file)).unwrap();
    project::write(
        &here,
        &file,
        record.replace("## Notes", "Ops must get the alert.\n\n## Notes"),
    );
    project::commit(&here, "A reviewer's line");
    here.git(&["checkout", "--quiet", "main"]);
    here.ok(&["review", "t", "--approve"]);
    (here, format!("decision/t:{file}"))
}

#[test]
fn propose_stops_at_an_edit_and_offers_to_send_it_or_keep_it() {
    let world = World::new();
    let (here, record) = with_an_edited_record(&world);
    let before = here.git(&["rev-parse", "decision/t"]);
    here.run(&["propose", "t"])
        .exits(2)
        .says("+ Ops must get the alert.")
        .says("--request-changes -F")
        .says("## Notes");
    assert_eq!(here.git(&["rev-parse", "decision/t"]), before);
    Terminal::start(&here, &["propose", "t"])
        .sees("Choose 1 to 3")
        .types("2")
        .exits(0);
    let kept = here.git(&["show", &record]);
    assert!(
        kept.split_once("## Notes")
            .unwrap()
            .1
            .contains("Ops must get the alert."),
        "{kept}"
    );
    here.ok(&["verify", "--record", text(&world.write("record.md", kept))]);

    let world = World::new();
    let (here, record) = with_an_edited_record(&world);
    Terminal::start(&here, &["propose", "t"])
        .sees("Choose 1 to 3")
        .types("1")
        .sees("sent to the seats")
        .exits(2);
    here.run(&["prompt", "t", "a"])
        .prints("Ops must get the alert.");
    here.ok(&["summarize", "t", "a", "Use cron, and alert Ops."]);
    here.ok(&["prompt", "t", "b"]);
    here.ok(&["accept", "t", "b"]);
    here.ok(&["propose", "t"]);
    assert!(here.git(&["show", &record]).contains("and alert Ops"));
}

#[test]
fn propose_sees_an_edit_that_is_only_on_the_origin() {
    let world = World::new();
    let (here, _) = with_an_edited_record(&world);
    here.git(&["remote", "add", "origin", text(&world.remote("origin.git"))]);
    here.git(&["push", "--quiet", "origin", "main", "decision/t"]);
    let forget_the_edit = || here.git(&["update-ref", "-d", "refs/remotes/origin/decision/t"]);
    here.git(&["branch", "--force", "decision/t", "decision/t^"]);
    forget_the_edit();
    here.run(&["propose", "t", "--push"])
        .exits(2)
        .says("+ Ops must get the alert.");
    forget_the_edit();
    here.ok(&["propose", "t"]);
    here.run(&["propose", "t", "--push"])
        .exits(2)
        .says("git branch -f decision/t origin/decision/t");
}

#[test]
fn a_grave_point_is_signed_or_retracted_or_else_the_seat_has_failed() {
    let point = json!({"severity": "critical", "title": "Anyone can delete a user"});
    let long = "Words. ".repeat(4000);
    let firsts = [
        json!({"move": "post", "text": long, "mood": 1, "points": [point]}).to_string(),
        json!({"findings": [point]}).to_string(),
        json!({"move": "post", "points": [{"priority": "critical", "title": point["title"]}]})
            .to_string(),
        format!("{{\"move\": \"post\", \"points\": [{point}, {{\"sev"),
        "MOVE: finish\n- [critical] Anyone can delete a user".to_owned(),
    ];
    let lesser = json!({"severity": "minor", "title": "Anyone can delete a user"});
    let seconds = [
        (json!({"move": "post", "text": "Fine."}), None),
        (json!({"move": "post", "points": [lesser]}), None),
        (
            json!({"move": "post", "text": "Retracted: Anyone can delete a user"}),
            None,
        ),
        (
            json!({"move": "post", "points": [point]}),
            Some("Anyone can delete a user"),
        ),
        (
            json!({"move": "post", "text": "Retracted: Anyone can delete a user - the router checks it."}),
            Some("**Retracted by a:** Anyone can delete a user - the router checks it."),
        ),
    ];
    let cases = (firsts.iter().map(|first| (first, &seconds[0])))
        .chain(seconds[1..].iter().map(|second| (&firsts[0], second)));
    for (first, (second, reported)) in cases {
        let world = World::new();
        let here = world.machine("here");
        let agent = seat(&world, "a", &[&says(first), &says(&second.to_string())]);
        let other = seat(&world, "b", &["exit 1"]);
        let ran = here
            .run(&["run", "Is it safe?", "--topic=t", &agent, &other])
            .exits(5);
        let again = &prompts(&world, "a")[1];
        assert!(
            again.contains("- [critical] Anyone can delete a user")
                && again.contains(first.as_str()),
            "{again}"
        );
        let Some(reported) = reported else {
            ran.says("neither keeps nor retracts");
            // A fresh start does not make it forget.
            here.run(&["run", "--resume=t"])
                .exits(5)
                .says("neither keeps nor retracts");
            continue;
        };
        for seat in ["b", "a", "b"] {
            here.speak(seat, json!({"move": "post", "text": format!("From {seat}, after {}.", here.blocks("t").len())})).exits(0);
        }
        here.speak(
            "a",
            json!({"move": "summarize", "summary": {"decision": "Go."}}),
        )
        .exits(0);
        here.run(&["doc", "t", "--draft"]).prints(reported);
    }
}

fn post(words: &str) -> String {
    says(&json!({"move": "post", "text": words}).to_string())
}

#[test]
fn a_reply_that_was_signed_before_an_interrupt_is_not_called_unrecorded() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let here = world.sharing("here", &remote);
    here.ok(&["init", "t", "a", "b", "Why?", "--mode=deliberate"]);
    let pushing = world.path("pushing");
    let hook = world.script(
        "remote.git/hooks/pre-receive",
        &format!(": > {}; sleep 100", text(&pushing)),
    );
    let seats = [
        seat(&world, "a", &[&post("First."), "exit 1"]),
        seat(&world, "b", &[&post("Second.")]),
    ];
    let running = here.start(&["run", "--resume=t", &seats[0], &seats[1]]);
    eventually("the push began", || pushing.exists());
    running.signal(libc::SIGINT);
    running.finish().exits(130);
    fs::remove_file(hook).unwrap();
    let resumed = here.run(&["run", "--resume=t"]).exits(5);
    assert!(
        !resumed.stderr.contains("moved on") && !prompts(&world, "a")[1].contains("not recorded")
    );
    assert_eq!(here.each("t", "body")[..2], ["First.", "Second."]);
}

#[test]
fn an_opening_that_is_sealed_in_an_outage_and_overtaken_is_quoted_back() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let [here, there] = ["here", "there"].map(|name| world.sharing(name, &remote));
    there.ok(&["init", "t", "b", "a", "Why?", "--mode=discuss"]);
    here.ok(&["sync", "t"]);
    let away = world.path("away.git");
    fs::rename(&remote, &away).unwrap();
    let agent = seat(&world, "a", &[&post("My long opening."), "exit 1"]);
    let running = here.start(&["run", "--resume=t", &agent, "--against=b"]);
    eventually("it was sealed", || {
        running.stderr().contains("not delivered yet")
    });
    there.ok(&["remote", text(&away)]);
    there.ok(&["steer", "t", "We have two hosts.", "--as=b"]);
    fs::rename(&away, &remote).unwrap();
    running.finish().exits(5);
    let next = &prompts(&world, "a")[1];
    assert!(
        next.contains("We have two hosts.") && next.contains("My long opening."),
        "{next}"
    );
}

#[test]
fn a_run_whose_remote_is_gone_prints_its_result_and_exits_3() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let here = world.sharing("here", &remote);
    fs::rename(&remote, world.path("away.git")).unwrap();
    let summary =
        says(&json!({"move": "summarize", "summary": {"decision": "Use cron."}}).to_string());
    let a = seat(&world, "a", &[&post("One."), &post("Three."), &summary]);
    let b = seat(
        &world,
        "b",
        &[
            &post("Two."),
            &post("Four."),
            &says(r#"{"move": "accept"}"#),
        ],
    );
    here.run(&["run", "Why?", "--topic=t", &a, &b])
        .exits(3)
        .prints("**Decision:** Use cron.")
        .says("debate sync t");
    fs::rename(world.path("away.git"), &remote).unwrap();
    here.ok(&["sync", "t"]);
    here.ok(&["doc", "t"]);
}

#[test]
fn the_fetch_of_a_killed_command_does_not_refuse_a_legal_turn() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    a.ok(&["post", "t", "a", "Third."]);
    // The orphan moves the ref after our fetch has read it, and before it writes it.
    let (store, once) = (b.store().join("repo.git"), world.path("once"));
    let orphan = format!(
        "[ -e {0} ] || {{ : > {0}; git --git-dir {1} fetch --quiet {2} +refs/heads/debate/t:refs/incoming/t >&2; }}; exec \"$@\"",
        text(&once),
        text(&store),
        text(&remote)
    );
    let hook = world.script("orphan", &orphan);
    b.git(&[
        "config",
        "--global",
        "uploadpack.packObjectsHook",
        text(&hook),
    ]);
    let ran = b.tool(DEBATE, &["post", "t", "b", "Fourth."]).exits(0);
    assert!(
        once.exists() && !ran.stderr.contains("not reached"),
        "{}",
        ran.stderr
    );
}
