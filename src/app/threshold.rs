//! Whether a debate's findings should stop a pipeline.

use crate::protocol::History;
use crate::protocol::findings::StandingFinding;
use crate::protocol::ledger::Ledger;
use crate::protocol::point::Severity;
use crate::protocol::text::count;

/// The findings that stand and are at least as grave as `least`, in words. `None` if there are none.
pub fn reached(history: &History, least: Severity) -> Option<String> {
    let ledger = Ledger::of(history);
    let grave: Vec<String> = StandingFinding::all(history, &ledger)
        .iter()
        .filter(|finding| finding.severity <= least)
        .map(|finding| {
            let (severity, fate) = (finding.severity.word(), finding.fate.word());
            format!("{} ({severity}, {fate})", finding.point.id)
        })
        .collect();
    let number = count(grave.len(), "finding");
    (!grave.is_empty()).then(|| {
        format!(
            "{number} at {} or above: {}",
            least.word(),
            grave.join(", ")
        )
    })
}
