//! Each rule of format 2, as a script and where it leaves the points.

use crate::protocol::ledger::Ledger;
use crate::protocol::testing::Game;
use crate::protocol::{Format, Mode, transcript};

fn check(game: &Game, rows: &[(&str, &str)]) {
    for (script, expected) in rows {
        assert_eq!(game.clone().run(script), *expected, "{script}");
    }
}

/// A deliberation after `script`, with room for many rounds.
fn after(seats: &str, script: &str) -> Game {
    let mut game = Game::typed(seats, Mode::Deliberate, |header| header.rounds = 9);
    assert!(!game.run(script).starts_with('!'), "{script}");
    game
}

#[test]
fn verdicts() {
    check(
        &after("abc", "a:post +major +minor"),
        &[
            ("b:post; c:post; a:post", "1.1 open, 1.2 noted"),
            ("b:post 1.1=agree 1.2=agree", "1.1 open, 1.2 noted"),
            (
                "b:post 1.1=agree 1.2=agree; c:post 1.1=agree 1.2=agree",
                "1.1 agreed, 1.2 agreed",
            ),
            ("b:post 1.1=agree; c:post 1.1=ask", "1.1 open, 1.2 noted"),
            (
                "b:post 1.1=agree; c:post 1.1=agree; a:post 1.1=dispute; b:post 1.1=ask",
                "1.1 agreed, 1.2 noted",
            ),
            (
                "b:post 1.1=agree; c:post 1.1=agree; a:post; b:post 1.1=dispute",
                "1.1 open, 1.2 noted",
            ),
            (
                "b:post 1.1=dispute; c:post 1.1=agree; a:post; b:post 1.1=agree",
                "1.1 agreed, 1.2 noted",
            ),
            (
                "b:post 1.1=agree; c:post 1.1=agree; a:post 1.1=withdraw; b:post 1.1=agree",
                "1.1 withdrawn, 1.2 noted",
            ),
            ("b:post 1.1=withdraw", "!acts"),
            ("b:post 1.3=agree", "!acts"),
            ("b:post +major 2.1=comment", "!acts"),
            ("b:post 1.1=agree 1.1=dispute", "!acts"),
            ("b:post +unrated", "!acts"),
            ("b:question 1.1=agree", "!acts"),
            ("b:post plan", "!acts"),
            ("b:post 1.1!b", "!acts"),
            ("b:post,open=1", "1.1 open, 1.2 noted, 2.0 open"),
        ],
    );
}

#[test]
fn a_dropped_seat_is_not_waited_for_but_its_dispute_stands() {
    check(
        &after(
            "abc",
            "a:post +major +major; b:post 1.1=agree 1.2=agree; c:post 1.2=dispute; a:question",
        ),
        &[
            ("a:answer,drop=c", "1.1 agreed, 1.2 open"),
            ("a:answer,drop=c; a:closing; a:post", "1.1 open, 1.2 open"),
            ("a:answer,drop=b", "1.1 open, 1.2 open"),
        ],
    );
}

#[test]
fn amendments_and_what_was_seen() {
    check(
        &after("ab", "a:post +major; b:post 1.1=agree; a:post 1.1^major"),
        &[
            ("b:post", "3.1 open"),
            ("b:post 1.1=agree", "3.1 agreed"),
            ("b:post,seen=2 1.1=agree", "3.1 open"),
            ("b:post,seen=2 3.1=agree", "!acts"),
            ("b:post,seen=4", "!unseen"),
            ("b:post 3.1^minor", "!acts"),
            ("b:post; a:post 1.1^minor", "5.1 noted"),
            ("b:post; a:post 1.1^minor 3.1^major", "!acts"),
            ("b:post; a:post 1.1=withdraw 1.1^minor", "!acts"),
        ],
    );
    let ledger = Ledger::of(
        &after(
            "ab",
            "a:post +major; b:post 1.1=dispute; a:post 1.1^critical",
        )
        .history(),
    );
    let (point, stance) = (&ledger.points[0], &ledger.points[0].replies["b"]);
    assert_eq!(
        (point.title.as_str(), point.earlier[0].1.as_str()),
        ("1.1^critical", "+major")
    );
    assert!(stance.on_earlier_wording && stance.reason == "dispute");
}

