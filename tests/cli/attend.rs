//! `run` and `attend`, with scripted agents.

use std::fs;

use crate::support::scripted::{agent, prompts, says, seat};
use crate::support::terminal::Terminal;
use crate::support::{DEBATE, Running, SUMMARY, World, eventually, text, turn};

const ACCEPT: &str = "echo MOVE: accept";
const SUMMARIZE: &str = "echo MOVE: summarize; echo Cron.";

#[test]
fn run_holds_a_deliberate_debate_to_the_document() {
    let world = World::new();
    let here = world.machine("here");
    let (calm, summary) = (
        says(&turn("Cron.", "None")),
        says(&format!("MOVE: summarize\n{SUMMARY}")),
    );
    let (a, b) = (
        seat(&world, "a", &[&calm, &calm, &summary]),
        seat(
            &world,
            "b",
            &[&says(&turn("Queue.", "- No retries.")), &calm, ACCEPT],
        ),
    );
    let ran = here
        .feed(
            &["run", &a, &b],
            b"Should we use a queue or cron?\n\nThey overlap.",
        )
        .exits(0);
    let ran = ran.says("at most 3 rounds").says("╭─ #2 b post").says(
        "── Round 1\n   agreed: nothing\n   disputed: nothing\n   unanswered (1): No retries",
    );
    ran.prints("_Reviewed and accepted by b._")
        .prints("6 calls, no cost reported.")
        .says(here.ok(&["latest"]).trim());
    let slug = here.json(&["latest"])["slug"].as_str().unwrap().to_owned();
    assert!(
        slug.starts_with("queue-or-cron-")
            && here
                .blocks(&slug)
                .iter()
                .all(|block| block["attrs"]["agent"] == "cmd")
    );
    assert!(prompts(&world, "b").iter().all(|prompt| {
        [
            "They overlap.",
            "You are read-only",
            "Do not use the web",
            "and nothing else",
        ]
        .iter()
        .all(|part| prompt.contains(part))
    }));
}

#[test]
fn a_failure_never_becomes_a_turn_and_the_other_side_sees_why() {
    for (step, cause) in [
        ("echo Boom >&2; exit 1", "Boom"),
        ("echo A fine reply.; exit 1", "exit status: 1"),
        ("echo 'Error: quota exceeded'", "quota exceeded"),
        (
            "echo \"You've hit your usage limit.\"; exit 1",
            "usage limit",
        ),
        ("true", "empty"),
        ("kill -9 $$", "signal"),
        ("printf '\\351'", "not UTF-8"),
        ("cat /dev/zero", "32 MiB"),
        ("echo MOVE: accept", "two replies were refused"),
    ] {
        let world = World::new();
        let (a, b, _) = world.pair();
        a.run(&["attend", "t", "a", "--agent", &agent(&world, "a", &[step])])
            .exits(5)
            .says(cause);
        assert_eq!(b.each("t", "type"), ["msg", "msg", "note"]);
        b.run(&["wait", "t", "b", "--timeout", "0.1"])
            .exits(10)
            .says("a is silent")
            .says(cause);
    }
}

#[test]
fn a_rate_limit_is_retried_and_a_malformed_reply_is_asked_for_again_once() {
    let world = World::new();
    let here = world.machine("here");
    let limited = "echo 429 Too Many Requests >&2; exit 1";
    let (a, b) = (
        seat(
            &world,
            "a",
            &[limited, limited, "echo MOVE: agree; echo Odd.", SUMMARIZE],
        ),
        seat(&world, "b", &["echo Add a lock.", limited]),
    );
    let ran = here
        .run(&[
            "run",
            "Q?",
            "--topic=t",
            "--mode=free",
            "--retry-after=0.01,0.02",
            "--retries=2",
            &a,
            &b,
        ])
        .exits(5);
    ran.says("tried again in 0.02 s")
        .says("│ Odd.")
        .says("429")
        .says("debate run --resume t");
    assert_eq!(
        here.each("t", "type"),
        ["summary", "msg", "summary", "note"]
    );
    assert!(
        prompts(&world, "a")[3].contains("\"agree\" is not a move")
            && prompts(&world, "b").len() == 4
    );
}

