//! The moves that are open to a seat, and when the user must break a tie instead.

use crate::protocol::format::v1::ledger::Reading;
use crate::protocol::ledger::Ledger;
use crate::protocol::{Kind, Record, Standing, limits, rules};

pub struct Options {
    /// Empty unless it is the seat's turn.
    pub moves: Vec<Kind>,
    /// How many points the seat holds.
    pub held: u32,
}

impl Options {
    pub fn may_concede(&self) -> bool {
        self.moves.iter().any(|kind| matches!(kind, Kind::Summary | Kind::Acceptance))
    }
}

pub fn options(record: &Record, name: &str) -> Options {
    let (header, state) = (&record.header, &record.state);
    let moves = match (state.standing(name), state.seat(name)) {
        (Standing::ReviewSummary, _) => vec![Kind::Acceptance, Kind::Post, Kind::Question],
        (Standing::YourTurn, Some(_)) if state.is_sealing() => vec![Kind::Post, Kind::Question],
        (Standing::YourTurn, Some(seat)) => {
            let legal = [
                (Kind::Post, !state.is_at_cap()),
                (Kind::Summary, rules::check_summary(header, state, seat, false).is_ok()),
                (Kind::Decision, rules::decision_outcome(header, state, seat).is_ok()),
                (Kind::Question, true),
            ];
            legal.into_iter().filter_map(|(kind, is_legal)| is_legal.then_some(kind)).collect()
        }
        _ => Vec::new(),
    };
    Options { moves, held: Reading::of(record).held_by(name) }
}

/// Why the seat should turn to the user now rather than go on.
pub fn tie(record: &Record, ledger: &Ledger, name: &str) -> Option<&'static str> {
    let state = &record.state;
    if !record.header.mode.is_structured() || state.standing(name) != Standing::YourTurn || state.is_alone() {
        return None;
    }
    if state.objections >= limits::FREE_OBJECTIONS && !state.answered_since_summary {
        return Some("The summary has met five objections.");
    }
    let is_contested =
        state.active().any(|seat| seat.name != name && seat.open > 0) && ledger.open_points().next().is_some();
    let is_between_rounds = state.active().all(|seat| seat.posts == state.complete_rounds());
    match is_contested && state.ruling.is_none() && state.reviser.is_none() {
        true if state.is_at_cap() => Some("The cap on rounds is reached, and points are still open."),
        true if is_between_rounds && ledger.is_stalled() => Some("The same points have been open for three rounds."),
        _ => None,
    }
}
