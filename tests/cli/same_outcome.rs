//! An outcome depends on what was asked, and on nothing beside it.

use std::fs;

use crate::support::scripted::seat;
use crate::support::{SUMMARY, World, text};

#[test]
fn run_does_not_answer_a_new_question_with_an_old_conclusion() {
    let world = World::new();
    let here = world.machine("here");
    let a = seat(&world, "a", &["echo MOVE: summarize; echo Cron."]);
    let b = seat(&world, "b", &["echo MOVE: accept"]);
    let run = |question: &str| here.run(&["run", question, "--topic=t", "--mode=free", &a, &b]);
    run("Queue or cron?").exits(0);
    assert_eq!(
        run("Tabs or spaces?")
            .exits(2)
            .says("debate run --resume t")
            .stdout,
        ""
    );
    assert_eq!(here.drafts(), ["Tabs or spaces?"]);
    run("Queue or cron?").exits(0).prints("Cron.");
}

#[test]
fn an_acceptance_that_concedes_is_no_retry_of_one_that_does_not() {
    for (first, second) in [(&[][..], &["--concede"][..]), (&["--concede"], &[])] {
        let world = World::new();
        let here = world.sharing("here", &world.remote("remote.git"));
        crate::modes::at_the_cap(&here, &here);
        here.ok(&["summarize", "t", "a", SUMMARY]);
        here.run(&[&["accept", "t", "b", "--offline"], first].concat())
            .exits(3);
        here.run(&[&["accept", "t", "b"], second].concat())
            .exits(2)
            .says("debate doc t");
        assert_eq!(
            here.json(&[&["accept", "t", "b"], first].concat())["retry"],
            true
        );
    }
}

#[test]
fn search_finds_the_signed_text_whatever_became_of_the_view() {
    for change in [
        |view: String| view.replace("Zookeeper", "Something"),
        |_| String::new(),
    ] {
        let world = World::new();
        let here = world.machine("here");
        let view = here
            .ok(&["init", "t", "a", "b", "Is Zookeeper enough?"])
            .trim()
            .to_owned();
        let found = here.ok(&["search", "zookeeper"]);
        let changed = change(fs::read_to_string(&view).unwrap());
        fs::remove_file(&view).unwrap();
        fs::write(&view, changed).unwrap();
        assert_eq!(
            (found.lines().count(), here.ok(&["search", "zookeeper"])),
            (1, found.clone())
        );
    }
}

#[test]
fn every_refused_text_is_kept_once() {
    for command in [
        &["review", "t", "--as=a", "--request=b", "-m"][..],
        &["review", "t", "--as=a", "--request=no name", "-m"],
        &["review", "absent", "--as=ann", "--comment", "-m"],
        &["resolve", "t", "--side=9.9=a", "-m"],
        &["ask", "t", "eve", "--points", "-m"],
        &["answer", "t", "--rounds=0", "-m"],
    ] {
        let world = World::new();
        let here = world.machine("here");
        here.ok(&["init", "t", "a", "b", "--mode=deliberate"]);
        here.run(&[command, &["My words."]].concat())
            .exits(2)
            .says("your text is kept");
        let drafts = here.drafts();
        assert!(
            drafts.len() == 1 && drafts[0].starts_with("My words."),
            "{command:?}: {drafts:?}"
        );
    }
}

#[test]
fn an_errors_code_does_not_depend_on_the_words_in_a_path() {
    for (store, topic) in [
        ("store", "plain"),
        ("store", "read-only"),
        ("no space left", "plain"),
    ] {
        let world = World::new();
        let here = world
            .machine("here")
            .with("AGENT_DEBATE_DIR", text(&world.path(store)));
        fs::create_dir_all(world.path(&format!("{store}/locks/write.{topic}"))).unwrap();
        assert_eq!(
            here.json(&["init", topic, "a", "b"])["error"]["code"],
            "io",
            "{store}, {topic}"
        );
    }
}

#[test]
fn the_log_lists_objections() {
    let world = World::new();
    let (a, b, _) = world.pair();
    a.ok(&["summarize", "t", "a", "Cron."]);
    b.ok(&["post", "t", "b", "Name the lock."]);
    let blocks = a.json(&["log", "t", "--kind", "objection"])["blocks"].take();
    assert_eq!(
        (blocks.as_array().unwrap().len(), &blocks[0]["body"]),
        (1, &"Name the lock.".into())
    );
}
