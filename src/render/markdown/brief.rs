//! A conclusion in a few lines: the decision, the outcome, and what is open or disputed.

use super::{code_report, sections};
use crate::protocol::frozen::markdown::inline;
use crate::protocol::ledger::{Ledger, Point};
use crate::protocol::modes::Layout;
use crate::protocol::{Entry, History};
use crate::render::terminal::points;
use crate::report::statement;

/// `doc --brief`.
pub fn render(history: &History, summary: &Entry) -> String {
    let ledger = Ledger::of(history);
    let mut parts = Vec::from_iter(sections::notice(history, summary));
    parts.extend(match history.header.mode.spec().layout() {
        Some(Layout::Findings) => code_report::verdict(history, &ledger, summary),
        _ => vec![
            statement::decision_line(&summary.block),
            statement::outcome_line(history, &ledger, summary),
        ],
    });
    let open = ledger.open_points().map(bullet);
    let open = open.chain(points::standing_objection(history, 400));
    parts.extend(sections::section("**Open:**", open.collect()));
    let disputed = ledger.minor_disputes().map(bullet);
    parts.extend(sections::section("**Disputed:**", disputed.collect()));
    sections::paragraphs(parts)
}

fn bullet(point: &Point) -> String {
    format!(
        "- **{}**: {}",
        inline(&points::label(point)),
        inline(&point.title)
    )
}
