//! A review from its diff to its report.

use serde_json::{Value, json};

use crate::support::project::{self, checks, cite};
use crate::support::scripted::{agent, prompts, says};
use crate::support::session::Session;
use crate::support::{Machine, World, project_file, text};

const FILE: &str = "src/agents/signing.rs";

/// One of this project's commits, on the files that it changed.
fn real_commit(machine: &Machine) -> Machine {
    let here = project::new(machine, &[]);
    for (patch, subject) in [
        ("before", "Start"),
        (
            "change",
            "Keep an agent's first reply when its second loses a point",
        ),
    ] {
        here.git(&[
            "apply",
            text(&project_file(&format!("tests/inputs/commit/{patch}.patch"))),
        ]);
        project::commit(&here, subject);
    }
    here
}

#[test]
fn a_real_commit_is_reviewed_across_two_stores() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let laptop = real_commit(&world.sharing("laptop", &remote));
    let server = project::clone(&world.sharing("server", &remote), &laptop, &[]);
    // The server has only the commit that the change starts from.
    server.git(&["checkout", "--quiet", "HEAD^"]);
    let script = |moves: &[Value]| -> Vec<String> {
        moves
            .iter()
            .map(|spoken| says(&spoken.to_string()))
            .collect()
    };
    let ours = script(&[
        json!({"move": "post", "position": "Not yet.", "points": [
            {"severity": "major", "title": "A second reply can still lose a point",
             "why": "Only the numbers of points are compared. A second reply that drops a critical point and raises a minor one counts as no worse, and is signed.",
             "fix": "Check that each title of the first reply is in the second, and test a swap.",
             "cites": [cite(FILE, 116, "raised(&second) < raised(&first)")]}]}),
        json!({"move": "post", "replies": [
            {"point": "4.1", "verdict": "agree"},
            {"point": "4.2", "verdict": "dispute", "note": "A verdict that is lost is asked for again next turn. A point that is lost is gone.",
             "cites": [cite(FILE, 104, "!fitted.unanswered.is_empty()")]},
            {"point": "4.3", "verdict": "dispute", "note": "There is no unwrap: the line has a let-else."}]}),
        json!({"move": "post", "position": "Merge once the replies are compared by their points."}),
    ]);
    let opening = json!({"move": "post", "position": "Not yet.", "points": [
        {"severity": "major", "title": "Counting points misses a swap", "cites": [cite(FILE, 112, "let raised = |fitted: &Fitted|")]},
        {"severity": "minor", "title": "One dropped suggestion discards every new verdict",
         "why": "The first reply then stands whole, though the second answered all that waited.",
         "fix": "Count only critical and major points.",
         "cites": [cite(FILE, 79, "let first = pending.first.as_ref().filter(|first| self.is_worse_than(first, &pending));")]},
        {"severity": "critical", "title": "A refused reply panics", "cites": [cite(FILE, 114, "self.rehearse(&second.text, second).unwrap()")]}]});
    let theirs = script(&[
        opening.clone(),
        opening,
        json!({"move": "post", "replies": [
            {"point": "4.1", "verdict": "duplicate", "of": "3.1"},
            {"point": "4.2", "verdict": "comment", "note": "At the cap there is no next turn."},
            {"point": "4.3", "verdict": "withdraw", "note": "I misread it."}]}),
    ]);
    let scripted = |name, steps: &[String]| {
        agent(
            &world,
            name,
            &steps.iter().map(String::as_str).collect::<Vec<_>>(),
        )
    };
    let seat = format!("--seat=laptop={}", scripted("laptop", &ours));
    let running = laptop.start(&[
        "run",
        "--diff=HEAD^..HEAD",
        "--publish",
        "--topic=t",
        &seat,
        "--against=server",
    ]);
    server.ok(&["wait", "t", "server", "--stay"]);
    server
        .run(&[
            "attend",
            "t",
            "server",
            "--agent",
            &scripted("server", &theirs),
        ])
        .exits(0)
        .says("asked again, since its reply has 1 citation not found");
    running
        .finish()
        .exits(0)
        .prints("**Verdict:** Blocked by 1 finding\n");

    assert_eq!(
        checks(&server),
        "116 found, 115 found, 79 found, 114 not-found"
    );
    assert_eq!(
        server.statuses("t"),
        "3.1 agreed, 4.1 merged, 4.2 noted, 4.3 withdrawn"
    );
    let (opening, reply) = (&prompts(&world, "server")[0], &prompts(&world, "laptop")[1]);
    assert!(
        opening.contains("\n 116 +        second.unanswered")
            && !opening.contains("can still lose")
    );
    assert!(reply.contains("signing.rs:114` (NOT FOUND)"), "{reply}");
    assert_eq!(laptop.ok(&["doc", "t"]), server.ok(&["doc", "t"]));
    server
        .run(&["verify", "t", "--source=."])
        .exits(0)
        .prints("4 of 4 signed as found, 0 of 1 signed as not found");
    Session::on(&server).run("doc t").matches("code-review");
}

