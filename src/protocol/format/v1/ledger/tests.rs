use super::Derivation;
use crate::protocol::Mode;
use crate::protocol::ledger::Ledger;
use crate::protocol::testing::Game;

fn turn(challenges: &str) -> String {
    format!("**Thesis:** T\n### Position\nP\n### Agrees With\nN/A\n### Challenges\n{challenges}")
}

/// Posts as the tool does, with the count that the ledger works out.
fn post(game: &mut Game, seat: &str, body: &str) -> u32 {
    let (open, _) = Derivation::of(&game.history())
        .judge_post(seat, game.state.blocks + 1, body, false)
        .unwrap();
    game.say(&format!("{seat}:post,open={open}"), body).unwrap();
    open
}

fn statuses(game: &Game) -> String {
    let points = Ledger::of(&game.history()).points;
    points
        .iter()
        .map(|point| format!("{} {}", point.id, point.status.word()))
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn a_reworded_point_is_the_same_point_and_stalls_in_three_rounds() {
    let mut game = Game::new("ab", Mode::Deliberate, |header| header.rounds = 5);
    for (challenges, is_stalled) in [
        ("- Cron has no retries.\n- Logs get lost.", false),
        ("- There is still no retry in cron.", false),
        ("- Cron never retries.", true),
    ] {
        post(&mut game, "a", &turn("None"));
        post(&mut game, "b", &turn(challenges));
        assert_eq!(Ledger::of(&game.history()).is_stalled(), is_stalled);
    }
    assert_eq!(statuses(&game), "6.1 open, 2.2 withdrawn");
    game.play("a:question");
    game.say("a:answer", "> - 6.1 side a\n\n- 2.1 delegate b")
        .unwrap();
    assert_eq!(
        Ledger::of(&game.history()).points[0]
            .ruling
            .as_ref()
            .unwrap()
            .words(),
        "delegate b"
    );
}

#[test]
fn a_finding_is_agreed_only_once_every_other_seat_says_so() {
    let mut game = Game::new("abc", Mode::Discuss, |_| {});
    assert_eq!(
        post(&mut game, "a", "- [critical] x\n- [major] y\n- [minor] z"),
        2
    );
    assert_eq!(
        post(&mut game, "b", "- 1.1 agree: yes\n- 1.2 dispute: no"),
        1
    );
    assert_eq!(statuses(&game), "1.1 open, 1.2 open, 1.3 noted");
    assert_eq!(post(&mut game, "c", "- 1.1 agree\n- 1.2 ask: why?"), 1);
    assert_eq!(statuses(&game), "1.1 agreed, 1.2 open, 1.3 noted");
    assert!(
        Derivation::of(&game.history())
            .judge_post("b", 4, "- 1.2 withdraw: not mine", false)
            .is_err()
    );
    assert!(
        Derivation::of(&game.history())
            .judge_post("a", 4, "- 9.9 agree: not there", false)
            .is_err()
    );
    assert_eq!(post(&mut game, "a", "No further observations."), 0);
    assert_eq!(statuses(&game), "1.1 agreed, 1.2 withdrawn, 1.3 noted");
}

#[test]
fn a_sealed_opening_agrees_with_nothing() {
    let mut game = Game::new("ab", Mode::Discuss, |header| header.sealed = true);
    for (step, body) in [
        ("a:seal", "- [major] x"),
        ("b:seal", "No further observations."),
        ("a:post,salt=,open=1", "- [major] x"),
        ("b:post,salt=,open=1", "No further observations."),
    ] {
        game.say(step, body).unwrap();
    }
    assert_eq!(statuses(&game), "3.1 open");
}

#[test]
fn dissent_that_is_signed_for_counts_even_if_the_text_hides_it() {
    let mut game = Game::new("ab", Mode::Deliberate, |_| {});
    game.play("a:post b:post,open=2");
    assert_eq!(statuses(&game), "2.0 open");
}

#[test]
fn a_ruling_stands_and_a_condition_is_no_ruling() {
    let mut game = Game::new("ab", Mode::Discuss, |_| {});
    post(&mut game, "a", "- [major] x\n- [major] y");
    post(&mut game, "b", "- 1.1 dispute: no");
    game.play("a:question");
    game.say("a:answer", "- 1.1 side b\n- 1.2 side a only if it is free")
        .unwrap();
    post(&mut game, "a", "- 1.1 withdraw: the user ruled");
    assert_eq!(statuses(&game), "1.1 ruled, 1.2 open");
}

#[test]
fn points_that_only_share_a_few_words_stay_apart() {
    let mut game = Game::new("ab", Mode::Deliberate, |_| {});
    post(&mut game, "a", &turn("- Redis loses data on restart"));
    post(&mut game, "b", &turn("None"));
    post(
        &mut game,
        "a",
        &turn("- Redis licence changed, data protection team objects"),
    );
    assert_eq!(statuses(&game), "1.1 withdrawn, 3.1 open");
}
