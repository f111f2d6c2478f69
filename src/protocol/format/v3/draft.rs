//! The revised text that a summary in `discuss` may carry, and must if the debate was started to revise its brief.

use crate::protocol::acts::Summary;
use crate::protocol::format::v2::turn::{ActError, Turn};
use crate::protocol::{Block, Format, Header, Kind, Mode, Rule, RuleError};

/// The header's field and its value.
pub const REVISE: (&str, &str) = ("revise", "true");
const NEEDED: &str = "this debate revises its brief, so a summary needs `draft`: the whole text, rewritten as the seats agreed";

fn is_allowed(header: &Header) -> bool {
    header.format >= Format::V3 && header.mode == Mode::Discuss
}

pub fn is_required(header: &Header) -> bool {
    is_allowed(header) && header.extra(REVISE.0) == Some(REVISE.1)
}

pub fn fault(summary: &Summary, turn: &Turn) -> Option<ActError> {
    let why = match &summary.draft {
        Some(_) if !is_allowed(turn.header) => "only a `discuss` debate in format 3 takes a draft",
        Some(draft) if draft.trim().is_empty() => "a draft cannot be blank",
        None if is_required(turn.header) => NEEDED,
        _ => return None,
    };
    Some(ActError::new("draft", None, why))
}

/// A conclusion in Markdown has no place for a draft.
pub fn check(header: &Header, block: &Block) -> Result<(), RuleError> {
    let concludes = matches!(block.kind, Kind::Summary | Kind::Decision);
    Rule::Summary.require(
        !concludes || !is_required(header) || block.acts.summary().is_some(),
        || format!("{NEEDED}; send it as a typed move"),
    )
}
