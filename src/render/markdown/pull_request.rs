//! The pull request that proposes a decision record.

use super::text::paragraphs;
use crate::protocol::History;
use crate::protocol::frozen::markdown::literal;
use crate::protocol::frozen::text::cut;
use crate::report::words;

/// It stays short enough for any forge and command line.
pub fn description(history: &History, file: &str) -> String {
    let mut parts = vec![format!("Adds the decision record `{file}`.")];
    if let Some(conclusion) = &history.state.conclusion {
        let open = history.ledger().open_points().count();
        let facts = [format!("Outcome: {}.", conclusion.outcome.word())]
            .into_iter()
            .chain(words::provenance(history, conclusion));
        let facts = facts.chain((open > 0).then(|| format!("Points still open: {open}.")));
        parts.push(
            facts
                .map(|fact| format!("- {}", literal(&cut(&fact, 600))))
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }
    parts.push(format!(
        "Check it with `debate verify --record {file}`, and read how it came about with `debate review {}`.",
        history.header.slug
    ));
    paragraphs(parts)
}
