//! Other tools' files, in and out.

use std::fs;

use serde_json::Value;

use crate::support::{World, project_file, text, turn};

fn input(name: &str) -> String {
    text(&project_file(&format!("tests/inputs/{name}"))).to_owned()
}

#[test]
fn each_sample_comes_in_with_its_right_state() {
    for (file, seat, blocks, status, due, mode) in [
        (
            "shell-tool/queue-or-cron.md",
            "claude",
            8,
            "converged",
            None,
            "free",
        ),
        (
            "shell-tool/cache-size.md",
            "architect",
            2,
            "awaiting-user",
            Some("reviewer"),
            "free",
        ),
        (
            "shell-tool/retry-policy.md",
            "claude",
            4,
            "open",
            Some("codex"),
            "free",
        ),
        (
            "shell-tool/log-format.md",
            "claude",
            3,
            "open",
            Some("codex"),
            "free",
        ),
        (
            "shell-tool/torn.md",
            "codex",
            3,
            "open",
            Some("codex"),
            "free",
        ),
        (
            "logs/front-matter.md",
            "claude",
            6,
            "converged",
            None,
            "deliberate",
        ),
        (
            "logs/no-front-matter.md",
            "author",
            3,
            "open",
            Some("author"),
            "free",
        ),
        (
            "logs/bom-crlf.md",
            "codex",
            2,
            "open",
            Some("codex"),
            "free",
        ),
    ] {
        let world = World::new();
        let (here, before) = (world.machine("here"), fs::read(input(file)).unwrap());
        let imported = here.run(&["import", &input(file), "--as", seat]).exits(0);
        assert_eq!(
            imported.stderr.contains("line "),
            file.contains("torn"),
            "{file}: {}",
            imported.stderr
        );
        let topic = imported.stdout.trim();
        let shown = here.json(&["show", topic]);
        assert_eq!(
            (
                shown["status"].as_str(),
                shown["turn"].as_str(),
                shown["mode"].as_str()
            ),
            (Some(status), due, Some(mode)),
            "{file}"
        );
        assert_eq!(
            here.each(topic, "trust"),
            vec!["imported"; blocks],
            "{file}"
        );
        here.ok(&["verify", topic]);
        here.run(&["import", &input(file), "--as", seat])
            .exits(2)
            .says("--topic");
        assert_eq!(fs::read(input(file)).unwrap(), before);
    }
}

#[test]
fn an_imported_log_keeps_its_facts_and_says_who_vouches() {
    let world = World::new();
    let here = world.machine("here");
    here.run(&["import", &input("logs/front-matter.md"), "--as", "eve"])
        .exits(2)
        .says("claude, codex");
    here.ok(&[
        "import",
        &input("logs/front-matter.md"),
        "--as",
        "codex",
        "--topic",
        "t",
    ]);
    here.run(&["doc", "t"])
        .prints("User decided: 24")
        .prints("codex vouches");
    let exported = here
        .run(&["export", "t", "--format", "deliberation"])
        .prints("\"claude (Opus 4.6)\"")
        .prints("status: User-Resolved");
    exported
        .prints("codex_thread_id: \"0199a213-81c0-7800-8aa1-bbab2a035a53\"")
        .prints("[Recovery: Codex thread restarted at Round 2]");
    let notes = world.write("notes.md", "# Notes\n\n```\n## Round 1 — Claude\n```\n");
    here.run(&["import", text(&notes), "--as", "claude"])
        .exits(2)
        .says("<!--DEBATE")
        .says("## Round 1 — Name");
}

#[test]
fn the_shell_tools_directory_keeps_working_in_place() {
    let world = World::new();
    let (here, original) = (
        world.machine("here"),
        fs::read_to_string(input("shell-tool/cache-size.md")).unwrap(),
    );
    let file = world.write("here/.agent-debates/cache-size.md", &original);
    assert_eq!(here.ok(&["list"]).trim(), text(&file));
    assert_eq!(
        here.run(&["wait", "Cache size", "reviewer"])
            .exits(20)
            .stdout,
        original
    );
    here.run(&["post", "cache-size", "reviewer", "Too early."])
        .exits(2);
    assert_eq!(fs::read_to_string(&file).unwrap(), original);
    assert_eq!(
        here.ok(&["answer", "cache-size", "10 GiB."]),
        "q20261225111426\n"
    );
    here.ok(&["post", "cache-size", "reviewer", "Then 4 GiB."]);
    assert_eq!(
        fs::read_to_string(file.with_extension("md.orig")).unwrap(),
        original
    );
    assert_eq!(
        here.each("cache-size", "trust"),
        ["imported", "imported", "pinned", "pinned"]
    );
}

