//! Debates that stay on one machine, and debates that are removed.

use std::fs;
use std::path::Path;

use crate::support::deciding::{decide, slugs};
use crate::support::{Machine, World, text};

const LEAK: &str = "The merger is with Initech.";

fn files_hold(dir: &Path, words: &str) -> bool {
    let holds = |path: std::path::PathBuf| match path.is_dir() {
        true => files_hold(&path, words),
        false => String::from_utf8_lossy(&fs::read(path).unwrap()).contains(words),
    };
    fs::read_dir(dir)
        .unwrap()
        .any(|entry| holds(entry.unwrap().path()))
}

fn has_leak(machine: &Machine) -> bool {
    let all = ["cat-file", "--batch-all-objects", "--batch"];
    machine.in_repository().git(&all).contains("Initech") || files_hold(&machine.store(), "Initech")
}

fn remote_refs(world: &World) -> String {
    let remote = world.machine("admin").at(&world.path("remote.git"));
    remote.git(&["for-each-ref", "--format=%(refname)"])
}

#[test]
fn a_local_debate_reaches_the_remote_only_when_it_is_published() {
    let world = World::new();
    let [here, there] = world.strangers();
    decide(&here, "t", LEAK, &["--local"]);
    here.ok(&["init", "t", "b", "a"]);
    here.ok(&["fork", "t", "copy", "a"]);
    here.run(&["wait", "t", "a"]).exits(30);
    here.ok(&["sync"]);
    here.run(&["sync", "t"]).exits(0).says("--publish");
    here.ok(&["repair", "t"]);
    here.ok(&["archive", "copy"]);
    here.run(&["init", "new", "a", "b", "--supersedes", "t"])
        .exits(2)
        .says("is not published");
    assert_eq!(remote_refs(&world), "");
    assert_eq!(here.json(&["list"])[0]["local"], true);
    here.ok(&["init", "merger", "a", "b", "Is the merger off?", "--recall"]);
    assert!(!there.ok(&["show", "merger"]).contains("Initech"));
    here.run(&["init", "merger", "a", "b", "--local"])
        .exits(2)
        .says("not local");

    here.ok(&["sync", "t", "--publish"]);
    there.run(&["doc", "t"]).exits(0).prints(LEAK);
    assert!(!remote_refs(&world).contains("copy"));
}

#[test]
fn a_local_debate_is_left_alone_by_another_of_its_topic() {
    let world = World::new();
    let [here, there] = world.strangers();
    here.ok(&["init", "t", "a", "b", LEAK, "--local"]);
    there.ok(&["init", "t", "a", "b", "Theirs."]);
    here.ok(&["sync"]);
    here.ok(&["post", "t", "a", "Still mine."]);
    here.run(&["sync", "t", "--publish"])
        .exits(2)
        .says("debate fork");
    here.run(&["forget", "t", "--remote", "--yes"])
        .exits(2)
        .says("is local");
    here.ok(&["forget", "t", "--yes"]);
    assert!(!has_leak(&here));
    here.run(&["show", "t"]).exits(0).prints("Theirs.");
}

#[test]
fn a_forgotten_debate_leaves_no_trace_and_comes_back_only_when_asked_for() {
    let world = World::new();
    let [here, _] = world.strangers();
    decide(&here, "t", LEAK, &[LEAK]);
    here.run(&["post", "t", "stranger", LEAK]).exits(2);
    decide(&here, "t-a", "Cron.", &[]);
    here.run(&["post", "t-a", "stranger", "Kept."]).exits(2);
    here.ok(&["decisions"]);
    here.ok(&["init", "other", "a", "b", "Logging?", "--recall"]);
    here.ok(&["pack"]);
    here.run(&["forget", "t"]).exits(2).says("--yes");
    here.run(&["forget", "absent", "--yes"])
        .exits(2)
        .says("no debate");
    assert!(has_leak(&here));

    here.run(&["forget", "t", "--yes"])
        .exits(0)
        .prints("Copies may remain")
        .prints("remote.git");
    assert_eq!(here.drafts(), ["Kept."]);
    here.ok(&["sync"]);
    assert_eq!(slugs(&here, &["list"]), "other t-a");
    here.run(&["doc", "t"]).exits(2).says("debate sync t");
    here.run(&["init", "t", "a", "b"])
        .exits(2)
        .says("forgotten");
    assert!(!has_leak(&here));
    here.ok(&["verify"]);
    here.in_repository().git(&["fsck", "--strict"]);

    here.ok(&["sync", "t"]);
    here.run(&["doc", "t"]).exits(0).prints(LEAK);
}

