//! The JSON of a move. Pure.
//!
//! `shape` has its types, from which `schema` derives the JSON Schema for agents. [`ReadMove`] turns the JSON into acts,
//! or into a list of every field that is wrong, so that the sender can fix them all at once.

mod clean;
mod fault;
mod json;
pub mod proofs;
mod read;
pub mod schema;
mod shape;

pub use clean::Secrets;
pub use read::ReadMove;
pub use shape::{TypedMove, Verb};

#[cfg(test)]
mod tests;
