//! What the rules know of proofs: their size, and which findings have one. Never a result.

use crate::protocol::acts::Act;
use crate::protocol::format::v2::tally::{Done, Tally};
use crate::protocol::format::v2::turn::{ActError, Turn};
use crate::protocol::point::PointId;
use crate::protocol::{Format, limits};

/// What is wrong with the proof or the run in `act`, if it has either.
pub fn fault(act: &Act, turn: &Turn, done: &mut Done) -> Option<ActError> {
    let (field, fits) = match act {
        Act::Run { run, .. } => ("", run.is_within_limits()),
        _ => ("proof", act.proof()?.is_within_limits()),
    };
    done.proofs += usize::from(act.proof().is_some());
    let why = if turn.header.format < Format::V3 {
        "only a debate in format 3 takes a proof"
    } else if !fits {
        "a proof's script is at most 16 KiB, and its output 2 KiB"
    } else if done.proofs > limits::PROOFS_IN_A_MOVE {
        "a move holds at most 50 proofs"
    } else {
        return None;
    };
    Some(ActError::new(field, None, why))
}

impl Tally {
    /// `id` is the one that the act took, if it took one.
    pub fn note_proof(&mut self, act: &Act, id: PointId) {
        let place = act.proof_for(id).and_then(|(point, _)| self.place(point));
        if let Some(review) = place.and_then(|place| self.marks[place].review.as_mut()) {
            review.has_proof = true;
        }
    }

    /// The gate may count it whatever the seats have said, so a person must be able to set it aside.
    pub(super) fn may_stand_by_a_proof(&self, place: usize) -> bool {
        let (mark, survivor) = (&self.marks[place], self.survivor(place));
        let has_proof = |place: usize| self.marks[place].review.is_some_and(|own| own.has_proof);
        if survivor != place {
            return has_proof(place) && self.marks[survivor].status.is_set_aside();
        }
        let mut merged_or_itself =
            (0..self.marks.len()).filter(|other| self.survivor(*other) == place);
        !mark.status.is_set_aside() && merged_or_itself.any(has_proof)
    }
}
