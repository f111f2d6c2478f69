//! Decisions in a list, and as precedents in a later debate's brief.

use anstyle::Style;

use super::look::{BOLD, CAUTION, DIM, Look};
use super::points;
use crate::protocol::frozen::markdown::{fenced, literal};
use crate::protocol::frozen::text::{cut, printable};
use crate::protocol::frozen::{lineage, wording};
use crate::protocol::ledger::Ledger;
use crate::protocol::{History, Mode, Outcome, secrets};
use crate::render::markdown::sections;
use crate::report::{statement, words};
use crate::store::index::Successor;

const PLAIN: Style = Style::new();
const STATEMENT_COLUMNS: usize = 100;
const QUESTION_COLUMNS: usize = 400;
const CUT: &str = "\n[The rest is left out.]";

#[derive(Debug, Clone, serde::Serialize, schemars::JsonSchema)]
pub struct ListedDecision {
    pub slug: String,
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
    pub superseded_by: Vec<String>,
    /// The same debates, with who started each.
    pub successors: Vec<Successor>,
    pub supersedes: Vec<String>,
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

/// What stands above the document of a decision that was replaced.
pub fn superseded_notice(successors: &[Successor]) -> String {
    let told = |new: &Successor| {
        format!(
            "> This decision is superseded by `{}`, which {} started: {}\n\n",
            new.slug,
            literal(&new.by),
            literal(&new.title)
        )
    };
    successors.iter().map(told).collect()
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
            (BOLD, listed.slug.clone()),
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

/// A concluded debate in about `most_bytes`, fenced. The reasons and the dissent have half each, so that neither
/// crowds the other out.
pub fn precedent(history: &History, most_bytes: usize) -> String {
    let Some((conclusion, summary)) = history.conclusion() else {
        return String::new();
    };
    let (header, ledger) = (&history.header, Ledger::of(history));
    let mut decided = vec![format!("Topic: {} ({})", header.slug, header.title)];
    let asked = lineage::own_words(header, history.brief_text().unwrap_or_default());
    if !asked.is_empty() && asked != header.title {
        decided.push(format!("Question: {}", cut(asked, QUESTION_COLUMNS)));
    }
    decided.push(statement::outcome_line(history, &ledger, summary));
    decided.push(words::provenance(history, conclusion).join(" "));
    decided.push(wording::conclusion_text(&summary.block).into_owned());
    let disputed = ledger
        .minor_disputes()
        .map(|point| points::bullet_with_sides(history, &ledger, point, usize::MAX));
    let dissent = [
        sections::section("## Open Points", sections::open_points(history, &ledger)),
        sections::reservations(history, summary),
        sections::section("## Rulings", sections::rulings(history, &ledger)),
        sections::section("## Minor Points in Dispute", disputed.collect()),
    ];
    let bounded = |parts: Vec<String>| {
        let text = secrets::redact(&printable(&parts.join("\n\n"))).into_owned();
        match text.floor_char_boundary(most_bytes / 2) {
            end if end == text.len() => text,
            end => format!("{}{CUT}", &text[..end]),
        }
    };
    fenced(
        [bounded(decided), bounded(dissent.concat())]
            .join("\n\n")
            .trim_end(),
    )
}
