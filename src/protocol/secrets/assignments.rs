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
    let is_in_a_name = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let mut at = 0;
    while let Some(skipped) = text[at..].bytes().position(is_in_a_name) {
        let rest = &text[at + skipped..];
        let (name, after) =
            rest.split_at(rest.bytes().take_while(|byte| is_in_a_name(*byte)).count());
        at += skipped + name.len();
        if !could_be_assigned(name, after) {
            continue;
        }
        let found = if after.starts_with("://") {
            password_in_url(after).map(|range| (range, "a password"))
        } else {
            let is_defined = text[..at - name.len()]
                .trim_end_matches([' ', '\t'])
                .ends_with("define");
            assigned_value(name, after, is_defined).map(|range| (range, "a key or token"))
        };
        if let Some((range, what)) = found {
            add(at + range.start..at + range.end, what);
            at += range.end;
        }
    }
}

/// A quick test that nearly every word of a text fails, so that the exact ones run on few.
fn could_be_assigned(name: &str, after: &str) -> bool {
    match after.as_bytes() {
        [b':', b'/', ..] => true,
        _ if name.len() < "key".len() => false,
        [b' ', next, ..] if next.is_ascii_alphanumeric() => {
            name == "Bearer" || after.starts_with(" string ")
        }
        _ => true,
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

/// Where the secret is in `after`, the text that follows `name`. `is_defined` is for C's `#define NAME "…"`.
fn assigned_value(name: &str, after: &str, is_defined: bool) -> Option<Range<usize>> {
    let near = &after[..after.floor_char_boundary(READ_AHEAD)];
    let (name, value, must_be_quoted) = if name == "Bearer" {
        ("token", near.strip_prefix(' ')?, false)
    } else if is_defined {
        (name, near.trim_start(), true)
    } else {
        let (operator, value) = after_operator(near)?;
        // A formatter moves a long string to the next line. Anything else there is a new statement.
        let below = value.trim_start_matches('\\').trim_start();
        let is_wrapped = value[..value.len() - below.len()].contains('\n');
        (
            name,
            if is_wrapped { below } else { value },
            is_wrapped || operator == ",",
        )
    };
    let opened = after_quote(value);
    let is_secret = match opened {
        Some(inside) => {
            let (content, rest) = inside.split_at(quoted_length(inside));
            let is_whole = rest.is_empty() || rest.starts_with(QUOTES);
            is_whole && content.len() >= SHORTEST_PASSWORD && Name::of(name)?.fits_quoted(content)
        }
        None => {
            let (content, rest) = value.split_at(bare_length(value));
            let is_plain = !must_be_quoted && !rest.starts_with(['(', '[', '!', '<']);
            // In a shell or a .env file, `DB_PASS=hunter2hunter2` has no quotes and is no variable's name.
            let is_in_env = after
                .strip_prefix('=')
                .is_some_and(|rest| rest.starts_with(content))
                && !name.contains(char::is_lowercase)
                && content.len() >= SHORTEST_PASSWORD
                && has_letter_and_digit(content)
                && matches!(Name::of(name), Some(Name::Password))
                && Name::Password.fits_quoted(content);
            is_plain
                && (is_in_env
                    || content.len() >= SHORTEST_KEY && Name::of(name)?.fits_bare(content))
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
    let rest = without_declared_type(unquoted).trim_start_matches([' ', '\t']);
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

/// What follows a name, without the type in Go's `token string = …` or the size in C's `token[32] = …`.
fn without_declared_type(text: &str) -> &str {
    let size = text
        .strip_prefix('[')
        .map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_'));
    size.and_then(|rest| rest.strip_prefix(']'))
        .or(text.strip_prefix(" string "))
        .unwrap_or(text)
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

/// An `=` belongs to the value only at its end, as base64's padding. Elsewhere another assignment starts there.
fn bare_length(text: &str) -> usize {
    let is_inside = |byte: &u8| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/' | b'+')
    };
    let length = text.bytes().take_while(is_inside).count();
    let padded = length
        + text[length..]
            .bytes()
            .take_while(|byte| *byte == b'=')
            .count();
    match text.as_bytes().get(padded) {
        Some(next) if is_inside(next) => length,
        _ => text[..padded].trim_end_matches('.').len(),
    }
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
