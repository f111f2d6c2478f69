//! Format 3: what it adds to the rules of format 2, whose tally it goes on using.
//!
//! - `merges` holds in every structured mode: a point may merge into a less grave one, and returns if that changes.
//! - `findings` holds in a code review: retreats, the verdict `fixed`, and what a person dismisses or defers.
//! - `proofs` holds in every structured mode: what a proof may be, and which findings one may keep standing.
//! - `due` says which seat a review calls next, and so when it has ended.

pub mod draft;
pub mod due;
mod findings;
mod merges;
pub mod proofs;

#[cfg(test)]
mod tests;
