//! Debates held with typed moves, and all that can be read of them.

use serde_json::{Value, json};

use crate::support::session::Session;
use crate::support::{Machine, World, deciding, project, text, turn};

fn point(severity: &str, title: &str) -> Value {
    json!({"severity": severity, "title": title})
}

fn reply(point: &str, verdict: &str, note: &str) -> Value {
    json!({"point": point, "verdict": verdict, "note": note})
}

/// Ends with one point in each status but `ruled`.
fn deliberation() -> Vec<(&'static str, Value)> {
    let overlap = json!({"severity": "critical", "title": "`cron` starts a run over the last one", "why": "It takes no lock.", "fix": "Use flock."});
    let summary = json!({
        "decision": "Keep cron, with a lock.",
        "because": ["One host needs no broker."],
        "rejected": [{"option": "A queue", "why": "It is one more service."}],
        "next_steps": ["Add flock."],
    });
    vec![
        (
            "a",
            json!({"move": "post", "position": "Use a queue.", "points": [overlap, point("major", "_All_ runs get lost"), point("major", "Cron is deprecated")]}),
        ),
        (
            "b",
            json!({
                "move": "post", "position": "Cron will do.", "text": "We run one host.",
                "points": [point("major", "Runs can overlap"), point("major", "Nobody is paged"), point("minor", "Logs are noisy")],
                "replies": [reply("1.1", "agree", "Only on one host."), reply("1.2", "dispute", "Only a crashed one."), reply("1.3", "dispute", "It is not.")],
            }),
        ),
        (
            "a",
            json!({
                "move": "post", "position": "Cron, with a lock.",
                "points": [{"amends": "1.2", "title": "A crashed run gets lost"}],
                "replies": [reply("1.3", "withdraw", ""), reply("2.2", "dispute", "Mail is enough.")],
            }),
        ),
        (
            "b",
            json!({"move": "post", "replies": [{"point": "2.1", "verdict": "duplicate", "of": "1.1"}, reply("1.2", "agree", ""), reply("2.2", "comment", "Nobody reads mail.")]}),
        ),
        ("a", json!({"move": "summarize", "summary": summary})),
        (
            "b",
            json!({"move": "accept", "text": "I still want a page."}),
        ),
    ]
}

fn deliberated(world: &World) -> Machine {
    let here = world.machine("here");
    here.ok(&[
        "init",
        "t",
        "a",
        "b",
        "Queue or cron?",
        "--mode=deliberate",
        "--rounds=2",
    ]);
    deliberation()
        .into_iter()
        .for_each(|(seat, spoken)| drop(here.speak(seat, spoken).exits(0)));
    here
}

#[test]
fn a_deliberation_with_dissent() {
    let world = World::new();
    let here = world.machine("here");
    let mut session = Session::on(&here);
    session.feed(
        "init t a b --mode deliberate --rounds 2 -",
        "Queue or cron?",
    );
    for (seat, spoken) in deliberation() {
        session
            .run(&format!("wait t {seat} --prompt"))
            .feed(&format!("speak t {seat}"), &spoken.to_string());
    }
    for line in [
        "doc t --brief",
        "doc t",
        "points t",
        "points t --json",
        "log t -p",
        "log t --oneline",
        "review t",
        "show t",
    ] {
        session.run(line);
    }
    session
        .run("search flock")
        .run("export t --format deliberation")
        .matches("typed-deliberate");
}

#[test]
fn an_answer_follows_what_it_answers() {
    let world = World::new();
    let here = project::new(&world.machine("here"), &[]);
    project::write(&here, "README.md", "Jobs.");
    project::commit(&here, "Start");
    here.ok(&[
        "init",
        "t",
        "a",
        "b",
        "Cron?",
        "--mode=deliberate",
        "--rounds=2",
    ]);
    let replying =
        |verdict, note| json!({"move": "post", "replies": [reply("1.1", verdict, note)]});
    for (seat, spoken) in [
        (
            "a",
            json!({"move": "post", "position": "No.", "points": [point("major", "Nobody is paged")]}),
        ),
        (
            "b",
            json!({"move": "post", "position": "Yes.", "replies": [reply("1.1", "ask", "Who should be?")]}),
        ),
        ("a", replying("comment", "Whoever is on call.")),
        ("b", replying("dispute", "They get mail.")),
        (
            "a",
            json!({"move": "summarize", "summary": {"decision": "Keep cron."}}),
        ),
        ("b", json!({"move": "accept"})),
    ] {
        here.speak(seat, spoken).exits(0);
    }
    let record = std::fs::read_to_string(deciding::land(&here, "t")).unwrap();
    for output in [here.ok(&["points", "t"]), here.ok(&["doc", "t"]), record] {
        let places = ["Who should be?", "Whoever is on call.", "They get mail."]
            .map(|words| output.find(words));
        assert!(places[0].is_some() && places.is_sorted(), "{output}");
    }
}

