//! All that the tool takes from its surroundings.
//!
//! [`Config`] has the paths and time limits, which the command line fills in from the environment. `user` and `project`
//! read the two settings files. A project's file comes with a clone, so it can say much less than the user's. `team`
//! joins what the work tree says with what the `default_branch` does, and `shown_keys` keeps what the user has seen of it.

pub mod default_branch;
pub mod file;
pub mod panels;
pub mod project;
pub mod records;
pub mod shown_keys;
mod surroundings;
pub mod team;
pub mod user;

pub use surroundings::{Config, DEFAULT_NETWORK_TIMEOUT};
