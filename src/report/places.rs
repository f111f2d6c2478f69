//! Where a finding's code is in the latest revision.

use std::collections::HashMap;

use crate::protocol::History;
use crate::protocol::acts::Citation;
use crate::review::interdiff::Interdiff;

/// Follows citations to the latest revision, and reads each earlier diff only once.
pub(super) struct Places<'a> {
    history: &'a History,
    /// By the number of the earlier revision.
    interdiffs: HashMap<usize, Option<Interdiff<'a>>>,
}

impl<'a> Places<'a> {
    pub fn of(history: &'a History) -> Self {
        Self {
            history,
            interdiffs: HashMap::new(),
        }
    }

    /// A citation of block `n`, at its present line. If its code is not known to be there, the number of its revision.
    pub fn present(&mut self, n: u32, cite: &Citation) -> Result<Citation, usize> {
        let history = self.history;
        let number = history.revision_number(n);
        if number == history.revision_number(u32::MAX) {
            return Ok(cite.clone());
        }
        let between = || {
            let then = history.revision_at(n)?;
            let changed = history.base_changes.get(then.base.word());
            Some(Interdiff::between(&then, &history.revision()?).with_base_changes(changed))
        };
        let interdiff = self.interdiffs.entry(number).or_insert_with(between);
        interdiff
            .as_ref()
            .and_then(|interdiff| interdiff.follow(cite))
            .ok_or(number)
    }
}
