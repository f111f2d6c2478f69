//! The standing decisions that bear most on a new question.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::folder::{Record, RecordFolder};
use super::list::{history_of, paths_of};
use super::ranking::{self, Stemmer};
use super::standing::Position;
use super::supersession::Catalog;
use crate::app::App;
use crate::config::project;
use crate::error::Result;
use crate::protocol::frozen::{lineage, wording};
use crate::protocol::{History, Slug};
use crate::record::adr::{self, Adr};
use crate::report::statement;
use crate::review::diff;
use crate::store::index::{Row, Successor};
use crate::store::{derived, projects};

const MOST: usize = 3;
/// A decision that scores less than this share of the best is left out.
const LEAST_SHARE: f32 = 0.4;
/// Of a question, a brief or a summary, only the start is weighed.
const WEIGHED_BYTES: usize = 4 << 10;
const WORDS_OF_A_DIFF: usize = 30;
const PATHS: usize = 200;

pub struct FindPrecedents<'a> {
    pub question: &'a str,
    pub diff: Option<&'a str>,
    /// The slugs and the records' paths that are not to be recalled.
    pub except: &'a [String],
    /// The brief stays on this machine, so it may tell of any debate here.
    pub is_local: bool,
    /// The [`project::identity`] of the project that the question is about.
    pub project: &'a Path,
}

/// An earlier decision, for a brief.
pub struct Precedent {
    pub source: PrecedentSource,
    /// Only those that the brief may tell of.
    pub challengers: Vec<Successor>,
    /// What it is meant to replace, and has not.
    pub challenges: Vec<String>,
}

pub enum PrecedentSource {
    Debate(Box<History>),
    /// With its text.
    Record(Box<Record>, String),
}

impl Precedent {
    /// A debate's slug, or a record's path.
    pub fn name(&self) -> &str {
        match &self.source {
            PrecedentSource::Debate(history) => &history.header.slug,
            PrecedentSource::Record(record, _) => &record.file.path,
        }
    }
}

