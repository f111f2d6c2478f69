//! Merging one point into another. Its author accepts the other's title and rating, and nothing that replaces them.

use std::collections::HashSet;

use crate::protocol::acts::Choice;
use crate::protocol::format::v2::mark::{Mark, Merge};
use crate::protocol::format::v2::tally::Tally;
use crate::protocol::format::v2::turn::{ActError, Turn};
use crate::protocol::point::PointStatus;

impl Tally {
    pub fn merge_at_any_rating(
        &mut self,
        place: usize,
        into: usize,
        seat: usize,
        turn: &Turn,
    ) -> Result<(), ActError> {
        let (mark, target) = (self.marks[place], self.marks[into]);
        let is_status_unseen =
            !target.status.is_live() && target.status_at > turn.seen && target.status_at != turn.n;
        let is_wording_unseen = target.worded_at > turn.seen && !target.is_by(seat);
        let is_crossed = is_status_unseen && target.merged_into == Some(place as u32);
        if is_crossed && target.gravity() < mark.gravity() && !is_wording_unseen {
            // Each was merged into the other at once, and the graver stays.
            self.marks[into].merge = None;
            self.set_status(into, self.live_status(&target), turn.n);
        } else if is_status_unseen || is_wording_unseen {
            // What the seat meant to merge into is no longer so, and its point stays as it is.
            return Ok(());
        } else if target.status.is_set_aside() && target.gravity() > mark.gravity() {
            let (own, other, status) = (
                mark.gravity().word(),
                target.gravity().word(),
                target.status.word(),
            );
            let why = format!(
                "{} is {own}, so it cannot be merged into {}, which was {status} as only {other}",
                mark.id, target.id
            );
            return Err(ActError::on("of", mark.id, why));
        } else if !target.status.is_live() && !target.status.is_set_aside() {
            let why = format!(
                "{} cannot be merged into {}, which is {}",
                mark.id,
                target.id,
                target.status.word()
            );
            return Err(ActError::on("of", mark.id, why));
        }
        self.fold(place, into, turn.n);
        if is_crossed {
            // Its backers merged their own point into it, and lose nothing by the graver one's staying.
            self.back(place, target.by.into(), None);
        }
        if !target.is_by(seat) && !target.status.is_set_aside() {
            self.marks[into].hear(seat, true, turn.seen);
            self.back(into, seat, Some(target.gravity()));
            self.settle(into, turn.n);
        }
        Ok(())
    }

    fn fold(&mut self, place: usize, into: usize, n: u32) {
        let target = self.marks[into];
        self.set_status(place, PointStatus::Merged, n);
        self.note_retreat(place, n);
        let mark = &mut self.marks[place];
        mark.merged_into = Some(into as u32);
        mark.merge = Some(Merge {
            into: into as u32,
            title_digest: target.title_digest,
            severity: target.gravity(),
        });
    }

    /// Returns each merged point that the other no longer covers, and merges it again once its author agrees to the
    /// other's new wording. `decided` has the points on which this block gave a verdict.
    pub fn review_merges(&mut self, turn: &Turn, decided: &HashSet<usize>) {
        for place in 0..self.marks.len() {
            let mark = self.marks[place];
            let Some(merge) = mark.merge else { continue };
            let (into, author) = (merge.into as usize, usize::from(mark.by));
            let target = self.marks[into];
            let agrees_now = turn.seat == Some(author)
                && decided.contains(&into)
                && target.agrees.contains(author);
            if mark.status.is_live()
                && target.status.is_live()
                && agrees_now
                && !decided.contains(&place)
            {
                self.fold(place, into, turn.n);
            } else if mark.status == PointStatus::Merged && !self.still_covers(merge, author) {
                self.marks[place].reword(turn.n);
                self.set_status(place, self.live_status(&self.marks[place]), turn.n);
            }
        }
    }

    fn still_covers(&self, merge: Merge, author: usize) -> bool {
        let (target, survivor) = (
            &self.marks[merge.into as usize],
            &self.marks[self.survivor(merge.into as usize)],
        );
        let is_accepted = |mark: &Mark| mark.is_by(author) || mark.agrees.contains(author);
        let is_retitled = target.title_digest != merge.title_digest && !is_accepted(target);
        // A point that is itself merged into one that is given up returns, and takes this one with it.
        let is_lowered =
            survivor.gravity() > merge.severity && !is_accepted(survivor) && !is_given_up(survivor);
        !(is_given_up(target) || is_retitled || is_lowered)
    }
}

/// It is withdrawn, or the user has ruled for a seat that is not for it.
fn is_given_up(mark: &Mark) -> bool {
    match (mark.status, mark.ruling) {
        (PointStatus::Withdrawn, _) => true,
        (PointStatus::Ruled, Some((Choice::Side, seat))) => {
            !mark.is_by(seat.into()) && !mark.agrees.contains(seat.into())
        }
        (PointStatus::Ruled, Some((Choice::Delegate, seat))) => mark.disputes.contains(seat.into()),
        _ => false,
    }
}
