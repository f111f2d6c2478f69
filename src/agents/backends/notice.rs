//! Tells a reply from a failure that was printed in its place.

use serde_json::Value;

use super::error::{AgentError, AgentErrorKind};
use crate::prose::reply::move_line;

/// Some programs print their failure where the reply should be, and exit 0.
pub fn check_is_a_reply(reply: &str) -> Result<(), AgentError> {
    const STARTS: [&str; 8] = [
        "error:",
        "error ",
        "[error",
        "api error",
        "fatal:",
        "traceback (most recent",
        "{\"error\"",
        "{\"type\":\"error\"",
    ];
    let lower = reply.trim().to_lowercase();
    if lower.is_empty() {
        return Err(AgentError::new(
            AgentErrorKind::Empty,
            "the reply was empty",
        ));
    }
    let is_prose =
        lower.starts_with("error ") && !lower[6..].starts_with(|c: char| c.is_ascii_digit());
    let starts_as_error = !is_prose && STARTS.iter().any(|start| lower.starts_with(start));
    let is_notice = lower.len() < 500
        && lower.lines().count() <= 4
        && lower
            .split(['.', '!', ':', ',', '|', '·', '∙', '\n', '('])
            .any(is_limit_notice);
    // A reply that names its move is a turn, whatever it is about.
    let is_typed =
        || serde_json::from_str::<Value>(reply).is_ok_and(|value| value["move"].is_string());
    let first_line = reply.trim_start().lines().next().unwrap_or_default();
    if (starts_as_error || is_notice) && move_line(first_line).is_none() && !is_typed() {
        return Err(AgentError::from_message(reply));
    }
    Ok(())
}

/// A clause that only says that the account has run out. An argument about limits has more words around them.
fn is_limit_notice(clause: &str) -> bool {
    const OF_YOU: [&str; 6] = [
        "you've hit",
        "you have hit",
        "you've reached",
        "you have reached",
        "you have exhausted",
        "you exceeded",
    ];
    const STARTS: [&str; 10] = [
        "quota exceeded",
        "rate limit exceeded",
        "rate limit reached",
        "too many requests",
        "insufficient_quota",
        "resource_exhausted",
        "resource has been exhausted",
        "invalid api key",
        "please run /login",
        "not logged in",
    ];
    const ENDINGS: [&str; 7] = [
        "limit reached",
        "limit exceeded",
        "quota exceeded",
        "quota reached",
        "quota exhausted",
        "out of quota",
        "out of credits",
    ];
    let clause = clause.trim().replace('’', "'");
    let clause = clause
        .trim_start_matches("http")
        .trim_start_matches(|c: char| !c.is_alphabetic());
    OF_YOU.iter().any(|start| clause.starts_with(start))
        && ["limit", "quota", "capacity"]
            .iter()
            .any(|word| clause.contains(word))
        || STARTS.iter().any(|start| clause.starts_with(start))
        || clause.split(' ').count() <= 5 && ENDINGS.iter().any(|ending| clause.ends_with(ending))
        || clause.contains("credit balance is too low")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_in_place_of_a_reply_is_told_from_talk_about_failures() {
        for failure in [
            " \n",
            "Error: quota exceeded",
            "You've hit your usage limit. Try again at 5pm.",
            "API Error: 429 {}",
            "Error 503",
            "You’ve hit your weekly limit · resets Mon 9am",
            "Claude AI usage limit reached|1750000000",
            "429 Too Many Requests",
            "You have exhausted your daily quota on this model.",
            "Quota limit reached. Try again tomorrow.",
            "{\"error\": {}}",
        ] {
            assert!(check_is_a_reply(failure).is_err(), "{failure}");
        }
        for turn in [
            "Add a rate limit and a quota.",
            "Return 429 Too Many Requests when the bucket is empty.",
            "Error handling is the weak spot.",
            "MOVE: post\nReturn 429 Too Many Requests.",
            r#"{"move": "post", "text": "Answer them: too many requests."}"#,
        ] {
            assert!(check_is_a_reply(turn).is_ok(), "{turn}");
        }
    }
}
