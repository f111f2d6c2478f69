//! A review as a step of a pipeline: its exit code and its SARIF.

use serde_json::{Value, json};

use crate::code_review::opened;
use crate::support::project::{self, cite};
use crate::support::scripted::seat;
use crate::support::{Machine, World};

fn conclude(here: &Machine) {
    here.speak(
        "a",
        json!({"move": "summarize", "summary": {"decision": "Merge."}}),
    )
    .exits(0);
    here.speak("b", json!({"move": "accept"})).exits(0);
}

#[test]
fn a_finding_fails_a_pipeline_unless_it_was_withdrawn_or_overruled() {
    for (severity, theirs, ours, ruling, fails_from) in [
        ("major", "agree", "comment", "", "major"),
        ("critical", "dispute", "comment", "", "critical"),
        ("minor", "dispute", "comment", "", "minor"),
        ("suggestion", "ask", "comment", "", "suggestion"),
        ("critical", "dispute", "withdraw", "", "never"),
        ("major", "dispute", "comment", "--side=3.1=a", "major"),
        ("major", "dispute", "comment", "--side=3.1=b", "never"),
        ("major", "dispute", "comment", "--delegate=3.1=b", "never"),
        ("major", "ask", "comment", "--delegate=3.1=b", "major"),
    ] {
        let world = World::new();
        let here = opened(&world, json!([{"severity": severity, "title": "Wrong"}]));
        for (seat, verdict) in [
            ("a", "comment"),
            ("b", theirs),
            ("a", ours),
            ("b", "comment"),
        ] {
            let reply = json!({"point": "3.1", "verdict": verdict, "note": "So."});
            here.speak(seat, json!({"move": "post", "replies": [reply]}))
                .exits(0);
        }
        here.run(&["doc", "t", "--fail-on=critical"]).exits(2);
        if !ruling.is_empty() {
            here.ok(&["ask", "t", "a", "--points"]);
            here.ok(&["resolve", "t", ruling]);
        }
        conclude(&here);
        let mut code = 0;
        for least in ["critical", "major", "minor", "suggestion"] {
            code = if least == fails_from { 6 } else { code };
            here.run(&["doc", "t", "--fail-on", least])
                .exits(code)
                .prints("**Verdict:** Merge.");
        }
        let ran = here
            .run(&[
                "run",
                "--resume=t",
                "--seat=a=cmd:cat",
                "--fail-on=suggestion",
                "--json",
            ])
            .exits(code);
        assert!(ran.json()["outcome"].is_string() && ran.stderr.contains("3.1 (") == (code == 6));
    }
}

#[test]
fn a_debate_that_judged_nothing_does_not_pass() {
    let world = World::new();
    let here = opened(&world, json!([]));
    let failing = seat(&world, "a", &["exit 1"]);
    here.run(&["run", "--resume=t", &failing, "--fail-on=major"])
        .exits(5)
        .says("--resume t --fail-on major");
    here.ok(&["close", "t", "a"]);
    here.run(&["run", "--resume=t", &failing, "--fail-on=major"])
        .exits(2)
        .says("no conclusion");
    here.run(&[
        "run",
        "Why?",
        "--mode=free",
        &failing,
        "--against=b",
        "--fail-on=major",
    ])
    .exits(2)
    .says("no points");
}

#[test]
fn sarif_places_a_finding_only_where_its_code_was_found() {
    let world = World::new();
    let cites = [
        cite("a b#.md", 1, "```\n<script>"),
        cite("a b#.md", 1, "one"),
    ];
    let here = opened(
        &world,
        json!([
            {"severity": "minor", "title": "See [this](1)", "fix": "Use {0}.", "cites": cites},
            {"severity": "major", "title": "Withdrawn"},
        ]),
    );
    let invented = project::citing(&[cite("a b#.md", 1, "two")]);
    here.ok(&["speak", "t", "a", &invented.to_string(), "--force"]);
    here.speak(
        "b",
        json!({"move": "post", "replies": [{"point": "3.1", "verdict": "agree"}]}),
    )
    .exits(0);
    here.speak(
        "a",
        json!({"move": "post", "replies": [{"point": "3.2", "verdict": "withdraw"}]}),
    )
    .exits(0);
    let log = here.run(&["export", "t", "--format=sarif"]).exits(0).json();
    let results = log["runs"][0]["results"].as_array().unwrap();
    let [invented, agreed] = &results[..] else {
        panic!("{log}")
    };
    // Code scanning would reject the whole log for a result with no place.
    let fallback = &invented["locations"][0]["physicalLocation"];
    assert!(
        invented["level"] == "error" && fallback["region"] == json!({"startLine": 1, "endLine": 1}),
        "{invented}"
    );
    assert!(
        agreed["partialFingerprints"]["debateFinding/v1"]
            .as_str()
            .unwrap()
            .ends_with(":3.1")
    );
    let rule = &log["runs"][0]["tool"]["driver"]["rules"][0];
    assert!(
        rule["fullDescription"]["text"].is_string() && rule["help"]["text"].is_string(),
        "{rule}"
    );
    assert_eq!(
        agreed["message"]["text"],
        "See \\[this\\](1) (agreed)\n\nFix: Use {{0}}.\n\nb agrees."
    );
    let place = |list: &str| -> &Value { &agreed[list][0]["physicalLocation"] };
    assert_eq!(place("locations")["artifactLocation"]["uri"], "a%20b%23.md");
    assert_eq!(
        place("locations")["region"],
        json!({"startLine": 2, "endLine": 3, "snippet": {"text": "```\n<script>"}})
    );
    assert_eq!(place("relatedLocations")["region"]["startLine"], 1);
}
