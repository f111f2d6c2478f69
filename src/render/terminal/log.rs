//! A debate's history for people. Bodies stand behind a gutter, so that no text can pass for a turn of its own.

use anstyle::Style;

use super::look::{self, BOLD, CAUTION, DIM, GOOD, Look};
use super::{points, wrap};
use crate::identity::TrustList;
use crate::protocol::frozen::markdown;
use crate::protocol::frozen::text::{count, cut};
use crate::protocol::{Entry, History, Kind};
use crate::render::markdown::block;
use crate::report::words;
use crate::store::repo::objects::short;

const PREVIEW_LINES: usize = 4;
/// More than the preview's lines can hold, so that a long body is not parsed whole.
const PREVIEW_BYTES: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    OneLine,
    Preview,
    Full,
}

#[derive(Debug, Default)]
pub struct Selection {
    pub speakers: Vec<String>,
    pub kinds: Vec<Sort>,
}

/// What the log calls a block.
#[derive(Debug, Clone, Copy)]
pub enum Sort {
    Of(Kind),
    /// A post during a review.
    Objection,
}

impl Sort {
    fn fits(self, entry: &Entry) -> bool {
        match self {
            Sort::Of(kind) => entry.kind() == kind,
            Sort::Objection => entry.role.objection,
        }
    }
}

impl Selection {
    pub fn admits(&self, entry: &Entry) -> bool {
        (self.speakers.is_empty() || self.speakers.iter().any(|name| name == entry.author()))
            && (self.kinds.is_empty() || self.kinds.iter().any(|sort| sort.fits(entry)))
    }

    fn is_everything(&self) -> bool {
        self.speakers.is_empty() && self.kinds.is_empty()
    }
}

pub struct Log<'a> {
    pub look: Look,
    pub trust: &'a TrustList,
    pub detail: Detail,
}

