//! Seats that think at once. Each script waits until the others have been called, so none could end in turn.

use serde_json::{Value, json};

use crate::support::scripted::{agent, prompts, says};
use crate::support::{Machine, World, eventually, text};

const QUESTION: &str = "Should the nightly exports use a queue, or cron with a lock?";

/// A step that replies once each of these calls, such as `b.0`, has begun.
fn after(world: &World, calls: &[&str], reply: Value) -> String {
    let begun = |call: &&str| {
        format!(
            "until [ -e {}/{call} ]; do sleep 0.02; done; ",
            text(&world.path("agents"))
        )
    };
    calls.iter().map(begun).collect::<String>() + &says(&reply.to_string())
}

fn post(position: &str) -> Value {
    json!({"move": "post", "position": position})
}

fn summary(decision: &str) -> Value {
    json!({"move": "summarize", "summary": {"decision": decision}})
}

/// Each block as its author, its type and what it had seen.
fn moves(machine: &Machine) -> String {
    let line = |block: &Value| {
        format!(
            "{} {} {}",
            block["from"], block["type"], block["attrs"]["seen"]
        )
        .replace('"', "")
    };
    machine
        .blocks("t")
        .iter()
        .map(line)
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn each_round_and_the_review_are_composed_at_once_on_two_machines_and_written_in_turn() {
    let world = World::new();
    let [here, there] = world.strangers();
    let rounds = |name: &str| {
        let round = |n| {
            let calls = ["a", "b", "c"].map(|seat| format!("{seat}.{n}"));
            after(
                &world,
                &calls.each_ref().map(String::as_str),
                post(&format!("{name} in round {n}")),
            )
        };
        vec![round(0), round(1)]
    };
    let script = |name: &str, last: String| {
        let steps = [rounds(name), vec![last]].concat();
        agent(
            &world,
            name,
            &steps.iter().map(String::as_str).collect::<Vec<_>>(),
        )
    };
    let accepts = || after(&world, &["b.2", "c.2"], json!({"move": "accept"}));
    let a = format!(
        "--seat=a={}",
        script("a", after(&world, &[], summary("Cron.")))
    );
    let c = format!("--seat=c={}", script("c", accepts()));
    here.ok(&[
        "init",
        "t",
        "a",
        "b,c",
        QUESTION,
        "--mode=deliberate",
        "--rounds=2",
        "--parallel",
    ]);
    let elsewhere = there.start(&["attend", "t", "b", "--agent", &script("b", accepts())]);
    here.run(&["run", "--resume=t", &a, &c]).exits(0);
    elsewhere.finish().exits(0);
    assert_eq!(
        moves(&there),
        "a msg 0, b msg 0, c msg 0, a msg 3, b msg 3, c msg 3, a summary 6, b accept 7, c accept 7"
    );
    assert_eq!(there.json(&["show", "t"])["outcome"], "consensus");
    let asked = prompts(&world, "c");
    assert_eq!(asked.len(), 3);
    assert!(
        asked[1].contains("b in round 0") && !asked[1].contains("in round 1"),
        "{}",
        asked[1]
    );
    assert!(
        asked[1].contains("at the same time") && !asked[1].contains("\"summarize\""),
        "{}",
        asked[1]
    );
}

#[test]
fn a_reply_that_a_summary_or_an_objection_overtakes_is_quoted_in_the_next_prompt() {
    let world = World::new();
    let here = world.machine("here");
    let seat = |name: &str, replies: &[Value]| {
        let steps: Vec<String> = replies
            .iter()
            .map(|reply| says(&reply.to_string()))
            .collect();
        format!(
            "--seat={name}={}",
            agent(
                &world,
                name,
                &steps.iter().map(String::as_str).collect::<Vec<_>>()
            )
        )
    };
    let accept = json!({"move": "accept"});
    let a = seat(
        "a",
        &[
            post("A1"),
            post("A2"),
            summary("Cron."),
            summary("Cron, locked."),
        ],
    );
    let b = seat(
        "b",
        &[
            post("B1"),
            post("B2"),
            post("B3"),
            json!({"move": "object", "text": "No lock."}),
            accept.clone(),
        ],
    );
    let c = seat(
        "c",
        &[
            post("C1"),
            post("C2"),
            post("THIRD"),
            json!({"move": "accept", "text": "RESERVED"}),
            accept,
        ],
    );
    here.run(&["run", QUESTION, "--topic=t", "--parallel", &a, &b, &c])
        .exits(0)
        .says("its next prompt quotes it");
    assert!(moves(&here).ends_with("a summary 6, b msg 7, a summary 8, b accept 9, c accept 9"));
    let quoted = |prompt: &String| {
        prompt
            .split_once("it was not recorded")
            .map(|(_, rest)| rest.to_owned())
    };
    let asked = prompts(&world, "c");
    assert!(quoted(&asked[2]).is_none());
    assert!(quoted(&asked[3]).unwrap().contains("THIRD"));
    assert!(quoted(&asked[4]).unwrap().contains("RESERVED") && !asked[4].contains("THIRD"));
    assert!(!here.ok(&["show", "t"]).contains("RESERVED"));
}

#[test]
fn a_reply_outlives_an_interrupt_and_then_a_steer() {
    let world = World::new();
    let here = world.machine("here");
    let asking = says(r#"{"move": "ask", "text": "Budget?"}"#);
    let a = format!("--seat=a={}", agent(&world, "a", &["sleep 600", &asking]));
    let b = format!(
        "--seat=b={}",
        agent(&world, "b", &[&says(&post("PAID").to_string())])
    );
    let running = here.start(&["run", QUESTION, "--topic=t", "--parallel", &a, &b]);
    let memory = here.store().join("seats/t/b.json");
    eventually("b's reply was saved", || {
        !prompts(&world, "a").is_empty()
            && std::fs::read_to_string(&memory).is_ok_and(|saved| saved.contains("PAID"))
    });
    running.signal(libc::SIGINT);
    running.finish().exits(130);
    here.ok(&["steer", "t", "Two hosts."]);
    here.run(&["run", "--resume=t"]).exits(20);
    let asked = prompts(&world, "b");
    assert!(
        asked[1].contains("PAID") && asked[1].contains("Two hosts."),
        "{}",
        asked[1]
    );
}

#[test]
fn a_seat_that_fails_ahead_of_its_turn_fails_once_and_limits_hold() {
    let world = World::new();
    let here = world.machine("here");
    let good = |name: &str| {
        format!(
            "--seat={name}={}",
            agent(&world, name, &[&says(&post(name).to_string())])
        )
    };
    let bad = format!(
        "--seat=b={}",
        agent(&world, "b", &[&says(r#"{"move": "accept"}"#)])
    );
    here.run(&["run", QUESTION, "--topic=t", "--parallel", &good("a"), &bad])
        .exits(5)
        .says("two replies were refused");
    assert_eq!(prompts(&world, "b").len(), 2);
    here.run(&[
        "run",
        QUESTION,
        "--parallel",
        "--max-turns=2",
        &good("x"),
        &good("y"),
        &good("z"),
    ])
    .exits(5);
    assert_eq!(
        ["x", "y", "z"].map(|name| prompts(&world, name).len()),
        [1, 1, 0]
    );
    here.run(&["init", "u", "a", "b", "--parallel"])
        .exits(2)
        .says("only in a structured mode");
}
