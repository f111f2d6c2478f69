//! The ledger of a format 2 debate: the tally, with the words of the acts put back.

use super::mark::{Mark, SeatSet};
use super::tally::Tally;
use super::typed::{Group, RoundEnd};
use crate::protocol::acts::{Act, Choice, Reply, Wording};
use crate::protocol::frozen::markdown::one_line;
use crate::protocol::ledger::{
    Course, Ledger, Point, Positions, Remark, RoundLine, Stance, Triaged,
};
use crate::protocol::point::{PointId, PointStatus, Verdict};
use crate::protocol::ruling::Ruling;
use crate::protocol::{Attr, Block, Entry, Header, History, Kind};

const QUOTED_CHARS: usize = 200;

/// The title at `id`, given the block that holds it.
pub fn title_in(block: &Block, id: PointId) -> String {
    match block
        .acts
        .with_ids(id.block)
        .find(|(found, _)| *found == id)
    {
        Some((
            _,
            Act::Point(Wording {
                title: Some(title), ..
            }),
        )) => title.clone(),
        _ => {
            let claimed = block.number(Attr::Open).unwrap_or(1);
            format!(
                "holds {claimed} point(s) that block {} does not list; read that block",
                id.block
            )
        }
    }
}

/// A point with its title and where each seat stands, but none of their notes.
pub fn outline(header: &Header, tally: &Tally, mark: &Mark, title: String) -> Point {
    let name = |seat: u8| header.participants[usize::from(seat)].clone();
    let stance = |(seat, name): (usize, &String)| {
        let verdict = match (mark.agrees.contains(seat), mark.disputes.contains(seat)) {
            (true, _) => Verdict::Agree,
            (_, true) => Verdict::Dispute,
            _ => return None,
        };
        let on_earlier_wording = mark.disputes_earlier.contains(seat);
        Some((
            name.clone(),
            Stance {
                verdict,
                reason: String::new(),
                on_earlier_wording,
                cites: Vec::new(),
                said_in: None,
            },
        ))
    };
    Point {
        severity: mark.severity,
        status: mark.status,
        closed_in: mark.closed_in,
        rounds_held: mark.rounds_held,
        replies: header
            .participants
            .iter()
            .enumerate()
            .filter_map(stance)
            .collect(),
        ruling: mark.ruling.map(|(choice, seat)| match choice {
            Choice::Side => Ruling::Side(name(seat)),
            Choice::Delegate => Ruling::Delegate(name(seat)),
            Choice::Discuss => Ruling::Discuss,
        }),
        merged_into: mark
            .merged_into
            .map(|place| tally.marks()[place as usize].id),
        no_longer_raised: mark.lapsed,
        agreed_after_summary: mark.agreed_after_summary,
        ..Point::new(mark.id, &name(mark.by), title, mark.raised_in)
    }
}

pub fn of(history: &History, tally: &Tally) -> Ledger {
    let title = |id: PointId| {
        history
            .entry(id.block)
            .map(|entry| title_in(&entry.block, id))
            .unwrap_or_default()
    };
    let outlined = |mark: &Mark| {
        let unread = if mark.is_unread() {
            title(mark.titled)
        } else {
            String::new()
        };
        outline(&history.header, tally, mark, unread)
    };
    let mut ledger = Ledger {
        points: tally.marks().iter().map(outlined).collect(),
        by_id: tally.ids().collect(),
        last_round: tally.round,
        rounds: history
            .round_ends
            .iter()
            .map(|end| round_line(end, title))
            .collect(),
        ..Ledger::default()
    };
    for (place, point) in ledger.points.iter_mut().enumerate() {
        point.course = course(&history.header, tally, place);
    }
    let mut stated_as = vec![None; ledger.points.len()];
    for entry in &history.entries {
        take_triage(&mut ledger, tally, entry);
        ledger.note_stand_in(entry.author(), &entry.block);
        take_position(&mut ledger, entry);
        entry
            .block
            .acts
            .replies()
            .for_each(|reply| take_reply(&mut ledger, history, tally, entry, reply));
        for (id, act) in entry.block.acts.with_ids(entry.n) {
            let (Act::Point(wording), Some(place)) = (act, tally.place(id)) else {
                continue;
            };
            // An amendment that came after the user's ruling changed nothing.
            if entry.n <= tally.marks()[place].worded_at {
                let point = &mut ledger.points[place];
                point.by_stand_in |= ledger.stand_ins.contains(entry.author());
                reword(point, wording, stated_as[place].replace(id));
                if !wording.cites.is_empty() {
                    point.cited_in = entry.n;
                }
            }
        }
    }
    ledger.agreements = ledger
        .with_status(PointStatus::Agreed)
        .map(|point| point.text.clone())
        .collect();
    ledger
}

