//! An acceptance, an approval, an answer or a ruling is signed only on what was shown.

use std::fs;

use serde_json::json;

use crate::support::mcp::Client;
use crate::support::scripted::{agent, prompts};
use crate::support::team::{Team, printed_sign_off, summary};
use crate::support::{Machine, Ran, World, eventually, http, text, turn};

const FORMATS: [&str; 2] = ["1", "2"];
const KEEP: &str = "Keep the backups.";
const DELETE: &str = "Delete the backups.";

/// Runs the sign-off that `output` advises.
fn follow(machine: &Machine, output: &str, more: &[&str]) -> Ran {
    let advised = printed_sign_off(output).unwrap_or_else(|| panic!("no pin in {output}"));
    let advised: Vec<&str> = advised.iter().map(String::as_str).collect();
    machine.run(&[&advised, more].concat())
}

#[track_caller]
fn shows_the_change(refused: Ran) -> Ran {
    let refused = refused.exits(2).says(&format!("│- - {KEEP}"));
    refused.says(&format!("│+ - {DELETE}"))
}

fn send_back(team: &Team) {
    let changes = ["--request-changes", "-m", "No."];
    let reviewer = team.world.sharing("bob", &team.remote);
    team.a.ok(&["review", "t", "--as", "a", "--request", "bob"]);
    reviewer.ok(&[&["review", "t", "--as", "bob"][..], &changes].concat());
    team.summarize(DELETE);
}

#[test]
fn an_acceptance_that_is_repeated_does_not_accept_the_next_summary() {
    for format in FORMATS {
        let team = Team::agreeing(format);
        team.summarize(KEEP);
        let accept = ["accept", "t", "b", "Gladly."];
        team.b.ok(&accept);
        send_back(&team);
        let refused = shows_the_change(team.b.run(&accept));
        assert_eq!(team.b.drafts(), ["Gladly."]);
        team.ends_with("summary");

        let (_, rest) = refused.stderr.split_once("`--on ").unwrap();
        let (pin, _) = rest.split_once('`').unwrap();
        team.b.ok(&["accept", "t", "b", "--on", pin]);
        team.b.run(&["doc", "t"]).exits(0).prints(DELETE);
    }
}

#[test]
fn a_script_that_never_looks_goes_on() {
    for format in FORMATS {
        let team = Team::agreeing(format);
        team.summarize("Think again.");
        team.b.ok(&["post", "t", "b", "No."]);
        team.summarize(KEEP);
        team.b.ok(&["accept", "t", "b"]);
        send_back(&team);
        team.b.run(&["turn", "t", "b"]).exits(40);
        team.b.ok(&["accept", "t", "b"]);
        team.alice
            .ok(&["review", "t", "--as", "alice", "--approve"]);
        team.ends_with("review");
    }
}

#[test]
fn an_answer_that_is_repeated_does_not_answer_the_next_question() {
    for format in FORMATS {
        let team = Team::starting(format);
        team.a.ok(&["ask", "t", "a", "Keep them?"]);
        let answer = ["answer", "t", "Yes."];
        team.alice.ok(&answer);
        team.a.ok(&["ask", "t", "a", "Delete them?"]);
        let refused = team.alice.run(&[&answer[..], &["--json"]].concat());
        let error = refused.exits(2).json()["error"].take();
        assert_eq!(error["code"], "unseen");
        assert!(
            error["hint"]
                .as_str()
                .unwrap()
                .contains("│- Keep them?\n│+ Delete them?")
        );
        assert_eq!(team.alice.drafts(), ["Yes."]);
        team.ends_with("ask");
    }
}

#[test]
fn a_post_that_is_repeated_neither_reopens_nor_objects() {
    let (world, again) = (World::new(), ["post", "t", "b", "Second."]);
    let (a, b, _) = world.pair();
    a.ok(&["decide", "t", "a", "Cron."]);
    for _ in 0..2 {
        b.run(&again).exits(2).says("as block 2").says("--reopen");
    }
    assert_eq!(a.each("t", "type"), ["msg", "msg", "decision"]);
    b.ok(&[&again[..], &["--reopen"]].concat());

    a.ok(&["summarize", "t", "a", "Cron."]);
    b.run(&again).exits(2).says("it would now object");
    assert_eq!(a.each("t", "type").last().unwrap(), "summary");
}

