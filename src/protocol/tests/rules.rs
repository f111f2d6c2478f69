//! Each row of the rules, and a search for states that cannot go on.

use proptest::prelude::*;

use crate::protocol::testing::{Game, key_of, seeded};
use crate::protocol::{Mode, limits};

/// Each row is a script and its result: whose turn it is, an outcome, or `!` and the rule that the last step breaks.
fn check(game: &Game, rows: &[(&str, &str)]) {
    for (script, expected) in rows {
        assert_eq!(game.clone().play(script), *expected, "{script}");
    }
}

#[test]
fn briefs_and_posts() {
    check(
        &Game::free("abc"),
        &[
            ("", "a"),
            ("b:brief", "b"),
            ("b:brief a:brief", "!brief"),
            ("a:post b:brief", "!brief"),
            ("a:summary b:brief", "!brief"),
            ("a:question b:brief", "user"),
            ("a:post", "b"),
            ("a:post b:post c:post", "a"),
            ("b:post", "!out-of-turn"),
            ("a:post a:post", "!out-of-turn"),
            ("x:post", "!outsider"),
            ("a:post,without=ts", "!format"),
            ("a:post,unknown=kept", "b"),
            ("a:closing c:post", "a"),
            ("a:summary b:accept c:accept b:post", "c"),
        ],
    );
}

#[test]
fn summaries_and_acceptances() {
    check(
        &Game::free("abc"),
        &[
            ("a:summary", "b reviews"),
            ("b:summary", "!out-of-turn"),
            ("a:post b:summary c:accept", "a reviews"),
            ("a:summary b:accept c:accept", "consensus"),
            ("a:summary b:summary", "!summary"),
            ("a:summary a:accept", "!acceptance"),
            ("a:summary c:accept", "!out-of-turn"),
            ("a:summary b:accept b:accept", "!out-of-turn"),
            ("a:summary b:accept,summary=2", "!acceptance"),
            ("a:summary b:accept,summary=01", "!format"),
            ("a:accept", "!acceptance"),
            ("a:summary b:accept c:post", "a"),
            ("a:summary b:accept c:post a:summary", "b reviews"),
            ("a:summary b:post b:accept,summary=1", "!acceptance"),
            ("a:summary c:post", "!out-of-turn"),
            ("a:summary b:accept c:accept a:summary", "!ended"),
        ],
    );
}

#[test]
fn decisions() {
    check(
        &Game::free("abc"),
        &[
            ("a:decision", "!decision"),
            ("a:post b:decision", "!decision"),
            ("a:post b:post c:decision", "decided"),
            ("a:post b:post a:decision", "!out-of-turn"),
            ("a:post b:post c:summary a:decision", "!decision"),
            ("a:post b:post c:summary a:post c:decision", "!decision"),
            ("a:post b:post c:decision a:post b:decision", "!decision"),
            ("b:question c:answer a:decision", "user-resolved"),
            ("b:question c:answer b:note a:decision", "user-resolved"),
            ("b:question c:answer a:post b:decision", "!decision"),
            ("b:question c:answer,rounds=1 a:decision", "!decision"),
            (
                "a:post b:post c:question c:answer c:decision",
                "user-resolved",
            ),
            (
                "a:question a:answer,drop=b a:question a:answer,drop=c a:question a:answer a:decision",
                "unresolved",
            ),
        ],
    );
}

#[test]
fn questions_and_answers() {
    check(
        &Game::free("abc"),
        &[
            ("c:question", "user"),
            ("c:question,id=q9", "!question"),
            ("c:question,to=b", "!question"),
            ("c:question a:question", "!question-open"),
            ("c:question a:post", "!question-open"),
            ("c:question a:summary", "!question-open"),
            ("a:summary c:question b:accept", "!question-open"),
            ("a:post b:post c:question c:decision", "!question-open"),
            ("a:summary c:question a:answer", "b reviews"),
            ("a:answer", "!answer"),
            ("c:question a:answer,to=q2", "!answer"),
            ("c:question a:answer,from=a", "!answer"),
            ("c:question x:answer", "!outsider"),
            ("a:invitation,guest=g c:question g:answer", "a"),
            ("a:closing a:question", "!ended"),
            ("c:question b:closing a:post", "b"),
        ],
    );
    let with_user = Game::new("ab", Mode::Free, |header| {
        header.user = Some("u".into());
        header.keys.push(("u".into(), key_of("u")));
    });
    check(
        &with_user,
        &[
            ("a:question a:answer", "!answer"),
            ("a:question u:answer", "a"),
            ("a:question u:answer,signed=x", "!wrong-key"),
        ],
    );
}

