//! The decisions that stand, and those that were superseded.

use std::fs;

use serde_json::json;

use crate::support::deciding::{conclude, decide, land, slugs};
use crate::support::mcp::Client;
use crate::support::{Machine, World, project, text};

#[test]
fn a_decision_is_superseded_only_while_its_successor_stands() {
    let world = World::new();
    let [here, there] = world.strangers();
    here.ok(&["init", "old", "a", "b", "Pick a scheduler."]);
    let superseding = |old| here.run(&["init", "new", "a", "b", "Again?", "--supersedes", old]);
    superseding("absent").exits(2).says("no debate absent");
    superseding("old").exits(2).says("no conclusion");
    here.ok(&["summarize", "old", "a", "Cron."]);
    here.ok(&["accept", "old", "b", "It will not scale."]);
    superseding("old").exits(0);
    let id = here.json(&["show", "old"])["id"].take();
    here.run(&["show", "new"])
        .prints(&format!("supersedes: old {}", id.as_str().unwrap()))
        .prints("Cron.");
    here.ok(&["init", "abandoned", "a", "b", "--supersedes", "old"]);
    here.ok(&["close", "abandoned", "a"]);
    here.ok(&["init", "unrelated", "a", "b"]);
    here.run(&["init", "unrelated", "a", "b", "--supersedes", "old"])
        .exits(2)
        .says("does not supersede");
    assert_eq!(slugs(&there, &["decisions"]), "old");

    conclude(&here, "new", "A queue.");
    there
        .run(&["doc", "old"])
        .exits(0)
        .prints("superseded by `new` (started by a)");
    assert_eq!(slugs(&there, &["decisions"]), "new");
    there
        .run(&["export", "old", "--format", "html"])
        .exits(0)
        .prints("superseded by <code>new</code> (started by a)");
    there
        .run(&["review", "old"])
        .exits(0)
        .says("old is superseded by new (a)");
    decide(&here, "rival", "Timers.", &["--supersedes", "old"]);
    here.ok(&["archive", "rival"]);
    for args in [
        &["decisions", "--all"][..],
        &["list", "--long"],
        &["search", "scheduler"],
    ] {
        there
            .run(args)
            .exits(0)
            .prints("superseded by new (a), rival (a)");
    }
    assert_eq!(
        there.json(&["doc", "old"])["superseded_by"],
        json!(["new", "rival"])
    );

    here.ok(&["post", "new", "b", "On second thought."]);
    assert_eq!(
        there.json(&["doc", "old"])["superseded_by"],
        json!(["rival"])
    );
    assert_eq!(slugs(&there, &["decisions", "--all"]), "old rival");
}

#[test]
fn what_is_not_delivered_supersedes_nothing() {
    let world = World::new();
    let [here, _] = world.strangers();
    decide(&here, "old", "Cron.", &[]);
    here.ok(&["init", "new", "a", "b", "--supersedes", "old"]);
    here.ok(&["summarize", "new", "a", "A queue."]);
    here.run(&["accept", "new", "b", "--offline"]).exits(3);
    assert_eq!(slugs(&here, &["decisions", "--offline"]), "old");
    here.ok(&["sync"]);
    assert_eq!(slugs(&here, &["decisions"]), "new");
}

/// Signs the first commit of `slug` again with another header, and concludes it.
fn with_header(here: &Machine, slug: &str, edit: impl Fn(String) -> String) {
    let (store, branch) = (here.in_repository(), format!("refs/heads/debate/{slug}"));
    let page = store.git(&["ls-tree", "--name-only", &branch]);
    let file = here.home.join("page");
    fs::write(
        &file,
        edit(store.git(&["show", &format!("{branch}:{page}")])) + "\n",
    )
    .unwrap();
    let entry = format!(
        "100644,{},{page}",
        store.git(&["hash-object", "-w", text(&file)])
    );
    store.git(&["update-index", "--add", "--cacheinfo", &entry]);
    let (tree, key) = (
        store.git(&["write-tree"]),
        format!("-S{}", text(&here.key("a"))),
    );
    let commit = store.git(&[
        "-c",
        "gpg.format=ssh",
        "commit-tree",
        &key,
        "-m",
        "a: open",
        &tree,
    ]);
    store.git(&["update-ref", &branch, &commit]);
    conclude(here, slug, "Mine.");
}

