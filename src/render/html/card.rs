//! One block, as the pages show it.

use super::body;
use super::diff::{self, DiffLink};
use super::markdown::markdown;
use crate::identity::TrustList;
use crate::protocol::block::STEER_NOTE;
use crate::protocol::frozen::text::{cut, printable};
use crate::protocol::frozen::wording;
use crate::protocol::{Attr, Entry, History, Kind};
use crate::report::{change, words};
use crate::store::repo::objects::short;

const SEAT_COLOURS: usize = 6;
const QUOTED_COLUMNS: usize = 600;

pub struct Card {
    pub n: u32,
    pub author: String,
    pub colour: String,
    pub action: String,
    /// Picks the card's look.
    pub kind: &'static str,
    pub marks: Vec<String>,
    pub when: String,
    pub commit: String,
    pub trust: &'static str,
    pub usage: Option<String>,
    /// The line that a review is on, as it read then.
    pub quote: Option<String>,
    pub html: String,
    /// Stands for the diff of a brief or a revision.
    pub diff: Option<DiffLink>,
    /// The round that this block completed, with what was agreed and disputed.
    pub round: Option<(String, Vec<String>)>,
}

impl Card {
    pub fn of(history: &History, entry: &Entry, trust: &TrustList) -> Self {
        Self::new(history, entry, trust, false)
    }

    /// For a page that has every turn, so that a verdict can lead to its point.
    pub fn linked(history: &History, entry: &Entry, trust: &TrustList) -> Self {
        Self::new(history, entry, trust, true)
    }

    fn new(history: &History, entry: &Entry, trust: &TrustList, is_linked: bool) -> Self {
        let is_steer = entry.block.attr(Attr::Kind) == Some(STEER_NOTE);
        let is_slight = entry.kind().is_aside() && !is_steer || entry.kind() == Kind::Seal;
        let author = speaker(history, entry);
        let mut marks = words::marks(entry);
        marks.retain(|mark| mark.strip_prefix("via ") != Some(author));
        let revision = change::in_block(history, entry);
        Self {
            n: entry.n,
            author: author.to_owned(),
            colour: colour(history, entry.author()),
            action: printable(&words::action(entry)).into_owned(),
            kind: if is_slight {
                "slight"
            } else if entry.role.objection || entry.block.requests_changes() {
                "objection"
            } else {
                entry.kind().noun()
            },
            marks,
            when: words::when(entry.ts()),
            commit: entry
                .signed
                .as_ref()
                .map_or("", |signed| short(&signed.commit))
                .to_owned(),
            trust: words::trust_of(history, entry, trust),
            usage: words::usage(entry),
            quote: quoted_line(history, entry),
            html: match &revision {
                Some(revision) => markdown(revision.words),
                None => body::html(history, entry, is_linked),
            },
            diff: revision.as_ref().map(diff::link),
            round: None,
        }
    }
}

/// The user's words go by the name of the guest who signed them. A seat only relays them.
pub fn speaker<'a>(history: &'a History, entry: &'a Entry) -> &'a str {
    match entry.block.attr(Attr::Via) {
        Some(via) if via == history.signer(entry) && history.state.is_guest(via) => via,
        _ => entry.author(),
    }
}

fn quoted_line(history: &History, review: &Entry) -> Option<String> {
    let index = (review.block.number(Attr::Line)? as usize).checked_sub(1)?;
    let subject = history.entry(review.block.number(Attr::On)?)?;
    let text = wording::conclusion_text(&subject.block);
    Some(printable(&cut(text.lines().nth(index)?, QUOTED_COLUMNS)).into_owned())
}

pub fn colour(history: &History, name: &str) -> String {
    history
        .header
        .seat(name)
        .map_or("person".to_owned(), |seat| {
            format!("seat{}", seat % SEAT_COLOURS)
        })
}
