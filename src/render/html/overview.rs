//! Where a debate stands, which its page leads with: the decision, and each open point with its sides.

use super::card::{colour, speaker};
use super::markdown::{markdown, phrase, run_on};
use super::thread;
use crate::protocol::Kind;
use crate::protocol::frozen::markdown::inline;
use crate::render::markdown::{citations, document, point};
use crate::report::{PointReport, Report, SummaryStatus};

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
    /// The outcome and all else that qualifies it. Empty unless it stands.
    pub qualifiers: String,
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
    pub fn of(report: &Report) -> Self {
        let history = report.history;
        let decision = report.summary.as_ref().map(|summary| Decision {
            label: summary.label(),
            statement: phrase(&summary.statement),
            qualifiers: match summary.status {
                SummaryStatus::Standing | SummaryStatus::Undelivered => {
                    markdown(&document::head(report)[1..].join("\n\n"))
                }
                SummaryStatus::Draft | SummaryStatus::Reopened => String::new(),
            },
        });
        let mut positions = Vec::new();
        if decision.is_none() {
            positions.extend(report.positions().into_iter().map(|held| Side {
                who: format!("{} holds", held.seat),
                colour: colour(history, held.seat),
                words: run_on(held.last),
            }));
        }
        let newest = history
            .entries
            .iter()
            .rfind(|entry| !matches!(entry.kind(), Kind::Invitation | Kind::KeyChange));
        Self {
            decision,
            objection: point::objection(report, OBJECTION_COLUMNS).map(|bullet| markdown(&bullet)),
            open: report
                .open_points()
                .map(|open| Dispute::of(report, open))
                .collect(),
            positions,
            newest: newest.map(|entry| (entry.n, speaker(history, entry).to_owned())),
        }
    }
}

impl Dispute {
    pub fn of(whole: &Report, report: &PointReport) -> Self {
        let point = &report.point;
        let side = |seat: &str, who: String, mut paragraphs: Vec<String>, cites: &[_]| {
            paragraphs.extend(
                cites
                    .iter()
                    .map(|cite| format!("Cites {}", citations::in_a_line(cite))),
            );
            Side {
                who,
                colour: colour(whole.history, seat),
                words: markdown(&paragraphs.join("\n\n")),
            }
        };
        let mut case = point::case(report);
        if let (true, Some(held)) = (case.is_empty(), whole.ledger.positions.get(&point.by)) {
            case.push(format!("**Position:** {}", inline(&held.last)));
        }
        case.splice(
            ..0,
            report
                .evidence
                .iter()
                .map(crate::render::markdown::proofs::lead),
        );
        let mut sides = vec![side(
            &point.by,
            format!("{} raised it", thread::author(point)),
            case,
            &report.cites,
        )];
        for comment in &report.comments {
            sides.push(side(
                &comment.seat,
                comment.who.clone(),
                vec![comment.words.clone()],
                &comment.cites,
            ));
        }
        Self {
            id: point.id.to_string(),
            title: phrase(&point.title),
            severity: report.severity.map(|severity| severity.word()),
            status: point.status.word(),
            ruling: point.ruling.as_ref().map(|ruling| ruling.describe()),
            sides,
        }
    }
}
