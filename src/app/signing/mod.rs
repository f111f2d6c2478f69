//! From a move to a signed, delivered block. Every use case that writes goes through here.

pub mod checks;
mod citing;
pub mod fitting;
pub mod founding;
mod next_step;
mod repeats;
pub mod sealing;
mod seen;
pub mod sending;
pub mod sign;
mod sign_off;
pub mod spoken;
