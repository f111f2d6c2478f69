//! The state after an imported history, whose blocks are held to no rules.

use std::sync::Arc;

use super::format::v2;
use super::format::v2::typed::RoundEnd;
use super::role::Role;
use super::state::{PendingSummary, Phase, Question, Seal};
use super::{Attr, Block, Header, Kind, Outcome, State};

/// The header field which says that the history's source had sealed openings.
pub const WAS_SEALED: (&str, &str) = ("openings", "sealed");

pub struct Replayed {
    pub state: State,
    /// The part that each block played.
    pub roles: Vec<Role>,
    pub round_ends: Vec<RoundEnd>,
    /// The acts that break a rule. They have no effect.
    pub void_acts: Vec<String>,
}

/// Goes through `blocks`, whose stored text ends at byte `end` of the transcript.
pub fn replay(header: &Header, blocks: &[Block], end: usize) -> Replayed {
    let mut state = State::new(header);
    let (mut roles, mut round_ends, mut void_acts) = (Vec::new(), Vec::new(), Vec::new());
    let mut next_seat = header.seat(&header.initiator).unwrap_or(0);
    // Only format 2 keeps the places of blocks.
    let is_typed = state.typed.is_some();
    let mut before_closing = None;
    let sizes: Vec<usize> = blocks
        .iter()
        .map(|block| if is_typed { block.to_text().len() } else { 0 })
        .collect();
    state.bytes = end.saturating_sub(sizes.iter().sum());
    for (block, size) in blocks.iter().zip(sizes) {
        let (role, start, n) = (state.role_of(header, block), state.bytes, state.blocks + 1);
        roles.push(role);
        let seat = block.author().and_then(|name| header.seat(name));
        match (block.kind, seat) {
            (Kind::Brief, Some(seat)) if !state.subject_fixed => next_seat = seat,
            (Kind::Post, Some(seat)) => (next_seat, state.seats[seat].dropped) = (seat + 1, false),
            _ => {}
        }
        void_acts.extend(
            v2::take(header, &mut state, block, role)
                .iter()
                .map(|fault| format!("block {n}, {fault}")),
        );
        step(header, &mut state, block, seat, next_seat);
        if is_typed {
            step_typed(header, &mut state, block, &mut before_closing);
        }
        if header.extra(WAS_SEALED.0) == Some(WAS_SEALED.1) {
            step_sealed(&mut state, block, seat);
        }
        state.count(block);
        state.bytes += size;
        v2::finish(header, &mut state, block, role, start);
        let has_ended = state.has_ended();
        state.call_next_seat(block);
        if let Some(done) = state.conclusion.as_mut().filter(|_| !has_ended) {
            done.outcome = Outcome::Imported;
        }
        round_ends.extend(state.round_just_ended(block).cloned());
    }
    // A fork of a closed debate goes on from where that stood.
    if let (Phase::Closed, Some(phase)) = (&state.phase, before_closing) {
        state.phase = phase;
    }
    // Every seat has a place in what goes on from here.
    for seat in &mut state.seats {
        seat.dropped = false;
        // Nobody can reveal a seal that was made for another debate.
        if header.importer.is_some() {
            seat.seal = Seal::Over;
        }
    }
    if let Some(typed) = &mut state.typed {
        Arc::make_mut(typed).imported = state.blocks;
    }
    Replayed {
        state,
        roles,
        round_ends,
        void_acts,
    }
}

/// An opening that was sealed had seen nothing, in the copy as in its source.
fn step_sealed(state: &mut State, block: &Block, seat: Option<usize>) {
    match (block.kind, seat) {
        (Kind::Seal, Some(seat)) => state.seats[seat].seal = Seal::Made(block.body.clone()),
        (Kind::Brief, _) => state
            .seats
            .iter_mut()
            .for_each(|seat| seat.seal = Seal::Over),
        _ => {}
    }
}

/// What the ledger of format 2 depends on, so that a fork keeps it.
fn step_typed(
    header: &Header,
    state: &mut State,
    block: &Block,
    before_closing: &mut Option<Phase>,
) {
    match (
        block.kind,
        block.attr(Attr::Drop).and_then(|name| header.seat(name)),
    ) {
        (Kind::Answer, Some(seat)) if !state.is_alone() => state.drop_seat(seat),
        (Kind::Steer, _) => state.note_steer(block, header.founder()),
        (Kind::Revision, _) => {
            state.reopen(header);
            state.give_turn(0);
        }
        (Kind::Closing, _) => {
            *before_closing = Some(std::mem::replace(&mut state.phase, Phase::Closed))
        }
        _ => {}
    }
}

fn step(header: &Header, state: &mut State, block: &Block, seat: Option<usize>, next_seat: usize) {
    let n = state.blocks + 1;
    let resumes = matches!(block.kind, Kind::Post | Kind::Summary | Kind::Question)
        || block.requests_changes();
    if resumes && state.has_ended() {
        state.reopen(header);
        state.give_turn(next_seat);
    }
    let review = state.review().cloned();
    let open = if header.mode.is_structured() {
        block.number(Attr::Open).unwrap_or(1)
    } else {
        0
    };
    match (block.kind, seat) {
        (Kind::Brief, _) if !state.subject_fixed && !state.has_ended() => {
            state.give_turn(next_seat)
        }
        (Kind::Post, _) => {
            if let (Some(seat), None) = (seat, review) {
                state.note_post_in_round(seat, open);
            }
            state.give_turn(next_seat);
        }
        (Kind::Summary, Some(author)) => {
            state.pass_review_on(PendingSummary {
                summary: n,
                author,
                reviewer: author,
                accepted: Vec::new(),
                dissent: open > 0,
            });
        }
        (Kind::Summary, None) => state.give_turn(next_seat),
        (Kind::Acceptance, Some(seat)) => {
            let Some(mut review) =
                review.filter(|review| review.author != seat && !review.accepted.contains(&seat))
            else {
                return;
            };
            review.accepted.push(seat);
            review.dissent |= open > 0;
            if let Some(done) = state.pass_review_on(review) {
                state.converge(
                    done.summary,
                    n,
                    &header.participants[done.author],
                    Outcome::Imported,
                    &done.accepted,
                );
                state.question = None;
            }
        }
        (Kind::Decision, _) => {
            state.converge(
                n,
                n,
                block.author().unwrap_or(header.founder()),
                Outcome::Imported,
                &[],
            );
            state.question = None;
        }
        (Kind::Question, _) => {
            let id = block
                .attr(Attr::Id)
                .map_or_else(|| format!("q{n}"), str::to_owned);
            state.question = Some(Question { id, n });
        }
        (Kind::Answer, _)
            if state
                .question
                .as_ref()
                .is_some_and(|open| block.attr(Attr::To).is_none_or(|to| to == open.id)) =>
        {
            state.note_answer(block, header.founder());
        }
        (Kind::Closing, _) => state.question = None,
        _ => {}
    }
}
