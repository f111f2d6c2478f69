//! The decision in one line, for a reader who reads nothing else.

use pulldown_cmark::{Event, Tag};

use crate::protocol::Block;
use crate::protocol::frozen::markdown::{Source, one_line, plain};
use crate::protocol::frozen::sections::{unfenced, without_list_marker};

/// A longer statement is cut after its first sentence.
const SHORT_BYTES: usize = 240;

/// The decision of a typed summary. Of one in Markdown, its first statement.
pub fn of(summary: &Block) -> String {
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
