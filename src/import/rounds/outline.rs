//! The lines of a log that could part one author's words from another's.

use std::borrow::Cow;

use super::vocabulary::{self, CONCLUSIONS, ENDINGS, REPLIES, first_phrase, words};
use crate::protocol::frozen::markdown::{self, Source};

const MOST_OPEN_FENCES: usize = 10;
/// Whatever a heading says of its author, it has said by then.
const HEADING_CHARS: usize = 300;
const LABEL_BYTES: usize = 80;
const SEPARATORS: &str = "-‐‑‒–—―−－:：|·,./ ";

pub struct LogLine<'a> {
    /// Counted from 1, in the file.
    pub number: usize,
    pub text: &'a str,
    pub mark: Landmark,
}

pub enum Landmark {
    Text,
    Heading(Box<Heading>),
    /// `**Response:** …`, which serves as a heading.
    Label {
        text: Box<str>,
        /// It is in a list, or has words after it.
        is_inline: bool,
    },
    /// `VERDICT: REVISE`, with which a reviewer ends.
    Verdict,
    Recovery,
    /// The line under a setext heading.
    Underline,
}

pub struct Heading {
    pub level: usize,
    pub text: String,
    pub round: Option<Round>,
}

pub struct Round {
    pub number: u32,
    /// The rest of the heading, where the speaker should be.
    pub words: String,
    /// It has the form `Round 2 — Name`, in which any name is expected.
    pub is_standard: bool,
}

impl LogLine<'_> {
    pub fn heading(&self) -> Option<&Heading> {
        match &self.mark {
            Landmark::Heading(heading) => Some(heading),
            _ => None,
        }
    }
}

/// Marks `lines`, the first of which is line `first`. A code block that one turn left open ends at the next round.
pub fn read<'a>(
    mut lines: &[&'a str],
    first: usize,
    warnings: &mut Vec<String>,
) -> Vec<LogLine<'a>> {
    let mut marked: Vec<LogLine> = Vec::with_capacity(lines.len());
    for fences in 0.. {
        // The heading at the end shows whether a code block is still open there.
        let text = format!("{}\n\n# end", lines.join("\n"));
        let source = Source::new(&text);
        let parsed = source.lines();
        let is_open = fences < MOST_OPEN_FENCES && parsed.last().is_some_and(|(_, quoted)| *quoted);
        let opening = parsed
            .iter()
            .rposition(|(line, quoted)| !quoted && !line.trim().is_empty())
            .map_or(0, |at| at + 1);
        let next_round = if is_open {
            (opening.max(1)..lines.len()).find(|&at| is_round(lines[at]))
        } else {
            None
        };
        let end = next_round.unwrap_or(lines.len());
        let mut is_underline = false;
        for (at, &text) in lines[..end].iter().enumerate() {
            let underlined = underlined_round(text, lines[at + 1..end].first());
            let (mark, has_underline) = match underlined {
                _ if is_underline => (Landmark::Underline, false),
                _ if parsed[at].1 => (Landmark::Text, false),
                Some(heading) => (Landmark::Heading(Box::new(heading)), true),
                None => (mark(text), false),
            };
            is_underline = has_underline;
            let number = first + marked.len();
            marked.push(LogLine { number, text, mark });
        }
        if next_round.is_none() {
            break;
        }
        warnings.push(format!(
            "a code block is never closed, and is taken to end at line {}",
            first + marked.len()
        ));
        lines = &lines[end..];
    }
    marked
}

pub fn is_round(line: &str) -> bool {
    heading(line)
        .and_then(|heading| heading.round)
        .is_some_and(|round| round.is_standard)
}

pub fn may_start_other_block(line: &str) -> bool {
    let starts_one = |heading: Heading| {
        heading.round.is_some() || ending(&heading.text).is_some() || REPLIES.is_in(&heading.text)
    };
    is_recovery(line) || heading(line).is_some_and(starts_one)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Closure {
    OfTheLog,
    /// Or of one turn.
    Perhaps,
}

/// Whether a heading announces a conclusion, as `Resolution — approved` and `Act 2 outcome` do.
pub fn ending(heading: &str) -> Option<Closure> {
    let mut phrases = vocabulary::phrases(heading);
    let mut phrase = phrases.next()?;
    if let [(stage, _), (number, end)] = words(phrase).take(2).collect::<Vec<_>>()[..]
        && ["act", "phase", "step"].contains(&stage.to_lowercase().as_str())
        && number.parse::<u32>().is_ok()
    {
        phrase = match phrase[end..].trim() {
            "" => phrases.next()?,
            rest => rest,
        };
    }
    let phrase = phrase.trim_end_matches(|c: char| !c.is_alphanumeric());
    let is_among = |list: &[&str]| list.iter().any(|known| known.eq_ignore_ascii_case(phrase));
    if is_among(&CONCLUSIONS) {
        Some(Closure::OfTheLog)
    } else {
        is_among(&ENDINGS).then_some(Closure::Perhaps)
    }
}

/// A log that was captured from a terminal has colours, and one that was joined from files has byte order marks.
fn visible(line: &str) -> Cow<'_, str> {
    let line = line.trim_start_matches(['\u{feff}', '\u{200b}']);
    if line.contains('\x1b') {
        Cow::Owned(anstream::adapter::strip_str(line).to_string())
    } else {
        Cow::Borrowed(line)
    }
}

