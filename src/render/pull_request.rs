//! The pull request that proposes a decision record.

use super::{sections, words};
use crate::protocol::Record;
use crate::protocol::ledger::Ledger;
use crate::protocol::markdown::literal;
use crate::protocol::text::cut;

/// It stays short enough for any forge and command line.
pub fn description(record: &Record, file: &str) -> String {
    let mut parts = vec![format!("Adds the decision record `{file}`.")];
    if let Some(conclusion) = &record.state.conclusion {
        let open = Ledger::of(record).open_points().count();
        let facts = [format!("Outcome: {}.", conclusion.outcome.word())]
            .into_iter()
            .chain(words::provenance(record, conclusion));
        let facts = facts.chain((open > 0).then(|| format!("Points still open: {open}.")));
        parts.push(facts.map(|fact| format!("- {}", literal(&cut(&fact, 600)))).collect::<Vec<_>>().join("\n"));
    }
    parts.push(format!(
        "Check it with `debate verify --record {file}`, and read how it came about with `debate review {}`.",
        record.header.slug
    ));
    sections::paragraphs(parts)
}