#[test]
fn a_sealed_opening_is_forgotten_too() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b", "Why?", "--mode=discuss"]);
    here.speak("a", serde_json::json!({"move": "post", "text": LEAK}))
        .exits(0);
    assert!(has_leak(&here));
    here.ok(&["forget", "t", "--yes"]);
    assert!(!has_leak(&here));
    here.ok(&["init", "t", "a", "b"]);
}

#[test]
fn after_a_purge_another_machine_is_offered_both_ways_and_publishes_nothing() {
    let world = World::new();
    let (a, b, remote) = world.pair();
    a.ok(&["hooks", "install", text(&remote)]);
    a.run(&["forget", "t", "--remote", "--yes"])
        .exits(3)
        .says("git update-ref -d");
    assert_eq!(slugs(&a, &["list"]), "t");
    a.ok(&["hooks", "uninstall", text(&remote)]);
    assert_eq!(
        a.json(&["forget", "t", "--remote", "--yes"])["remote"],
        true
    );

    b.run(&["doctor"])
        .prints("if that was meant, `debate forget t`")
        .prints("if it was not, `debate repair t` publishes");
    b.run(&["sync"]).exits(4);
    assert_eq!(remote_refs(&world), "");
    b.ok(&["forget", "t", "--yes"]);
    b.ok(&["sync"]);
    a.ok(&["init", "t", "a", "b", "Afresh."]);
}

#[test]
fn what_a_damaged_debate_needs_for_its_repair_is_not_swept_away() {
    for options in [&[][..], &["--local"]] {
        let world = World::new();
        let here = world.machine("here");
        here.ok(&[&["init", "t", "a", "b", LEAK], options].concat());
        decide(&here, "other", "Cron.", &[]);
        fs::write(here.store().join("repo.git/refs/heads/debate/other"), "").unwrap();
        here.run(&["forget", "t", "--yes"])
            .exits(4)
            .says("debate repair other");
        here.ok(&["repair", "other"]);
        here.ok(&["forget", "t", "--yes"]);
        assert!(!has_leak(&here));
        here.run(&["doc", "other"]).exits(0).prints("Cron.");
    }
}

#[test]
fn a_debate_that_quotes_a_local_one_is_published_only_after_it() {
    for quoting in ["--recall", "--supersedes=t"] {
        let world = World::new();
        let [here, _] = world.strangers();
        decide(&here, "t", LEAK, &["--local"]);
        let question = "Is the merger with them off?";
        here.ok(&["init", "new", "a", "b", question, "--local", quoting]);
        here.run(&["show", "new"]).prints("Initech");
        here.run(&["sync", "new", "--publish"])
            .exits(2)
            .says("debate sync t --publish");
        assert_eq!(remote_refs(&world), "");
        here.ok(&["sync", "t", "--publish"]);
        here.ok(&["sync", "new", "--publish"]);
    }
}

#[test]
fn the_remote_hears_no_topic_of_a_local_debate_or_its_fork() {
    let world = World::new();
    let [here, _] = world.strangers();
    let trace = world.write("trace", "");
    let traced = here.with("GIT_TRACE", text(&trace));
    decide(&traced, "initech", LEAK, &["--local"]);
    traced.ok(&["fork", "initech", "initech-again", "a"]);
    traced.ok(&["init", "shared", "a", "b"]);
    let trace = fs::read_to_string(trace).unwrap();
    assert!(
        trace.contains("debate/shared") && !trace.contains("initech"),
        "{trace}"
    );
}

#[test]
fn a_purged_debate_gets_back_neither_in_a_brief_nor_under_another_address() {
    let world = World::new();
    let [here, there] = world.strangers();
    decide(&here, "t", LEAK, &[]);
    here.ok(&["init", "own", "a", "b", "--local", "--supersedes", "t"]);
    there.ok(&["forget", "t", "--remote", "--yes"]);
    let is_gone = |args: &[&str]| here.run(args).exits(4).says("gone from the remote");
    is_gone(&["init", "new", "a", "b", "--supersedes", "t"]);
    is_gone(&["sync", "own", "--publish"]);
    let respelt = format!("file://{}", text(&world.path("remote.git")));
    here.ok(&["remote", &respelt]);
    is_gone(&["post", "t", "a", "Again."]);
    assert_eq!(remote_refs(&world), "");
    here.ok(&["repair", "t"]);
    assert_eq!(remote_refs(&world).trim(), "refs/heads/debate/t");
}