fn mark(line: &str) -> Landmark {
    let line = &*visible(line);
    if is_recovery(line) {
        return Landmark::Recovery;
    }
    let heading = heading(line);
    if is_verdict(line) {
        return Landmark::Verdict;
    }
    match heading {
        Some(heading) => Landmark::Heading(Box::new(heading)),
        None => label(line).unwrap_or(Landmark::Text),
    }
}

fn is_recovery(line: &str) -> bool {
    line.trim_start().starts_with("[Recovery:")
}

fn is_verdict(line: &str) -> bool {
    let text = line.trim_start_matches(['#', '*', '_', '`', ' ']);
    after_word(text, "verdict")
        .is_some_and(|rest| rest.trim_start_matches(['*', ' ']).starts_with([':', '：']))
}

fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then_some(rest)
}

fn heading(line: &str) -> Option<Heading> {
    let line = visible(line);
    let marked = line.trim_start_matches(' ');
    let text = marked.trim_start_matches('#');
    let level = marked.len() - text.len();
    let is_heading = (1..=6).contains(&level) && text.starts_with(char::is_whitespace);
    is_heading.then(|| titled(level, text))
}

/// The words of a heading that is the log's title.
pub fn title(line: &str) -> String {
    let line = visible(line);
    let text = line.trim().trim_start_matches('#').trim_end_matches(" #");
    let text = markdown::one_line(&text.replace("**", ""));
    text.strip_prefix("Deliberation:")
        .unwrap_or(&text)
        .to_owned()
}

fn titled(level: usize, text: &str) -> Heading {
    let text = plain(text);
    Heading {
        level,
        round: round(&text),
        text,
    }
}

fn plain(text: &str) -> String {
    let start: String = text.chars().take(HEADING_CHARS).collect();
    let bare = markdown::one_line(&start.replace(['*', '`'], ""));
    let is_ornament = |c: char| !c.is_alphanumeric() && !"[(".contains(c);
    bare.trim_start_matches(is_ornament)
        .trim_end_matches(['#', '_', ' '])
        .to_owned()
}

/// Only rounds, since a turn's last line often stands right above the rule that ends it.
fn underlined_round(line: &str, next: Option<&&str>) -> Option<Heading> {
    let under = next?.trim();
    let is_made_of = |sign| under.len() >= 3 && under.chars().all(|c| c == sign);
    let level = 1 + ['=', '-'].into_iter().position(is_made_of)?;
    let heading = titled(level, line);
    let is_standard = heading.round.as_ref()?.is_standard;
    (is_standard && !line.trim_start().starts_with(['#', '-'])).then_some(heading)
}

/// `Round 2 — Codex`, `Round 2 of 5 (final): Codex`, `Codex, round 2` or just `Round 2`.
pub fn round(heading: &str) -> Option<Round> {
    let (before, numbered) = heading.char_indices().find_map(|(at, _)| {
        let rest = after_word(&heading[at..], "round")?.trim_start_matches([' ', '#']);
        let is_word = !heading[..at].ends_with(char::is_alphanumeric);
        (is_word && rest.starts_with(|c: char| c.is_ascii_digit())).then(|| (&heading[..at], rest))
    })?;
    let digits = numbered.find(|c: char| !c.is_ascii_digit());
    let (number, rest) = numbered.split_at(digits.unwrap_or(numbered.len()));
    let mut rest = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "/.".contains(c));
    if let Some(total) = rest.strip_prefix(" of ")
        && total.starts_with(|c: char| c.is_ascii_digit())
    {
        rest = total.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    let is_separator = |c: char| SEPARATORS.contains(c);
    let after_aside = rest
        .strip_prefix(" (")
        .and_then(|rest| rest.split_once(')'));
    if let Some((_, named)) = after_aside
        && named.trim_start().starts_with(is_separator)
    {
        rest = named;
    }
    let is_separated = rest.trim_start().starts_with(is_separator);
    let words = match before.trim_matches(|c| is_separator(c) || "([]".contains(c)) {
        "" => rest.trim_start_matches(is_separator),
        before => before,
    };
    Some(Round {
        number: number.parse().unwrap_or(u32::MAX),
        is_standard: before.is_empty() && is_separated && !first_phrase(words).is_empty(),
        words: words.to_owned(),
    })
}

fn label(line: &str) -> Option<Landmark> {
    let is_list_marker = |c: char| c.is_ascii_digit() || " \t-+.)".contains(c);
    let item = line.trim_start_matches(is_list_marker);
    let item = item.strip_prefix("* ").unwrap_or(item);
    let start = &item[..item.floor_char_boundary(LABEL_BYTES)];
    let (text, _) = match start.strip_prefix("**") {
        Some(bold) => bold.split_once("**")?,
        None => start.split_once([':', '：'])?,
    };
    let (_, rest) = item.split_at(item.find(text)? + text.len());
    Some(Landmark::Label {
        text: plain(text).trim_end_matches([':', '：', '.']).into(),
        is_inline: item.len() < line.len() || rest.contains(char::is_alphanumeric),
    })
}