#[test]
fn merges() {
    check(
        &after("ab", "a:post +major +minor; b:post +major"),
        &[
            ("a:post 1.1>2.1", "1.1 merged, 1.2 noted, 2.1 agreed"),
            ("a:post 1.2>1.1", "1.1 open, 1.2 merged, 2.1 open"),
            ("a:post 1.1>1.2", "!acts"),
            ("a:post 1.1>1.1", "!acts"),
            ("a:post 2.1>1.1", "!acts"),
            ("a:post 1.1>2.1; b:post,seen=2 2.1>1.1", "!acts"),
            (
                "a:post 1.1>2.1; b:post 2.1=withdraw",
                "1.1 open, 1.2 noted, 2.1 withdrawn",
            ),
            (
                "a:post 1.1>2.1; b:post 2.1^minor",
                "1.1 open, 1.2 noted, 4.1 noted",
            ),
            (
                "a:post 1.1>2.1; b:post 2.1^critical",
                "1.1 merged, 1.2 noted, 4.1 open",
            ),
            (
                "a:post 1.2>1.1 1.1>2.1; b:post 2.1=withdraw",
                "1.1 open, 1.2 merged, 2.1 withdrawn",
            ),
        ],
    );
}

#[test]
fn rulings_and_steers() {
    check(
        &after(
            "ab",
            "a:post +major; b:post +major; a:question; a:answer 1.1!b",
        ),
        &[
            ("a:post 1.1=withdraw", "!acts"),
            ("a:post 1.1^minor", "!acts"),
            ("a:post 1.1>2.1", "!acts"),
            ("a:post,seen=2 1.1=withdraw", "1.1 ruled, 2.1 open"),
            ("a:post; b:post 2.1>1.1", "!acts"),
            ("a:decision,seen=3", "!unseen"),
            ("a:decision", "1.1 ruled, 2.1 open, user-resolved"),
        ],
    );
    check(
        &after("ab", "a:post +major; b:post; a:post; b:post"),
        &[
            ("b:steer; a:post,seen=4", "!unseen"),
            ("b:steer; a:post,seen=5", "1.1 open"),
            ("b:steer; a:decision", "!decision"),
            (
                "b:steer 1.1!a; a:summary plan; b:accept",
                "1.1 ruled, user-resolved",
            ),
            ("a:summary plan; b:steer; b:accept", "!acceptance"),
            (
                "a:summary plan; b:steer; a:summary plan; b:accept",
                "1.1 open, unresolved",
            ),
            ("a:closing; b:steer", "!ended"),
        ],
    );
}

#[test]
fn summaries_and_outcomes() {
    check(
        &after("ab", "a:post +major; b:post +major; a:post; b:post"),
        &[
            ("a:summary plan", "!summary"),
            ("a:summary plan 2.1=agree", "!summary"),
            (
                "a:summary plan 2.1=agree 1.1=withdraw; b:accept",
                "1.1 withdrawn, 2.1 agreed, consensus",
            ),
            ("a:summary,seen=3 plan 2.1=agree 1.1=withdraw", "!unseen"),
        ],
    );
    check(
        &after(
            "ab",
            "a:post +major +major; b:post 1.1=agree; a:post; b:post; a:summary plan",
        ),
        &[
            ("b:accept", "1.1 agreed, 1.2 open, unresolved"),
            ("b:accept 1.2=agree", "1.1 agreed, 1.2 agreed, consensus"),
            (
                "b:accept,open=1 1.2=agree",
                "1.1 agreed, 1.2 agreed, 6.0 open, unresolved",
            ),
            ("b:accept 1.1=dispute", "!acts"),
            ("b:accept +major", "!acts"),
            ("b:accept,seen=4", "!unseen"),
            ("b:post,seen=4", "!unseen"),
            ("b:post 1.1=dispute +minor", "1.1 open, 1.2 open, 6.1 noted"),
            ("b:accept; a:post,seen=5", "!unseen"),
        ],
    );
    let ledger = Ledger::of(
        &after(
            "ab",
            "a:post +major; b:post; a:post; b:post; a:summary plan; b:accept 1.1=agree",
        )
        .history(),
    );
    assert!(ledger.points[0].agreed_after_summary);
}

