//! What differs between the formats of a debate, a folder for each.

pub mod v1;
pub mod v2;
pub mod v3;

use super::History;
use super::ledger::Ledger;

impl History {
    /// It is worked out once, when it is first asked for.
    pub fn ledger(&self) -> &Ledger {
        self.ledger.get_or_init(|| Ledger::of(self))
    }

    /// The same, for a caller that has derived it already: in format 1 that is too costly to do twice.
    pub fn ledger_from(&self, derivation: v1::ledger::Derivation) -> &Ledger {
        self.ledger
            .get_or_init(|| derivation.into_ledger().with_roles(self))
    }
}

impl Ledger {
    pub fn of(history: &History) -> Self {
        let ledger = match &history.state.typed {
            Some(typed) => v2::ledger::of(history, &typed.tally),
            None => v1::ledger::Derivation::of(history).into_ledger(),
        };
        ledger.with_roles(history)
    }

    fn with_roles(mut self, history: &History) -> Self {
        for (seat, _) in history.header.roles() {
            let own = self.points.iter_mut().filter(|point| point.by == seat);
            own.for_each(|point| point.by_role = true);
        }
        self
    }
}
