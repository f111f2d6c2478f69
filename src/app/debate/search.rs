//! Finds earlier turns and decisions, in any letter case and script.

use std::fs;

use caseless::Caseless;
use pulldown_cmark::{Event, Tag, TagEnd};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::app::decisions::supersession;
use crate::app::{App, rows};
use crate::error::{Error, Result};
use crate::protocol::frozen::{markdown, text};
use crate::protocol::{Attr, Entry, History, Kind, Slug};
use crate::render::markdown::block;
use crate::render::terminal::decisions;
use crate::store::index::Row;
use crate::store::views::Stamp;

const EXCERPT_COLUMNS: usize = 160;
const WORDS_BEFORE: usize = 6;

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
}

pub struct Hits {
    pub hits: Vec<Hit>,
    /// There were more than the limit.
    pub more: bool,
}

/// Blocks that hold every word and every quoted phrase of `query`, from the newest debate to the oldest.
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

        // What is stored has markup, line ends and JSON's escapes between the words.
        let stored_words: Vec<String> = words
            .iter()
            .flat_map(|word| word.split(|c: char| !c.is_alphanumeric()))
            .map(str::to_owned)
            .collect();
        let mut hits = Vec::new();
        for row in searched_rows(app)? {
            if untouched_view(app, &row).is_some_and(|view| !holds_all(&view, &stored_words)) {
                continue;
            }
            if let Some(history) = app.history_unless_damaged(&row.slug)? {
                hits.extend(hits_in(&row, &history, &words));
            }
            if hits.len() > limit {
                hits.truncate(limit);
                return Ok(Hits { hits, more: true });
            }
        }
        Ok(Hits { hits, more: false })
    }
}

/// The words and the quoted phrases of a query, folded. A quotation mark with no partner is a letter.
pub fn terms(query: &str) -> Vec<String> {
    let query = query.replace(['“', '”', '„'], "\"");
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
        excerpt: excerpt(text, term),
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

fn hits_in(row: &Row, history: &History, words: &[String]) -> Vec<Hit> {
    let (header, texts) = (&history.header, texts_of(history));
    let hit = |entry, text: &str| hit_of(row, history, entry, text, &words[0]);
    // A link's address is only in the source, and a phrase may run across markup.
    let matching = texts
        .filter(|(_, text)| holds_all(&fold(&format!("{text}\n{}", markdown::plain(text))), words));
    let mut hits: Vec<Hit> = matching
        .map(|(entry, text)| hit(Some(entry), &text))
        .collect();
    if hits.is_empty() && holds_all(&fold(&header.title), words) {
        hits.push(hit(None, &header.title));
    }
    hits.sort_by_key(|hit| !hit.conclusion);
    hits
}

fn holds_all(folded: &str, words: &[String]) -> bool {
    words.iter().all(|word| folded.contains(word))
}

/// Case-folded and decomposed. Runs of ASCII, which most text is, take a fast path.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    let mut rest = text;
    while !rest.is_empty() {
        let (ascii, after) = split_before(rest, |byte| !byte.is_ascii());
        let (other, after) = split_before(after, |byte| byte.is_ascii());
        folded.push_str(ascii);
        // Turkish İ folds to i and a dot, which nobody types.
        folded.extend(other.replace('İ', "i").nfkd().default_case_fold().nfkd());
        rest = after;
    }
    folded.make_ascii_lowercase();
    folded
}

fn split_before(text: &str, is_end: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(is_end).unwrap_or(text.len()))
}

/// The words of each paragraph, item, heading and table row, with no markup.
fn passages(body: &str) -> Vec<String> {
    let (mut passages, mut passage) = (Vec::new(), String::new());
    for event in markdown::Source::new(body).events() {
        match event {
            Event::Start(Tag::TableCell) if !passage.trim().is_empty() => passage.push_str(" · "),
            Event::Start(Tag::Item)
            | Event::End(
                TagEnd::Paragraph
                | TagEnd::Item
                | TagEnd::Heading(_)
                | TagEnd::CodeBlock
                | TagEnd::HtmlBlock
                | TagEnd::TableHead
                | TagEnd::TableRow,
            ) => passages.push(markdown::one_line(&std::mem::take(&mut passage))),
            other => markdown::push_plain(&mut passage, &other),
        }
    }
    passages
}

fn excerpt(body: &str, term: &str) -> String {
    let passages = passages(body);
    let line = passages
        .iter()
        .map(String::as_str)
        .chain(body.lines())
        .find(|line| fold(line).contains(term))
        .map_or_else(|| markdown::plain(body), str::to_owned);
    let pieces: Vec<&str> = line.split_whitespace().collect();
    let folded = pieces
        .iter()
        .map(|piece| fold(piece))
        .collect::<Vec<_>>()
        .join(" ");
    let words_before = folded
        .find(term)
        .map_or(0, |at| folded[..at].matches(' ').count());
    // Folding can make a space, so the count may run over.
    let start = words_before.min(pieces.len()).saturating_sub(WORDS_BEFORE);
    let shown = markdown::one_line(&pieces[start..].join(" "));
    text::cut(
        &format!("{}{shown}", if start > 0 { "…" } else { "" }),
        EXCERPT_COLUMNS,
    )
}
