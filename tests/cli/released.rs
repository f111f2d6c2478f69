//! Markdown scripts end as they did in the first release.
//!
//! `tests/released/record` builds that release, lets it play seeded scripts, and keeps what it did with each.

use std::fs;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::support::{Machine, SUMMARY, World, project_file, turn};

const RECORDING: &str = "tests/released/scripts.jsonl";

#[derive(Serialize, Deserialize)]
struct Script {
    init: Vec<String>,
    /// Each command, with `TURN`, `SUMMARY` and `AGREEMENTS` for the templates' words, and its exit code.
    steps: Vec<(Vec<String>, i32)>,
    ending: String,
    ledger: String,
}

fn run(here: &Machine, command: &[String]) -> i32 {
    let agreement = "- What exactly: a\n- How much / how often: b\n- When: c\n- Conditions: d\n- Signal it's working: e\n\n";
    let written_out = |word: &String| match (word.strip_prefix("TURN "), word.as_str()) {
        (Some(challenges), _) => turn("T", challenges),
        (_, "SUMMARY") => SUMMARY.to_owned(),
        (_, "AGREEMENTS") => format!(
            "### Summary\nCron.\n### Concrete Agreements\n{}",
            agreement.repeat(20)
        ),
        _ => word.clone(),
    };
    let command: Vec<String> = command.iter().map(written_out).collect();
    here.run(&command.iter().map(String::as_str).collect::<Vec<_>>())
        .code
}

fn ending(here: &Machine) -> String {
    let status = here.json(&["show", "t"]);
    ["status", "outcome", "turn"]
        .map(|field| status[field].as_str().unwrap_or("-"))
        .join(" ")
}

/// What a seat, or the user, might do next. Some of it is illegal.
fn some_command(here: &Machine, random: &mut Rng, is_discussion: bool) -> Vec<String> {
    const CHALLENGES: [&str; 6] = [
        "None",
        "None",
        "- Cron has no retries.",
        "- Cron has no retries.\n- Logs get lost.",
        "- There is still no retry in cron.",
        "- A broker costs money.\n- minor: the name is poor",
    ];
    let (status, ledger) = (here.json(&["status", "t"]), here.json(&["points", "t"]));
    let seat = status["turn"].as_str().unwrap_or("b");
    let id = random
        .choice(ledger["points"].as_array().unwrap())
        .map_or("1.1", |point| point["id"].as_str().unwrap());
    let verdict = random
        .choice(["agree", "agree", "dispute: no", "withdraw", "ask: why"])
        .unwrap();
    let post = match (is_discussion, random.u8(..6)) {
        (false, choice) => format!("TURN {}", CHALLENGES[usize::from(choice)]),
        (true, 0) => "- [major] Runs overlap.\n- [minor] Logs are noisy.".to_owned(),
        (true, 1) => format!("- [critical] Data is lost.\n- {id} {verdict}"),
        (true, 2 | 3) => format!("- {id} {verdict}"),
        (true, _) => "No further observations.".to_owned(),
    };
    let (summary, side) = (
        if is_discussion {
            "AGREEMENTS"
        } else {
            "SUMMARY"
        },
        format!("{id}={seat}"),
    );
    let is_review = here
        .run(&["turn", "t", seat])
        .stdout
        .contains("review-summary");
    let command = match (
        status["status"] == "awaiting-user",
        is_review,
        random.u8(..20),
    ) {
        (true, _, 0..6) => vec!["answer", "t", "Go on."],
        (true, _, 6..10) => vec!["answer", "t", "More.", "--rounds=1"],
        (true, ..) => vec!["resolve", "t", "--side", &side],
        (_, true, 0..10) => vec!["accept", "t", seat],
        (_, true, 10..16) => vec!["accept", "t", seat, "--concede"],
        (_, false, 0) => vec![["ask", "decide"][random.usize(..2)], "t", seat, "Cron?"],
        (_, false, 1) => vec!["ask", "t", seat, "--points"],
        (_, false, 2..6) => vec!["summarize", "t", seat, summary],
        (_, false, 6..8) => vec!["summarize", "t", seat, summary, "--concede"],
        _ => vec!["post", "t", seat, &post],
    };
    command.into_iter().map(str::to_owned).collect()
}

fn play(program: &str, seed: u64) -> Script {
    let (world, mut random) = (World::new(), Rng::with_seed(seed));
    let here = Machine {
        program: program.into(),
        ..world.machine("here")
    };
    let (is_discussion, peers) = (random.bool(), random.choice(["b", "b", "b c"]).unwrap());
    let mode = if is_discussion {
        "discuss"
    } else {
        "deliberate"
    };
    let init = format!(
        "init t a {} --mode={mode} --rounds={}",
        peers.replace(' ', ","),
        random.u8(2..4)
    );
    let init: Vec<String> = init.split(' ').map(str::to_owned).collect();
    assert_eq!(run(&here, &init), 0);
    let mut steps = Vec::new();
    while steps.len() < 40 && (!ending(&here).starts_with("converged") || random.u8(..8) == 0) {
        let command = some_command(&here, &mut random, is_discussion);
        let code = run(&here, &command);
        steps.push((command, code));
    }
    Script {
        init,
        steps,
        ending: ending(&here),
        ledger: here.statuses("t"),
    }
}

#[test]
#[ignore = "tests/released/record runs it"]
fn record_the_release() {
    let (program, count) = (
        std::env::var("RELEASED").unwrap(),
        std::env::var("SCRIPTS").unwrap().parse().unwrap(),
    );
    let lines: String = (0..count)
        .map(|seed| serde_json::to_string(&play(&program, seed)).unwrap() + "\n")
        .collect();
    fs::write(project_file(RECORDING), lines).unwrap();
}

fn scripts() -> Vec<Script> {
    let recording = fs::read_to_string(project_file(RECORDING)).unwrap();
    let scripts: Vec<Script> = recording
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    for outcome in ["consensus", "unresolved", "user-resolved"] {
        assert!(
            scripts.iter().any(|script| script.ending.contains(outcome)),
            "no script ends as {outcome}"
        );
    }
    scripts
}

#[test]
fn in_format_1_every_exit_code_ending_and_ledger_is_the_same() {
    for (seed, script) in scripts().into_iter().enumerate() {
        let world = World::new();
        let here = world.machine("here");
        here.init_in_format(
            "1",
            &script.init[1..]
                .iter()
                .map(String::as_str)
                .collect::<Vec<_>>(),
        );
        for (command, code) in &script.steps {
            assert_eq!(run(&here, command), *code, "script {seed}: {command:?}");
        }
        assert_eq!(
            (ending(&here), here.statuses("t")),
            (script.ending, script.ledger),
            "script {seed}"
        );
    }
}

#[test]
fn in_format_2_what_was_accepted_is_accepted_and_ends_the_same() {
    let mut differences = Vec::new();
    for (seed, script) in scripts().into_iter().enumerate() {
        let world = World::new();
        let here = world.machine("here");
        assert_eq!(run(&here, &script.init), 0);
        let mut accepted = script.steps.iter().filter(|(_, code)| *code == 0);
        if let Some((command, _)) = accepted.find(|(command, _)| run(&here, command) != 0) {
            differences.push(format!("script {seed}: {command:?} is refused"));
        } else if ending(&here) != script.ending {
            let (was, is) = (
                format!("{} ({})", script.ending, script.ledger),
                here.statuses("t"),
            );
            differences.push(format!(
                "script {seed}: {was} is now {} ({is})",
                ending(&here)
            ));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
