//! What differs between the formats of a debate, a folder for each.

pub mod v1;

use super::Record;
use super::ledger::Ledger;

impl Ledger {
    pub fn of(record: &Record) -> Self {
        v1::ledger::Reading::of(record).into_ledger()
    }
}
