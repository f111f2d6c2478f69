//! The few words of a block that a search shows, with no Markdown.

use pulldown_cmark::{Event, Tag, TagEnd};

use super::folding::fold;
use crate::protocol::Entry;
use crate::protocol::acts::Act;
use crate::protocol::frozen::{markdown, text};

const EXCERPT_COLUMNS: usize = 160;
const WORDS_BEFORE: usize = 6;

/// The passage of `body` that holds the folded `term`, from just before it. With no term, the start of `body`.
pub fn around(term: &str, entry: Option<&Entry>, body: &str) -> String {
    let mut sources = entry.map(long_fields).unwrap_or_default();
    sources.push(body);
    let find = |with_addresses| {
        let mut all = sources
            .iter()
            .flat_map(|source| passages(source, with_addresses));
        all.find(|passage| !term.is_empty() && fold(passage).contains(term))
    };
    let line = find(false)
        .or_else(|| find(true))
        .unwrap_or_else(|| markdown::plain(body));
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

/// The typed fields that have several lines. A block's text fences them or joins their lines, which leaves markup as words.
fn long_fields(entry: &Entry) -> Vec<&str> {
    let mut fields: Vec<&str> = Vec::new();
    for act in entry.block.acts.iter() {
        match act {
            Act::Position { text } => fields.push(text),
            Act::Point(wording) => {
                fields.extend(wording.why.iter().chain(&wording.fix).map(String::as_str))
            }
            Act::Reply(reply) => fields.extend(reply.note.as_deref()),
            _ => {}
        }
    }
    fields.retain(|field| field.contains('\n'));
    fields
}

/// The words of each paragraph, item, heading and table row, with no markup.
fn passages(body: &str, with_addresses: bool) -> Vec<String> {
    let (mut passages, mut passage, mut addresses) = (Vec::new(), String::new(), Vec::new());
    let source = markdown::Source::new(body);
    for event in source.events() {
        match event {
            Event::Start(Tag::TableCell) if !passage.trim().is_empty() => passage.push_str(" · "),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. })
                if with_addresses =>
            {
                addresses.push(format!(" ({dest_url})"));
            }
            Event::End(TagEnd::Link | TagEnd::Image) if with_addresses => {
                passage.extend(addresses.pop());
            }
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
