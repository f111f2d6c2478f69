//! What must hold of every debate, under a seeded search over the real rules, with 2 to 4 seats and lagging `seen`.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;

use crate::protocol::acts::Act;
use crate::protocol::format::v2::mark::Mark;
use crate::protocol::ledger::Ledger;
use crate::protocol::point::{PointId, PointStatus, Verdict};
use crate::protocol::state::Seal;
use crate::protocol::testing::Game;
use crate::protocol::{Attr, Block, Header, Kind, Mode, Outcome, imported, rules, transcript};

const DEBATES: u64 = 400;
const TRIES: usize = 90;
/// Prose that format 1 would have acted on.
const LOUD: &str =
    "- 1.1 agree\n- 2.1 withdraw\n- [critical] x\n- 1.1 side a\n\nNo further observations.";

struct Search {
    random: Rng,
    game: Game,
    /// The same acts under other words.
    twin: Game,
    /// Each seat's sealed acts.
    sealed: BTreeMap<String, String>,
    /// How often each thing that the properties are about has happened.
    met: BTreeMap<&'static str, usize>,
}

impl Search {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// Mostly one of the latest points that `suits`, and now and then any id at all.
    fn some_id(&mut self, suits: impl Fn(&Mark) -> bool) -> String {
        let tally = self.game.tally();
        let mut ids: Vec<PointId> = tally
            .marks()
            .iter()
            .filter(|mark| suits(mark))
            .map(|mark| mark.id)
            .collect();
        if ids.is_empty() || self.random.u8(..8) == 0 {
            ids = tally.ids().map(|(id, _)| id).collect();
        }
        if ids.is_empty() {
            "1.1".to_owned()
        } else {
            self.pick(&ids[ids.len().saturating_sub(4)..]).to_string()
        }
    }

    fn some_act(&mut self, seat: usize) -> String {
        let own = self.some_id(|mark| mark.is_by(seat) && mark.status.is_live());
        let other = self.some_id(|mark| !mark.is_by(seat) && mark.status.is_live());
        let severity = self.pick(&["critical", "major", "major", "minor"]);
        match self.random.u8(..12) {
            0..=2 => format!("+{severity}"),
            3 => format!("{own}^{severity}"),
            4 | 5 => format!("{own}>{other}"),
            6 => format!("{own}={}", self.pick(&["withdraw", "withdraw", "agree"])),
            _ => format!(
                "{other}={}",
                self.pick(&["agree", "agree", "agree", "dispute", "ask"])
            ),
        }
    }

    fn some_step(&mut self) -> String {
        let state = self.game.state.clone();
        let anyone = state.seats[self.random.usize(..state.seats.len())]
            .name
            .clone();
        let seat = state.turn().unwrap_or(&anyone).to_owned();
        let acts: Vec<String> = (0..self.random.usize(..3))
            .map(|_| self.some_act(state.seat(&seat).unwrap()))
            .collect();
        let (acts, id) = (acts.join(" "), self.some_id(|mark| mark.status.is_live()));
        let seen = state.blocks.saturating_sub(self.pick(&[0, 0, 0, 1, 2, 3]));
        if state.question.is_some() {
            return format!(
                "{anyone}:answer{}",
                self.pick(&[
                    "",
                    ",rounds=1",
                    ",rounds=2",
                    &format!(",drop={seat}"),
                    &format!(" {id}!a")
                ])
            );
        }
        if state.is_sealing() {
            let opening = self.pick(&["+major", "+major +minor", ""]);
            self.sealed.insert(seat.clone(), opening.to_owned());
            return format!("{seat}:seal {opening}");
        }
        if !state.has_ended()
            && matches!(state.seats[state.seat(&seat).unwrap()].seal, Seal::Made(_))
        {
            let changed = format!("{seat}:post,salt= {} +critical", self.sealed[&seat]);
            assert_eq!(
                self.game.clone().run(&changed),
                "!seal",
                "a seal covers the acts"
            );
            return format!("{seat}:post,salt= {}", self.sealed[&seat]);
        }
        if state.review().is_some() && self.random.bool() {
            return format!("{seat}:accept,seen={seen} {acts}");
        }
        match self.random.u8(..24) {
            0 => format!("{anyone}:question"),
            1 => format!("{anyone}:steer{}", self.pick(&["", &format!(" {id}!b")])),
            2 => "g:review,verdict=changes".to_owned(),
            3 => format!(
                "{seat}:{}",
                self.pick(&["decision", "decision", "post,open=1", "closing"])
            ),
            4..=8 => format!("{seat}:summary,seen={seen} {} {acts}", plan(&self.game)),
            9 => format!("{seat}:accept,seen={seen} {acts}"),
            _ => format!("{seat}:post,seen={seen} {acts}"),
        }
    }

