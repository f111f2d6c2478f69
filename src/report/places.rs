//! Where a finding's code is in a revision.

use std::collections::HashMap;

use crate::protocol::History;
use crate::protocol::acts::Citation;
use crate::review::interdiff::Interdiff;

/// Follows citations to one revision, and reads each other diff only once.
pub(super) struct Places<'a> {
    history: &'a History,
    /// A block of the revision that they are followed to.
    target: u32,
    /// By the number of the other revision.
    interdiffs: HashMap<usize, Option<Interdiff<'a>>>,
}

impl<'a> Places<'a> {
    /// In the latest revision.
    pub fn of(history: &'a History) -> Self {
        Self::at(history, u32::MAX)
    }

    /// In the revision that block `target` belongs to.
    pub fn at(history: &'a History, target: u32) -> Self {
        Self {
            history,
            target,
            interdiffs: HashMap::new(),
        }
    }

    /// A citation of block `n`, at its line there. If its code is not known to be there, the number of its revision.
    pub fn present(&mut self, n: u32, cite: &Citation) -> Result<Citation, usize> {
        let (history, target) = (self.history, self.target);
        let number = history.revision_number(n);
        if number == history.revision_number(target) {
            return Ok(cite.clone());
        }
        let between = || {
            let (then, now) = (history.revision_at(n)?, history.revision_at(target)?);
            // The clone was asked only what has changed up to the latest base.
            let is_latest_base = now.base == history.revision()?.base;
            let changed = history
                .base_changes
                .get(then.base.word())
                .filter(|_| is_latest_base);
            Some(Interdiff::between(&then, &now).with_base_changes(changed))
        };
        let interdiff = self.interdiffs.entry(number).or_insert_with(between);
        interdiff
            .as_ref()
            .and_then(|interdiff| interdiff.follow(cite))
            .ok_or(number)
    }
}
