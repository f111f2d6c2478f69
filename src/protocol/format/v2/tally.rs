//! The points of a debate as the rules see them: a fold over acts that holds no words.

use std::collections::HashSet;
use std::mem::discriminant;

use serde::{Deserialize, Serialize};

use super::mark::{Mark, SeatSet};
use super::shape;
use super::turn::{ActError, Turn};
use crate::protocol::acts::Act;
use crate::protocol::point::{PointId, PointStatus};
use crate::protocol::{Format, Kind, Mode, ledger};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// In the order in which they were raised.
    pub marks: Vec<Mark>,
    /// Every id that a point has had, in order, with the point's place in `marks`.
    ids: Vec<(PointId, u32)>,
    seats: usize,
    /// The seats that were dropped, whose agreement is not waited for.
    absent: SeatSet,
    /// Rounds are counted on across reopenings.
    pub(super) round: u32,
    rounds_before_opening: u32,
    /// The block of a review's latest revision, or 0.
    pub revised_at: u32,
}

/// What one block has done so far, since it may decide each point only once.
#[derive(Default)]
pub struct Done {
    pub decided: HashSet<usize>,
    pub restated: HashSet<usize>,
    pub proofs: usize,
}

impl Tally {
    pub fn new(seats: usize) -> Self {
        Self {
            seats,
            ..Self::default()
        }
    }

    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }

    pub fn ids(&self) -> impl Iterator<Item = (PointId, usize)> {
        self.ids.iter().map(|&(id, place)| (id, place as usize))
    }

    /// Where the point that has, or had, this id is in [`Tally::marks`].
    pub fn place(&self, id: PointId) -> Option<usize> {
        let found = self
            .ids
            .binary_search_by_key(&id, |(known, _)| *known)
            .ok()?;
        Some(self.ids[found].1 as usize)
    }

    pub fn find(&self, id: PointId) -> Option<&Mark> {
        self.place(id).map(|place| &self.marks[place])
    }

    /// The place of the point that stands for this one, after any merges.
    pub fn survivor(&self, mut place: usize) -> usize {
        while let Some(next) = self.marks[place].merged_into {
            place = next as usize;
        }
        place
    }

    pub fn with_status(&self, status: PointStatus) -> impl DoubleEndedIterator<Item = &Mark> {
        self.marks.iter().filter(move |mark| mark.status == status)
    }

    pub fn open(&self) -> impl DoubleEndedIterator<Item = &Mark> {
        self.with_status(PointStatus::Open)
    }

    /// The open points that `seat` holds as of its block `n`.
    pub fn held_by(&self, mode: Mode, seat: usize, n: u32) -> impl Iterator<Item = &Mark> {
        self.open()
            .filter(move |mark| mode.spec().holds(mark.relation(seat, n)))
    }

    pub fn is_stalled(&self) -> bool {
        ledger::is_stall(self.open().map(|mark| mark.rounds_held))
    }

    /// Whether verdicts from `seat` alone could leave nothing open.
    pub fn can_be_settled_by(&self, seat: usize) -> bool {
        self.open().all(|mark| {
            let mut trial = *mark;
            trial.hear(seat, true, u32::MAX);
            mark.is_by(seat) || self.is_agreed(&trial)
        })
    }

    pub(super) fn take(&mut self, turn: &Turn, acts: &[Act]) -> Vec<ActError> {
        self.begin(turn);
        let (mut faults, mut done, mut once) = (Vec::new(), Done::default(), HashSet::new());
        let mut id = PointId {
            block: turn.n,
            index: 0,
        };
        // A summary is judged last, against the points as the block's replies leave them.
        let (summaries, others): (Vec<_>, Vec<_>) = acts
            .iter()
            .enumerate()
            .partition(|(_, act)| matches!(act, Act::Summary(_)));
        for (index, act) in others.into_iter().chain(summaries) {
            id.index += u32::from(act.takes_an_id());
            let is_single = matches!(act, Act::Position { .. } | Act::Summary(_));
            let found = if !shape::is_carried(act, turn) {
                vec![ActError::new(
                    "",
                    None,
                    format!("this {} cannot carry it", turn.noun()),
                )]
            } else if is_single && !once.insert(discriminant(act)) {
                vec![ActError::new("", None, "a block has only one such act")]
            } else {
                self.judge(act, id, turn, &mut done)
            };
            faults.extend(found.into_iter().map(|fault| ActError {
                act: index,
                ..fault
            }));
        }
        self.return_merged(turn, &done);
        self.end(turn);
        faults
    }

    fn begin(&mut self, turn: &Turn) {
        if turn.role.reopens {
            self.rounds_before_opening = self.round;
        }
        if turn.kind == Kind::Revision {
            self.note_revision(turn.n);
        }
        if let Some(round) = turn.role.round {
            self.round = self.round.max(self.rounds_before_opening + round);
        }
        for mark in &mut self.marks {
            let is_open = mark.status == PointStatus::Open;
            if is_open && turn.role.round.is_some() && turn.seat == Some(mark.by.into()) {
                mark.rounds_held += 1;
            } else if is_open && turn.asks_for_more {
                // The user has seen the stall and asked for more.
                mark.rounds_held = 1;
            }
            if matches!(turn.kind, Kind::Summary | Kind::Decision) {
                mark.agreed_after_summary = false;
            }
        }
    }

    fn end(&mut self, turn: &Turn) {
        let Some(seat) = turn.seat else { return };
        if turn.kind == Kind::Acceptance {
            for mark in self
                .marks
                .iter_mut()
                .filter(|mark| mark.status_at == turn.n)
            {
                mark.agreed_after_summary = mark.status == PointStatus::Agreed;
            }
        }
        // A hand-made block can sign for points that its acts do not show. They count all the same.
        let counts_points =
            turn.role.round.is_some() || matches!(turn.kind, Kind::Summary | Kind::Acceptance);
        if counts_points
            && turn.claimed > 0
            && self
                .held_by(turn.header.mode, seat, turn.n)
                .next()
                .is_none()
            && !self.open().any(|mark| mark.is_by(seat))
        {
            self.add(Mark::new(
                PointId {
                    block: turn.n,
                    index: 0,
                },
                seat,
                None,
                true,
                self.round,
            ));
        }
    }

    pub(super) fn add(&mut self, mark: Mark) {
        self.name(mark.id, self.marks.len());
        self.marks.push(mark);
    }

    pub(super) fn name(&mut self, id: PointId, place: usize) {
        let at = self.ids.partition_point(|(known, _)| *known < id);
        self.ids.insert(at, (id, place as u32));
    }

    /// The seats that were not dropped.
    pub fn present(&self) -> impl Iterator<Item = usize> {
        (0..self.seats).filter(|&seat| !self.absent.contains(seat))
    }

    pub(super) fn set_absent(&mut self, absent: SeatSet, n: u32) {
        if std::mem::replace(&mut self.absent, absent) != absent {
            (0..self.marks.len()).for_each(|place| self.settle(place, n));
        }
    }

    fn is_agreed(&self, mark: &Mark) -> bool {
        let mut others = self.present().filter(|&seat| !mark.is_by(seat));
        mark.disputes.is_empty()
            && !mark.agrees.is_empty()
            && others.all(|seat| mark.agrees.contains(seat))
    }

    /// Gives a live point the status that the verdicts on it amount to.
    pub fn settle(&mut self, place: usize, n: u32) {
        if self.is_fixed(place) {
            self.set_status(place, PointStatus::Fixed, n);
        } else if self.marks[place].status.is_live() {
            self.set_status(place, self.live_status(&self.marks[place]), n);
        }
    }

    pub fn live_status(&self, mark: &Mark) -> PointStatus {
        if self.is_agreed(mark) {
            PointStatus::Agreed
        } else if mark.gravity().is_argued() {
            PointStatus::Open
        } else {
            PointStatus::Noted
        }
    }

    pub fn set_status(&mut self, place: usize, status: PointStatus, n: u32) {
        let mark = &mut self.marks[place];
        if mark.status == status {
            return;
        }
        (mark.status, mark.status_at, mark.agreed_after_summary) = (status, n, false);
        mark.closed_in =
            (!matches!(status, PointStatus::Open | PointStatus::Noted)).then_some(self.round);
        if status != PointStatus::Merged {
            mark.merged_into = None;
        }
    }

    /// A point comes back when the one that it was merged into no longer covers it.
    pub(super) fn return_merged(&mut self, turn: &Turn, done: &Done) {
        if turn.header.format >= Format::V3 {
            return self.review_merges(turn, &done.decided);
        }
        for place in 0..self.marks.len() {
            let mark = self.marks[place];
            let Some(target) = mark.merged_into.map(|target| &self.marks[target as usize]) else {
                continue;
            };
            if target.status == PointStatus::Withdrawn || target.gravity() > mark.gravity() {
                self.set_status(place, self.live_status(&mark), turn.n);
            }
        }
    }
}
