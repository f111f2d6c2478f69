//! Agents that the tool calls itself, for `run`, `attend` and `listen`.
//!
//! `seating/` decides who sits where, and `session/` is the loop that takes their turns. For each turn, `prompt/` says
//! what to do, and one of the `backends/` calls the program or the model, within the limits of `sandbox/`.

pub mod backends;
pub mod listen;
pub mod prompt;
pub mod sandbox;
pub mod seating;
pub mod session;
pub mod skill;
