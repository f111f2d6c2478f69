//! The state after an imported history, whose blocks are held to no rules.

use super::record::Role;
use super::state::{Question, Review};
use super::{Block, Header, Kind, Outcome, State};

/// The state after `blocks`, and the part that each of them played.
pub fn replay(header: &Header, blocks: &[Block]) -> (State, Vec<Role>) {
    let mut state = State::new(header);
    let mut next_seat = header.seat(&header.initiator).unwrap_or(0);
    let mut roles = Vec::with_capacity(blocks.len());
    for block in blocks {
        roles.push(Role::of(header, &state, block));
        let seat = block.author().and_then(|name| header.seat(name));
        match (block.kind, seat) {
            (Kind::Brief, Some(seat)) if !state.subject_fixed => next_seat = seat,
            (Kind::Post, Some(seat)) => next_seat = seat + 1,
            _ => {}
        }
        step(header, &mut state, block, seat, next_seat);
        state.count(block);
    }
    (state, roles)
}

fn step(header: &Header, state: &mut State, block: &Block, seat: Option<usize>, next_seat: usize) {
    let n = state.blocks + 1;
    let resumes = matches!(block.kind, Kind::Post | Kind::Summary | Kind::Question) || block.requests_changes();
    if resumes && state.has_ended() {
        state.reopen(header);
        state.give_turn(next_seat);
    }
    let review = state.review().cloned();
    let open = if header.mode.is_structured() { block.number("open").unwrap_or(1) } else { 0 };
    match (block.kind, seat) {
        (Kind::Brief, _) if !state.subject_fixed && !state.has_ended() => state.give_turn(next_seat),
        (Kind::Post, _) => {
            if let (Some(seat), None) = (seat, review) {
                state.note_post_in_round(seat, open);
            }
            state.give_turn(next_seat);
        }
        (Kind::Summary, Some(author)) => {
            state.pass_review_on(Review {
                summary: n,
                author,
                reviewer: author,
                accepted: Vec::new(),
                dissent: open > 0,
            });
        }
        (Kind::Summary, None) => state.give_turn(next_seat),
        (Kind::Acceptance, Some(seat)) => {
            let Some(mut review) = review.filter(|review| review.author != seat && !review.accepted.contains(&seat))
            else {
                return;
            };
            review.accepted.push(seat);
            review.dissent |= open > 0;
            if let Some(done) = state.pass_review_on(review) {
                state.converge(done.summary, n, &header.participants[done.author], Outcome::Imported, &done.accepted);
                state.question = None;
            }
        }
        (Kind::Decision, _) => {
            state.converge(n, n, block.author().unwrap_or(header.founder()), Outcome::Imported, &[]);
            state.question = None;
        }
        (Kind::Question, _) => {
            let id = block.attr("id").map_or_else(|| format!("q{n}"), str::to_owned);
            state.question = Some(Question { id, n });
        }
        (Kind::Answer, _)
            if state.question.as_ref().is_some_and(|open| block.attr("to").is_none_or(|to| to == open.id)) =>
        {
            state.note_answer(block, header.founder());
        }
        (Kind::Closing, _) => state.question = None,
        _ => {}
    }
}
