//! Diffs, and the looking up of citations in files that someone else has read. Pure.

pub mod binary;
pub mod diff;
pub mod gaps;
pub mod generated;
pub mod imports;
pub mod lines;
pub mod lookup;
pub mod omissions;
pub mod patch;

#[cfg(test)]
mod tests;
