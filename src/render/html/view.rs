//! All that the pages show of one debate.

use crate::report::{PointReport, Report, Section};
use similar::ChangeTag;

use super::card::{Card, colour};
use super::markdown::{markdown, phrase};
use super::overview::StateOfPlay;
use super::thread::Thread;
use crate::identity::TrustList;
use crate::protocol::frozen::text::printable;
use crate::protocol::point::PointStatus;
use crate::protocol::{Attr, Entry, History, Kind, Slug};
use crate::render::markdown::document;
use crate::report::bill::Bill;
use crate::report::{rewrites, words};

pub struct KeyRow {
    pub name: String,
    pub status: &'static str,
    pub fingerprint: String,
    pub replaced: bool,
}

pub struct Change {
    pub before: u32,
    pub after: u32,
    /// The objections, and what reviewers said of the earlier text.
    pub causes: Vec<Card>,
    /// `del`, `ins`, `replacement` (an `ins` straight after a `del`) or `same`, and the words.
    pub runs: Vec<(&'static str, String)>,
}

pub struct View {
    pub title: String,
    pub slug: Slug,
    pub mode: &'static str,
    pub status: &'static str,
    pub state: String,
    pub seats: Vec<(String, String)>,
    pub roles: Vec<(String, String)>,
    /// The heading and the HTML of the text that a reviewer reads.
    pub subject: Option<(String, String)>,
    /// A seat wrote that text. A review's own verdict only repeats what stands above its diff.
    pub has_written_summary: bool,
    pub overview: StateOfPlay,
    pub provenance: Vec<String>,
    /// As HTML.
    pub bill: Option<String>,
    /// The conclusion leaves no dissent.
    pub is_settled: bool,
    pub threads: Vec<Thread>,
    /// Whose position, and its HTML. Empty while they only repeat where the debate stands.
    pub positions: Vec<(String, String)>,
    pub reservations: Vec<Card>,
    /// Each round's number and place in the picture.
    pub ticks: Vec<(u32, u32)>,
    pub turns: Vec<Card>,
    pub changes: Vec<Change>,
    pub keys: Vec<KeyRow>,
}

impl View {
    pub fn of(report: &Report, trust: &TrustList) -> Self {
        let (history, header) = (report.history, &report.history.header);
        let rounds = report.ledger.last_round.max(1);
        let place = |round: u32| (2 * round.max(1) - 1) * 50 / rounds;
        let turn = |entry: &Entry| {
            let round = report
                .rounds
                .binary_search_by_key(&entry.n, |round| round.after)
                .ok()
                .map(|index| &report.rounds[index]);
            Card {
                round: round.map(|round| {
                    (
                        round.label.clone(),
                        round.parts.iter().map(|part| phrase(part)).collect(),
                    )
                }),
                ..Card::linked(history, entry, trust)
            }
        };
        let key = |binding: &crate::protocol::state::Binding| KeyRow {
            name: binding.name.clone(),
            status: trust.status(binding).word(),
            fingerprint: binding.key.fingerprint(),
            replaced: history.state.binding(&binding.name) != Some(binding),
        };
        let is_drawn = |point: &&PointReport| {
            point.section != Section::Unconfirmed || point.point.status != PointStatus::Noted
        };
        let mut positions = report.positions();
        let has_moved = positions.iter().any(|held| held.first != held.last);
        if history.state.typed.is_none() || !has_moved && report.summary.is_none() {
            positions.clear();
        }
        Self {
            title: printable(&header.title).into_owned(),
            slug: header.slug.clone(),
            mode: header.mode.word(),
            status: history.state.status().word(),
            state: words::state_in_words(&history.state),
            seats: header
                .participants
                .iter()
                .map(|name| (name.clone(), colour(history, name)))
                .collect(),
            roles: (header.roles())
                .map(|(seat, role)| (seat.to_owned(), printable(role).into_owned()))
                .collect(),
            subject: (report.summary.as_ref()).map(|summary| {
                (
                    summary.label(),
                    markdown(&document::body(report).join("\n\n")),
                )
            }),
            has_written_summary: (report.summary.as_ref())
                .is_some_and(|summary| !summary.is_computed),
            overview: StateOfPlay::of(report),
            bill: Bill::of(report).map(|bill| markdown(&document::of_bill(&bill).join("\n\n"))),
            is_settled: words::is_settled(history),
            provenance: history
                .state
                .standing_conclusion()
                .map(|conclusion| words::provenance(history, conclusion))
                .unwrap_or_default(),
            threads: report
                .points
                .iter()
                .filter(is_drawn)
                .map(|point| Thread::of(history, point, place))
                .collect(),
            positions: (positions.iter().flat_map(|held| held.lines()))
                .map(|(who, words)| (who, phrase(&words)))
                .collect(),
            reservations: report.reservations().into_iter().map(turn).collect(),
            ticks: (1..=rounds)
                .step_by(rounds.div_ceil(10) as usize)
                .map(|round| (round, place(round)))
                .collect(),
            turns: history.in_order().map(turn).collect(),
            changes: rewrites::of(history)
                .into_iter()
                .map(|revision| Change::of(history, revision, trust))
                .collect(),
            keys: history.state.keys.iter().map(key).collect(),
        }
    }
}

impl Change {
    fn of(history: &History, revision: rewrites::Rewrite, trust: &TrustList) -> Self {
        let (before, after) = (revision.before.n, revision.after.n);
        let mut runs: Vec<(&'static str, String)> = Vec::new();
        for (tag, text) in revision.changes {
            let class = match (tag, runs.last()) {
                (ChangeTag::Delete, _) => "del",
                (ChangeTag::Insert, Some(("del", _))) => "replacement",
                (ChangeTag::Insert, _) => "ins",
                (ChangeTag::Equal, _) => "same",
            };
            runs.push((class, printable(&text).into_owned()));
        }
        let is_cause = |entry: &&Entry| {
            entry.kind() == Kind::Review && entry.block.number(Attr::On) == Some(before)
                || revision.causes.iter().any(|cause| cause.n == entry.n)
        };
        let between = &history.entries[before as usize..after as usize];
        let card = |cause| Card::of(history, cause, trust);
        Self {
            before,
            after,
            causes: between.iter().filter(is_cause).map(card).collect(),
            runs,
        }
    }
}
