//! Diffs, and the looking up of citations in files that someone else has read. Pure.

pub mod diff;
pub mod generated;
pub mod lines;
pub mod lookup;

#[cfg(test)]
mod tests;
