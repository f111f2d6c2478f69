//! What each act does to the points, and when it may.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

use super::mark::{Mark, ReviewMark};
use super::shape;
use super::tally::{Done, Tally};
use super::turn::{ActError, Turn};
use crate::protocol::acts::{Act, Choice, Reply, Summary, Wording};
use crate::protocol::format::v3::proofs;
use crate::protocol::modes::Part;
use crate::protocol::point::{PointId, PointStatus, Verdict};
use crate::protocol::{Format, Kind, limits};

type Judged<T = ()> = Result<T, ActError>;

fn require(holds: bool, field: &str, id: PointId, message: impl FnOnce() -> String) -> Judged {
    if holds {
        Ok(())
    } else {
        Err(ActError::on(field, id, message()))
    }
}

fn title_digest(wording: &Wording, turn: &Turn) -> Option<u64> {
    let title = wording
        .title
        .as_ref()
        .filter(|_| turn.header.format >= Format::V3)?;
    Some(u64::from_le_bytes(*Sha256::digest(title).first_chunk()?))
}

impl Tally {
    /// Applies one act, or gives all that is wrong with it. `id` is the one that it takes, if it takes one.
    pub(super) fn judge(
        &mut self,
        act: &Act,
        id: PointId,
        turn: &Turn,
        done: &mut Done,
    ) -> Vec<ActError> {
        let mut faults = shape::faults(act, turn);
        faults.extend(proofs::fault(act, turn, done));
        let is_sound = faults.is_empty();
        let judged = match (act, turn.seat) {
            (Act::Summary(summary), _) => {
                self.return_merged(turn, done);
                faults.extend(self.check_agreements(summary, turn));
                Ok(())
            }
            (Act::Reply(reply), Some(seat)) => self.reply(reply, seat, turn, done, is_sound),
            (
                Act::Point(Wording {
                    amends: Some(old), ..
                }),
                Some(seat),
            ) if !is_sound => self
                .own_point(*old, "amends", "amend", seat, turn)
                .map(drop),
            _ if !is_sound => Ok(()),
            (Act::Position { .. } | Act::Run { .. }, _) => Ok(()),
            (
                Act::Ruling {
                    point,
                    choice,
                    seat,
                },
                _,
            ) => self.rule(*point, *choice, seat.as_deref(), turn),
            (Act::Triage { point, choice }, _) => self
                .known_point(*point, "point", turn)
                .and_then(|place| self.triage(place, *choice, turn)),
            (Act::Point(wording), Some(seat)) => self.word(wording, id, seat, turn, done),
            (Act::Restate { point }, Some(seat)) => self.restate(*point, id, seat, turn),
            (Act::Lapse { point }, Some(seat)) => self.lapse(*point, seat, turn),
            (_, None) => Err(ActError::new("", None, "only a seat can do that")),
        };
        faults.extend(judged.err());
        if faults.is_empty() {
            self.note_proof(act, id);
        }
        faults
    }

    /// The place of a point that the block's author can know of.
    fn known_point(&self, id: PointId, field: &str, turn: &Turn) -> Judged<usize> {
        let missing = || ActError::on(field, id, format!("there is no point {id}"));
        if id.block >= turn.n {
            return Err(missing());
        }
        let place = self.place(id).ok_or_else(missing)?;
        let is_known = id.block <= turn.seen || turn.seat == Some(self.marks[place].by.into());
        require(is_known, field, id, || {
            format!(
                "{id} came after block {}, the last that was seen",
                turn.seen
            )
        })?;
        Ok(place)
    }

    /// `None` if it was ruled on or settled since the author looked, so that the act does nothing.
    fn own_point(
        &self,
        id: PointId,
        field: &str,
        verb: &str,
        seat: usize,
        turn: &Turn,
    ) -> Judged<Option<usize>> {
        let place = self.known_point(id, if field == "verdict" { "point" } else { field }, turn)?;
        let mark = &self.marks[place];
        let author = &turn.header.participants[usize::from(mark.by)];
        require(mark.is_by(seat), field, id, || {
            format!("{id} is {author}'s point, and only {author} can {verb} it")
        })?;
        if mark.status.is_settled() {
            require(
                field == "verdict" || mark.status_at > turn.seen,
                field,
                id,
                || {
                    format!(
                        "{id} is {}; raise a new defect as a new point",
                        mark.status.word()
                    )
                },
            )?;
            return Ok(None);
        }
        if mark.status != PointStatus::Ruled {
            return Ok(Some(place));
        }
        require(mark.status_at > turn.seen, field, id, || {
            format!("the user has ruled on {id}, so nobody can {verb} it")
        })?;
        Ok(None)
    }

