//! Other people's Markdown, written again in one plain style, so that it stays text and a linter passes it.
//!
//! Frozen, with the rest of this folder.

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd, TextMergeStream};

use crate::protocol::frozen::markdown::{Source, one_line};

const COLUMNS: usize = 80;
/// A list or a quotation within this many others is set beside them.
const DEEPEST: usize = 6;

/// One block of a record.
#[derive(Debug, Clone)]
pub enum Element {
    /// The record's own. Someone else's becomes a paragraph.
    Heading(usize, String),
    /// Escaped already, and on one line.
    Paragraph(String),
    Code {
        language: String,
        lines: String,
    },
    Quote(Vec<Element>),
    /// The first number, if it has numbers, and its items.
    List(Option<u64>, Vec<Vec<Element>>),
}

pub fn bullets(items: Vec<Vec<Element>>) -> Option<Element> {
    (!items.is_empty()).then_some(Element::List(None, items))
}

/// The blocks of someone's text.
pub fn passages(text: &str) -> Vec<Element> {
    let source = Source::new(text);
    read_blocks(&mut TextMergeStream::new(source.events()), 0)
}

/// Someone's Markdown within a line of ours.
pub fn phrase(text: &str) -> String {
    // After a word, nothing in the line can open a block.
    match passages(&format!("x {}", one_line(text))).first() {
        Some(Element::Paragraph(words)) => words[1..].trim_start().to_owned(),
        _ => String::new(),
    }
}

/// Reads up to the end of the item or quotation that was just opened.
fn read_blocks<'a>(events: &mut dyn Iterator<Item = Event<'a>>, depth: usize) -> Vec<Element> {
    let (mut blocks, mut line, mut targets) = (Vec::new(), String::new(), Vec::new());
    let end_line = |blocks: &mut Vec<Element>, line: &mut String| {
        let words = one_line(&std::mem::take(line));
        if !words.is_empty() {
            blocks.push(Element::Paragraph(words));
        }
    };
    while let Some(event) = events.next() {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                line += &literal(&text)
            }
            Event::Code(text) => line += &code(&text),
            Event::SoftBreak | Event::HardBreak => line.push(' '),
            Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) => line += "~~",
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::TableCell)
            | Event::End(TagEnd::Emphasis | TagEnd::Strong) => {}
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                targets.push((line.len(), literal(&dest_url)))
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                let (start, target) = targets.pop().unwrap_or_default();
                if !target.is_empty() && line.get(start..) != Some(&target) {
                    line += &format!(" ({target})");
                }
            }
            Event::End(TagEnd::TableCell) => line += " \\| ",
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                line.truncate(line.len().saturating_sub(" \\| ".len()));
                end_line(&mut blocks, &mut line);
            }
            Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => break,
            Event::Start(tag) => {
                end_line(&mut blocks, &mut line);
                blocks.extend(read_container(tag, events, depth));
            }
            _ => end_line(&mut blocks, &mut line),
        }
    }
    end_line(&mut blocks, &mut line);
    blocks
}

fn read_container<'a>(
    tag: Tag,
    events: &mut dyn Iterator<Item = Event<'a>>,
    depth: usize,
) -> Vec<Element> {
    match tag {
        Tag::CodeBlock(kind) => {
            let mut lines = String::new();
            while let Some(Event::Text(text)) = events.next() {
                lines += &text;
            }
            let language = match &kind {
                CodeBlockKind::Fenced(info) => info.split(' ').next().unwrap_or_default(),
                CodeBlockKind::Indented => "",
            };
            let is_plain =
                !language.is_empty() && language.bytes().all(|byte| byte.is_ascii_alphanumeric());
            let language = if is_plain { language } else { "text" }.to_owned();
            vec![Element::Code { language, lines }]
        }
        Tag::BlockQuote(_) => match read_blocks(events, depth + 1) {
            inner if depth >= DEEPEST || inner.is_empty() => inner,
            inner => vec![Element::Quote(inner)],
        },
        Tag::List(first) => {
            let mut items = Vec::new();
            while let Some(Event::Start(Tag::Item)) = events.next() {
                items.push(read_blocks(events, depth + 1));
            }
            items.retain(|item| !item.is_empty());
            if depth >= DEEPEST || items.is_empty() {
                return items.concat();
            }
            vec![Element::List(first, items)]
        }
        _ => Vec::new(),
    }
}

pub fn code(text: &str) -> String {
    let line = one_line(text);
    let ticks = "`".repeat(most_backticks(&line) + 1);
    match line.as_str() {
        "" => String::new(),
        _ if line.starts_with('`') || line.ends_with('`') => format!("{ticks} {line} {ticks}"),
        _ => format!("{ticks}{line}{ticks}"),
    }
}

