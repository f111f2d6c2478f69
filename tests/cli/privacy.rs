//! Nothing private leaves the machine, or the project, unasked.

use std::path::Path;

use serde_json::json;

use crate::support::deciding::decide;
use crate::support::mcp::Client;
use crate::support::scripted::seat;
use crate::support::{Machine, World, project, text};

fn published(world: &World, remote: &Path) -> String {
    let listed = world.machine("admin").at(remote).git(&[
        "for-each-ref",
        "--format=%(refname:lstrip=3)",
        "refs/heads/debate",
    ]);
    listed.replace('\n', " ")
}

fn with_work_in_progress(machine: &Machine) -> Machine {
    let here = project::new(machine, &[]);
    project::write(&here, "a.py", "old()\n");
    project::commit(&here, "Start");
    project::write(&here, "a.py", "unfinished()\n");
    here
}

#[test]
fn a_review_stays_local_until_it_is_published() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let here = with_work_in_progress(&world.machine("here"));
    here.git(&["remote", "add", "origin", text(&remote)]);
    project::write(&here, "debate.toml", "");
    here.git(&["add", "debate.toml"]);
    let failing = seat(&world, "a", &["exit 1"]);
    here.run(&["run", "--diff", "--topic=run", &failing, "--against=b"])
        .exits(5)
        .says("run stays on this machine")
        .says("can join only after `debate sync run --publish`");
    here.ok(&["init", "t", "a", "b", "--diff", "--mode=deliberate"]);
    here.speak("a", json!({"move": "post", "text": "Fine."}))
        .exits(0);
    here.ok(&["fork", "t", "forked", "a"]);
    let export = world.write("export.md", here.ok(&["export", "t"]));
    here.ok(&["import", text(&export), "--as=a", "--topic=imported"]);
    let mut client = Client::connect(&here, &["--as", "a"]);
    let start = |topic: &str, publish| json!({"topic": topic, "peers": ["b"], "diff": "HEAD", "publish": publish});
    client.call(
        "debate_start",
        start("mcp", false),
        false,
        "stays on this machine",
    );
    here.ok(&["sync"]);
    here.run(&["sync", "t"]).exits(0).says("--publish");
    assert_eq!(published(&world, &remote), "");

    here.ok(&["sync", "t", "--publish"]);
    client.call(
        "debate_start",
        start("asked", true),
        false,
        "is shared through",
    );
    here.run(&["init", "open", "a", "b", "--diff", "--publish"])
        .exits(0)
        .says(text(&remote));
    here.run(&["init", "question", "a", "b", "Why?"])
        .exits(0)
        .says("question is shared through");
    assert_eq!(published(&world, &remote), "asked open question t");

    // Another machine joins the published review, and starts no twin of it.
    let there = project::clone(&world.sharing("there", &remote), &here, &[]);
    project::write(&there, "a.py", "unfinished()\n");
    project::write(&there, "debate.toml", "");
    there.git(&["add", "debate.toml"]);
    let there = there.with("AGENT_DEBATE_DIR", text(&there.store()));
    assert_eq!(
        there.json(&["init", "open", "b", "a", "--diff"])["created"],
        false
    );
}

#[test]
fn a_remote_that_is_set_later_gets_no_review_and_nothing_that_quotes_the_unpublished() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let here = with_work_in_progress(&world.machine("here"));
    here.run(&["init", "t", "a", "b", "--diff", "--publish"])
        .exits(2)
        .says("no remote");
    here.ok(&["init", "t", "a", "b", "--diff"]);
    // Version 0.1 marked no review as local.
    std::fs::remove_file(here.store().join("local/t")).unwrap();
    decide(&here, "vendor", "Drop the vendor.", &[]);
    here.ok(&["init", "quoting", "a", "b", "Which vendor now?", "--recall"]);
    here.ok(&[
        "init",
        "replacing",
        "a",
        "b",
        "Again?",
        "--supersedes=vendor",
    ]);
    here.ok(&["remote", text(&remote)]);
    here.speak("a", json!({"move": "post", "text": "Fine."}))
        .exits(0)
        .says("it is a code review");
    here.run(&["post", "quoting", "a", "Hm."])
        .exits(0)
        .says("the decision of vendor, which is not published");
    here.ok(&["sync", "replacing"]);
    here.run(&["sync", "quoting", "--publish"])
        .exits(2)
        .says("debate sync vendor --publish");
    here.run(&["init", "new", "a", "b", "--supersedes=vendor"])
        .exits(2)
        .says("vendor is not published");
    assert_eq!(published(&world, &remote), "");
    here.ok(&["sync", "vendor", "--publish"]);
    here.ok(&["sync", "quoting", "--publish"]);
    assert_eq!(published(&world, &remote), "quoting vendor");
}

