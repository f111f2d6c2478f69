//! The decisions that stand.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::folder::{Record, RecordFolder};
use super::standing::{self, Position};
use super::supersession::Catalog;
use crate::app::App;
use crate::error::Result;
use crate::protocol::acts::Check;
use crate::protocol::frozen::markdown::plain;
use crate::protocol::{History, Mode};
use crate::record::status::Meaning;
use crate::record::{links, v1};
use crate::render::terminal::decisions::{DecisionStanding, ListedDecision};
use crate::report::{Report, statement};
use crate::review::diff;
use crate::store::derived;
use crate::store::index::{Row, Successor};

/// A summary in Markdown can be one endless sentence, and a list needs only its start.
const LONGEST_STATEMENT: usize = 2000;

#[derive(Debug, Default)]
pub struct ListDecisions<'a> {
    /// Those that do not stand too.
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
    /// How many hand-written records are left out because their status says that they are not decided yet.
    pub undecided: usize,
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
        app.learn_of_merges();
        let catalog = Catalog::of_decisions(app, RecordFolder::here(&app.store))?;
        let (rows, positions): (Vec<Row>, Vec<Position>) = catalog.debates.into_iter().unzip();
        let derive = |row: &Row| Decided::of(&history_of(app, row)?);
        let facts = derived::for_rows(&app.store, "decisions", &rows, derive);
        let wanted: Vec<String> = self.paths.iter().map(|path| tidy(path)).collect();
        let is_wanted = |path: &String| wanted.iter().any(|wanted| is_within(path, wanted));
        let (mut listed, mut code_reviews) = (Vec::with_capacity(rows.len()), 0);
        for ((row, position), decided) in rows.into_iter().zip(positions).zip(facts) {
            let Some(decided) = decided else {
                continue;
            };
            let listed_as = match row.is_review {
                true => Mode::CodeReview,
                false => row.mode,
            };
            if !self.all && !position.stands()
                || self.mode.is_some_and(|mode| mode != listed_as)
                || !wanted.is_empty() && !decided.paths.iter().any(is_wanted)
            {
                continue;
            }
            if self.mode.is_none() && row.is_review {
                code_reviews += 1;
                continue;
            }
            listed.push(of_debate(app, row, position, decided));
        }
        let mut undecided = 0;
        // A record has no mode, and cites nothing.
        if self.mode.is_none() && wanted.is_empty() {
            // Of one day's records, the last number is the newest.
            for (place, position) in catalog.records.into_iter().rev() {
                let record = &catalog.folder.records[place];
                if self.all || position.stands() {
                    listed.push(of_record(record, position));
                } else if record.adr.meaning == Meaning::Pending {
                    undecided += 1;
                }
            }
        }
        listed.sort_by(|one, other| other.date.cmp(&one.date));
        Ok(Decisions {
            listed,
            code_reviews,
            undecided,
        })
    }
}

fn of_debate(app: &App, row: Row, position: Position, decided: Decided) -> ListedDecision {
    let (approvals, undelivered) = match position.is_reopened() {
        true => (decided.approvals, Vec::new()),
        false => counted_approvals(app, &row, decided.approvals),
    };
    let awaited = match position.standing {
        DecisionStanding::Merged => Vec::new(),
        _ => [row.reviewers, undelivered].concat(),
    };
    let earlier = row.supersedes.iter().map(|old| old.slug.to_string());
    ListedDecision {
        slug: row.slug.to_string(),
        title: row.title,
        date: Some(decided.date),
        decision: decided.statement,
        signed: true,
        outcome: row.outcome,
        mode: Some(row.mode),
        approvals,
        awaited,
        supersedes: earlier.chain(row.supersedes_files).collect(),
        paths: decided.paths,
        ..of_position(position)
    }
}

fn of_record(record: &Record, position: Position) -> ListedDecision {
    ListedDecision {
        slug: record.file.path.clone(),
        title: record.title().to_owned(),
        date: record.date(),
        decision: record.statement().to_owned(),
        caveat: Some(record.caveat()),
        ..of_position(position)
    }
}

fn of_position(position: Position) -> ListedDecision {
    let (challengers, successors): (Vec<Successor>, Vec<Successor>) =
        (position.successors.iter().cloned()).partition(|new| new.is_challenger);
    let slugs = |debates: &[Successor]| debates.iter().map(|new| new.slug.to_string()).collect();
    let record = position.record.as_ref();
    let superseded_by = match record {
        Some(Record { file, adr }) if successors.is_empty() => (adr.replaced_by.iter())
            .map(|target| links::resolve(&file.path, target))
            .collect(),
        _ => slugs(&successors),
    };
    ListedDecision {
        standing: position.standing,
        stands: position.stands(),
        reopened: position.is_reopened(),
        record: record.map(|record| record.file.path.clone()),
        status: record.and_then(|record| record.adr.status.clone()),
        notable_status: position.notable_status().map(str::to_owned),
        superseded_by,
        successors,
        challenged_by: slugs(&challengers),
        challengers,
        challenges: position.challenges,
        ..ListedDecision::default()
    }
}

/// The approvals that the remote has accepted, and the others.
fn counted_approvals(app: &App, row: &Row, signed: Vec<String>) -> (Vec<String>, Vec<String>) {
    if signed.is_empty() || standing::is_delivered(&app.store, row) {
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
