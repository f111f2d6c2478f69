//! From a log's text to its blocks.

use super::credit::{self, Passage};
use super::header::{self, exported_mode};
use super::outline::{self, Landmark, LogLine};
use super::speakers::{Speakers, Stated};
use super::vocabulary::{AUTHORS, words};
use crate::error::{Code, Error, Remedy, Result};
use crate::import::front_matter::FrontMatter;
use crate::import::{Foreign, RENDERED, markers, names_its_own_seats};
use crate::protocol::block::attribute_value;
use crate::protocol::rule_error::quoted;
use crate::protocol::{Attr, Block, Format, Kind, Rule, names};

const MOST_DOUBTS_TOLD: usize = 20;

enum Piece<'a> {
    Loose(Vec<LogLine<'a>>),
    /// A block between its markers, and its first line.
    Exact(Block, usize),
}

/// `None` if the text has no round and is no export of ours. If there are `seats`, nobody else speaks.
pub fn read(text: &str, seats: &[String]) -> Result<Option<Foreign>> {
    let (front, rest) = FrontMatter::split(text)?;
    let first = 1 + text[..text.len() - rest.len()].matches('\n').count();
    let lines: Vec<&str> = rest.lines().collect();
    let is_export = exported_mode(&front).is_some();
    if is_export && !seats.is_empty() {
        return Err(names_its_own_seats());
    }
    let mut log = Log {
        foreign: Foreign::default(),
        open: (Block::bare(Kind::Brief, ""), first),
        title: None,
        doubts: Vec::new(),
    };
    if is_export && let Some(format) = front.get("debate_format") {
        log.foreign.header.format = Format::parse(format).ok_or_else(|| {
            Error::refused(Rule::Newer, "written by a newer debate, please upgrade")
        })?;
    }
    let pieces = pieces(&lines, first, is_export, &mut log.foreign)?;
    let speakers = speakers(&pieces, &front, seats);
    for piece in pieces {
        match piece {
            Piece::Loose(lines) => log.take(&lines, &speakers),
            Piece::Exact(block, line) => {
                log.start(aside(), line);
                log.foreign.push(block, line);
            }
        }
    }
    log.start(aside(), 0);
    if !log.doubts.is_empty() {
        return Err(unclear(&log.doubts));
    }
    let Log {
        mut foreign, title, ..
    } = log;
    if !is_export && foreign.blocks.iter().all(|block| block.kind != Kind::Post) {
        return Ok(None);
    }
    if !is_export {
        warn_of_reopening(&mut foreign);
    }
    header::fill(&mut foreign, &front, title, seats);
    Ok(Some(foreign))
}

/// Our own exports wrap each body in its markers, so that it comes back exactly.
fn pieces<'a>(
    lines: &[&'a str],
    first: usize,
    is_export: bool,
    foreign: &mut Foreign,
) -> Result<Vec<Piece<'a>>> {
    let format = foreign.header.format;
    let mut exact = if is_export {
        markers::pair_up(lines, format)
    } else {
        Default::default()
    };
    let mut loose = |from: usize, to: usize| {
        Piece::Loose(outline::read(
            &lines[from..to],
            first + from,
            &mut foreign.warnings,
        ))
    };
    let (mut pieces, mut index, mut loose_from) = (Vec::new(), 0, 0);
    while index < lines.len() {
        let (block, end) = if let Some((block, Some(closing))) = exact.remove(&index) {
            let block = markers::fill(block, &lines[index + 1..closing], Some(format))?;
            (Some(block), closing)
        } else if lines[index] == RENDERED[0] {
            let closing = (index..lines.len()).find(|&at| lines[at] == RENDERED[1]);
            (None, closing.unwrap_or(lines.len() - 1))
        } else {
            index += 1;
            continue;
        };
        // The last heading before a block only introduces it.
        let last = (loose_from..index).rfind(|&at| !lines[at].trim().is_empty());
        let introduction = last.filter(|&at| lines[at].starts_with("## "));
        pieces.push(loose(loose_from, introduction.unwrap_or(index)));
        pieces.extend(block.map(|block| Piece::Exact(block, first + index)));
        (index, loose_from) = (end + 1, end + 1);
    }
    pieces.push(loose(loose_from, lines.len()));
    Ok(pieces)
}

fn speakers(pieces: &[Piece], front: &FrontMatter, seats: &[String]) -> Speakers {
    let runs = || {
        pieces.iter().filter_map(|piece| match piece {
            Piece::Loose(lines) => Some(lines),
            Piece::Exact(..) => None,
        })
    };
    let is_round = |line: &&LogLine| {
        line.heading()
            .is_some_and(|heading| heading.round.is_some())
    };
    let mut preamble = runs().flatten().take_while(|line| !is_round(line));
    let author = front.get("author").map(str::to_owned);
    let listed = header::participants(front).into_iter();
    let stated = Stated {
        seats,
        participants: listed.map(|(name, _)| name).collect(),
        author: author.or_else(|| preamble.find_map(|line| stated_author(line.text))),
    };
    let before_any = Speakers::learn(&stated, &[]);
    let rounds = runs().flat_map(|lines| credit::rounds(lines, &before_any));
    Speakers::learn(&stated, &rounds.map(|(_, round)| round).collect::<Vec<_>>())
}