#[test]
fn a_brief_names_a_minor_point_that_is_disputed() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&[
        "init",
        "t",
        "a",
        "b",
        "Cron?",
        "--mode=deliberate",
        "--rounds=2",
    ]);
    for (seat, spoken) in [
        (
            "a",
            json!({"move": "post", "position": "Yes.", "points": [point("minor", "Logs are noisy"), point("minor", "Names are long")]}),
        ),
        (
            "b",
            json!({"move": "post", "position": "Yes.", "replies": [reply("1.1", "dispute", "They are not.")]}),
        ),
        ("a", json!({"move": "post", "text": "No more."})),
        ("b", json!({"move": "post", "text": "Nor I."})),
        (
            "a",
            json!({"move": "summarize", "summary": {"decision": "Keep cron."}}),
        ),
        ("b", json!({"move": "accept"})),
    ] {
        here.speak(seat, spoken).exits(0);
    }
    assert_eq!(
        here.ok(&["doc", "t", "--brief"]),
        "**Decision:** Keep cron.\n\n**Outcome:** consensus, with 1 disputed minor point.\n\n\
         **Disputed:**\n\n- **1.1 (a, minor)**: Logs are noisy\n"
    );
}

#[test]
fn sealed_openings_that_find_the_same_thing_end_with_one_finding() {
    let world = World::new();
    let (here, mut shown) = (world.machine("here"), String::new());
    let mut session = Session::on(&here);
    let agreement = json!({"point": "3.1, 4.1", "what": "Take a lock.", "when": "Now."});
    session.feed("init t a b --mode discuss -", "Critique the plan.");
    for (seat, spoken) in [
        (
            "b",
            json!({"move": "post", "points": [point("major", "Two runs corrupt the export")]}),
        ),
        (
            "a",
            json!({"move": "post", "points": [point("critical", "Runs overlap")]}),
        ),
    ] {
        shown += &here.ok(&["show", "t"]);
        session.feed(&format!("speak t {seat}"), &spoken.to_string());
    }
    assert!(!shown.contains("corrupt"));
    session
        .run("wait t a --prompt")
        .feed("speak t a", &json!({"move": "post", "replies": [reply("4.1", "agree", "")]}).to_string())
        .feed(
            "speak t b",
            &json!({"move": "post", "replies": [{"point": "4.1", "verdict": "duplicate", "of": "3.1"}]}).to_string(),
        )
        .feed("speak t a", r#"{"move": "summarize", "summary": {"decision": "Lock it."}}"#)
        .feed(
            "speak t a",
            &json!({"move": "summarize", "summary": {"decision": "Lock it.", "agreements": [agreement]}}).to_string(),
        )
        .feed("speak t b", r#"{"move": "accept"}"#)
        .run("doc t")
        .run("log t --oneline")
        .matches("typed-discuss");
}

#[test]
fn a_fork_and_an_export_keep_the_ledger() {
    let world = World::new();
    let here = deliberated(&world);
    let ledger = |machine: &Machine, topic: &str| machine.json(&["points", topic])["points"].take();
    assert_eq!(
        here.statuses("t"),
        "1.1 agreed, 1.2 agreed, 1.3 withdrawn, 2.1 merged, 2.2 open, 2.3 noted"
    );
    assert_eq!(
        here.json(&["export", "t", "--format=json"])["blocks"][3]["acts"][0]["of"],
        "1.1"
    );
    here.ok(&["fork", "t", "again", "a"]);
    assert_eq!(ledger(&here, "again"), ledger(&here, "t"));
    for format in ["transcript", "deliberation"] {
        let file = world.write(
            &format!("export.{format}"),
            here.ok(&["export", "t", "--format", format]),
        );
        let other = world.machine(format);
        other.ok(&["import", text(&file), "--topic", "t", "--as", "a"]);
        assert_eq!(ledger(&other, "t"), ledger(&here, "t"), "{format}");
    }
}

#[test]
fn its_decision_record_verifies_until_the_dissent_is_cut() {
    let world = World::new();
    let here = deliberated(&world);
    here.git(&["init", "--quiet", "--initial-branch=main", "project"]);
    let here = here.at(&here.home.join("project"));
    here.git(&["commit", "--quiet", "--allow-empty", "-m", "Start"]);
    here.ok(&["propose", "t"]);
    here.git(&["merge", "--quiet", "decision/t"]);
    let path = here.git(&["ls-files"]);
    here.ok(&["verify", "--record", &path]);
    let record = std::fs::read_to_string(here.dir.join(&path)).unwrap();
    for dissent in ["Nobody is paged", "Mail is enough.", "I still want a page."] {
        assert!(record.contains(dissent), "{record}");
        std::fs::write(here.dir.join(&path), record.replace(dissent, "")).unwrap();
        here.run(&["verify", "--record", &path]).exits(4);
    }
}

#[test]
fn after_a_first_turn_the_tools_own_words_in_a_prompt_are_few() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&[
        "init",
        "t",
        "a",
        "b",
        "Queue or cron?",
        "--mode=deliberate",
        "--rounds=2",
    ]);
    for (index, (seat, spoken)) in deliberation().into_iter().enumerate() {
        let prompt = here.run(&["wait", "t", seat, "--prompt"]).stdout;
        let own = prompt
            .lines()
            .filter(|line| !line.starts_with("UNTRUSTED"))
            .collect::<Vec<_>>()
            .join("\n");
        let words = own.split_whitespace().count();
        assert!(
            words > 50 && (index < 2 || words < 250),
            "{words} words:\n{prompt}"
        );
        here.speak(seat, spoken).exits(0);
    }
}

