//! The ledger of points as people read it: who raised each, what was said of it, and where it stands.

use std::collections::{BTreeMap, BTreeSet};

use super::acts::{Citation, Triage};
use super::point::{PointId, PointStatus, Severity, Verdict};
use super::ruling::Ruling;
use super::{Attr, Block};

/// A point that its author holds for this many rounds running has stalled.
const STALL_ROUNDS: u32 = 3;

#[derive(Debug, Clone)]
pub struct Point {
    /// Where it was last stated, or in format 3 first stated.
    pub id: PointId,
    pub by: String,
    pub text: String,
    /// How it was worded in earlier rounds.
    pub earlier: Vec<(PointId, String)>,
    pub by_stand_in: bool,
    /// Its author has an assigned role.
    pub by_role: bool,
    pub severity: Option<Severity>,
    pub status: PointStatus,
    /// Rounds are counted on across reopenings.
    pub raised_in: u32,
    pub closed_in: Option<u32>,
    pub rounds_held: u32,
    pub replies: BTreeMap<String, Stance>,
    pub ruling: Option<Ruling>,
    /// `text` is the title and the reason on one line.
    pub title: String,
    pub why: Option<String>,
    pub fix: Option<String>,
    pub cites: Vec<Citation>,
    pub merged_into: Option<PointId>,
    /// Questions, comments, and what its author said on withdrawing or merging it.
    pub remarks: Vec<Remark>,
    /// It is withdrawn only because its author left it out of a later turn in Markdown.
    pub no_longer_raised: bool,
    pub agreed_after_summary: bool,
    /// The block that gave it its citations.
    pub cited_in: u32,
    /// Only in a review of format 3.
    pub course: Option<Box<Course>>,
}

/// What has become of a finding over a review's revisions.
#[derive(Debug, Clone, Default)]
pub struct Course {
    /// The gravest rating that seats hold against its author's retreat, and those seats.
    pub held: Option<(Severity, Vec<String>)>,
    /// The seats that say that the latest revision has fixed it.
    pub fixed_by: Vec<String>,
    /// The block that gave it its present wording.
    pub worded_at: u32,
    /// The block that gave it its status.
    pub status_at: u32,
    /// The latest thing that a person did to it.
    pub triage: Option<Triaged>,
}

#[derive(Debug, Clone)]
pub struct Triaged {
    pub choice: Triage,
    pub by: String,
    pub reason: String,
}

#[derive(Debug, Clone)]
pub struct Remark {
    pub n: u32,
    pub by: String,
    pub verdict: Verdict,
    pub note: String,
    pub cites: Vec<Citation>,
}

/// Where a seat began, and where it stands.
#[derive(Debug, Clone, Default)]
pub struct Positions {
    pub first: String,
    pub last: String,
    /// The block that has `last`, from format 2 on.
    pub last_in: u32,
}

#[derive(Debug, Clone)]
pub struct Stance {
    pub verdict: Verdict,
    /// With `agree`, a condition.
    pub reason: String,
    pub on_earlier_wording: bool,
    pub cites: Vec<Citation>,
    /// The block that last gave it words or citations, in format 2.
    pub said_in: Option<u32>,
}

/// One thing that was said of a point.
pub enum Contribution<'a> {
    /// With the name of its seat.
    Stance(&'a str, &'a Stance),
    Remark(&'a Remark),
}

impl Point {
    /// A minor point that nobody has answered.
    pub fn new(id: PointId, by: &str, title: String, raised_in: u32) -> Self {
        Self {
            id,
            by: by.to_owned(),
            text: title.clone(),
            earlier: Vec::new(),
            by_stand_in: false,
            by_role: false,
            severity: None,
            status: PointStatus::Noted,
            raised_in,
            closed_in: None,
            rounds_held: 1,
            replies: BTreeMap::new(),
            ruling: None,
            title,
            why: None,
            fix: None,
            cites: Vec::new(),
            merged_into: None,
            remarks: Vec::new(),
            no_longer_raised: false,
            agreed_after_summary: false,
            cited_in: id.block,
            course: None,
        }
    }

    /// In the order in which it was said, so that an answer follows what it answers. Bare verdicts come last.
    pub fn exchange(&self) -> Vec<Contribution<'_>> {
        let stances = self
            .replies
            .iter()
            .map(|(seat, stance)| Contribution::Stance(seat, stance));
        let mut exchange: Vec<Contribution> = stances
            .chain(self.remarks.iter().map(Contribution::Remark))
            .collect();
        exchange.sort_by_key(|said| match said {
            Contribution::Stance(_, stance) => stance.said_in.unwrap_or(u32::MAX),
            Contribution::Remark(remark) => remark.n,
        });
        exchange
    }

    pub fn is_disputed(&self) -> bool {
        self.replies
            .values()
            .any(|stance| stance.verdict == Verdict::Dispute)
    }

    pub fn is_agreed_by(&self, seat: &str) -> bool {
        self.replies
            .get(seat)
            .is_some_and(|stance| stance.verdict == Verdict::Agree)
    }
}

/// Where things stood when a round was complete.
#[derive(Debug, Clone)]
pub struct RoundLine {
    pub round: u32,
    /// The block that completed it.
    pub after: u32,
    pub agreed: usize,
    pub disputed: usize,
    /// The first few of each, in their authors' words.
    pub agreed_on: Vec<String>,
    pub disputed_on: Vec<String>,
    /// Open points that nobody has disputed. Format 1 counts them as disputed.
    pub unanswered: usize,
    pub unanswered_on: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Ledger {
    pub points: Vec<Point>,
    pub rounds: Vec<RoundLine>,
    pub positions: BTreeMap<String, Positions>,
    /// What the seats agree on so far, in their own words.
    pub agreements: Vec<String>,
    /// The seats whose latest move was a stand-in's.
    pub stand_ins: BTreeSet<String>,
    pub last_round: u32,
    /// Every id that a point has had.
    pub by_id: BTreeMap<PointId, usize>,
}

impl Ledger {
    pub(super) fn note_stand_in(&mut self, seat: &str, block: &Block) {
        if block.attr(Attr::StandIn).is_some() {
            self.stand_ins.insert(seat.to_owned());
        } else if block.kind.is_reply() {
            self.stand_ins.remove(seat);
        }
    }

    pub fn with_status(&self, status: PointStatus) -> impl Iterator<Item = &Point> {
        self.points
            .iter()
            .filter(move |point| point.status == status)
    }

    pub fn open_points(&self) -> impl Iterator<Item = &Point> {
        self.with_status(PointStatus::Open)
    }

    /// They block nothing, but are dissent all the same.
    pub fn minor_disputes(&self) -> impl Iterator<Item = &Point> {
        self.with_status(PointStatus::Noted)
            .filter(|point| point.is_disputed())
    }

    pub fn find(&self, id: PointId) -> Option<&Point> {
        self.by_id.get(&id).map(|&index| &self.points[index])
    }

    /// The point that stands for this one, after any merges.
    pub fn survivor<'a>(&'a self, mut point: &'a Point) -> &'a Point {
        while let Some(next) = point.merged_into.and_then(|id| self.find(id)) {
            point = next;
        }
        point
    }

    pub fn is_stalled(&self) -> bool {
        is_stall(self.open_points().map(|point| point.rounds_held))
    }
}

/// The same points three rounds running, and nothing new, given how long each open point has been held.
pub fn is_stall(rounds_held: impl Iterator<Item = u32>) -> bool {
    let (newest, oldest) = rounds_held.fold((u32::MAX, 0), |(least, most), held| {
        (least.min(held), most.max(held))
    });
    oldest >= STALL_ROUNDS && newest > 1
}
