//! Decisions in a list.

use anstyle::Style;

use super::look::{BOLD, CAUTION, DIM, Look};
use crate::protocol::frozen::text::cut;
use crate::protocol::{Mode, Outcome, Slug};
use crate::store::index::Successor;

const PLAIN: Style = Style::new();
const STATEMENT_COLUMNS: usize = 100;

#[derive(Debug, Clone, serde::Serialize, schemars::JsonSchema)]
pub struct ListedDecision {
    pub slug: Slug,
    pub title: String,
    /// The day on which it was reached.
    pub date: String,
    /// Plain text, on one line.
    pub decision: String,
    pub outcome: Outcome,
    pub mode: Mode,
    /// The people who approved it.
    pub approvals: Vec<String>,
    /// The people in the debate who have not.
    pub awaited: Vec<String>,
    /// The slugs of the debates that replaced it. Empty while it stands.
    pub superseded_by: Vec<Slug>,
    /// The same debates, with who started each.
    pub successors: Vec<Successor>,
    pub supersedes: Vec<Slug>,
    /// The files that it cites or changed.
    pub paths: Vec<String>,
}

impl ListedDecision {
    pub fn reviews(&self) -> String {
        match (self.approvals.join(", "), self.awaited.join(", ")) {
            (given, due) if due.is_empty() && given.is_empty() => "-".to_owned(),
            (given, due) if due.is_empty() => given,
            (given, due) if given.is_empty() => format!("awaits {due}"),
            (given, due) => format!("{given}; awaits {due}"),
        }
    }
}

/// `superseded by NEW (claude)`, with who started each.
pub fn superseded(successors: &[Successor]) -> Option<String> {
    let named = successors
        .iter()
        .map(|new| format!("{} ({})", new.slug, new.by));
    let named = named.collect::<Vec<_>>().join(", ");
    (!named.is_empty()).then(|| format!("superseded by {named}"))
}

pub fn table(decisions: &[ListedDecision], look: Look) -> String {
    let heading = ["DATE", "TOPIC", "DECISION", "OUTCOME", "APPROVALS"];
    let heading = heading.map(|name| (DIM, name.to_owned())).to_vec();
    let line = |listed: &ListedDecision| {
        let statement = match listed.decision.len() <= STATEMENT_COLUMNS {
            true => listed.decision.clone(),
            false => cut(&listed.decision, STATEMENT_COLUMNS),
        };
        let mut cells = vec![
            (DIM, listed.date.clone()),
            (BOLD, listed.slug.to_string()),
            (PLAIN, statement),
            (PLAIN, listed.outcome.word().to_owned()),
            (PLAIN, listed.reviews()),
        ];
        cells.extend(superseded(&listed.successors).map(|words| (CAUTION, words)));
        cells
    };
    let rows = [heading].into_iter().chain(decisions.iter().map(line));
    look.table(&rows.collect::<Vec<_>>())
}
