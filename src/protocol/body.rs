//! Bodies: what text may be one, how it is tidied on the way in, and how it is escaped.

use super::limits;
use super::violation::{Rule, Violation};

pub fn check(body: &str) -> Result<(), Violation> {
    Rule::Limit.require(body.len() <= limits::BODY_BYTES, || "the body is larger than the limit of 1 MiB")?;
    Rule::Format.require(!body.trim().is_empty(), || "the body is blank")?;
    match body.find(['\0', '\r']) {
        None => Ok(()),
        Some(at) => {
            Err(Rule::Format
                .broken(format!("line {} of the body has a NUL or CR character", line_at(body.as_bytes(), at))))
        }
    }
}

/// Bytes that are neither UTF-8 nor UTF-16 with a byte order mark.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not UTF-8")]
pub struct NotText {
    pub line: usize,
}

/// Decodes a file as editors save it, with LF for every line ending. Owned UTF-8 is not copied.
pub fn decode(bytes: impl Into<Vec<u8>>) -> Result<String, NotText> {
    let mut bytes = bytes.into();
    match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => bytes = decode_utf16(rest, u16::from_le_bytes)?.into_bytes(),
        [0xfe, 0xff, rest @ ..] => bytes = decode_utf16(rest, u16::from_be_bytes)?.into_bytes(),
        [0xef, 0xbb, 0xbf, ..] => drop(bytes.drain(..3)),
        _ => {}
    }
    if bytes.contains(&b'\r') {
        let mut previous = 0;
        bytes.retain_mut(|byte| {
            let follows_return = std::mem::replace(&mut previous, *byte) == b'\r';
            let is_kept = !follows_return || *byte != b'\n';
            if *byte == b'\r' {
                *byte = b'\n';
            }
            is_kept
        });
    }
    String::from_utf8(bytes)
        .map_err(|error| NotText { line: line_at(error.as_bytes(), error.utf8_error().valid_up_to()) })
}

/// A body as it enters the tool: decoded, and without trailing newlines.
pub fn tidy(bytes: &[u8]) -> Result<String, NotText> {
    let mut text = decode(bytes)?;
    text.truncate(text.trim_end_matches('\n').len());
    Ok(text)
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, NotText> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let mut text = String::new();
    let broken = |text: &str| NotText { line: line_at(text.as_bytes(), text.len()) };
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(decoded.map_err(|_| broken(&text))?);
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(broken(&text)) }
}

/// Counted from 1, whichever way the lines end.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    let ends_line = |&at: &usize| bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
    (0..offset).filter(ends_line).count() + 1
}

/// Whether the line matches `^<!--/?[A-Z]`.
pub fn looks_like_marker(line: &str) -> bool {
    line.strip_prefix("<!--")
        .is_some_and(|rest| rest.strip_prefix('/').unwrap_or(rest).starts_with(|c: char| c.is_ascii_uppercase()))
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
    line.strip_prefix('\\').filter(|rest| needs_backslash(rest)).unwrap_or(line)
}