/// `Claude` in `Author: Claude. Reviewer: Codex.`
fn stated_author(line: &str) -> Option<String> {
    line.replace('*', "").split(". ").find_map(|sentence| {
        let (role, name) = sentence.split_once([':', '：'])?;
        let is_author = words(role).count() <= 3 && AUTHORS.is_in(role);
        is_author.then(|| name.trim().trim_end_matches('.').to_owned())
    })
}

fn warn_of_reopening(foreign: &mut Foreign) {
    let last = |kind| foreign.blocks.iter().rposition(|block| block.kind == kind);
    if let Some(conclusion) = last(Kind::Decision)
        && last(Kind::Post) > Some(conclusion)
    {
        let line = foreign.lines[conclusion];
        foreign.warnings.push(format!(
            "line {line}: more rounds follow this conclusion, so the debate is open again"
        ));
    }
}

fn unclear(doubts: &[String]) -> Error {
    let mut told = doubts[..doubts.len().min(MOST_DOUBTS_TOLD)].join("\n  ");
    if doubts.len() > MOST_DOUBTS_TOLD {
        told += &format!("\n  and {} more", doubts.len() - MOST_DOUBTS_TOLD);
    }
    Error::refused(
        Code::Unclear,
        format!("it is not clear who wrote all of it, so nothing is signed\n  {told}"),
    )
    .hint("in a copy of the file, name each author: `## Round 2 — NAME`, `### NAME's response`, or `(by NAME)` at the end of any heading; head a conclusion `## Conclusion`")
    .hint(Remedy::NameImportedSeats)
}

fn aside() -> Block {
    Block::bare(Kind::Note, "").with(Attr::Kind, "text")
}

fn turn(seat: &str) -> Block {
    let kind = if seat == names::USER {
        Kind::Answer
    } else {
        Kind::Post
    };
    Block::bare(kind, "").with(Attr::From, seat)
}

fn with_any(block: Block, name: Attr, value: Option<String>) -> Block {
    match value {
        Some(value) if !value.is_empty() => block.with(name, value),
        _ => block,
    }
}

struct Log {
    foreign: Foreign,
    /// The block that loose lines go into, and its first line.
    open: (Block, usize),
    title: Option<String>,
    doubts: Vec<String>,
}

impl Log {
    fn take(&mut self, lines: &[LogLine], speakers: &Speakers) {
        let mut parts = credit::parts(lines, speakers).into_iter().peekable();
        for (at, line) in lines.iter().enumerate() {
            let is_text = match parts.next_if(|(start, _)| *start == at) {
                Some((_, part)) => self.begin(part, line),
                None if self.is_title(line) => {
                    self.title = Some(outline::title(line.text));
                    false
                }
                None => !matches!(line.mark, Landmark::Underline),
            };
            if is_text {
                self.open.0.body.extend(["\n", line.text]);
            }
        }
    }

    fn is_title(&self, line: &LogLine) -> bool {
        self.title.is_none()
            && self.open.0.kind == Kind::Brief
            && line.heading().is_some_and(|heading| heading.level == 1)
    }

    /// Returns whether `line` is some of the part's text.
    fn begin(&mut self, part: Passage, line: &LogLine) -> bool {
        let (block, is_text) = match part {
            Passage::Turn { seat, label } => {
                let label = Some(attribute_value(&label));
                (with_any(turn(&seat), Attr::Label, label), false)
            }
            Passage::Section(seat) => (turn(&seat), true),
            Passage::Conclusion(by) => (
                with_any(Block::bare(Kind::Decision, ""), Attr::By, by),
                true,
            ),
            Passage::Aside(from) => (with_any(aside(), Attr::From, from), true),
            Passage::Recovery => {
                let open = &self.open.0;
                if !ends_with_rule(&open.body) && open.kind != Kind::Note {
                    return true;
                }
                (
                    Block::bare(Kind::Note, line.text.trim()).with(Attr::Kind, "recovery"),
                    false,
                )
            }
            Passage::Doubt(why) => {
                let (number, text) = (line.number, quoted(line.text.trim()));
                self.doubts.push(format!("line {number}: {text} {why}"));
                return true;
            }
        };
        self.start(block, line.number);
        is_text
    }

    /// Ends the open block, dropping the rule that separates it from the next.
    fn start(&mut self, next: Block, line: usize) {
        let (mut done, first) = std::mem::replace(&mut self.open, (next, line));
        let mut body = done.body.trim_end();
        if ends_with_rule(body) {
            body = body
                .rsplit_once('\n')
                .map_or("", |(text, _)| text.trim_end());
        }
        let first_word = body.len() - body.trim_start().len();
        done.body = body[body[..first_word].rfind('\n').map_or(0, |at| at + 1)..].to_owned();
        if done.kind == Kind::Post && done.body.is_empty() {
            self.foreign.warnings.push(format!(
                "an empty turn by {} is left out",
                done.author().unwrap_or_default()
            ));
        }
        if !done.body.is_empty() {
            self.foreign.push(done, first);
        }
    }
}

fn ends_with_rule(text: &str) -> bool {
    text.trim_end()
        .rsplit('\n')
        .next()
        .is_some_and(|line| ["---", "***", "___"].contains(&line.trim()))
}
