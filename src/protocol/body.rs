//! Bodies: what text may be one, how it is tidied on the way in, and how it is escaped.

use std::borrow::Cow;

use super::rule_error::{Rule, RuleError};

pub fn check(body: &str, most_bytes: usize) -> Result<(), RuleError> {
    Rule::Limit.require(body.len() <= most_bytes, || {
        format!(
            "the body is larger than the limit of {} MiB",
            most_bytes >> 20
        )
    })?;
    Rule::Format.require(!body.trim().is_empty(), || "the body is blank")?;
    match body.find(['\0', '\r']) {
        None => Ok(()),
        Some(at) => Err(Rule::Format.broken(format!(
            "line {} of the body has a NUL or CR character",
            line_at(body.as_bytes(), at)
        ))),
    }
}

/// Bytes that are neither UTF-8 nor UTF-16 with a byte order mark.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not UTF-8")]
pub struct NotText {
    pub line: usize,
}

/// Decodes a file as editors save it, with LF for every line ending.
pub fn decode(bytes: impl Into<Vec<u8>>) -> Result<String, NotText> {
    let bytes = bytes.into();
    let (text, _, is_broken) = encoding_rs::UTF_8.decode(&bytes);
    if is_broken {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        return Err(NotText {
            line: line_at(text.as_bytes(), at),
        });
    }
    if text.contains('\r') {
        return Ok(text.replace("\r\n", "\n").replace('\r', "\n"));
    }
    // A transcript can be large, so one that needed no change is not copied.
    if matches!(text, Cow::Borrowed(text) if text.len() == bytes.len()) {
        return Ok(String::from_utf8(bytes).expect("it was just read as UTF-8"));
    }
    Ok(text.into_owned())
}

/// A body as it enters the tool: decoded, and without trailing newlines.
pub fn tidy(bytes: &[u8]) -> Result<String, NotText> {
    let mut text = decode(bytes)?;
    text.truncate(text.trim_end_matches('\n').len());
    Ok(text)
}

/// Counted from 1, whichever way the lines end.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    let ends_line =
        |&at: &usize| bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
    (0..offset).filter(ends_line).count() + 1
}

/// Whether the line matches `^<!--/?[A-Z]`.
pub fn looks_like_marker(line: &str) -> bool {
    line.strip_prefix("<!--").is_some_and(|rest| {
        rest.strip_prefix('/')
            .unwrap_or(rest)
            .starts_with(|c: char| c.is_ascii_uppercase())
    })
}

fn needs_backslash(line: &str) -> bool {
    looks_like_marker(line.trim_start_matches('\\'))
}

/// Appends the stored form of `body`, each line ending in LF.
pub fn escape_into(stored: &mut String, body: &str) {
    for line in body.split('\n') {
        if needs_backslash(line) {
            stored.push('\\');
        }
        stored.push_str(line);
        stored.push('\n');
    }
}

pub fn unescape_line(line: &str) -> &str {
    line.strip_prefix('\\')
        .filter(|rest| needs_backslash(rest))
        .unwrap_or(line)
}
