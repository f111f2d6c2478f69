//! Where a debate stands, which its page leads with: the decision, and each open point with its sides.

use super::card::{colour, speaker};
use super::markdown::{markdown, phrase};
use super::thread;
use crate::protocol::ledger::{Ledger, Point};
use crate::protocol::{History, Kind};
use crate::render::terminal::{points, review};
use crate::report::statement;

const OBJECTION_COLUMNS: usize = 600;

/// Every text here but `Side::who` and the labels is HTML.
pub struct StateOfPlay {
    pub decision: Option<Decision>,
    /// The objection that no revision has met.
    pub objection: Option<String>,
    pub open: Vec<Dispute>,
    /// What each seat holds, while there is no decision.
    pub positions: Vec<Side>,
    /// The number and the author of the last block that says something.
    pub newest: Option<(u32, String)>,
}

pub struct Decision {
    /// Says whether it stands.
    pub label: String,
    pub statement: String,
    /// Only of one that stands.
    pub outcome: Option<String>,
}

/// A point, with what each seat says of it.
pub struct Dispute {
    pub id: String,
    pub title: String,
    pub severity: Option<&'static str>,
    pub status: &'static str,
    pub ruling: Option<String>,
    pub sides: Vec<Side>,
}

pub struct Side {
    /// The seat, and what it did.
    pub who: String,
    pub colour: String,
    pub words: String,
}

impl StateOfPlay {
    pub fn of(history: &History, ledger: &Ledger) -> Self {
        let stands = history.state.standing_conclusion().is_some();
        let decision = review::subject(history).map(|summary| Decision {
            label: review::subject_heading(history, summary),
            statement: phrase(&statement::statement(&summary.block)),
            outcome: stands.then(|| phrase(&statement::outcome_line(history, ledger, summary))),
        });
        let position = |seat: &String| {
            Some(Side {
                who: format!("{seat} holds"),
                colour: colour(history, seat),
                words: phrase(&ledger.positions.get(seat)?.last),
            })
        };
        let positions = match decision {
            Some(_) => Vec::new(),
            None => history
                .header
                .participants
                .iter()
                .filter_map(position)
                .collect(),
        };
        let mut entries = history.entries.iter();
        let newest =
            entries.rfind(|entry| !matches!(entry.kind(), Kind::Invitation | Kind::KeyChange));
        Self {
            decision,
            objection: points::standing_objection(history, OBJECTION_COLUMNS)
                .map(|bullet| markdown(&bullet)),
            open: ledger
                .open_points()
                .map(|point| Dispute::of(history, ledger, point))
                .collect(),
            positions,
            newest: newest.map(|entry| (entry.n, speaker(history, entry).to_owned())),
        }
    }
}

impl Dispute {
    pub fn of(history: &History, ledger: &Ledger, point: &Point) -> Self {
        let fix = point.fix.iter().map(|fix| format!("**Fix:** {fix}"));
        let case: Vec<String> = point.why.iter().cloned().chain(fix).collect();
        let mut sides = vec![Side {
            who: format!("{} raised it", thread::author(point)),
            colour: colour(history, &point.by),
            words: match ledger.positions.get(&point.by) {
                Some(held) if case.is_empty() => phrase(&format!("**Position:** {}", held.last)),
                _ => phrase(&case.join(" ")),
            },
        }];
        for (who, words) in points::sides(history, ledger, point) {
            let seat = who.split([' ', ',']).next().unwrap_or_default();
            sides.push(Side {
                colour: colour(history, seat),
                words: phrase(&words),
                who,
            });
        }
        Self {
            id: point.id.to_string(),
            title: phrase(&point.title),
            severity: point.severity.map(|severity| severity.word()),
            status: point.status.word(),
            ruling: point.ruling.as_ref().map(|ruling| ruling.describe()),
            sides,
        }
    }
}
