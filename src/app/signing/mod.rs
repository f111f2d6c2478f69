//! From a move to a signed, delivered block. Every use case that writes goes through here.

pub mod checks;
pub mod fitting;
pub mod founding;
mod next_step;
pub mod sealing;
pub mod sending;
pub mod sign;
pub mod spoken;