#[test]
fn an_approval_is_not_moved_to_a_conclusion_that_replaced_the_draft() {
    for format in FORMATS {
        let team = Team::agreeing(format);
        team.summarize(KEEP);
        team.alice.run(&["review", "t"]).exits(0).prints(KEEP);
        team.b.ok(&["post", "t", "b", "No."]);
        team.summarize(DELETE);
        team.b.ok(&["accept", "t", "b"]);
        shows_the_change(
            team.alice
                .run(&["review", "t", "--as", "alice", "--approve"]),
        );
        team.ends_with("accept");
    }
}

#[test]
fn a_draft_that_was_read_can_be_approved_once_it_is_accepted() {
    for format in FORMATS {
        let team = Team::agreeing(format);
        team.summarize(KEEP);
        team.alice.ok(&["review", "t"]);
        team.b.ok(&["accept", "t", "b"]);
        team.alice
            .ok(&["review", "t", "--as", "alice", "--approve"]);
    }
}

#[test]
fn the_printed_approval_names_what_was_printed() {
    for format in FORMATS {
        let team = Team::agreeing(format);
        team.summarize(KEEP);
        team.b.ok(&["accept", "t", "b"]);
        let first = team.alice.ok(&["review", "t"]);
        send_back(&team);
        team.b.run(&["turn", "t", "b"]).exits(40);
        team.b.ok(&["accept", "t", "b"]);
        team.alice.ok(&["list"]);
        shows_the_change(follow(&team.alice, &first, &[]));

        let second = team.alice.ok(&["review", "t"]);
        team.a
            .ok(&["review", "t", "--as", "a", "--request", "carol"]);
        follow(&team.alice, &second, &[]).exits(0);
        team.ends_with("review");
    }
}

#[test]
fn every_printed_answer_and_acceptance_names_what_was_printed() {
    let everything = |ran: Ran| ran.stdout + &ran.stderr;
    for format in FORMATS {
        let team = Team::agreeing(format);
        team.a.ok(&["ask", "t", "a", "Keep them?"]);
        let looks = [
            &["inbox"][..],
            &["wait", "t", "b"],
            &["prompt", "t", "b"],
            &["points", "t"],
        ];
        let printed = looks.map(|look| everything(team.b.run(look)));
        team.alice.ok(&["answer", "t", "Yes."]);
        team.a.ok(&["ask", "t", "a", "Delete them?"]);
        team.b.ok(&["sync"]);
        for output in &printed {
            follow(&team.b, output, &["-m", "Sure."])
                .exits(2)
                .says("│+ Delete them?");
        }
        follow(&team.b, &team.b.ok(&["inbox"]), &["No."]).exits(0);

        team.summarize(KEEP);
        let looks = [["wait", "t", "b"], ["prompt", "t", "b"]];
        let printed = looks.map(|look| everything(team.b.run(&look)));
        team.b.ok(&["post", "t", "b", "No."]);
        team.summarize(DELETE);
        team.b.ok(&["sync"]);
        for output in &printed {
            let is_typed = output.contains("debate speak");
            let words = if is_typed {
                r#"{"move": "accept"}"#
            } else {
                "Fine."
            };
            shows_the_change(follow(&team.b, output, &[words]));
        }
    }
}

/// `a` holds the point 2.1, and it is its turn.
fn disagreeing(format: &str) -> Team {
    let team = Team::starting(format);
    team.a.ok(&[
        "post",
        "t",
        "a",
        &turn("T.", "- We must always keep all of the old backups."),
    ]);
    team.b.ok(&["post", "t", "b", &turn("T.", "None")]);
    team
}

fn reverse_the_point(team: &Team, format: &str) {
    let reversed = "We must never keep all of the old backups.";
    match format {
        "1" => team
            .a
            .run(&["post", "t", "a", &turn("T.", &format!("- {reversed}"))]),
        _ => team.a.speak(
            "a",
            json!({"move": "post", "points": [{"amends": "2.1", "title": reversed}]}),
        ),
    }
    .exits(0);
}

#[test]
fn a_ruling_made_offline_does_not_land_on_a_point_that_changed() {
    for format in FORMATS {
        for question in [&["--points"][..], &["Who is right?"]] {
            let team = disagreeing(format);
            team.b
                .run(&[&["--offline", "ask", "t", "b"], question].concat())
                .exits(3);
            team.b
                .run(&["--offline", "resolve", "t", "--side", "2.1=a"])
                .exits(3);
            reverse_the_point(&team, format);
            team.b
                .run(&["sync", "t"])
                .says("undelivered answer is not in t");
            assert!(team.b.drafts().contains(&"- 2.1 side a".to_owned()));
            assert!(team.a.statuses("t").ends_with(" open"));
        }
    }
}

