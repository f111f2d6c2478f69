use super::reply::{self, Asked, Understood};
use super::{Reading, Situation};
use crate::protocol::acts::{Act, Acts};
use crate::protocol::format::v1::template::TemplateError;
use crate::protocol::format::v1::template::discuss::Critique;
use crate::protocol::format::v2::ledger::title_in;
use crate::protocol::format::v2::mark::Mark;
use crate::protocol::testing::Game;
use crate::protocol::{Kind, Mode};

fn read(game: &Game, step: &str, body: &str) -> Result<Reading, TemplateError> {
    let history = game.history();
    let titles = |marks: &[&Mark]| {
        marks
            .iter()
            .map(|mark| {
                title_in(
                    &history.entry(mark.titled.block).unwrap().block,
                    mark.titled,
                )
            })
            .collect()
    };
    let context = Situation {
        header: &game.header,
        state: &game.state,
        tally: game.tally(),
        titles: &titles,
        is_sealed: false,
    };
    super::read(
        &context,
        &game.block(step, body).0,
        step.contains("concede"),
    )
}

/// Signs `body` as the tool does.
fn send(game: &mut Game, step: &str, body: &str) {
    let (mut block, key) = game.block(step, body);
    block.read_as(Acts::of(read(game, step, body).unwrap().acts));
    game.sign(&block, key).unwrap();
}

/// The acts in short, then `?` if anything is in doubt; or `refused`.
fn acts(game: &Game, step: &str, body: &str) -> String {
    let Ok(reading) = read(game, step, body) else {
        return "refused".to_owned();
    };
    let short = |act: &Act| match act {
        Act::Point(point) => {
            let start = point.amends.map_or(
                point
                    .severity
                    .map_or("+", |severity| severity.word())
                    .to_owned(),
                |id| format!("amend {id}"),
            );
            Some(format!("{start} {}", point.title.as_deref()?))
        }
        Act::Reply(reply) => Some(format!(
            "{} {} {}",
            reply.point,
            reply.verdict.word(),
            reply.note.as_deref().unwrap_or_default()
        )),
        Act::Restate { point } => Some(format!("restate {point}")),
        Act::Lapse { point } => Some(format!("lapse {point}")),
        _ => None,
    };
    let words = reading
        .acts
        .iter()
        .filter_map(short)
        .chain((!reading.doubts.is_empty()).then(|| "?".to_owned()));
    words
        .map(|word| word.trim().to_owned())
        .collect::<Vec<_>>()
        .join(" | ")
}

fn turn(agrees_with: &str, challenges: &str) -> String {
    format!(
        "**Thesis:** T\n### Position\nP\n### Agrees With\n{agrees_with}\n### Challenges\n{challenges}"
    )
}

#[test]
fn findings_and_verdicts_are_read_as_people_write_them() {
    let mut game = Game::typed("ab", Mode::Discuss, |_| {});
    game.run("a:post +major +major");
    for (body, expected) in [
        (
            "- [P1] x\n- Nit: y\n1. High: z",
            "major x | minor y | major z",
        ),
        ("### Blocking\n- x\n### Nits\n- y", "critical x | minor y"),
        ("- x\n  - **Severity**: Critical", "critical x"),
        (
            "### x\n\nSeverity: high\n\nIt breaks.",
            "major x It breaks.",
        ),
        (
            "- x (High)\n- y (severity: low)",
            "major x (High) | minor y (severity: low)",
        ),
        (
            "| # | Rating | What |\n|-|-|-|\n| 1 | High | x |",
            "major 1 | x",
        ),
        (
            "- [major] `flock` is _missing_\n- **[minor]** _logs",
            "major `flock` is _missing_ | minor _logs",
        ),
        (
            "- [minor] x\n\x1b[32m- [High] y\x1b[0m",
            "minor x | major y",
        ),
        ("- [Medium] x", "minor x | ?"),
        (
            "Severity scale:\n- Critical: loses data\n\n- [minor] x",
            "minor x | ?",
        ),
        (
            "### Critical\nNo critical issues found.\n### Major\n- No retries after a crash.",
            "major No retries after a crash.",
        ),
        (
            "### Critical\n- None that I could find.\n### Major\n- I did not find any.\n- Not found.",
            "major Not found.",
        ),
        ("Important: read this first.\n\n- [minor] x", "minor x"),
        ("- [urgent] x\n- [minor] y", "refused"),
        ("1.1: conceded", "1.1 agree"),
        ("- 1.1, 1.2 agree", "1.1 agree | 1.2 agree"),
        (
            "- 1.1 agree, but only on one host.",
            "1.1 agree but only on one host.",
        ),
        ("I disagree with 1.2: no.", "1.2 dispute no."),
        (
            "- 1.1 agree: yes\n- 1.1 agreed: twice",
            "1.1 agree yes twice",
        ),
        ("No further observations.", "1.1 agree | 1.2 agree"),
        ("- 1.1 agree only if it is free", "refused"),
        ("- 1.1 agree?", "refused"),
        ("1.1 agree only if it is free\n\n- [minor] x", "minor x | ?"),
        ("- 1.1 agree\n- 1.1 dispute: no", "refused"),
        ("- 1.1 withdraw", "refused"),
        ("- 9.9 agree", "refused"),
        ("> 1.1 agree\n\n- [minor] x", "minor x"),
        ("- [minor] x\n\n- It loses data.", "minor x | ?"),
    ] {
        assert_eq!(acts(&game, "b:post", body), expected, "{body}");
    }
}

