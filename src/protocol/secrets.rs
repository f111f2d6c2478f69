//! Finds keys and tokens in text, so that they stay out of prompts and out of a history that is permanent and shared.

use std::borrow::Cow;
use std::ops::Range;

/// How well-known tokens start, and how many characters at least follow.
const PREFIXES: [(&str, usize, &str); 22] = [
    ("sk-", 20, "an API key"),
    ("sk_live_", 16, "a Stripe key"),
    ("rk_live_", 16, "a Stripe key"),
    ("ghp_", 30, "a GitHub token"),
    ("gho_", 30, "a GitHub token"),
    ("ghu_", 30, "a GitHub token"),
    ("ghs_", 30, "a GitHub token"),
    ("ghr_", 30, "a GitHub token"),
    ("github_pat_", 30, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("xoxb-", 20, "a Slack token"),
    ("xoxp-", 20, "a Slack token"),
    ("xoxa-", 20, "a Slack token"),
    ("xapp-", 20, "a Slack token"),
    ("AKIA", 16, "an AWS key"),
    ("ASIA", 16, "an AWS key"),
    ("AIza", 35, "a Google key"),
    ("ya29.", 30, "a Google token"),
    ("npm_", 36, "an npm token"),
    ("pypi-", 50, "a PyPI token"),
    ("hf_", 30, "a Hugging Face token"),
    ("eyJ", 40, "a JSON web token"),
];
const SECRET_NAMES: [&str; 8] = [
    "api_key",
    "api-key",
    "apikey",
    "secret",
    "secret_key",
    "access_key",
    "token",
    "password",
];
pub const REDACTED: &str = "[redacted]";
const JUDGED_BYTES: usize = 100;
const LEAST_VALUE_CHARS: usize = 16;

#[derive(Debug, PartialEq, Eq)]
pub struct Secret {
    pub range: Range<usize>,
    pub what: &'static str,
}

/// In order, and not overlapping.
pub fn find(text: &str) -> Vec<Secret> {
    let is_token_char = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(skipped) = text[at..].find(is_token_char) {
        let rest = &text[at + skipped..];
        let start = at + skipped;
        let (word, after) = rest.split_at(rest.find(|c| !is_token_char(c)).unwrap_or(rest.len()));
        let secret = private_key(rest)
            .or_else(|| known_token(word))
            .or_else(|| value_after(word, after));
        at = start
            + secret
                .as_ref()
                .map_or(word.len(), |secret| secret.range.end);
        found.extend(secret.map(|Secret { range, what }| Secret {
            range: start + range.start..start + range.end,
            what,
        }));
    }
    found
}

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

fn private_key(text: &str) -> Option<Secret> {
    let label = text.strip_prefix("-----BEGIN ")?;
    let (label, content) = label.split_at(label[..label.floor_char_boundary(60)].find("-----")?);
    let starts_with_data = content
        .get(5..content.floor_char_boundary(300))
        .is_some_and(|start| {
            start
                .split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c))
                .any(|run| run.len() >= 20)
        });
    if !label.contains("PRIVATE KEY") || !starts_with_data {
        return None;
    }
    let up_to_next = content.find("-----BEGIN ").unwrap_or(content.len());
    let (start, content) = (text.len() - content.len(), &content[..up_to_next]);
    let end = content
        .find("-----END ")
        .and_then(|end| Some(end + 9 + content[end + 9..].find("-----")? + 5));
    let length = end
        .or_else(|| content.find("\n\n"))
        .unwrap_or(content.len());
    Some(Secret {
        range: 0..start + length,
        what: "a private key",
    })
}

fn known_token(word: &str) -> Option<Secret> {
    let token = word.trim_matches(['.', '_', '-']);
    let start = word.len() - word.trim_start_matches(['.', '_', '-']).len();
    let (prefix, _, what) = PREFIXES.iter().find(|(prefix, least, _)| {
        token.starts_with(prefix) && token.len() >= prefix.len() + least
    })?;
    let tail = &token[prefix.len()..];
    // `sk-ecdsa-sha2-nistp256` and `hf_hub_download_and_cache_helper` are names, not tokens.
    let is_name = tail.split(['-', '_', '.']).all(|part| part.len() < 12);
    let fits = match *prefix {
        "eyJ" => tail.matches('.').count() == 2,
        "AKIA" | "ASIA" => tail.len() == 16 && !tail.contains(char::is_lowercase),
        _ => !is_name,
    };
    fits.then_some(Secret {
        range: start..start + token.len(),
        what,
    })
}

