//! Whether a review's finding stands. No seat can change that alone, once another has agreed to it.
//!
//! A *retreat* is its author withdrawing it, rating it lower or merging it into a less grave one. A seat that had
//! agreed *holds* the finding at its old rating until it agrees to the retreat.

use crate::protocol::acts::Triage;
use crate::protocol::format::v2::mark::{ReviewMark, SeatSet};
use crate::protocol::format::v2::tally::Tally;
use crate::protocol::format::v2::turn::{ActError, Turn};
use crate::protocol::point::{PointStatus, Severity};

impl Tally {
    /// The rating that its author still gives it, by itself or in the finding that it is merged into.
    fn claimed_rating(&self, place: usize) -> Option<Severity> {
        let (mark, survivor) = (&self.marks[place], &self.marks[self.survivor(place)]);
        // To merge it into a finding that a person had set aside is to give it up.
        let is_given_up = survivor.status == PointStatus::Withdrawn
            || survivor.status.is_set_aside() && survivor.status_at < mark.status_at;
        (!is_given_up).then(|| survivor.gravity())
    }

    /// Each rating that is held against a retreat, the gravest first, with the seats that hold it.
    pub fn held_ratings(&self, place: usize) -> impl Iterator<Item = (Severity, SeatSet)> {
        let mark = &self.marks[place];
        let review = mark.review.filter(|_| !mark.status.is_settled());
        let (backers, claimed) = (
            review.unwrap_or_default().backers,
            self.claimed_rating(place),
        );
        let ratings = Severity::ALL.into_iter().zip(backers);
        ratings.filter(move |(rating, seats)| {
            !seats.is_empty() && claimed.is_none_or(|claimed| *rating < claimed)
        })
    }

    pub fn holds(&self, place: usize, seat: usize) -> bool {
        self.held_ratings(place)
            .any(|(_, seats)| seats.contains(seat))
    }

    pub fn stands(&self, place: usize) -> bool {
        self.marks[place].status.is_live() || self.held_ratings(place).next().is_some()
    }

    /// The latest retreat from it, or from a finding that it is merged into.
    pub fn retreated_at(&self, place: usize) -> u32 {
        let next = |place: &usize| self.marks[*place].merged_into.map(|into| into as usize);
        let chain = std::iter::successors(Some(place), next);
        let retreats = chain.filter_map(|place| Some(self.marks[place].review?.retreated_at));
        retreats.max().unwrap_or(0)
    }

    fn update(&mut self, place: usize, change: impl FnOnce(&mut ReviewMark)) {
        if let Some(review) = &mut self.marks[place].review {
            change(review);
        }
    }

    pub fn note_retreat(&mut self, place: usize, n: u32) {
        self.update(place, |review| review.retreated_at = n);
    }

    pub fn note_remark(&mut self, place: usize, seat: usize, n: u32) {
        self.update(place, |review| {
            if usize::from(review.remarked.1) != seat {
                review.remarked_before = review.remarked.0;
            }
            review.remarked = (n, seat as u8);
        });
    }

    pub fn note_still_there(&mut self, place: usize, seat: usize) {
        self.update(place, |review| review.fixed.remove(seat));
    }

    pub fn note_revision(&mut self, n: u32) {
        self.revised_at = n;
        for place in 0..self.marks.len() {
            self.update(place, |review| review.fixed = SeatSet::default());
        }
    }

    /// `None` takes the seat's agreement away.
    pub(super) fn back(&mut self, place: usize, seat: usize, rating: Option<Severity>) {
        self.update(place, |review| {
            review
                .backers
                .iter_mut()
                .for_each(|seats| seats.remove(seat));
            if let Some(rating) = rating {
                review.backers[rating as usize].insert(seat);
            }
        });
    }

