//! All that the pages show of one debate.

use similar::ChangeTag;

use super::card::{Card, colour};
use super::markdown::markdown;
use crate::identity::TrustList;
use crate::protocol::ledger::{Ledger, Point};
use crate::protocol::point::PointStatus;
use crate::protocol::text::printable;
use crate::protocol::{Entry, History};
use crate::render::{document, points, review, revisions, words};

/// A point as a line from the round that raised it to the one that closed it.
pub struct Thread {
    pub id: String,
    pub by: String,
    pub colour: String,
    pub text: String,
    pub status: &'static str,
    pub span: String,
    pub ruling: Option<String>,
    /// The status in full, its fix, and what was said of it.
    pub notes: Vec<String>,
    /// In hundredths of the picture's width.
    pub from: u32,
    pub to: u32,
}

fn notes(history: &History, ledger: &Ledger, point: &Point) -> Vec<String> {
    if history.state.typed.is_none() {
        return Vec::new();
    }
    let status = Some(points::status_words(point)).filter(|words| words != point.status.word());
    let fix = point.fix.iter().map(|fix| format!("Fix: {fix}"));
    let sides = points::sides(history, ledger, point)
        .into_iter()
        .map(|(who, words)| points::side_line(&who, &words));
    status
        .into_iter()
        .chain(fix)
        .chain(sides)
        .map(|note| printable(&note).into_owned())
        .collect()
}

pub struct KeyRow {
    pub name: String,
    pub status: &'static str,
    pub fingerprint: String,
    pub replaced: bool,
}

pub struct Change {
    pub before: u32,
    pub after: u32,
    pub causes: Vec<Card>,
    /// `del`, `ins` or `same`, and the words.
    pub runs: Vec<(&'static str, String)>,
}

pub struct View {
    pub title: String,
    pub slug: String,
    pub mode: &'static str,
    pub status: &'static str,
    pub state: String,
    pub seats: Vec<(String, String)>,
    /// The heading and the HTML of the text that a reviewer reads.
    pub subject: Option<(String, String)>,
    pub provenance: Vec<String>,
    pub threads: Vec<Thread>,
    /// Whose position, and its words.
    pub positions: Vec<(String, String)>,
    pub reservations: Vec<Card>,
    /// Each round's number and place in the picture.
    pub ticks: Vec<(u32, u32)>,
    pub turns: Vec<Card>,
    pub changes: Vec<Change>,
    pub keys: Vec<KeyRow>,
}

impl View {
    pub fn of(history: &History, trust: &TrustList) -> Self {
        let (header, ledger) = (&history.header, Ledger::of(history));
        let rounds = ledger.last_round.max(1);
        let place = |round: u32| (2 * round.max(1) - 1) * 50 / rounds;
        let thread = |point: &Point| Thread {
            id: point.id.to_string(),
            by: format!(
                "{}{}",
                point.by,
                if point.by_stand_in { " (stand-in)" } else { "" }
            ),
            colour: colour(history, &point.by),
            text: printable(&point.text).into_owned(),
            status: point.status.word(),
            span: format!(
                "raised in round {}, {}",
                point.raised_in,
                point
                    .closed_in
                    .map_or("still open".to_owned(), |round| format!(
                        "{} in round {round}",
                        point.status.word()
                    ))
            ),
            ruling: point.ruling.as_ref().map(|ruling| ruling.describe()),
            notes: notes(history, &ledger, point),
            from: place(point.raised_in),
            to: point.closed_in.map_or(97, place),
        };
        let turn = |entry: &Entry| {
            let round = ledger
                .rounds
                .binary_search_by_key(&entry.n, |round| round.after)
                .ok()
                .map(|index| &ledger.rounds[index]);
            Card {
                round: round.map(|round| (round.round, points::round_words(round, 160))),
                ..Card::of(history, entry, trust)
            }
        };
        let key = |binding: &crate::protocol::state::Binding| KeyRow {
            name: binding.name.clone(),
            status: trust.status(binding).word(),
            fingerprint: binding.key.fingerprint(),
            replaced: history.state.binding(&binding.name) != Some(binding),
        };
        let is_typed = history.state.typed.is_some();
        let is_drawn =
            |point: &&Point| point.status != PointStatus::Noted || is_typed && point.is_disputed();
        let position = |(who, words): (String, &str)| (who, printable(words).into_owned());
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
            subject: review::subject(history).map(|entry| {
                (
                    review::subject_heading(history, entry),
                    markdown(&document::summary_text(history, entry)),
                )
            }),
            provenance: history
                .state
                .standing_conclusion()
                .map(|conclusion| words::provenance(history, conclusion))
                .unwrap_or_default(),
            threads: ledger.points.iter().filter(is_drawn).map(thread).collect(),
            positions: if is_typed {
                points::positions(history, &ledger)
                    .into_iter()
                    .map(position)
                    .collect()
            } else {
                Vec::new()
            },
            reservations: review::subject(history)
                .into_iter()
                .flat_map(|subject| history.reservations(subject))
                .map(turn)
                .collect(),
            ticks: (1..=rounds)
                .step_by(rounds.div_ceil(10) as usize)
                .map(|round| (round, place(round)))
                .collect(),
            turns: history.in_order().map(turn).collect(),
            changes: revisions::of(history)
                .into_iter()
                .map(|revision| Change::of(history, revision, trust))
                .collect(),
            keys: history.state.keys.iter().map(key).collect(),
        }
    }
}

impl Change {
    fn of(history: &History, revision: revisions::Revision, trust: &TrustList) -> Self {
        let run = |(tag, text): (ChangeTag, String)| {
            let class = [(ChangeTag::Delete, "del"), (ChangeTag::Insert, "ins")]
                .into_iter()
                .find(|(known, _)| *known == tag);
            (
                class.map_or("same", |(_, class)| class),
                printable(&text).into_owned(),
            )
        };
        let causes = revision
            .causes
            .iter()
            .map(|cause| Card::of(history, cause, trust))
            .collect();
        Self {
            before: revision.before.n,
            after: revision.after.n,
            causes,
            runs: revision.changes.into_iter().map(run).collect(),
        }
    }
}