    fn word(
        &mut self,
        wording: &Wording,
        id: PointId,
        seat: usize,
        turn: &Turn,
        done: &mut Done,
    ) -> Judged {
        if id.index as usize > limits::POINTS_IN_A_MOVE {
            return Err(ActError::new("", None, "a move holds at most 1,000 points"));
        }
        let Some(old) = wording.amends else {
            if self.marks.len() >= limits::POINTS {
                return Err(ActError::new(
                    "",
                    None,
                    "a debate holds at most 20,000 points",
                ));
            }
            self.add(Mark {
                title_digest: title_digest(wording, turn),
                review: turn.header.is_revisable().then(ReviewMark::default),
                ..Mark::new(id, seat, wording.severity, turn.in_markdown, self.round)
            });
            return Ok(());
        };
        let Some(place) = self.own_point(old, "amends", "amend", seat, turn)? else {
            self.name(id, self.known_point(old, "amends", turn)?);
            return Ok(());
        };
        let status = self.marks[place].status;
        require(status.is_live(), "amends", old, || {
            format!("{old} is {}; raise it as a new point", status.word())
        })?;
        require(done.restated.insert(place), "amends", old, || {
            format!("{old} is amended twice")
        })?;
        self.name(id, place);
        let mark = &mut self.marks[place];
        let rated = mark.gravity();
        mark.reword(turn.n);
        (mark.in_markdown, mark.merge) = (turn.in_markdown, None);
        mark.severity = wording.severity.or(mark.severity);
        if turn.header.format == Format::V2 {
            mark.id = id;
        }
        if wording.title.is_some() {
            (mark.titled, mark.title_digest) = (id, title_digest(wording, turn));
        }
        if mark.gravity() > rated {
            self.note_retreat(place, turn.n);
        }
        self.settle(place, turn.n);
        Ok(())
    }

    fn restate(&mut self, old: PointId, id: PointId, seat: usize, turn: &Turn) -> Judged {
        require(
            id.index as usize <= limits::POINTS_IN_A_MOVE,
            "",
            old,
            || "a move holds at most 1,000 points".into(),
        )?;
        self.own_point(old, "point", "restate", seat, turn)?;
        let place = self.known_point(old, "point", turn)?;
        self.name(id, place);
        if turn.header.format == Format::V2
            && matches!(
                self.marks[place].status,
                PointStatus::Open | PointStatus::Noted
            )
        {
            self.marks[place].id = id;
        }
        Ok(())
    }

    fn lapse(&mut self, id: PointId, seat: usize, turn: &Turn) -> Judged {
        let Some(place) = self.own_point(id, "point", "stop raising", seat, turn)? else {
            return Ok(());
        };
        let mark = &self.marks[place];
        require(
            mark.status == PointStatus::Open && mark.in_markdown,
            "point",
            id,
            || format!("{id} can lapse only if it is open and was raised in Markdown"),
        )?;
        self.set_status(place, PointStatus::Withdrawn, turn.n);
        self.marks[place].lapsed = true;
        Ok(())
    }

    fn reply(
        &mut self,
        reply: &Reply,
        seat: usize,
        turn: &Turn,
        done: &mut Done,
        is_sound: bool,
    ) -> Judged {
        let id = reply.point;
        let place = self.known_point(id, "point", turn)?;
        let mark = self.marks[place];
        let is_closing = matches!(reply.verdict, Verdict::Withdraw | Verdict::Duplicate);
        let verb = if reply.verdict == Verdict::Withdraw {
            "withdraw"
        } else {
            "merge"
        };
        let is_ruled_since =
            is_closing && self.own_point(id, "verdict", verb, seat, turn)?.is_none();
        if turn.kind == Kind::Acceptance
            && mark.status == PointStatus::Agreed
            && !done.decided.contains(&place)
        {
            require(mark.status_at > turn.seen, "point", id, || {
                format!(
                    "{id} is agreed already, and an acceptance cannot touch it: leave this out, or object"
                )
            })?;
            // It was agreed unseen, by an acceptance that must stand. Only dissent is never dropped.
            if reply.verdict != Verdict::Dispute {
                return Ok(());
            }
        }
        if mark.status.is_settled() || is_ruled_since {
            return Ok(());
        }
        if is_sound && !reply.verdict.closes() {
            self.note_remark(place, seat, turn.n);
        }
        let is_on_own = mark.is_by(seat) && !is_closing && reply.verdict != Verdict::Fixed;
        if reply.verdict.is_remark() || is_on_own {
            if is_sound && reply.verdict == Verdict::Agree {
                self.note_still_there(place, seat);
            }
            return Ok(());
        }
        require(done.decided.insert(place), "point", id, || {
            format!("{id} gets two verdicts in this move")
        })?;
        match (reply.verdict, reply.of) {
            _ if !is_sound => {}
            (Verdict::Withdraw, _) => {
                if mark.status != PointStatus::Withdrawn {
                    self.note_retreat(place, turn.n);
                }
                self.set_status(place, PointStatus::Withdrawn, turn.n);
            }
            (Verdict::Fixed, _) => self.say_fixed(place, seat, turn)?,
            (Verdict::Duplicate, Some(of)) => self.merge(place, id, of, seat, turn)?,
            (verdict, _) if mark.review.is_some() => {
                self.hear_in_review(place, seat, verdict == Verdict::Agree, turn)
            }
            _ if matches!(mark.status, PointStatus::Withdrawn | PointStatus::Ruled)
                && !mark.is_left_to(seat) => {}
            (verdict, _) => {
                self.marks[place].hear(seat, verdict == Verdict::Agree, turn.seen);
                self.settle(place, turn.n);
            }
        }
        Ok(())
    }

