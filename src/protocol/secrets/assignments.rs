//! Secrets that are known by what they are assigned to: `API_KEY=…`, `'password' => '…'`, `Bearer …`, or a URL's user.
//!
//! A quoted value may be a secret. One with no quotes is, only if it looks random, since it is usually a name or a call.

use std::ops::Range;

use super::randomness::{letter_runs, looks_random};

const PASSWORD_WORDS: [&str; 5] = ["pass", "passphrase", "passwd", "password", "pwd"];
const SECRET_WORDS: [&str; 6] = [
    "apikey",
    "auth",
    "credential",
    "credentials",
    "secret",
    "token",
];
/// With one of these in its name, a value is no secret, however random it is.
const PUBLIC_WORDS: [&str; 14] = [
    "checksum",
    "commit",
    "digest",
    "file",
    "fingerprint",
    "hash",
    "id",
    "name",
    "path",
    "pub",
    "public",
    "sha",
    "url",
    "version",
];
/// The longer ones come first.
const OPERATORS: [&str; 8] = ["||=", ":=", "=>", "<-", "?=", "=", ":", ","];
const QUOTES: [char; 3] = ['"', '\'', '`'];
const SHORTEST_PASSWORD: usize = 8;
const SHORTEST_KEY: usize = 16;
const SHORTEST_UNNAMED_KEY: usize = 24;
/// Only so much is read after a name, so that a long line is not read again for each word in it.
const READ_AHEAD: usize = 200;

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq)]
enum Name {
    Password,
    Secret,
    /// It has the word `key`, which has many meanings.
    Key,
    /// An environment variable of any other name.
    Variable,
}

pub fn find(text: &str, add: &mut impl FnMut(Range<usize>, &'static str)) {
    let is_in_a_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let mut at = 0;
    while let Some(skipped) = text[at..].find(is_in_a_name) {
        let rest = &text[at + skipped..];
        let (name, after) = rest.split_at(rest.find(|c| !is_in_a_name(c)).unwrap_or(rest.len()));
        at += skipped + name.len();
        let found = if after.starts_with("://") {
            password_in_url(after).map(|range| (range, "a password"))
        } else {
            assigned_value(name, after).map(|range| (range, "a key or token"))
        };
        if let Some((range, what)) = found {
            add(at + range.start..at + range.end, what);
            at += range.end;
        }
    }
}

fn password_in_url(after_scheme: &str) -> Option<Range<usize>> {
    let url = &after_scheme["://".len()..];
    let authority = url.split(|c: char| c.is_whitespace() || c == '/').next()?;
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let is_placeholder = password.len() < 6
        || password.contains(['$', '<', '{', '*', '['])
        || password.eq_ignore_ascii_case("password");
    let start = "://".len() + user.len() + 1;
    (!is_placeholder).then_some(start..start + password.len())
}

/// Where the secret is in `after`, the text that follows `name`.
fn assigned_value(name: &str, after: &str) -> Option<Range<usize>> {
    let near = &after[..after.floor_char_boundary(READ_AHEAD)];
    let (kind, value, must_be_quoted) = if name == "Bearer" {
        (Name::Secret, near.strip_prefix(' ')?, false)
    } else {
        let (operator, value) = after_operator(near)?;
        (Name::of(name)?, value, operator == ",")
    };
    let opened = after_quote(value);
    let is_secret = match opened {
        Some(inside) => {
            let (content, rest) = inside.split_at(quoted_length(inside));
            let is_whole = rest.is_empty() || rest.starts_with(QUOTES);
            is_whole && kind.fits_quoted(content)
        }
        None => {
            let (content, rest) = value.split_at(bare_length(value));
            !must_be_quoted && !rest.starts_with(['(', '[', '!', '<']) && kind.fits_bare(content)
        }
    };
    if !is_secret {
        return None;
    }
    let start = near.len() - opened.unwrap_or(value).len();
    let length = match opened {
        Some(_) => quoted_length(&after[start..]),
        None => bare_length(&after[start..]),
    };
    Some(start..start + length)
}

/// The operator that follows a name, and what follows that. A type such as `: &str` may stand between the two.
fn after_operator(text: &str) -> Option<(&'static str, &str)> {
    let unquoted = text.trim_start_matches(['"', '\'', ']']);
    let rest = unquoted.trim_start_matches([' ', '\t']);
    let operator = OPERATORS
        .into_iter()
        .find(|operator| rest.starts_with(operator))?;
    let mut value = &rest[operator.len()..];
    // A comma assigns only after a quoted name, as in `define('KEY', '…')`.
    if value.starts_with(['=', ':']) || operator == "," && unquoted.len() == text.len() {
        return None;
    }
    let is_in_a_type = |c: char| c.is_ascii_alphanumeric() || " &[]<>?_".contains(c);
    if operator == ":"
        && let Some((type_name, assigned)) = value.split_once(" = ")
        && type_name.replace("&'", "").chars().all(is_in_a_type)
    {
        value = assigned;
    }
    Some((operator, value.trim_start_matches([' ', '\t'])))
}

/// What follows the opening quote of a string, which may have a prefix such as `b` or `@`.
fn after_quote(value: &str) -> Option<&str> {
    let unprefixed = value.trim_start_matches(['b', 'r', 'u', '@', '#', '\\']);
    let inside = unprefixed.trim_start_matches(QUOTES);
    (inside.len() < unprefixed.len() && value.len() - unprefixed.len() <= 2).then_some(inside)
}

fn quoted_length(text: &str) -> usize {
    let ends = |c: char| c.is_whitespace() || QUOTES.contains(&c);
    text.find(ends).unwrap_or(text.len())
}

fn bare_length(text: &str) -> usize {
    let ends = |c: char| !c.is_ascii_alphanumeric() && !"_-./+=".contains(c);
    text[..text.find(ends).unwrap_or(text.len())]
        .trim_end_matches('.')
        .len()
}

fn has_letter_and_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) && text.contains(char::is_alphabetic)
}

