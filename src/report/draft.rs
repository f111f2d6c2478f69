//! A summary's revised text, and how it differs from the text that the debate began with.

use std::time::Duration;

use similar::TextDiff;

use crate::protocol::format::v3::draft;
use crate::protocol::frozen::lineage;
use crate::protocol::{Entry, History};

/// Past this, a coarser difference is shown.
const DIFF_TIME: Duration = Duration::from_secs(1);

pub struct Draft<'a> {
    pub text: &'a str,
    /// `None` if the brief was a question, and not a text to revise.
    original: Option<&'a str>,
}

impl<'a> Draft<'a> {
    pub fn of(history: &'a History, summary: &'a Entry) -> Option<Self> {
        let header = &history.header;
        let brief = history.brief_text().filter(|_| draft::is_required(header));
        Some(Self {
            text: summary.block.acts.summary()?.draft.as_deref()?,
            original: brief.map(|brief| lineage::own_words(header, brief)),
        })
    }

    /// The hunks of a unified diff. Empty if nothing changed.
    pub fn changes(&self) -> Option<String> {
        let [before, after] =
            [self.original?, self.text].map(|text| format!("{}\n", text.trim_end()));
        let diff = TextDiff::configure()
            .timeout(DIFF_TIME)
            .diff_lines(&before, &after);
        let hunks = diff.unified_diff().to_string();
        Some(hunks.trim_end_matches('\n').to_owned())
    }
}
