//! The pieces that every Markdown view is built from.

use crate::protocol::frozen::markdown::{contained, fenced, inline, plain};
use crate::report::ReportKind;

pub fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().collect::<Vec<_>>().join("\n\n") + "\n"
}

/// A heading and its bullets, or nothing if there are none.
pub fn section(heading: &str, bullets: Vec<String>) -> Vec<String> {
    if bullets.is_empty() {
        Vec::new()
    } else {
        vec![heading.to_owned(), bullets.join("\n")]
    }
}

/// Someone's text as a quotation, so that its headings cannot pass for the document's.
pub fn quoted(text: &str) -> String {
    let lines: Vec<String> = contained(text)
        .lines()
        .map(|line| format!("> {line}").trim_end_matches(' ').to_owned())
        .collect();
    lines.join("\n")
}

/// A label and someone's text. A text of several lines is likely to hold code, so it keeps its lines.
pub fn labelled(label: &str, text: &str) -> String {
    match text.trim() {
        text if !text.contains('\n') => format!("{label} {}", inline(text)),
        text if text.contains("```") || text.contains("~~~") => {
            format!("{label}\n\n{}", quoted(text))
        }
        _ => format!("{label}\n\n{}", fenced(text.trim_matches('\n'))),
    }
}

/// An item to go under a bullet.
pub fn nested(item: &str) -> String {
    let lines: Vec<String> = item
        .lines()
        .map(|line| format!("    {line}").trim_end().to_owned())
        .collect();
    format!("\n  - {}", lines.join("\n").trim_start())
}

pub fn decision_line(kind: ReportKind, statement: &str) -> String {
    match kind {
        ReportKind::Review => format!("**Verdict:** {}", inline(statement)),
        // A summary in Markdown may bring the label with it.
        _ if plain(statement).to_lowercase().starts_with("decision:") => inline(statement),
        _ => format!("**Decision:** {}", inline(statement)),
    }
}
