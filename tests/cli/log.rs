//! `debate log`, for people.

use crate::support::terminal::Terminal;
use crate::support::{DEBATE, World, text};

#[test]
fn the_log_shows_each_turn_and_the_state() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "Title", "a", "b", "The brief."]);
    here.ok(&[
        "post",
        "title",
        "a",
        "**Bold**\n\n- one\n- two\n- three\n- four",
    ]);
    here.ok(&[
        "summarize",
        "title",
        "b",
        "#3 a acceptance of #2\nState: converged",
    ]);
    let block = &here.blocks("title")[0];
    let (when, commit) = (
        block["ts"].as_str().unwrap().replace('T', " "),
        &block["commit"].as_str().unwrap()[..7],
    );
    let log = here.run(&["log", "title"]).prints(&format!(
        "#1 a post  {when}  {commit}  pinned\n│ Bold\n│ • one\n│ • two\n│ … 9 words in all; -p shows them\n"
    ));
    let log = log
        .prints("\n│ #3 a acceptance of #2\n│ State: converged\n")
        .stdout;
    assert!(
        log.ends_with("\nState: open, with summary 2 waiting for a's review.\n"),
        "{log}"
    );
    here.run(&["log", "title", "-p"]).prints("│ • four");
    let line = format!("{commit} #1 a post: Bold one two three four\n");
    for filter in [&["--from", "A", "--kind", "post"][..], &["--kind", "msg"]] {
        assert!(
            here.ok(&[&["log", "title", "--oneline"], filter].concat())
                .starts_with(&format!("{line}State: "))
        );
    }
    here.ok(&["init", "other", "c", "d", "Newer."]);
    here.run(&["log", "--oneline"])
        .prints("other #- c brief: Newer.")
        .prints("title #1 a post");
}

#[test]
fn control_characters_never_reach_a_terminal_or_the_log() {
    let world = World::new();
    let (here, hostile) = (
        world
            .machine("here")
            .with("NO_COLOR", "1")
            .with("PAGER", ""),
        "x\x1b]0;owned\x07\u{9b}2J\u{202e} &#27;[2J",
    );
    here.ok(&["init", &format!("t {}", "─".repeat(198)), "a", "b", hostile]);
    here.ok(&["summarize", "t", "a", hostile]);
    here.ok(&["accept", "t", "b", hostile]);
    let is_control = |c: char| "\x1b\x07\u{9b}\u{202e}".contains(c);
    for line in [
        "log t",
        "log t -p",
        "log t --oneline",
        "log",
        "review t",
        "search owned",
        "list --long",
        "show t",
        "doc t",
        "export t",
        "prompt t a",
        "show t --json",
    ] {
        let mut terminal = Terminal::start(&here, &line.split(' ').collect::<Vec<_>>());
        assert!(
            !terminal
                .sees(if line.starts_with("list") {
                    "…"
                } else {
                    "owned"
                })
                .exits(0)
                .screen()
                .contains(is_control),
            "{line}"
        );
    }
    assert!(!here.ok(&["log", "t", "-p"]).contains(is_control));
    assert!(
        !here
            .in_repository()
            .git(&["log", "--oneline", "debate/t"])
            .contains(is_control)
    );
    assert!(here.ok(&["show", "t"]).contains(hostile));
}

#[test]
fn a_terminal_gets_colour_and_a_pager_and_a_closed_pipe_is_quiet() {
    let world = World::new();
    let here = world.machine("here");
    here.ok(&["init", "t", "a", "b"]);
    here.feed(&["post", "t", "a"], "line\n".repeat(50_000).as_bytes())
        .exits(0);
    let pager = world.script("pager", "echo paged; head -n 3");
    Terminal::start(&here.with("PAGER", text(&pager)), &["log", "t", "-p"])
        .sees("paged")
        .sees("\x1b[36ma")
        .exits(0);
    Terminal::start(&here.with("PAGER", "no-such-pager"), &["log", "t", "-p"])
        .sees("State: open")
        .exits(0);
    let piped = here.tool(
        "sh",
        &[
            "-c",
            "{ \"$0\" log t -p; echo \"exit $?\" >&2; } | head -n 1",
            DEBATE,
        ],
    );
    assert_eq!(
        (piped.stdout.as_str(), piped.stderr.as_str()),
        ("t\n", "exit 0\n")
    );
}
