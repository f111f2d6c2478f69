//! What each seat has seen, and what a move must have seen.

use serde::{Deserialize, Serialize};

use super::turn::Turn;
use crate::protocol::Kind;
use crate::protocol::role::Opening;
use crate::protocol::rule_error::{Rule, RuleError};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seen {
    pub seats: Vec<SeatSeen>,
    last_by_a_person: u32,
    /// The numbers of the steers, in order.
    pub steers: Vec<u32>,
    /// The same for a review's revisions.
    pub revisions: Vec<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeatSeen {
    /// The most that any of its moves had seen.
    pub seen: u32,
    /// Its latest move, or 0.
    pub last: u32,
    pub last_digest: String,
    /// Its posts that had another seat's post to answer.
    pub answers: u32,
    /// It has posted in a round.
    pub has_posted: bool,
}

impl Seen {
    pub fn new(seats: usize) -> Self {
        Self {
            seats: vec![SeatSeen::default(); seats],
            last_by_a_person: 0,
            steers: Vec::new(),
            revisions: Vec::new(),
        }
    }

    /// `subject` is the summary under review, or the block that ended the debate.
    pub(super) fn check(&self, turn: &Turn, subject: Option<u32>) -> Result<(), RuleError> {
        let Some(seat) = turn.seat else { return Ok(()) };
        let is_reveal = turn.role.opening == Some(Opening::AsSealed);
        if is_reveal
            || turn.kind.is_aside()
            || matches!(turn.kind, Kind::Closing | Kind::Brief | Kind::Revision)
        {
            return Ok(());
        }
        let (needed, what) = match turn.kind {
            Kind::Summary | Kind::Decision => {
                (self.last_move_by_others(seat), "every move before it")
            }
            Kind::Post if turn.role.reopens => (
                subject.unwrap_or(0),
                "the end of the debate, which it would reopen",
            ),
            Kind::Post | Kind::Acceptance => (subject.unwrap_or(0), "the summary under review"),
            _ => (0, ""),
        };
        let last = |blocks: &[u32]| blocks.last().copied().unwrap_or(0);
        for (needed, what) in [
            (last(&self.steers), "the user's steer"),
            (last(&self.revisions), "the latest revision"),
            (needed, what),
        ] {
            Rule::Unseen.require(turn.seen >= needed, || {
                let (noun, seen) = (turn.kind.noun(), turn.seen);
                format!("this {noun} has seen the debate up to block {seen}, but must have seen {what}: block {needed}")
            })?;
        }
        Ok(())
    }

    fn last_move_by_others(&self, seat: usize) -> u32 {
        let others = self
            .seats
            .iter()
            .enumerate()
            .filter(|(other, _)| *other != seat);
        others
            .map(|(_, other)| other.last)
            .fold(self.last_by_a_person, u32::max)
    }

    pub(super) fn note(&mut self, turn: &Turn, digest: String) {
        if turn.kind.is_aside() {
            return;
        }
        // A seat's key signs a revision, but its agent has not read it or anything before it.
        if turn.kind == Kind::Revision {
            return self.revisions.push(turn.n);
        }
        if turn.kind == Kind::Steer {
            self.steers.push(turn.n);
        }
        let Some(seat) = turn.seat else {
            self.last_by_a_person = turn.n;
            return;
        };
        let has_posts_to_answer = self.seats.iter().enumerate().any(|(other, sight)| {
            // Openings that were composed at once answer nothing.
            let was_seen = sight.last <= turn.seen || self.seats[seat].has_posted;
            other != seat && sight.has_posted && was_seen
        });
        let sight = &mut self.seats[seat];
        (sight.seen, sight.last, sight.last_digest) = (sight.seen.max(turn.seen), turn.n, digest);
        if turn.role.round.is_some() {
            sight.has_posted = true;
            sight.answers +=
                u32::from(has_posts_to_answer && turn.role.opening != Some(Opening::AsSealed));
        }
    }
}
