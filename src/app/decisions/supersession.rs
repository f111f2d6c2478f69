//! Which decisions have been replaced, and by what.

use super::folder::RecordFolder;
use super::standing::{Position, Standings};
use crate::app::{App, Snapshot, rows};
use crate::error::{Error, Result};
use crate::protocol::Slug;
use crate::store::Store;
use crate::store::index::{Row, Successor};
use crate::store::sync::fetch;

/// Gives each of `rows` its successors among them and `others`.
pub fn link(store: &Store, rows: &mut [Row], others: &[Row]) {
    let all: Vec<&Row> = rows.iter().chain(others).collect();
    // Reading the project's records runs git, which most lists can do without.
    let may_have_successors = |row: &&Row| {
        !row.supersedes.is_empty() || !row.supersedes_files.is_empty() || row.conclusions.len() > 1
    };
    if !all.iter().any(may_have_successors) {
        return;
    }
    let standings = Standings::of(store, &all, &RecordFolder::here(store));
    for (row, position) in rows.iter_mut().zip(standings.debates) {
        (row.challenged_by, row.superseded_by) =
            (position.successors.into_iter()).partition(|new| new.is_challenger);
    }
}

/// Every debate in the store and every record in a folder, each with where it stands.
pub struct Catalog {
    /// The archived come last.
    pub debates: Vec<(Row, Position)>,
    /// See [`Standings::records`].
    pub records: Vec<(usize, Position)>,
    pub folder: RecordFolder,
    /// The debates that could not be read.
    pub problems: Vec<Error>,
}

impl Catalog {
    pub fn of(store: &Store, folder: RecordFolder) -> Result<Self> {
        let (rows, problems) = all_rows(store)?;
        let standings = Standings::of(store, &Vec::from_iter(&rows), &folder);
        Ok(Self {
            debates: rows.into_iter().zip(standings.debates).collect(),
            records: standings.records,
            folder,
            problems,
        })
    }

    /// After a fetch, with only the debates that have a decision, each at the commit that has it.
    ///
    /// What could not be read gets a notice.
    pub fn of_decisions(app: &App, folder: RecordFolder) -> Result<Self> {
        app.fetch_all(true);
        let mut catalog = Self::of(&app.store, folder)?;
        for problem in &catalog.problems {
            app.store.notice(problem);
        }
        catalog.folder.report_problems(&app.store);
        catalog.debates.retain_mut(|(row, position)| {
            if let Some(earlier) = position.conclusion.as_ref().filter(|own| own.has_lapsed) {
                row.commit = earlier.commits.last().cloned();
                row.outcome = Some(earlier.outcome);
                row.reviewers.clear();
            }
            position.conclusion.is_some()
        });
        Ok(catalog)
    }

    /// Of the debate with this slug, or of the record at this path.
    pub fn position_of(&self, name: &str) -> Option<&Position> {
        let debates = (self.debates.iter()).map(|(row, position)| (row.slug.as_str(), position));
        let records = (self.records.iter())
            .map(|(place, position)| (self.folder.records[*place].file.path.as_str(), position));
        let found = debates.chain(records).find(|(own, _)| *own == name);
        found.map(|(_, position)| position)
    }
}

fn all_rows(store: &Store) -> Result<(Vec<Row>, Vec<Error>)> {
    let (mut all, problems) = rows::all(store, false)?;
    all.extend(rows::all(store, true)?.0);
    Ok((all, problems))
}

/// What this store knows to have replaced a debate, or else to challenge it.
pub fn known(app: &App, slug: &Slug) -> Result<Vec<Successor>> {
    let (mut all, _) = all_rows(&app.store)?;
    link(&app.store, &mut all, &[]);
    let row = all.into_iter().find(|row| row.slug == *slug);
    Ok(row.map_or_else(Vec::new, |row| {
        [row.superseded_by, row.challenged_by].concat()
    }))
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
