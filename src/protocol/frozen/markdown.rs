//! Markdown as the whole tool reads it.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// List and quote markers past this column are read as text.
const DEEPEST_COLUMN: usize = 64;
/// So are markers that follow another on their line, as in `- - x`, once a text has had this many.
const MOST_STACKED_MARKERS: usize = 20_000;

/// Text that is safe to parse: the parser's work on a line grows with its depth, which is bounded here.
pub struct Source<'a>(Cow<'a, str>);

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut stacked = 0;
        let mut too_deep_at = |line: &str| {
            let mut is_too_deep = |(index, (_, column)): &(usize, (usize, usize))| {
                stacked += usize::from(*index > 0);
                *column > DEEPEST_COLUMN || *index > 0 && stacked > MOST_STACKED_MARKERS
            };
            markers(line)
                .enumerate()
                .find(&mut is_too_deep)
                .map(|(_, (at, _))| at)
        };
        let cuts: Vec<Option<usize>> = text.split_inclusive('\n').map(&mut too_deep_at).collect();
        if cuts.iter().all(Option::is_none) {
            return Self(Cow::Borrowed(text));
        }
        let flatten = |(line, cut): (&str, Option<usize>)| match cut {
            Some(at) => format!("{}\\{}", &line[..at], &line[at..]),
            None => line.to_owned(),
        };
        Self(Cow::Owned(
            text.split_inclusive('\n').zip(cuts).map(flatten).collect(),
        ))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn events(&self) -> Parser<'_> {
        Parser::new_ext(
            &self.0,
            Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH,
        )
    }

    /// Each line, and whether it lies in a quotation, a code block or raw HTML.
    pub fn lines(&self) -> Vec<(&str, bool)> {
        // Each of those needs one of these, so most texts need no parse.
        if !self.0.contains(['>', '<', '`', '~', '\t']) && !self.0.contains("    ") {
            return self.0.split('\n').map(|line| (line, false)).collect();
        }
        let quoting = |(event, range): (Event, Range<usize>)| {
            matches!(
                event,
                Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::HtmlBlock)
            )
            .then_some(range)
        };
        let mut ranges = self
            .events()
            .into_offset_iter()
            .filter_map(quoting)
            .peekable();
        let mut start = 0;
        let mut lines = Vec::new();
        for line in self.0.split('\n') {
            let first_char = start + line.len() - line.trim_start().len();
            while ranges.next_if(|range| range.end <= first_char).is_some() {}
            start += line.len() + 1;
            lines.push((
                line,
                ranges.peek().is_some_and(|range| range.start < start - 1),
            ));
        }
        lines
    }
}

/// The offset and column of each list or quote marker at the start of a line.
fn markers(line: &str) -> impl Iterator<Item = (usize, usize)> {
    let bytes = line.as_bytes();
    let is_marker = move |at: usize| {
        bytes[at] == b'>'
            || b"-+*.)".contains(&bytes[at])
                && matches!(bytes.get(at + 1), None | Some(b' ' | b'\t' | b'\n'))
    };
    let start = (0..bytes.len())
        .take_while(move |&at| is_marker(at) || matches!(bytes[at], b' ' | b'\t' | b'0'..=b'9'));
    let placed = start.scan(0, move |column, at| {
        *column += if bytes[at] == b'\t' { 4 } else { 1 };
        Some((at, *column))
    });
    placed.filter(move |&(at, _)| is_marker(at))
}

/// Appends the words of one event, without markup.
pub fn push_plain(text: &mut String, event: &Event) {
    match event {
        Event::Text(words) | Event::Code(words) | Event::Html(words) | Event::InlineHtml(words) => {
            text.push_str(words)
        }
        Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) => text.push_str("~~"),
        Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
        | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
        _ => text.push(' '),
    }
}

pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        line.extend([if line.is_empty() { "" } else { " " }, word]);
    }
    line
}

/// The words of `text` on one line.
pub fn plain(text: &str) -> String {
    let mut words = String::new();
    Source::new(text)
        .events()
        .for_each(|event| push_plain(&mut words, &event));
    one_line(&words)
}

