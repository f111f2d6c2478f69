//! The rules of format 3, as scripts and as properties of seeded random reviews.

use crate::protocol::point::{PointStatus, Severity};
use crate::protocol::proof::ProofResult;
use crate::protocol::testing::Game;
use crate::protocol::{Format, Kind, Mode, Phase};
use crate::review::findings::{Fate, Finding};
use crate::review::proofs;

fn game(seats: &str, mode: Mode) -> Game {
    Game::typed(seats, mode, |header| header.format = Format::V3)
}

/// After a review's script: each point's status, with its rating if it stands, and then whose turn it is or the outcome.
/// `p` is a guest. Blocks 1 and 2 are the openings, which are given apart and have not seen each other.
fn review(openings: [&str; 2], script: &str) -> String {
    let mut game = game("ab", Mode::CodeReview);
    game.run(&format!(
        "a:post,seen=0 {}; b:post,seen=0 {}",
        openings[0], openings[1]
    ));
    game.state.guests.push("p".to_owned());
    if !script.is_empty()
        && let refused @ Some('!') = game.run(script).chars().next()
    {
        return refused.into_iter().collect();
    }
    let tally = game.tally();
    let told = tally.marks().iter().enumerate().map(|(place, mark)| {
        match tally.held_ratings(place).next() {
            Some((rating, _)) => format!(
                "{} {} held as {}",
                mark.id,
                mark.status.word(),
                rating.word()
            ),
            None => format!("{} {}", mark.id, mark.status.word()),
        }
    });
    told.chain([game.standing()]).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn check(openings: [&str; 2], cases: &[(&str, &str)]) {
    for (script, expected) in cases {
        assert_eq!(review(openings, script), *expected, "{openings:?} {script}");
    }
}

#[test]
fn a_review_ends_when_no_seat_is_due() {
    check(
        ["", ""],
        &[("", "consensus"), ("a:post", "!"), ("a:question", "!")],
    );
    check(
        ["+suggestion", ""],
        &[
            ("", "1.1 noted, b"),
            ("b:post 1.1=agree", "1.1 agreed, consensus"),
        ],
    );
    check(
        ["+major", "+major"],
        &[
            ("a:post 1.1>2.1", "1.1 merged, 2.1 agreed, consensus"),
            ("a:post 2.1=agree", "1.1 open, 2.1 agreed, b"),
            (
                "a:post 2.1=agree; b:post 1.1=agree",
                "1.1 agreed, 2.1 agreed, consensus",
            ),
            ("a:post; b:post", "1.1 open, 2.1 open, unresolved"),
            ("a:summary plan", "!"),
            ("a:decision plan", "!"),
            ("a:question; p:answer 1.1!a", "!"),
        ],
    );
}

#[test]
fn a_remark_calls_its_sides_until_their_rounds_are_spent() {
    let argued = "b:post 1.1=dispute; a:post 1.1=comment; b:post 1.1=dispute";
    check(
        ["+major", ""],
        &[
            ("b:post 1.1=ask", "1.1 open, a"),
            ("b:post 1.1=dispute; a:post", "1.1 open, unresolved"),
            (
                "b:post 1.1=dispute; a:post 1.1=withdraw",
                "1.1 withdrawn, consensus",
            ),
            ("b:post 1.1=dispute; a:post 1.1^major", "1.1 open, b"),
            ("b:post 1.1=agree 1.1=comment", "1.1 agreed, consensus"),
            (argued, "1.1 open, a"),
            (
                &format!("{argued}; a:post 1.1=comment"),
                "1.1 open, unresolved",
            ),
            (
                &format!("{argued}; p:steer; a:post 1.1=comment"),
                "1.1 open, b",
            ),
            ("b:question; p:answer; b:post 1.1=agree", "1.1 agreed, a"),
            (
                "b:question; p:answer,drop=b; a:post",
                "1.1 open, unresolved",
            ),
            (
                "b:post 1.1=agree; p:review,verdict=changes; a:post; b:post",
                "1.1 agreed, consensus",
            ),
        ],
    );
}

#[test]
fn no_seat_clears_an_agreed_finding_alone() {
    let agreed = "b:post 1.1=agree +minor; a:post 3.1=agree";
    let after = |script: &str| format!("{agreed} {script}");
    check(
        ["+major", ""],
        &[
            (
                &after("1.1=withdraw"),
                "1.1 withdrawn held as major, 3.1 agreed, b",
            ),
            (
                &after("1.1=withdraw; b:post"),
                "1.1 withdrawn held as major, 3.1 agreed, unresolved",
            ),
            (
                &after("1.1=withdraw; b:post 1.1=dispute"),
                "1.1 withdrawn held as major, 3.1 agreed, unresolved",
            ),
            (
                &after("1.1=withdraw; b:post 1.1=agree"),
                "1.1 withdrawn, 3.1 agreed, consensus",
            ),
            (
                &after("1.1=withdraw; b:post,seen=3 1.1=agree"),
                "1.1 withdrawn held as major, 3.1 agreed, b",
            ),
            (
                &after("1.1*minor"),
                "1.1 noted held as major, 3.1 agreed, b",
            ),
            (
                &after("1.1*minor; b:post 1.1=agree"),
                "1.1 agreed, 3.1 agreed, consensus",
            ),
            (&after("1.1>3.1"), "1.1 merged held as major, 3.1 agreed, b"),
            (
                &after("1.1>3.1; b:post 1.1=agree"),
                "1.1 merged, 3.1 agreed, consensus",
            ),
            (
                &after("1.1=withdraw; p:triage 1.1~dismiss"),
                "1.1 dismissed, 3.1 agreed, b",
            ),
            (
                &after("1.1=withdraw; p:triage 1.1~defer; p:triage 1.1~restore"),
                "1.1 withdrawn held as major, 3.1 agreed, b",
            ),
            // b has had all its rounds, and is called once more.
            (
                "b:post 1.1=dispute; a:post 1.1=comment; b:post 1.1=agree +minor; a:post 1.1=withdraw",
                "1.1 withdrawn held as major, 5.1 noted, b",
            ),
        ],
    );
}

#[test]
fn a_finding_is_fixed_once_every_seat_says_so_of_the_latest_revision() {
    let after = |script: &str| format!("b:post 1.1=agree; a:revision; {script}");
    check(
        ["+major", ""],
        &[
            ("b:post 1.1=fixed", "!"),
            (&after("a:post 1.1=fixed"), "1.1 agreed, b"),
            (
                &after("a:post 1.1=fixed; b:post,seen=4 1.1=fixed"),
                "1.1 fixed, consensus",
            ),
            (&after("a:post 1.1=fixed; b:post"), "1.1 agreed, consensus"),
            (
                &after("a:post 1.1=fixed; b:revision; a:post; b:post 1.1=fixed"),
                "1.1 agreed, consensus",
            ),
            (&after("a:post,seen=3 1.1=fixed"), "!"),
            (
                &after("a:post 1.1^critical; b:post,seen=4 1.1=fixed"),
                "1.1 open, b",
            ),
            (&after("a:post +major; b:post 5.1=fixed"), "!"),
            (
                &after(
                    "a:post 1.1=fixed; b:post 1.1=fixed; a:revision; a:post 1.1=agree; b:post 1.1=dispute",
                ),
                "1.1 fixed, consensus",
            ),
            (
                &after("a:post 1.1=fixed; b:post 1.1=fixed; a:revision; a:post 1.1^major"),
                "!",
            ),
            (
                &after("a:post 1.1=fixed; a:question; p:answer,drop=b"),
                "1.1 fixed, a",
            ),
            (
                "b:question; p:answer,drop=b; a:post; a:revision; a:post",
                "1.1 open, b",
            ),
            ("p:revision", "!"),
            ("a:revision,without=content", "!"),
        ],
    );
    assert_eq!(
        game("ab", Mode::CodeReview).run("a:post; a:revision"),
        "!revise"
    );
    assert_eq!(
        game("ab", Mode::Deliberate).run("a:post; b:post; a:revision"),
        "!revise"
    );
    assert_eq!(
        game("ab", Mode::Discuss).run("a:post +major; b:post 1.1=fixed"),
        "!acts"
    );
    let mut older = Game::typed("ab", Mode::CodeReview, |_| {});
    assert_eq!(older.run("a:post +major; b:post 1.1=fixed"), "!acts");
}

#[test]
fn only_a_person_sets_a_finding_aside_and_that_moves_no_turn() {
    check(
        ["+major", ""],
        &[
            ("a:triage 1.1~dismiss", "!"),
            ("p:triage 9.1~dismiss", "!"),
            ("p:triage 1.1~restore", "!"),
            ("p:triage", "!"),
            ("p:triage 1.1~dismiss", "1.1 dismissed, b"),
            ("p:triage 1.1~dismiss; p:triage 1.1~defer", "!"),
            (
                "p:triage 1.1~dismiss; b:post,seen=2 1.1=agree",
                "1.1 dismissed, consensus",
            ),
            ("b:post; p:triage 1.1~defer", "1.1 deferred, consensus"),
            (
                "b:post; p:triage 1.1~defer; p:triage 1.1~restore",
                "1.1 open, unresolved",
            ),
            (
                "b:post; p:triage 1.1~defer; a:revision; a:post 1.1=fixed; b:post 1.1=fixed",
                "1.1 deferred, consensus",
            ),
            (
                "b:post 1.1=dispute; a:post 1.1^critical; p:triage,seen=3 1.1~dismiss",
                "!",
            ),
            (
                "p:triage 1.1~dismiss; b:post +major; a:post 4.1=dispute; b:post 4.1>1.1",
                "1.1 dismissed, 4.1 merged, consensus",
            ),
            (
                "p:triage 1.1~dismiss; b:post +critical; a:post 4.1=dispute; b:post 4.1>1.1",
                "!",
            ),
            (
                "p:triage 1.1~dismiss; b:post +major; a:post 4.1=agree +minor; b:post 4.1>1.1",
                "1.1 dismissed, 4.1 merged held as major, 5.1 noted, a",
            ),
        ],
    );
}

#[test]
fn a_merge_holds_only_for_the_title_and_rating_that_its_author_saw() {
    let merged = "a:post +major; b:post +minor; a:post 1.1>2.1";
    for (script, expected) in [
        (merged.to_owned(), "1.1 merged, 2.1 agreed"),
        (format!("{merged}; b:post 2.1*critical"), "1.1 merged, 2.1 open"),
        (format!("{merged}; b:post 2.1*suggestion"), "1.1 open, 2.1 noted"),
        (format!("{merged}; b:post 2.1^minor"), "1.1 open, 2.1 noted"),
        (format!("{merged}; b:post 2.1^minor; a:post 4.1=agree"), "1.1 merged, 2.1 agreed"),
        (format!("{merged}; b:post 2.1^minor; a:post 2.1=agree 1.1^major"), "1.1 open, 2.1 agreed"),
        (format!("{merged}; b:post 2.1=withdraw"), "1.1 open, 2.1 withdrawn"),
        ("a:post +major; b:post +major; a:post 1.1>2.1; b:post 2.1*critical; a:post 2.1=dispute; a:steer 2.1!a".to_owned(), "1.1 open, 2.1 ruled"),
        (format!("{merged}; b:post,seen=2 2.1>1.1"), "1.1 agreed, 2.1 merged"),
        ("a:post +minor; b:post +minor; a:post 1.1>2.1; b:post,seen=2 2.1>1.1".to_owned(), "1.1 merged, 2.1 agreed"),
        (format!("{merged}; b:post 2.1>1.1"), "!acts"),
    ] {
        assert_eq!(game("ab", Mode::Deliberate).run(&script), expected, "{script}");
    }
}

/// A step that may or may not be legal.
fn random_step(game: &Game, random: &mut fastrand::Rng) -> String {
    let marks = game.tally().marks();
    let id = |random: &mut fastrand::Rng| {
        random
            .choice(marks)
            .map_or("1.1".to_owned(), |mark| mark.id.to_string())
    };
    let seat = game.state.turn().unwrap_or("a");
    let act = |random: &mut fastrand::Rng| {
        let severity = Severity::ALL[random.usize(..4)].word();
        match random.u8(..10) {
            0 | 1 => format!("+{severity}"),
            2 => format!("{}{}{severity}", id(random), ['^', '*'][random.usize(..2)]),
            3 => format!("{}>{}", id(random), id(random)),
            _ => format!(
                "{}={}",
                id(random),
                ["agree", "agree", "dispute", "comment", "withdraw", "fixed"][random.usize(..6)]
            ),
        }
    };
    match random.u8(..14) {
        0 => "a:revision".to_owned(),
        1 | 2 => format!(
            "p:triage {}~{}",
            id(random),
            ["dismiss", "defer", "restore"][random.usize(..3)]
        ),
        _ => {
            let seen = game
                .state
                .blocks
                .saturating_sub(random.u32(..8).saturating_sub(5));
            let acts: Vec<String> = (0..random.usize(..4)).map(|_| act(random)).collect();
            format!("{seat}:post,seen={seen} {}", acts.join(" "))
        }
    }
}

#[test]
fn random_reviews_keep_what_the_gate_rests_on() {
    let (mut ended, mut fixed, mut held) = (0, 0, 0);
    for seed in 0..300 {
        let (mut game, mut random) = (
            game(["ab", "abc"][seed % 2], Mode::CodeReview),
            fastrand::Rng::with_seed(seed as u64),
        );
        game.run("a:invitation,guest=p");
        for _ in 0..120 {
            let (before, step) = (game.clone(), random_step(&game, &mut random));
            if game.act(&step).is_err() {
                continue;
            }
            let (old, new) = (before.tally(), game.tally());
            let (block, _) = before.typed_block(&step, "text");
            assert!(
                block.kind != Kind::Triage || game.state.phase == before.state.phase,
                "{seed}: {step} moved the turn"
            );
            let speaker = block.author().and_then(|name| game.header.seat(name));
            for (place, mark) in old.marks().iter().enumerate() {
                let now = &new.marks()[place];
                assert_eq!(now.id, mark.id, "{seed}: {step}");
                assert!(
                    mark.status != PointStatus::Fixed || now.status == PointStatus::Fixed,
                    "{seed}: {step}"
                );
                assert!(
                    block.kind == Kind::Triage
                        || now.status.is_set_aside() == mark.status.is_set_aside(),
                    "{seed}: {step}"
                );
                // Whatever one seat says, a finding that another has agreed to goes on counting as it did.
                let survivor = new.survivor(place);
                let counts_as = |place: usize| {
                    new.held_ratings(place)
                        .next()
                        .map(|(rating, _)| rating)
                        .or(new.stands(place).then(|| new.marks()[place].gravity()))
                };
                let is_backed = new
                    .present()
                    .any(|seat| Some(seat) != speaker && mark.agrees.contains(seat));
                if is_backed && mark.status.is_live() && !now.status.is_settled() {
                    let gravest = [place, survivor].into_iter().filter_map(counts_as).min();
                    assert!(
                        gravest.is_some_and(|rating| rating <= mark.gravity()),
                        "{seed}: {step} cleared {}",
                        mark.id
                    );
                    held += usize::from(!now.status.is_live());
                }
                fixed += usize::from(now.status == PointStatus::Fixed);
            }
            if let (Phase::Turn(seat), true) = (&game.state.phase, block.kind != Kind::Triage) {
                assert!(
                    game.state
                        .calls()
                        .unwrap()
                        .is_due(new, *seat, game.state.cap),
                    "{seed}: {step}"
                );
            }
            ended += usize::from(game.state.has_ended());
        }
        let history = game.history();
        assert_eq!(history.state, game.state, "{seed}");
        for (place, finding) in Finding::all(&history).enumerate() {
            assert_eq!(
                finding.fate != Fate::Dropped,
                game.tally().stands(place),
                "{seed}: {}",
                finding.point.id
            );
        }
    }
    assert!(
        ended > 100 && fixed > 10 && held > 10,
        "{ended} {fixed} {held}"
    );
}

/// The findings that the gate counts.
fn standing(game: &Game) -> Vec<String> {
    let history = game.history();
    let stand = Finding::all(&history).filter(|finding| finding.fate != Fate::Dropped);
    stand.map(|finding| finding.point.id.to_string()).collect()
}

#[test]
fn only_a_person_clears_a_finding_that_a_proof_shows() {
    let agreed = "a:invitation,guest=p; a:post,seen=0 +major@shown; b:post,seen=0; b:post 2.1=agree; a:revision";
    let fixed = |a: &str, b: &str| format!("{agreed}; a:post 2.1=fixed {a}; b:post 2.1=fixed {b}");
    let overruled = fixed("@shown", "");
    let merged = "a:invitation,guest=p; a:post,seen=0 +major; b:post,seen=0 +major@shown";
    for (script, expected) in [
        (fixed("", ""), ""),
        (fixed("@not-shown", "@undecided"), ""),
        (fixed("@shown", "@not-shown"), "2.1"),
        (format!("{overruled}; p:triage 2.1~dismiss"), ""),
        (
            format!("{overruled}; p:triage 2.1~defer; p:triage 2.1~restore"),
            "2.1",
        ),
        (format!("{overruled}; a:revision; a:post; b:post"), "2.1"),
        (
            format!("{overruled}; a:revision; a:post @not-shown; b:post"),
            "",
        ),
        (
            format!(
                "{}; a:revision; a:post; b:post @shown",
                fixed("@not-shown", "")
            ),
            "2.1",
        ),
        (
            format!("{agreed}; a:post 2.1=agree @not-shown; b:post 2.1=agree"),
            "2.1",
        ),
        (
            format!("{merged}; a:post 3.1=dispute; b:post 3.1=withdraw 2.1=agree"),
            "2.1 3.1",
        ),
        (
            format!("{merged}; a:post; b:post 3.1>2.1; p:triage 2.1~dismiss"),
            "",
        ),
        (
            format!("{merged}; p:triage 2.1~dismiss; a:post 3.1=dispute; b:post 3.1>2.1"),
            "3.1",
        ),
        (
            format!(
                "{merged}; p:triage 2.1~dismiss; a:post 3.1=dispute; b:post 3.1>2.1; p:triage 3.1~dismiss"
            ),
            "",
        ),
    ] {
        let mut game = game("ab", Mode::CodeReview);
        assert!(!game.run(&script).starts_with('!'), "{script}");
        assert_eq!(standing(&game).join(" "), expected, "{script}");
    }
}

#[test]
fn in_random_reviews_no_result_changes_the_rules_and_a_person_can_clear_whatever_stands() {
    let mut kept = 0;
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let [mut shown, mut unrun] = [(); 2].map(|()| game("ab", Mode::CodeReview));
        for game in [&mut shown, &mut unrun] {
            game.run("a:invitation,guest=p");
        }
        for turn in 0..63 {
            // At the end the seats call everything fixed.
            let step = match turn {
                ..60 => random_step(&shown, &mut random),
                60 => "a:revision".to_owned(),
                _ => {
                    let fixed = standing(&unrun)
                        .into_iter()
                        .map(|id| format!(" {id}=fixed"));
                    let seat = shown.state.turn().unwrap_or("a");
                    format!("{seat}:post{}", String::from_iter(fixed))
                }
            };
            let mut words: Vec<String> = step.split_whitespace().map(str::to_owned).collect();
            if step.contains(":post") {
                words.push(String::new());
                words[1..]
                    .iter_mut()
                    .filter(|_| random.bool())
                    .for_each(|word| *word += "@shown");
            }
            let step = words.join(" ");
            let is_legal = shown.act(&step).is_ok();
            assert_eq!(
                unrun.act(&step.replace("@shown", "@unrun")).is_ok(),
                is_legal,
                "{seed}: {step}"
            );
            assert_eq!(
                (shown.tally(), shown.standing()),
                (unrun.tally(), unrun.standing()),
                "{seed}: {step}"
            );
        }
        let (with, without) = (standing(&shown), standing(&unrun));
        assert!(without.iter().all(|id| with.contains(id)), "{seed}");
        kept += with.len() - without.len();
        let history = shown.history();
        for proof in proofs::all(&history) {
            let point = history.ledger().find(proof.point).unwrap();
            let is_answered_for = [point, history.ledger().survivor(point)]
                .iter()
                .any(|point| point.status.is_set_aside() || with.contains(&point.id.to_string()));
            let result = proof.result_on(history.latest_revision_number());
            assert!(
                result != ProofResult::Shown || is_answered_for,
                "{seed}: {}",
                point.id
            );
        }
        for id in with {
            let mut trial = shown.clone();
            trial
                .act(&format!("p:triage {id}~dismiss"))
                .unwrap_or_else(|why| panic!("{seed}: {id}: {why}"));
            assert!(!standing(&trial).contains(&id), "{seed}: {id}");
        }
    }
    assert!(kept > 30, "{kept}");
}
