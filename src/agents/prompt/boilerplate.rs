//! What a README says of its project, without what every README says.

use pulldown_cmark::{Event, HeadingLevel, Tag, TagEnd};

use crate::protocol::frozen::markdown::{Source, one_line};

/// A section goes if its heading is one of these, or starts with one and a space.
const ROUTINE_HEADINGS: [&str; 26] = [
    "acknowledgements",
    "acknowledgments",
    "authors",
    "backers",
    "badges",
    "changelog",
    "citation",
    "code of conduct",
    "community",
    "contact",
    "contents",
    "contributing",
    "contribution",
    "contributors",
    "copyright",
    "credits",
    "donate",
    "install",
    "installation",
    "installing",
    "licence",
    "license",
    "sponsors",
    "star history",
    "table of contents",
    "thanks",
];
/// The line that `/init` starts every guide with.
const ROUTINE_START: &str = "This file provides guidance to";
/// A line with fewer letters than this outside its links is only a way to somewhere else.
const LEAST_LETTERS: usize = 4;

#[derive(Default)]
struct Digest {
    lines: Vec<String>,
    line: String,
    /// Of the current line, outside its links.
    letters: usize,
    has_link: bool,
    in_links: usize,
    in_images: usize,
    in_code: bool,
    /// Within `<` and `>`, which may span several events.
    in_tag: bool,
    in_comment: bool,
    /// The level of the routine section that is being passed over.
    skipping: Option<HeadingLevel>,
}

/// The words alone. Badges, images, addresses, HTML and routine sections are left out.
pub fn without_boilerplate(text: &str) -> String {
    let (source, mut digest) = (Source::new(text), Digest::default());
    source.events().for_each(|event| digest.take(event));
    digest.end_line();
    digest.lines.join("\n")
}

impl Digest {
    fn take(&mut self, event: Event) {
        match event {
            Event::Start(Tag::Image { .. }) => self.in_images += 1,
            Event::End(TagEnd::Image) => self.in_images -= 1,
            _ if self.in_images > 0 => {}
            Event::Start(Tag::Link { .. }) => self.in_links += 1,
            Event::End(TagEnd::Link) => self.in_links = self.in_links.saturating_sub(1),
            Event::Start(Tag::CodeBlock(_)) => {
                self.end_line();
                self.in_code = true;
            }
            Event::End(TagEnd::CodeBlock) => self.in_code = false,
            Event::Text(code) if self.in_code => {
                let lines = code.lines().filter(|line| !line.trim().is_empty());
                let kept = lines.filter(|_| self.skipping.is_none());
                self.lines.extend(kept.map(|line| format!("    {line}")));
            }
            Event::Text(words) => self.push(&words),
            Event::Code(code) => self.push(&format!("`{code}`")),
            Event::Html(html) | Event::InlineHtml(html) => self.take_html(&html),
            Event::SoftBreak | Event::HardBreak => self.push("\n"),
            Event::End(TagEnd::TableCell) => self.push(" "),
            Event::End(TagEnd::Heading(level)) => self.end_heading(level),
            Event::Start(Tag::Item) => {
                self.end_line();
                self.line += "- ";
            }
            Event::Start(Tag::List(_) | Tag::Heading { .. })
            | Event::End(
                TagEnd::Paragraph
                | TagEnd::Item
                | TagEnd::HtmlBlock
                | TagEnd::TableHead
                | TagEnd::TableRow,
            ) => self.end_line(),
            _ => {}
        }
    }

    fn take_html(&mut self, html: &str) {
        for (at, c) in html.char_indices() {
            let rest = &html[at..];
            match c {
                '>' if self.in_comment => self.in_comment = !html[..at].ends_with("--"),
                _ if self.in_comment => {}
                '<' if rest.starts_with("<!--") => self.in_comment = true,
                '<' => {
                    self.in_tag = true;
                    self.in_links += usize::from(rest.starts_with("<a "));
                    self.in_links = self
                        .in_links
                        .saturating_sub(usize::from(rest.starts_with("</a>")));
                }
                '>' if self.in_tag => self.in_tag = false,
                _ if self.in_tag => {}
                _ => self.push(&rest[..c.len_utf8()]),
            }
        }
    }

    fn push(&mut self, words: &str) {
        for word in words.split_inclusive(char::is_whitespace) {
            let is_address = word.contains("://") && !word.starts_with('`');
            self.has_link |= is_address || self.in_links > 0;
            if !is_address {
                self.line += word;
                let letters = word.chars().filter(|c| c.is_alphanumeric()).count();
                self.letters += if self.in_links == 0 { letters } else { 0 };
            }
        }
    }

    fn end_heading(&mut self, level: HeadingLevel) {
        let words = self.line.replace(|c: char| !c.is_alphanumeric(), " ");
        let words = one_line(&words).to_lowercase() + " ";
        self.skipping.take_if(|skipped| level <= *skipped);
        let is_routine = |routine: &&str| words.starts_with(&format!("{routine} "));
        // The first heading is the project's name, whatever that is.
        let is_title = level == HeadingLevel::H1 && self.lines.is_empty();
        if !is_title && ROUTINE_HEADINGS.iter().any(is_routine) {
            self.skipping.get_or_insert(level);
        }
        self.line = format!("{}:", self.line.trim_end_matches([':', ' ']));
        self.has_link = false;
        self.end_line();
    }

    fn end_line(&mut self) {
        let block = std::mem::take(&mut self.line);
        let lines = block.lines().map(one_line).filter(|line| !line.is_empty());
        let line = lines.collect::<Vec<_>>().join("\n");
        let is_only_links = self.has_link && self.letters < LEAST_LETTERS;
        let says_something =
            line.contains(char::is_alphanumeric) && !line.starts_with(ROUTINE_START);
        // reStructuredText's badges and link targets.
        if self.skipping.is_none() && says_something && !is_only_links && !line.starts_with(".. ") {
            self.lines.push(line);
        }
        (self.letters, self.has_link, self.in_links) = (0, false, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::without_boilerplate;

    #[test]
    fn a_readme_keeps_what_it_says_of_the_project() {
        let readme = "<p align=\"center\">\n<img src=\"logo.png\"\n alt=\"Logo\">\n<b>Exports, fast.</b></p>\n\n\
            # [Exporter](https://a.invalid) [![CI](https://a.invalid/ci.svg)](https://a.invalid/ci)\n\n\
            [![crate][c]][d] ![stars](s.svg)\n\n[Docs](d.md) | [Chat](https://a.invalid/chat)\n\n\
            <!-- a > b\nhidden -->\n\nIt writes [Parquet](https://a.invalid/p) with `arrow`, see https://a.invalid/more\n\n\
            ## Table of Contents\n- [Design](#design)\n\n## 📦 Installation\n```sh\npip install it\n```\n### From source\nMake.\n\n\
            ## Design\n- One host.\n\n```sh\nexport --all\n```\n\nLicense\n-------\nMIT\n\n[c]: https://a.invalid/c\n[d]: https://a.invalid/d";
        assert_eq!(
            without_boilerplate(readme),
            "Exports, fast.\nExporter:\nIt writes Parquet with `arrow`, see\nDesign:\n- One host.\n    export --all"
        );
    }
}
