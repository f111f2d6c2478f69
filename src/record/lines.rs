//! A Markdown page as the lines that a reader sees, without markup, code blocks, comments or what is struck through.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Tag, TagEnd};

use crate::protocol::frozen::markdown::{Source, one_line};

#[derive(Debug, Default, Clone)]
pub struct SeenLine {
    pub words: String,
    pub heading: Option<HeadingLevel>,
    /// It is in a list or a table.
    pub is_item: bool,
    /// It is a sentence or part of one, and not only a picture or a table's cell.
    pub is_prose: bool,
    /// The targets of its links.
    pub links: Vec<String>,
    /// Where its words are in the source.
    pub span: Range<usize>,
}

impl SeenLine {
    fn push(&mut self, words: &str, span: Range<usize>) {
        self.words.push_str(words);
        self.cover(span);
    }

    fn cover(&mut self, span: Range<usize>) {
        if self.span.is_empty() {
            self.span.start = span.start;
        }
        self.span.end = self.span.end.max(span.end);
    }
}

/// A table's cell comes as `NAME: WORDS`, once under its column's name and once under the first cell of its row.
pub fn read(source: &Source) -> Vec<SeenLine> {
    let (mut lines, mut line) = (Vec::new(), SeenLine::default());
    let (mut heading, mut lists, mut is_hidden) = (None, 0, false);
    let mut is_in_picture = false;
    let (mut columns, mut row): (Vec<String>, Vec<String>) = Default::default();
    for (event, span) in source.events().into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Strikethrough) => is_hidden = true,
            Event::End(TagEnd::CodeBlock | TagEnd::Strikethrough) => is_hidden = false,
            _ if is_hidden => {}
            Event::Text(words) | Event::Code(words) => {
                line.is_prose |= !is_in_picture;
                line.push(&words, span);
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                line.links.push(dest_url.into_string());
                line.cover(span);
            }
            Event::Start(Tag::Image { .. }) => {
                is_in_picture = true;
                line.cover(span);
            }
            Event::End(TagEnd::Image) => is_in_picture = false,
            Event::InlineHtml(_) => line.words.push(' '),
            Event::Start(Tag::Emphasis | Tag::Strong)
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            Event::End(TagEnd::TableCell) => {
                let cell = std::mem::take(&mut line);
                let words = one_line(&cell.words);
                for name in [columns.get(row.len()), row.first()].into_iter().flatten() {
                    lines.push(SeenLine {
                        words: format!("{}: {words}", name.trim_end_matches(':')),
                        is_item: true,
                        is_prose: false,
                        ..cell.clone()
                    });
                }
                row.push(words);
            }
            Event::End(TagEnd::TableHead) => columns = std::mem::take(&mut row),
            Event::End(TagEnd::TableRow) => row.clear(),
            Event::End(TagEnd::Table) => columns.clear(),
            boundary => {
                let ended = std::mem::take(&mut line);
                if !ended.words.trim().is_empty() {
                    lines.push(SeenLine {
                        words: one_line(&ended.words),
                        heading,
                        is_item: lists > 0,
                        ..ended
                    });
                }
                match boundary {
                    Event::Start(Tag::Heading { level, .. }) => heading = Some(level),
                    Event::End(TagEnd::Heading(_)) => heading = None,
                    Event::Start(Tag::List(_)) => lists += 1,
                    Event::End(TagEnd::List(_)) => lists -= 1,
                    _ => {}
                }
            }
        }
    }
    lines
}
