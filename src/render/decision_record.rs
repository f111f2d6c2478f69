//! The decision record, in the manner of MADR. It depends on the signed history alone, so any reader can derive it again.

use pulldown_cmark::{Event, Tag, TagEnd};

use super::document::{self, quoted, section};
use super::words;
use crate::formats::front_matter::{FrontMatter, quote};
use crate::protocol::ledger::Ledger;
use crate::protocol::markdown::{Source, contained, literal};
use crate::protocol::text::{cut, printable};
use crate::protocol::{Record, violation};

/// Records name this. What a record of one format says must never change, or old records would stop verifying.
pub const FORMAT: &str = "1";
/// A project may mark a record as superseded or deprecated.
const EDITABLE_FIELD: &str = "status";

/// The day on which the conclusion was reached.
pub fn date(record: &Record) -> String {
    let reached = record.state.conclusion.as_ref().and_then(|conclusion| record.entry(conclusion.reached_at));
    let time = reached.and_then(|entry| words::time(entry.ts())).or_else(|| words::time(&record.header.created));
    time.unwrap_or_default().format("%Y-%m-%d").to_string()
}

pub fn render(record: &Record, branch: &str) -> String {
    let header = &record.header;
    let list = |names: &[String]| format!("[{}]", names.iter().map(|name| quote(name)).collect::<Vec<_>>().join(", "));
    let outcome = record.state.conclusion.as_ref().map_or("none", |conclusion| conclusion.outcome.word());
    let fields = [
        ("title", quote(&header.title)),
        (EDITABLE_FIELD, "accepted".to_owned()),
        ("date", date(record)),
        ("decision-makers", list(&header.participants)),
        ("consulted", list(&record.state.guests)),
        ("debate-record", FORMAT.to_owned()),
        ("debate-outcome", outcome.to_owned()),
        ("debate-id", quote(&header.id)),
        ("debate-slug", quote(&header.slug)),
        ("debate-branch", quote(branch)),
        ("debate-commit", quote(record.tip.as_deref().unwrap_or_default())),
    ];
    let front: String = fields.iter().map(|(name, value)| format!("{name}: {value}\n")).collect();
    let mut parts = vec![format!("---\n{front}---"), format!("# {}", literal(&header.title))];
    parts.extend(
        record
            .brief_text()
            .into_iter()
            .flat_map(|brief| ["## Context and Problem Statement".to_owned(), contained(brief)]),
    );
    parts.extend(outcome_and_dissent(record));
    parts.push("## More Information".to_owned());
    parts.push(format!("Every turn is a signed commit on the branch `{branch}`. `debate verify --record` checks this file against them."));
    printable(&document::paragraphs(parts)).into_owned()
}

fn outcome_and_dissent(record: &Record) -> Vec<String> {
    let Some((conclusion, entry)) = record.conclusion() else { return Vec::new() };
    let ledger = Ledger::of(record);
    let mut parts = vec!["## Decision Outcome".to_owned(), contained(&entry.block.body), "## Confirmation".to_owned()];
    let facts = [format!("Written by {} in block {}.", conclusion.author, conclusion.n)]
        .into_iter()
        .chain(words::provenance(record, conclusion));
    parts.push(facts.map(|fact| format!("- {}", literal(&fact))).collect::<Vec<_>>().join("\n"));
    parts.extend(section("## Open Points", document::open_points(record, &ledger)));
    parts.extend(section("## Rulings", document::rulings(record, &ledger)));
    let objections: Vec<_> =
        record.entries.iter().filter(|entry| entry.role.objection || entry.block.requests_changes()).collect();
    parts.extend((!objections.is_empty()).then(|| "## Objections to Earlier Revisions".to_owned()));
    for objection in objections {
        let origin = if objection.imported { " (imported)" } else { "" };
        parts.extend([
            format!("{}, in block {}{origin}:", literal(objection.author()), objection.n),
            quoted(&objection.block.body),
        ]);
    }
    parts
}

/// The description of the pull request. It stays short enough for any forge and command line.
pub fn pull_request(record: &Record, file: &str) -> String {
    let mut parts = vec![format!("Adds the decision record `{file}`.")];
    if let Some(conclusion) = &record.state.conclusion {
        let open = Ledger::of(record).open_points().count();
        let facts = [format!("Outcome: {}.", conclusion.outcome.word())]
            .into_iter()
            .chain(words::provenance(record, conclusion));
        let facts = facts.chain((open > 0).then(|| format!("Points still open: {open}.")));
        parts.push(facts.map(|fact| format!("- {}", literal(&cut(&fact, 600)))).collect::<Vec<_>>().join("\n"));
    }
    parts.push(format!(
        "Check it with `debate verify --record {file}`, and read how it came about with `debate review {}`.",
        record.header.slug
    ));
    document::paragraphs(parts)
}

/// How `text` differs from `expected` in content. Wrapping, bullet style, emphasis and added fields are layout.
pub fn difference(text: &str, expected: &str) -> Option<String> {
    let (Ok((front, body)), Ok((expected_front, expected_body))) =
        (FrontMatter::split(text), FrontMatter::split(expected))
    else {
        return Some("its front matter cannot be read".to_owned());
    };
    let mut fields =
        expected_front.0.keys().map(String::as_str).chain(["consulted"]).filter(|name| *name != EDITABLE_FIELD);
    if let Some(name) = fields.find(|name| front.all(name) != expected_front.all(name)) {
        return Some(format!("`{name}` should be {}", violation::quoted(&expected_front.all(name).join(", "))));
    }
    let (found, wanted) = (content(body), content(expected_body));
    let at = (0..found.len().max(wanted.len())).find(|&at| found.get(at) != wanted.get(at))?;
    let around = |words: &[String]| {
        violation::quoted(&words.iter().skip(at.saturating_sub(3)).take(9).cloned().collect::<Vec<_>>().join(" "))
    };
    Some(format!("it reads {} where the debate has {}", around(&found), around(&wanted)))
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
            Event::Start(Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. }) => {
                words.extend(["<", &dest_url, &title, ">"])
            }
            Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) => words.push_str("~~"),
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
                    Event::Start(Tag::List(first)) => Some(format!("{BREAK}list{}", first.unwrap_or_default())),
                    Event::Start(Tag::Item | Tag::TableCell | Tag::TableRow) => Some(format!("{BREAK}|")),
                    Event::Start(Tag::BlockQuote(_)) => Some(format!("{BREAK}>")),
                    Event::End(TagEnd::List(_) | TagEnd::BlockQuote(_)) => Some(format!("{BREAK}end")),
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
            (format!("{table}| cron | x | |").as_str(), format!("{table}| cron | | x |").as_str()),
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
            assert!(difference(&SIGNED.replace(old, new), SIGNED).is_some(), "{new}");
        }
    }
}