#[test]
fn a_call_is_ended_with_its_children_and_a_noisy_agent_cannot_deadlock() {
    let world = World::new();
    let here = world.machine("here");
    let beats = world.write("beats", "");
    let slow = seat(
        &world,
        "b",
        &[&format!(
            "while sleep 0.02; do echo >> {}; done & wait",
            text(&beats)
        )],
    );
    let noisy = world.script("noisy", "x=0123456789; for _ in 1 2 3 4; do x=$x$x$x$x$x$x$x$x$x$x; done; x=$x$x$x$x$x$x$x$x$x$x; echo $x$x >&2; echo $x$x; cat > /dev/null");
    let question = world.write("question", "Long? ".repeat(50_000));
    here.run(&[
        "run",
        "-F",
        text(&question),
        "--mode=free",
        &format!("--seat=a=cmd:{}", text(&noisy)),
        &slow,
    ])
    .exits(5)
    .says("1 MiB");
    here.run(&[
        "run",
        "Q?",
        "--mode=free",
        "--call-timeout=2",
        &slow,
        "--against=a",
    ])
    .exits(5)
    .says("no reply within 2 s");
    let before = fs::read(&beats).unwrap();
    assert!(!before.is_empty(), "the agent's own child never ran");
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert_eq!(
        fs::read(&beats).unwrap(),
        before,
        "the agent's own child is still running"
    );
}

#[test]
fn under_nohup_a_hang_up_does_not_end_the_seat() {
    let world = World::new();
    let (a, b, _) = world.pair();
    let line = [
        "-c",
        "trap '' HUP; exec \"$0\" attend t b --agent \"$1\"",
        DEBATE,
        &agent(&world, "b", &[ACCEPT]),
    ];
    let attending = Running::start(&mut b.command("sh", &line), b"");
    eventually("the banner appeared", || {
        attending.stderr().contains("transcript")
    });
    attending.signal(libc::SIGHUP);
    a.ok(&["summarize", "t", "a", "Cron."]);
    attending.finish().exits(0).prints("accepted by b");
}

#[test]
fn a_resume_pays_for_no_turn_twice() {
    let world = World::new();
    let here = world.machine("here");
    let key = here.key("b");
    // The reply arrives, and then cannot be signed.
    let hide_key = format!("mv {0} {0}.away; mkdir {0}; echo Paid for.", text(&key));
    let (a, b) = (
        seat(&world, "a", &["echo First.", "sleep 600", SUMMARIZE]),
        seat(&world, "b", &[&hide_key, ACCEPT]),
    );
    here.run(&["run", "Q?", "--topic=t", "--mode=free", &a, &b])
        .exits(2);
    fs::remove_dir(&key)
        .and_then(|()| fs::rename(key.with_extension("away"), &key))
        .unwrap();
    let resumed = here.start(&["run", "--resume", "t"]);
    eventually("a was called again", || prompts(&world, "a").len() == 2);
    here.run(&["attend", "t", "a", "--agent", "cmd:cat"])
        .exits(2)
        .says("already fills the seat");
    resumed.signal(libc::SIGINT);
    resumed.finish().exits(130).says("debate run --resume t");
    here.ok(&["run", "--resume", here.ok(&["path", "t"]).trim()]);
    assert_eq!(
        here.each("t", "body")[..3],
        ["First.", "Paid for.", "Cron."]
    );
    assert_eq!(prompts(&world, "b").len(), 2);
}

#[test]
fn a_log_from_another_tool_can_be_resumed() {
    let world = World::new();
    let (here, log) = (
        world.machine("here"),
        crate::support::project_file("tests/inputs/logs/no-front-matter.md"),
    );
    here.run(&["run", "--resume", text(&log)])
        .exits(2)
        .says("--seat");
    let seats = [
        seat(&world, "author", &[SUMMARIZE]),
        seat(&world, "reviewer", &[ACCEPT]),
    ];
    for _ in 0..2 {
        here.run(&["run", "--resume", text(&log), &seats[0], &seats[1]])
            .exits(0)
            .prints("accepted by reviewer");
    }
    assert_eq!(prompts(&world, "author").len(), 1);
}

#[test]
fn sealed_openings_are_called_at_once_and_a_tie_goes_to_the_user() {
    let world = World::new();
    let here = world.machine("here");
    let meets = |other: &str, reply: &str| {
        format!(
            "until [ -e {}.0 ]; do sleep 0.05; done; {}",
            text(&world.path(&format!("agents/{other}"))),
            says(reply)
        )
    };
    let a = seat(
        &world,
        "a",
        &[
            &meets("b", "- [major] ALPHA"),
            &says("- 4.1 dispute: no"),
            &says("MOVE: summarize\nThey differ."),
        ],
    );
    let b = seat(
        &world,
        "b",
        &[
            &meets("a", "- [major] BETA"),
            &says("- 3.1 dispute: no"),
            ACCEPT,
        ],
    );
    here.run(&[
        "run",
        "Q?",
        "--topic=t",
        "--mode=discuss",
        "--rounds=2",
        &a,
        &b,
    ])
    .exits(20)
    .says("debate resolve t");
    assert!(
        !prompts(&world, "b")[0].contains("ALPHA") && prompts(&world, "b")[1].contains("ALPHA")
    );
    let mut terminal = Terminal::start(&here, &["run", "--resume", "t"]);
    terminal
        .sees("Your name")
        .types("")
        .sees("How do you want to go on?")
        .types("1")
        .sees("ALPHA")
        .types("1")
        .sees("BETA")
        .types("6")
        .sees("Anything to add?")
        .types("");
    terminal
        .sees("Was this debate useful?")
        .types("yes")
        .exits(0);
    here.run(&["doc", "t"])
        .prints("sided with a")
        .prints("## Unresolved\n\n- **4.1 (b, major)**: BETA");
    assert_eq!(
        here.blocks("t").last().unwrap()["attrs"]["kind"],
        "feedback"
    );
}

