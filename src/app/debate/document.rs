//! The conclusion as a document.

use crate::app::code::drift;
use crate::app::decisions::supersession;
use crate::app::{App, shown};
use crate::error::{Error, Result};
use crate::protocol::{History, Rule};
use crate::render::markdown::{brief, document};
use crate::report::Report;
use crate::store::index::Successor;

#[derive(Default)]
pub struct ReadDocument<'a> {
    pub topic: &'a str,
    /// The summary under review, if there is one.
    pub draft: bool,
    /// Only the decision, the outcome and what is open.
    pub brief: bool,
}

pub struct Document {
    pub history: History,
    pub is_draft: bool,
    pub markdown: String,
    pub superseded_by: Vec<Successor>,
}

impl ReadDocument<'_> {
    pub fn run(self, app: &App) -> Result<Document> {
        let debate = app.open(self.topic, crate::app::Freshness::Fetched)?;
        let is_draft = self.draft && debate.state().review().is_some();
        let history = if is_draft {
            debate.history(&app.store)?
        } else {
            debate.concluded_history(&app.store)?
        };
        let history = drift::checked(app, history);
        let report = if is_draft {
            Report::of(&history)
        } else {
            Report::of_conclusion(&history)
        };
        let missing = || Error::invalid(Rule::Incomplete, "the conclusion's block is missing");
        let summary = report.summary.as_ref().ok_or_else(missing)?;
        // The short form leaves out the reasons and the plan, so it is not enough to sign off on.
        if !self.brief {
            shown::note_summary(app, &history, summary.entry);
            // It has every finding in full, so they can be dismissed on the strength of it.
            if let Some(commit) = history
                .tip
                .as_ref()
                .filter(|_| summary.is_computed && history.state.question.is_none())
            {
                shown::note_commit(app, &history.header.slug, commit, shown::POINTS);
            }
        }
        let markdown = if self.brief {
            brief::of(&report)
        } else {
            document::whole(&report)
        };
        let superseded_by = match is_draft {
            true => Vec::new(),
            false => supersession::of_opened(app, &debate)?,
        };
        Ok(Document {
            history,
            is_draft,
            markdown: document::superseded_notice(&superseded_by) + &markdown,
            superseded_by,
        })
    }
}
