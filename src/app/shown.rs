//! What was shown: remembering it, naming it, and reading it again.

use std::str::FromStr;

use super::names::slug_of;
use super::{App, Freshness, Snapshot, rows};
use crate::error::Result;
use crate::protocol::{CommitId, Entry, History, Kind, Slug, names};
use crate::store::repo::verify;
use crate::store::shown::Subject;

/// How an author names what they read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Pin {
    /// The debate's last commit at the time, or the start of its id.
    Commit(String),
    /// A block's number, or a question's id.
    Block(String),
}

impl FromStr for Pin {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        let typed = typed.to_lowercase();
        // No block has a number of seven digits.
        if (7..=40).contains(&typed.len()) && names::is_hex(&typed, typed.len()) {
            return Ok(Pin::Commit(typed));
        }
        let number = typed.strip_prefix('q').unwrap_or(&typed).parse::<u32>();
        number
            .map(|n| Pin::Block(typed.matches('q').collect::<String>() + &n.to_string()))
            .map_err(|_| "expected a commit, as the tool printed it, or a block's number")
    }
}

/// What a view shows. Fetching is not reading, so a view must name only what it really prints.
pub const ALL: &[Subject] = &Subject::ALL;
pub const POINTS: &[Subject] = &[Subject::Question];
pub const SUMMARY: &[Subject] = &[Subject::Summary, Subject::Draft];
pub const TO_A_SEAT: &[Subject] = &[Subject::Question, Subject::Draft];

/// The debate after a fetch, for a door that is about to show these subjects.
pub fn look(app: &App, topic: &str, subjects: &[Subject]) -> Result<Snapshot> {
    let debate = app.open(topic, Freshness::Fetched)?;
    note(app, &debate, subjects);
    Ok(debate)
}

pub fn note(app: &App, debate: &Snapshot, subjects: &[Subject]) {
    if let Some(commit) = debate.commit() {
        note_commit(app, debate.slug(), commit, subjects);
    }
}

pub fn note_commit(app: &App, slug: &Slug, commit: &CommitId, subjects: &[Subject]) {
    for subject in subjects {
        app.store.shown.note_shown(slug, *subject, commit);
    }
}

/// For a view of one summary, which need not be the latest, and of the points as they stand.
pub fn note_summary(app: &App, history: &History, summary: &Entry) {
    let mut later = history.entries[summary.n as usize..].iter();
    let is_latest = !later.any(|entry| matches!(entry.kind(), Kind::Summary | Kind::Decision));
    let own = summary.signed.as_ref().map(|signed| &signed.commit);
    if let Some(commit) = if is_latest { history.tip.as_ref() } else { own } {
        note_commit(app, &history.header.slug, commit, SUMMARY);
    }
}

/// The commit that the store holds. Taken before a fetch, it tells what only that fetch brought.
pub fn held(app: &App, topic: &str) -> Option<CommitId> {
    app.store.repo.tip(&slug_here(app, topic)?).ok()?
}

/// The slug of the debate that this store has under a topic.
pub fn slug_here(app: &App, topic: &str) -> Option<Slug> {
    let is_here = |slug: &Slug| matches!(app.store.repo.tip(slug), Ok(Some(_)));
    let by_slug = slug_of(topic).ok().filter(is_here);
    by_slug.or_else(|| rows::slug_by_title(&app.store, topic))
}

/// The debate as it was at a commit, which may have left its branch since. `commit` may be just the start of its id.
pub fn history_at(app: &App, slug: &Slug, commit: &str) -> Option<History> {
    let repo = &app.store.repo;
    let commit = repo.open().ok()?.find_commit_by_prefix(commit).ok()?.id();
    let objects = repo.objects().ok()?;
    let checked = verify::check(
        &objects,
        slug,
        &CommitId::new(commit.to_string()),
        None,
        &app.store.trust,
    );
    repo.history(&checked.head?).ok()
}

/// Where a block of an earlier history stands now. One that lost a race has another commit, and may have another number.
pub fn place_now<'a>(then: &History, entry: &Entry, now: &'a History) -> Option<&'a Entry> {
    let later = now.entries.get((entry.n as usize).saturating_sub(1)..)?;
    let is_it = |other: &&Entry| match &other.signed {
        signed if *signed == entry.signed => other.n == entry.n,
        // It was moved, unless it is itself a later repetition.
        _ => {
            other.ts() == entry.ts()
                && then.is_same_move(entry, now, other)
                && !then.entries.iter().any(|old| old.signed == other.signed)
        }
    };
    later.iter().find(is_it)
}

/// The number that the last move of `then` has now. `None` if it was taken back, or lost a race.
pub fn last_move_now(then: &History, now: &History) -> Option<u32> {
    match then.entries.iter().rfind(|entry| !entry.kind().is_aside()) {
        Some(last) => place_now(then, last, now).map(|entry| entry.n),
        None => Some(0),
    }
}