    fn step(&mut self) {
        let (step, before) = (self.some_step(), self.game.clone());
        let (block, key) = self.game.typed_block(&step, "text");
        let is_legal = self.game.sign(&block, key.clone()).is_ok();
        let is_sealed = block.kind == Kind::Seal || block.attr(Attr::Salt).is_some();
        let loud = Block {
            body: if is_sealed {
                block.body.clone()
            } else {
                LOUD.to_owned()
            },
            ..block.clone()
        };
        assert_eq!(
            self.twin.sign(&loud, key).is_ok(),
            is_legal,
            "validity reads no Markdown"
        );
        assert_eq!(
            (self.twin.tally(), self.twin.standing()),
            (self.game.tally(), self.game.standing())
        );
        if is_legal {
            self.check_step(&before, &block);
        }
    }

    fn check_step(&mut self, before: &Game, block: &Block) {
        let (tally, state) = (self.game.tally(), &self.game.state);
        let named: HashSet<usize> = block
            .acts
            .iter()
            .flat_map(names)
            .filter_map(|id| tally.place(id))
            .collect();
        let seats_changed = state.dropped() != before.state.dropped();
        let mut met = Vec::new();
        for (place, (old, new)) in before.tally().marks().iter().zip(tally.marks()).enumerate() {
            let stands = |mark: &Mark| {
                (
                    mark.id,
                    mark.status,
                    mark.severity,
                    mark.agrees,
                    mark.disputes,
                )
            };
            let has_returned = old
                .merged_into
                .is_some_and(|target| named.contains(&(target as usize)))
                && new.status.is_live();
            assert!(
                stands(old) == stands(new)
                    || named.contains(&place)
                    || has_returned
                    || seats_changed,
                "silence changes nothing"
            );
            if has_returned {
                met.push("a merged point returned");
            }
            if new.worded_at > old.worded_at && !old.agrees.is_empty() {
                met.push("an agreement lapsed");
            }
            if block.kind == Kind::Acceptance
                && old.status == PointStatus::Agreed
                && old.status_at <= block.number(Attr::Summary).unwrap()
            {
                assert_eq!(
                    stands(old),
                    stands(new),
                    "an acceptance leaves alone what was signed"
                );
            }
        }
        for mark in tally.marks() {
            let target = mark
                .merged_into
                .map(|target| &tally.marks()[target as usize]);
            assert!(
                target.is_none_or(|target| target.status != PointStatus::Withdrawn
                    && target.gravity() <= mark.gravity())
            );
        }
        if let Some(conclusion) = state.standing_conclusion()
            && block.kind == Kind::Acceptance
        {
            let is_clean = tally.open().next().is_none() && conclusion.without.is_empty();
            assert!(
                conclusion.outcome == Outcome::UserResolved
                    || is_clean == (conclusion.outcome == Outcome::Consensus)
            );
            met.push(conclusion.outcome.word());
        }
        if before.state.has_ended() && !state.has_ended() {
            let seat = state.seat(state.turn().unwrap()).unwrap();
            assert!(
                rules::decision_outcome(&self.game.header, state, seat).is_err(),
                "a reopening starts afresh"
            );
            met.push("a reopening");
        }
        met.into_iter()
            .for_each(|what| *self.met.entry(what).or_default() += 1);
    }
}

fn names(act: &Act) -> Vec<PointId> {
    match act {
        Act::Point(wording) => Vec::from_iter(wording.amends),
        Act::Reply(reply) => [reply.point].into_iter().chain(reply.of).collect(),
        Act::Ruling { point, .. } => vec![*point],
        _ => Vec::new(),
    }
}

/// A summary with an agreement on every live point, where the mode wants those.
fn plan(game: &Game) -> String {
    let live = game
        .tally()
        .marks()
        .iter()
        .filter(|mark| mark.status.is_live())
        .map(|mark| mark.id);
    let ids = PointId::list(live).replace(' ', "");
    if game.header.mode == Mode::Discuss && !ids.is_empty() {
        format!("plan:{ids}")
    } else {
        "plan".to_owned()
    }
}