    /// Takes `agree` or `dispute` from another seat. If it holds the finding, and has seen the retreat, they are about that.
    pub fn hear_in_review(&mut self, place: usize, seat: usize, agrees: bool, turn: &Turn) {
        let (mark, has_seen_retreat) = (self.marks[place], self.retreated_at(place) <= turn.seen);
        let is_on_retreat = has_seen_retreat && self.holds(place, seat);
        if !mark.status.is_live() && has_seen_retreat && !is_on_retreat {
            return;
        }
        let rating_seen = match mark.review.and_then(|review| review.rated_before) {
            _ if has_seen_retreat => self.claimed_rating(place),
            Some(before) if mark.worded_at > turn.seen => Some(before),
            _ => Some(mark.gravity()),
        };
        if agrees {
            self.back(place, seat, rating_seen);
            self.note_still_there(place, seat);
        } else if !is_on_retreat {
            self.back(place, seat, None);
        }
        self.marks[place].hear(seat, agrees, turn.seen);
        self.settle(place, turn.n);
    }

    pub fn say_fixed(&mut self, place: usize, seat: usize, turn: &Turn) -> Result<(), ActError> {
        // A duplicate is the same defect as the finding that stands for it.
        let place = if self.stands(place) {
            place
        } else {
            self.survivor(place)
        };
        let mark = self.marks[place];
        if self.revised_at > turn.seen {
            let why = format!(
                "block {} is a newer revision than the one that was seen; read the prompt again before you call {} fixed",
                self.revised_at, mark.id
            );
            return Err(ActError::on("verdict", mark.id, why));
        }
        if self.revised_at < mark.id.block {
            let why = format!(
                "{} cannot be fixed yet, since the change has not been revised after it was raised",
                mark.id
            );
            return Err(ActError::on("verdict", mark.id, why));
        }
        // It may have said so of words that are gone.
        if mark.worded_at <= turn.seen {
            self.update(place, |review| review.fixed.insert(seat));
            self.settle(place, turn.n);
        }
        Ok(())
    }

    pub fn is_fixed(&self, place: usize) -> bool {
        let is_said_by_all =
            |review: ReviewMark| self.present().all(|seat| review.fixed.contains(seat));
        self.marks[place].review.is_some_and(is_said_by_all) && self.stands(place)
    }

    pub fn triage(&mut self, place: usize, choice: Triage, turn: &Turn) -> Result<(), ActError> {
        let mark = self.marks[place];
        let refuse =
            |why: String| Err(ActError::on("point", mark.id, format!("{} {why}", mark.id)));
        let may_stand = self.stands(place) || self.may_stand_by_a_proof(place);
        let status = match (choice, mark.merged_into) {
            (Triage::Restore, _) if mark.status.is_set_aside() => {
                self.restore(place, turn.n);
                return Ok(());
            }
            (Triage::Restore, _) => {
                return refuse(format!(
                    "is {}, and was neither dismissed nor deferred",
                    mark.status.word()
                ));
            }
            (_, Some(_)) if !may_stand => {
                return refuse(format!(
                    "is merged into {}, so name that",
                    self.marks[self.survivor(place)].id
                ));
            }
            _ if !may_stand => {
                return refuse(format!(
                    "is {} already, so it does not stand",
                    mark.status.word()
                ));
            }
            _ if mark.worded_at > turn.seen => {
                return refuse(format!(
                    "was reworded in block {}, which its signer had not seen",
                    mark.worded_at
                ));
            }
            (Triage::Dismiss, _) => PointStatus::Dismissed,
            (Triage::Defer, _) => PointStatus::Deferred,
        };
        self.update(place, |review| {
            review.before_triage = Some((mark.status, mark.merged_into))
        });
        self.set_status(place, status, turn.n);
        Ok(())
    }

    fn restore(&mut self, place: usize, n: u32) {
        let mark = self.marks[place];
        match mark.review.and_then(|review| review.before_triage) {
            Some((status @ (PointStatus::Withdrawn | PointStatus::Fixed), _)) => {
                self.set_status(place, status, n)
            }
            // The other may have been merged into this one since.
            Some((_, Some(into))) if self.survivor(into as usize) != place => {
                self.set_status(place, PointStatus::Merged, n);
                self.marks[place].merged_into = Some(into);
            }
            _ => self.set_status(place, self.live_status(&mark), n),
        }
    }
}
