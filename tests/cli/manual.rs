//! The examples in the README and the manual, as they are printed there.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::support::{DEBATE, Machine, Ran, World, project_file, text};

fn pages() -> Vec<PathBuf> {
    let mut pages = Vec::from(
        [
            "README.md",
            "ARCHITECTURE.md",
            "CHANGELOG.md",
            "skills/debate/SKILL.md",
        ]
        .map(project_file),
    );
    for folder in ["docs", "docs/guides", "docs/reference"] {
        let files = fs::read_dir(project_file(folder))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        pages.extend(files.filter(|file| file.extension().is_some_and(|ending| ending == "md")));
    }
    pages
}

/// The text of each element that `is_wanted`.
fn texts(page: &Path, is_wanted: impl Fn(&Tag) -> bool) -> Vec<String> {
    let (mut texts, mut is_inside) = (Vec::new(), false);
    for event in Parser::new(&fs::read_to_string(page).unwrap()) {
        match event {
            Event::Start(tag) if is_wanted(&tag) => {
                texts.push(String::new());
                is_inside = true;
            }
            Event::Text(text) | Event::Code(text) if is_inside => {
                *texts.last_mut().unwrap() += &text
            }
            Event::End(TagEnd::CodeBlock | TagEnd::Heading(_)) => is_inside = false,
            _ => {}
        }
    }
    texts
}

pub fn code_blocks(page: &Path, language: &str) -> Vec<String> {
    texts(
        page,
        |tag| matches!(tag, Tag::CodeBlock(CodeBlockKind::Fenced(marked)) if **marked == *language),
    )
}

pub fn examples(page: impl AsRef<Path>) -> Vec<String> {
    let blocks = code_blocks(&project_file("").join(page), "sh");
    blocks
        .iter()
        .map(|block| block.replace("\\\n", ""))
        .collect()
}

/// Runs the first example on `page` that has `part` in it. A line that would call agents is only parsed, below.
fn run(here: &Machine, page: &str, part: &str) -> Ran {
    let example = examples(page)
        .into_iter()
        .find(|example| example.contains(part))
        .unwrap();
    let lines = example
        .lines()
        .filter(|line| !line.starts_with("debate run"));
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
    let mut checked = 0;
    for page in pages() {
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
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: String| {
        let kept = heading.to_lowercase().replace(' ', "-");
        kept.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    let (mut broken, mut checked) = (Vec::new(), 0);
    for page in pages() {
        for event in Parser::new(&fs::read_to_string(&page).unwrap()) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            let (file, heading) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let has_heading = || {
                texts(&target, |tag| matches!(tag, Tag::Heading { .. }))
                    .into_iter()
                    .any(|text| anchor(text) == heading)
            };
            let is_good = file.starts_with("https://")
                || target.exists() && (heading.is_empty() || has_heading());
            if !is_good {
                broken.push(format!("{}: {dest_url}", page.display()));
            }
            checked += 1;
        }
    }
    assert!(broken.is_empty() && checked > 100, "{broken:#?}");
}

#[test]
fn the_tutorial_leads_to_a_decision_and_a_review() {
    let world = World::new();
    let here = world.machine("here").with_real_path();
    for setting in [["user.name", "Test"], ["user.email", "test@debate.invalid"]] {
        here.git(&[&["config", "--global"], &setting[..]].concat());
    }
    let script = format!(
        "debate() {{ '{DEBATE}' \"$@\"; }}\n{}",
        examples("docs/tutorial.md").concat()
    );
    let ran = here
        .at(&project_file(""))
        .tool("sh", &["-ec", &script])
        .exits(0);
    let mut shown = code_blocks(&project_file("docs/tutorial.md"), "text");
    shown.extend(code_blocks(&project_file("README.md"), "text"));
    shown.extend(code_blocks(
        &project_file("docs/guides/review.md"),
        "markdown",
    ));
    assert_eq!(shown.len(), 6);
    for output in shown {
        assert!(
            ran.stdout.contains(&output),
            "{output}\nis not in:\n{}",
            ran.stdout
        );
    }
}

#[test]
fn a_debate_goes_from_the_first_move_to_its_review_by_the_examples() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["config", "user", "alice"]);
    run(&here, "docs/reference/moves.md", "debate init").exits(0);
    assert_eq!(here.statuses("scheduler"), "1.1 agreed, 1.2 open");
    let guide = "docs/guides/decide.md";
    run(&here, guide, "debate steer").exits(0);
    here.ok(&["ask", "scheduler", "claude", "--points"]);
    here.ok(&["answer", "scheduler", "Take the queue."]);
    here.ok(&["decide", "scheduler", "claude", "A queue."]);
    run(&here, guide, "debate doc")
        .exits(0)
        .prints("**Decision:** A queue.");
    run(&here, guide, "--approve").exits(0);
    run(&here, guide, "--request-changes").exits(0);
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
    run(&here, "docs/reference/protocol.md", "git clone").exits(0);
    assert_eq!(there.statuses("queue-or-cron"), "1.1 agreed, 2.1 open");
}