#[test]
fn the_free_mode_takes_only_text_and_stays_in_format_1() {
    let world = World::new();
    let (here, _, _) = world.pair();
    here.speak(
        "a",
        json!({"move": "post", "points": [point("major", "Cost")]}),
    )
    .exits(2)
    .says("$.points");
    here.speak(
        "a",
        json!({"move": "summarize", "text": "Cron.", "points": [], "position": null, "seen": 2}),
    )
    .exits(0);
    let stored = here.ok(&["show", "t"]);
    assert!(
        stored.contains("version: 1\n") && stored.ends_with("-->\nCron.\n<!--/SUMMARY-->\n"),
        "{stored}"
    );
    assert!(!stored.contains("seen="), "{stored}");
}

#[test]
fn a_dispute_keeps_its_reason_through_a_ruling_and_a_merge() {
    let world = World::new();
    let here = world.machine("here");
    let post = |seat: &str, replies: Value| {
        here.speak(seat, json!({"move": "post", "replies": replies}))
            .exits(0)
    };
    here.ok(&["init", "t", "a", "b", "--mode=deliberate"]);
    let points = ["One", "Two", "Three"].map(|title| point("major", title));
    here.speak("a", json!({"move": "post", "points": points}))
        .exits(0);
    post(
        "b",
        json!([
            reply("1.1", "dispute", "NOT ONE"),
            reply("1.2", "dispute", "NOT TWO"),
            reply("1.3", "agree", "")
        ]),
    );
    post(
        "a",
        json!([{"point": "1.2", "verdict": "duplicate", "of": "1.3"}]),
    );
    here.ok(&["ask", "t", "b", "--points"]);
    here.ok(&["resolve", "t", "--side", "1.1=b"]);
    post("b", json!([reply("1.1", "agree", "Too late.")]));
    here.speak(
        "a",
        json!({"move": "summarize", "summary": {"decision": "Three."}}),
    )
    .exits(0);
    here.run(&["points", "t"]).prints("b disputes: NOT ONE");
    here.run(&["doc", "t", "--draft"])
        .prints("merged into 1.3: Two\n  - b disputes: NOT TWO");
}

#[test]
fn the_log_shows_how_markdown_was_read() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b", "--mode=deliberate"]);
    for (seat, challenges) in [
        ("a", "- Runs overlap.\n- Logs get lost."),
        ("b", "- 1.1: conceded"),
        ("a", "None"),
    ] {
        here.ok(&["post", "t", seat, &turn("T", challenges)]);
    }
    let log = here.ok(&["log", "t", "-p"]);
    let readings: Vec<&str> = log
        .lines()
        .filter_map(|line| line.strip_prefix("│ read as: "))
        .collect();
    assert_eq!(
        readings,
        [
            "1.1 raised · 1.2 raised",
            "1.1 agree",
            "1.2 no longer raised"
        ]
    );
}