#[test]
fn attend_waits_out_a_question_and_stays_to_revise() {
    let world = World::new();
    let (a, b, _) = world.pair();
    let author = agent(
        &world,
        "a",
        &[
            "echo MOVE: ask; echo Budget?",
            SUMMARIZE,
            "echo MOVE: summarize; echo Hourly.",
        ],
    );
    let attending = [
        a.start(&["attend", "t", "a", "--stay", "--agent", &author]),
        b.start(&[
            "attend",
            "t",
            "b",
            "--stay",
            "--agent",
            &agent(&world, "b", &[ACCEPT]),
        ]),
    ];
    let reaches =
        |blocks: usize| eventually("the debate moved on", || b.blocks("t").len() == blocks);
    reaches(3);
    b.ok(&["answer", "t", "None."]);
    reaches(6);
    b.ok(&["review", "t", "--as", "b", "--request", "ann"]);
    b.ok(&[
        "review",
        "t",
        "--as",
        "ann",
        "--request-changes",
        "--line=1",
        "-m",
        "More often.",
    ]);
    reaches(10);
    b.run(&["doc", "t"]).prints("Hourly.");
    assert!(
        prompts(&world, "a")[2].contains("> Cron.\n\nMore often.")
            && attending.iter().all(|seat| seat.is_running())
    );
}

#[test]
fn on_a_terminal_the_user_sharpens_answers_and_goes_on_without_a_seat() {
    let world = World::new();
    let here = world.machine("here");
    world.write("here/README.md", "A scheduler.");
    here.git(&["init", "--quiet"]);
    here.git(&["add", "README.md"]);
    let a = seat(
        &world,
        "a",
        &[
            "echo Thinking aloud; until [ -e \"$HOME/seen\" ]; do sleep 0.05; done; echo and on.",
            "echo MOVE: ask; echo Budget?",
            "echo MOVE: decide; echo Cron.",
        ],
    );
    let mut terminal = Terminal::start(
        &here,
        &[
            "run",
            "Cron?",
            "--topic=t",
            "--mode=free",
            &a,
            &seat(&world, "b", &["exit 1"]),
        ],
    );
    terminal
        .sees("short question")
        .types("For exports.")
        .sees("500 words")
        .types("n")
        .sees("Your name")
        .types("")
        .sees("a is thinking")
        .sees("┆ Thinking aloud");
    world.write("here/seen", "");
    terminal
        .sees("4) Stop")
        .types("2")
        .sees("3) Go on without b")
        .types("3")
        .sees("Your answer:")
        .types("None.")
        .sees("useful?")
        .types("")
        .exits(0);
    here.run(&["doc", "t"])
        .prints("Cron?\n\nFor exports.\n\n## Conclusion")
        .prints("without b");
    assert_eq!(prompts(&world, "b").len(), 2);
}

#[test]
fn a_missing_program_gets_a_fix_or_a_labelled_stand_in() {
    let world = World::new();
    let here = world.machine("here");
    let a = seat(&world, "a", &[SUMMARIZE]);
    here.run(&["run", "Q?"])
        .exits(5)
        .says("npm install -g @anthropic-ai/claude-code")
        .says("--stand-in");
    here.run(&["run", "Q?", &a, "--seat=codex"])
        .exits(5)
        .says("npm install -g @openai/codex");
    assert_eq!(here.ok(&["list"]), "");
    here.ok(&[
        "run",
        "Q?",
        "--topic=t",
        "--mode=free",
        &a,
        "--seat=codex",
        "--stand-in",
        &agent(&world, "other", &[ACCEPT]),
    ]);
    assert!(prompts(&world, "other")[0].contains("Argue the opposing view"));
    for line in [
        "log t --oneline",
        "doc t",
        "review t",
        "export t --format html",
        "export t --format deliberation",
        "show t --json",
        "list --long",
    ] {
        here.run(&line.split(' ').collect::<Vec<_>>())
            .prints("stand-in");
    }
}