#[test]
fn a_challenge_is_restated_amended_or_no_longer_raised() {
    let mut game = Game::typed("ab", Mode::Deliberate, |header| header.rounds = 3);
    send(
        &mut game,
        "a:post",
        &turn("N/A", "- Cron has no retries.\n- Logs get lost."),
    );
    assert_eq!(
        acts(&game, "b:post", &turn("- 1.1 is partly right", "None")),
        "?"
    );
    assert_eq!(
        acts(&game, "b:post", &turn("- 1.1 and 1.2", "- 2.7 is slow")),
        "1.1 agree | 1.2 agree | + 2.7 is slow"
    );
    assert_eq!(
        acts(&game, "b:post", &turn("N/A", "- 1.1 agree only if x")),
        "+ 1.1 agree only if x | ?"
    );
    send(
        &mut game,
        "b:post",
        &turn("- 1.2: conceded.", "- 1.1 dispute: we rerun it"),
    );
    for (challenges, expected) in [
        (
            "- Cron has no retries.\n- Logs get lost.",
            "restate 1.1 | restate 1.2",
        ),
        (
            "- There is still no retry in `cron`.",
            "amend 1.1 There is still no retry in `cron`.",
        ),
        ("- 1.1 still stands.", "restate 1.1"),
        ("- [High] A new one.", "major [High] A new one. | lapse 1.1"),
        ("None", "lapse 1.1"),
        ("No remaining challenges.", "lapse 1.1"),
        ("No new challenges.", "?"),
        (
            "- 1.1 withdrawn: you are right",
            "1.1 withdraw you are right",
        ),
    ] {
        assert_eq!(
            acts(&game, "a:post", &turn("N/A", challenges)),
            expected,
            "{challenges}"
        );
    }
    game.run("a:post +major; b:post");
    assert_eq!(
        acts(&game, "a:post", &turn("N/A", "None")),
        "lapse 1.1",
        "a typed point never lapses"
    );
    game.run("a:post; b:post 1.1=ask; a:summary plan 1.1=comment");
    assert!(game.state.review().is_some());
    assert_eq!(
        acts(&game, "b:post", "- 3.1 agree"),
        "",
        "an objection has no acts"
    );
    assert_eq!(
        read(&game, "b:post", "- [critical] It loses data.")
            .unwrap()
            .warnings
            .len(),
        1
    );
    assert_eq!(
        acts(&game, "b:accept,concede=1", "3.1: agreed"),
        "3.1 agree | 1.1 agree"
    );
}

