//! What format 2 adds to a debate's state. It holds no words, so that it stays small enough to load for every move.

use serde::{Deserialize, Serialize};

use super::mark::Mark;
use super::seen::Seen;
use super::tally::Tally;
use crate::protocol::Header;
use crate::protocol::format::v3::due::Calls;
use crate::protocol::point::{PointId, PointStatus};
use crate::protocol::role::Role;

/// How many points of each kind a round's line quotes.
const QUOTED: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Typed {
    pub tally: Tally,
    pub sight: Seen,
    /// Block `n` is at index `n - 1`. With these, a reader takes only the blocks that it needs.
    pub places: Vec<Place>,
    pub brief: Option<Place>,
    /// How many blocks were imported.
    pub imported: u32,
    /// The latest round that was completed.
    pub round_end: Option<RoundEnd>,
    complete_rounds: u32,
    /// Only in a review of format 3.
    pub calls: Option<Calls>,
}

/// Where a block is in the transcript, in bytes, and the part that it played.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub start: usize,
    pub end: usize,
    pub role: Role,
}

/// Where things stood when a round was complete. No point is in two of the groups.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RoundEnd {
    pub round: u32,
    /// The block that completed it.
    pub after: u32,
    pub agreed: Group,
    pub disputed: Group,
    /// Open, with no dispute.
    pub unanswered: Group,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub count: usize,
    /// The acts that hold the titles of the first few.
    pub titles: Vec<PointId>,
}

impl Typed {
    pub fn new(header: &Header) -> Self {
        let seats = header.participants.len();
        let (tally, sight) = (Tally::new(seats), Seen::new(seats));
        Self {
            tally,
            sight,
            places: Vec::new(),
            brief: None,
            imported: 0,
            round_end: None,
            complete_rounds: 0,
            calls: header.is_revisable().then(|| Calls::new(seats)),
        }
    }

    /// Whether the next move of `seat` should give a verdict on the point at `place`.
    pub fn wants_verdict(&self, place: usize, seat: usize) -> bool {
        match &self.calls {
            Some(calls) => calls.wants_verdict(&self.tally, place, seat),
            None => self.tally.marks()[place].waits_for(seat),
        }
    }

    pub(super) fn note_rounds(&mut self, complete: u32, reopens: bool, n: u32) {
        if reopens {
            self.complete_rounds = 0;
        }
        if complete <= self.complete_rounds {
            return;
        }
        self.complete_rounds = complete;
        let group = |belongs: fn(&Mark) -> bool| {
            let members = || self.tally.marks().iter().filter(|mark| belongs(mark));
            Group {
                count: members().count(),
                titles: members().take(QUOTED).map(|mark| mark.titled).collect(),
            }
        };
        self.round_end = Some(RoundEnd {
            round: complete,
            after: n,
            agreed: group(|mark| mark.status == PointStatus::Agreed),
            disputed: group(|mark| mark.status.is_live() && !mark.disputes.is_empty()),
            unanswered: group(|mark| mark.status == PointStatus::Open && mark.disputes.is_empty()),
        });
    }
}