/// `API_KEY=...`, `"password": "..."`, `Bearer ...`, or the password in a URL.
fn value_after(word: &str, after: &str) -> Option<Secret> {
    let offset = |rest: &str| word.len() + after.len() - rest.len();
    if let Some(url) = after.strip_prefix("://") {
        let authority = &url[..url
            .find(|c: char| c.is_whitespace() || c == '/')
            .unwrap_or(url.len())];
        let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
        let is_placeholder = password.len() < 6
            || password.contains(['$', '<', '{', '*', '['])
            || password.eq_ignore_ascii_case("password");
        let start = offset(url) + user.len() + 1;
        return (!is_placeholder).then_some(Secret {
            range: start..start + password.len(),
            what: "a password",
        });
    }
    let ends_with = |name: &&str| {
        word.len()
            .checked_sub(name.len())
            .is_some_and(|at| word[at..].eq_ignore_ascii_case(name))
    };
    let value = match word {
        "Bearer" => after.strip_prefix(' ')?,
        _ if SECRET_NAMES.iter().any(ends_with) => after
            .trim_start_matches(['"', '\'', ' '])
            .strip_prefix(['=', ':'])?
            .trim_start_matches(['"', '\'', ' ']),
        _ => return None,
    };
    let run = |text: &str| {
        text.find(|c: char| !c.is_ascii_alphanumeric() && !"_-./+=".contains(c))
            .unwrap_or(text.len())
    };
    // Only the start is judged, so that a long run is not read again for each word in it.
    let length = run(&value[..value.floor_char_boundary(JUDGED_BYTES)]);
    let looks_random = |part: &str| {
        part.len() >= 12
            && part.contains(|c: char| c.is_ascii_digit())
            && part.contains(char::is_alphabetic)
    };
    let is_secret =
        length >= LEAST_VALUE_CHARS && value[..length].split(['_', '-', '.']).any(looks_random);
    is_secret.then(|| Secret {
        range: offset(value)..offset(value) + run(value),
        what: "a key or token",
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_tokens_are_redacted() {
        let random = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
        for (text, expected) in [
            (format!("use `sk-ant-api03-{random}`."), "use `[redacted]`."),
            (format!("ghp_{random}."), "[redacted]."),
            (
                format!("export DB_PASSWORD=\"{random}\" now"),
                "export DB_PASSWORD=\"[redacted]\" now",
            ),
            (
                format!("Authorization: Bearer {random}"),
                "Authorization: Bearer [redacted]",
            ),
            (
                format!("postgres://app:{random}@db/x"),
                "postgres://app:[redacted]@db/x",
            ),
            (format!("id AKIA{}", "ABCDEFGH12345678"), "id [redacted]"),
            (format!("eyJ{random}.{random}.{random}"), "[redacted]"),
            (
                format!(
                    "a\n-----BEGIN RSA {0}-----\n{random}\n-----END RSA {0}-----\nb",
                    "PRIVATE KEY"
                ),
                "a\n[redacted]\nb",
            ),
        ] {
            assert_eq!(redact(&text), expected);
        }
    }

    #[test]
    fn talk_about_keys_is_left_alone() {
        for text in [
            "The token: bucket_refill_per_second_v2 is a secret = no.",
            "sk-ecdsa-sha2-nistp256@openssh.com and task-1234567890abcdefghijklmnop",
            "postgres://user:password@host and https://host:8080/a@b",
            "A file that starts with -----BEGIN PRIVATE KEY----- is a key.",
            "commit 5f0c1e9a7b3d4c26a8e1f04b9d7c3a525f0c1e9a, 密钥 token：无",
        ] {
            assert_eq!(find(text), [], "{text}");
        }
    }

    #[test]
    fn secrets_are_hidden_and_plain_urls_are_not() {
        for (text, expected) in [
            ("https://bob:s3cret@host/r.git", "https://***@host/r.git"),
            ("https://ghp_token@host/r.git", "https://***@host/r.git"),
            ("https://token:x-oauth-basic@host/r", "https://***@host/r"),
            (
                "at 'http://a:p@ss/w@host/r' twice http://b:c@d",
                "at 'http://***@host/r' twice http://***@d",
            ),
            ("ssh://git:pw@host/r", "ssh://git:***@host/r"),
            ("ssh://git@host:22/r", "ssh://git@host:22/r"),
            ("https://host/a@b", "https://host/a@b"),
            ("git@host:r.git", "git@host:r.git"),
        ] {
            assert_eq!(without_passwords(text), expected);
        }
    }
}
