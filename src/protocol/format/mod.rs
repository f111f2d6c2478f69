//! What differs between the formats of a debate, a folder for each.

pub mod v1;
pub mod v2;

use super::History;
use super::ledger::Ledger;

impl Ledger {
    pub fn of(history: &History) -> Self {
        let mut ledger = match &history.state.typed {
            Some(typed) => v2::ledger::of(history, &typed.tally),
            None => v1::ledger::Derivation::of(history).into_ledger(),
        };
        for (seat, _) in history.header.roles() {
            let own = ledger.points.iter_mut().filter(|point| point.by == seat);
            own.for_each(|point| point.by_role = true);
        }
        ledger
    }
}
