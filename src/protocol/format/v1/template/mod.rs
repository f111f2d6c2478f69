//! The templates of the structured modes, read as models and people really type them.
//! Only writers and the ledger use these; validity never depends on Markdown.

pub mod deliberate;
pub mod discuss;

#[cfg(test)]
mod tests;

use crate::protocol::modes::Layout;
use crate::protocol::{Kind, Mode};

/// A body that does not fit its template.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TemplateError(pub String);

/// The template that a block must fit, if there is one.
pub fn text(mode: Mode, kind: Kind) -> Option<&'static str> {
    match (mode.spec().layout(), kind) {
        (Some(Layout::Plan), Kind::Post) => Some(include_str!("texts/deliberate-post.md")),
        (Some(Layout::Plan), Kind::Summary) => Some(include_str!("texts/deliberate-summary.md")),
        (Some(Layout::Report | Layout::Findings), Kind::Post) => {
            Some(include_str!("texts/discuss-post.md"))
        }
        (Some(Layout::Report), Kind::Summary) => Some(include_str!("texts/discuss-summary.md")),
        _ => None,
    }
}
