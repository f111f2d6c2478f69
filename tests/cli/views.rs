//! Every view of a debate tells the same facts.

use serde_json::{Value, json};

use crate::support::deciding::{decide, slugs};
use crate::support::project::{self, cite};
use crate::support::{Machine, World, http};

const FIX: &str = "if busy {\n    wait();\n    retry();\n}";
/// Long enough that a view which cuts its lines at the terminal's width would lose its end.
const AGREED: &str =
    "An app task can outlive its request and then writes to a connection that is closed";

/// A point of each kind: its id, its title, what `--fail-on` makes of it, and words that were said of it.
const POINTS: [(&str, &str, &str, &str); 6] = [
    ("3.1", AGREED, "agreed", "Only under load"),
    ("3.2", "Grave and contested", "disputed", "It cannot happen"),
    (
        "3.3",
        "Small and contested",
        "disputed",
        "A matter of taste",
    ),
    ("3.4", "Passed over", "unconfirmed", "Passed over"),
    ("3.5", "Given up", "dropped", "I misread it"),
    ("4.1", "The same again", "dropped", "The same again"),
];

fn say(here: &Machine, seat: &str, spoken: Value) {
    here.speak(seat, spoken).exits(0);
}

fn reply(point: &str, verdict: &str, note: &str) -> Value {
    json!({"point": point, "verdict": verdict, "note": note})
}

/// A project with a changed file and a changed lock file.
fn changed_project(world: &World) -> Machine {
    let here = project::new(&world.machine("here"), &[]);
    for version in ["old", "new"] {
        project::write(&here, "a.rs", format!("{version}();\n"));
        project::write(&here, "yarn.lock", version);
        project::commit(&here, version);
    }
    here
}

/// The debate `t`, which ends with all of [`POINTS`].
fn hold(here: &Machine, format: &str, options: &[&str]) {
    let start = [
        "t",
        "a",
        "b",
        "How do we stop tasks?",
        "--sealed",
        "--rounds=2",
    ];
    here.init_in_format(format, &[&start, options].concat());
    let mut points: Vec<Value> = ["critical", "major", "minor", "suggestion", "major"]
        .iter()
        .zip(POINTS)
        .map(|(severity, (_, title, ..))| json!({"severity": severity, "title": title}))
        .collect();
    points[0]["why"] = json!("Nothing cancels it.");
    points[0]["fix"] = json!(FIX);
    points[0]["cites"] = json!([cite("a.rs", 1, "new();")]);
    say(
        here,
        "a",
        json!({"move": "post", "position": "Cancel them.", "points": points}),
    );
    let same = json!({"severity": "major", "title": POINTS[5].1});
    say(
        here,
        "b",
        json!({"move": "post", "position": "Leave them.", "points": [same]}),
    );
    here.ok(&["wait", "t", "a"]);
    say(
        here,
        "a",
        json!({"move": "post", "replies": [reply("3.5", "withdraw", POINTS[4].3)]}),
    );
    let replies = json!([
        reply("3.1", "agree", POINTS[0].3),
        reply("3.2", "dispute", POINTS[1].3),
        reply("3.3", "dispute", POINTS[2].3),
        {"point": "4.1", "verdict": "duplicate", "of": "3.1", "note": "It hits retries too."},
    ]);
    say(here, "b", json!({"move": "post", "replies": replies}));
    if here.json(&["status", "t"])["status"] == "converged" {
        return;
    }
    let mut summary = json!({"decision": "Stop tasks with their request."});
    if options.contains(&"--mode=discuss") {
        summary["agreements"] = json!([{"point": "3.1", "what": "Cancel on close."}]);
    }
    say(here, "a", json!({"move": "summarize", "summary": summary}));
    say(
        here,
        "b",
        json!({"move": "accept", "text": "I still worry."}),
    );
}