/// `text` made safe to embed in a document: raw HTML shows as text, and no open fence swallows what follows.
pub fn contained(text: &str) -> String {
    const SENTINEL: &str = "\n\n# next";
    let probe = format!("{text}{SENTINEL}");
    let source = Source::new(&probe);
    let body = &source.text()[..source.text().len() - SENTINEL.len()];
    let (mut escaped, mut copied, mut sentinel_seen) = (String::new(), 0, false);
    for (event, range) in source.events().into_offset_iter() {
        match event {
            Event::Html(_) | Event::InlineHtml(_)
                if (copied..body.len()).contains(&range.start) =>
            {
                let end = range.end.min(body.len());
                escaped.extend([
                    &body[copied..range.start],
                    &body[range.start..end].replace('<', "&lt;"),
                ]);
                copied = end;
            }
            Event::Start(Tag::Heading { .. }) => sentinel_seen |= range.start > body.len(),
            _ => {}
        }
    }
    escaped.push_str(&body[copied..]);
    // Escaping raw HTML can bring a fence inside it to life, so the result is checked again.
    let is_sound = if copied == 0 {
        sentinel_seen
    } else {
        ends_cleanly_without_html(&format!("{escaped}{SENTINEL}"))
    };
    if is_sound { escaped } else { fenced(text) }
}

fn ends_cleanly_without_html(text: &str) -> bool {
    let source = Source::new(text);
    let mut last = None;
    for event in source.events() {
        if matches!(event, Event::Html(_) | Event::InlineHtml(_)) {
            return false;
        }
        last = Some(event);
    }
    matches!(last, Some(Event::End(TagEnd::Heading(_))))
}

/// `text` in a code fence that nothing inside it can close.
pub fn fenced(text: &str) -> String {
    fenced_as("text", text)
}

pub fn fenced_as(language: &str, text: &str) -> String {
    let fence = "`".repeat(most_backticks(text).max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// `text` as code within a line.
pub fn code_span(text: &str) -> String {
    let (line, ticks) = (one_line(text), "`".repeat(most_backticks(text) + 1));
    let gap = if ticks.len() > 1 || line.is_empty() {
        " "
    } else {
        ""
    };
    format!("{ticks}{gap}{line}{gap}{ticks}")
}

fn most_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// One line of text that stays text inside a Markdown line.
pub fn literal(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).chars() {
        if "\\`*_[]<|~&".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Someone's Markdown on one line of ours. Its code and emphasis stay, but it can open no block, tag, image or link definition.
pub fn inline(text: &str) -> String {
    let line = one_line(text);
    // After a word, nothing in the line can open a block.
    let probe = format!("x {line}");
    let (mut safe, mut copied) = (String::new(), 2);
    let mut escape_at = |at: usize| {
        if at >= copied {
            safe.extend([&probe[copied..at], "\\"]);
            copied = at;
        }
    };
    let opening = Parser::new(&line).next();
    if !line.is_empty() && opening != Some(Event::Start(Tag::Paragraph)) {
        let digits = line.len() - line.trim_start_matches(|c: char| c.is_ascii_digit()).len();
        // A tag gets its backslash below.
        if !line.starts_with('<') {
            escape_at(2 + digits);
        }
    }
    if line.contains(['<', '!']) {
        let code = |(event, range): (Event, Range<usize>)| {
            matches!(event, Event::Code(_)).then_some(range)
        };
        let mut spans = Parser::new(&probe)
            .into_offset_iter()
            .filter_map(code)
            .peekable();
        for (at, sign) in probe.match_indices(['<', '!']) {
            while spans.next_if(|span| span.end <= at).is_some() {}
            let next = &probe[at + 1..];
            let is_live = if sign == "!" {
                next.starts_with('[')
            } else {
                !next.starts_with([' ', '='])
            };
            let backslashes = probe[..at].len() - probe[..at].trim_end_matches('\\').len();
            if is_live
                && backslashes.is_multiple_of(2)
                && !spans.peek().is_some_and(|span| span.contains(&at))
            {
                escape_at(at);
            }
        }
    }
    safe + &probe[copied..]
}
