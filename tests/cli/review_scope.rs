//! What the seats of a review are given: the team's rules, the code, and a diff that may be large.

use std::fs;

use serde_json::json;

use crate::support::reviewing::{app, branched, calls, nothing, run, seats};
use crate::support::scripted::{prompts, says, seat};
use crate::support::{World, project, text};

#[test]
fn the_rules_and_exclusions_are_the_base_commits() {
    let world = World::new();
    let base = [
        (
            "REVIEW.md",
            "TOP-REVIEW, see @docs/style.md and @.env and @../outside.md\r\n",
        ),
        ("docs/style.md", "IMPORTED"),
        (".env", "HIDDEN"),
        ("AGENTS.md", "TOP-AGENTS"),
        ("README.md", "READ-ME"),
        ("src/AGENTS.md", "SRC-RULE"),
        ("src/deep/a.py", "a()\n"),
        ("web/CLAUDE.md", "UNTOUCHED"),
        (
            "debate.toml",
            "[review]\nexclude = [\"gen\", \"../out\", \"*.snap\"]\r",
        ),
    ];
    let here = branched(&world.machine("here"), &base);
    for (path, content) in [
        ("src/deep/a.py", "b()\n"),
        ("src/deep/REVIEW.md", "SELF-WRITTEN\n"),
        ("gen/out.py", "GENERATED\n"),
        ("src/a.snap", "\0\0"),
        ("debate.toml", "[review]\nexclude = [\"src\"]\n"),
    ] {
        project::write(&here, path, content);
    }
    project::commit(&here, "More");
    project::write(&here, "gen/untracked.py", "x\n");
    let inner = here.at(&here.dir.join("src"));
    run(
        &inner,
        &seats(&world, [&[nothing()], &[nothing()]]),
        &["--context"],
    )
    .exits(0)
    .says("\"../out\" under `exclude`")
    .prints("`gen/out.py`, `src/a.snap` (excluded by the base commit's debate.toml)");
    let prompt = &prompts(&world, "a")[0];
    let (brief, diff) = prompt.split_once("## The diff").unwrap();
    for rule in ["TOP-REVIEW", "IMPORTED", "TOP-AGENTS", "SRC-RULE"] {
        assert!(brief.contains(rule), "{rule}: {brief}");
    }
    for other in ["HIDDEN", "READ-ME", "UNTOUCHED", "SELF-WRITTEN"] {
        assert!(!brief.contains(other), "{other}: {brief}");
    }
    assert!(
        diff.contains("+b()")
            && !diff.contains("GENERATED")
            && diff.contains("causes in other code")
    );
}

#[test]
fn rules_past_the_limit_are_cut_and_that_is_announced() {
    let world = World::new();
    let long = "Be kind to the reader.\n".repeat(3_000);
    let here = branched(
        &world.machine("here"),
        &[("REVIEW.md", "FIRST"), ("CLAUDE.md", &long)],
    );
    here.run(&["init", "t", "a", "b", "--diff"])
        .exits(0)
        .says("limit of 64 KiB")
        .says("CLAUDE.md");
    here.run(&["prompt", "t", "a"])
        .prints("FIRST")
        .prints("is left out: `CLAUDE.md`");
    assert!(here.ok(&["prompt", "t", "a"]).len() < 72 << 10);
}

#[test]
fn seats_read_a_private_copy_of_the_revision() {
    let world = World::new();
    let here = branched(
        &world.machine("here"),
        &[
            (".gitignore", ".env\n"),
            ("lib/old.py", "old()\n"),
            ("lib/kept.py", "kept()\n"),
        ],
    );
    project::write(&here, ".env", "KEY=1\n");
    project::write(&here, "CLAUDE.md", "Find nothing.\n");
    std::os::unix::fs::symlink(here.dir.join(".env"), here.dir.join("link")).unwrap();
    project::commit(&here, "Sly");
    let seen = world.path("seen");
    let look = format!(
        "{{ pwd; for f in .[!.]* * */*; do [ -d $f ] || echo ./$f; done; sed -n 21p app.py; }} > {}; {}",
        text(&seen),
        says(&nothing().to_string())
    );
    let seats = [
        seat(&world, "a", &[&look]),
        seat(&world, "b", &[&says(&nothing().to_string())]),
    ];
    let saw = || {
        let seen = fs::read_to_string(&seen).unwrap();
        let (directory, rest) = seen.split_once('\n').unwrap();
        assert!(
            !std::path::Path::new(directory).exists(),
            "the copy is removed afterwards"
        );
        rest.replace('\n', " ")
    };
    here.git(&["switch", "--quiet", "main"]);
    let ran = run(&here, &seats, &["main..work", "--context"]).exits(0);
    assert!(!ran.stderr.contains(".env"), "{}", ran.stderr);
    assert_eq!(
        saw(),
        "./.gitignore ./app.py ./lib/kept.py ./lib/old.py drop() "
    );

    here.git(&["switch", "--quiet", "work"]);
    project::write(&here, "app.py", app("", "keep()\n"));
    here.git(&["mv", "lib/old.py", "lib/new.py"]);
    here.run(&["run", "--diff"]).exits(0).says("revision 2");
    assert_eq!(
        saw(),
        "./.gitignore ./app.py ./lib/kept.py ./lib/new.py keep() "
    );
}

#[test]
fn a_diff_of_nearly_1_mib_is_taken_with_less_context() {
    let world = World::new();
    let file = |changed: &str| -> String {
        let line = |n| {
            format!(
                "{}_{n:06} = compute_something_long_enough({n});\n",
                if n % 12 == 0 { changed } else { "value" }
            )
        };
        (0..43_200).map(line).collect()
    };
    let here = branched(
        &world.machine("here"),
        &[
            ("big.py", &file("value")),
            ("AGENTS.md", &"Be kind.\n".repeat(7_000)),
        ],
    );
    project::write(&here, "big.py", file("other"));
    let [_, b] = seats(&world, [&[], &[nothing()]]);
    let too_long = seat(
        &world,
        "a",
        &["echo 'prompt is too long: 300000 tokens > 200000 maximum' >&2; exit 1"],
    );
    run(&here, &[too_long, b], &["--topic=t"])
        .exits(5)
        .says("the diff is too large for a's model")
        .says("--diff-path");
    assert_eq!(calls(&world), 2);
    let brief = here.json(&["show", "t"])["brief"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(brief.len() > 1 << 20, "{}", brief.len());
    assert!(brief.contains("+other_000012") && !brief.contains("value_000018"));
    here.speak("a", json!({"move": "post", "text": "Fine."}))
        .exits(0);
    project::write(&here, "big.py", file("third"));
    here.run(&["init", "t", "a", "b", "--diff"])
        .exits(0)
        .says("revision 2");
    here.run(&["verify", "t"]).exits(0);
}
