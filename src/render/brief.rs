//! A conclusion in a few lines: the decision, the outcome, and what is open.

use super::{code_report, decision, points, sections};
use crate::protocol::ledger::Ledger;
use crate::protocol::markdown::inline;
use crate::protocol::modes::Layout;
use crate::protocol::{Entry, History};

/// `doc --brief`.
pub fn render(history: &History, summary: &Entry) -> String {
    let ledger = Ledger::of(history);
    let mut parts = Vec::from_iter(sections::notice(history, summary));
    parts.extend(match history.header.mode.manner().layout() {
        Some(Layout::Findings) => code_report::verdict(history, &ledger, summary),
        _ => vec![
            decision::decision_line(&summary.block),
            decision::outcome_line(history, &ledger, summary),
        ],
    });
    let open = ledger.open_points().map(|point| {
        format!(
            "- **{}**: {}",
            inline(&points::label(point)),
            inline(&point.title)
        )
    });
    let open: Vec<String> = open
        .chain(points::standing_objection(history, 400))
        .collect();
    parts.extend(sections::section("**Open:**", open));
    sections::paragraphs(parts)
}
