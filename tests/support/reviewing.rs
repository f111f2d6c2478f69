//! A branch with a defect, and seats that review it.

use serde_json::{Value, json};

use super::scripted::{prompts, says, seat};
use super::{Machine, Ran, World, project};

/// `app.py`, with `middle` after its twentieth line.
pub fn app(top: &str, middle: &str) -> String {
    let lines =
        |range: std::ops::Range<u32>| range.map(|n| format!("step({n})\n")).collect::<String>();
    format!("{top}{}{middle}{}", lines(1..21), lines(21..61))
}

/// A project on the branch `work`, whose one commit adds `drop()` as line 21 of `app.py`.
pub fn branched(machine: &Machine, base_files: &[(&str, &str)]) -> Machine {
    let here = project::new(machine, &[]);
    project::write(&here, "app.py", app("", ""));
    for (path, content) in base_files {
        project::write(&here, path, content);
    }
    project::commit(&here, "Start");
    here.git(&["switch", "--quiet", "--create", "work"]);
    project::write(&here, "app.py", app("", "drop()\n"));
    project::commit(&here, "Drop");
    here
}

pub fn finding(severity: &str, title: &str) -> Value {
    json!({"severity": severity, "title": title, "why": "It is gone.", "fix": "Keep it.", "cites": [project::cite("app.py", 21, "drop()")]})
}

pub fn proved(title: &str, script: &str) -> Value {
    json!({"severity": "major", "title": title, "proof": script})
}

pub fn raises(points: &[Value]) -> Value {
    json!({"move": "post", "position": "Not yet.", "points": points})
}

pub fn nothing() -> Value {
    json!({"move": "post", "position": "Fine."})
}

/// Such as `3.1=fixed 4.1=agree`.
pub fn verdicts(words: &str) -> Value {
    let reply = |word: &str| {
        let (point, verdict) = word.split_once('=').unwrap();
        match verdict.split_once(':') {
            Some((verdict, of)) => json!({"point": point, "verdict": verdict, "of": of}),
            None if verdict == "dispute" => {
                json!({"point": point, "verdict": verdict, "note": "It cannot happen."})
            }
            None => json!({"point": point, "verdict": verdict}),
        }
    };
    json!({"move": "post", "replies": words.split(' ').map(reply).collect::<Vec<_>>()})
}

/// The options that seat `a` and `b`, each with its moves in order. The last is repeated.
pub fn seats(world: &World, moves: [&[Value]; 2]) -> [String; 2] {
    [("a", moves[0]), ("b", moves[1])].map(|(name, moves)| {
        let steps: Vec<String> = moves
            .iter()
            .map(|spoken| says(&spoken.to_string()))
            .collect();
        seat(
            world,
            name,
            &Vec::from_iter(steps.iter().map(String::as_str)),
        )
    })
}

pub fn run(here: &Machine, seats: &[String; 2], options: &[&str]) -> Ran {
    here.run(
        &[
            &["run", &seats[0], &seats[1], "--fail-on=major", "--diff"],
            options,
        ]
        .concat(),
    )
}

pub fn calls(world: &World) -> usize {
    prompts(world, "a").len() + prompts(world, "b").len()
}

/// The review `t` by live seats, which has ended with the agreed major finding 3.1.
pub fn blocked(here: &Machine, options: &[&str]) {
    here.ok(&[&["init", "t", "a", "b", "--diff"], options].concat());
    for (seat, spoken) in [
        ("a", raises(&[finding("major", "Data is lost")])),
        ("b", nothing()),
        ("b", verdicts("3.1=agree")),
    ] {
        here.speak(seat, spoken).exits(0);
    }
}
