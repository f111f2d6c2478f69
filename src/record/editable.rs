//! The parts of a format 2 record that are the team's own: its status, its added fields and its notes.

use pulldown_cmark::{Event, HeadingLevel, Tag, TagEnd};

use super::compare;
use super::fields::Fields;
use super::page::{self, Dialect};
use crate::import::front_matter::FrontMatter;
use crate::protocol::frozen::markdown::{Source, one_line};
use crate::protocol::rule_error::quoted;

const NOTES: &str = "Notes";
const NEW_NOTES: &str = "## Notes\n\nUnsigned. This section is the team's own to edit.\n";
/// These take a decision out of force, so they claim nothing that a signature must back.
const RETIRED: [&str; 3] = ["superseded", "deprecated", "rejected"];
/// In the notes, these could pass for a signed section, or change how one is shown.
const BARRED_TAGS: [&str; 5] = ["<h1", "<h2", "<style", "<script", "<link"];

/// The file for a record's signed part. What the team wrote into the `earlier` file is kept.
pub fn file(signed: &str, earlier: Option<&str>) -> String {
    let notes = earlier.and_then(|text| {
        let (_, body) = Fields::split(text).ok()?;
        Some(&body[notes_start(body)?..])
    });
    let mut text = format!("{signed}\n{}\n", notes.unwrap_or(NEW_NOTES).trim_end());
    let Some(earlier) = earlier else {
        return text;
    };
    let is_added = |field: &&str| {
        let name = name_of(field);
        // Format 1 had a title of its own.
        name != "title" && !fields(signed).iter().any(|ours| name_of(ours) == name)
    };
    let added: String = fields(earlier).into_iter().filter(is_added).collect();
    text = text.replacen("\n---\n", &format!("\n{added}---\n"), 1);
    match status(earlier).filter(|status| is_retired(status)) {
        Some(status) => with_status(&text, &status),
        None => text,
    }
}

/// What stands between the front matter and the Notes, and the Notes.
pub fn body_and_notes(text: &str) -> (&str, &str) {
    let body = Fields::split(text).map_or(text, |(_, body)| body);
    body.split_at(notes_start(body).unwrap_or(body.len()))
}

/// Each top-level field of the front matter, with all its lines.
fn fields(text: &str) -> Vec<&str> {
    let mut spans: Vec<std::ops::Range<usize>> = Vec::new();
    let mut lines = text.split_inclusive('\n');
    let mut at = match lines.next() {
        Some(first) if first.trim_start_matches('\u{feff}').trim_end() == "---" => first.len(),
        _ => return Vec::new(),
    };
    for line in lines.take_while(|line| line.trim_end() != "---") {
        let goes_on = line.starts_with([' ', '\t', '-', '[', ']', '\r', '\n']);
        match spans.last_mut() {
            Some(span) if goes_on => span.end += line.len(),
            _ => spans.push(at..at + line.len()),
        }
        at += line.len();
    }
    spans.into_iter().map(|span| &text[span]).collect()
}

fn name_of(field: &str) -> &str {
    let name = field.split(':').next().unwrap_or_default();
    name.trim().trim_matches(['"', '\''])
}

pub fn status(text: &str) -> Option<String> {
    let (front, _) = FrontMatter::split(text).ok()?;
    Some(one_line(&front.all("status").join(" ")))
}

fn is_retired(status: &str) -> bool {
    let first = status.split(' ').next().unwrap_or_default();
    RETIRED.iter().any(|word| word.eq_ignore_ascii_case(first))
}