#[test]
fn a_discussion_needs_an_agreement_for_each_agreed_point() {
    let mut game = Game::typed("ab", Mode::Discuss, |_| {});
    game.run(
        "a:post +major +critical +minor; b:post 1.1=agree 1.2=agree 1.3=agree; a:post; b:post",
    );
    let accepted = "1.1 agreed, 1.2 agreed, 1.3 agreed";
    check(
        &game,
        &[
            ("a:summary plan", "!acts"),
            ("a:summary plan:1.1", "!acts"),
            ("a:summary plan:1.1,1.2", accepted),
        ],
    );
}

#[test]
fn a_seal_covers_the_acts() {
    let mut game = Game::typed("ab", Mode::Discuss, |header| header.sealed = true);
    game.run("a:seal +major; b:seal +minor");
    check(
        &game,
        &[
            (
                "a:post,salt= +major; b:post,salt=,seen=0 +minor",
                "3.1 open, 4.1 noted",
            ),
            ("a:post,salt= +minor", "!seal"),
            ("a:post,salt=", "!seal"),
            ("a:post,salt=,seen=2 +major", "!unseen"),
            (
                "b:steer; a:post,salt= +major; b:post,salt= +minor; a:post,seen=0",
                "!unseen",
            ),
        ],
    );
}

#[test]
fn a_reopening_starts_afresh() {
    let ended = "a:invitation,guest=g; a:question; a:answer; a:decision; g:review,verdict=changes";
    check(
        &after("ab", ended),
        &[
            ("a:decision", "!decision"),
            ("a:summary plan; b:accept", "consensus"),
        ],
    );
}

#[test]
fn acts_are_read_strictly_and_only_in_format_2() {
    let block =
        |acts: &str| format!("\n<!--MSG from=a ts=1-->\nx\n<!--ACTS-->\n{acts}<!--/MSG-->\n");
    let cited = r#"{ "act":"point", "severity":"major", "title":"t", "cites":[{"path":"a.py","line":1,"quote":"q","check":"found"}] }"#;
    let text = block(&format!("{cited}\n"));
    assert_eq!(
        transcript::parse_block(&text, Format::V2)
            .unwrap()
            .to_text(),
        text
    );
    assert!(transcript::parse_block(&text, Format::V1).is_err());
    assert!(
        transcript::parse_block(
            "\n<!--STEER from=user via=a ts=1-->\nx\n<!--/STEER-->\n",
            Format::V1
        )
        .is_err()
    );
    for acts in [
        "",
        "\n",
        "[\"position\",\"x\"]\n",
        "{\"act\":\"veto\"}\n",
        "{\"act\":\"position\",\"text\":\"x\",\"more\":1}\n",
        "{\"act\":\"reply\",\"point\":\"1.1\",\"verdict\":\"agree\",\"verdict\":\"dispute\"}\n",
        "{\"act\":\"reply\",\"point\":1.1,\"verdict\":\"agree\"}\n",
        "<!--ACTS-->\n",
        &"{\"act\":\"position\",\"text\":\"x\"}\n".repeat(25_001),
    ] {
        assert!(
            transcript::parse_block(&block(acts), Format::V2).is_err(),
            "{acts:.80}"
        );
    }
}
