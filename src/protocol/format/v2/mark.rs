//! One point as the rules see it: no words, only who stands where.

use serde::{Deserialize, Serialize};

use crate::protocol::acts::Choice;
use crate::protocol::modes::Relation;
use crate::protocol::point::{PointId, PointStatus, Severity};

/// Seats, by their place in the header. A debate has at most 16.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeatSet(u16);

impl SeatSet {
    pub fn contains(self, seat: usize) -> bool {
        self.0 >> seat & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn insert(&mut self, seat: usize) {
        self.0 |= 1 << seat;
    }

    pub fn remove(&mut self, seat: usize) {
        self.0 &= !(1 << seat);
    }
}

impl FromIterator<usize> for SeatSet {
    fn from_iter<I: IntoIterator<Item = usize>>(seats: I) -> Self {
        Self(seats.into_iter().fold(0, |set, seat| set | 1 << seat))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// In format 2, where it was last stated. In format 3, where it was first stated.
    pub id: PointId,
    /// The act that holds its title. Index 0 is a point that a block counts and does not list.
    pub titled: PointId,
    /// The block that gave it its present wording.
    pub worded_at: u32,
    pub by: u8,
    pub severity: Option<Severity>,
    pub in_markdown: bool,
    pub status: PointStatus,
    /// The block that gave it that status.
    pub status_at: u32,
    pub agrees: SeatSet,
    pub disputes: SeatSet,
    /// Those of `disputes` who have not seen the present wording, or have not answered it.
    pub disputes_earlier: SeatSet,
    /// The place in the tally of the point that it is merged into.
    pub merged_into: Option<u32>,
    /// The user's choice, and the seat that it names.
    pub ruling: Option<(Choice, u8)>,
    /// It is withdrawn only because its author no longer raised it.
    pub lapsed: bool,
    pub agreed_after_summary: bool,
    /// Rounds are counted on across reopenings.
    pub raised_in: u32,
    pub closed_in: Option<u32>,
    pub rounds_held: u32,
    /// Format 3. Tells a new title from the old one given again.
    pub title_digest: Option<u64>,
    /// Format 3. It is kept after the point has returned, until its author amends it or merges it again.
    pub merge: Option<Merge>,
    /// Only in a review of format 3.
    pub review: Option<ReviewMark>,
}

/// What a point's author accepted by merging it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merge {
    /// The other point's place in the tally, and its title and rating then.
    pub into: u32,
    pub title_digest: Option<u64>,
    pub severity: Severity,
}

/// What a review keeps of a finding, to tell who is due and whether it stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewMark {
    /// For each severity, the other seats that have agreed to the finding at that rating.
    pub backers: [SeatSet; 4],
    /// The last block in which its author withdrew it, merged it or rated it lower.
    pub retreated_at: u32,
    /// Its rating before the present wording.
    pub rated_before: Option<Severity>,
    /// The seats that say that the latest revision has fixed it.
    pub fixed: SeatSet,
    /// The last block that disputed, questioned or commented on it, and that block's seat.
    pub remarked: (u32, u8),
    /// The last such block by any other seat.
    pub remarked_before: u32,
    /// Its status and the point that it was merged into, before a person set it aside.
    pub before_triage: Option<(PointStatus, Option<u32>)>,
    /// It, or a reply to it, carries a proof.
    pub has_proof: bool,
}

impl Mark {
    pub(super) fn new(
        id: PointId,
        by: usize,
        severity: Option<Severity>,
        in_markdown: bool,
        round: u32,
    ) -> Self {
        let is_argued = severity.is_none_or(Severity::is_argued);
        Self {
            id,
            titled: id,
            worded_at: id.block,
            by: by as u8,
            severity,
            in_markdown,
            status: if is_argued {
                PointStatus::Open
            } else {
                PointStatus::Noted
            },
            status_at: id.block,
            agrees: SeatSet::default(),
            disputes: SeatSet::default(),
            disputes_earlier: SeatSet::default(),
            merged_into: None,
            ruling: None,
            lapsed: false,
            agreed_after_summary: false,
            raised_in: round,
            closed_in: None,
            rounds_held: 1,
            title_digest: None,
            merge: None,
            review: None,
        }
    }

    pub fn is_by(&self, seat: usize) -> bool {
        usize::from(self.by) == seat
    }

    pub fn gravity(&self) -> Severity {
        self.severity.unwrap_or(Severity::Major)
    }

    pub fn is_unread(&self) -> bool {
        self.titled.index == 0
    }

    /// Somebody has spoken against it. A challenge in Markdown is itself a word against the others.
    pub fn is_contested(&self) -> bool {
        !self.disputes.is_empty() || self.in_markdown
    }

    /// It is open or left to `seat`, which has given no verdict on its present wording.
    pub fn waits_for(&self, seat: usize) -> bool {
        let is_undecided = self.status == PointStatus::Open || self.is_left_to(seat);
        is_undecided && !self.is_by(seat) && !self.has_verdict_of(seat)
    }

    /// The user has left another seat's point to this one, whose verdict therefore still counts.
    pub fn is_left_to(&self, seat: usize) -> bool {
        self.status == PointStatus::Ruled
            && self.ruling == Some((Choice::Delegate, seat as u8))
            && !self.is_by(seat)
    }

    /// On its present wording.
    pub fn has_verdict_of(&self, seat: usize) -> bool {
        self.agrees.contains(seat)
            || self
                .review
                .is_some_and(|review| review.fixed.contains(seat))
            || self.disputes.contains(seat) && !self.disputes_earlier.contains(seat)
    }

    /// How `seat` stands to it, as of its block `n`.
    pub fn relation(&self, seat: usize, n: u32) -> Relation {
        if self.is_by(seat) {
            let is_untested = self.worded_at == n || self.is_unread();
            Relation::Author {
                is_untested,
                is_disputed: !self.disputes.is_empty(),
            }
        } else if self.agrees.contains(seat) {
            Relation::Agrees
        } else if self.disputes.contains(seat) {
            Relation::Disputes
        } else {
            Relation::Silent
        }
    }

    /// Block `n` gives it new wording, which needs new verdicts.
    pub fn reword(&mut self, n: u32) {
        (self.worded_at, self.agrees, self.disputes_earlier) =
            (n, SeatSet::default(), self.disputes);
        if let Some(review) = &mut self.review {
            (review.fixed, review.rated_before) = (SeatSet::default(), self.severity);
        }
    }

    /// Takes a verdict from another seat, which had seen the blocks up to `seen`.
    pub fn hear(&mut self, seat: usize, agrees: bool, seen: u32) {
        let is_current = self.worded_at <= seen;
        if agrees && !is_current && self.has_verdict_of(seat) {
            return;
        }
        for set in [
            &mut self.agrees,
            &mut self.disputes,
            &mut self.disputes_earlier,
        ] {
            set.remove(seat);
        }
        match (agrees, is_current) {
            (true, true) => self.agrees.insert(seat),
            // Agreement binds only the words that were seen, and those are gone.
            (true, false) => {}
            (false, true) => self.disputes.insert(seat),
            (false, false) => {
                self.disputes.insert(seat);
                self.disputes_earlier.insert(seat);
            }
        }
    }
}