fn course(header: &Header, tally: &Tally, place: usize) -> Option<Box<Course>> {
    let names = |seats: SeatSet| {
        let all = header.participants.iter().enumerate();
        all.filter(|(seat, _)| seats.contains(*seat))
            .map(|(_, name)| name.clone())
            .collect()
    };
    let mark = &tally.marks()[place];
    Some(Box::new(Course {
        fixed_by: names(mark.review?.fixed),
        held: tally
            .held_ratings(place)
            .next()
            .map(|(rating, seats)| (rating, names(seats))),
        worded_at: mark.worded_at,
        status_at: mark.status_at,
        triage: None,
    }))
}

fn take_triage(ledger: &mut Ledger, tally: &Tally, entry: &Entry) {
    for act in entry.block.acts.iter() {
        if let (Act::Triage { point, choice }, Kind::Triage) = (act, entry.kind())
            && let Some(place) = tally.place(*point)
            && let Some(course) = &mut ledger.points[place].course
        {
            course.triage = Some(Triaged {
                choice: *choice,
                by: entry.author().to_owned(),
                reason: entry.block.body.clone(),
            });
        }
    }
}

fn take_position(ledger: &mut Ledger, entry: &Entry) {
    let Some(text) = entry.block.acts.position() else {
        return;
    };
    let first = || Positions {
        first: text.to_owned(),
        ..Positions::default()
    };
    let held = ledger
        .positions
        .entry(entry.author().to_owned())
        .or_insert_with(first);
    (held.last, held.last_in) = (text.to_owned(), entry.n);
}

/// `before` is the id under which the point had its words until now.
fn reword(point: &mut Point, wording: &Wording, before: Option<PointId>) {
    let old_text = std::mem::take(&mut point.text);
    if let Some(title) = &wording.title {
        (point.title, point.why, point.fix) = (title.clone(), None, None);
    }
    point.why = wording.why.clone().or(point.why.take());
    point.fix = wording.fix.clone().or(point.fix.take());
    if !wording.cites.is_empty() {
        point.cites = wording.cites.clone();
    }
    point.text = one_line(&match &point.why {
        Some(why) => format!("{}: {why}", point.title.trim_end_matches(['.', ':'])),
        None => point.title.clone(),
    });
    if let Some(id) = before
        && old_text != point.text
    {
        point.earlier.push((id, old_text));
    }
}

fn take_reply(ledger: &mut Ledger, history: &History, tally: &Tally, entry: &Entry, reply: &Reply) {
    let Some(place) = tally.place(reply.point) else {
        return;
    };
    if reply.note.is_none() && reply.cites.is_empty() {
        return;
    }
    let (point, seat) = (&mut ledger.points[place], entry.author());
    let is_own = point.by == seat;
    let is_verdict = matches!(reply.verdict, Verdict::Agree | Verdict::Dispute);
    if is_own || !is_verdict {
        // After a revision, its author's `agree` says that it is still there.
        let is_recheck = reply.verdict == Verdict::Agree
            && history.revision_number(entry.n) > history.revision_number(point.id.block);
        let verdict = if is_verdict && !is_recheck {
            Verdict::Comment
        } else {
            reply.verdict
        };
        point.remarks.push(Remark {
            n: entry.n,
            by: seat.to_owned(),
            verdict,
            note: reply.note.clone().unwrap_or_default(),
            cites: reply.cites.clone(),
        });
        return;
    }
    let Some(stance) = point.replies.get_mut(seat) else {
        return;
    };
    let mark = &tally.marks()[place];
    if matches!(mark.status, PointStatus::Withdrawn | PointStatus::Ruled)
        && !tally.stands(place)
        && entry.n > mark.status_at
        && !matches!(&point.ruling, Some(Ruling::Delegate(name)) if name == seat)
    {
        // The verdict came too late to do anything.
        return;
    }
    // A condition stays while its seat goes on agreeing, and goes with the wording that it was put on.
    let seen = entry.block.number(Attr::Seen).unwrap_or(entry.n - 1);
    match (stance.verdict, reply.verdict) {
        (Verdict::Dispute, Verdict::Dispute) => {}
        (Verdict::Agree, Verdict::Agree) if seen >= mark.worded_at => {}
        (Verdict::Agree, Verdict::Dispute) => {
            stance.reason.clear();
            stance.said_in = None;
            return stance.cites.clear();
        }
        _ => return,
    }
    stance.said_in = Some(entry.n);
    if let Some(note) = &reply.note {
        stance.reason = note.clone();
    }
    if !reply.cites.is_empty() {
        stance.cites = reply.cites.clone();
    }
}

fn round_line(end: &RoundEnd, title: impl Fn(PointId) -> String) -> RoundLine {
    let start = |id: &PointId| one_line(&title(*id)).chars().take(QUOTED_CHARS).collect();
    let quoted = |group: &Group| group.titles.iter().map(start).collect();
    RoundLine {
        round: end.round,
        after: end.after,
        agreed: end.agreed.count,
        disputed: end.disputed.count,
        unanswered: end.unanswered.count,
        agreed_on: quoted(&end.agreed),
        disputed_on: quoted(&end.disputed),
        unanswered_on: quoted(&end.unanswered),
    }
}
