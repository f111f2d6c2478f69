//! Finds keys and tokens in text, so that they stay out of prompts and out of a history that is permanent and shared.
//!
//! There are three searches: for the formats of known providers, for private keys, and for values that are assigned
//! to a name such as `password`. Each finds the secret value alone, so a redaction never hides the code around it.

mod assignments;
mod private_keys;
mod randomness;
mod tokens;

#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

pub const REDACTED: &str = "[redacted]";

#[derive(Debug, PartialEq, Eq)]
pub struct Secret {
    /// It lies within one line.
    pub range: Range<usize>,
    pub what: &'static str,
}

/// In order, and not overlapping.
pub fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    let mut add = |range, what| found.push(Secret { range, what });
    private_keys::find(text, &mut add);
    tokens::find(text, &mut add);
    assignments::find(text, &mut add);
    found.sort_by_key(|secret| secret.range.start);
    found.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(later.range.end);
        }
        overlaps
    });
    found
}

/// Every line keeps its number.
pub fn redact(text: &str) -> Cow<'_, str> {
    let (mut redacted, mut copied) = (String::new(), 0);
    for secret in find(text) {
        redacted.extend([&text[copied..secret.range.start], REDACTED]);
        copied = secret.range.end;
    }
    if copied == 0 {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(redacted + &text[copied..])
    }
}

/// Hides the password, or a token given as the user, of every URL in `text`.
pub fn without_passwords(text: &str) -> String {
    let mut pieces = text.split("://");
    let mut redacted = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_web = redacted.ends_with("http") || redacted.ends_with("https");
        redacted.push_str("://");
        let url = &piece[..piece.find(char::is_whitespace).unwrap_or(piece.len())];
        // A password may hold a `/` that should have been escaped, so the last `@` counts.
        let user_end = url.rfind('@').filter(|&at| {
            url[..at]
                .split('/')
                .next()
                .is_some_and(|start| start.contains(':') || start.len() == at)
        });
        match user_end.map(|at| (piece[..at].split_once(':'), &piece[at..])) {
            Some((Some((user, _)), rest)) if !is_web => redacted.extend([user, ":***", rest]),
            Some((_, rest)) if is_web => redacted.extend(["***", rest]),
            _ => redacted.push_str(piece),
        }
    }
    redacted
}
