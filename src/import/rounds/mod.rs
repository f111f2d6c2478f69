//! Round-by-round logs: `## Round N — Name`, with or without front matter.
//!
//! `outline` finds the lines that could part two authors, `speakers` learns the names, `claim` reads one heading,
//! and `credit` gives each part to its author or reports that it cannot.

mod claim;
mod credit;
mod header;
mod log;
mod outline;
mod speakers;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use self::log::read;
pub use self::outline::{is_round, may_start_other_block};
