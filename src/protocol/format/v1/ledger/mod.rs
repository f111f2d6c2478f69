//! The ledger of a format 1 debate, as it is read from the Markdown of its turns.

pub mod rewording;

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::template::TemplateError;
use super::template::deliberate::Argument;
use super::template::discuss::Critique;
use crate::protocol::ledger::{Ledger, Point, Positions, RoundLine, Stance};
use crate::protocol::point::{PointId, PointStatus, Severity, Verdict};
use crate::protocol::role::Opening;
use crate::protocol::ruling::{self, Ruling};
use crate::protocol::{Attr, Entry, History, Kind, Mode};

#[derive(Debug, Clone, Default)]
pub struct Derivation {
    points: Vec<Point>,
    rounds: Vec<RoundLine>,
    /// Each seat's latest thesis and agreements, in the `deliberate` mode.
    positions: BTreeMap<String, (String, Vec<String>)>,
    first_theses: BTreeMap<String, String>,
    mode: Mode,
    seats: Vec<String>,
    dropped: BTreeSet<String>,
    /// The seats whose latest move was a stand-in's.
    stand_ins: BTreeSet<String>,
    by_id: BTreeMap<PointId, usize>,
    open: BTreeSet<usize>,
    agreed: BTreeSet<usize>,
    /// Each seat's latest round since the opening.
    reached: HashMap<String, u32>,
    complete: u32,
    round: u32,
    rounds_before_opening: u32,
}

impl Derivation {
    pub fn of(history: &History) -> Self {
        let mut ledger = Self {
            mode: history.header.mode,
            seats: history.header.participants.clone(),
            ..Self::default()
        };
        if ledger.mode.is_structured() {
            history.entries.iter().for_each(|entry| ledger.take(entry));
        }
        ledger
    }

    pub fn into_ledger(self) -> Ledger {
        let agreements = self.agreements().map(str::to_owned).collect();
        let positions = |(seat, (last, _)): (String, (String, _))| {
            let first = self.first_theses.get(&seat).cloned().unwrap_or_default();
            (
                seat,
                Positions {
                    first,
                    last,
                    last_in: 0,
                },
            )
        };
        let positions = self.positions.into_iter().map(positions).collect();
        Ledger {
            points: self.points,
            rounds: self.rounds,
            positions,
            agreements,
            stand_ins: self.stand_ins,
            last_round: self.round,
            by_id: self.by_id,
        }
    }

    fn open_points(&self) -> impl Iterator<Item = &Point> {
        self.open.iter().map(|&index| &self.points[index])
    }

    fn find(&self, id: PointId) -> Option<&Point> {
        self.by_id.get(&id).map(|&index| &self.points[index])
    }

    /// What the seats agree on so far, in their own words.
    fn agreements(&self) -> impl Iterator<Item = &str> {
        self.stated_agreements()
            .chain(self.agreed.iter().map(|&index| &self.points[index].text))
            .map(String::as_str)
    }

    /// What the seats list as agreed, each text once.
    fn stated_agreements(&self) -> impl Iterator<Item = &String> {
        let mut seen = BTreeSet::new();
        self.positions
            .values()
            .flat_map(|(_, agreements)| agreements)
            .filter(move |text| seen.insert(*text))
    }

    pub fn agreed_findings(&self) -> Vec<PointId> {
        self.agreed
            .iter()
            .map(|&index| self.points[index].id)
            .collect()
    }

    /// How many points `seat` holds: the `open` that its summary or acceptance carries.
    pub fn held_by(&self, seat: &str) -> u32 {
        let holds = |point: &&Point| match (self.mode, point.by == seat) {
            (Mode::Discuss, true) => point.is_disputed() || point.severity.is_none(),
            (Mode::Discuss, false) => !point.is_agreed_by(seat),
            (_, is_own) => is_own,
        };
        self.open_points().filter(holds).count() as u32
    }

    /// The `open` count and warnings for a post by `seat` as block `n`.
    pub fn judge_post(
        mut self,
        seat: &str,
        n: u32,
        body: &str,
        sealed: bool,
    ) -> Result<(u32, Vec<String>), TemplateError> {
        if self.mode == Mode::Deliberate {
            return Argument::read(body).map(|turn| (turn.open(), turn.warnings));
        }
        let critique = Critique::read(body)?;
        if !sealed {
            for reply in critique.replies.iter() {
                let point = self
                    .find(reply.to)
                    .ok_or_else(|| TemplateError(format!("there is no finding {}", reply.to)))?;
                match (reply.verdict, point.by == seat) {
                    (Verdict::Withdraw, false) => Err(TemplateError(format!(
                        "only {} can withdraw {}",
                        point.by, reply.to
                    ))),
                    (Verdict::Agree, true) => Err(TemplateError(format!(
                        "{} is your own: withdraw it, or dispute the reply",
                        reply.to
                    ))),
                    _ => Ok(()),
                }?;
            }
        }
        let new = critique
            .findings
            .iter()
            .filter(|(severity, _)| severity.is_argued())
            .count() as u32;
        self.take_critique(seat, n, &critique, sealed);
        Ok((new + self.held_by(seat), critique.warnings))
    }

