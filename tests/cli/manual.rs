//! The examples in the README and the manual, as they are printed there.

use std::fs;

use crate::support::{DEBATE, Machine, Ran, World, project_file, text};

fn examples(page: &str) -> Vec<String> {
    let text = fs::read_to_string(project_file(page)).unwrap();
    let blocks = text.split("```sh\n").skip(1);
    blocks
        .map(|rest| rest.split("```").next().unwrap().replace("\\\n", ""))
        .collect()
}

/// Runs the first example on `page` that has `part` in it. What needs a forge or never ends is only parsed, below.
fn run(here: &Machine, page: &str, part: &str) -> Ran {
    let example = examples(page)
        .into_iter()
        .find(|example| example.contains(part))
        .unwrap();
    let lines = example
        .lines()
        .filter(|line| !line.contains("debate serve") && !line.contains(" --pr "));
    let script = format!(
        "debate() {{ '{DEBATE}' \"$@\"; }}\n{}",
        lines.collect::<Vec<_>>().join("\n")
    );
    here.with_real_path().tool("sh", &["-ec", &script])
}

#[test]
fn every_command_in_an_example_has_the_flags_that_it_is_given() {
    let world = World::new();
    let here = world.machine("here");
    let names = fs::read_dir(project_file("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    let pages = names
        .map(|name| format!("docs/{}", name.display()))
        .filter(|page| page.ends_with(".md"));
    let mut checked = 0;
    for page in pages.chain(["README.md", "skills/debate/SKILL.md"].map(str::to_owned)) {
        for line in examples(&page)
            .concat()
            .lines()
            .filter(|line| line.starts_with("debate "))
        {
            let words = shlex::split(line).unwrap();
            let arguments = words[1..]
                .iter()
                .map(String::as_str)
                .take_while(|word| !word.starts_with(['<', '>', '|']));
            // The help is printed only if all that comes before it is understood.
            here.ok(&arguments.chain(["--help"]).collect::<Vec<_>>());
            checked += 1;
        }
    }
    assert!(checked > 100, "{checked}");
}

#[test]
fn a_debate_goes_from_the_first_move_to_its_review_by_the_examples() {
    let world = World::new();
    let here = world.machine("here");
    run(&here, "docs/moves.md", "debate init").exits(0);
    assert_eq!(here.statuses("scheduler"), "1.1 agreed, 1.2 open");
    run(
        &here.with("AGENT_DEBATE_TIMEOUT", "0.01"),
        "README.md",
        "debate speak",
    )
    .exits(10)
    .says("as block 3");
    here.ok(&["ask", "scheduler", "codex", "--points"]);
    here.ok(&["answer", "scheduler", "Take the queue."]);
    here.ok(&[
        "decide",
        "scheduler",
        "codex",
        "A queue.\n\nWith one worker.",
    ]);
    run(&here, "README.md", "debate doc")
        .exits(0)
        .prints("**Decision:** A queue.")
        .prints("scheduler: valid");
    run(&here, "docs/review.md", "debate doc")
        .exits(0)
        .prints("## Conclusion");
    // A conclusion that was sent back must be revised before it can be approved.
    run(&here, "docs/review.md", "--request bob")
        .exits(2)
        .says("the debate is reopened");
    assert_eq!(
        here.each("scheduler", "body").pop().unwrap(),
        "Who gets the alert?"
    );
}

#[test]
fn a_turn_can_be_written_by_hand_as_the_protocol_says() {
    let world = World::new();
    let remote = world.remote("remote.git");
    let there = world.sharing("there", &remote);
    there.ok(&[
        "init",
        "queue-or-cron",
        "claude",
        "codex",
        "--mode=deliberate",
    ]);
    let raising = r#"{"move": "post", "points": [{"severity": "major", "title": "Runs overlap"}]}"#;
    there.ok(&["speak", "queue-or-cron", "claude", raising]);
    let here = world.machine("here").with("REMOTE", text(&remote));
    for setting in [
        ["user.name", "codex"],
        ["user.email", "codex@debate.invalid"],
    ] {
        here.git(&[&["config", "--global"], &setting[..]].concat());
    }
    run(&here, "docs/protocol.md", "git clone").exits(0);
    assert_eq!(there.statuses("queue-or-cron"), "1.1 agreed, 2.1 open");
}