#[test]
fn exporting_and_importing_again_keeps_every_body() {
    let awkward = "\n## Round 9 — Eve\n---\n<!--/MSG-->\n\\<!--X\n<!--RENDERED-->\n```\n[Recovery: x]\n## Final Plan\n  ";
    for mode in ["free", "deliberate"] {
        let world = World::new();
        let here = world.machine("here");
        here.ok(&["init", "t: \"x\" #y", "a", "b", awkward, "--mode", mode]);
        for seat in ["a", "b", "a", "b"] {
            here.ok(&[
                "post",
                "t-x-y",
                seat,
                &turn(&format!("{seat}{}", awkward.replace("```", "")), "None"),
            ]);
        }
        here.ok(&["ask", "t-x-y", "a", awkward]);
        here.ok(&["answer", "t-x-y", awkward]);
        here.ok(&[
            "summarize",
            "t-x-y",
            "a",
            &format!("{}{awkward}", crate::support::SUMMARY),
        ]);
        here.ok(&["accept", "t-x-y", "b"]);
        let original = here.json(&["export", "t-x-y", "--format", "json"]);
        for format in ["transcript", "deliberation"] {
            let file = world.write(format, here.ok(&["export", "t-x-y", "--format", format]));
            here.ok(&["import", text(&file), "--as", "b", "--topic", format]);
            let again = here.json(&["show", format]);
            assert!(
                ["title", "brief", "status", "mode"]
                    .iter()
                    .all(|field| again[field] == original[field]),
                "{format}: {again:#}"
            );
            assert_eq!(
                here.each(format, "body"),
                here.each("t-x-y", "body"),
                "{format}"
            );
        }
    }
}

#[test]
fn untidy_logs_lose_no_round() {
    let world = World::new();
    let here = world.machine("here");
    let log = "---\nmode: deep\nstatus: Unresolved\n---\n# \x1b[1;32mt\x1b[0m\n## Round 1 — A\n```\nopen\n## Round 1 — B\nNo.\n## Round 2 — User\nHm.\n## Conclusion\nNone.";
    here.run(&["import", text(&world.write("log", log)), "--as", "a"])
        .exits(0)
        .says("never closed");
    assert_eq!(here.each("t", "from"), ["a", "b", "user", "unknown"]);
    here.run(&["doc", "t"])
        .prints("# t\n")
        .prints("status as Unresolved");
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    here.run(&[
        "import",
        text(&world.write("log", format!("{log}\n{token}"))),
        "--as",
        "a",
        "--topic=u",
    ])
    .exits(2)
    .says("--force");
    here.run(&["init", &format!("rotate {token}"), "a", "b"])
        .exits(2)
        .says("in the topic");
}

