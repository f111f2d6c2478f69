//! Findings that still count although their author has backed away, because another seat holds them.
//!
//! The rules let an author lower, withdraw or retitle its point alone. If that settled the matter, one seat could clear
//! the gate of a finding that another had agreed to.

use std::collections::{BTreeMap, HashMap};

use crate::protocol::acts::{Act, Reply};
use crate::protocol::format::v2::turn::Turn;
use crate::protocol::ledger::{Ledger, Point};
use crate::protocol::point::{PointId, PointStatus, Severity, Verdict};
use crate::protocol::ruling::Ruling;
use crate::protocol::{Format, History};

pub struct HeldFinding {
    pub severity: Severity,
    /// The seat that holds it has spoken against the retreat.
    pub is_disputed: bool,
    /// What happened, as a sentence for the report.
    pub story: String,
}

/// What was done to one point, and when.
#[derive(Default)]
struct Course {
    /// Each rating, with the block that gave it.
    ratings: Vec<(u32, Severity)>,
    retitled_at: u32,
    withdrawn_at: Option<u32>,
    /// The last block that its author had seen when it merged the point.
    merged_on: u32,
    /// The seats that agreed, each with the rating that it agreed to, and whether it has disputed a retreat since.
    backers: BTreeMap<String, (Severity, bool)>,
}

impl Course {
    fn rating_at(&self, n: u32) -> Severity {
        let latest = self.ratings.iter().rfind(|(given_at, _)| *given_at <= n);
        latest.map_or(Severity::Major, |(_, rating)| *rating)
    }

    fn hear(&mut self, seat: &str, reply: &Reply, seen: u32) {
        let rating = self.rating_at(seen);
        let saw_withdrawal = self.withdrawn_at.is_some_and(|n| n <= seen);
        match (reply.verdict, self.backers.get_mut(seat)) {
            (Verdict::Agree, _) if !saw_withdrawal => {
                _ = self.backers.insert(seat.to_owned(), (rating, false))
            }
            (Verdict::Dispute, Some((agreed, objects))) if *agreed < rating || saw_withdrawal => {
                *objects = true
            }
            (Verdict::Agree | Verdict::Dispute, _) => _ = self.backers.remove(seat),
            _ => {}
        }
    }
}

pub struct Retreats(HashMap<PointId, HeldFinding>);

impl Retreats {
    pub fn of(history: &History) -> Self {
        let ledger = history.ledger();
        if history.header.is_revisable() {
            let held = |point: &Point| Some((point.id, held_by_the_rules(point, ledger)?));
            return Self(ledger.points.iter().filter_map(held).collect());
        }
        let courses = courses(history, ledger);
        let held = |point: &Point| {
            let course = courses.get(&point.id)?;
            let held = match point.status {
                // In format 3 such a point returns.
                PointStatus::Merged if history.header.format >= Format::V3 => None,
                PointStatus::Merged => lost_in_a_merge(point, course, ledger, &courses),
                _ => still_backed(point, course),
            };
            Some((point.id, held?))
        };
        Self(ledger.points.iter().filter_map(held).collect())
    }

    pub fn held(&self, point: &Point) -> Option<&HeldFinding> {
        self.0.get(&point.id)
    }
}

/// A review in format 3 keeps track of retreats in its tally, since they make a seat due.
fn held_by_the_rules(point: &Point, ledger: &Ledger) -> Option<HeldFinding> {
    let (severity, seats) = point.course.as_ref()?.held.as_ref()?;
    let survivor = ledger.survivor(point);
    let rating = survivor.severity.unwrap_or(Severity::Major).word();
    let retreat = match point.status {
        PointStatus::Withdrawn => "withdrew it".to_owned(),
        PointStatus::Merged if survivor.status.is_live() => {
            format!("merged it into {}, which is {rating}", survivor.id)
        }
        PointStatus::Merged => format!(
            "merged it into {}, which is {}",
            survivor.id,
            survivor.status.word()
        ),
        _ => format!("re-rated it as {rating}"),
    };
    Some(HeldFinding {
        severity: *severity,
        is_disputed: seats.iter().any(|seat| {
            point
                .replies
                .get(seat)
                .is_some_and(|stance| stance.verdict == Verdict::Dispute)
        }),
        story: story(&point.by, &retreat, &seats.join(" and "), *severity),
    })
}

fn story(author: &str, retreat: &str, holders: &str, rating: Severity) -> String {
    let rating = rating.word();
    format!(
        "{author} {retreat}. {holders} had agreed to it as {rating} and has not agreed to that change, so it counts as before."
    )
}

fn courses(history: &History, ledger: &Ledger) -> HashMap<PointId, Course> {
    let mut courses: HashMap<PointId, Course> = HashMap::new();
    for entry in &history.entries {
        let seen = Turn::of(&history.header, entry.n, &entry.block, entry.role).seen;
        for reply in entry.block.acts.replies() {
            let Some(point) = ledger.find(reply.point) else {
                continue;
            };
            let course = courses.entry(point.id).or_default();
            match reply.verdict {
                Verdict::Withdraw => course.withdrawn_at = Some(entry.n),
                Verdict::Duplicate => course.merged_on = seen,
                _ if point.by != entry.author() => course.hear(entry.author(), reply, seen),
                _ => {}
            }
        }
        for (id, act) in entry.block.acts.with_ids(entry.n) {
            let (Act::Point(wording), Some(point)) = (act, ledger.find(id)) else {
                continue;
            };
            let course = courses.entry(point.id).or_default();
            course
                .ratings
                .extend(wording.severity.map(|rating| (entry.n, rating)));
            if wording.title.is_some() {
                course.retitled_at = entry.n;
            }
        }
    }
    courses
}

/// A point that was rated lower or withdrawn, while a seat that had agreed to it has not gone along.
fn still_backed(point: &Point, course: &Course) -> Option<HeldFinding> {
    let (now, author) = (point.severity.unwrap_or(Severity::Major), &point.by);
    let is_withdrawn = point.status == PointStatus::Withdrawn;
    let holds = |(seat, (agreed, objects)): &(&String, &(Severity, bool))| match &point.ruling {
        _ if is_withdrawn => *objects,
        Some(Ruling::Side(chosen) | Ruling::Delegate(chosen)) if chosen != *seat => false,
        _ => *agreed < now,
    };
    let backers = course.backers.iter().filter(holds);
    let (seat, &(severity, is_disputed)) = backers.min_by_key(|(_, (agreed, _))| *agreed)?;
    let retreat = match is_withdrawn {
        true => "withdrew it".to_owned(),
        false => format!("re-rated it as {}", now.word()),
    };
    Some(HeldFinding {
        severity,
        is_disputed,
        story: story(author, &retreat, seat, severity),
    })
}

/// A point that was merged into one which then got another title, so that it may no longer say the same.
fn lost_in_a_merge(
    point: &Point,
    course: &Course,
    ledger: &Ledger,
    courses: &HashMap<PointId, Course>,
) -> Option<HeldFinding> {
    let survivor = ledger.survivor(point);
    let is_retitled = courses.get(&survivor.id)?.retitled_at > course.merged_on;
    let is_accepted =
        survivor.is_agreed_by(&point.by) || survivor.by == point.by && survivor.status.is_live();
    (is_retitled && !is_accepted).then(|| HeldFinding {
        severity: point.severity.unwrap_or(Severity::Major),
        is_disputed: point.is_disputed(),
        story: format!(
            "It was merged into {}, which was then given another title, so it counts by itself again.",
            survivor.id
        ),
    })
}
