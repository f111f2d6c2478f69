//! What differs between the formats of a debate, a folder for each.

pub mod v1;
pub mod v2;

use super::History;
use super::ledger::Ledger;

impl Ledger {
    pub fn of(history: &History) -> Self {
        match &history.state.typed {
            Some(typed) => v2::ledger::of(history, &typed.tally),
            None => v1::ledger::Derivation::of(history).into_ledger(),
        }
    }
}
