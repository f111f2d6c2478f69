//! Pins for the commands that sign something off, and what changed when one no longer holds.

use std::time::Duration;

use similar::TextDiff;

use super::markdown::document::summary_text;
use crate::protocol::frozen::text::{cut, printable};
use crate::protocol::point::PointId;
use crate::protocol::{CommitId, Entry, History, Kind};

/// Too many for anyone to make another commit that starts alike.
const PIN_DIGITS: usize = 16;
const DIFF_TIME: Duration = Duration::from_millis(200);
const SHOWN_CHARS: usize = 8000;

pub fn pin(commit: &str) -> &str {
    commit.get(..PIN_DIGITS).unwrap_or(commit)
}

/// What to append to a printed command. A transcript that was never signed has no commit to name.
pub fn pin_option(commit: Option<&CommitId>) -> String {
    commit
        .map(|commit| format!(" --on {}", pin(commit)))
        .unwrap_or_default()
}

/// All of the text that stands, with the lines that went and came marked. No line is empty or unmarked.
pub fn changes(
    before: Option<(&History, &Entry)>,
    after: Option<(&History, &Entry)>,
    reworded: &[(PointId, String, String)],
) -> String {
    let text = |(history, entry): (&History, &Entry)| match entry.kind() {
        Kind::Question => format!("{}\n", entry.block.body),
        _ => summary_text(&crate::report::Report::of(history), entry) + "\n",
    };
    let [old, new] = [before, after].map(|block| block.map(text).unwrap_or_default());
    let diff = TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_lines(&old, &new);
    let points = reworded
        .iter()
        .map(|(id, old, new)| format!("│- {id} {old}\n│+ {id} {new}\n"));
    let lines = diff
        .iter_all_changes()
        .map(|line| format!("│{} {}", line.tag(), line.value()));
    let marked: String = points.chain(lines).collect();
    printable(&cut(marked.trim_end(), SHOWN_CHARS)).into_owned()
}
