//! Finds earlier turns and decisions, in any letter case and script.

use std::fs;

use serde::Serialize;

use super::excerpt;
use super::folding::{fold, with_plain_signs};
use crate::app::decisions::folder::{Record, RecordFolder};
use crate::app::decisions::standing::Position;
use crate::app::decisions::supersession::Catalog;
use crate::app::{App, rows};
use crate::error::{Error, Result};
use crate::protocol::frozen::markdown;
use crate::protocol::{Attr, Entry, History, Kind, Slug};
use crate::record::{adr, naming};
use crate::render::markdown::block;
use crate::render::terminal::decisions;
use crate::store::index::{Row, Successor};
use crate::store::views::Stamp;

#[derive(Debug, Serialize, schemars::JsonSchema, Clone, Default)]
pub struct Hit {
    /// The debate's slug or, where `kind` is `record`, the record's path from the project's root.
    pub slug: String,
    pub title: String,
    /// 0 for the title, the brief and a record.
    pub n: u32,
    pub kind: &'static str,
    /// Empty for a record.
    pub from: String,
    /// False for a record's file, and for a transcript of the shell tool.
    pub signed: bool,
    /// The block is the debate's standing conclusion.
    pub conclusion: bool,
    pub imported: bool,
    pub stand_in: bool,
    /// Plain text, with no Markdown.
    pub excerpt: String,
    /// When it was written, as its author claims. A record has only its day, or nothing.
    pub ts: String,
    /// The slugs of the debates that replaced its decision.
    pub superseded_by: Vec<Slug>,
    /// Those that will once they have reached its standing.
    pub challenged_by: Vec<Slug>,
    /// The status of its merged or hand-written record, unless that only says that it is in force.
    pub status: Option<String>,
    /// Both kinds.
    #[serde(skip)]
    pub successors: Vec<Successor>,
    /// For a record: that it is not signed.
    #[serde(skip)]
    pub caveat: Option<&'static str>,
}

impl Hit {
    fn at(position: &Position) -> Self {
        let successors = position.successors.clone();
        Self {
            superseded_by: decisions::successor_slugs(&successors, false),
            challenged_by: decisions::successor_slugs(&successors, true),
            status: position.notable_status().map(str::to_owned),
            successors,
            ..Self::default()
        }
    }

    /// The status, where no successor says it already.
    pub fn remark(&self) -> Option<String> {
        let status = self
            .status
            .as_ref()
            .filter(|_| self.superseded_by.is_empty());
        status.map(|status| format!("status: {status}"))
    }
}

pub struct Hits {
    pub hits: Vec<Hit>,
    /// There were more than the limit.
    pub more: bool,
}

/// Blocks that hold every word and every quoted phrase of `query`, or leave some to their debate's title and slug.
///
/// Conclusions and records come first, so that no amount of later talk buries a decision. Then the newest debate does.
pub struct Search<'a> {
    pub query: &'a str,
    pub limit: usize,
}

impl Search<'_> {
    pub fn run(self, app: &App) -> Result<Hits> {
        let Self { query, limit } = self;
        let words: Vec<String> = terms(query);
        if words.is_empty() {
            return Err(
                Error::usage("there is nothing to search for").hint("give one or more words")
            );
        }

        let mut catalog = searched(app)?;
        // Whoever gives a debate's slug or title is looking for that debate.
        let is_named = |row: &Row| holds_all(&names_of(row), &words);
        (catalog.debates)
            .sort_by_cached_key(|(row, _)| (words != [fold(&row.slug)], !is_named(row)));
        let (mut named, mut hits, mut others) = (0, Vec::new(), Vec::new());
        for (row, position) in &catalog.debates {
            if hits.len() > limit {
                break;
            }
            let may_lead = row.outcome.is_some() || is_named(row);
            if !may_lead && hits.len() + others.len() > limit || !may_hold(app, row, &words) {
                continue;
            }
            let Some(history) = app.history_unless_damaged(&row.slug)? else {
                continue;
            };
            let mut found = hits_in(row, position, &history, &words)
                .into_iter()
                .peekable();
            hits.extend(found.next_if(|first| first.conclusion || is_named(row)));
            others.extend(found);
            if is_named(row) {
                named = hits.len();
            }
        }
        for (record, position, text) in records_of(&catalog) {
            let names = record_names(record);
            if !holds_all(&format!("{names}\n{}", folded_with_plain(&text)), &words) {
                continue;
            }
            let hit = record_hit(record, position, &text, &words[0]);
            if holds_all(&names, &words) {
                hits.insert(named, hit);
                named += 1;
            } else {
                hits.push(hit);
            }
        }
        hits.append(&mut others);
        let more = hits.len() > limit;
        hits.truncate(limit);
        Ok(Hits { hits, more })
    }
}

