//! Finds earlier turns and decisions, in any letter case and script.

use std::fs;

use serde::Serialize;

use super::excerpt;
use super::folding::{fold, with_plain_signs};
use crate::app::decisions::supersession;
use crate::app::{App, rows};
use crate::error::{Error, Result};
use crate::protocol::frozen::markdown;
use crate::protocol::{Attr, Entry, History, Kind, Slug};
use crate::render::markdown::block;
use crate::render::terminal::decisions;
use crate::store::index::{Row, Successor};
use crate::store::views::Stamp;

#[derive(Debug, Serialize, schemars::JsonSchema, Clone)]
pub struct Hit {
    pub slug: Slug,
    pub title: String,
    /// 0 for the title and the brief.
    pub n: u32,
    pub kind: &'static str,
    pub from: String,
    /// The block is the debate's standing conclusion.
    pub conclusion: bool,
    pub imported: bool,
    pub stand_in: bool,
    /// Plain text, with no Markdown.
    pub excerpt: String,
    /// When it was written, as its author claims.
    pub ts: String,
    /// The slugs of the debates that replaced its decision.
    pub superseded_by: Vec<Slug>,
    /// The same in words, with who did it.
    #[serde(skip)]
    pub superseded: Option<String>,
    #[serde(skip)]
    pub successors: Vec<Successor>,
}

pub struct Hits {
    pub hits: Vec<Hit>,
    /// There were more than the limit.
    pub more: bool,
}

/// Blocks that hold every word and every quoted phrase of `query`, or leave some to their debate's title and slug.
///
/// Conclusions come first, so that no amount of later talk buries a decision. Then the newest debate does.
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

        let mut rows = searched_rows(app)?;
        // Whoever gives a debate's slug or title is looking for that debate.
        let is_named = |row: &Row| holds_all(&names_of(row), &words);
        rows.sort_by_cached_key(|row| (words != [fold(&row.slug)], !is_named(row)));
        let (mut hits, mut others) = (Vec::new(), Vec::new());
        for row in &rows {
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
            let mut found = hits_in(row, &history, &words).into_iter().peekable();
            hits.extend(found.next_if(|first| first.conclusion || is_named(row)));
            others.extend(found);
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

/// Every debate after a fetch, the archived last.
pub fn searched_rows(app: &App) -> Result<Vec<Row>> {
    app.fetch_all(true);
    Ok(supersession::linked_rows(&app.store)?.0)
}

/// Folded. It only rules a debate out: what is shown comes from the verified history.
pub fn untouched_view(app: &App, row: &Row) -> Option<String> {
    let path = rows::path_of(&app.store, row);
    if row.view.is_none() || row.view != Stamp::of(&path) {
        return None;
    }
    fs::read_to_string(path).ok().map(|view| fold(&view))
}

pub fn hit_of(row: &Row, history: &History, entry: Option<&Entry>, text: &str, term: &str) -> Hit {
    let header = &history.header;
    let conclusion = history.state.standing_conclusion();
    Hit {
        superseded_by: Vec::from_iter(row.superseded_by.iter().map(|new| new.slug.clone())),
        superseded: decisions::superseded(&row.superseded_by),
        successors: row.superseded_by.clone(),
        slug: header.slug.clone(),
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
fn hits_in(row: &Row, history: &History, words: &[String]) -> Vec<Hit> {
    let names = names_of(row);
    let conclusion = history.state.standing_conclusion().map(|done| done.n);
    let mut hits = Vec::new();
    for (entry, text) in texts_of(history) {
        // A link's address is only in the source, and a phrase may run across markup.
        let folded = fold(&format!("{text}\n{}", markdown::plain(&text)));
        let (held, lacking): (Vec<&String>, Vec<&String>) =
            words.iter().partition(|word| folded.contains(*word));
        // Of the blocks that hold no word themselves, only the conclusion stands for the debate.
        let counts = !held.is_empty() || conclusion == Some(entry.n);
        if counts && lacking.iter().all(|word| names.contains(*word)) {
            let term = held.first().map_or("", |word| word.as_str());
            hits.push(hit_of(row, history, Some(entry), &text, term));
        }
    }
    if hits.is_empty() && holds_all(&names, words) {
        hits.push(hit_of(row, history, None, &history.header.title, &words[0]));
    }
    hits.sort_by_key(|hit| !hit.conclusion);
    hits
}

fn holds_all(folded: &str, words: &[String]) -> bool {
    words.iter().all(|word| folded.contains(word))
}
