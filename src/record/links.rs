//! How a debate's header names a record's file, and how an old record and its successor link to each other.

use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::adr::{Adr, Page, StatusPlace};
use super::status::Meaning;
use super::{editable, naming, v1};
use crate::import::front_matter::FrontMatter;
use crate::protocol::Header;
use crate::protocol::frozen::lineage;
use crate::protocol::frozen::markdown::literal;
use crate::protocol::frozen::text::printable;

/// In the header's lists of debates, it starts a record's path. The frozen reader of those lists passes over it.
const FILE: &str = "file:";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// A record as an item of the header's `supersedes` or `recalls`.
pub fn header_item(path: &str) -> String {
    format!("{FILE}{}", utf8_percent_encode(path, ESCAPED))
}

/// The paths of the records that a debate is to replace. They are anyone's words: compare them, and open none.
pub fn superseded_files(header: &Header) -> Vec<String> {
    let items = header.extra(lineage::SUPERSEDES).unwrap_or_default();
    let paths = items.split(", ").filter_map(|item| item.strip_prefix(FILE));
    paths
        .map(|path| percent_decode_str(path).decode_utf8_lossy().into_owned())
        .collect()
}

/// A Markdown link in the file `from` to the file `to`. Both are paths from the project's root.
pub fn link(from: &str, to: &str) -> String {
    let [from, parts] = [from, to].map(|path| path.split('/').collect::<Vec<_>>());
    let folders = &from[..from.len() - 1];
    let shared = (folders.iter().zip(&parts)).take_while(|(one, other)| one == other);
    let shared = shared.count();
    let target = "../".repeat(folders.len() - shared) + &parts[shared..].join("/");
    let words = literal(&printable(naming::stem(to)));
    format!("[{words}]({})", utf8_percent_encode(&target, ESCAPED))
}

/// The path from the project's root that a link in the file `from` leads to.
pub fn resolve(from: &str, target: &str) -> String {
    let mut parts: Vec<&str> = from.split('/').collect();
    parts.pop();
    for part in target.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

/// A record in format 2 with this sentence in its Notes, which are not signed.
pub fn with_note(text: &str, sentence: &str) -> String {
    let plain = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let (_, notes) = editable::body_and_notes(&plain);
    if notes.contains(sentence) {
        return text.to_owned();
    }
    let heading = if notes.is_empty() { "## Notes\n\n" } else { "" };
    let added = format!("\n\n{heading}{sentence}\n").replace('\n', line_end(text));
    text.trim_end().to_owned() + &added
}

/// A record that `propose` wrote, with a `status` that retires it and a link to its successor. It still verifies.
pub fn signed_as_superseded(text: &str, status: &str, link: &str) -> String {
    let front = FrontMatter::split(text.trim_start_matches('\u{feff}'));
    if front.is_ok_and(|(front, _)| front.get("debate-record") == Some(v1::FORMAT)) {
        // It has no Notes, and any status passes.
        return editable::with_status(text, &format!("{status}: {link}"));
    }
    let marked = editable::with_status(text, status);
    with_note(&marked, &format!("Superseded by {link}."))
}

/// A hand-written record whose status, wherever it keeps that, is that `link` supersedes it. Its other bytes stay.
pub fn written_as_superseded(text: &str, link: &str) -> Result<String, String> {
    let start = text.len() - text.trim_start_matches('\u{feff}').trim_start().len();
    let (lead, page) = text.split_at(start);
    let retired = |page: &str| match Adr::read(page) {
        Ok(adr) => adr.is_some_and(|adr| adr.meaning == Meaning::Retired),
        Err(_) => false,
    };
    // An earlier successor stays named.
    let was_retired = retired(page);
    if was_retired && page.contains(link) {
        return Ok(text.to_owned());
    }
    let (status, end) = (format!("superseded by {link}"), line_end(text));
    let in_front_matter = || {
        let earlier = editable::status(page).filter(|old| was_retired && !old.is_empty());
        let status = earlier.map_or(status.clone(), |old| format!("{old}, {status}"));
        match super::adr::body(page).len() < page.len() {
            true => editable::with_status(page, &status),
            false => editable::with_status(&format!("---{end}---{end}{end}{page}"), &status),
        }
    };
    let replaced = |span: Range<usize>, words: &str| {
        Some(format!(
            "{}{words}{}",
            page.get(..span.start)?,
            page.get(span.end..)?
        ))
    };
    let marked = match Page::of(page)?.status_place() {
        StatusPlace::FrontMatter | StatusPlace::Nowhere => None,
        StatusPlace::Field(span) if was_retired => {
            replaced(span.end..span.end, &format!(", {status}"))
        }
        StatusPlace::Field(span) => value_in(page, span).and_then(|span| replaced(span, &status)),
        // As adr-tools does it: "Accepted" goes, and links to other records stay.
        StatusPlace::Section(heading, lines) => {
            let sentence = format!("Superseded by {link}");
            let is_bare =
                |words: &str| !words.contains(' ') && Meaning::of(words) < Meaning::Rejected;
            match lines
                .iter()
                .find(|line| is_bare(&line.words) && line.links.is_empty())
            {
                Some(line) => replaced(line.span.clone(), &sentence),
                None => {
                    let last = lines.last().map_or(heading.end, |line| line.span.end);
                    let rest = page.get(last..).and_then(|rest| rest.find(['\r', '\n']));
                    let at = rest.map_or(page.len(), |length| last + length);
                    replaced(at..at, &format!("{end}{end}{sentence}"))
                }
            }
        }
    };
    let marked = marked.filter(|page| retired(page));
    let marked = marked.unwrap_or_else(in_front_matter);
    match retired(&marked) {
        true => Ok(lead.to_owned() + &marked),
        false => Err("its status is written in a way that cannot be changed".to_owned()),
    }
}

/// Of `**Status:** accepted`, the last word. A table's cell is all value, and a badge has none to replace.
fn value_in(page: &str, span: Range<usize>) -> Option<Range<usize>> {
    let field = page.get(span.clone())?;
    let value = match field.split_once(':') {
        _ if field.starts_with(['!', '[']) => return None,
        Some((label, value)) if label.to_lowercase().contains("status") => value,
        _ => field,
    };
    let value = value.trim_start_matches(['*', '_', ' ', '\t']);
    Some(span.end - value.len()..span.end)
}

fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