/// A record of either format with another status. Every other byte stays, and so does the kind of line end.
pub fn with_status(text: &str, status: &str) -> String {
    let is_plain = status
        .chars()
        .all(|c| c.is_alphanumeric() || " ,-".contains(c));
    let value = match is_plain {
        true => status.to_owned(),
        false => crate::protocol::frozen::text::yaml_string(status),
    };
    let start = text.find('\n').map_or(0, |end| end + 1);
    let end = if text[..start].ends_with("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let (mut at, mut length) = (start, 0);
    for field in fields(text) {
        if name_of(field).eq_ignore_ascii_case("status") {
            length = field.len();
            break;
        }
        at += field.len();
    }
    format!(
        "{}status: {value}{end}{}",
        &text[..at],
        &text[at + length..]
    )
}

/// Where the heading of the notes starts. One within a quotation, a list or code is not it.
fn notes_start(body: &str) -> Option<usize> {
    let source = Source::new(body);
    let mut depth = 0;
    let mut events = source.events().into_offset_iter();
    let start = loop {
        match events.next()? {
            (Event::Start(tag), range) => {
                if depth == 0
                    && matches!(tag, Tag::Heading { level, .. } if level == HeadingLevel::H2)
                    && source.text()[range.clone()].trim_matches(['#', '-', ' ', '\t', '\n'])
                        == NOTES
                {
                    break range.start;
                }
                depth += 1;
            }
            (Event::End(_), _) => depth -= 1,
            _ => {}
        }
    };
    // `Source` may have put backslashes in, but no line.
    let line = source.text()[..start].matches('\n').count();
    Some(body.split_inclusive('\n').take(line).map(str::len).sum())
}

/// How a reader of `text` would take it to mean something else than `signed`. `is_approved` says that no review is
/// pending by now, whatever was at the time.
pub fn difference(text: &str, signed: &str, title: &str, is_approved: bool) -> Option<String> {
    if let Some(why) = compare::unfit(text, signed) {
        return Some(why);
    }
    let body = match Fields::split(text) {
        Ok((_, body)) => body,
        Err(why) => return Some(why),
    };
    let (before, notes) = body.split_at(notes_start(body).unwrap_or(body.len()));
    compare::difference(&text[..text.len() - notes.len()], signed)
        .or_else(|| false_field(text, signed, title, is_approved))
        .or_else(|| overreach(body, before, notes))
}

fn false_field(text: &str, signed: &str, title: &str, is_approved: bool) -> Option<String> {
    let front = FrontMatter::split(text).map(|(front, _)| front);
    if front.is_ok_and(|front| front.all("title").iter().any(|added| added != title)) {
        return Some(format!("`title` can only be {}", quoted(title)));
    }
    let (found, then) = (status(text).unwrap_or_default(), status(signed)?);
    match found.to_lowercase().as_str() {
        "proposed" => None,
        "accepted" if is_approved || then == "accepted" => None,
        "accepted" => Some("its status is `accepted`, and a review is still pending".to_owned()),
        _ if is_retired(&found) => None,
        _ => Some(format!(
            "its status is {}, and can be proposed, accepted, {}",
            quoted(&found),
            RETIRED.join(", ")
        )),
    }
}

fn overreach(body: &str, before: &str, notes: &str) -> Option<String> {
    let (whole, before, notes) = (Source::new(body), Source::new(before), Source::new(notes));
    let mut events = notes.events();
    events.find(|event| matches!(event, Event::End(TagEnd::Heading(_))))?;
    let passes_for_signed = |event: Event| match event {
        Event::Start(Tag::Heading { level, .. }) => level <= HeadingLevel::H2,
        Event::Html(html) | Event::InlineHtml(html) => {
            let html = html.to_lowercase();
            BARRED_TAGS.iter().any(|tag| html.contains(tag))
        }
        _ => false,
    };
    if events.any(passes_for_signed) {
        return Some(
            "its notes have a heading of level 1 or 2, a style or a script, which would not show as a note".to_owned(),
        );
    }
    let is_kept = |dialect| page::read(&whole, dialect).starts_with(&page::read(&before, dialect));
    (![Dialect::Plain, Dialect::Forge].into_iter().all(is_kept)).then(|| {
        "its notes define a link or a footnote that changes the text above them".to_owned()
    })
}