#[test]
fn a_ruling_does_not_land_on_a_point_that_changed_since_it_was_listed() {
    for format in FORMATS {
        let team = disagreeing(format);
        team.alice.run(&["points", "t"]).prints("always keep");
        reverse_the_point(&team, format);
        team.b.ok(&["ask", "t", "b", "--points"]);
        let refused = team
            .alice
            .run(&["resolve", "t", "--side", "2.1=a"])
            .exits(2);
        refused
            .says("│- 2.1 We must always")
            .says("│+ 2.1 We must never");
        team.ends_with("ask");
    }
}

#[test]
fn a_sign_off_that_loses_a_race_shows_what_won() {
    for format in FORMATS {
        let team = Team::starting(format);
        team.a.ok(&["ask", "t", "a", "Keep them?"]);
        team.alice.ok(&["show", "t"]);
        team.a.ok(&["answer", "t", "No."]);
        team.a.ok(&["ask", "t", "a", "Delete them?"]);
        team.alice
            .run(&["answer", "t", "Yes."])
            .exits(2)
            .says("│+ Delete them?");

        team.alice
            .run(&["--offline", "answer", "t", "Never."])
            .exits(3);
        team.a.ok(&["answer", "t", "Later."]);
        team.a.ok(&["ask", "t", "a", "Sell them?"]);
        team.alice
            .run(&["sync"])
            .says("undelivered answer is not in t");
        team.alice
            .run(&["answer", "t", "Never."])
            .exits(2)
            .says("│+ Sell them?");
        team.ends_with("ask");
    }
}

/// One store holds both seats, and its summary is not delivered.
fn with_undelivered_summary(world: &World, format: &str) -> Machine {
    let here = world.sharing("here", &world.remote("remote.git"));
    here.init_in_format(format, &["t", "a", "b", "--mode=deliberate"]);
    for (seat, thesis) in [
        ("a", "One."),
        ("b", "Two."),
        ("a", "Three."),
        ("b", "Four."),
    ] {
        here.ok(&["post", "t", seat, &turn(thesis, "None")]);
    }
    here.run(&["--offline", "summarize", "t", "a", &summary(KEEP)])
        .exits(3);
    here
}

fn write_it_anew(here: &Machine) {
    here.ok(&["sync", "t", "--withdraw"]);
    here.ok(&["summarize", "t", "a", &summary(DELETE)]);
}

#[test]
fn an_agents_acceptance_is_not_moved_to_a_summary_that_was_written_anew() {
    for format in FORMATS {
        let world = World::new();
        let (here, go) = (with_undelivered_summary(&world, format), world.path("go"));
        let slow = format!(
            "while [ ! -e {} ]; do sleep 0.05; done; echo MOVE: accept",
            text(&go)
        );
        let b = agent(
            &world,
            "b",
            &[&slow, "echo MOVE: accept; echo I read the new one."],
        );
        let attending = here.start(&["attend", "t", "b", "--agent", &b]);
        eventually("the agent has its prompt", || {
            prompts(&world, "b").concat().contains(KEEP)
        });
        write_it_anew(&here);
        fs::write(go, "").unwrap();
        attending.finish().exits(0).prints(DELETE);
        assert!(prompts(&world, "b")[1].contains(DELETE));
        assert_eq!(here.each("t", "body")[5..], ["I read the new one."]);
    }
}

#[test]
fn a_summary_with_the_same_number_is_another_summary() {
    for format in FORMATS {
        let world = World::new();
        let here = with_undelivered_summary(&world, format);
        let mut client = Client::connect(&here, &["--as", "b"]);
        client.call("debate_read", json!({"topic": "t"}), false, KEEP);
        write_it_anew(&here);
        shows_the_change(match format {
            "1" => here.run(&["accept", "t", "b", "--on", "5"]),
            _ => here.speak("b", json!({"move": "accept", "seen": 5})),
        });
        let accept = json!({"topic": "t", "move": "accept"});
        client.call(
            "debate_speak",
            accept.clone(),
            true,
            &format!("│+ - {DELETE}"),
        );
        client.call("debate_wait", json!({"topic": "t"}), false, DELETE);
        client.call("debate_speak", accept, false, "acceptance");
    }
}