    /// `seat` gives up its own contested points and agrees to the others'.
    pub fn concede(&mut self, seat: &str) {
        for index in self.open.clone() {
            let point = &mut self.points[index];
            if point.by != seat && self.mode == Mode::Discuss {
                point.replies.insert(
                    seat.to_owned(),
                    Stance {
                        verdict: Verdict::Agree,
                        reason: String::new(),
                        on_earlier_wording: false,
                        cites: Vec::new(),
                        said_in: None,
                    },
                );
                self.settle(index);
            } else if point.by == seat && (point.is_disputed() || point.severity.is_none()) {
                self.set_status(index, PointStatus::Withdrawn);
            }
        }
    }

    fn take(&mut self, entry: &Entry) {
        if entry.role.reopens {
            self.dropped.clear();
            self.reached.clear();
            (self.complete, self.rounds_before_opening) = (0, self.round);
        }
        if entry.block.attr(Attr::StandIn).is_some() {
            self.stand_ins.insert(entry.author().to_owned());
        } else if entry.kind().is_reply() {
            self.stand_ins.remove(entry.author());
        }
        let claimed = entry.block.number(Attr::Open);
        match (entry.kind(), entry.role.round) {
            (Kind::Post, Some(round)) => {
                self.round = self.round.max(self.rounds_before_opening + round);
                self.reached.insert(entry.author().to_owned(), round);
                self.take_post(entry);
            }
            (Kind::Summary | Kind::Acceptance, _) if claimed == Some(0) => {
                self.concede(entry.author())
            }
            (Kind::Answer, _) => self.take_answer(entry),
            _ => {}
        }
        if entry.role.round.is_some() || matches!(entry.kind(), Kind::Summary | Kind::Acceptance) {
            self.keep_unread_dissent(entry, claimed.unwrap_or(0));
        }
        self.close_round(entry.n);
    }

    fn take_post(&mut self, entry: &Entry) {
        let (seat, body) = (entry.author(), &entry.block.body);
        let sealed = entry.role.opening == Some(Opening::AsSealed);
        if self.mode == Mode::Deliberate {
            match Argument::read(body) {
                Ok(turn) => self.take_turn(seat, entry.n, turn, sealed),
                Err(_) if entry.block.number(Attr::Open) == Some(0) => self.concede(seat),
                Err(_) => {}
            }
        } else if let Ok(critique) = Critique::read(body) {
            self.take_critique(seat, entry.n, &critique, sealed);
        }
    }

    /// A hand-made block can sign for points that its text does not show. They count all the same.
    fn keep_unread_dissent(&mut self, entry: &Entry, claimed: u32) {
        let seat = entry.author();
        if claimed > 0
            && self.held_by(seat) == 0
            && !self.open_points().any(|point| point.by == seat)
        {
            let text = format!(
                "holds {claimed} point(s) that block {} does not list; read that block",
                entry.n
            );
            self.raise(
                PointId {
                    block: entry.n,
                    index: 0,
                },
                seat,
                text,
                None,
                true,
            );
        }
    }

    fn take_turn(&mut self, seat: &str, n: u32, turn: Argument, sealed: bool) {
        let mut earlier: Vec<usize> = self
            .open
            .iter()
            .copied()
            .filter(|&index| self.points[index].by == seat)
            .collect();
        self.points.reserve(turn.challenges.len());
        for (challenge, index) in turn.challenges.into_iter().zip(1..) {
            let id = PointId { block: n, index };
            let candidates = earlier
                .iter()
                .map(|&index| (self.points[index].id, self.points[index].text.as_str()));
            let same = if challenge.minor {
                None
            } else {
                rewording::best_match(&challenge.text, index, candidates)
            };
            match same {
                Some(position) => {
                    let restated = earlier.remove(position);
                    let point = &mut self.points[restated];
                    if point.text != challenge.text {
                        point.earlier.push((point.id, point.text.clone()));
                    }
                    (point.id, point.text, point.rounds_held) =
                        (id, challenge.text, point.rounds_held + 1);
                    point.title = point.text.clone();
                    self.by_id.insert(id, restated);
                }
                None => self.raise(id, seat, challenge.text, None, !challenge.minor),
            }
        }
        earlier
            .into_iter()
            .for_each(|index| self.set_status(index, PointStatus::Withdrawn));
        self.first_theses
            .entry(seat.to_owned())
            .or_insert_with(|| turn.thesis.clone());
        self.positions.insert(
            seat.to_owned(),
            (
                turn.thesis,
                if sealed { Vec::new() } else { turn.agreements },
            ),
        );
    }

