//! The report on one debate.

use super::point::{self, PointReport, Section};
use super::progress::Progress;
use super::rounds::{RoundReport, rounds};
use super::scope::ReviewScope;
use super::summary::{self, SummaryReport};
use crate::protocol::frozen::text::count;
use crate::protocol::frozen::{replaced_rulings, wording};
use crate::protocol::ledger::Ledger;
use crate::protocol::modes::Layout;
use crate::protocol::point::{PointId, PointStatus, Severity};
use crate::protocol::{Entry, History, Kind};
use crate::review::gate;

/// What sort of debate it was, which decides the sections and their headings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReportKind {
    Free,
    Deliberation,
    Discussion,
    /// Any debate on code that changed, whatever its mode.
    Review,
}

pub struct Report<'a> {
    pub history: &'a History,
    pub ledger: &'a Ledger,
    pub kind: ReportKind,
    pub summary: Option<SummaryReport<'a>>,
    /// In the order in which they were raised.
    pub points: Vec<PointReport<'a>>,
    pub rounds: Vec<RoundReport>,
    pub scope: Option<ReviewScope<'a>>,
    pub progress: Option<Progress>,
    /// Why the gate cannot pass a review, whatever its findings are.
    pub gaps: Vec<String>,
}

pub struct SeatPosition<'a> {
    pub seat: &'a str,
    pub first: &'a str,
    pub last: &'a str,
    /// The revision of a review that `last` is on.
    pub revision: usize,
    /// `wrote` or `accepted`, if it did that to the conclusion and holds nothing against it. That is then its last word.
    pub sign_off: Option<&'static str>,
}

impl<'a> Report<'a> {
    /// With the summary under review, or else the latest conclusion.
    pub fn of(history: &'a History) -> Self {
        Self::with_summary(history, summary::subject(history))
    }

    /// With the latest conclusion, even if a later summary is under review.
    pub fn of_conclusion(history: &'a History) -> Self {
        Self::with_summary(history, history.conclusion().map(|(_, entry)| entry))
    }

    fn with_summary(history: &'a History, summary: Option<&'a Entry>) -> Self {
        let kind = match history.header.mode.spec().layout() {
            None => ReportKind::Free,
            Some(_) if history.header.is_review() => ReportKind::Review,
            Some(Layout::Plan) => ReportKind::Deliberation,
            Some(_) => ReportKind::Discussion,
        };
        let is_review = kind == ReportKind::Review;
        let points = point::all(history, summary);
        let has_ended = history.state.has_ended();
        let gaps = if is_review {
            gate::gaps(history)
        } else {
            Vec::new()
        };
        let verdict = history
            .header
            .is_revisable()
            .then(|| verdict(history, &points, &gaps));
        Self {
            summary: summary.map(|entry| SummaryReport::of(history, entry, verdict)),
            rounds: rounds(history),
            scope: is_review.then(|| ReviewScope::of(history)).flatten(),
            // Until the seats have checked, a finding is neither fixed nor still there.
            progress: Progress::of(history, &points).filter(|_| has_ended),
            points,
            gaps,
            history,
            ledger: history.ledger(),
            kind,
        }
    }

