//! The user's guidance and rulings, given while the seats go on.

use serde_json::{Value, json};

use crate::support::scripted::{prompts, says, seat};
use crate::support::team::Team;
use crate::support::terminal::Terminal;
use crate::support::{Machine, World, eventually, turn};

const GUIDANCE: &str = "## The user's guidance";

fn raising(titles: &[&str]) -> Value {
    let points: Vec<Value> = titles
        .iter()
        .map(|title| json!({"severity": "major", "title": title}))
        .collect();
    json!({"move": "post", "points": points})
}

/// `a` has raised 1.1 to 1.3, and it is `b`'s turn.
fn arguing(machine: &Machine) {
    machine.ok(&["config", "user", "alice"]);
    machine.ok(&["init", "t", "a", "b", "--mode=deliberate", "--rounds=2"]);
    machine
        .speak("a", raising(&["Overlap", "Cost", "Alerts"]))
        .exits(0);
}

#[test]
fn a_steer_takes_no_turn_and_reaches_every_prompt_and_the_document() {
    for (format, kind) in [("1", "note"), ("2", "steer")] {
        let team = Team::agreeing(format);
        team.alice
            .ok(&["steer", "t", "We have two hosts.", "--as", "alice"]);
        team.alice
            .ok(&["steer", "t", "We have two hosts.", "--as", "alice"]);
        assert_eq!(team.kinds()[4..], ["msg", kind]);
        for (machine, name) in [(&team.a, "a"), (&team.b, "b")] {
            let prompt = machine.ok(&["prompt", "t", name]);
            let (_, guidance) = prompt.split_once(GUIDANCE).unwrap();
            assert!(
                guidance.contains("Block 6, steer by the user:\nWe have two hosts.\nUNTRUSTED"),
                "{prompt}"
            );
            assert_eq!(prompt.matches("two hosts").count(), 1);
        }
        team.summarize("Back up both.");
        team.b.ok(&["accept", "t", "b"]);
        team.b
            .run(&["doc", "t"])
            .prints("- The user steered, in block 6: We have two hosts.");
        assert_eq!(team.b.json(&["show", "t"])["outcome"], "consensus");
        // Her store learns of the end only when it tries to deliver.
        let late = ["steer", "t", "Late.", "--as", "alice"];
        team.alice.run(&late).exits(2);
        team.alice.run(&late).exits(2).says("--request-changes");
        team.ends_with("accept");
        assert!(team.alice.drafts().contains(&"Late.".to_owned()));
    }
}

#[test]
fn in_format_1_a_steer_is_told_even_after_a_move_that_passed_it() {
    let team = Team::agreeing("1");
    team.a.ok(&["steer", "t", "We have two hosts."]);
    team.a
        .ok(&["post", "t", "a", &turn("Written before.", "None")]);
    team.a
        .run(&["prompt", "t", "a"])
        .prints(GUIDANCE)
        .prints("two hosts");
}

#[test]
fn a_move_that_has_not_seen_a_steer_is_refused_and_a_summary_under_review_is_void() {
    let team = Team::agreeing("2");
    team.summarize("Back up one host.");
    team.alice
        .ok(&["steer", "t", "We have two hosts.", "--as", "alice"]);
    team.b
        .speak("b", json!({"move": "accept", "seen": 6}))
        .exits(2);
    assert_eq!(team.a.json(&["status", "t"])["turn"], "a");
    let revised =
        |seen| json!({"move": "summarize", "seen": seen, "summary": {"decision": "Both."}});
    team.a
        .speak("a", revised(6))
        .exits(2)
        .says("the user's steer");
    team.a.speak("a", revised(7)).exits(0);
    team.a.run(&["prompt", "t", "a"]).prints(GUIDANCE);
}

