//! What a review's page leads with: the verdict, the findings, and the diff with each finding at its line.

use std::time::Duration;

use askama::Template;

use super::diff::{self, Diff};
use super::finding::{Alert, FindingCard};
use super::markdown::{markdown, phrase};
use crate::protocol::frozen::markdown::literal;
use crate::render::markdown::document;
use crate::report::change::{self, ChangeRevision};
use crate::report::{PointReport, Report, Section, SummaryStatus};

/// How long each waits for highlighting. A page must open within two seconds, and an export has no second load.
const PAGE_PATIENCE: Duration = Duration::from_millis(600);
const EXPORT_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Template)]
#[template(path = "code_review.html")]
pub struct ReviewView {
    verdict: Option<Verdict>,
    /// Those that stand, the gravest first, and then those that are set aside or fixed.
    pub findings: Vec<FindingCard>,
    /// Why this person has no forms.
    pub obstacle: Option<String>,
    /// On a finding that the page does not have.
    pub alert: Option<Alert>,
    /// Who wrote each, and its HTML.
    seats_notes: Vec<(String, String)>,
    choices: Vec<Choice>,
    /// The one that has the findings' cards.
    diff: Diff,
    /// It is the whole of the latest revision.
    is_latest: bool,
    /// Those that an export has folded, since it cannot ask for them.
    others: Vec<Diff>,
    is_all_highlighted: bool,
}

/// All but `tone` and `label` is HTML.
struct Verdict {
    tone: &'static str,
    label: String,
    notice: Option<String>,
    statement: String,
    qualifiers: String,
    provenance: String,
}

/// A diff that the reader can pick.
struct Choice {
    words: String,
    address: String,
    is_current: bool,
}

impl ReviewView {
    /// With one revision, or else the latest, and of that only what changed if `is_since_last`. `address` gives the
    /// page of another such pair. `None` if the debate has no diff.
    pub fn with_revision(
        report: &Report,
        number: Option<usize>,
        is_since_last: bool,
        address: impl Fn(Option<usize>, bool) -> String,
    ) -> Option<Self> {
        let revisions = change::revisions(report.history);
        let latest = revisions.last()?;
        let picked = (revisions.iter()).find(|revision| Some(revision.number) == number);
        let picked = picked.unwrap_or(latest);
        let changes = is_since_last.then(|| since_last(&revisions, picked));
        let (is_whole, diff) = match changes.flatten() {
            Some(changes) => (false, changes),
            None => (true, Diff::of(picked)),
        };
        let mut review = Self::with_diff(report, picked, diff);
        review.is_latest = is_whole && picked.number == latest.number;
        // The latest has no number in its address, so that its page follows the review.
        let named = |number: usize| Some(number).filter(|number| *number != latest.number);
        for revision in &revisions {
            review.choices.push(Choice {
                words: format!("Revision {}", revision.number),
                address: address(named(revision.number), false),
                is_current: is_whole && revision.number == picked.number,
            });
        }
        if picked.number > 1 {
            review.choices.push(Choice {
                words: format!("From revision {} to {}", picked.number - 1, picked.number),
                address: address(named(picked.number), true),
                is_current: !is_whole,
            });
        }
        review.highlight(PAGE_PATIENCE);
        Some(review)
    }

    /// For a page that stands alone.
    pub fn with_every_revision(report: &Report) -> Option<Self> {
        let revisions = change::revisions(report.history);
        let (latest, earlier) = revisions.split_last()?;
        let mut review = Self::with_diff(report, latest, Diff::of(latest));
        let changes = since_last(&revisions, latest).map(|changes| (latest, changes));
        let earlier = (earlier.iter().rev()).map(|revision| (revision, Diff::of(revision)));
        for (revision, mut diff) in changes.into_iter().chain(earlier) {
            let places = change::places(report, revision);
            for (index, finding) in review.findings.iter().enumerate() {
                if let Some(cite) = places.get(&finding.id) {
                    diff.place(index, cite);
                }
            }
            review.others.push(diff);
        }
        for diff in [&review.diff].into_iter().chain(&review.others) {
            review.choices.push(Choice {
                words: diff.title.clone(),
                address: format!("#{}-files", diff.id),
                is_current: diff.id == review.diff.id,
            });
        }
        review.highlight(EXPORT_PATIENCE);
        Some(review)
    }

    fn with_diff(report: &Report, revision: &ChangeRevision, mut diff: Diff) -> Self {
        let places = change::places(report, revision);
        let mut listed = report.findings();
        for section in [Section::Dismissed, Section::Deferred, Section::Fixed] {
            listed.extend(report.in_section(section));
        }
        let mut findings = Vec::new();
        for (index, finding) in listed.into_iter().enumerate() {
            let cite = places.get(&finding.point.id);
            let in_diff = cite.filter(|cite| diff.place(index, cite));
            findings.push(FindingCard::of(report, finding, in_diff));
        }
        let note = |(seat, words): (&str, &str)| (seat.to_owned(), markdown(words));
        Self {
            verdict: Verdict::of(report),
            findings,
            obstacle: None,
            alert: None,
            seats_notes: report.seats_notes().into_iter().map(note).collect(),
            choices: Vec::new(),
            diff,
            is_latest: true,
            others: Vec::new(),
            is_all_highlighted: true,
        }
    }

    fn highlight(&mut self, patience: Duration) {
        let diffs = [&mut self.diff].into_iter().chain(&mut self.others);
        self.is_all_highlighted = diff::highlight_all(diffs, patience);
    }

    fn outside(&self) -> Vec<&FindingCard> {
        let findings = self.findings.iter();
        findings.filter(|finding| !finding.is_in_diff).collect()
    }
}

fn since_last(revisions: &[ChangeRevision], revision: &ChangeRevision) -> Option<Diff> {
    let is_before = |other: &&ChangeRevision| other.number + 1 == revision.number;
    Diff::between(revisions.iter().find(is_before)?, revision)
}

impl Verdict {
    fn of(report: &Report) -> Option<Self> {
        let summary = report.summary.as_ref()?;
        let is_final = summary.status == SummaryStatus::Standing && report.gaps.is_empty();
        let notice = document::notice(report);
        Some(Self {
            tone: if report.points.iter().any(PointReport::blocks) {
                "blocked"
            } else if summary.is_computed && is_final {
                "clear"
            } else {
                "unsure"
            },
            label: summary.label(),
            notice: notice.map(|quoted| phrase(quoted.trim_start_matches("> "))),
            statement: phrase(&summary.statement),
            qualifiers: markdown(&document::head(report)[1..].join("\n\n")),
            provenance: markdown(&literal(&summary.provenance.join(" "))),
        })
    }
}
