//! The loop that keeps seats in one debate: wait, prompt, call, check, sign.
//!
//! `attend` runs it by a `Plan`, and shows its progress to a `Host`. `conversation` makes one call, and saves the reply
//! in the seat's `Memory` before anything else, so that a crash never repeats it. `sign_reply` then signs the reply or
//! asks again, and `on_failure` deals with an agent that gives none.

pub mod attend;
pub mod conversation;
pub mod host;
pub mod memory;
pub mod on_failure;
pub mod parallel;
pub mod plan;
pub mod read_reply;
pub mod sign_reply;
mod workplace;
