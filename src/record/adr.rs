//! Any record in a project's folder, whoever wrote it: in MADR's shape, or in Nygard's as adr-tools writes it.

use std::ops::Range;

use percent_encoding::percent_decode_str;
use pulldown_cmark::HeadingLevel;
use serde::{Deserialize, Serialize};

use super::lines::{self, SeenLine};
use super::naming;
use super::status::Meaning;
use crate::import::front_matter::FrontMatter;
use crate::protocol::CommitId;
use crate::protocol::frozen::markdown::Source;
use crate::protocol::frozen::text::cut;

const DECISION: [&str; 4] = ["decision", "decisions", "decision outcome", "the decision"];
/// A `Status:` after one of these is about something else, such as an option or an HTTP reply.
const AFTER_THE_FIELDS: [&str; 5] = [
    "context",
    "context and problem statement",
    "decision drivers",
    "considered options",
    "consequences",
];
const TITLE_COLUMNS: usize = 200;
const DECISION_COLUMNS: usize = 400;

/// What a record says of itself. Its texts are plain and on one line, and they are anyone's words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Adr {
    pub title: Option<String>,
    /// As `2026-06-07`.
    pub date: Option<String>,
    pub status: Option<String>,
    pub meaning: Meaning,
    /// The links in a status that retires it, from the record's own folder.
    pub replaced_by: Vec<String>,
    /// The start of the section that has the decision.
    pub decision: Option<String>,
    /// The debate that it says it was written from. Nothing here checks that.
    pub debate: Option<DebateClaim>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DebateClaim {
    pub id: String,
    pub commit: CommitId,
}

/// Where a record keeps its status. A span is of the whole text.
pub(super) enum StatusPlace {
    FrontMatter,
    /// A line such as `* Status: accepted`, or a table's cell.
    Field(Range<usize>),
    /// The heading, and the lines under it.
    Section(Range<usize>, Vec<SeenLine>),
    Nowhere,
}

impl Adr {
    /// `None` for a page with neither a status nor a decision. An error says why it cannot be read.
    pub fn read(text: &str) -> Result<Option<Self>, String> {
        let page = Page::of(text)?;
        let statuses = page.statuses();
        let decision = page.section(&DECISION).map(|(_, lines)| start_of(lines));
        if statuses.is_empty() && decision.is_none() {
            return Ok(None);
        }
        let meaning_of = |line: &SeenLine| Meaning::of(&line.words);
        let meaning = statuses.iter().map(meaning_of).max();
        let telling = || (statuses.iter()).filter(|line| Some(meaning_of(line)) == meaning);
        let links = telling().flat_map(|line| &line.links);
        let claimed = (page.front.get("debate-id")).zip(page.front.get("debate-commit"));
        let dates = (page.front.get("date").map(str::to_owned).into_iter())
            .chain(page.fields("date").map(|line| line.words))
            .chain(page.section(&["date"]).map(|(_, lines)| start_of(lines)));
        Ok(Some(Self {
            title: page.title().map(|title| cut(title, TITLE_COLUMNS)),
            date: dates.into_iter().find_map(|words| naming::date_in(&words)),
            status: telling().next().map(|line| cut(&line.words, TITLE_COLUMNS)),
            replaced_by: links
                .filter(|_| meaning == Some(Meaning::Retired))
                .filter_map(|link| file_of(link))
                .collect(),
            meaning: meaning.unwrap_or(Meaning::Unknown),
            decision: decision.filter(|words| !words.is_empty()),
            debate: claimed.map(|(id, commit)| DebateClaim {
                id: id.to_owned(),
                commit: CommitId::new(commit),
            }),
        }))
    }

    /// A record that `propose` wrote needs no approval once it is merged, so its `proposed` holds nothing back.
    pub fn is_in_force(&self) -> bool {
        !self.meaning.has_ended() && (self.meaning != Meaning::Pending || self.debate.is_some())
    }
}

/// The text without its front matter.
pub fn body(text: &str) -> &str {
    FrontMatter::split(text).map_or(text, |(_, body)| body)
}

pub(super) struct Page {
    front: FrontMatter,
    lines: Vec<SeenLine>,
    body_start: usize,
}

impl Page {
    pub fn of(text: &str) -> Result<Self, String> {
        let (front, body) = FrontMatter::split(text).map_err(|error| error.message)?;
        Ok(Self {
            front,
            lines: lines::read(&Source::new(body)),
            body_start: text.len() - body.len(),
        })
    }

    fn title(&self) -> Option<&str> {
        let is_title = |line: &&SeenLine| line.heading.is_some() && !is_a_part(line);
        let headings = || self.head().iter().filter(is_title);
        let top = headings().find(|line| line.heading == Some(HeadingLevel::H1));
        (top.map(|line| line.words.as_str()))
            .or(self
                .front
                .get("title")
                .and_then(|title| title.lines().next()))
            .or(headings().next().map(|line| line.words.as_str()))
    }

