//! The gate behind `--fail-on`: it passes only a debate that was finished, by every seat, on all of the change.

use super::findings::StandingFinding;
use crate::protocol::History;
use crate::protocol::frozen::text::count;
use crate::protocol::ledger::Ledger;
use crate::protocol::point::Severity;

/// Why the gate does not pass, if it does not. Findings count from `least` up.
pub fn failures(history: &History, least: Severity) -> Vec<String> {
    let ledger = Ledger::of(history);
    let mut grave = Vec::new();
    for finding in StandingFinding::all(history, &ledger) {
        if finding.severity <= least {
            let (severity, fate) = (finding.severity.word(), finding.fate.word());
            grave.push(format!("{} ({severity}, {fate})", finding.point.id));
        }
    }
    let mut failures = crate::review::gaps::of(history);
    if !grave.is_empty() {
        let number = count(grave.len(), "finding");
        failures.push(format!(
            "{number} at {} or above: {}",
            least.word(),
            grave.join(", ")
        ));
    }
    failures
}
