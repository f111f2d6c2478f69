//! What a person signed here, and left its debate before it reached the remote. Pages show it until it is dismissed.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use super::typing;
use crate::app::names::slug_of;
use crate::app::{App, shown};
use crate::config::Config;
use crate::error::{AtPath, Result};
use crate::protocol::{Attr, CommitId, Entry, History, Kind, Slug};
use crate::render::html::Card;
use crate::store::repo::refs::{self, KEPT};

/// The blocks that one lost race, or one withdrawal, took out.
pub struct Overtaken {
    /// The commit that the store keeps them under.
    pub kept: CommitId,
    pub cards: Vec<Card>,
}

/// The kept commits that one person need not be told of in one debate, one to a line.
pub struct Dismissals {
    path: PathBuf,
}

impl Dismissals {
    pub fn of(config: &Config, name: &str, topic: &str) -> Result<Self> {
        let file = format!("{}.{name}.dismissed", slug_of(topic)?);
        Ok(Self {
            path: typing::directory(config).join(file),
        })
    }

    pub fn add(&self, kept: &str) -> Result<()> {
        let append = || {
            self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let mut file = fs::File::options()
                .create(true)
                .append(true)
                .open(&self.path)?;
            file.write_all(format!("{kept}\n").as_bytes())
        };
        append().at(&self.path)
    }
}

/// The debates in which `name` has any.
pub fn debates(app: &App, name: &str) -> Result<BTreeSet<Slug>> {
    let kept = app.store.repo.refs_under(KEPT)?;
    let named = kept
        .keys()
        .filter_map(|rest| refs::parse(&format!("{KEPT}{rest}")));
    let mut slugs: BTreeSet<Slug> = named.map(|(_, slug)| slug).collect();
    // A debate that cannot be read says so on its own page.
    slugs.retain(|slug| in_debate(app, name, slug).is_ok_and(|found| !found.is_empty()));
    Ok(slugs)
}

pub fn in_debate(app: &App, name: &str, slug: &Slug) -> Result<Vec<Overtaken>> {
    let dismissals = Dismissals::of(&app.store.config, name, slug)?;
    let dismissed = fs::read_to_string(&dismissals.path).unwrap_or_default();
    let mut commits = app.store.repo.refs_under(&format!("{KEPT}{slug}/"))?;
    commits.retain(|_, kept| !dismissed.contains(kept.as_str()));
    if commits.is_empty() {
        return Ok(Vec::new());
    }
    let now = app.local(slug)?.history(&app.store)?;
    let mut found = Vec::new();
    // A commit is kept just before its branch moves away from it.
    for kept in commits
        .into_values()
        .filter(|kept| now.tip.as_ref() != Some(kept))
    {
        let Some(then) = shown::history_at(app, slug, &kept) else {
            continue;
        };
        let is_lost = |entry: &&Entry| is_said_by(&then, entry, name) && !is_in(&now, &then, entry);
        let cards: Vec<Card> = (then.entries.iter().filter(is_lost))
            .map(|entry| Card::of(&then, entry, &app.store.trust))
            .collect();
        if cards.is_empty() {
            // Seats lose races often, and this only saves later pages from verifying each of them again.
            let _ = dismissals.add(&kept);
        } else {
            found.push(Overtaken { kept, cards });
        }
    }
    Ok(found)
}

fn is_said_by(history: &History, entry: &Entry, name: &str) -> bool {
    let is_a_persons = matches!(
        entry.kind(),
        Kind::Answer | Kind::Steer | Kind::Note | Kind::Review | Kind::Triage
    );
    is_a_persons && history.signer(entry) == name
}

/// Whether the block is in `now` after all, or its author has said the same again.
fn is_in(now: &History, then: &History, entry: &Entry) -> bool {
    let says_it_again = |other: &Entry| {
        other.kind() == entry.kind()
            && other.block.body == entry.block.body
            && other.block.attr(Attr::Verdict) == entry.block.attr(Attr::Verdict)
            && now.signer(other) == then.signer(entry)
            && !then.entries.iter().any(|old| old.signed == other.signed)
    };
    shown::place_now(then, entry, now).is_some() || now.entries.iter().any(says_it_again)
}