/// The words of a view, without its markup, its margins and its line breaks.
fn words(view: &str) -> String {
    let mut is_in_a_tag = false;
    let is_text = |c: &char| {
        let was_in_a_tag = is_in_a_tag;
        is_in_a_tag = *c == '<' || was_in_a_tag && *c != '>';
        !is_in_a_tag && !was_in_a_tag && !"*\\│".contains(*c)
    };
    let text: String = view.replace("\\n", " ").chars().filter(is_text).collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Depth {
    /// The titles of the points that are agreed or disputed.
    Titles,
    /// Also what was said of those, and the fix.
    Arguments,
    /// Also the points that nobody confirmed.
    Standing,
    /// Also those that were dropped.
    All,
}

/// Each view with how much it tells, and whether it has the decision and the outcome.
fn views(here: &Machine, is_review: bool) -> Vec<(&'static str, Depth, bool, String)> {
    let commands = [
        ("doc t", Depth::All, true),
        ("doc t --json", Depth::All, true),
        ("doc t --brief", Depth::Titles, true),
        ("review t", Depth::Standing, true),
        ("points t", Depth::All, false),
        ("points t --json", Depth::All, false),
        ("export t --format=html", Depth::Standing, true),
        ("export t --format=sarif", Depth::Standing, false),
    ];
    let run = |(line, depth, concludes): (&'static str, _, _)| {
        (
            line,
            depth,
            concludes,
            here.ok(&line.split(' ').collect::<Vec<_>>()),
        )
    };
    let mut views = Vec::from(commands.map(run));
    let (_server, port, token) = here.serve(&[]);
    views.push((
        "the review page",
        Depth::Standing,
        true,
        http::send(port, &format!("GET /d/t/review{token}"), &[], "").2,
    ));
    if !is_review {
        for (topic, option) in [("recalling", "--recall"), ("superseding", "--supersedes=t")] {
            here.ok(&["init", topic, "a", "b", "How do we stop tasks now?", option]);
            let brief = here.json(&["show", topic])["brief"]
                .as_str()
                .unwrap()
                .to_owned();
            views.push((option, Depth::Arguments, true, brief));
        }
    }
    views
}

#[test]
fn every_view_tells_the_same_facts() {
    for (format, options) in [
        ("3", ["--mode=deliberate", "--source=HEAD"]),
        ("3", ["--mode=discuss", "--source=HEAD"]),
        ("3", ["--mode=code-review", "--diff=HEAD^!"]),
        ("2", ["--mode=code-review", "--diff=HEAD^!"]),
        ("3", ["--mode=deliberate", "--diff=HEAD^!"]),
    ] {
        let world = World::new();
        let here = changed_project(&world);
        hold(&here, format, &options);
        let has_summary = (format, options[0]) != ("3", "--mode=code-review");
        let is_review = options[1].starts_with("--diff");
        let points = here.json(&["points", "t"])["points"].take();
        for (point, (id, _, fate, _)) in points.as_array().unwrap().iter().zip(POINTS) {
            assert_eq!((&point["id"], &point["fate"]), (&json!(id), &json!(fate)));
        }
        for (name, depth, concludes, view) in views(&here, is_review) {
            let told = words(&view);
            let tells = |fact: &str| {
                assert!(
                    told.contains(fact),
                    "{options:?}: {name} lacks {fact:?}:\n{view}"
                )
            };
            for (id, title, fate, said) in POINTS {
                let needs = match fate {
                    "agreed" | "disputed" => Depth::Titles,
                    "unconfirmed" => Depth::Standing,
                    _ => Depth::All,
                };
                if depth >= needs {
                    [id, title].into_iter().for_each(tells);
                }
                if depth >= needs && depth >= Depth::Arguments {
                    tells(said);
                }
            }
            if depth >= Depth::Arguments {
                tells("It hits retries too.");
                let lines = view.replace("\\n", "\n");
                let fix_line = lines.lines().find(|line| line.contains("wait();"));
                assert!(
                    fix_line.is_some_and(|line| !line.contains("retry")),
                    "{options:?}: {name} flattens the fix:\n{view}"
                );
            }
            if concludes && !has_summary {
                tells("Blocked by 2 findings");
                tells("unresolved, with 1 open point and 1 disputed minor point");
                tells("a: Cancel them. ");
            } else if concludes {
                tells("Stop tasks with their request.");
                tells("unresolved, with 1 open point, 1 disputed minor point and 1 reservation");
            }
            if concludes && has_summary && !["--recall", "--supersedes=t"].contains(&name) {
                [POINTS[0].3, "I still worry."].into_iter().for_each(tells);
            }
            if is_review {
                tells("yarn.lock");
            }
            if is_review && concludes {
                tells("Agreed: 1 critical. Disputed: 1 major, 1 minor. Unconfirmed: 1 suggestion.");
            }
        }
        assert_eq!(
            slugs(&here, &["decisions"]),
            if is_review { "" } else { "t" }
        );
    }
}

#[test]
fn a_review_is_no_decision() {
    let world = World::new();
    let here = changed_project(&world);
    decide(&here, "old", "Leave them.", &[]);
    for mode in ["--mode=code-review", "--mode=deliberate"] {
        here.run(&[
            "init",
            "t",
            "a",
            "b",
            mode,
            "--diff=HEAD^!",
            "--supersedes=old",
        ])
        .exits(2)
        .says("review");
    }
    hold(&here, "3", &["--diff=HEAD^!"]);
    here.run(&["init", "new", "a", "b", "Q?", "--supersedes=t"])
        .exits(2)
        .says("review");
    assert_eq!(slugs(&here, &["decisions"]), "old");
    assert!(!here.ok(&["review", "t"]).contains("propose"));
}

#[test]
fn a_finding_is_explained_before_its_code_and_headed_by_its_id() {
    let world = World::new();
    let here = changed_project(&world);
    hold(&here, "3", &["--diff=HEAD^!"]);
    let report = here.ok(&["doc", "t"]);
    let place = |words: &str| {
        report
            .find(words)
            .unwrap_or_else(|| panic!("{words}: {report}"))
    };
    assert!(
        [
            "### 3.1 Critical: An app",
            "Nothing cancels it.",
            "```",
            "Also known as 4.1"
        ]
        .map(place)
        .is_sorted()
    );
}

#[test]
fn a_discussion_tells_each_agreement_once_with_its_point_and_logs_the_summary() {
    let world = World::new();
    let here = changed_project(&world);
    hold(&here, "3", &["--mode=discuss", "--source=HEAD"]);
    let report = here.ok(&["doc", "t"]);
    assert_eq!(report.matches("Cancel on close.").count(), 1);
    assert!(report.find(AGREED) < report.find("Cancel on close."));
    assert!(
        report
            .split_once("Every turn")
            .unwrap()
            .1
            .contains("**#7 a: summary")
    );
}

#[test]
fn a_seat_that_gives_way_in_its_summary_ends_on_the_conclusion() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b", "--mode=deliberate"]);
    let points = json!([{"severity": "major", "title": AGREED}]);
    say(
        &here,
        "a",
        json!({"move": "post", "position": "Build it in.", "points": points}),
    );
    say(
        &here,
        "b",
        json!({"move": "post", "position": "Do not.", "replies": [reply("1.1", "dispute", "No.")]}),
    );
    say(
        &here,
        "a",
        json!({"move": "post", "position": "Still build it in."}),
    );
    say(&here, "b", json!({"move": "post", "position": "Do not."}));
    // A summary now would be refused unless it gives way, and the prompt must say so.
    here.run(&["prompt", "t", "a"])
        .prints("only if your `replies` leave no point open");
    let giving_way = [reply("1.1", "withdraw", "")];
    say(
        &here,
        "a",
        json!({"move": "summarize", "replies": giving_way, "summary": {"decision": "Do not."}}),
    );
    say(&here, "b", json!({"move": "accept"}));
    for view in ["doc", "points"] {
        let told = words(&here.ok(&[view, "t"]));
        assert!(
            told.replace("- ", "")
                .contains("Still build it in. a, in the end: It wrote the conclusion."),
            "{told}"
        );
    }
    for view in ["points", "log"] {
        let told = words(&here.ok(&[view, "t"]));
        assert!(told.contains(&format!("disputed (1): {AGREED}")), "{told}");
        assert!(
            told.contains("At the end agreed: nothing disputed: nothing"),
            "{told}"
        );
    }
}
