//! Agents in the seats: their prompts, the programs that are called, and the loop that attends a debate.

pub mod access;
pub mod allowance;
pub mod attend;
pub mod backends;
pub mod call;
pub mod confinement;
pub mod context;
mod conversation;
pub mod fault;
pub mod fitness;
pub mod host;
pub mod listen;
pub mod memory;
pub mod options;
pub mod panel;
mod parallel;
pub mod plan;
pub mod prompt;
pub mod reach;
mod replies;
mod retry_after;
pub mod seat;
pub mod setbacks;
mod signing;
pub mod skill;
pub mod start;
pub mod usage;
