//! Whether the code on this machine is still what a review saw.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::base_settings;
use super::change::{may_hold_code, or_everything};
use crate::app::App;
use crate::config::project;
use crate::error::Result;
use crate::protocol::History;
use crate::protocol::frozen::markdown::code_span;
use crate::protocol::point::PointStatus;
use crate::protocol::source::{self, Base, Identity, Revision};
use crate::review::{diff, omissions};
use crate::store::projects;
use crate::store::repo::changes::Changes;
use crate::store::repo::git::Git;
use crate::store::repo::range;

/// `history` with what only a clone can tell filled in, for a view of its verdict.
pub fn checked(app: &App, mut history: History) -> History {
    history.drift = drift(app, &history);
    history.base_changes = base_changes(app, &history).unwrap_or_default();
    history
}

/// What each rebase has changed in the base since a finding that may stand was cited, so that its line can be followed.
fn base_changes(app: &App, history: &History) -> Option<HashMap<String, HashSet<String>>> {
    history.revision_blocks().first()?;
    let latest = history.revision()?.base;
    let points = history
        .ledger()
        .points
        .iter()
        .filter(|point| !point.cites.is_empty() && point.status != PointStatus::Fixed);
    let bases = points
        .filter_map(|point| history.revision_at(point.cited_in))
        .map(|then| then.base);
    let bases: HashMap<String, Base> = bases
        .filter(|base| *base != latest)
        .map(|base| (base.word().to_owned(), base))
        .collect();
    let tops = clones(app, history);
    let changed_since = |(word, base): (String, Base)| {
        let in_clone = |top: &PathBuf| {
            Changes::of(&Git::perhaps_around(top), &base, Some(latest.word()))
                .ok()?
                .names(&[":/"])
                .ok()
        };
        Some((word, tops.iter().find_map(in_clone)?.into_iter().collect()))
    };
    Some(bases.into_iter().filter_map(changed_since).collect())
}

fn reviewed_in(app: &App, history: &History) -> Option<PathBuf> {
    projects::find(
        app.store.dir(),
        &projects::work_tree_key(&history.header.id),
    )
}

/// The tops of the work trees that may be clones of the review's project.
fn clones(app: &App, history: &History) -> Vec<PathBuf> {
    let here = project::root_of(&app.store.config.working_dir).map(Path::to_owned);
    let mut tops: Vec<PathBuf> = here.into_iter().chain(reviewed_in(app, history)).collect();
    tops.dedup();
    tops
}

/// `None` if nothing has changed, or if no clone here has what was reviewed.
fn drift(app: &App, history: &History) -> Option<String> {
    let revision = history.revision()?;
    let identity = revision.identity.as_ref()?;
    let (top, end) = place(app, history, &revision, identity)?;
    let what = match (&end, &identity.reference) {
        (Some(_), Some(name)) if name.starts_with(range::PULL_REFS) => {
            "the pull request".to_owned()
        }
        (Some(_), Some(name)) => code_span(range::short_name(name)),
        _ => "the work tree".to_owned(),
    };
    let paths = source::paths(&history.header);
    // On another machine the clone may as well be behind the review as ahead of it.
    let differs = match reviewed_in(app, history) {
        Some(_) => "has changed since it was reviewed",
        None => "on this machine is not the code that was last reviewed",
    };
    let compared = compare(
        app,
        &top,
        end.as_deref(),
        &revision,
        identity,
        &or_everything(&paths),
    );
    match compared {
        Ok(Comparison::Same) => None,
        Ok(Comparison::Changed) => Some(format!("{what} {differs}")),
        Ok(Comparison::Untracked(path)) => Some(format!(
            "{what} {differs}, and has the untracked file {}",
            code_span(&path)
        )),
        Err(error) => Some(format!(
            "{what} could not be compared with what was reviewed, since {}",
            code_span(&error.message)
        )),
    }
}

/// The top of a clone that has what was reviewed, and the commit to compare there. With none, its work tree.
fn place(
    app: &App,
    history: &History,
    revision: &Revision,
    identity: &Identity,
) -> Option<(PathBuf, Option<String>)> {
    let (reviewed_in, mut tops) = (reviewed_in(app, history), clones(app, history));
    let is_where_it_was = |top: &PathBuf| {
        reviewed_in
            .as_ref()
            .is_some_and(|then| same_file::is_same_file(then, top).unwrap_or(false))
    };
    tops.retain(|top| match &revision.base {
        Base::Commit(commit) => range::has_commit(&Git::perhaps_around(top), commit),
        Base::Empty => is_where_it_was(top),
    });
    let has_it_checked_out = |top: &&PathBuf| match &identity.reference {
        Some(_) => range::checked_out(&Git::perhaps_around(top)) == identity.reference,
        None => is_where_it_was(top),
    };
    if let Some(top) = tops
        .iter()
        .filter(|_| identity.is_work_tree)
        .find(has_it_checked_out)
    {
        return Some((top.clone(), None));
    }
    let name = identity.reference.as_ref()?;
    tops.into_iter().find_map(|top| {
        let commit = Git::perhaps_around(&top).reference(name)?;
        Some((top, Some(commit)))
    })
}

enum Comparison {
    Same,
    Changed,
    Untracked(String),
}

fn compare(
    app: &App,
    top: &Path,
    end: Option<&str>,
    revision: &Revision,
    identity: &Identity,
    paths: &[&str],
) -> Result<Comparison> {
    let git = Git::perhaps_around(top);
    let mut changes = Changes::of(&git, &revision.base, end)?;
    let mut untracked = changes.untracked(paths)?;
    if !untracked.is_empty() {
        let exclusions = base_settings::exclusions(&git, &revision.base, &app.store.config.notices);
        let mut wanted = paths.to_vec();
        wanted.extend(exclusions.iter().map(String::as_str));
        untracked = changes.untracked(&wanted)?;
        let diff = revision.diff.unwrap_or_default();
        let shown: HashSet<String> = diff::parse(diff)
            .into_iter()
            .filter_map(|file| file.new)
            .collect();
        let included: Vec<String> = untracked
            .extract_if(.., |path| shown.contains(path))
            .collect();
        changes.bring_in(&git, &included)?;
        // The gate does not pass those that the review names as untracked, whatever they hold now.
        let named: HashSet<String> = omissions::in_diff(diff)
            .into_iter()
            .map(|omitted| omitted.path)
            .collect();
        untracked.retain(|path| {
            !named.contains(path) && may_hold_code(app.store.dir(), &top.join(path))
        });
    }
    Ok(match untracked.into_iter().next() {
        _ if changes.digest(paths)? != identity.content => Comparison::Changed,
        Some(path) => Comparison::Untracked(path),
        None => Comparison::Same,
    })
}
