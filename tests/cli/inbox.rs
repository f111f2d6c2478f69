//! The inbox lists what its reader can act on, and only that.

use serde_json::json;

use crate::support::deciding::decide;
use crate::support::scripted::agent;
use crate::support::{Machine, World, eventually, project};

fn items(machine: &Machine, options: &[&str]) -> Vec<String> {
    let listed = machine.json(&[&["inbox"], options].concat());
    let item =
        |item: &serde_json::Value| format!("{} {}", item["kind"], item["slug"]).replace('"', "");
    let mut items: Vec<String> = listed.as_array().unwrap().iter().map(item).collect();
    items.sort();
    items
}

#[test]
fn a_question_is_listed_for_those_who_could_answer_it() {
    let world = World::new();
    let [here, there] = world.strangers();
    here.ok(&["config", "user", "alice"]);
    there.ok(&["config", "user", "bob"]);
    here.ok(&["init", "t", "a", "b"]);
    here.ok(&["init", "u", "a", "b", "--user", "carol"]);
    for topic in ["t", "u"] {
        here.ok(&["ask", topic, "a", "Budget?"]);
    }
    assert_eq!(items(&here, &[]), ["question t"]);
    assert_eq!(
        items(&here, &["--as", "carol"]),
        ["question t", "question u"]
    );
    assert!(items(&there, &[]).is_empty());
    here.ok(&["review", "t", "--request", "bob"]);
    assert_eq!(items(&there, &[]), ["question t"]);
}

#[test]
fn a_conclusion_is_followed_through_its_review_its_reopening_and_an_outage() {
    let world = World::new();
    let [here, there] = world.strangers();
    here.ok(&["config", "user", "alice"]);
    there.ok(&["config", "user", "bob"]);
    here.ok(&["init", "t", "a", "b"]);
    here.ok(&["summarize", "t", "a", "Cron."]);
    there.ok(&["accept", "t", "b"]);
    assert_eq!(items(&here, &[]), ["conclusion t"]);
    assert!(items(&there, &[]).is_empty() && items(&here, &["--as", "bob"]).is_empty());

    here.run(&[
        "review",
        "t",
        "--request-changes",
        "-m",
        "Who is alerted?",
        "--offline",
    ]);
    assert_eq!(
        items(&here, &["--offline"]),
        ["unattended t", "undelivered t"]
    );
    here.run(&["inbox", "--offline"])
        .prints("next: debate run --resume t")
        .prints("next: debate sync t");
    here.ok(&["sync"]);
    assert_eq!(items(&here, &[]), ["unattended t"]);
    assert!(items(&there, &[]).is_empty());

    let _attending = here.start(&[
        "attend",
        "t",
        "a",
        "--agent",
        &agent(&world, "a", &["sleep 600"]),
    ]);
    eventually("the seat was attended", || items(&here, &[]).is_empty());
}

#[test]
fn a_finished_code_review_waits_only_for_someone_who_was_asked() {
    let world = World::new();
    let here = project::new(&world.machine("here"), &[]);
    here.ok(&["config", "user", "alice"]);
    for (content, subject) in [("old\n", "Start"), ("new\n", "Change")] {
        project::write(&here, "a.rs", content);
        project::commit(&here, subject);
    }
    here.ok(&["init", "t", "a", "b", "--diff=HEAD^!"]);
    here.speak("a", project::citing(&[project::cite("a.rs", 1, "new")]))
        .exits(0);
    here.speak("b", json!({"move": "post", "text": "Fine."}))
        .exits(0);
    here.ok(&["show", "t"]);
    here.speak(
        "b",
        json!({"move": "post", "replies": [{"point": "3.1", "verdict": "agree"}]}),
    )
    .exits(0);
    assert_eq!(here.json(&["list"])[0]["status"], "converged");
    assert!(items(&here, &[]).is_empty());
    here.ok(&["points", "t"]);
    here.ok(&[
        "resolve",
        "t",
        "--as",
        "alice",
        "--dismiss",
        "3.1",
        "-m",
        "Intended.",
    ]);
    assert!(items(&here, &[]).is_empty());
    here.ok(&["review", "t", "--request", "bob"]);
    assert!(items(&here, &[]).is_empty());
    assert_eq!(items(&here, &["--as", "bob"]), ["review t"]);
}

#[test]
fn a_decision_that_was_displaced_is_no_item() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["config", "user", "alice"]);
    decide(&here, "old", "Cron.", &[]);
    decide(&here, "new", "A queue.", &["--supersedes", "old"]);
    assert_eq!(items(&here, &[]), ["conclusion new"]);
}
