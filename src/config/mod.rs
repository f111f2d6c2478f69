//! All that the tool takes from its surroundings: the environment, the user's settings and the project's.

pub mod file;
pub mod panels;
pub mod project;
mod surroundings;
pub mod user;

pub use surroundings::{Config, DEFAULT_NETWORK_TIMEOUT};