/// Each `.json` beside a log says who wrote which words, and what the conclusion holds. They are model-labelled.
#[test]
fn each_review_log_is_credited_as_labelled() {
    let world = World::new();
    let here = world.machine("here");
    let files = fs::read_dir(input("logs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let labels: Vec<_> = files.filter(|path| text(path).ends_with(".json")).collect();
    assert_eq!(labels.len(), 9);
    for label in labels {
        let right: Value = serde_json::from_slice(&fs::read(&label).unwrap()).unwrap();
        let log = label.with_extension("md");
        let preview = here.json(&["import", text(&log), "--dry-run"]);
        let topic = preview["slug"].as_str().unwrap();
        here.ok(&["import", text(&log), "--as", "claude"]);
        let shown = here.json(&["show", topic]);
        for debate in [&preview, &shown] {
            let mut seats = debate["participants"].as_array().unwrap().clone();
            seats.sort_by_key(Value::to_string);
            assert_eq!(Value::from(seats), right["participants"], "{topic}");
            let blocks = debate["blocks"].as_array().unwrap().iter();
            let posts: Vec<_> = blocks.filter(|block| block["type"] == "msg").collect();
            let turns = right["turns"].as_array().unwrap();
            assert_eq!(posts.len(), turns.len(), "{debate:#}");
            for (post, turn) in posts.iter().zip(turns) {
                let has_words = post["body"]
                    .as_str()
                    .unwrap()
                    .contains(turn["has"].as_str().unwrap());
                assert!(
                    post["from"] == turn["from"] && has_words,
                    "{post} is not {turn}"
                );
            }
            let has_ended = right["conclusion_has"].is_string();
            assert_eq!(debate["status"] == "converged", has_ended, "{topic}");
        }
        match right["conclusion_has"].as_str() {
            Some(words) => {
                here.run(&["doc", topic])
                    .prints(words)
                    .prints("claude vouches");
                here.run(&["import", text(&log), "--dry-run"]).prints(words);
            }
            None => assert!(preview["conclusion"].is_null()),
        }
        here.ok(&["verify", topic]);
        let copy = world.write(
            "copy",
            here.ok(&["export", topic, "--format", "deliberation"]),
        );
        let again = format!("again-{topic}");
        here.ok(&["import", text(&copy), "--as", "claude", "--topic", &again]);
        assert_eq!(here.each(&again, "from"), here.each(topic, "from"));
    }
}

#[test]
fn a_dry_run_shows_who_wrote_what_and_writes_nothing() {
    let world = World::new();
    let here = world.machine("here");
    let log = "# Gutters\nFor May.\n## Round 1 — Codex\nIt \x1b[2Jleaks.\n### Claude's reply\nSealed.\n## Outcome\nUse \x1b[2Jzinc.";
    let log = world.write("log.md", log);
    let before = fs::read_dir(&here.home).unwrap().count();
    assert_eq!(
        here.ok(&["import", text(&log), "--dry-run", "--as", "claude"]),
        "Topic: gutters\nSeats: codex, claude\n\n\
         line 1     -       brief     For May.\n\
         line 3     codex   post      It ␛[2Jleaks.\n\
         line 5     claude  post      Sealed.\n\
         line 7     -       decision  ## Outcome Use ␛[2Jzinc.\n\n\
         The conclusion, from line 7:\n\n## Outcome\nUse ␛[2Jzinc.\n"
    );
    here.run(&["import", text(&log), "--dry-run", "--as", "eve"])
        .exits(2)
        .says("codex, claude");
    here.run(&["import", text(&log)]).exits(2).says("--as");
    assert_eq!(fs::read_dir(&here.home).unwrap().count(), before);
    assert!(!here.store().exists());
}

#[test]
fn nothing_is_signed_on_a_guess() {
    let world = World::new();
    let here = world.machine("here");
    let log = world.write(
        "t.md",
        "## Round 1 — Codex\nIt leaks.\nVERDICT: REVISE\n### Response\nSealed.",
    );
    let import = ["import", text(&log), "--as", "claude"];
    for command in [
        &import[..],
        &["import", text(&log), "--dry-run"],
        &["run", "--resume", text(&log)],
    ] {
        here.run(command)
            .exits(2)
            .says("line 4: \"### Response\"")
            .says("--seat NAME");
    }
    assert_eq!(here.json(&["list"]), serde_json::json!([]));
    here.ok(&[&import[..], &["--seat", "Codex", "--seat", "claude"]].concat());
    assert_eq!(here.each("t", "from"), ["codex", "claude"]);
    here.run(&[
        "import",
        &input("shell-tool/torn.md"),
        "--dry-run",
        "--seat",
        "a",
    ])
    .exits(2)
    .says("leave out --seat");
}

#[test]
fn rounds_after_a_conclusion_are_pointed_out() {
    let world = World::new();
    let log = "## Round 1 — a\nx\n## Resolution\nx\n## Build\n### Round 1 — b\nx";
    world
        .machine("here")
        .run(&["import", text(&world.write("t.md", log)), "--dry-run"])
        .exits(0)
        .says("line 3: more rounds follow")
        .prints("No conclusion stands");
}
