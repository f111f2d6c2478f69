//! Who sits where. An `Occupant` is a seat's name with its agent, model and effort.
//!
//! `panel` builds the seats from the settings and the flags, and `start` turns a question into a new debate or finds
//! the one to resume. `preflight` refuses what the agents cannot do before any call is paid for.

pub mod checkup;
pub mod panel;
pub mod preflight;
pub mod seat;
pub mod start;
