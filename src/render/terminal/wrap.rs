//! Markdown as wrapped lines for a terminal. Text is made printable after parsing, since an entity can spell a control.

use anstyle::Style;
use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::look::{BAD, BOLD, CAUTION, DIM, GOOD, Look};
use crate::protocol::frozen::markdown::Source;
use crate::protocol::frozen::text::printable_line;

const LEAST_ROOM: usize = 20;

/// The lines of `text`, for a space that is `indent` columns narrower than the terminal.
pub fn markdown(text: &str, look: Look, indent: usize) -> Vec<String> {
    let mut page = Page::new(look, indent);
    Source::new(text)
        .events()
        .for_each(|event| page.take(event));
    page.finish()
}

/// Styled pieces of plain text, wrapped.
pub fn wrapped(spans: Vec<(Style, String)>, look: Look, indent: usize) -> Vec<String> {
    // Most titles are one short line, and a list may have a great many.
    if let [(style, text)] = &spans[..]
        && (1..=look.width.saturating_sub(indent)).contains(&text.len())
        && text
            .bytes()
            .all(|byte| byte == b' ' || byte.is_ascii_graphic())
        && !text.ends_with(' ')
    {
        return vec![look.paint(*style, text)];
    }
    let mut page = Page::new(look, indent);
    for (style, text) in spans {
        page.styles = vec![style];
        page.push_lines(&text);
    }
    page.finish()
}

struct Margin {
    /// Shown on the first line only, like a bullet.
    first: Option<String>,
    rest: String,
}

#[derive(Default)]
struct Page {
    look: Look,
    width: usize,
    lines: Vec<String>,
    spans: Vec<(Style, String)>,
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each open list; `None` for bullets.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
    /// The rows of the open table.
    rows: Vec<Vec<(Style, String)>>,
    verbatim: bool,
    is_diff: bool,
    gap_due: bool,
}

impl Page {
    fn new(look: Look, indent: usize) -> Self {
        Self {
            look,
            width: look.width.saturating_sub(indent),
            ..Self::default()
        }
    }