#[test]
fn a_pages_answer_is_not_moved_to_another_question_with_the_same_id() {
    for format in FORMATS {
        let team = Team::starting(format);
        team.b.ok(&["sync"]);
        team.b
            .run(&["--offline", "ask", "t", "b", "Keep them?"])
            .exits(3);
        let (_server, port, token) = team.b.serve(&["--as", "b", "--offline"]);
        let (_, _, page) = http::send(port, &format!("GET /d/t{token}"), &[], "");
        let (_, rest) = page.split_once(r#"name="shown" value=""#).unwrap();
        team.a.ok(&["ask", "t", "a", "Delete them?"]);
        team.b.run(&["show", "t"]).prints("id=q2");
        let form = format!("to=q2&shown={}&text=Yes.", &rest[..40]);
        let (status, _, page) = http::submit(port, &format!("/d/t/answer{token}"), &form);
        assert!(status == 422 && page.contains("│+ Delete them?"), "{page}");
        assert_eq!(team.b.json(&["status", "t"])["open_ask"], "q2");
    }
}

#[test]
fn a_seal_does_not_outlive_a_brief_that_it_had_not_seen() {
    for format in FORMATS {
        let world = World::new();
        let remote = world.remote("remote.git");
        let [a, b] = ["a", "b"].map(|name| world.sharing(name, &remote));
        a.init_in_format(format, &["t", "a", "b", "--mode=discuss"]);
        let finding = "- [major] Slow: it takes an hour";
        a.run(&["--offline", "post", "t", "a", "-m", finding])
            .exits(3);
        b.ok(&["init", "t", "b", "a", "The real question."]);
        a.run(&["sync", "t"]).says("a brief that it had not seen");
        assert_eq!(
            (a.blocks("t").len(), a.drafts()),
            (0, vec![finding.to_owned()])
        );

        a.init_in_format(format, &["u", "a", "b", "--mode=discuss"]);
        let mut client = Client::connect(&a, &["--as", "a"]);
        client.call("debate_wait", json!({"topic": "u"}), false, "your-turn");
        b.ok(&["init", "u", "b", "a", "The real question."]);
        a.ok(&["sync"]);
        let opening = json!({"topic": "u", "move": "post", "text": finding});
        client.call("debate_speak", opening, true, "was not recorded");
    }
}

#[test]
fn a_pin_that_names_nothing_is_refused() {
    let world = World::new();
    let (a, b, _) = world.pair();
    a.ok(&["summarize", "t", "a", "Cron."]);
    b.run(&["accept", "t", "b", "--on", "latest"])
        .exits(2)
        .says("expected a commit");
    for pin in ["0123456789abcdef", "2"] {
        b.run(&["accept", "t", "b", "--on", pin])
            .exits(2)
            .says(" Cron.\n");
    }
    b.ok(&["accept", "t", "b", "--on", "3"]);
}

#[test]
fn a_conclusion_that_was_only_fetched_or_shown_to_a_seat_is_not_approved() {
    let fetching: [&[&str]; 8] = [
        &["doc", "t", "--brief"],
        &["status", "t"],
        &["inbox"],
        &["sync"],
        &["points", "t"],
        &["log", "t", "--oneline"],
        &["prompt", "t", "a"],
        &["search", "daily"],
    ];
    let team = Team::agreeing("2");
    team.summarize("Daily.");
    team.b.ok(&["accept", "t", "b"]);
    for (round, command) in fetching.iter().enumerate() {
        team.alice.ok(&["doc", "t"]);
        team.a.ok(&["review", "t"]);
        team.a.ok(&[
            "review",
            "t",
            "--as=bob",
            "--request-changes",
            "-m",
            &format!("Again, {round}."),
        ]);
        team.summarize(&format!("Every {round} days."));
        team.b.ok(&["prompt", "t", "b"]);
        team.b.ok(&["accept", "t", "b"]);
        team.alice.ok(command);
        let ran = team
            .alice
            .run(&["review", "t", "--as=alice", "--approve"])
            .exits(2);
        ran.says(&format!("Every {round} days."));
    }
    team.alice.ok(&["review", "t", "--as=alice", "--approve"]);
}

#[test]
fn a_point_that_was_reworded_and_only_fetched_takes_no_ruling() {
    let team = Team::starting("2");
    let point = |fields| serde_json::json!({"move": "post", "points": [fields]});
    team.a
        .speak(
            "a",
            point(serde_json::json!({"severity": "major", "title": "Keep a week"})),
        )
        .exits(0);
    team.alice.ok(&["points", "t"]);
    team.b.ok(&["post", "t", "b", &turn("Hm.", "None")]);
    team.a
        .speak(
            "a",
            point(serde_json::json!({"amends": "2.1", "title": "Keep nothing"})),
        )
        .exits(0);
    team.alice.ok(&["status", "t"]);
    team.alice
        .run(&["resolve", "t", "--as=alice", "--side=2.1=a"])
        .exits(2)
        .says("Keep nothing");
}