    /// The lines before the record's argument starts.
    fn head(&self) -> &[SeenLine] {
        let starts =
            |line: &SeenLine| is_named(line, &DECISION) || is_named(line, &AFTER_THE_FIELDS);
        let end = self.lines.iter().position(starts);
        &self.lines[..end.unwrap_or(self.lines.len())]
    }

    /// The lines in the head that read `NAME: VALUE`, each with only its value for words.
    fn fields(&self, name: &'static str) -> impl Iterator<Item = SeenLine> {
        self.head().iter().filter_map(move |line| {
            let (label, value) = line.words.split_once(':')?;
            let value = value.trim().trim_matches('"');
            // `| Status | Date |` names two columns, where `| Status | Accepted |` is a row like the others.
            let is_a_column = line.is_item && is_a_label(value);
            (bare(label) == name && !value.is_empty() && !is_a_column).then(|| SeenLine {
                words: value.to_owned(),
                ..line.clone()
            })
        })
    }

    /// The first heading with one of these names, and the lines from there to the next heading that has text above it.
    fn section(&self, names: &[&str]) -> Option<(&SeenLine, &[SeenLine])> {
        let start = self.lines.iter().position(|line| is_named(line, names))?;
        let rest = &self.lines[start + 1..];
        let own_level = self.lines[start].heading;
        let leads_in =
            |line: &&SeenLine| !line.is_prose || own_level.is_some() && line.heading > own_level;
        let lead = rest.iter().take_while(leads_in).count();
        let ends = |line: &SeenLine| line.heading.is_some() || is_a_part(line);
        let length = rest[lead..].iter().take_while(|line| !ends(line));
        Some((&self.lines[start], &rest[..lead + length.count()]))
    }

    /// Every line that tells the status, wherever it is: a team may have changed only one of them.
    fn statuses(&self) -> Vec<SeenLine> {
        let mut statuses: Vec<SeenLine> = (self.front.all("status").iter())
            .filter(|_| self.front.get("status").is_some())
            .flat_map(|value| lines::read(&Source::new(value)))
            .collect();
        // In a record that `propose` wrote, the rest is the seats' words.
        if self.front.get("debate-id").is_none() {
            statuses.extend(self.fields("status"));
            let section = self.section(&["status"]);
            statuses.extend(section.into_iter().flat_map(|(_, lines)| lines.to_vec()));
        }
        statuses
    }

    pub fn status_place(&self) -> StatusPlace {
        let moved = |span: &Range<usize>| span.start + self.body_start..span.end + self.body_start;
        if self.front.get("status").is_some() {
            StatusPlace::FrontMatter
        } else if let Some((heading, lines)) = self.section(&["status"]) {
            let placed = lines.iter().map(|line| SeenLine {
                span: moved(&line.span),
                ..line.clone()
            });
            StatusPlace::Section(moved(&heading.span), placed.collect())
        } else if let Some(field) = self.fields("status").next() {
            StatusPlace::Field(moved(&field.span))
        } else {
            StatusPlace::Nowhere
        }
    }
}

/// A heading or a label in lower case, without its number, its colon or an emoji.
fn bare(words: &str) -> String {
    words
        .trim_matches(|c: char| !c.is_alphabetic())
        .to_lowercase()
}

/// A line of bold text does for a heading. The last word of a wrapped sentence does not.
fn is_named(line: &SeenLine, names: &[&str]) -> bool {
    let may_be_a_heading = line.heading.is_some()
        || !line.is_item
            && line.words.starts_with(char::is_uppercase)
            && !line.words.ends_with('.');
    may_be_a_heading && line.words.len() < 64 && names.contains(&bare(&line.words).as_str())
}

fn is_a_part(line: &SeenLine) -> bool {
    [&["status", "date"][..], &DECISION, &AFTER_THE_FIELDS]
        .iter()
        .any(|names| is_named(line, names))
}

fn is_a_label(words: &str) -> bool {
    ["date", "author", "authors", "deciders", "owner"].contains(&bare(words).as_str())
}

fn start_of(lines: &[SeenLine]) -> String {
    let prose = lines
        .iter()
        .filter(|line| line.is_prose && line.heading.is_none());
    let words: Vec<&str> = prose.map(|line| line.words.as_str()).collect();
    cut(&words.join(" "), DECISION_COLUMNS)
}

/// The file that a relative link leads to.
fn file_of(link: &str) -> Option<String> {
    let path = link.split('#').next()?;
    let path = percent_decode_str(path).decode_utf8().ok()?;
    (naming::is_markdown(&path) && !path.contains(':')).then(|| path.into_owned())
}
