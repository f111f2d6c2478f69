//! Which decisions have been replaced, and by what.

use std::collections::{BTreeMap, HashMap};

use crate::app::{App, Snapshot, rows};
use crate::error::{Error, Result};
use crate::protocol::Slug;
use crate::store::Store;
use crate::store::index::{Row, Successor};
use crate::store::sync::fetch;

/// Whether a conclusion stands, and counts: one that the remote has not accepted may yet lose a race.
pub fn is_concluded(store: &Store, row: &Row) -> bool {
    if row.outcome.is_none() || row.commit.is_none() {
        return false;
    }
    let has_undelivered_end = || {
        let local = store.load(&row.slug).ok().flatten();
        local.is_none_or(|local| Snapshot::Signed(Box::new(local)).has_undelivered_end())
    };
    is_delivered(store, row) || !has_undelivered_end()
}

pub fn is_delivered(store: &Store, row: &Row) -> bool {
    let known = store.sharing.get(&row.slug);
    known.is_none_or(|known| known.delivered == row.commit)
}

/// Gives each of `rows` its successors among them and `others`. Only direct ones count, so a loop is no trouble.
pub fn link(store: &Store, rows: &mut [Row], others: &[Row]) {
    let mut successors: HashMap<String, BTreeMap<Slug, Successor>> = HashMap::new();
    let replaces =
        |row: &&Row| !row.supersedes.is_empty() && !row.is_review && is_concluded(store, row);
    for row in rows.iter().chain(others).filter(replaces) {
        for old in &row.supersedes {
            let successor = Successor {
                slug: row.slug.clone(),
                title: row.title.clone(),
                by: (row.founder.iter().map(|(name, _)| name.clone())).collect(),
            };
            let known = successors.entry(format!("{} {}", old.slug, old.id));
            known.or_default().insert(row.slug.clone(), successor);
        }
    }
    if successors.is_empty() {
        return;
    }
    for row in rows {
        let own = successors.remove(&format!("{} {}", row.slug, row.id));
        row.superseded_by = own.unwrap_or_default().into_values().collect();
    }
}

/// Every debate with its successors, the archived last; and those that could not be read.
pub fn linked_rows(store: &Store) -> Result<(Vec<Row>, Vec<Error>)> {
    let (mut all, problems) = rows::all(store, false)?;
    all.extend(rows::all(store, true)?.0);
    link(store, &mut all, &[]);
    Ok((all, problems))
}

/// What this store knows to have replaced a debate.
pub fn known(app: &App, slug: &Slug) -> Result<Vec<Successor>> {
    let (all, _) = linked_rows(&app.store)?;
    let row = all.into_iter().find(|row| row.slug == *slug);
    Ok(row.map(|row| row.superseded_by).unwrap_or_default())
}

/// The same after a fetch of all, since no branch tells of its successors. Call it once the debate has been opened.
pub fn fetched(app: &App, slug: &Slug) -> Result<Vec<Successor>> {
    if app.has_reached_remote()
        && let Err(error) = fetch::pull_all(&app.store, true)
        && !error.code.is_this_machines_fault()
    {
        let why = format!("could not check whether a later debate supersedes {slug}: {error}");
        app.store.notice(why);
    }
    known(app, slug)
}

/// Only a signed debate that has concluded can have any, so no other is worth the fetch.
pub fn of_opened(app: &App, debate: &Snapshot) -> Result<Vec<Successor>> {
    match debate.commit().is_some() && debate.state().conclusion.is_some() {
        true => fetched(app, debate.slug()),
        false => Ok(Vec::new()),
    }
}
