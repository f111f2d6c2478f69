//! One command a turn: `speak --wait`, `wait --prompt` and `wait --stay`.

use serde_json::json;

use crate::support::{Machine, Running, World, eventually};

fn speak_and_wait(here: &Machine, seat: &str, spoken: &str) -> Running {
    let speaking = here.start(&["speak", "t", seat, "--wait", spoken]);
    eventually("the move was recorded", || {
        speaking.stderr().contains("recorded as block")
    });
    speaking
}

#[test]
fn each_seat_needs_one_command_a_turn_and_sees_each_text_once() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let (a, b) = (world.sharing("a", &remote), world.sharing("b", &remote));
    let joining = b.start(&["wait", "t", "b", "--prompt", "--stay"]);
    a.ok(&["init", "t", "a", "b", "THE BRIEF", "--mode=deliberate"]);
    let post = |text: &str| json!({"move": "post", "text": text}).to_string();
    let summary = json!({"move": "summarize", "summary": {"decision": "FIFTH"}}).to_string();
    let turns = [
        ("FIRST", post("FIRST"), 0),
        ("SECOND", post("SECOND"), 0),
        ("THIRD", post("THIRD"), 0),
        ("FOURTH", post("FOURTH"), 0),
        ("FIFTH", summary, 40),
    ];
    let mut waiting = joining;
    for (index, (word, spoken, code)) in turns.iter().enumerate() {
        let (machine, seat) = [(&a, "a"), (&b, "b")][index % 2];
        let speaking = speak_and_wait(machine, seat, spoken);
        let prompt = std::mem::replace(&mut waiting, speaking)
            .finish()
            .exits(*code)
            .stdout;
        assert_eq!(prompt.matches(word).count(), 1, "{prompt}");
        assert!(
            turns[..index]
                .iter()
                .all(|(earlier, ..)| !prompt.contains(earlier)),
            "{prompt}"
        );
        assert!(
            prompt.contains(&format!("\"seen\":{}", index + 1)),
            "{prompt}"
        );
    }
    speak_and_wait(&b, "b", r#"{"move": "accept"}"#)
        .finish()
        .exits(30);
    waiting.finish().exits(30).prints("debate doc t");
}

#[test]
fn a_wait_that_times_out_leaves_the_move_recorded_and_a_refused_move_does_not_wait() {
    let world = World::new();
    let (a, _, _) = world.pair();
    a.run(&["speak", "t", "a", "--wait", r#"{"move": "post"}"#])
        .exits(2);
    a.run(&[
        "speak",
        "t",
        "a",
        "--wait",
        "--timeout=soon",
        r#"{"move": "post", "text": "No."}"#,
    ])
    .exits(2);
    let ran = a.run(&[
        "speak",
        "t",
        "a",
        "--wait",
        "--timeout=0.1",
        "--json",
        r#"{"move": "post", "text": "Third."}"#,
    ]);
    let printed = ran.exits(10).json();
    assert!(
        printed["n"] == 3 && printed["standing"] == "peer-turn" && printed["prompt"].is_null(),
        "{printed}"
    );
    assert_eq!(a.each("t", "body"), ["First.", "Second.", "Third."]);
}

#[test]
fn stay_waits_through_a_question() {
    let world = World::new();
    let (a, b, _) = world.pair();
    a.speak("a", json!({"move": "ask", "text": "How many hosts?"}))
        .exits(0);
    a.run(&["wait", "t", "a", "--prompt"])
        .exits(20)
        .prints("How many hosts?");
    a.run(&["wait", "t", "a", "--prompt", "--stay", "--timeout=0.3"])
        .exits(10);
    let staying = a.start(&["wait", "t", "a", "--prompt", "--stay"]);
    b.ok(&["answer", "t", "Just the one."]);
    staying.finish().exits(0).prints("Just the one.");
    a.run(&["wait", "never", "a", "--stay", "--timeout=0.3"])
        .exits(10)
        .says("never");
}
