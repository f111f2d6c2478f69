//! The gate behind `--fail-on`: it passes only a debate that was finished, by every seat, on all of the change.

use super::findings::{Fate, Finding};
use super::omissions::{self, Omission};
use crate::protocol::frozen::text::count;
use crate::protocol::point::Severity;
use crate::protocol::role::Opening;
use crate::protocol::{History, Kind};

const NAMED_FILES: usize = 5;

/// Why the gate does not pass, if it does not. Findings count from `least` up.
pub fn failures(history: &History, least: Severity) -> Vec<String> {
    let counts = |finding: &Finding| finding.fate != Fate::Dropped && finding.gravity() <= least;
    let mut grave: Vec<Finding> = Finding::all(history).filter(counts).collect();
    grave.sort_by_key(Finding::gravity);
    let named = |finding: &Finding| {
        let (severity, fate) = (finding.gravity().word(), finding.fate.word());
        format!("{} ({severity}, {fate})", finding.point.id)
    };
    let grave: Vec<String> = grave.iter().map(named).collect();
    let mut failures = gaps(history);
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

/// What keeps the verdict from covering the whole change, whatever the findings are. Each is a clause in Markdown.
pub fn gaps(history: &History) -> Vec<String> {
    let mut gaps = Vec::from_iter(history.drift.clone());
    let state = &history.state;
    match (state.standing_conclusion(), &state.conclusion) {
        (Some(_), _) => gaps.extend(
            history
                .header
                .participants
                .iter()
                .filter_map(|seat| absence(history, seat)),
        ),
        (None, Some(_)) => {
            gaps.push("the debate was reopened, and has not concluded again".to_owned())
        }
        (None, None) => gaps.push("the debate has not concluded".to_owned()),
    }
    gaps.extend(unread(&omissions::in_diff(
        history.diff().unwrap_or_default(),
    )));
    gaps
}

/// The gap that these omissions leave, if they leave one.
pub fn unread(omitted: &[Omission]) -> Option<String> {
    let blocking = &omitted[..omitted.partition_point(|omission| omission.reason.blocks())];
    let names = omissions::in_words(blocking, NAMED_FILES).join("; ");
    (!blocking.is_empty()).then(|| format!("no seat was shown {names}"))
}

fn absence(history: &History, seat: &str) -> Option<String> {
    let own = || {
        history
            .entries
            .iter()
            .filter(|entry| entry.author() == seat)
    };
    let has_sealed = own().any(|entry| entry.kind() == Kind::Seal && !entry.imported);
    if !history.state.active().any(|active| active.name == seat) {
        Some(format!("{seat} was dropped before the end"))
    } else if !own().any(|entry| entry.kind() == Kind::Post) {
        Some(format!("{seat} never took a turn"))
    } else if has_sealed && !own().any(|entry| entry.role.opening == Some(Opening::AsSealed)) {
        Some(format!("the opening that {seat} sealed was never revealed"))
    } else {
        None
    }
}