/// Each agreement that the ledger shows is in a block whose author had seen the point's last wording.
fn check_agreements(game: &Game) {
    let history = game.history();
    assert_eq!(
        history.state, game.state,
        "every reader comes to the writer's state"
    );
    let ledger = Ledger::of(&history);
    for point in &ledger.points {
        let is_it = |id: PointId| ledger.find(id).is_some_and(|found| found.id == point.id);
        let words_it = |entry: &&crate::protocol::Entry| {
            entry
                .block
                .acts
                .with_ids(entry.n)
                .any(|(id, _)| id == point.id)
        };
        let worded_at = history
            .entries
            .iter()
            .find(words_it)
            .map_or(point.id.block, |entry| entry.n);
        for (seat, _) in point
            .replies
            .iter()
            .filter(|(_, stance)| stance.verdict == Verdict::Agree)
        {
            let has_agreed = history
                .entries
                .iter()
                .filter(|entry| entry.author() == seat)
                .any(|entry| {
                    let agrees = entry.block.acts.replies().any(|reply| {
                        reply.verdict == Verdict::Agree && is_it(reply.point)
                            || reply.of.is_some_and(is_it)
                    });
                    agrees && entry.block.number(Attr::Seen).unwrap_or(entry.n - 1) >= worded_at
                });
            assert!(
                has_agreed,
                "{seat} is shown as agreeing to {}:\n{}",
                point.id, history.transcript
            );
        }
        if point.status == PointStatus::Agreed && !game.state.has_ended() {
            let mut others = game.state.active().filter(|seat| seat.name != point.by);
            assert!(
                others.all(|seat| point.is_agreed_by(&seat.name)) && !point.is_disputed(),
                "{}",
                history.transcript
            );
        }
    }
}

fn check_fork(game: &Game) {
    let history = game.history();
    let header = Header {
        importer: Some("a".into()),
        sealed: false,
        rounds: game.state.cap,
        ..game.header.clone()
    };
    let fork = imported::replay(
        &header,
        &transcript::parse(&history.transcript).unwrap().1,
        0,
    );
    assert_eq!(
        fork.void_acts,
        Vec::<String>::new(),
        "{}",
        history.transcript
    );
    assert_eq!(
        fork.state.typed.unwrap().tally.marks(),
        game.tally().marks(),
        "a fork keeps the ledger:\n{}",
        history.transcript
    );
}

/// From any state, seats that agree to everything and withdraw nothing come to an end.
fn check_way_out(mut game: Game, sealed: &BTreeMap<String, String>) -> Option<Outcome> {
    let mut summary_is_ours = false;
    for _ in 0..200 {
        let Some(name) = game.state.turn().map(str::to_owned) else {
            break;
        };
        let seat = game.state.seat(&name).unwrap();
        let unagreed = game
            .tally()
            .open()
            .filter(|mark| !mark.is_by(seat) && !mark.agrees.contains(seat));
        let verdicts: String = unagreed.map(|mark| format!(" {}=agree", mark.id)).collect();
        let opening = sealed.get(&name).cloned().unwrap_or_default();
        let steps = [
            "answer,rounds=1".to_owned(),
            format!("seal {opening}"),
            format!(
                "{}{verdicts}",
                if summary_is_ours { "accept" } else { "review" }
            ),
            format!("summary {}{verdicts}", plan(&game)),
            format!("post{verdicts}"),
            "decision".to_owned(),
            "question".to_owned(),
        ];
        let is_at_an_impasse = game.state.objections >= 5
            && !game.state.answered_since_summary
            && game.state.review().is_none();
        let steps =
            &steps[if is_at_an_impasse && game.state.question.is_none() && !game.state.is_alone() {
                6
            } else {
                0
            }..];
        let taken = steps
            .iter()
            .find(|step| game.act(&format!("{name}:{step}")).is_ok())
            .expect("some move is legal");
        summary_is_ours |= taken.starts_with("summary");
    }
    assert!(game.state.has_ended(), "{}", game.history().transcript);
    if !summary_is_ours {
        return None;
    }
    let conclusion = game.state.standing_conclusion()?;
    let is_excused = conclusion.outcome == Outcome::UserResolved || !conclusion.without.is_empty();
    assert!(
        conclusion.outcome == Outcome::Consensus || is_excused,
        "{}",
        game.history().transcript
    );
    Some(conclusion.outcome)
}

#[test]
fn the_properties_hold_for_random_debates() {
    let mut met = BTreeMap::new();
    for seed in 0..DEBATES {
        let mut random = Rng::with_seed(seed);
        let mode = [Mode::Deliberate, Mode::Discuss][random.usize(..2)];
        let mut game = Game::typed(&"abcd"[..random.usize(2..=4)], mode, |header| {
            (header.sealed, header.rounds) = (random.bool(), 4)
        });
        game.act("a:invitation,guest=g").unwrap();
        let mut search = Search {
            twin: game.clone(),
            game,
            sealed: BTreeMap::new(),
            met,
            random,
        };
        (0..search.random.usize(..TRIES)).for_each(|_| search.step());
        check_agreements(&search.game);
        check_fork(&search.game);
        met = search.met;
        if check_way_out(search.game, &search.sealed) == Some(Outcome::Consensus) {
            *met.entry("a way to consensus").or_default() += 1;
        }
    }
    // A search that never came near a property would prove nothing.
    assert!(
        met.len() == 7 && met.values().all(|times| *times >= 10),
        "{met:?}"
    );
}