#[test]
fn dropped_seats() {
    check(
        &Game::free("abc"),
        &[
            ("a:question b:answer,drop=a", "b"),
            ("a:question a:answer,drop=b a:post", "c"),
            ("a:question a:answer,drop=x", "!answer"),
            ("a:question a:answer,drop=b b:question", "!dropped"),
            ("a:question a:answer,drop=b b:closing", "!dropped"),
            ("a:question a:answer,drop=b b:note", "a"),
            ("a:question a:answer,drop=b a:post c:decision", "decided"),
            (
                "a:question a:answer,drop=b a:summary c:accept",
                "unresolved",
            ),
            (
                "a:question a:answer,drop=b a:summary c:accept b:post c:post a:post",
                "b",
            ),
            ("a:summary b:accept a:question a:answer,drop=c", "a"),
            (
                "a:question a:answer,drop=b a:question a:answer,drop=c a:summary",
                "!summary",
            ),
            (
                "a:question a:answer,drop=b a:question a:answer,drop=c a:question a:answer,drop=a",
                "!answer",
            ),
        ],
    );
}

#[test]
fn guests_and_reviews() {
    let mut game = Game::free("ab");
    game.play("a:invitation,guest=g a:post b:summary");
    check(
        &game,
        &[
            ("g:review,verdict=approve", "!review"),
            ("g:post", "!outsider"),
            ("g:invitation,guest=h", "!outsider"),
            ("b:invitation,guest=g", "!invitation"),
            ("b:invitation,guest=user", "!invitation"),
            ("g:closing", "closed"),
            ("a:accept g:closing", "!ended"),
            ("a:accept g:post", "!outsider"),
            (
                "a:accept g:review,verdict=approve g:review,verdict=comment",
                "consensus",
            ),
            ("a:accept g:review,verdict=changes", "b"),
            ("a:accept g:review,verdict=maybe", "!review"),
            ("a:accept g:review,verdict=approve,on=2", "!review"),
            ("a:accept a:review,verdict=approve", "!review"),
            ("a:accept x:review,verdict=approve", "!outsider"),
        ],
    );
    game.play("a:accept g:review,verdict=approve g:review,verdict=changes b:summary a:accept");
    assert!(game.state.conclusion.unwrap().approved_by.is_empty());
}

#[test]
fn keys() {
    check(
        &Game::free("abc"),
        &[
            ("a:post,signed=x", "!wrong-key"),
            ("a:post b:post,signed=x c:post a:post b:post", "!wrong-key"),
            ("a:post b:post,signed=a", "!wrong-key"),
            ("a:key-change,new=n a:post", "!wrong-key"),
            ("a:key-change,new=n a:post,signed=n", "b"),
            ("a:key-change,new=n,signed=n", "!wrong-key"),
            ("b:note a:key-change,new=b", "!wrong-key"),
            (
                "a:key-change,new=n a:post,signed=n b:post,signed=a",
                "!wrong-key",
            ),
            ("a:key-change", "!format"),
            ("a:invitation,guest=g,key=k g:note", "!wrong-key"),
            ("a:invitation,guest=g,key=k g:note,signed=k", "a"),
            ("a:invitation,guest=g,key=a", "!wrong-key"),
            ("a:closing c:note c:key-change,new=n", "closed"),
        ],
    );
}

#[test]
fn a_full_debate_takes_only_a_closing() {
    let (mut most_blocks, mut most_bytes) = (Game::free("ab"), Game::free("ab"));
    most_blocks.state.blocks = limits::BLOCKS - 1;
    most_bytes.state.bytes = limits::TRANSCRIPT_BYTES - 70;
    for game in [most_blocks, most_bytes] {
        check(
            &game,
            &[
                ("a:post", "b"),
                ("a:post b:post", "!limit"),
                ("a:post b:closing", "closed"),
                ("a:post b:closing a:post", "!limit"),
            ],
        );
    }
}