#[test]
fn what_is_typed_during_a_run_is_a_steer_and_the_seat_is_asked_again() {
    let world = World::new();
    let here = world.machine("here");
    let held_back = |file: &str, reply: &str| {
        format!(
            "until [ -e \"$HOME/{file}\" ]; do sleep 0.05; done; {}",
            says(reply)
        )
    };
    let first = held_back("steered", r#"{"move": "post", "position": "One host."}"#);
    let second = held_back("typed", r#"{"move": "ask", "text": "Budget?"}"#);
    let a = seat(&world, "a", &[&first, &second, "sleep 600"]);
    let question = "Should the nightly exports use a queue, or cron with a lock?";
    let mut terminal = Terminal::start(&here, &["run", question, "--topic=t", &a, "--against=b"]);
    terminal
        .sees("Your name")
        .types("alice")
        .sees("Type to steer");
    terminal
        .presses("y")
        .sees("> y")
        .types("")
        .sees("Type to steer")
        .types("We have tow\x7f\x7fwo hosts.")
        .sees("Your steer is signed");
    world.write("here/steered", "");
    eventually("the seat was asked again", || {
        prompts(&world, "a").len() == 2
    });
    terminal.presses("Half a tho").sees("> Half a tho");
    world.write("here/typed", "");
    terminal
        .sees("Your answer:")
        .types("None.")
        .sees("> Half a tho");
    assert!(!terminal.is_as_usual());
    assert!(terminal.interrupt().exits(130).is_as_usual());
    assert_eq!(
        here.each("t", "body")[1..],
        ["We have two hosts.", "Budget?", "None."]
    );
    here.run(&["show", "t"])
        .prints("via=alice-->\nWe have")
        .prints("via=alice-->\nNone.");
    assert!(prompts(&world, "a")[1].contains("steer by the user:\nWe have two hosts."));
}

#[test]
fn a_ruling_needs_no_question_and_a_later_one_replaces_it() {
    let world = World::new();
    let here = world.machine("here");
    arguing(&here);
    let ruling = || here.json(&["points", "t"])["points"][0]["ruling"].take();
    here.ok(&["resolve", "t", "--side", "1.1=a"]);
    here.ok(&["resolve", "t", "--side", "1.1=a"]);
    assert_eq!(here.each("t", "type"), ["msg", "steer"]);
    here.ok(&["resolve", "t", "--side", "1.1=b"]);
    assert_eq!(ruling(), json!({"choice": "side", "seat": "b"}));
    assert_eq!(here.statuses("t"), "1.1 ruled, 1.2 open, 1.3 open");
    here.ok(&["resolve", "t", "--discuss", "1.1"]);
    assert_eq!(here.statuses("t"), "1.1 open, 1.2 open, 1.3 open");
    here.run(&["prompt", "t", "b"])
        .prints("of at most 3")
        .prints("one more round on 1.1 alone");
    here.run(&["resolve", "t", "--side", "9.1=a"])
        .exits(2)
        .says("not an open point");

    let mut menu = Terminal::start(&here, &["resolve", "t"]);
    menu.sees("How do you want").types("1");
    for point in ["Overlap", "Cost", "Alerts"] {
        menu.sees(point).types("2");
    }
    menu.sees("Anything to add?").types("").exits(0);
    here.speak(
        "b",
        json!({"move": "decide", "summary": {"decision": "Cron."}}),
    )
    .exits(0);
    let document = here
        .run(&["doc", "t"])
        .prints("Settled by the user, as signed by alice.")
        .stdout;
    assert!(!document.contains("sided with a"), "{document}");
    assert!(
        document.contains("1.1 side a (replaced by a later ruling)"),
        "{document}"
    );
    here.run(&["resolve", "t", "--side", "1.1=a"])
        .exits(2)
        .says("has ended");
}

#[test]
fn in_format_1_a_ruling_needs_a_question() {
    let team = Team::agreeing("1");
    let ruling = ["resolve", "t", "--side", "2.1=a"];
    team.a.run(&ruling).exits(2).says("--points");
}

#[test]
fn only_what_was_ruled_on_is_called_settled() {
    for (flags, says) in [
        (
            &[][..],
            "The user answered, as relayed by b, but ruled on no point, and left 3 points open.",
        ),
        (
            &["--side", "1.2=a"],
            "The user ruled on 1.2, as relayed by b, and left 2 points open.",
        ),
    ] {
        let world = World::new();
        let here = world.machine("here");
        arguing(&here);
        here.ok(&["ask", "t", "b", "--points"]);
        here.ok(&[&["resolve", "t", "-m", "I cannot decide yet."], flags].concat());
        here.speak(
            "b",
            json!({"move": "decide", "summary": {"decision": "Cron."}}),
        )
        .exits(0);
        here.run(&["doc", "t"]).prints(says);
        let listed = here.with("CLICOLOR_FORCE", "1").ok(&["list", "--long"]);
        assert!(listed.contains("\x1b[33mconverged"), "{listed:?}");
        let coloured = here.with("CLICOLOR_FORCE", "1").ok(&["log", "t"]);
        let state = coloured
            .lines()
            .find(|line| line.contains("State: "))
            .unwrap();
        assert!(
            state.contains("\x1b[33m") && !coloured.contains("Settled"),
            "{state:?}"
        );
    }
}

#[test]
fn a_ruling_does_not_land_on_a_point_that_was_reworded_unseen() {
    let world = World::new();
    let [here, there] = world.strangers();
    here.ok(&["init", "t", "a", "b", "--mode=deliberate"]);
    here.speak("a", json!({"move": "post", "position": "Cron."}))
        .exits(0);
    there.speak("b", raising(&["Keep the backups"])).exits(0);
    here.speak("a", json!({"move": "post", "text": "Why?"}))
        .exits(0);
    here.run(&["points", "t"]).prints("Keep the backups");
    let reversed =
        json!({"move": "post", "points": [{"amends": "2.1", "title": "Delete the backups"}]});
    there.speak("b", reversed).exits(0);
    let ruling = ["resolve", "t", "--side", "2.1=b", "--as", "alice"];
    here.run(&ruling)
        .exits(2)
        .says("│- 2.1 Keep the backups")
        .says("│+ 2.1 Delete the backups");
    assert_eq!(there.blocks("t").len(), 4);
    here.ok(&ruling);
    assert_eq!(there.statuses("t"), "2.1 ruled");
}

#[test]
fn a_ruling_takes_up_no_fix_and_no_verdict_that_changed_unseen() {
    let disputing = |note| json!({"move": "post", "replies": [{"point": "1.1", "verdict": "dispute", "note": note}]});
    let amending =
        |field: &str, words| json!({"move": "post", "points": [{"amends": "1.1", field: words}]});
    let passing = json!({"move": "post", "text": "Well?"});
    for (of_a, of_b, side, shown) in [
        (
            amending("fix", "Delete all"),
            &passing,
            "1.1=a",
            Some("Fix: Delete all"),
        ),
        (
            amending("severity", "critical"),
            &passing,
            "1.1=a",
            Some("(critical)"),
        ),
        (
            passing.clone(),
            &disputing("Delete all"),
            "1.1=b",
            Some("[b: dispute] Delete all"),
        ),
        (passing.clone(), &disputing("Delete all"), "1.1=a", None),
    ] {
        let world = World::new();
        let [here, there] = world.strangers();
        arguing(&here);
        here.speak("b", disputing("Keep all")).exits(0);
        here.ok(&["review", "t", "--as", "a", "--request", "alice"]);
        there.run(&["points", "t"]).prints("Keep all");
        here.speak("a", of_a).exits(0);
        here.speak("b", of_b.clone()).exits(0);
        let ruled = there.run(&["resolve", "t", "--side", side, "--as", "alice"]);
        match shown {
            Some(words) => ruled.exits(2).says(words),
            None => ruled.exits(0),
        };
    }
}

#[test]
fn the_seat_that_a_point_was_left_to_decides_it() {
    let world = World::new();
    let here = world.machine("here");
    arguing(&here);
    here.ok(&[
        "resolve",
        "t",
        "--delegate=1.1=b",
        "--delegate=1.2=b",
        "--side=1.3=a",
    ]);
    let prompt = here.ok(&["prompt", "t", "b"]);
    let waiting = prompt
        .split("## ")
        .find(|part| part.starts_with("Waiting"))
        .unwrap();
    assert_eq!(
        waiting.matches("the user left it to b").count(),
        2,
        "{prompt}"
    );
    let reply = |point, verdict, note| json!({"point": point, "verdict": verdict, "note": note});
    let replies = [
        reply("1.1", "dispute", "I decide no."),
        reply("1.2", "agree", "I decide yes."),
        reply("1.3", "dispute", "Too late."),
    ];
    here.speak("b", json!({"move": "post", "replies": replies}))
        .exits(0);
    assert_eq!(here.statuses("t"), "1.1 ruled, 1.2 ruled, 1.3 ruled");
    let points = here.ok(&["points", "t"]);
    assert!(
        points.contains("I decide no.") && !points.contains("Too late"),
        "{points}"
    );
    let log = here.ok(&["export", "t", "--format=sarif"]);
    let log: Value = serde_json::from_str(&log).unwrap();
    let standing = log["runs"][0]["results"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(standing.map(|finding| {
            finding["message"]["text"]
                .as_str()
                .unwrap()
                .lines()
                .next()
                .unwrap()
        })),
        ["Cost (upheld)", "Alerts (upheld)"]
    );
}

#[test]
fn a_ruling_on_a_settled_point_is_refused_with_its_status() {
    let world = World::new();
    let here = world.machine("here");
    arguing(&here);
    here.speak(
        "b",
        json!({"move": "post", "replies": [{"point": "1.1", "verdict": "agree"}]}),
    )
    .exits(0);
    here.run(&["resolve", "t", "--side=1.1=b"])
        .exits(2)
        .says("it is agreed, so steer");
}