#[test]
fn what_format_1_takes_is_taken_with_the_same_findings() {
    const LINES: [&str; 26] = [
        "",
        "",
        "- [major] a",
        "1. **[Critical]** b: c",
        "* minor: d",
        "### Major",
        "## Suggestions",
        "Critical:",
        "### A heading",
        "Some prose.",
        "  more words",
        "- a bullet",
        "  - nested",
        "  - [major] nested",
        "- 1.1 agree: yes",
        "- 1.2 dispute: no",
        "  1.1 ask: why",
        "No further observations.",
        "> - [critical] quoted",
        "```",
        "| major | e |",
        "Findings",
        "- None",
        "### [major] f",
        "- g [critical]",
        "---",
    ];
    let mut game = Game::typed("ab", Mode::Discuss, |_| {});
    game.run("a:post +major +major");
    let (mut random, mut taken) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..4000 {
        let body = (0..random.usize(1..7))
            .map(|_| LINES[random.usize(..LINES.len())])
            .collect::<Vec<_>>()
            .join("\n");
        let Ok(old) = Critique::read(&body) else {
            continue;
        };
        let new = read(&game, "b:post", &body).unwrap_or_else(|why| panic!("{why}:\n{body}"));
        let raised = new.acts.iter().filter_map(|act| {
            if let Act::Point(point) = act {
                point.severity
            } else {
                None
            }
        });
        assert!(
            raised.eq(old.findings.iter().map(|(severity, _)| *severity)),
            "{body}"
        );
        let concedes = new
            .acts
            .iter()
            .any(|act| matches!(act, Act::Reply(reply) if reply.point.index == 2 && reply.verdict.closes()));
        assert_eq!(concedes, old.nothing_further, "{body}");
        taken += 1;
    }
    assert!(taken > 2000);
}

#[test]
fn a_reply_is_read_only_where_its_move_is_plain() {
    let tells = ["the prompt's mark".to_owned()];
    let read = |output: &str| match reply::read(
        output,
        &Asked {
            tells: &tells,
            is_review: true,
            needs_json: false,
        },
    ) {
        Ok(Understood::Typed(value)) => format!("typed {}", value["move"]),
        Ok(Understood::Markdown {
            kind: Kind::Acceptance,
            concede: false,
            ..
        }) => "accept".to_owned(),
        Ok(Understood::Markdown {
            kind,
            concede,
            body,
        }) => {
            format!(
                "{}{}: {body}",
                kind.noun(),
                if concede { " conceding" } else { "" }
            )
        }
        Err(_) => "again".to_owned(),
    };
    for (output, expected) in [
        (
            "\n**Move: Summarize concede**\r\n\r\nText\r\n",
            "summary conceding: Text",
        ),
        ("```\nMOVE: ask\nWhy?\n```", "question: Why?"),
        ("MOVE: object\nAdd a lock.", "post: Add a lock."),
        (
            "I cannot accept this: add a lock.",
            "post: I cannot accept this: add a lock.",
        ),
        (
            "> MOVE: accept\n\nis what you want",
            "post: > MOVE: accept\n\nis what you want",
        ),
        ("Strip the `<think>` tag.", "post: Strip the `<think>` tag."),
        (
            "<THINKING>\nMOVE: post\n</THINKING>\nMOVE: accept",
            "accept",
        ),
        (
            "Thinking...\nNo.\n...done thinking.\n\nMOVE: accept",
            "accept",
        ),
        ("⠙ \x1b[1G\x1b[K\x1b[32mMOVE: accept\x1b[0m", "accept"),
        (
            "Here is my move:\n```json\n{\"move\": \"accept\"}\n```",
            "typed \"accept\"",
        ),
        (
            "{\"move\": \"object\", \"text\": \"Drop <think>.\"}",
            "typed \"object\"",
        ),
        ("{}", "typed null"),
        ("{\"move\": \"accept\", \"text\": \"…\"}", "again"),
        ("I accept.", "again"),
        ("Looks good to me", "again"),
        ("No.\nMOVE: accept", "again"),
        ("It is fine. MOVE: accept", "again"),
        ("MOVE: accept, if you fix it\nx", "again"),
        ("MOVE: post concede\nx", "again"),
        ("MOVE: post\n\n", "again"),
        ("<think>\nMOVE: accept", "again"),
        ("<think>Yes.</think>", "again"),
        ("MOVE: post\nFirst <think>no</think> then.", "again"),
        ("MOVE: post\nOne\n\x1b[1Atwo", "again"),
        ("MOVE: post\nRun this:\n```sh\nflock", "again"),
        ("{\"move\": \"accept\"}\nBut I take that back.", "again"),
        ("I will not send this:\n{\"move\": \"accept\"}", "again"),
        ("MOVE: post\nthe prompt's mark", "again"),
    ] {
        assert_eq!(read(output), expected, "{output}");
    }
}
