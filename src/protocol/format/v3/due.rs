//! Which seats of a review have something waiting for them.

use serde::{Deserialize, Serialize};

use crate::protocol::Kind;
use crate::protocol::format::v2::mark::Mark;
use crate::protocol::format::v2::tally::Tally;
use crate::protocol::format::v2::turn::Turn;
use crate::protocol::point::PointStatus;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Calls {
    /// The latest revision, steer, answer or request for changes, or 0. Each calls on every seat.
    called_at: u32,
    seats: Vec<SeatCalls>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
struct SeatCalls {
    /// The last block that it has seen in a post. `None` until its opening.
    seen: Option<u32>,
    /// Since `called_at`.
    posts: u32,
}

impl Calls {
    pub fn new(seats: usize) -> Self {
        Self {
            called_at: 0,
            seats: vec![SeatCalls::default(); seats],
        }
    }

    pub fn note(&mut self, turn: &Turn) {
        if let (Kind::Post, Some(seat)) = (turn.kind, turn.seat) {
            let own = &mut self.seats[seat];
            (own.seen, own.posts) = (own.seen.max(Some(turn.seen)), own.posts + 1);
        } else if turn.role.reopens || matches!(turn.kind, Kind::Steer | Kind::Answer) {
            self.called_at = turn.n;
            self.seats.iter_mut().for_each(|seat| seat.posts = 0);
        }
    }

    /// The last block that `seat` has seen in a post. `None` until its opening.
    pub fn seen(&self, seat: usize) -> Option<u32> {
        self.seats[seat].seen
    }

    /// After `most_posts`, only a retreat calls a seat again.
    pub fn is_due(&self, tally: &Tally, seat: usize, most_posts: u32) -> bool {
        let SeatCalls {
            seen: Some(seen),
            posts,
        } = self.seats[seat]
        else {
            return true;
        };
        let is_new_retreat = |place| tally.holds(place, seat) && tally.retreated_at(place) > seen;
        let has_news = || tally.marks().iter().any(|mark| is_news(mark, seat, seen));
        (0..tally.marks().len()).any(is_new_retreat)
            || posts < most_posts && (self.called_at > seen || has_news())
    }

    /// Whether the next post of `seat` should give a verdict on the finding at `place`.
    pub fn wants_verdict(&self, tally: &Tally, place: usize, seat: usize) -> bool {
        let (mark, seen) = (&tally.marks()[place], self.seen(seat).unwrap_or(0));
        let is_unchecked = tally.revised_at > seen.max(mark.id.block) && tally.stands(place);
        is_unchecked
            || lacks_verdict(mark, seat) && mark.worded_at > seen
            || tally.holds(place, seat) && tally.retreated_at(place) > seen
    }
}

fn lacks_verdict(mark: &Mark, seat: usize) -> bool {
    mark.status.is_live() && !mark.is_by(seat) && !mark.has_verdict_of(seat)
}

fn is_news(mark: &Mark, seat: usize, seen: u32) -> bool {
    let is_argued_with = matches!(mark.status, PointStatus::Open | PointStatus::Noted)
        && (mark.is_by(seat) || mark.disputes.contains(seat));
    let by_another = mark.review.map_or(0, |review| match review.remarked {
        (n, by) if usize::from(by) != seat => n,
        _ => review.remarked_before,
    });
    lacks_verdict(mark, seat) && mark.worded_at > seen || is_argued_with && by_another > seen
}