#[test]
fn context_holds_only_what_git_tracks() {
    let world = World::new();
    let here = project::new(&world.machine("here"), &[]);
    let brief = |topic: &str| {
        here.ok(&["init", topic, "a", "b", "Why?", "--context"]);
        here.ok(&["show", topic])
    };
    project::write(&here, ".gitignore", "CLAUDE.md\nmine.md\n");
    project::write(&here, "CLAUDE.md", "PRIVATE notes.\n");
    project::write(&here, "mine.md", "PRIVATE too.\n");
    project::write(&here, "AGENTS.md", "Never use floats for money.\n");
    project::write(&here, "README.md", "A shop.\n");
    project::commit(&here, "Start");
    project::write(&here, "README.md", "A shop. PRIVATE plans.\n");
    let shown = brief("ignored");
    assert!(
        shown.contains("floats") && shown.contains("A shop.") && !shown.contains("PRIVATE"),
        "{shown}"
    );
    project::write(&here, "CLAUDE.md", "@AGENTS.md\n@mine.md\n@../outside.md\n");
    world.write("here/outside.md", "PRIVATE home.\n");
    here.git(&["add", "--force", "CLAUDE.md"]);
    let shown = brief("imports");
    assert!(
        shown.contains("### CLAUDE.md") && shown.contains("floats") && !shown.contains("PRIVATE"),
        "{shown}"
    );
}

#[test]
fn recall_stays_within_the_project() {
    let world = World::new();
    let home = world.machine("here");
    let [first, second] = ["first", "second"].map(|name| {
        home.git(&["init", "--quiet", name]);
        home.at(&home.dir.join(name))
    });
    decide(&first, "exports", "Run the nightly exports with cron.", &[]);
    project::write(&first, "src/a.py", "");
    let within = first.at(&first.dir.join("src"));
    for (topic, place, is_recalled) in [
        ("a", &within, true),
        ("b", &second, false),
        ("c", &home, false),
    ] {
        place.ok(&[
            "init",
            topic,
            "a",
            "b",
            "Retry the nightly exports?",
            "--recall",
        ]);
        assert_eq!(
            place.ok(&["show", topic]).contains("with cron"),
            is_recalled,
            "{topic}"
        );
    }
}

#[test]
fn a_private_key_is_hidden_even_where_a_hunk_shows_only_its_middle() {
    let world = World::new();
    let here = project::new(&world.machine("here"), &[]);
    let key = std::fs::read_to_string(here.key("spare")).unwrap();
    let data = key.lines().nth(2).unwrap();
    let long_key = key.replace(data, &[data; 25].join("\n"));
    let file = |last: &str| {
        format!("KEY = '''\n{long_key}'''\nlet token = parseOAuth2Response({last});\n")
    };
    project::write(&here, "a.py", file("old"));
    project::commit(&here, "Start");
    project::write(&here, "a.py", file("body"));
    let failing = seat(&world, "a", &["exit 1"]);
    here.run(&["run", "--diff", "--topic=t", &failing, "--against=b"])
        .exits(5);
    let prompt = here.ok(&["prompt", "t", "b"]);
    assert!(
        prompt.contains("+let token = parseOAuth2Response(body);")
            && prompt.contains("`[redacted]` stands where"),
        "{prompt}"
    );
    let stored = here.ok(&["show", "t"]);
    assert!(
        key.lines()
            .all(|line| line.starts_with('-') || !stored.contains(line)),
        "{stored}"
    );
}
