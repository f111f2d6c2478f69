//! All that the pages show of one debate.

use similar::ChangeTag;

use super::card::{Card, colour};
use super::markdown::{markdown, phrase};
use super::overview::StateOfPlay;
use super::thread::Thread;
use crate::identity::TrustList;
use crate::protocol::frozen::text::printable;
use crate::protocol::ledger::{Ledger, Point};
use crate::protocol::point::PointStatus;
use crate::protocol::{Attr, Entry, History, Kind};
use crate::render::markdown::document;
use crate::render::terminal::{points, review};
use crate::report::{revisions, words};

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
    pub slug: String,
    pub mode: &'static str,
    pub status: &'static str,
    pub state: String,
    pub seats: Vec<(String, String)>,
    pub roles: Vec<(String, String)>,
    /// The heading and the HTML of the text that a reviewer reads.
    pub subject: Option<(String, String)>,
    pub overview: StateOfPlay,
    pub provenance: Vec<String>,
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
    pub fn of(history: &History, trust: &TrustList) -> Self {
        let (header, ledger) = (&history.header, Ledger::of(history));
        let rounds = ledger.last_round.max(1);
        let place = |round: u32| (2 * round.max(1) - 1) * 50 / rounds;
        let thread = |point: &Point| Thread::of(history, &ledger, point, place);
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
        let has_moved = ledger
            .positions
            .values()
            .any(|held| held.first != held.last);
        let position = |(who, words): (String, &str)| (who, phrase(words));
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
            subject: review::subject(history).map(|entry| {
                (
                    review::subject_heading(history, entry),
                    markdown(&document::summary_text(history, entry)),
                )
            }),
            overview: StateOfPlay::of(history, &ledger),
            is_settled: words::is_settled(history),
            provenance: history
                .state
                .standing_conclusion()
                .map(|conclusion| words::provenance(history, conclusion))
                .unwrap_or_default(),
            threads: ledger.points.iter().filter(is_drawn).map(thread).collect(),
            positions: if is_typed && (has_moved || review::subject(history).is_some()) {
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