#[test]
fn a_loop_is_shown_as_it_is() {
    let world = World::new();
    let here = world.machine("here");
    let ids = ["x", "y", "z"].map(|slug| {
        here.ok(&["init", slug, "a", "b"]);
        format!(
            "{slug} {}",
            here.json(&["show", slug])["id"].as_str().unwrap()
        )
    });
    for (slug, old) in [("x", &ids[1]), ("y", &ids[0]), ("z", &ids[2])] {
        with_header(&here, slug, |page| {
            page.replace("\nkey:", &format!("\nsupersedes: {old}\nkey:"))
        });
    }
    assert_eq!(slugs(&here, &["decisions"]), "z");
    here.run(&["decisions", "--all"])
        .prints("superseded by x")
        .prints("superseded by y");
    here.run(&["doc", "x"]).exits(0).prints("superseded by `y`");
}

#[test]
fn proposing_a_successor_marks_the_old_record_in_the_same_commit() {
    let world = World::new();
    let here = project::new(&world.machine("here"), &[]);
    here.run(&["config", "--project", "records", "../out"])
        .exits(2)
        .says("within the project");
    here.ok(&["config", "--project", "records", "./doc/adr/"]);
    project::commit(&here, "Start");
    decide(&here, "old", "Cron.", &[]);
    let first = land(&here, "old");
    assert!(first.starts_with(here.dir.join("doc/adr")));
    let (old, record) = (
        here.dir.join("doc/adr/0001.md"),
        fs::read_to_string(&first).unwrap(),
    );
    let edited = (record + "\nAsk Ops.\n").replace('\n', "\r\n");
    fs::write(&old, &edited).unwrap();
    fs::remove_file(first).unwrap();
    project::commit(&here, "Number it");

    decide(&here, "new", "A queue.", &["--supersedes", "old"]);
    let new = land(&here, "new");
    assert_eq!(
        here.git(&["diff", "--name-only", "HEAD~"]).lines().count(),
        2
    );
    let marked = edited.replace("status: accepted", "status: superseded by new")
        + "\r\nSuperseded by [0002-new](0002-new.md).\r\n";
    assert_eq!(fs::read_to_string(&old).unwrap(), marked);
    assert!(
        fs::read_to_string(&new)
            .unwrap()
            .contains("This supersedes `old`.")
    );
    for (topic, file) in [("old", old), ("new", new)] {
        here.ok(&["verify", "--record", text(&file)]);
        here.run(&["propose", topic])
            .exits(0)
            .prints("already holds");
    }
}

