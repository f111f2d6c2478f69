//! What differs between the formats of a debate, a folder for each.

pub mod v1;
pub mod v2;

use super::Record;
use super::ledger::Ledger;

impl Ledger {
    pub fn of(record: &Record) -> Self {
        match &record.state.typed {
            Some(typed) => v2::ledger::of(record, &typed.tally),
            None => v1::ledger::Reading::of(record).into_ledger(),
        }
    }
}
