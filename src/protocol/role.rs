//! The part that a block played.

use serde::{Deserialize, Serialize};

/// What a post was, given the state that it met.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Role {
    pub round: Option<u32>,
    pub objection: bool,
    pub reopens: bool,
    pub opening: Option<Opening>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Opening {
    AsSealed,
    NotAsSealed,
}
