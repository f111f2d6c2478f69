//! The decisions that stand.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::supersession;
use crate::app::App;
use crate::error::{Error, Result};
use crate::protocol::acts::Check;
use crate::protocol::frozen::markdown::plain;
use crate::protocol::{History, Mode};
use crate::record::v1;
use crate::render::terminal::decisions::ListedDecision;
use crate::report::{Report, statement};
use crate::review::diff;
use crate::store::derived;
use crate::store::index::Row;
use crate::system::files;

/// A summary in Markdown can be one endless sentence, and a list needs only its start.
const LONGEST_STATEMENT: usize = 2000;

#[derive(Debug, Default)]
pub struct ListDecisions<'a> {
    /// The superseded too.
    pub all: bool,
    /// Only those that cite or changed one of these files or folders, which are given from the project's root.
    pub paths: &'a [String],
    /// By default, every mode but the code review.
    pub mode: Option<Mode>,
}

pub struct Decisions {
    /// Newest first.
    pub listed: Vec<ListedDecision>,
    /// How many more there would be with the code reviews.
    pub code_reviews: usize,
}

/// What only the history tells.
#[derive(Serialize, Deserialize)]
struct Decided {
    date: String,
    statement: String,
    approvals: Vec<String>,
    paths: Vec<String>,
}

impl Decided {
    fn of(history: &History) -> Option<Self> {
        let (conclusion, summary) = history.conclusion()?;
        let statement = match history.header.is_revisable() {
            true => Report::of_conclusion(history).summary?.statement,
            false => plain(&statement::of(&summary.block)),
        };
        let statement = statement.strip_prefix("Decision: ").unwrap_or(&statement);
        Some(Self {
            date: v1::date(history),
            statement: crate::protocol::frozen::text::cut(statement, LONGEST_STATEMENT),
            approvals: conclusion.approved_by.clone(),
            paths: paths_of(history).into_iter().collect(),
        })
    }
}

/// The files that a debate cites, or that its diff changes.
pub fn paths_of(history: &History) -> BTreeSet<String> {
    let cited = (history.entries.iter())
        .flat_map(|entry| entry.block.acts.citations())
        .filter(|cite| cite.check != Some(Check::NotFound))
        .map(|cite| cite.path.clone());
    let changed = diff::parse(history.diff().unwrap_or_default()).into_iter();
    let changed = changed.flat_map(|file| file.old.into_iter().chain(file.new));
    cited.chain(changed).map(|path| tidy(&path)).collect()
}

fn tidy(path: &str) -> String {
    let parts = path.split(['/', '\\']);
    let named = parts.filter(|part| !["", "."].contains(part));
    named.collect::<Vec<_>>().join("/")
}

/// Every debate whose conclusion stands and counts, superseded or not.
pub fn concluded_rows(app: &App) -> Result<Vec<Row>> {
    app.fetch_all(true);
    let (mut rows, problems) = supersession::linked_rows(&app.store)?;
    problems
        .iter()
        .for_each(|problem| app.store.notice(problem));
    rows.retain(|row| supersession::is_concluded(&app.store, row));
    Ok(rows)
}

/// The history at the row's own commit, by which what is derived from it is cached.
pub fn history_of(app: &App, row: &Row) -> Option<History> {
    let local = app.store.load(&row.slug).ok()??;
    if Some(&local.head.commit) != row.commit.as_ref() {
        return crate::app::shown::history_at(app, &row.slug, row.commit.as_ref()?);
    }
    let history = app.store.repo.history(&local.head);
    history.inspect_err(|error| app.store.notice(error)).ok()
}

impl ListDecisions<'_> {
    pub fn run(self, app: &App) -> Result<Decisions> {
        let rows = concluded_rows(app)?;
        let derive = |row: &Row| Decided::of(&history_of(app, row)?);
        let facts = derived::for_rows(&app.store, "decisions", &rows, derive);
        let wanted: Vec<String> = self.paths.iter().map(|path| tidy(path)).collect();
        let is_wanted = |path: &String| wanted.iter().any(|wanted| is_within(path, wanted));
        let (mut listed, mut code_reviews) = (Vec::with_capacity(rows.len()), 0);
        for (row, decided) in rows.into_iter().zip(facts) {
            let (Some(decided), Some(outcome)) = (decided, row.outcome) else {
                continue;
            };
            let listed_as = match row.is_review {
                true => Mode::CodeReview,
                false => row.mode,
            };
            if !self.all && !row.superseded_by.is_empty()
                || self.mode.is_some_and(|mode| mode != listed_as)
                || !wanted.is_empty() && !decided.paths.iter().any(is_wanted)
            {
                continue;
            }
            if self.mode.is_none() && row.is_review {
                code_reviews += 1;
                continue;
            }
            let (approvals, awaited) = counted_approvals(app, &row, decided.approvals);
            listed.push(ListedDecision {
                date: decided.date,
                decision: decided.statement,
                outcome,
                mode: row.mode,
                approvals,
                awaited: [row.reviewers, awaited].concat(),
                superseded_by: Vec::from_iter(row.superseded_by.iter().map(|new| new.slug.clone())),
                successors: row.superseded_by,
                supersedes: row.supersedes.into_iter().map(|old| old.slug).collect(),
                paths: decided.paths,
                slug: row.slug,
                title: row.title,
            });
        }
        listed.sort_by(|one, other| other.date.cmp(&one.date));
        Ok(Decisions {
            listed,
            code_reviews,
        })
    }
}

/// The approvals that the remote has accepted, and the others.
fn counted_approvals(app: &App, row: &Row, signed: Vec<String>) -> (Vec<String>, Vec<String>) {
    if signed.is_empty() || supersession::is_delivered(&app.store, row) {
        return (signed, Vec::new());
    }
    let history = app.history_unless_damaged(&row.slug).ok().flatten();
    let conclusion = history.and_then(|history| history.state.conclusion);
    let counted = conclusion.map(|done| done.approved_by).unwrap_or_default();
    signed.into_iter().partition(|name| counted.contains(name))
}

fn is_within(path: &str, wanted: &str) -> bool {
    let rest = path.strip_prefix(wanted);
    wanted.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A path as it is typed in `directory`, from the project's root. It need not exist any more.
pub fn from_root(typed: &Path, directory: &Path, root: Option<&Path>) -> Result<String> {
    let root = root.unwrap_or(directory);
    let mut whole = PathBuf::new();
    for part in directory.join(typed).components() {
        match part {
            Component::ParentDir => drop(whole.pop()),
            other => whole.push(other),
        }
    }
    // What a debate cites is often pasted as it is, in whichever folder one happens to be.
    if !whole.exists() && root.join(typed).exists() && !typed.starts_with("..") {
        whole = root.join(typed);
    }
    let real = files::canonical(&whole).unwrap_or_else(|_| whole.clone());
    match whole.strip_prefix(root).or(real.strip_prefix(root)) {
        Ok(inside) => Ok(inside.to_string_lossy().into_owned()),
        Err(_) => Err(Error::usage(format!(
            "{} is not within {}",
            typed.display(),
            root.display()
        ))
        .hint("give a file or a folder of the project")),
    }
}