/// A debate's title and slug, folded.
pub fn names_of(row: &Row) -> String {
    fold(&format!("{}\n{}", row.title, row.slug))
}

fn may_hold(app: &App, row: &Row, words: &[String]) -> bool {
    let (Some(view), names) = (untouched_view(app, row), names_of(row)) else {
        return true;
    };
    // What is stored has markup, line ends and JSON's escapes between the words.
    let mut pieces = words
        .iter()
        .flat_map(|word| word.split(|c: char| !c.is_alphanumeric()));
    pieces.all(|piece| names.contains(piece) || view.contains(piece))
}

/// The words and the quoted phrases of a query, folded. A quotation mark with no partner is a letter.
pub fn terms(query: &str) -> Vec<String> {
    let query = with_plain_signs(query);
    let mut terms = Vec::new();
    let mut rest = query.trim_start();
    while let Some(first) = rest.chars().next() {
        let quoted = match first {
            '"' | '\'' => rest[1..].split_once(first),
            _ => None,
        };
        let (term, after) = quoted
            .or_else(|| rest.split_once(char::is_whitespace))
            .unwrap_or((rest, ""));
        terms.push(fold(&markdown::one_line(term)));
        rest = after.trim_start();
    }
    terms.retain(|term| !term.is_empty());
    terms
}

/// An excerpt in pieces, each with whether it holds a word that was searched for.
pub fn marked(excerpt: &str, terms: &[String]) -> Vec<(bool, String)> {
    let piece = |piece: &str| {
        let folded = fold(piece);
        let mut words = terms.iter().flat_map(|term| term.split(' '));
        (words.any(|word| folded.contains(word)), piece.to_owned())
    };
    excerpt.split(' ').map(piece).collect()
}

/// Every debate after a fetch, the archived last, and the project's records.
pub fn searched(app: &App) -> Result<Catalog> {
    app.fetch_all(true);
    app.learn_of_merges();
    let folder = RecordFolder::here(&app.store);
    folder.report_problems(&app.store);
    Catalog::of(&app.store, folder)
}

/// The records that are not found through their debates, the last name first, each with its text.
pub fn records_of(catalog: &Catalog) -> impl Iterator<Item = (&Record, &Position, String)> {
    catalog
        .records
        .iter()
        .rev()
        .filter_map(|(place, position)| {
            let record = &catalog.folder.records[*place];
            let text = catalog.folder.text(record)?;
            Some((record, position, adr::body(&text).to_owned()))
        })
}

/// A record's title and file name, folded.
pub fn record_names(record: &Record) -> String {
    fold(&format!(
        "{}\n{}",
        record.title(),
        naming::stem(&record.file.path)
    ))
}

pub fn record_hit(record: &Record, position: &Position, text: &str, term: &str) -> Hit {
    // Of all the passages that hold the term, the decision tells most.
    let excerpt = match fold(record.statement()).contains(term) || !fold(text).contains(term) {
        true => excerpt::around(term, None, &markdown::literal(record.statement())),
        false => excerpt::around(term, None, text),
    };
    Hit {
        slug: record.file.path.clone(),
        title: record.title().to_owned(),
        kind: "record",
        caveat: Some(record.caveat()),
        excerpt,
        ts: record.date().unwrap_or_default(),
        ..Hit::at(position)
    }
}

