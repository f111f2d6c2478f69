//! The formats that a debate can have.

use serde::{Deserialize, Serialize};

use super::Mode;

/// The header's `version`: which rules the debate goes by, for all its life.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Format {
    /// Prose is signed.
    #[default]
    V1,
    /// Acts are signed with the prose, and the ledger follows from them alone.
    V2,
    /// A code review lasts until the merge, and a merged point can return.
    V3,
}

impl Format {
    pub const ALL: [Format; 3] = [Format::V1, Format::V2, Format::V3];

    pub fn word(self) -> &'static str {
        match self {
            Format::V1 => "1",
            Format::V2 => "2",
            Format::V3 => "3",
        }
    }

    pub fn number(self) -> u32 {
        self as u32 + 1
    }

    pub fn parse(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.word() == word)
    }

    /// What a new debate in `mode` gets. With no points there is nothing to type.
    pub fn usual(mode: Mode) -> Self {
        if mode.is_structured() {
            Format::V3
        } else {
            Format::V1
        }
    }
}