#[derive(Clone, Copy)]
enum Candidate<'a> {
    Debate(&'a Row),
    Record(&'a Record),
}

impl Candidate<'_> {
    /// The seats hear of such a debate with the decision that it challenges, and not as a second answer to one question.
    fn only_challenges(self, position: &Position) -> bool {
        let Self::Debate(row) = self else {
            return false;
        };
        let named = row.supersedes.len() + row.supersedes_files.len();
        named > 0 && position.challenges.len() >= named
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Stems {
    /// Of its title, its decision and its files.
    headline: String,
    all: String,
}

fn start(text: &str) -> &str {
    &text[..text.floor_char_boundary(WEIGHED_BYTES)]
}

/// A whole path is a term of its own, which few decisions share.
fn path_term(path: &str) -> String {
    format!("/{}", path.replace(char::is_whitespace, "_"))
}

fn path_stems(path: &str, stemmer: &Stemmer) -> Vec<String> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let name = name.split('.').next().unwrap_or(name);
    [vec![path_term(path)], stemmer.stems(name)].concat()
}

impl Stems {
    fn of(history: &History, stemmer: &Stemmer) -> Option<Self> {
        let (header, summary) = (&history.header, &history.conclusion()?.1.block);
        let mut headline = stemmer.stems(&header.title);
        headline.extend(stemmer.stems(start(&statement::of(summary))));
        let paths = paths_of(history).into_iter().take(PATHS);
        headline.extend(paths.flat_map(|path| path_stems(&path, stemmer)));
        let asked = lineage::own_words(header, history.brief_text().unwrap_or_default());
        let concluded = wording::conclusion_text(summary);
        // Every summary has the same headings.
        let lines = start(&concluded)
            .lines()
            .filter(|line| !line.starts_with('#'));
        let mut all = [headline.clone(), stemmer.stems(start(asked))].concat();
        all.extend(lines.flat_map(|line| stemmer.stems(line.trim_start_matches("**Decision:**"))));
        Some(Self {
            headline: headline.join(" "),
            all: all.join(" "),
        })
    }

    fn of_record(adr: &Adr, text: &str, stemmer: &Stemmer) -> Self {
        let told = adr.title.iter().chain(&adr.decision);
        let headline: Vec<String> = told.flat_map(|words| stemmer.stems(words)).collect();
        // Every record has the same headings and fields.
        let lines = start(adr::body(text)).lines();
        let mut all = headline.clone();
        let prose = lines.filter(|line| !line.starts_with('#'));
        all.extend(prose.flat_map(|line| stemmer.stems(line)));
        all.retain(|stem| {
            !["status", "date", "accept"].contains(&stem.as_str()) || headline.contains(stem)
        });
        Self {
            headline: headline.join(" "),
            all: all.join(" "),
        }
    }

    /// One word in common is chance, unless it is what the decision is about.
    fn bears_on(&self, query: &[String]) -> bool {
        let shared = |text: &str| {
            let has = |stem: &&String| text.split(' ').any(|own| own == *stem);
            query.iter().filter(has).count()
        };
        shared(&self.headline) > 0 || shared(&self.all) > 1
    }
}

impl FindPrecedents<'_> {
    /// The most relevant first.
    pub fn run(self, app: &App) -> Result<Vec<Precedent>> {
        let (store, stemmer) = (&app.store, Stemmer::new());
        let catalog = Catalog::of_decisions(app, RecordFolder::of_project(store, self.project))?;
        let (rows, positions): (Vec<Row>, Vec<Position>) = catalog.debates.into_iter().unzip();
        let derive = |row: &Row| Stems::of(&history_of(app, row)?, &stemmer);
        let of_debates = derived::for_rows(store, "stems", &rows, derive);
        let folder = &catalog.folder;
        let derive = |adr: &Adr, text: &str| Stems::of_record(adr, text, &stemmer);
        let of_records = folder.derived(store, "record-stems", derive);
        let debates = (rows.iter().zip(&positions).zip(&of_debates))
            .filter(|((row, _), _)| !row.is_review)
            .map(|((row, position), stems)| (Candidate::Debate(row), position, stems));
        let records = catalog.records.iter().map(|(place, position)| {
            (
                Candidate::Record(&folder.records[*place]),
                position,
                &of_records[*place],
            )
        });
        let standing: Vec<(Candidate, &Position, &Stems)> = (debates.chain(records))
            .filter(|(candidate, position, _)| {
                position.stands() && !candidate.only_challenges(position)
            })
            .filter_map(|(candidate, position, stems)| Some((candidate, position, stems.as_ref()?)))
            .collect();
        let documents: Vec<&str> = standing.iter().map(|(.., stems)| &*stems.all).collect();
        let query = self.query(&stemmer);
        let ranked = ranking::rank(&documents, &query).into_iter();
        let relevant: Vec<(usize, f32)> = ranked
            .filter(|(place, _)| {
                let (candidate, position, stems) = standing[*place];
                stems.bears_on(&query) && self.may_recall(app, candidate, position)
            })
            .take(MOST)
            .collect();
        let least = relevant.first().map_or(0.0, |(_, best)| best * LEAST_SHARE);
        let mut precedents = Vec::new();
        for (place, _) in relevant.iter().filter(|(_, score)| *score >= least) {
            let (candidate, position, _) = standing[*place];
            let history = match candidate {
                Candidate::Debate(row) if self.may_tell_of(app, &row.slug) => history_of(app, row),
                _ => None,
            };
            // A merged record is as public as the project, even where its debate is not.
            let record = || {
                let record = position.record.as_ref()?;
                Some(PrecedentSource::Record(
                    Box::new(record.clone()),
                    folder.text(record)?,
                ))
            };
            let source = history
                .map(|history| PrecedentSource::Debate(Box::new(history)))
                .or_else(record);
            let mut challengers = position.successors.clone();
            challengers.retain(|new| self.may_tell_of(app, &new.slug));
            precedents.extend(source.map(|source| Precedent {
                source,
                challengers,
                challenges: position.challenges.clone(),
            }));
        }
        Ok(precedents)
    }

    fn may_recall(&self, app: &App, candidate: Candidate, position: &Position) -> bool {
        let is_excepted = |name: &str| self.except.iter().any(|except| except == name);
        match candidate {
            Candidate::Debate(row) => {
                !is_excepted(&row.slug)
                    && (position.is_recorded_here
                        || self.is_of_the_project(app, row) && self.may_tell_of(app, &row.slug))
            }
            // One that only this work tree has may be a private draft.
            Candidate::Record(Record { file, .. }) => {
                !is_excepted(&file.path)
                    && (file.is_merged || self.is_local || app.store.remote.is_none())
            }
        }
    }

    /// A store that is not a project's own may hold any client's decisions, so there it must be known where each began.
    fn is_of_the_project(&self, app: &App, row: &Row) -> bool {
        let started_in = projects::find(app.store.dir(), &row.id);
        let owner = app.store.config.store_owner.as_deref();
        match owner.map(project::identity) {
            // The project may have been moved since, with its store.
            Some(owner) => {
                owner == self.project
                    && started_in.is_none_or(|path| path == owner || !path.exists())
            }
            None => started_in.is_some_and(|path| path == self.project),
        }
    }

    /// Nobody chose these, so a brief that may be pushed tells only of what is as public as itself.
    fn may_tell_of(&self, app: &App, slug: &Slug) -> bool {
        let store = &app.store;
        let is_shared = || matches!(store.sharing.get(slug), Some(known) if known.damage.is_none());
        self.is_local || !store.is_local(slug) && (store.remote.is_none() || is_shared())
    }

    fn query(&self, stemmer: &Stemmer) -> Vec<String> {
        let question = start(self.question);
        let mut query = stemmer.stems(question);
        let words = question.split(|c: char| c.is_whitespace() || "`'\"(),:;?".contains(c));
        let named = words.filter(|word| word.contains(['/', '.']));
        query.extend(named.map(|path| path_term(path.trim_end_matches('.'))));
        let files = diff::parse(self.diff.unwrap_or_default());
        for file in files.iter().take(PATHS) {
            query.extend(path_stems(file.path(), stemmer));
        }
        let hunks = files.iter().flat_map(|file| &file.hunks);
        let lines = hunks.flat_map(|hunk| &hunk.lines);
        let changed: Vec<&str> = lines
            .filter_map(|line| line.strip_prefix(['+', '-']))
            .collect();
        let mut counts: HashMap<String, usize> = HashMap::new();
        for stem in stemmer.stems(&changed.join(" ")) {
            if stem.len() > 3 {
                *counts.entry(stem).or_default() += 1;
            }
        }
        let mut frequent = Vec::from_iter(counts);
        frequent.sort_by(|one, other| other.1.cmp(&one.1).then(one.0.cmp(&other.0)));
        frequent.truncate(WORDS_OF_A_DIFF);
        query.extend(frequent.into_iter().map(|(stem, _)| stem));
        query.sort_unstable();
        query.dedup();
        query
    }
}
