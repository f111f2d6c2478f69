//! Whether a record on disk says what the signed debate says.

use pulldown_cmark::{Event, Tag, TagEnd};

use crate::formats::front_matter::FrontMatter;
use crate::protocol::markdown::Source;
use crate::protocol::violation;

/// A project may mark a record as superseded or deprecated.
const EDITABLE_FIELD: &str = "status";

/// How `text` differs from `expected` in content. Wrapping, bullet style, emphasis and added fields are layout.
pub fn difference(text: &str, expected: &str) -> Option<String> {
    let (Ok((front, body)), Ok((expected_front, expected_body))) =
        (FrontMatter::split(text), FrontMatter::split(expected))
    else {
        return Some("its front matter cannot be read".to_owned());
    };
    let mut fields = expected_front
        .0
        .keys()
        .map(String::as_str)
        .chain(["consulted"])
        .filter(|name| *name != EDITABLE_FIELD);
    if let Some(name) = fields.find(|name| front.all(name) != expected_front.all(name)) {
        return Some(format!(
            "`{name}` should be {}",
            violation::quoted(&expected_front.all(name).join(", "))
        ));
    }
    let (found, wanted) = (content(body), content(expected_body));
    let at = (0..found.len().max(wanted.len())).find(|&at| found.get(at) != wanted.get(at))?;
    let around = |words: &[String]| {
        violation::quoted(
            &words
                .iter()
                .skip(at.saturating_sub(3))
                .take(9)
                .cloned()
                .collect::<Vec<_>>()
                .join(" "),
        )
    };
    Some(format!(
        "it reads {} where the debate has {}",
        around(&found),
        around(&wanted)
    ))
}

/// What a reader of the rendered page takes in: words, addresses, lines of code, and where blocks end.
fn content(markdown: &str) -> Vec<String> {
    const BREAK: &str = "¶";
    let (mut items, mut words, mut in_code) = (Vec::<String>::new(), String::new(), false);
    for event in Source::new(markdown).events() {
        match event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                words.push_str(&text)
            }
            Event::Start(
                Tag::Link {
                    dest_url, title, ..
                }
                | Tag::Image {
                    dest_url, title, ..
                },
            ) => words.extend(["<", &dest_url, &title, ">"]),
            Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) => {
                words.push_str("~~")
            }
            Event::Start(Tag::Emphasis | Tag::Strong)
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image) => {}
            Event::SoftBreak | Event::HardBreak => words.push(' '),
            boundary => {
                let text = std::mem::take(&mut words);
                match in_code {
                    true => items.extend(text.lines().map(|line| line.trim_end().to_owned())),
                    false => items.extend(text.split_whitespace().map(str::to_owned)),
                }
                if items.last().is_some_and(|last| !last.starts_with(BREAK)) {
                    items.push(BREAK.to_owned());
                }
                // Which column a mark is in, what an item stands under and where a list counts from all carry meaning.
                items.extend(match &boundary {
                    Event::Start(Tag::List(first)) => {
                        Some(format!("{BREAK}list{}", first.unwrap_or_default()))
                    }
                    Event::Start(Tag::Item | Tag::TableCell | Tag::TableRow) => {
                        Some(format!("{BREAK}|"))
                    }
                    Event::Start(Tag::BlockQuote(_)) => Some(format!("{BREAK}>")),
                    Event::End(TagEnd::List(_) | TagEnd::BlockQuote(_)) => {
                        Some(format!("{BREAK}end"))
                    }
                    _ => None,
                });
                in_code = matches!(boundary, Event::Start(Tag::CodeBlock(_)));
            }
        }
    }
    items
}

#[cfg(test)]
mod tests {
    use super::difference;

    const SIGNED: &str = "---\ntitle: \"T\"\nstatus: accepted\n---\n\n# T\n\n- Use *a* [queue](http://q), not cron.\n\n```\nif a:\n    b\n```\n";

    #[test]
    fn layout_may_change() {
        let reformatted = "---\nstatus: superseded\ntitle: T\ntags: [x]\n---\nT\n=\n* Use _a_\n  [queue][q],   not cron.\n\n~~~\nif a:\n    b\n~~~\n\n[q]: http://q\n";
        assert_eq!(difference(reformatted, SIGNED), None);
    }

    #[test]
    fn structure_is_content() {
        let table = "| | yes | no |\n|-|-|-|\n";
        for (signed, edited) in [
            (
                format!("{table}| cron | x | |").as_str(),
                format!("{table}| cron | | x |").as_str(),
            ),
            ("30. days", "90. days"),
            ("- Do not:\n  - drop it", "- Do not:\n- drop it"),
            ("> They said so.", "They said so."),
        ] {
            assert!(difference(edited, signed).is_some(), "{edited}");
        }
    }

    #[test]
    fn content_may_not() {
        for (old, new) in [
            ("not cron", "or cron"),
            ("not cron", "~~not~~ cron"),
            ("not cron", "<!-- not --> cron"),
            ("http://q", "http://evil"),
            ("    b", "b"),
            ("title: \"T\"", "title: U"),
            ("status: accepted", "consulted: [cto]"),
            ("\n```\nif", "\nAlso drop the table.\n\n```\nif"),
        ] {
            assert!(
                difference(&SIGNED.replace(old, new), SIGNED).is_some(),
                "{new}"
            );
        }
    }
}
