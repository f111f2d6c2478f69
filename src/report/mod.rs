//! TODO

pub mod revisions;
pub mod statement;
pub mod words;