    pub fn point(&self, id: PointId) -> Option<&PointReport<'a>> {
        self.points.get(*self.ledger.by_id.get(&id)?)
    }

    pub fn in_section(&self, section: Section) -> Vec<&PointReport<'a>> {
        self.gravest_first(|point| point.section == section)
    }

    /// The points that the gate counts.
    pub fn findings(&self) -> Vec<&PointReport<'a>> {
        self.gravest_first(PointReport::stands)
    }

    fn gravest_first(&self, is_wanted: impl Fn(&PointReport<'a>) -> bool) -> Vec<&PointReport<'a>> {
        let mut points: Vec<_> = self
            .points
            .iter()
            .filter(|point| is_wanted(point))
            .collect();
        points.sort_by_key(|point| point.gravity());
        points
    }

    pub fn open_points(&self) -> impl Iterator<Item = &PointReport<'a>> {
        let points = self.points.iter();
        points.filter(|point| point.point.status == PointStatus::Open)
    }

    /// Each heading of the document with its points. Between them they hold every point that was not dropped.
    pub fn sections(&self) -> Vec<(Section, &'static str, Vec<&PointReport<'a>>)> {
        // A summary in Markdown has the usual headings itself, over its author's own words.
        let is_typed = self
            .summary
            .as_ref()
            .is_none_or(|summary| summary.typed.is_some());
        let [agreed, disputed] = match self.kind {
            ReportKind::Review => ["Agreed Findings", "Disputed Findings"],
            ReportKind::Discussion => ["Findings (Agreed)", "Unresolved"],
            _ if is_typed => ["Agreed Points", "Unresolved Disagreements"],
            _ => ["Points Agreed by Every Seat", "Open Points"],
        };
        let unconfirmed = match self.kind {
            ReportKind::Review => "Unconfirmed Findings",
            _ => "Minor Points (listed, not agreed)",
        };
        let is_guidance = |entry: &Entry| {
            self.history.header.is_steer(&entry.block) && entry.block.acts.is_empty()
        };
        // The heading mentions guidance too, because this section also lists steers.
        let ruled = match self.history.entries.iter().any(is_guidance) {
            true => "Rulings and Guidance",
            false => "Rulings",
        };
        let headings = [
            (Section::Agreed, agreed),
            (Section::Disputed, disputed),
            (Section::Unconfirmed, unconfirmed),
            (Section::Ruled, ruled),
            (Section::Dismissed, "Dismissed Findings"),
            (Section::Deferred, "Deferred Findings"),
            (Section::Fixed, "Fixed Findings"),
        ];
        headings
            .map(|(section, heading)| (section, heading, self.in_section(section)))
            .into()
    }

    /// How many findings of each severity are agreed, disputed and unconfirmed, such as `("Agreed", "1 major, 2 minor")`.
    pub fn counts(&self) -> Vec<(&'static str, String)> {
        let mut counts = Vec::new();
        for (section, label) in [
            (Section::Agreed, "Agreed"),
            (Section::Disputed, "Disputed"),
            (Section::Unconfirmed, "Unconfirmed"),
            (Section::Dismissed, "Dismissed"),
            (Section::Deferred, "Deferred"),
        ] {
            let points = self.in_section(section);
            let same = points.chunk_by(|one, next| one.gravity() == next.gravity());
            let numbers: Vec<String> = same
                .map(|group| match group[0].gravity() {
                    Severity::Suggestion => count(group.len(), "suggestion"),
                    severity => format!("{} {}", group.len(), severity.word()),
                })
                .collect();
            if !numbers.is_empty() {
                counts.push((label, numbers.join(", ")));
            }
        }
        counts
    }

    /// The outcome with whatever qualifies it, such as `consensus, with 1 reservation`.
    pub fn outcome(&self) -> String {
        let conclusion = self.summary.as_ref().and_then(|summary| summary.conclusion);
        if self.history.header.is_revisable() && !self.history.state.has_ended() {
            return "none yet, since the review goes on".to_owned();
        }
        let mut words = conclusion
            .map_or("not yet accepted", |done| done.outcome.word())
            .to_owned();
        if let Some(done) = conclusion.filter(|done| !done.without.is_empty()) {
            words += &format!(", without {}", done.without.join(", "));
        }
        let counts = [
            (self.open_points().count(), "open point"),
            (self.ledger.minor_disputes().count(), "disputed minor point"),
            (self.reservations().len(), "reservation"),
        ];
        let riders: Vec<String> = counts
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, noun)| count(*number, noun))
            .collect();
        match &riders[..] {
            [] => {}
            [only] => words += &format!(", with {only}"),
            [others @ .., last] => words += &format!(", with {} and {last}", others.join(", ")),
        }
        words
    }

    /// What the seats that accepted the summary said of it.
    pub fn reservations(&self) -> Vec<&'a Entry> {
        let of_summary =
            |summary: &SummaryReport<'a>| self.history.reservations(summary.entry).collect();
        self.summary.as_ref().map(of_summary).unwrap_or_default()
    }

    /// Each grave point that a seat took back before it was signed: the seat, and its words.
    pub fn retractions(&self) -> Vec<(&'a str, &'a str)> {
        let replies = self
            .history
            .entries
            .iter()
            .filter(|entry| entry.kind().is_reply());
        replies
            .flat_map(|entry| {
                entry
                    .block
                    .retractions()
                    .map(|words| (entry.author(), words))
            })
            .collect()
    }

    /// The user's answers and steers, without the rulings that their points show.
    pub fn users_words(&self) -> Vec<(&'a Entry, String)> {
        let header = &self.history.header;
        let is_shown_with_its_point = |line: &&str| {
            let said = line.strip_prefix("- ").and_then(PointId::at_start);
            said.is_some_and(|(id, words)| {
                let ruling = self.ledger.find(id).and_then(|point| point.ruling.as_ref());
                ruling.is_some_and(|ruling| ruling.words() == words.trim())
            })
        };
        let mut said = Vec::new();
        for entry in &self.history.entries {
            if header.is_steer(&entry.block) || entry.kind() == Kind::Answer {
                let lines = entry
                    .block
                    .body
                    .lines()
                    .filter(|line| !is_shown_with_its_point(line));
                let lines: Vec<_> = lines
                    .map(|line| replaced_rulings::marked(line, self.ledger, header))
                    .collect();
                said.push((entry, lines.join(" ")));
            }
        }
        said.retain(|(_, words)| !words.trim().is_empty());
        said
    }

    /// Where each seat began and ended, so that a reader sees who moved.
    pub fn positions(&self) -> Vec<SeatPosition<'_>> {
        let standing = self.history.state.standing_conclusion();
        let disputed = self.in_section(Section::Disputed);
        let dissents = |seat: &str| {
            let is_party =
                |point: &&PointReport| point.point.by == seat || !point.point.is_agreed_by(seat);
            disputed.iter().any(is_party)
        };
        let sign_off = |seat: &String| match standing
            .filter(|_| !dissents(seat) && !self.history.header.is_revisable())?
        {
            done if done.author == *seat => Some("wrote"),
            done => done.accepted_by.contains(seat).then_some("accepted"),
        };
        let seats = self.history.header.participants.iter();
        seats
            .filter_map(|seat| {
                let held = self.ledger.positions.get(seat)?;
                Some(SeatPosition {
                    seat,
                    first: &held.first,
                    last: &held.last,
                    revision: self.history.revision_number(held.last_in),
                    sign_off: sign_off(seat),
                })
            })
            .collect()
    }

    /// What the seats of a review that has no summary wrote of the latest revision, beside their findings and verdicts.
    pub fn seats_notes(&self) -> Vec<(&'a str, &'a str)> {
        let history = self.history;
        let since = history.revision_blocks().last().map_or(0, |&n| n as usize);
        let is_wanted = |entry: &&Entry| {
            history.header.is_revisable()
                && entry.kind() == Kind::Post
                && !entry.block.is_read_from_markdown()
        };
        let posts = history.entries[since..].iter().filter(is_wanted);
        posts
            .filter_map(|entry| Some((entry.author(), wording::own_text(&entry.block)?)))
            .collect()
    }

    /// What a turn said in its own words, unless another part of the report has that.
    pub fn own_words(&self, entry: &'a Entry) -> Option<&'a str> {
        let is_told = matches!(entry.kind(), Kind::Answer | Kind::Steer)
            || self
                .summary
                .as_ref()
                .is_some_and(|summary| summary.entry.n == entry.n)
            || self
                .reservations()
                .iter()
                .any(|reservation| reservation.n == entry.n);
        wording::own_text(&entry.block).filter(|_| !is_told)
    }
}

/// What the findings of a review amount to.
fn verdict(history: &History, points: &[PointReport], gaps: &[String]) -> String {
    let blocking = points.iter().filter(|point| point.blocks());
    match blocking.count() {
        0 if history.drift.is_some() => {
            "Nothing blocked the code that was reviewed, but the code here is different".to_owned()
        }
        0 if !gaps.is_empty() => {
            "No finding blocks this change, but the review is incomplete".to_owned()
        }
        0 => "Nothing blocks this change".to_owned(),
        number => format!("Blocked by {}", count(number, "finding")),
    }
}

impl SeatPosition<'_> {
    /// Each line as whose position it is and when, and the words.
    pub fn lines(&self) -> Vec<(String, String)> {
        let line = |when: &str, words: &str| (format!("{}, {when}", self.seat), words.to_owned());
        if self.first == self.last && self.sign_off.is_none() {
            return vec![line("throughout", self.first)];
        }
        let mut lines = vec![line("at first", self.first)];
        if self.first != self.last {
            lines.push(line("in its last post", self.last));
        }
        if let Some(verb) = self.sign_off {
            lines.push(line("in the end", &format!("It {verb} the conclusion.")));
        }
        lines
    }
}
