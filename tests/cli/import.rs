//! Other tools' files, in and out.

use std::fs;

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
    assert_eq!(here.each("t", "from"), ["a", "b", "user", "a"]);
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
