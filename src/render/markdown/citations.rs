//! A citation in Markdown: its place, its signed check, and its code.

use crate::protocol::acts::{Check, Citation};
use crate::protocol::frozen::markdown::{code_span, fenced_as};

/// `src/a.py:12`.
pub fn place(cite: &Citation) -> String {
    match cite.line {
        Some(line) => format!("{}:{line}", cite.path),
        None => cite.path.clone(),
    }
}

pub fn label(cite: &Citation) -> String {
    let check = match cite.check {
        _ if cite.is_of_removed_code() => "found, as removed code",
        Some(Check::Found) => "found",
        Some(Check::NotFound) => "NOT FOUND",
        Some(Check::Unchecked) | None => "unchecked",
    };
    format!("{} ({check})", code_span(&place(cite)))
}

/// The place of a citation whose code may have changed since this revision.
pub fn earlier_label((revision, cite): &(usize, Citation)) -> String {
    format!("{} in revision {revision}", label(cite))
}

pub fn in_a_line(cite: &Citation) -> String {
    match &cite.quote {
        Some(quote) => format!("{}: {}", label(cite), code_span(quote)),
        None => label(cite),
    }
}

/// What was quoted, for a citation whose code cannot be shown as the file's.
pub fn quote(cite: &Citation) -> Option<String> {
    cite.quote
        .as_ref()
        .map(|quote| format!("Quoted as {}", code_span(quote)))
}

/// Its code as a block, without the indentation that all its lines share. Only what was found is shown as the file's.
pub fn code(cite: &Citation) -> Option<String> {
    if cite.check != Some(Check::Found) {
        return None;
    }
    // Markdown would end a line at a CR, and so leave the block.
    let quote = cite.quote.as_ref()?.replace('\r', "␍");
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let filled = quote.lines().filter(|line| !line.trim().is_empty());
    let shared = filled.map(indent).min()?;
    let lines: Vec<&str> = quote
        .lines()
        .map(|line| &line[shared.min(indent(line))..])
        .collect();
    let ending = cite.path.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_a_word = !ending.is_empty() && ending.chars().all(|c| c.is_ascii_alphanumeric());
    Some(fenced_as(
        if is_a_word { ending } else { "text" },
        &lines.join("\n"),
    ))
}

/// Items to go under a bullet.
pub fn bullets(cites: &[Citation]) -> String {
    let bullet = |cite: &Citation| {
        let is_long = cite
            .quote
            .as_ref()
            .is_some_and(|quote| quote.contains('\n'));
        match code(cite) {
            Some(code) if is_long => {
                format!(
                    "\n  - Cites {}:\n    {}",
                    label(cite),
                    code.replace('\n', "\n    ")
                )
            }
            _ => format!("\n  - Cites {}", in_a_line(cite)),
        }
    };
    cites.iter().map(bullet).collect()
}
