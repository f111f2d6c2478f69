//! A review as a step of a pipeline: its exit code, its SARIF, and the workflow in the manual.

use std::fs;

use serde_json::{Value, json};
use yaml_rust2::YamlLoader;

use crate::code_review::opened;
use crate::support::project::{self, cite};
use crate::support::scripted::seat;
use crate::support::{DEBATE, Machine, World, http, project_file, text};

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
    assert!(
        invented["level"] == "error" && invented["locations"] == json!([]),
        "{invented}"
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

/// A model that finds one fault, agrees with the other seat's, and goes along with the end.
fn reviewing_model() -> u16 {
    http::serve(|request| {
        let prompt = &request.body;
        let spoken = if prompt.contains("Write your opening") {
            project::citing(&[cite("build.sh", 1, "exit 1")])
        } else if prompt.contains("Review summary") {
            json!({"move": "accept"})
        } else if prompt.contains("`decision` is the verdict") {
            json!({"move": "summarize", "summary": {"decision": "Do not merge."}})
        } else if prompt.contains("You are first") {
            json!({"move": "post", "replies": [{"point": "3.1", "verdict": "duplicate", "of": "4.1"}]})
        } else {
            json!({"move": "post", "text": "That is the same."})
        };
        let reply = json!({"choices": [{"finish_reason": "stop", "message": {"content": spoken.to_string()}}]});
        (
            200,
            "Content-Type: application/json\r\n".to_owned(),
            reply.to_string(),
        )
    })
}

#[test]
fn the_workflow_posts_a_report_and_never_checks_the_pull_request_out() {
    let world = World::new();
    let origin = project::new(&world.machine("origin"), &[]);
    project::write(&origin, "README.md", "Ours.\n");
    let base = project::commit(&origin, "Start");
    let runner = project::clone(&world.machine("runner"), &origin, &[]);
    origin.git(&["checkout", "--quiet", "--detach"]);
    project::write(&origin, "build.sh", "exit 1\n");
    project::write(&origin, ".gitattributes", "* linguist-generated\n");
    let head = project::commit(&origin, "A stranger's change");
    origin.git(&["update-ref", "refs/pull/7/head", &head]);

    world.script("bin/debate", &format!("exec '{DEBATE}' \"$@\""));
    world.script("bin/gh", "{ echo \"$@\"; cat; } >\"$HOME/posted\"");
    world.script("bin/cargo", "");
    let url = format!("http://127.0.0.1:{}/v1", reviewing_model());
    let filled_in = |expression: &str| {
        let values = [
            ("github.event.pull_request.number", "7"),
            ("github.event.pull_request.base.sha", &base),
            ("github.event.pull_request.head.sha", &head),
            ("runner.temp", text(&runner.home)),
            ("vars.FIRST_URL", &url),
            ("vars.SECOND_URL", &url),
        ];
        let fill = |text: String, (name, value): &(&str, &str)| {
            text.replace(&format!("${{{{ {name} }}}}"), value)
        };
        values
            .iter()
            .fold(expression.to_owned(), fill)
            .replace(['$', '{', '}', ' '], "")
    };
    let workflow = fs::read_to_string(project_file("docs/github/review-pull-request.yml")).unwrap();
    let job = &YamlLoader::load_from_str(&workflow).unwrap()[0]["jobs"]["review"];
    let mut codes = Vec::new();
    for step in job["steps"].as_vec().unwrap() {
        let Some(script) = step["run"].as_str() else {
            continue;
        };
        let variables = [&job["env"], &step["env"]]
            .into_iter()
            .filter_map(|env| env.as_hash())
            .flatten();
        let machine = variables.fold(runner.clone(), |machine, (name, value)| {
            machine.with(name.as_str().unwrap(), &filled_in(value.as_str().unwrap()))
        });
        let ran = machine.tool("sh", &["-ec", script]);
        eprint!("{}", ran.stderr);
        codes.push(ran.code);
    }
    assert_eq!(codes, [0, 0, 6, 0]);
    let posted = fs::read_to_string(runner.home.join("posted")).unwrap();
    for part in [
        "pr comment 7 --body-file -\n# Review of",
        "`build.sh:1` (found)",
        "Found independently by",
    ] {
        assert!(posted.contains(part), "{posted}");
    }
    assert!(!runner.dir.join("build.sh").exists());
}