impl Log<'_> {
    pub fn debate(&self, history: &History, selection: &Selection) -> String {
        let mut text = if self.detail == Detail::OneLine {
            String::new()
        } else {
            self.heading(history)
        };
        let shows_rounds = selection.is_everything() && self.detail != Detail::OneLine;
        let rounds = if shows_rounds {
            crate::report::rounds(history)
        } else {
            Vec::new()
        };
        let mut rounds = rounds.iter().peekable();
        for entry in history.in_order().filter(|entry| selection.admits(entry)) {
            text.push_str(&self.entry(history, entry, None));
            text.extend(
                rounds
                    .next_if(|round| round.after == entry.n)
                    .map(|round| points::round(round, self.look) + "\n"),
            );
        }
        text + &self.ending(history)
    }

    pub fn heading(&self, history: &History) -> String {
        let (header, look) = (&history.header, self.look);
        let seats: Vec<String> = header
            .participants
            .iter()
            .map(|name| look.paint(look::speaker(header, name), name))
            .collect();
        let cap = if header.mode.is_structured() {
            format!(", at most {} rounds", history.state.cap)
        } else {
            String::new()
        };
        let fork = header
            .extra("continues")
            .and_then(|link| link.split_once(' '));
        let fork = fork
            .map(|(id, commit)| format!(" · continues debate {} from {}", short(id), short(commit)))
            .unwrap_or_default();
        let about = look.paint(
            DIM,
            &format!("· {} · {} mode{cap}{fork}", header.slug, header.mode.word()),
        );
        format!(
            "{}\n{} {about}\n{}\n",
            look.paint(BOLD, &header.title),
            seats.join(", "),
            look::roles(header, look)
        )
    }

    /// One block. `topic` names its debate, where several are mixed.
    pub fn entry(&self, history: &History, entry: &Entry, topic: Option<&str>) -> String {
        let (look, colour) = (self.look, look::speaker(&history.header, entry.author()));
        let commit = entry
            .signed
            .as_ref()
            .map_or("-------", |signed| short(&signed.commit));
        let trust = words::trust_of(history, entry, self.trust);
        let number = if entry.n == 0 {
            "#-".to_owned()
        } else {
            format!("#{}", entry.n)
        };
        let round = match entry.role.round {
            _ if entry.kind() == Kind::Revision => {
                Some(format!("number {}", history.revision_number(entry.n)))
            }
            Some(round) if !history.header.is_revisable() => Some(format!("round {round}")),
            _ => None,
        };
        let marks: Vec<String> = round.into_iter().chain(words::marks(entry)).collect();
        let marks = if marks.is_empty() {
            String::new()
        } else {
            format!(" ({})", marks.join(", "))
        };
        let action = cut(&format!("{}{marks}", words::action(entry)), 90);
        let start = topic
            .map(|topic| look.paint(BOLD, topic) + " ")
            .unwrap_or_default();
        let (number, author) = (
            look.paint(DIM, &number),
            look.paint(colour.bold(), entry.author()),
        );
        if self.detail == Detail::OneLine {
            let body = &block::block(entry);
            let action = if entry.imported {
                format!("{action} [imported]")
            } else {
                action
            };
            let used =
                topic.map_or(0, |topic| topic.len() + 1) + entry.author().len() + action.len() + 17;
            let words = cut(
                &markdown::plain(&body[..body.floor_char_boundary(PREVIEW_BYTES)]),
                look.width.saturating_sub(used).max(30),
            );
            return format!(
                "{} {start}{number} {author} {}\n",
                look.paint(DIM, commit),
                look.paint(Style::new(), &format!("{action}: {words}"))
            );
        }
        let facts = look.paint(DIM, &format!("{}  {commit}", words::when(entry.ts())));
        let trust = look.paint(
            if trust == "trusted" {
                GOOD
            } else if trust == "imported" {
                CAUTION
            } else {
                DIM
            },
            trust,
        );
        let mut text = format!(
            "{start}{number} {author} {}  {facts}  {trust}\n",
            look.paint(Style::new(), &action)
        );
        let gutter = look.paint(colour, "│");
        for line in self.body(entry) {
            text.extend([
                gutter.as_str(),
                if line.is_empty() { "" } else { " " },
                &line,
                "\n",
            ]);
        }
        text + "\n"
    }

    /// One block in its speaker's box, for a debate that is being watched.
    pub fn boxed(&self, history: &History, entry: &Entry) -> String {
        let corner = |corner| {
            self.look
                .paint(look::speaker(&history.header, entry.author()), corner)
        };
        format!(
            "{} {}\n{}\n\n",
            corner("╭─"),
            self.entry(history, entry, None).trim_end(),
            corner("╰─")
        )
    }

    fn body(&self, entry: &Entry) -> Vec<String> {
        let body = &block::block(entry);
        if self.detail == Detail::Full {
            let mut lines = wrap::markdown(body, self.look, 2);
            lines.extend(wrap::wrapped(
                Vec::from_iter(block::reading(entry).map(|read| (DIM, read))),
                self.look,
                2,
            ));
            lines.extend(words::usage(entry).map(|usage| {
                self.look
                    .paint(DIM, &cut(&usage, self.look.width.saturating_sub(2)))
            }));
            return lines;
        }
        let start = &body[..body.floor_char_boundary(PREVIEW_BYTES)];
        let mut lines = wrap::markdown(start, self.look, 2);
        lines.retain(|line| !line.is_empty());
        if lines.len() > PREVIEW_LINES || start.len() < body.len() {
            lines.truncate(PREVIEW_LINES - 1);
            lines.push(self.look.paint(
                DIM,
                &format!(
                    "… {} in all; -p shows them",
                    count(body.split_whitespace().count(), "word")
                ),
            ));
        }
        lines
    }

    pub fn ending(&self, history: &History) -> String {
        let undelivered = history.undelivered;
        let state = &history.state;
        let mut text = format!("State: {}.", words::state_in_words(state));
        if let Some(conclusion) = state.standing_conclusion() {
            text = format!(
                "{text} {}",
                words::provenance(history, conclusion).join(" ")
            );
        }
        if let Some(drift) = &history.drift {
            text = format!("{text} Out of date: {}.", markdown::plain(drift));
        }
        if undelivered > 0 {
            text = format!(
                "{text} Not yet delivered: {}.",
                count(undelivered as usize, "commit")
            );
        }
        let lines = wrap::wrapped(vec![(look::tone(history).bold(), text)], self.look, 0);
        lines.join("\n") + "\n"
    }

    /// The `most` latest blocks of all these debates, newest first.
    pub fn activity(&self, records: &[History], selection: &Selection, most: usize) -> String {
        let shown = latest(records, selection, most);
        shown
            .into_iter()
            .map(|(history, entry)| self.entry(history, entry, Some(&history.header.slug)))
            .collect()
    }
}

pub fn latest<'a>(
    records: &'a [History],
    selection: &Selection,
    most: usize,
) -> Vec<(&'a History, &'a Entry)> {
    let of_one = |history: &'a History| {
        history
            .in_order()
            .rev()
            .filter(|entry| selection.admits(entry))
            .take(most)
            .map(move |entry| (history, entry))
    };
    let mut entries: Vec<_> = records.iter().flat_map(of_one).collect();
    entries.sort_by_cached_key(|(_, entry)| std::cmp::Reverse(words::time(entry.ts())));
    entries.truncate(most);
    entries
}
