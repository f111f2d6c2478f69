//! Seats that think at once: who may compose ahead of its turn, and from which history.

use crate::agents::prompt::legal_moves::LegalMoves;
use crate::error::Result;
use crate::protocol::state::Seal;
use crate::protocol::{Entry, History, Kind, Phase, State};

/// Whether the round or the review under way still lacks a move from `name`, though it is not its turn yet.
pub fn may_think_ahead(state: &State, name: &str) -> bool {
    let Some(seat) = state.seat(name).filter(|&seat| !state.seats[seat].dropped) else {
        return false;
    };
    if state.typed.is_none() || state.question.is_some() || state.turn() == Some(name) {
        return false;
    }
    if state.calls().is_some() {
        return is_behind_revision(state, seat) && !state.has_ended();
    }
    let owes_a_post = |seat: usize| {
        state.seats[seat].posts == state.complete_rounds() && state.seats[seat].seal == Seal::Over
    };
    match &state.phase {
        // At the cap, after an objection and after a ruling, what comes next is a summary.
        Phase::Turn(_)
            if state.is_at_cap() || state.reviser.is_some() || state.ruling.is_some() =>
        {
            false
        }
        Phase::Turn(due) => owes_a_post(*due) && owes_a_post(seat),
        Phase::Review(review) => review.author != seat && !review.accepted.contains(&seat),
        Phase::Converged | Phase::Closed => false,
    }
}

/// In a review: the seat has not posted since the latest revision.
fn is_behind_revision(state: &State, seat: usize) -> bool {
    let revised_at = state
        .typed
        .as_ref()
        .map_or(0, |typed| typed.tally.revised_at);
    state
        .calls()
        .and_then(|calls| calls.seen(seat))
        .is_some_and(|seen| seen < revised_at)
}

/// The seat on turn is about to put a stall to the user, so no round follows yet.
pub fn is_stalled(history: &History) -> bool {
    let due = history.state.turn().unwrap_or_default();
    LegalMoves::of(history, due).tie.is_some()
}

/// The last block before the round or the review under way, if moves of that have followed it.
fn round_start(history: &History) -> Option<usize> {
    let (state, round) = (&history.state, Some(history.state.complete_rounds() + 1));
    let is_of_it = |entry: &Entry| match state.phase {
        // In a review, only each seat's first post after a revision is composed at once.
        Phase::Turn(_) if history.header.is_revisable() => entry.kind() == Kind::Post,
        Phase::Turn(_) => {
            entry.role.round == round && !entry.role.reopens && entry.role.opening.is_none()
        }
        Phase::Review(_) => entry.kind() == Kind::Acceptance,
        Phase::Converged | Phase::Closed => false,
    };
    if history.header.is_revisable()
        && !state
            .order_from(0)
            .any(|seat| is_behind_revision(state, seat))
    {
        return None;
    }
    let latest = history.entries[history.brief_position..].iter().rev();
    let moves = latest.filter(|entry| !entry.kind().is_aside());
    let first = moves
        .take_while(|entry| !entry.imported && is_of_it(entry))
        .last()?;
    Some(first.n as usize - 1)
}

/// The history that a round began with, kept from one of its moves to the next.
#[derive(Default)]
pub struct RoundStart(Option<(Entry, History)>);

impl RoundStart {
    pub fn of<'a>(&'a mut self, history: &'a History) -> Result<&'a History> {
        let Some(n) = round_start(history) else {
            return Ok(history);
        };
        let first = &history.entries[n];
        let known = self
            .0
            .take()
            .filter(|(known, _)| known.signed == first.signed);
        let start =
            known.map_or_else(|| history.until(n).map(|start| (first.clone(), start)), Ok)?;
        Ok(&self.0.insert(start).1)
    }
}

/// `history` as it would be if the turn were this seat's.
pub fn as_if_due(history: &History, name: &str) -> History {
    let mut history = history.clone();
    match (history.state.seat(name), &mut history.state.phase) {
        (Some(seat), Phase::Turn(due)) => *due = seat,
        (Some(seat), Phase::Review(review)) => review.reviewer = seat,
        _ => {}
    }
    history
}
