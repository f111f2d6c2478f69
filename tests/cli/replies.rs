//! What agents print, and what is signed for it. The right results in `tests/inputs/replies.jsonl` are model-labelled.

use std::fs;

use serde_json::{Value, json};

use crate::support::scripted::{agent, prompts, says};
use crate::support::{Machine, SUMMARY, World, eventually, project_file, text, turn};

/// A debate in which the seat `b` is at `place`.
fn at(world: &World, place: &str) -> Machine {
    let here = world.machine("here");
    let mode = match place {
        "opening" => "discuss",
        "free" => "free",
        _ => "deliberate",
    };
    here.ok(&["init", "t", "a", "b", "Queue or cron?", "--mode", mode]);
    let posts = match place {
        "opening" => vec!["- [minor] The name is poor.".to_owned()],
        "free" => vec!["A queue.".to_owned()],
        "round" => [
            "None",
            "- No retries after a crash.",
            "- A broker costs money.",
        ]
        .map(|held| turn("T", held))
        .to_vec(),
        _ => vec![turn("T", "None"); 4],
    };
    for (index, post) in posts.iter().enumerate() {
        here.ok(&["post", "t", ["a", "b"][index % 2], post]);
    }
    if place == "review" {
        here.ok(&["summarize", "t", "a", SUMMARY]);
    }
    here
}

/// Attends the seat until it has moved or given up, and returns what was said of that.
fn take_turn(here: &Machine, agent: &str) -> String {
    let before = here.blocks("t").len();
    let attending = here.start(&["attend", "t", "b", "--agent", agent]);
    let has_moved = || {
        here.blocks("t")[before..]
            .iter()
            .any(|block| block["from"] == "b" && block["type"] == "msg")
    };
    eventually("b moved or gave up", || {
        !attending.is_running() || has_moved()
    });
    attending.stderr()
}

/// Whether `result`, in the words of the file of cases, came about. `signed` is what `b` signed, notes aside.
fn came_about(result: &str, world: &World, here: &Machine, signed: Option<&Value>) -> bool {
    let Some(block) = signed else {
        let asked = prompts(world, "b");
        return result == "asked-again"
            && asked.len() == 2
            && asked[1].contains("was not recorded");
    };
    if let Some(count) = result.strip_prefix("open=") {
        let ledger = here.json(&["points", "t"]);
        let held = ledger["points"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|p| p["by"] == "b" && p["status"] == "open");
        held.count().to_string() == count
    } else if let Some(part) = result.strip_prefix("doc has ") {
        here.ok(&["doc", "t"])
            .split("<details>")
            .next()
            .unwrap()
            .contains(part)
    } else if let Some(words) = result.strip_prefix("words are ") {
        block["body"]
            .as_str()
            .unwrap()
            .split_whitespace()
            .eq(words.split_whitespace())
    } else if result.contains('=') {
        here.statuses("t").contains(&result.replace('=', " "))
    } else {
        (result, block["type"].as_str().unwrap()) == ("accept", "accept")
            || result == "objection" && block["type"] == "msg"
    }
}

#[test]
fn each_reply_is_signed_as_it_was_meant_or_not_at_all() {
    let cases = fs::read_to_string(project_file("tests/inputs/replies.jsonl")).unwrap();
    let mut wrong = Vec::new();
    for case in cases
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
    {
        let (world, reply) = (World::new(), case["reply"].as_str().unwrap());
        let here = at(&world, case["place"].as_str().unwrap());
        let file = world.write("reply", reply.replace("@PROMPT", ""));
        let echo = if reply.contains("@PROMPT") {
            "; cat \"$0.$n\""
        } else {
            ""
        };
        let before = here.blocks("t").len();
        let said = take_turn(
            &here,
            &agent(&world, "b", &[&format!("cat {}{echo}", text(&file))]),
        );
        let blocks = here.blocks("t");
        let signed = blocks[before..].iter().rfind(|block| {
            block["from"] == "b" && block["type"] != "note" || block["type"] == "accept"
        });
        let right = case["right"].as_array().unwrap();
        if !right
            .iter()
            .any(|result| came_about(result.as_str().unwrap(), &world, &here, signed))
        {
            wrong.push(format!("{case}\n{signed:?}\n{said}"));
        }
    }
    assert!(
        cases.lines().count() == 31 && wrong.is_empty(),
        "{}",
        wrong.join("\n\n")
    );
}

fn two_points_wait(world: &World) -> Machine {
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b", "Queue or cron?", "--mode=deliberate"]);
    let points = ["Overlap", "Retries"].map(|title| json!({"severity": "major", "title": title}));
    here.speak("a", json!({"move": "post", "points": points}))
        .exits(0);
    here
}

fn agreeing(points: &[&str]) -> String {
    let replies: Vec<Value> = points
        .iter()
        .map(|point| json!({"point": point, "verdict": "agree"}))
        .collect();
    says(&json!({"move": "post", "position": "MY POSITION", "replies": replies}).to_string())
}

#[test]
fn a_reply_that_leaves_a_point_unanswered_is_asked_for_again_and_the_better_one_is_signed() {
    for (second, statuses) in [
        (agreeing(&["1.1", "1.2"]), "1.1 agreed, 1.2 agreed"),
        (agreeing(&["1.1"]), "1.1 agreed, 1.2 open"),
        (agreeing(&[]), "1.1 agreed, 1.2 open"),
        (agreeing(&["1.2", "9.9"]), "1.1 agreed, 1.2 open"),
        (
            says("{\"move\": \"post\", \"text\": \"Cut o"),
            "1.1 agreed, 1.2 open",
        ),
        ("exit 1".to_owned(), "1.1 agreed, 1.2 open"),
    ] {
        let world = World::new();
        let here = two_points_wait(&world);
        take_turn(&here, &agent(&world, "b", &[&agreeing(&["1.1"]), &second]));
        let asked = prompts(&world, "b");
        assert_eq!(
            (here.statuses("t").as_str(), asked.len()),
            (statuses, 2),
            "{second}"
        );
        assert!(
            asked[1].contains("no verdict on 1.2") && asked[1].contains("MY POSITION"),
            "{}",
            asked[1]
        );
    }
}

#[test]
fn a_second_reply_that_loses_a_point_is_worse() {
    let world = World::new();
    let here = two_points_wait(&world);
    let first =
        json!({"move": "post", "points": [{"severity": "critical", "title": "Data is lost"}]});
    take_turn(
        &here,
        &agent(
            &world,
            "b",
            &[&says(&first.to_string()), &agreeing(&["1.1", "1.2"])],
        ),
    );
    assert_eq!(here.statuses("t"), "1.1 open, 1.2 open, 2.1 open");
}

#[test]
fn the_second_prompt_names_every_fault() {
    let world = World::new();
    let here = two_points_wait(&world);
    let replies =
        json!([{"point": "9.9", "verdict": "agree"}, {"point": "1.1", "verdict": "withdraw"}]);
    let faulty = json!({"move": "post", "replies": replies, "points": [{"severity": "huge", "title": "Cost"}]});
    take_turn(
        &here,
        &agent(
            &world,
            "b",
            &[&says(&faulty.to_string()), &agreeing(&["1.1", "1.2"])],
        ),
    );
    let again = &prompts(&world, "b")[1];
    assert!(
        [
            "replies[0].point",
            "replies[1].verdict",
            "points[0].severity"
        ]
        .iter()
        .all(|path| again.contains(path)),
        "{again}"
    );
    assert_eq!(here.blocks("t")[1]["attrs"]["seen"], "1");
}