fn most_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Text that stays text. An address is marked as one, since viewers differ on a bare one.
pub fn literal(text: &str) -> String {
    let word = |piece: &str| {
        let start = piece.len() - piece.trim_start_matches(['(', '"', '\'']).len();
        let (before, rest) = piece.split_at(start);
        let is_trailing = |c: char| c.is_whitespace() || ".,;:!?)\"'".contains(c);
        let (core, after) = rest.split_at(rest.trim_end_matches(is_trailing).len());
        let is_link = core.starts_with("http://") || core.starts_with("https://");
        let is_mail = (core.split_once('@'))
            .is_some_and(|(name, host)| !name.is_empty() && host.contains('.'));
        if is_link && !core.contains(['<', '>', '`']) {
            format!("{before}<{core}>{after}")
        } else if is_mail || core.contains("://") || core.starts_with("www.") {
            format!("{before}{}{after}", code(core))
        } else {
            escaped(piece)
        }
    };
    let pieces = text.split_inclusive(char::is_whitespace);
    pieces.map(word).collect()
}

fn escaped(word: &str) -> String {
    let chars: Vec<char> = word.chars().collect();
    let is_letter = |at: Option<usize>| {
        at.and_then(|at| chars.get(at))
            .is_some_and(|c| c.is_alphanumeric())
    };
    let mut safe = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let is_live = match c {
            '_' => !is_letter(at.checked_sub(1)) || !is_letter(Some(at + 1)),
            '&' => word.contains(';'),
            _ => "\\`*[]<|~$".contains(c),
        };
        if is_live {
            safe.push('\\');
        }
        safe.push(c);
    }
    safe
}

/// The blocks as Markdown, with no line end after the last.
pub fn write(blocks: &[Element]) -> String {
    lines(blocks, COLUMNS, false).join("\n")
}

fn lines(blocks: &[Element], width: usize, is_item: bool) -> Vec<String> {
    let mut all = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let is_tight = is_item && index == 1 && matches!(block, Element::List(None, _));
        if index > 0 && !(is_tight && matches!(blocks[0], Element::Paragraph(_))) {
            all.push(String::new());
        }
        match block {
            Element::Heading(level, words) => all.push(format!("{} {words}", "#".repeat(*level))),
            Element::Paragraph(words) => all.extend(wrapped(&opening_no_block(words), width)),
            Element::Code { language, lines } => {
                let fence = "`".repeat(most_backticks(lines).max(2) + 1);
                all.push(format!("{fence}{language}"));
                all.extend(lines.lines().map(|line| line.trim_end().to_owned()));
                all.push(fence);
            }
            Element::Quote(inner) => all.extend(under(
                lines(inner, width.saturating_sub(2), false),
                "> ",
                "> ",
            )),
            Element::List(first, items) => {
                for (item, place) in items.iter().zip(0..) {
                    let marker = first.map_or("- ".to_owned(), |n| format!("{}. ", n + place));
                    let room = width.saturating_sub(marker.len()).max(COLUMNS / 4);
                    let indent = " ".repeat(marker.len());
                    all.extend(under(lines(item, room, true), &marker, &indent));
                    if ends_in_code(item) {
                        all.push(String::new());
                    }
                }
                all.pop_if(|line| line.is_empty());
            }
        }
    }
    all
}

fn ends_in_code(item: &[Element]) -> bool {
    matches!(item.last(), Some(Element::Code { .. }))
}

fn under(lines: Vec<String>, first: &str, others: &str) -> Vec<String> {
    let prefixed = |(index, line): (usize, String)| {
        let prefix = if index == 0 { first } else { others };
        format!("{prefix}{line}").trim_end().to_owned()
    };
    lines.into_iter().enumerate().map(prefixed).collect()
}

fn opening_no_block(words: &str) -> String {
    let rest = words.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = words.len() - rest.len();
    let opens = match digits {
        0 => rest.starts_with(['#', '>', '-', '+', '=']) || rest.starts_with("~~~"),
        _ => [".", ")"].contains(&rest.split(' ').next().unwrap_or_default()),
    };
    match opens {
        true => format!("{}\\{rest}", &words[..digits]),
        false => words.to_owned(),
    }
}

/// A line ends only before a word that could open no block.
fn wrapped(words: &str, width: usize) -> Vec<String> {
    let mut runs: Vec<String> = Vec::new();
    for word in words.split(' ') {
        let rest = word.strip_prefix(['`', '(', '"', '\\']).unwrap_or(word);
        let is_safe = rest.starts_with(char::is_alphanumeric) && opening_no_block(word) == word
            || word.starts_with("<http://")
            || word.starts_with("<https://");
        match runs.last_mut() {
            Some(run) if !is_safe || run.ends_with('\\') => run.extend([" ", word]),
            _ => runs.push(word.to_owned()),
        }
    }
    let (mut lines, mut used) = (Vec::<String>::new(), 0);
    for run in runs {
        let length = run.encode_utf16().count();
        match lines.last_mut() {
            Some(line) if used + 1 + length <= width => {
                line.extend([" ", &run]);
                used += 1 + length;
            }
            _ => {
                lines.push(run);
                used = length;
            }
        }
    }
    lines
}

/// Whether code, or signs that cannot be wrapped, leave a line that markdownlint would fault.
pub fn has_wide_line(text: &str) -> bool {
    let is_wide = |line: &str| line.encode_utf16().skip(COLUMNS).any(|unit| unit == 32);
    text.contains('\t') || text.lines().any(is_wide)
}
