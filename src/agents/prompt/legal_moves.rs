//! The moves that are open to a seat, and when the user must break a tie instead.

use crate::moves::Verb;
use crate::protocol::format::v1::ledger::Derivation;
use crate::protocol::format::v2::tally::Tally;
use crate::protocol::{Header, History, Standing, State, limits, rules};

pub struct LegalMoves {
    /// Empty unless it is the seat's turn.
    pub moves: Vec<Verb>,
    /// How many points the seat holds.
    pub held: usize,
    /// It may summarize only if its own verdicts leave no point open.
    pub must_settle_first: bool,
    /// Why the seat should turn to the user now rather than go on.
    pub tie: Option<&'static str>,
}

/// What the options depend on, however the format keeps its points.
struct Points {
    held: usize,
    any_open: bool,
    is_stalled: bool,
    /// The seat's own verdicts could leave nothing open.
    can_be_settled: bool,
}

impl LegalMoves {
    pub fn of(history: &History, name: &str) -> Self {
        let (header, state) = (&history.header, &history.state);
        if let Some(typed) = &state.typed {
            return Self::of_tally(header, state, &typed.tally, name);
        }
        let reading = Derivation::of(history);
        let held = reading.held_by(name) as usize;
        let ledger = history.ledger_from(reading);
        let points = Points {
            held,
            any_open: ledger.open_points().next().is_some(),
            is_stalled: ledger.is_stalled(),
            can_be_settled: false,
        };
        Self::new(header, state, name, points)
    }

    pub fn of_tally(header: &Header, state: &State, tally: &Tally, name: &str) -> Self {
        let seat = state.seat(name);
        let points = Points {
            held: seat.map_or(0, |seat| tally.held_by(header.mode, seat, 0).count()),
            any_open: tally.open().next().is_some(),
            is_stalled: tally.is_stalled(),
            can_be_settled: seat.is_some_and(|seat| tally.can_be_settled_by(seat)),
        };
        Self::new(header, state, name, points)
    }

    fn new(header: &Header, state: &State, name: &str, points: Points) -> Self {
        let moves = match (state.standing(name), state.seat(name)) {
            (Standing::ReviewSummary, _) => vec![Verb::Accept, Verb::Object, Verb::Ask],
            (Standing::YourTurn, Some(_)) if state.is_sealing() || header.is_revisable() => {
                vec![Verb::Post, Verb::Ask]
            }
            (Standing::YourTurn, Some(seat)) => {
                let legal = [
                    (Verb::Post, !state.is_at_cap()),
                    (
                        Verb::Summarize,
                        rules::check_summary(header, state, seat, points.can_be_settled).is_ok(),
                    ),
                    (
                        Verb::Decide,
                        rules::decision_outcome(header, state, seat).is_ok()
                            && rules::check_answer_is_unspent(state).is_ok(),
                    ),
                    (Verb::Ask, true),
                ];
                legal
                    .into_iter()
                    .filter_map(|(verb, is_legal)| is_legal.then_some(verb))
                    .collect()
            }
            _ => Vec::new(),
        };
        let is_too_early = |seat| rules::check_summary(header, state, seat, false).is_err();
        Self {
            must_settle_first: state.seat(name).is_some_and(is_too_early),
            moves,
            held: points.held,
            tie: tie(header, state, name, &points),
        }
    }

    pub fn may(&self, verb: Verb) -> bool {
        self.moves.contains(&verb)
    }
}

fn tie(header: &Header, state: &State, name: &str, points: &Points) -> Option<&'static str> {
    if !header.mode.is_structured()
        || header.is_revisable()
        || state.standing(name) != Standing::YourTurn
        || state.is_alone()
    {
        return None;
    }
    if state.objections >= limits::FREE_OBJECTIONS && !state.answered_since_summary {
        return Some("The summary has met five objections.");
    }
    if !state.is_contested(Some(name))
        || !points.any_open
        || state.ruling.is_some()
        || state.reviser.is_some()
    {
        return None;
    }
    if state.is_at_cap() {
        return Some("The cap on rounds is reached, and points are still open.");
    }
    let is_between_rounds = state
        .active()
        .all(|seat| seat.posts == state.complete_rounds());
    (is_between_rounds && points.is_stalled)
        .then_some("The same points have been open for three rounds.")
}