/// A link's address is only in the source, and a phrase may run across markup.
fn folded_with_plain(text: &str) -> String {
    fold(&format!("{text}\n{}", markdown::plain(text)))
}

/// Folded. It only rules a debate out: what is shown comes from the verified history.
pub fn untouched_view(app: &App, row: &Row) -> Option<String> {
    let path = rows::path_of(&app.store, row);
    if row.view.is_none() || row.view != Stamp::of(&path) {
        return None;
    }
    fs::read_to_string(path).ok().map(|view| fold(&view))
}

pub fn hit_of(
    position: &Position,
    history: &History,
    entry: Option<&Entry>,
    text: &str,
    term: &str,
) -> Hit {
    let header = &history.header;
    let conclusion = history.state.standing_conclusion();
    let mut standing = Hit::at(position);
    let counted_until = position.conclusion.as_ref().map(|counted| counted.at);
    // Such a block is the challenge, and not what is challenged.
    if entry.map(|entry| entry.n) > counted_until
        && standing.successors.iter().any(|new| new.is_own)
    {
        standing.successors.retain(|new| !new.is_own);
        standing.challenged_by.retain(|slug| *slug != header.slug);
        standing.status = Some("does not count yet, since an earlier conclusion stands".to_owned());
    }
    Hit {
        slug: header.slug.to_string(),
        signed: history.tip.is_some(),
        title: header.title.clone(),
        n: entry.map_or(0, |entry| entry.n),
        kind: entry.map_or("title", |entry| entry.kind().noun()),
        from: entry
            .map_or(header.initiator.as_str(), Entry::author)
            .to_owned(),
        conclusion: entry.is_some_and(|entry| conclusion.is_some_and(|done| done.n == entry.n)),
        imported: entry.is_some_and(|entry| entry.imported),
        stand_in: entry.is_some_and(|entry| entry.block.attr(Attr::StandIn).is_some()),
        excerpt: excerpt::around(term, entry, text),
        ts: entry.map_or(header.created.as_str(), Entry::ts).to_owned(),
        ..standing
    }
}

pub fn texts_of(history: &History) -> impl Iterator<Item = (&Entry, String)> {
    let has_prose = |entry: &&Entry| !matches!(entry.kind(), Kind::Seal | Kind::KeyChange);
    history
        .in_order()
        .filter(has_prose)
        .map(|entry| (entry, block::block(entry).into_owned()))
}

/// The conclusion comes first.
fn hits_in(row: &Row, position: &Position, history: &History, words: &[String]) -> Vec<Hit> {
    let names = names_of(row);
    let conclusion = history.state.standing_conclusion().map(|done| done.n);
    let mut hits = Vec::new();
    for (entry, text) in texts_of(history) {
        let folded = folded_with_plain(&text);
        let (held, lacking): (Vec<&String>, Vec<&String>) =
            words.iter().partition(|word| folded.contains(*word));
        // Of the blocks that hold no word themselves, only the conclusion stands for the debate.
        let counts = !held.is_empty() || conclusion == Some(entry.n);
        if counts && lacking.iter().all(|word| names.contains(*word)) {
            let term = held.first().map_or("", |word| word.as_str());
            hits.push(hit_of(position, history, Some(entry), &text, term));
        }
    }
    if hits.is_empty() && holds_all(&names, words) {
        hits.push(hit_of(
            position,
            history,
            None,
            &history.header.title,
            &words[0],
        ));
    }
    hits.sort_by_key(|hit| !hit.conclusion);
    hits
}

fn holds_all(folded: &str, words: &[String]) -> bool {
    words.iter().all(|word| folded.contains(word))
}