#[test]
fn rounds_and_outcomes() {
    for mode in [Mode::Deliberate, Mode::Discuss] {
        for (seats, others) in [("ab", "b"), ("abc", "bc")] {
            let each = |step: &str| {
                others
                    .chars()
                    .map(|seat| format!("{seat}:{step} "))
                    .collect::<String>()
            };
            let (calm, heated, accept) = (
                format!("a:post {}", each("post")),
                format!("a:post {}", each("post,open=1")),
                each("accept"),
            );
            let objections = "a:summary b:post ".repeat(5);
            let rows = [
                ("a:post,without=open".to_owned(), "!format"),
                (format!("{calm} a:summary"), "!rounds"),
                (format!("{calm} {calm} a:decision"), "!decision"),
                (format!("{calm} {calm} a:summary {accept}"), "consensus"),
                (
                    format!("{calm} {calm} a:summary,open=1 {accept}"),
                    "unresolved",
                ),
                (
                    format!("{calm} {calm} a:summary {}", each("accept,open=1")),
                    "unresolved",
                ),
                (
                    format!("{calm} {calm} a:summary b:accept,without=open"),
                    "!format",
                ),
                (format!("{calm} {heated} a:summary"), "!summary"),
                (
                    format!("{calm} {heated} a:question a:answer a:summary {accept}"),
                    "user-resolved",
                ),
                (
                    format!("{calm} a:question a:answer {heated} a:summary"),
                    "!summary",
                ),
                (
                    format!("{calm} a:question a:answer {calm} a:summary {accept}"),
                    "consensus",
                ),
                ("a:question a:answer a:decision".to_owned(), "user-resolved"),
                (format!("{calm} {heated} {heated} a:summary"), "b reviews"),
                (format!("{calm} {heated} {heated} a:post"), "!rounds"),
                (
                    format!(
                        "{calm} {heated} {heated} a:question a:answer,rounds=1 {heated} a:post"
                    ),
                    "!rounds",
                ),
                (
                    format!("{calm} {heated} {heated} a:summary b:post,without=open a:summary"),
                    "b reviews",
                ),
                (
                    format!("{calm} {calm} a:summary b:post {heated} a:closing a:post"),
                    "b",
                ),
                (format!("{calm} {calm} {objections} a:summary"), "!summary"),
                (
                    format!(
                        "{calm} {calm} {objections} a:question a:answer a:summary b:post a:summary"
                    ),
                    "!summary",
                ),
                (
                    format!("{calm} {calm} a:summary {accept} {calm} a:summary"),
                    "!rounds",
                ),
                (
                    format!(
                        "{calm} {calm} a:summary {accept} a:invitation,guest=g g:review,verdict=changes a:summary"
                    ),
                    "b reviews",
                ),
                (
                    format!(
                        "{calm} {calm} a:summary {accept} a:invitation,guest=g g:review,verdict=changes {calm} a:summary"
                    ),
                    "!rounds",
                ),
            ];
            check(
                &Game::new(seats, mode, |header| header.rounds = 3),
                &rows
                    .each_ref()
                    .map(|(script, result)| (script.as_str(), *result)),
            );
        }
    }
}

#[test]
fn sealed_openings() {
    check(&Game::free("ab"), &[("a:seal", "!seal")]);
    check(
        &Game::new("abc", Mode::Discuss, |header| header.sealed = true),
        &[
            ("a:post", "!seal"),
            ("c:seal a:seal", "b"),
            ("c:seal c:seal", "!seal"),
            ("c:seal,body=nohash", "!seal"),
            ("a:question b:seal", "!question-open"),
            ("a:question a:answer a:decision", "!seal"),
            ("c:seal b:seal a:seal b:post,salt=", "!out-of-turn"),
            ("c:seal b:seal a:seal a:post,salt= b:post,salt=", "c"),
            ("c:seal b:seal a:seal a:post,salt=,body=changed", "!seal"),
            ("c:seal b:seal a:seal a:post,body=changed", "b"),
            ("c:seal b:seal a:seal b:brief b:post,salt=", "!seal"),
            ("a:seal b:seal a:question a:answer,drop=c a:post,salt=", "b"),
            ("a:seal a:closing b:post c:post", "a"),
        ],
    );
}

const MOVES: [&str; 20] = [
    "post",
    "post",
    "post,open=1",
    "post,open=2",
    "summary",
    "summary,open=1",
    "accept",
    "accept,open=1",
    "decision",
    "question",
    "answer",
    "answer,drop=a",
    "answer,drop=b",
    "answer,rounds=1",
    "seal",
    "brief",
    "note",
    "invitation,guest=g",
    "review,verdict=changes",
    "closing",
];

/// Whether the seat whose turn it is, and the user, can reach a conclusion with no closing and no one dropped.
fn can_conclude(mut game: Game) -> bool {
    for _ in 0..40 {
        let Some(seat) = game.state.turn().map(str::to_owned) else {
            return game.state.has_ended();
        };
        let tries = [
            "answer", "accept", "summary", "seal", "decision", "post", "question",
        ];
        if !tries
            .iter()
            .any(|step| game.say(&format!("{seat}:{step}"), "text").is_ok())
        {
            return false;
        }
    }
    false
}

#[test]
fn no_sequence_of_moves_leaves_a_debate_stuck() {
    let steps = proptest::collection::vec((0..8_usize, 0..MOVES.len()), 0..120);
    let result = seeded(300).run(
        &(0..3_usize, any::<bool>(), 2..4_usize, steps),
        |(mode, sealed, seats, steps)| {
            let mut game = Game::new(&"abc"[..seats], Mode::ALL[mode], |header| {
                (header.sealed, header.rounds) = (sealed && mode > 0, header.rounds.min(3));
            });
            for (speaker, step) in steps {
                let speaker = ["a", "b", "c", "g"]
                    .get(speaker)
                    .copied()
                    .or(game.state.turn())
                    .unwrap_or("a")
                    .to_owned();
                let before = game.state.clone();
                if game
                    .say(&format!("{speaker}:{}", MOVES[step]), "text")
                    .is_ok()
                {
                    // Whatever is legal is counted, and only a brief has no number.
                    prop_assert!(game.state.bytes > before.bytes);
                    prop_assert_eq!(
                        game.state.blocks,
                        before.blocks + u32::from(!MOVES[step].starts_with("brief"))
                    );
                }
            }
            prop_assert_eq!(&game.history().state, &game.state);
            prop_assert!(can_conclude(game));
            Ok(())
        },
    );
    result.unwrap();
}