#[test]
fn decisions_are_found_by_the_files_that_they_cite_or_changed() {
    let world = World::new();
    let here = project::new(&world.machine("here"), &[]);
    project::write(&here, "src/export/job.rs", project::numbered_lines(3));
    project::commit(&here, "Start");
    project::write(&here, "src/exporter.rs", "new\n");
    project::commit(&here, "Add");
    let settle = |topic: &str| {
        here.ok(&["ask", topic, "b", "Which?"]);
        here.ok(&["answer", topic, "Cron."]);
        let decision = json!({"move": "decide", "summary": {"decision": "Use `cron`."}});
        here.ok(&["speak", topic, "b", &decision.to_string()]);
    };
    here.ok(&[
        "init",
        "t",
        "a",
        "b",
        "Why?",
        "--mode=deliberate",
        "--source=HEAD",
    ]);
    here.speak(
        "a",
        project::citing(&[project::cite("src/export/job.rs", 2, "let v2 = 2;")]),
    )
    .exits(0);
    settle("t");
    here.ok(&["init", "change", "a", "b", "--diff=HEAD^!"]);
    for seat in ["a", "b"] {
        here.ok(&["speak", "change", seat, r#"{"move": "post", "text": "Fine."}"#.replace("Fine", &fastrand::u64(..).to_string()).as_str()]);
    }
    decide(&here, "free", "Tabs.", &[]);
    here.ok(&["review", "t", "--as", "ann", "--approve"]);

    assert_eq!(slugs(&here, &["decisions"]), "free t");
    let inner = here.at(&here.dir.join("src/export"));
    let absolute = here.dir.join("src/export/job.rs");
    for path in [
        "job.rs",
        ".",
        "../export/",
        "src/export/job.rs",
        text(&absolute),
    ] {
        assert_eq!(slugs(&inner, &["decisions", "--path", path]), "t", "{path}");
    }
    let changed = ["decisions", "--path", "src/exporter.rs"];
    here.run(&changed).exits(0).says("--mode code-review");
    assert_eq!(
        slugs(&here, &[&changed[..], &["--mode=code-review"]].concat()),
        "change"
    );
    assert_eq!(slugs(&here, &["decisions", "--path", "src/exp"]), "");
    here.run(&["decisions", "--path", "../elsewhere"])
        .exits(2)
        .says("not within");
    let listed = here.json(&["decisions", "--path", "src"])[0].take();
    assert_eq!(
        json!([
            listed["decision"],
            listed["approvals"],
            listed["superseded_by"]
        ]),
        json!(["Use cron.", ["ann"], []])
    );
    let mut client = Client::connect(&here, &[]);
    client.call("debate_read", json!({"view": "decisions"}), false, "Tabs.");
    let narrowed = client
        .result(
            "debate_read",
            json!({"view": "decisions", "path": "src/export"}),
        )
        .unwrap();
    assert!(
        narrowed.contains("Use cron.") && !narrowed.contains("Tabs."),
        "{narrowed}"
    );
    here.run(&["init", "again", "a", "b", "--diff=HEAD~^!", "--recall"])
        .exits(0)
        .says("recalled in the brief: t");
}

#[test]
fn the_pages_show_what_stands() {
    use std::io::{Read, Write};
    let world = World::new();
    let here = world.machine("here");
    decide(&here, "old", "Cron.", &[]);
    decide(&here, "new", "A `<b>` queue.", &["--supersedes", "old"]);
    let (_server, port, token) = here.serve(&[]);
    let get = |path: &str, more: &str| {
        let mut stream = std::net::TcpStream::connect(("127.0.0.1", port)).unwrap();
        write!(
            stream,
            "GET {path}{token}{more} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\n\r\n"
        )
        .unwrap();
        let mut page = String::new();
        stream.read_to_string(&mut page).unwrap();
        page
    };
    let standing = get("/decisions", "");
    assert!(
        standing.contains("queue.") && !standing.contains("<b>") && !standing.contains("Cron."),
        "{standing}"
    );
    for (path, more) in [
        ("/decisions", "&all=1"),
        ("/", ""),
        ("/search", "&q=cron"),
        ("/d/old", ""),
        ("/d/old/review", ""),
    ] {
        assert!(get(path, more).contains("superseded by "), "{path}");
    }
}

#[test]
fn a_record_that_was_merged_later_is_marked_by_proposing_again() {
    let world = World::new();
    let here = project::new(&world.machine("here"), &[]);
    project::write(&here, "README.md", "Hello.\n");
    project::commit(&here, "Start");
    decide(&here, "old", "Cron.", &[]);
    let old = here.json(&["propose", "old"])["file"].take();
    decide(&here, "new", "A queue.", &["--supersedes", "old"]);
    here.run(&["propose", "new"]).exits(0).says("propose again");
    let first = here.git(&["rev-parse", "decision/new"]);
    here.git(&["merge", "--quiet", "decision/old"]);

    let new = land(&here, "new");
    here.git(&["merge-base", "--is-ancestor", first.trim(), "HEAD"]);
    let old = fs::read_to_string(here.dir.join(old.as_str().unwrap())).unwrap();
    assert!(old.contains("status: superseded by new"), "{old}");
    here.ok(&["verify", "--record", text(&new)]);
}
