//! Format 2: a seat says what it does as data, and the ledger and the outcome follow from those acts alone.
//!
//! [`take`] and [`finish`] are the two steps that the rules add for each block. Nothing here reads Markdown.

pub mod ledger;
pub mod mark;
pub mod seen;
mod shape;
pub mod tally;
pub mod turn;
pub mod typed;
mod verdicts;

#[cfg(test)]
pub mod tests;

use std::sync::Arc;

use self::mark::SeatSet;
use self::turn::{ActError, Turn};
use self::typed::{Place, Typed};
use crate::protocol::role::Role;
use crate::protocol::rule_error::{Rule, RuleError};
use crate::protocol::{Attr, Block, Header, Kind, Phase, State};

/// Applies the acts of the block that comes next. One with a fault has no effect, and the others have theirs.
pub fn take(header: &Header, state: &mut State, block: &Block, role: Role) -> Vec<ActError> {
    let turn = Turn::of(header, state.blocks + 1, block, role);
    let absent = if role.reopens {
        SeatSet::default()
    } else {
        state.dropped()
    };
    let Some(typed) = state.typed.as_mut().map(Arc::make_mut) else {
        return Vec::new();
    };
    if block.kind.is_reply() || role.reopens {
        typed.tally.set_absent(absent, turn.n);
    }
    typed.tally.take(&turn, &block.acts)
}

/// What the next block would leave, for a writer who must count its `open` or tell of its faults.
pub fn rehearse(
    header: &Header,
    state: &State,
    block: &Block,
) -> Option<(Arc<Typed>, Vec<ActError>)> {
    let mut trial = state.clone();
    let faults = take(header, &mut trial, block, state.role_of(header, block));
    Some((trial.typed?, faults))
}

/// Whether the author of the next block had seen what it must have.
pub fn check_seen(
    header: &Header,
    state: &State,
    block: &Block,
    role: Role,
) -> Result<(), RuleError> {
    let Some(typed) = &state.typed else {
        return Ok(());
    };
    if block.attr(Attr::Seen).is_some() {
        let seen = block.required_number(Attr::Seen)?;
        Rule::Unseen.require(seen <= state.blocks, || {
            format!("`seen` is {seen}, but the last block is {}", state.blocks)
        })?;
    }
    let subject = match &state.phase {
        Phase::Turn(_) => None,
        Phase::Review(review) => Some(review.summary),
        Phase::Converged => state
            .conclusion
            .as_ref()
            .map(|conclusion| conclusion.reached_at),
        Phase::Closed => state.last_move.as_ref().map(|last| last.n),
    };
    typed
        .sight
        .check(&Turn::of(header, state.blocks + 1, block, role), subject)
}

/// Takes note of a block that `state` has just counted. Its text began at byte `start`.
pub fn finish(header: &Header, state: &mut State, block: &Block, role: Role, start: usize) {
    let (n, absent, complete_rounds) = (state.blocks, state.dropped(), state.complete_rounds());
    let digest = state
        .last_move
        .as_ref()
        .map(|last| last.digest.clone())
        .unwrap_or_default();
    let place = Place {
        start,
        end: state.bytes,
        role,
    };
    let Some(typed) = state.typed.as_mut().map(Arc::make_mut) else {
        return;
    };
    if block.kind == Kind::Brief {
        typed.brief.get_or_insert(place);
        return;
    }
    if block.kind == Kind::Answer && block.attr(Attr::Drop).is_some() {
        typed.tally.set_absent(absent, n);
    }
    let turn = Turn::of(header, n, block, role);
    typed.sight.note(&turn, digest);
    if let Some(calls) = &mut typed.calls {
        calls.note(&turn);
    }
    typed.places.push(place);
    typed.note_rounds(complete_rounds, role.reopens, n);
}
