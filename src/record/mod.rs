//! The decision record, in the manner of MADR. Pure.
//!
//! Any reader can write a record again from the signed debate, so `v1` and `v2` are frozen: their output must not change.
//! `compare` tells whether a file still says the same, and `editable` knows the parts that are the team's own.

pub mod compare;
pub mod editable;
mod fields;
mod page;
#[cfg(test)]
mod tests;
pub mod v1;
pub mod v2;