    fn merge(
        &mut self,
        place: usize,
        id: PointId,
        of: PointId,
        seat: usize,
        turn: &Turn,
    ) -> Judged {
        let into = self.known_point(of, "of", turn)?;
        let (mark, target) = (self.marks[place], self.marks[into]);
        require(mark.status != PointStatus::Withdrawn, "point", id, || {
            format!("{id} is withdrawn already")
        })?;
        require(into != place, "of", id, || {
            format!("{id} cannot be a duplicate of itself")
        })?;
        if turn.header.format >= Format::V3 {
            return self.merge_at_any_rating(place, into, seat, turn);
        }
        require(target.status.is_live(), "of", id, || {
            format!(
                "{id} cannot be merged into {of}, which is {}",
                target.status.word()
            )
        })?;
        require(target.gravity() <= mark.gravity(), "of", id, || {
            let (own, other) = (mark.gravity().word(), target.gravity().word());
            format!("{id} is {own}, so it cannot be merged into {of}, which is only {other}")
        })?;
        self.set_status(place, PointStatus::Merged, turn.n);
        self.marks[place].merged_into = Some(into as u32);
        if !target.is_by(seat) {
            self.marks[into].hear(seat, true, turn.seen);
            self.settle(into, turn.n);
        }
        Ok(())
    }

    fn rule(&mut self, id: PointId, choice: Choice, seat: Option<&str>, turn: &Turn) -> Judged {
        let place = self.known_point(id, "point", turn)?;
        // A ruling on a point that has closed since does no harm.
        if !self.marks[place].status.can_be_ruled() {
            return Ok(());
        }
        let seat = seat.and_then(|name| turn.header.seat(name)).unwrap_or(0);
        self.marks[place].ruling = Some((choice, seat as u8));
        if choice == Choice::Discuss {
            self.set_status(place, self.live_status(&self.marks[place]), turn.n);
        } else {
            self.set_status(place, PointStatus::Ruled, turn.n);
        }
        Ok(())
    }

    fn check_agreements(&self, summary: &Summary, turn: &Turn) -> Vec<ActError> {
        let (mut faults, mut covered) = (Vec::new(), HashSet::new());
        for (index, agreement) in summary.agreements.iter().enumerate() {
            let field = format!("agreements[{index}].point");
            for id in agreement.points().into_iter().flatten() {
                match self
                    .known_point(id, &field, turn)
                    .map(|place| self.survivor(place))
                {
                    Ok(place) if self.marks[place].status == PointStatus::Withdrawn => {
                        faults.push(ActError::on(
                            &field,
                            id,
                            format!("{id} is withdrawn, so it takes no agreement"),
                        ));
                    }
                    Ok(place) => _ = covered.insert(place),
                    Err(fault) => faults.push(fault),
                }
            }
        }
        if turn.kind == Kind::Summary
            && turn
                .header
                .mode
                .spec()
                .summary_parts()
                .contains(&Part::Agreements)
        {
            for (place, mark) in self.marks.iter().enumerate() {
                if mark.status == PointStatus::Agreed
                    && mark.gravity().is_argued()
                    && !covered.contains(&place)
                {
                    let message = format!("{} is agreed, so an agreement must name it", mark.id);
                    faults.push(ActError::on("agreements", mark.id, message));
                }
            }
        }
        faults
    }
}
