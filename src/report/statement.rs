//! What a busy reader needs: the decision and the outcome.

use pulldown_cmark::{Event, Tag};

use crate::protocol::frozen::markdown::{Source, inline, one_line, plain};
use crate::protocol::frozen::sections::{unfenced, without_list_marker};
use crate::protocol::frozen::text::count;
use crate::protocol::ledger::Ledger;
use crate::protocol::{Block, Entry, History};

/// A longer statement is cut after its first sentence.
const SHORT_BYTES: usize = 240;

/// The decision of a typed summary. Of one in Markdown, its first statement.
pub fn statement(summary: &Block) -> String {
    summary.acts.summary().map_or_else(
        || first_statement(&summary.body),
        |typed| one_line(&typed.decision),
    )
}

fn first_statement(body: &str) -> String {
    let source = Source::new(unfenced(body));
    let mut candidates = source
        .events()
        .into_offset_iter()
        .filter_map(|(event, range)| {
            let typed = matches!(event, Event::Start(Tag::Paragraph | Tag::Item))
                .then(|| &source.text()[range])?;
            let starts_an_item =
                |line: &&str| without_list_marker(line.trim_start()) != line.trim_start();
            let (first, rest) = typed.split_once('\n').unwrap_or((typed, ""));
            let wrapped: Vec<&str> = rest
                .lines()
                .take_while(|line| !starts_an_item(line))
                .collect();
            Some(one_line(&format!(
                "{} {}",
                without_list_marker(first.trim_start()),
                wrapped.join(" ")
            )))
        });
    let is_a_label = |text: &String| {
        let is_bold =
            text.starts_with("**") && text.ends_with("**") && text.split(' ').count() <= 3;
        is_bold
            || plain(text).ends_with(':')
            || ["", "none", "none."].contains(&text.to_lowercase().as_str())
    };
    let statement = candidates
        .find(|text| !is_a_label(text))
        .unwrap_or_else(|| plain(body));
    match statement.find(". ") {
        Some(end) if statement.len() > SHORT_BYTES => statement[..=end].to_owned(),
        _ => statement,
    }
}

pub fn decision_line(summary: &Block) -> String {
    let statement = statement(summary);
    // The statement may bring the label with it.
    let is_labelled = plain(&statement).to_lowercase().starts_with("decision:");
    if is_labelled {
        inline(&statement)
    } else {
        format!("**Decision:** {}", inline(&statement))
    }
}

/// The outcome in one line, with whatever qualifies it.
pub fn outcome_line(history: &History, ledger: &Ledger, summary: &Entry) -> String {
    let conclusion = history
        .state
        .conclusion
        .as_ref()
        .filter(|conclusion| conclusion.n == summary.n);
    let word = conclusion.map_or("not yet accepted", |conclusion| conclusion.outcome.word());
    let counts = [
        (ledger.open_points().count(), "open point"),
        (ledger.minor_disputes().count(), "disputed minor point"),
        (history.reservations(summary).count(), "reservation"),
    ];
    let riders: Vec<String> = counts
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(number, noun))
        .collect();
    let mut line = format!("**Outcome:** {word}");
    if let Some(conclusion) = conclusion.filter(|conclusion| !conclusion.without.is_empty()) {
        line += &format!(", without {}", conclusion.without.join(", "));
    }
    if !riders.is_empty() {
        line += &format!(", with {}", riders.join(" and "));
    }
    line + "."
}

#[cfg(test)]
mod tests {
    use super::first_statement;

    #[test]
    fn the_first_statement_is_no_heading_and_no_label() {
        for (body, statement) in [
            ("Cron.", "Cron."),
            (
                "### Consensus Summary\n\n#### Agreed Points\n- Use `cron`,\n  with a lock.\n  - Why: cheap\n- More.",
                "Use `cron`, with a lock.",
            ),
            ("**Summary**\n\nWe agree on this:\n1. Cron.", "Cron."),
            ("# Only a heading", "Only a heading"),
        ] {
            assert_eq!(first_statement(body), statement);
        }
    }
}