#[test]
fn runaway_loops_end() {
    let world = World::new();
    let here = world.machine("here");
    let (a, b) = (
        seat(&world, "a", &["echo a $n"]),
        seat(&world, "b", &["echo b $n"]),
    );
    here.run(&["run", "Q?", "--topic=t", "--mode=free", &a, &b])
        .exits(5)
        .says("20 turns");
    here.run(&["run", "--resume=t", "--max-turns=3"])
        .exits(5)
        .says("debate run --resume t --max-turns 3");
    assert_eq!(
        here.each("t", "type")
            .iter()
            .filter(|kind| *kind == "msg")
            .count(),
        23
    );
    // An older Claude Code, which lacks --safe-mode and adds up its cost over a session.
    let lines = "case \"$*\" in *--safe-mode*) echo \"error: unknown option '--safe-mode'\" >&2; exit 1 ;; *'--setting-sources user'*) ;; *) exit 9 ;; esac
        n=1; while [ -e \"$0.$n\" ]; do n=$((n + 1)); done; cat > \"$0.$n\"
        echo '{\"is_error\":false,\"result\":\"Go on.\",\"session_id\":\"0199a213-81c0-7800-8aa1-bbab2a035a53\",\"total_cost_usd\":'$n'}'";
    world.script("bin/claude", lines);
    here.run(&[
        "run",
        "Q?",
        "--topic=costly",
        "--mode=free",
        "--seat=claude",
        &b,
        "--max-cost=2.5",
    ])
    .exits(5)
    .says("$3.00 is spent");
    assert_eq!(here.blocks("costly")[4]["attrs"]["cost"], "1.0000");
}

#[test]
fn a_bad_model_or_effort_is_refused_before_a_process_starts() {
    let world = World::new();
    let (here, a) = (world.machine("here"), seat(&world, "a", &[SUMMARIZE]));
    for option in [
        "--model=--yolo",
        "--model=a b",
        "--model=a=x;y",
        "--model=",
        "--model=c=x",
        "--effort=extreme",
        "--seat=gpt",
        "--attach=missing",
        "--dir=missing",
    ] {
        here.run(&["run", "Q?", &a, "--against=b", option]).exits(2);
    }
    assert!(prompts(&world, "a").is_empty() && here.ok(&["list"]).is_empty());
}

#[test]
fn agents_get_only_the_reach_and_the_text_that_they_should() {
    let world = World::new();
    let (here, token) = (world.machine("here"), format!("ghp_{}", "a1B2c3".repeat(6)));
    let a = seat(
        &world,
        "a",
        &[&format!(
            "echo MOVE: summarize; echo in $PWD with * and {token}"
        )],
    );
    let b = seat(&world, "b", &[ACCEPT]);
    let attached = world.write("spec.txt", "ATTACHED CONTENTS");
    here.ok(&[
        "run",
        &format!("Is {token} fine?"),
        "--topic=t",
        "--mode=free",
        "--web",
        "--attach",
        text(&attached),
        &a,
        &b,
    ]);
    let (reply, prompt) = (&here.each("t", "body")[0], &prompts(&world, "a")[0]);
    assert!(
        reply.contains("/.cache/debate/seats/") && reply.ends_with("with * and [redacted]"),
        "{reply}"
    );
    assert!(
        prompt.contains(text(&attached))
            && !prompt.contains("ATTACHED")
            && prompt.contains("Cite your sources")
    );

    world.write("here/.env", "");
    world.write(
        "here/AGENTS.md",
        format!("Key: {token}\n{}", "guide ".repeat(900)),
    );
    world.write("here/README.md", format!("{}LINE61", "readme\n".repeat(60)));
    world.write("here/Cargo.toml", "[dependencies]\nserde = \"1\"");
    here.git(&["init", "--quiet"]);
    here.git(&["add", "AGENTS.md", "README.md", "Cargo.toml"]);
    here.run(&["run", "Q?", "--topic=c", "--mode=free", "--context", &a, &b])
        .exits(0)
        .says("your home directory")
        .says(".env");
    let brief = here.json(&["show", "c"])["brief"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(
        (490..=501).contains(&brief.split_whitespace().count())
            && brief.contains("serde")
            && brief.contains("readme")
            && !brief.contains("LINE61"),
        "{brief}"
    );
    assert!(
        !(here.ok(&["show", "t"]) + &here.ok(&["show", "c"]) + &prompts(&world, "b").concat())
            .contains("ghp_")
    );
}
