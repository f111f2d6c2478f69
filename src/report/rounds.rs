//! Where the points stood after each round, and at the end.

use crate::protocol::History;
use crate::protocol::ledger::{Point, RoundLine};
use crate::protocol::point::PointStatus;

/// As many titles as the state keeps of a round.
const NAMED: usize = 3;

pub struct RoundReport {
    /// `Round 2`, or `After the summary`.
    pub label: String,
    /// The block that it follows.
    pub after: u32,
    /// Such as `agreed (2): Logs get lost · A crash loses a night`, and `disputed: nothing`.
    pub parts: Vec<String>,
}

pub fn rounds(history: &History) -> Vec<RoundReport> {
    // Its seats speak only when they are due, so it has no rounds to speak of.
    if history.header.is_revisable() {
        return Vec::new();
    }
    let report = |round: &RoundLine| RoundReport {
        label: format!("Round {}", round.round),
        after: round.after,
        parts: parts([
            (round.agreed, &round.agreed_on),
            (round.disputed, &round.disputed_on),
            (round.unanswered, &round.unanswered_on),
        ]),
    };
    let mut rounds: Vec<RoundReport> = history.ledger().rounds.iter().map(report).collect();
    rounds.extend(at_the_end(history));
    rounds
}

/// A summary, an acceptance or a ruling can settle points after the last round, whose line would then mislead.
fn at_the_end(history: &History) -> Option<RoundReport> {
    let ledger = history.ledger();
    let last_round = ledger
        .rounds
        .last()
        .filter(|_| history.state.typed.is_some())?;
    let after = history.state.last_move.as_ref()?.n;
    let group = |belongs: fn(&Point) -> bool| {
        let members = ledger.points.iter().filter(|point| belongs(point));
        (
            members.clone().count(),
            members
                .take(NAMED)
                .map(|point| point.title.clone())
                .collect::<Vec<_>>(),
        )
    };
    let groups = [
        group(|point| point.status == PointStatus::Agreed),
        group(|point| point.status.is_live() && point.is_disputed()),
        group(|point| point.status == PointStatus::Open && !point.is_disputed()),
    ];
    let before = [
        last_round.agreed,
        last_round.disputed,
        last_round.unanswered,
    ];
    let has_changed = groups.each_ref().map(|(number, _)| *number) != before;
    let label = match (history.state.has_ended(), history.state.review()) {
        (true, _) => "At the end",
        (_, Some(_)) => "After the summary",
        _ => return None,
    };
    has_changed.then(|| RoundReport {
        label: label.to_owned(),
        after,
        parts: parts(groups.each_ref().map(|(number, titles)| (*number, titles))),
    })
}

fn parts(groups: [(usize, &Vec<String>); 3]) -> Vec<String> {
    let mut parts = Vec::new();
    for (label, (number, titles)) in ["agreed", "disputed", "unanswered"].into_iter().zip(groups) {
        let named: Vec<&str> = titles
            .iter()
            .map(|title| title.trim_end_matches('.'))
            .collect();
        match (number, number.saturating_sub(named.len())) {
            (0, _) if label == "unanswered" => {}
            (0, _) => parts.push(format!("{label}: nothing")),
            (_, 0) => parts.push(format!("{label} ({number}): {}", named.join(" · "))),
            (_, more) => parts.push(format!(
                "{label} ({number}): {} · and {more} more",
                named.join(" · ")
            )),
        }
    }
    parts
}
