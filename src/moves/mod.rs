//! A typed move: the one JSON shape that `debate speak`, the MCP tool and the models share. Pure.

mod clean;
mod fault;
mod json;
mod read;
pub mod schema;
mod shape;

pub use clean::Secrets;
pub use read::ReadMove;
pub use shape::{TypedMove, Verb};

#[cfg(test)]
mod tests;