/// A review in format 2 of a small change by `a` and `b`, in which only `a` opens with points.
pub fn opened(world: &World, points: Value) -> Machine {
    let here = project::new(&world.machine("here"), &[]);
    project::write(&here, "a b#.md", "one\n```\n<script>\n");
    project::write(&here, "Cargo.lock", "locked\n");
    project::commit(&here, "Start");
    here.init_in_format("2", &["t", "a", "b", "--diff=HEAD^!"]);
    here.speak(
        "a",
        json!({"move": "post", "position": "No.", "points": points}),
    )
    .exits(0);
    here.speak("b", json!({"move": "post", "position": "Yes."}))
        .exits(0);
    here
}

#[test]
fn the_report_tells_what_became_of_each_finding() {
    let world = World::new();
    let point = |severity: &str, title: &str| json!({"severity": severity, "title": title});
    let quoting = json!({"severity": "critical", "title": "Upheld", "why": "# Why", "fix": "Write:\n```\nopen", "cites": [cite("a b#.md", 2, "```\n<script>")]});
    let here = opened(
        &world,
        json!([
            point("minor", "Shared"),
            quoting,
            point("major", "Overruled"),
            point("major", "Contested"),
            point("suggestion", "Passed over")
        ]),
    );
    here.speak("a", json!({"move": "post", "text": "Well?"}))
        .exits(0);
    let disputes = ["3.2", "3.3", "3.4"]
        .map(|id| json!({"point": id, "verdict": "dispute", "note": "It cannot happen."}));
    here.speak("b", json!({"move": "post", "replies": disputes, "points": [point("minor", "Seen first, then raised")]})).exits(0);
    here.speak("a", json!({"move": "post", "text": "That is mine."}))
        .exits(0);
    here.speak(
        "b",
        json!({"move": "post", "replies": [{"point": "6.1", "verdict": "duplicate", "of": "3.1"}]}),
    )
    .exits(0);
    here.ok(&["ask", "t", "a", "--points"]);
    here.ok(&["resolve", "t", "--side=3.2=a", "--side=3.3=b"]);
    here.ok(&["summarize", "t", "a", "Do not merge."]);
    here.ok(&["accept", "t", "b", "I would."]);
    Session::on(&here)
        .run("doc t")
        .matches("code-review-findings");
}

#[test]
fn every_view_of_a_review_has_what_qualifies_its_verdict() {
    let world = World::new();
    let here = project::new(&world.machine("here"), &[]);
    for path in ["src/a.py", "src/yarn.lock", "other.py"] {
        project::write(&here, path, "run()\n");
    }
    project::commit(&here, "Start");
    here.init_in_format(
        "2",
        &[
            "t",
            "a",
            "b",
            "--diff=HEAD^!",
            "--diff-path=src",
            "--role=b=security",
        ],
    );
    let bare = json!({"severity": "critical", "title": "Unsafe"});
    let reasoned = json!({"severity": "critical", "title": "The same", "why": "It runs anything."});
    let unanswered = json!({"severity": "major", "title": "Slow"});
    for (seat, spoken) in [
        ("a", json!({"move": "post", "points": [bare]})),
        (
            "b",
            json!({"move": "post", "points": [reasoned, unanswered]}),
        ),
        ("a", json!({"move": "post", "text": "Well?"})),
        (
            "b",
            json!({"move": "post", "replies": [{"point": "4.1", "verdict": "duplicate", "of": "3.1"}]}),
        ),
        (
            "a",
            json!({"move": "summarize", "summary": {"decision": "Merge it."}}),
        ),
        ("b", json!({"move": "accept"})),
    ] {
        here.speak(seat, spoken).exits(0);
    }
    Session::on(&here)
        .run("doc t --brief")
        .run("doc t")
        .matches("code-review-qualified");
    let log: Value = serde_json::from_str(&here.ok(&["export", "t", "--format=sarif"])).unwrap();
    let run = &log["runs"][0];
    assert_eq!(
        run["properties"]["notReviewed"],
        json!(["src/yarn.lock", "other.py"])
    );
    assert!(run["properties"]["roles"]["b"].is_string());
    assert!(
        run["results"][0]["message"]["text"]
            .as_str()
            .unwrap()
            .contains("It runs anything.")
    );
}