impl Name {
    fn of(name: &str) -> Option<Self> {
        let has = |words: &[&str]| {
            letter_runs(name).any(|run| words.iter().any(|word| run.eq_ignore_ascii_case(word)))
        };
        let is_variable = name.len() > 2 && !name.contains(char::is_lowercase);
        if has(&PUBLIC_WORDS) {
            None
        } else if has(&PASSWORD_WORDS) {
            Some(Name::Password)
        } else if has(&SECRET_WORDS) {
            Some(Name::Secret)
        } else if has(&["key"]) {
            Some(Name::Key)
        } else {
            is_variable.then_some(Name::Variable)
        }
    }

    fn fits_quoted(self, value: &str) -> bool {
        let is_code = value.starts_with(['$', '<', '%', '[', '{'])
            || ["${", "$(", "#{", "{{", "://"]
                .iter()
                .any(|sign| value.contains(sign));
        let has_mixed_run = || {
            let mut runs = value.split(['_', '-', '.', '/']);
            runs.any(|run| run.len() >= 12 && has_letter_and_digit(run))
        };
        !is_code
            && match self {
                Name::Password
                    if value.len() >= SHORTEST_PASSWORD && has_letter_and_digit(value) =>
                {
                    true
                }
                Name::Secret if value.len() >= SHORTEST_KEY && has_mixed_run() => true,
                _ => self.fits_bare(value),
            }
    }

    fn fits_bare(self, value: &str) -> bool {
        let has_both_cases =
            value.contains(char::is_lowercase) && value.contains(char::is_uppercase);
        let is_long_enough = match self {
            Name::Variable => value.len() >= SHORTEST_UNNAMED_KEY && has_both_cases,
            _ => value.len() >= SHORTEST_KEY,
        };
        // A name such as `self.cfg.api_key_v2` has no words to speak of, but no long part either.
        let has_long_part = value.split(['_', '.', '-']).any(|part| part.len() >= 12);
        let is_plain = value
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-./+=".contains(c));
        is_long_enough && has_long_part && is_plain && looks_random(value)
    }
}
