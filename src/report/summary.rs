//! The summary that a report is about.

use super::draft::Draft;
use super::{statement, words};
use crate::protocol::acts::Summary;
use crate::protocol::frozen::wording;
use crate::protocol::{Conclusion, Entry, History};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SummaryStatus {
    /// It waits for a seat's review.
    Draft,
    Standing,
    /// It was accepted here, and the remote does not have that yet.
    Undelivered,
    /// The debate was reopened after it.
    Reopened,
}

pub struct SummaryReport<'a> {
    pub entry: &'a Entry,
    pub status: SummaryStatus,
    /// `None` for a draft.
    pub conclusion: Option<&'a Conclusion>,
    /// The decision or the verdict, on one line.
    pub statement: String,
    /// No seat wrote it: the tool worked it out from a review's findings.
    pub is_computed: bool,
    /// Its author's own text, unless that only repeats the statement.
    pub text: Option<&'a str>,
    /// `None` for a summary in Markdown.
    pub typed: Option<&'a Summary>,
    pub draft: Option<Draft<'a>>,
    /// How it came about, one sentence to a fact.
    pub provenance: Vec<String>,
}

/// The text that a reviewer reads: the summary under review, or else the latest conclusion.
pub fn subject(history: &History) -> Option<&Entry> {
    history
        .summary_under_review()
        .or(history.conclusion().map(|(_, entry)| entry))
}

impl<'a> SummaryReport<'a> {
    /// A review that has no summary is about the block that ended it, and has the tool's `verdict` for its statement.
    pub(super) fn of(history: &'a History, entry: &'a Entry, verdict: Option<String>) -> Self {
        let conclusion = history
            .state
            .conclusion
            .as_ref()
            .filter(|done| done.n == entry.n);
        let is_computed = verdict.is_some();
        let statement = verdict.unwrap_or_else(|| statement::of(&entry.block));
        Self {
            status: match (conclusion, history.state.standing_conclusion()) {
                (None, _) => SummaryStatus::Draft,
                (_, None) => SummaryStatus::Reopened,
                (_, Some(done)) if history.is_delivered(done.reached_at) => SummaryStatus::Standing,
                _ => SummaryStatus::Undelivered,
            },
            text: wording::own_text(&entry.block)
                .filter(|text| !is_computed && text.trim() != statement),
            is_computed,
            typed: entry.block.acts.summary(),
            draft: Draft::of(history, entry),
            provenance: conclusion
                .map(|done| words::provenance(history, done))
                .unwrap_or_default(),
            entry,
            conclusion,
            statement,
        }
    }

    /// Such as `Conclusion: #7 by claude`.
    pub fn label(&self) -> String {
        let what = match self.status {
            SummaryStatus::Draft => "Draft, not yet accepted",
            SummaryStatus::Standing => "Conclusion",
            SummaryStatus::Undelivered => "Conclusion, not yet delivered",
            SummaryStatus::Reopened => "Earlier conclusion, reopened since",
        };
        if self.is_computed {
            return format!("{what}: the review ended with #{}", self.entry.n);
        }
        let origin = if self.entry.imported {
            " (imported)"
        } else {
            ""
        };
        format!(
            "{what}: #{} by {}{origin}",
            self.entry.n,
            self.entry.author()
        )
    }
}