    fn take_critique(&mut self, seat: &str, n: u32, critique: &Critique, sealed: bool) {
        for &index in &self.open {
            let point = &mut self.points[index];
            point.rounds_held += u32::from(point.by == seat);
        }
        // A sealed opening has seen nothing, so it agrees with nothing.
        if !sealed {
            for reply in critique.replies.iter() {
                let Some(&index) = self.by_id.get(&reply.to) else {
                    continue;
                };
                let point = &mut self.points[index];
                match (reply.verdict, point.by == seat) {
                    (Verdict::Withdraw, true) if point.status != PointStatus::Ruled => {
                        self.set_status(index, PointStatus::Withdrawn)
                    }
                    (Verdict::Withdraw, false) | (_, true) => {}
                    (verdict, false) => {
                        point.replies.insert(
                            seat.to_owned(),
                            Stance {
                                verdict,
                                reason: reply.reason.clone(),
                                on_earlier_wording: false,
                                cites: Vec::new(),
                                said_in: None,
                            },
                        );
                        self.settle(index);
                    }
                }
            }
        }
        if critique.nothing_further && !sealed {
            self.concede(seat);
        }
        for ((severity, text), index) in critique.findings.iter().zip(1..) {
            self.raise(
                PointId { block: n, index },
                seat,
                text.clone(),
                Some(*severity),
                severity.is_argued(),
            );
        }
    }

    fn take_answer(&mut self, entry: &Entry) {
        for (id, ruling) in ruling::read(&entry.block.body, &self.seats) {
            let Some(&index) = self
                .by_id
                .get(&id)
                .filter(|index| self.open.contains(index))
            else {
                continue;
            };
            if ruling != Ruling::Discuss {
                self.set_status(index, PointStatus::Ruled);
            }
            self.points[index].ruling = Some(ruling);
        }
        if !entry.block.is_plain_answer() {
            // The user has seen the stall and asked for more.
            self.open
                .iter()
                .for_each(|&index| self.points[index].rounds_held = 1);
        }
        if let Some(seat) = entry.block.attr(Attr::Drop) {
            self.dropped.insert(seat.to_owned());
            self.open
                .clone()
                .into_iter()
                .for_each(|index| self.settle(index));
        }
    }

    fn raise(
        &mut self,
        id: PointId,
        seat: &str,
        text: String,
        severity: Option<Severity>,
        argued: bool,
    ) {
        let index = self.points.len();
        self.by_id.insert(id, index);
        let by_stand_in = self.stand_ins.contains(seat);
        self.points.push(Point {
            by_stand_in,
            severity,
            ..Point::new(id, seat, text, self.round)
        });
        if argued {
            self.set_status(index, PointStatus::Open);
        }
    }

    /// A finding is agreed once every other seat has said so, and open again if one takes that back.
    fn settle(&mut self, index: usize) {
        let point = &self.points[index];
        if matches!(point.status, PointStatus::Open | PointStatus::Agreed) {
            let mut others = self
                .seats
                .iter()
                .filter(|seat| **seat != point.by && !self.dropped.contains(*seat));
            let agreed = !point.replies.is_empty()
                && !point.is_disputed()
                && others.all(|seat| point.is_agreed_by(seat));
            self.set_status(
                index,
                if agreed {
                    PointStatus::Agreed
                } else {
                    PointStatus::Open
                },
            );
        }
    }

    fn set_status(&mut self, index: usize, status: PointStatus) {
        let point = &mut self.points[index];
        if point.status != status {
            point.closed_in = (status != PointStatus::Open).then_some(self.round);
        }
        point.status = status;
        for (set, member) in [
            (&mut self.open, PointStatus::Open),
            (&mut self.agreed, PointStatus::Agreed),
        ] {
            if status == member {
                set.insert(index);
            } else {
                set.remove(&index);
            }
        }
    }

    fn close_round(&mut self, after: u32) {
        const QUOTED: usize = 3;
        let active = self
            .seats
            .iter()
            .filter(|seat| !self.dropped.contains(*seat));
        let complete = active
            .map(|seat| self.reached.get(seat).copied().unwrap_or(0))
            .min()
            .unwrap_or(0);
        if complete > self.complete {
            self.complete = complete;
            let start = |text: &str| text.chars().take(200).collect::<String>();
            self.rounds.push(RoundLine {
                round: complete,
                after,
                agreed: self.agreed.len() + self.stated_agreements().count(),
                disputed: self.open.len(),
                agreed_on: self.agreements().take(QUOTED).map(start).collect(),
                disputed_on: self
                    .open_points()
                    .take(QUOTED)
                    .map(|point| start(&point.text))
                    .collect(),
                unanswered: 0,
                unanswered_on: Vec::new(),
            });
        }
    }
}
