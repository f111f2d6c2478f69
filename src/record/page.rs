//! A record's body as it is rendered: its elements and their text, without the markers that spelt them.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::protocol::frozen::markdown::{Source, one_line};
use crate::protocol::rule_error::quoted;

/// Two texts can be alike in one dialect and differ in the other.
#[derive(Clone, Copy)]
pub enum Dialect {
    Plain,
    /// With the footnotes, task lists, alerts and mathematics of GitHub, GitLab and Gitea.
    Forge,
}

#[derive(PartialEq)]
pub enum Piece<'a> {
    /// All the text between two elements, with each run of spaces as one.
    Words(String),
    /// The lines of a code block.
    Lines(String),
    /// Between two paragraphs, however tightly a list spaces them.
    Break,
    Element(Event<'a>),
}

pub fn read<'a>(source: &'a Source, dialect: Dialect) -> Vec<Piece<'a>> {
    let extensions = match dialect {
        Dialect::Plain => Options::empty(),
        Dialect::Forge => {
            Options::ENABLE_FOOTNOTES
                | Options::ENABLE_TASKLISTS
                | Options::ENABLE_GFM
                | Options::ENABLE_MATH
        }
    };
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | extensions;
    let mut page = Page::default();
    Parser::new_ext(source.text(), options).for_each(|event| page.take(event));
    page.pieces
}

#[derive(Default)]
struct Page<'a> {
    pieces: Vec<Piece<'a>>,
    /// The text since the last element.
    text: String,
    /// Something of the current paragraph, heading or cell has been taken.
    is_mid_line: bool,
}

impl<'a> Page<'a> {
    fn take(&mut self, event: Event<'a>) {
        match event {
            Event::Text(text) => self.text.push_str(&text),
            // Editors drop the trailing spaces that make a break hard.
            Event::SoftBreak | Event::HardBreak => self.text.push(' '),
            Event::Start(Tag::Paragraph) => {
                self.end_words(true);
                if self.is_mid_line {
                    self.pieces.push(Piece::Break);
                }
                self.is_mid_line = false;
            }
            Event::End(TagEnd::Paragraph) => self.end_words(true),
            Event::End(TagEnd::CodeBlock) => {
                let lines: Vec<&str> = self.text.lines().map(str::trim_ascii_end).collect();
                self.pieces.push(Piece::Lines(lines.join("\n")));
                self.text.clear();
            }
            element => {
                let is_inline = is_inline(&element);
                self.end_words(!is_inline);
                self.is_mid_line = is_inline;
                self.pieces.push(Piece::Element(without_spelling(element)));
            }
        }
    }

    fn end_words(&mut self, ends_line: bool) {
        let mut words = String::with_capacity(self.text.len());
        let mut is_after_space = !self.is_mid_line;
        for c in self.text.drain(..) {
            // Unicode's other spaces include some that are drawn.
            let is_space = matches!(c, ' ' | '\t' | '\n' | '\u{a0}');
            if !is_space || !is_after_space {
                words.push(if is_space { ' ' } else { c });
            }
            is_after_space = is_space;
        }
        if ends_line && words.ends_with(' ') {
            words.pop();
        }
        if !words.is_empty() {
            self.is_mid_line = true;
            self.pieces.push(Piece::Words(words));
        }
    }
}

fn is_inline(event: &Event) -> bool {
    let end = match event {
        Event::Start(tag) => tag.to_end(),
        Event::End(end) => *end,
        other => {
            return !matches!(
                other,
                Event::Rule | Event::Html(_) | Event::TaskListMarker(_)
            );
        }
    };
    matches!(
        end,
        TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image
    )
}

/// One form for each element that Markdown can spell in several ways.
fn without_spelling(event: Event) -> Event {
    let Event::Start(mut tag) = event else {
        return match event {
            Event::InlineMath(formula) => Event::InlineMath(one_line(&formula).into()),
            other => other,
        };
    };
    match &mut tag {
        Tag::Link {
            link_type,
            dest_url,
            id,
            ..
        }
        | Tag::Image {
            link_type,
            dest_url,
            id,
            ..
        } => {
            if *link_type == LinkType::Email {
                *dest_url = format!("mailto:{dest_url}").into();
            }
            (*link_type, *id) = (LinkType::Inline, "".into());
        }
        Tag::CodeBlock(kind @ CodeBlockKind::Indented) => *kind = CodeBlockKind::Fenced("".into()),
        Tag::Table(alignments) => alignments.clear(),
        _ => {}
    }
    Event::Start(tag)
}

/// The words around the first place where two pages differ, if that is inside one passage.
pub fn reworded(found: &[Piece], signed: &[Piece]) -> Option<String> {
    let ((Piece::Words(ours), Piece::Words(theirs)) | (Piece::Lines(ours), Piece::Lines(theirs))) =
        found
            .iter()
            .zip(signed)
            .find(|(ours, theirs)| ours != theirs)?
    else {
        return None;
    };
    let shared = ours
        .chars()
        .zip(theirs.chars())
        .take_while(|(a, b)| a == b)
        .count();
    let around = |text: &str| {
        quoted(
            &text
                .chars()
                .skip(shared.saturating_sub(20))
                .collect::<String>(),
        )
    };
    Some(format!(
        "it reads {} where the debate has {}",
        around(ours),
        around(theirs)
    ))
}

/// Words that no page shows, but that whoever reads the file does: a link definition that nothing uses, or a cell past a table's last column.
pub fn added_out_of_sight(found: &Source, signed: &Source) -> Option<String> {
    let hidden = out_of_sight(found);
    if hidden.is_empty() {
        return None;
    }
    let allowed = out_of_sight(signed).join(" ");
    let hidden = hidden.join(" ");
    (hidden != allowed).then(|| format!("it has {}, which the page does not show", quoted(&hidden)))
}

fn out_of_sight<'a>(source: &'a Source) -> Vec<&'a str> {
    let mut shown: Vec<Range<usize>> = Vec::new();
    let mut events = source.events().into_offset_iter();
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::Link { id, .. } | Tag::Image { id, .. }) => {
                let definition = events.reference_definitions().get(&id);
                shown.extend(definition.map(|link| link.span.clone()));
                shown.push(range);
            }
            Event::Start(Tag::CodeBlock(_)) => shown.push(range),
            Event::Start(_) | Event::End(_) => {}
            _ => shown.push(range),
        }
    }
    let text = source.text();
    shown.push(text.len()..text.len());
    shown.sort_by_key(|range| range.start);
    let (mut words, mut end) = (Vec::new(), 0);
    for range in shown {
        let gap = text.get(end..range.start).unwrap_or_default();
        // Digits alone are a list's numbers.
        let is_word = |word: &&str| word.contains(char::is_alphabetic);
        words.extend(gap.split(|c: char| !c.is_alphanumeric()).filter(is_word));
        end = end.max(range.end);
    }
    words
}
