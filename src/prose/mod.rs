//! From what people and models write to acts. Pure.
//!
//! The body is kept as it was sent, and is read once, before it is signed. Where the reader cannot tell what was meant,
//! it makes no act and says so.

mod challenges;
mod conclusions;
mod findings;
mod line;
mod reading;
pub mod reply;
pub mod stated;
mod terminal;
mod verdicts;
mod words;

#[cfg(test)]
mod tests;

use crate::protocol::format::v1::template::TemplateError;
use crate::protocol::modes::Layout;
use crate::protocol::{Block, Kind};
pub use reading::{Reading, Situation};

/// The acts that `block`'s body amounts to. With `concede`, its seat also gives up what it holds.
pub fn read(context: &Situation, block: &Block, concede: bool) -> Result<Reading, TemplateError> {
    let mut reading = Reading::default();
    let is_objection = context.state.review().is_some();
    match (block.kind, context.header.mode.spec().layout()) {
        (Kind::Post, Some(Layout::Plan)) if !is_objection => {
            challenges::read(context, block, &mut reading)?
        }
        (Kind::Post, Some(Layout::Report | Layout::Findings)) if !is_objection => {
            findings::read(context, block, &mut reading)?
        }
        (Kind::Post, Some(_)) => conclusions::read_objection(block, &mut reading),
        (Kind::Summary, Some(layout)) => {
            conclusions::read_summary(context, block, layout, concede, &mut reading)?
        }
        (Kind::Acceptance, _) => {
            conclusions::read_acceptance(context, block, concede, &mut reading)
        }
        (Kind::Answer | Kind::Steer, _) => conclusions::read_rulings(context, block, &mut reading),
        _ => {}
    }
    Ok(reading)
}