    fn finish(mut self) -> Vec<String> {
        self.end_line();
        self.lines
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn push(&mut self, style: Style, text: &str) {
        let text = if text.contains('\t') {
            &text.replace('\t', "    ")
        } else {
            text
        };
        self.spans.push((style, printable_line(text).into_owned()));
    }

    fn push_lines(&mut self, text: &str) {
        for line in text.split_inclusive('\n') {
            let style = match line.chars().next() {
                Some('+') if self.is_diff => GOOD,
                Some('-') if self.is_diff => BAD,
                _ if self.is_diff => Style::new(),
                _ => self.style(),
            };
            self.push(style, line.trim_end_matches('\n'));
            if line.ends_with('\n') {
                self.end_line();
            }
        }
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) if self.verbatim => self.push_lines(&text),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.push(self.style(), &text)
            }
            Event::Code(code) if self.look.colour => self.push(CAUTION, &code),
            Event::Code(code) => self.push(CAUTION, &format!("`{code}`")),
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Rule => {
                self.push(DIM, "────────");
                self.end_block();
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag) {
        let style = self.style();
        match tag {
            Tag::Heading { .. } => {
                self.end_line();
                self.styles.push(BOLD);
                if !self.look.colour {
                    self.push(BOLD, "# ");
                }
            }
            Tag::Strong => self.styles.push(style.bold()),
            Tag::Emphasis => self.styles.push(style.italic()),
            Tag::Strikethrough => self.push(style, "~~"),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push(dest_url.into_string())
            }
            Tag::BlockQuote(_) => self.indent(None, "> "),
            Tag::CodeBlock(kind) => {
                self.is_diff = kind == CodeBlockKind::Fenced("diff".into());
                self.indent(None, "    ");
                self.styles.push(CAUTION);
                self.verbatim = true;
            }
            Tag::HtmlBlock => self.verbatim = true,
            Tag::List(first) => {
                self.end_line();
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self
                    .lists
                    .last_mut()
                    .and_then(|next| next.replace(next.as_ref()? + 1));
                let marker = number.map_or("• ".to_owned(), |number| format!("{number}. "));
                let under = " ".repeat(marker.width());
                self.indent(Some(marker), &under);
            }
            Tag::TableHead | Tag::TableRow => self.rows.push(Vec::new()),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Heading(_) => {
                self.end_line();
                self.styles.pop();
            }
            TagEnd::Strong | TagEnd::Emphasis => drop(self.styles.pop()),
            TagEnd::Strikethrough => self.push(self.style(), "~~"),
            TagEnd::Link | TagEnd::Image => {
                let address = self.links.pop().unwrap_or_default();
                if self.spans.last().is_none_or(|(_, text)| *text != address) {
                    self.push(DIM, &format!(" ({address})"));
                }
            }
            TagEnd::Paragraph => self.end_block(),
            TagEnd::HtmlBlock => {
                self.end_block();
                self.verbatim = false;
            }
            TagEnd::CodeBlock => {
                self.is_diff = false;
                self.end_block();
                self.margins.pop();
                self.styles.pop();
                self.verbatim = false;
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.end_line();
                self.margins.pop();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.gap_due |= self.lists.is_empty();
            }
            TagEnd::TableCell => {
                let cell: String = self.spans.drain(..).map(|(_, text)| text).collect();
                match &mut self.rows[..] {
                    [heading] => heading.push((BOLD, cell)),
                    [.., row] => row.push((Style::new(), cell)),
                    [] => {}
                }
            }
            TagEnd::Table => self.end_table(),
            _ => {}
        }
    }

    fn end_table(&mut self) {
        let rows = std::mem::take(&mut self.rows);
        let widest = |column: usize| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|(_, cell)| cell.width() + 2)
                .max()
        };
        let columns = rows.first().map_or(0, Vec::len);
        if columns <= self.width && (0..columns).filter_map(widest).sum::<usize>() <= self.room() {
            for line in self.look.table(&rows).lines() {
                self.emit(line);
            }
        } else {
            for row in rows {
                let (styles, cells): (Vec<Style>, Vec<String>) = row.into_iter().unzip();
                let style = styles.first().copied().unwrap_or_default();
                self.push(style, &cells.join(" | "));
                self.end_line();
            }
        }
        self.gap_due = true;
    }

    fn indent(&mut self, first: Option<String>, rest: &str) {
        self.end_line();
        self.fill_gap();
        self.margins.push(Margin {
            first,
            rest: rest.to_owned(),
        });
    }

    fn end_block(&mut self) {
        self.end_line();
        self.gap_due = true;
    }

    fn fill_gap(&mut self) {
        if std::mem::take(&mut self.gap_due) && !self.lines.is_empty() {
            let margin: String = self
                .margins
                .iter()
                .map(|margin| margin.rest.as_str())
                .collect();
            self.lines.push(self.look.paint(DIM, margin.trim_end()));
        }
    }

    fn room(&self) -> usize {
        self.width
            .saturating_sub(self.margins.iter().map(|margin| margin.rest.len()).sum())
            .max(LEAST_ROOM)
    }

    fn emit(&mut self, painted: &str) {
        self.fill_gap();
        let margin: String = self
            .margins
            .iter_mut()
            .map(|margin| margin.first.take().unwrap_or_else(|| margin.rest.clone()))
            .collect();
        self.lines.push(self.look.paint(DIM, &margin) + painted);
    }

    /// Wraps what has been pushed. No line is wider than the room, so none can run out of its gutter.
    fn end_line(&mut self) {
        if self.spans.is_empty() {
            return;
        }
        let room = self.room();
        let (mut line, mut used) = (String::new(), 0);
        for (style, text) in std::mem::take(&mut self.spans) {
            let mut run = String::new();
            for word in text.split_inclusive(' ') {
                let fits = word.width() <= room;
                for piece in fits
                    .then_some(word)
                    .into_iter()
                    .chain(word.graphemes(true).take_while(|_| !fits))
                {
                    if used + piece.trim_end().width() > room && !piece.trim_end().is_empty() {
                        line.push_str(&self.look.paint(style, std::mem::take(&mut run).trim_end()));
                        self.emit(std::mem::take(&mut line).trim_end());
                        used = 0;
                    }
                    if used < room {
                        run.push_str(piece);
                    }
                    used += piece.width();
                }
            }
            line.push_str(&self.look.paint(style, &run));
        }
        self.emit(line.trim_end());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        markdown(
            text,
            Look {
                colour: false,
                width: 24,
            },
            0,
        )
        .join("\n")
    }

    #[test]
    fn blocks_are_laid_out_and_wrapped_under_their_markers() {
        assert_eq!(
            shown(
                "## Plan\n1. **one** two three four five six\n   - inner\n\n> said\n\n```\nlet x;\n```\n[a](http://b)"
            ),
            "# Plan\n1. one two three four\n   five six\n   • inner\n\n> said\n\n    let x;\n\na (http://b)"
        );
        assert_eq!(
            shown("| a | long |\n|-|-|\n| 100 | b |"),
            "a    long\n100  b"
        );
    }

    #[test]
    fn controls_do_not_get_through_however_they_are_spelt() {
        assert_eq!(shown("\x1b[2J &#27;[2J &#10;x `\x07`"), "␛[2J ␛[2J  x `␇`");
    }

    #[test]
    fn no_line_is_wider_than_the_terminal() {
        for text in [
            "x".repeat(200),
            "宽".repeat(200),
            format!("```\na{}b\n```", " ".repeat(200)),
        ] {
            assert!(
                shown(&text).lines().all(|line| line.width() <= 24),
                "{text}"
            );
        }
    }
}
