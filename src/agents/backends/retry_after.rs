//! How long a server asks to be left alone, from its header or from a program's words.

use std::time::Duration;

use chrono::{DateTime, Utc};

const PHRASES: [&str; 4] = ["retry-after:", "retry after", "retry in", "try again in"];

/// `Retry-After` holds seconds, or a date.
pub fn in_header(value: &str, now: DateTime<Utc>) -> Option<Duration> {
    if let Ok(seconds) = value.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = DateTime::parse_from_rfc2822(value).ok()?;
    let seconds = date.timestamp() - now.timestamp();
    Some(Duration::from_secs(seconds.try_into().ok()?))
}

/// A program shows no headers, but passes on words such as "Please retry in 34.5s".
pub fn in_words(complaint: &str) -> Option<Duration> {
    let lower = complaint.to_lowercase();
    PHRASES
        .iter()
        .filter_map(|phrase| span(lower.split_once(phrase)?.1))
        .max()
}

/// The time that `text` starts with: `20`, `250ms`, `2 minutes` or `1m30s`.
pub fn span(mut text: &str) -> Option<Duration> {
    let mut total = None;
    while let Some((seconds, rest)) = part(text) {
        *total.get_or_insert(0.0) += seconds;
        text = rest;
    }
    Duration::try_from_secs_f64(total?).ok()
}

/// One number with its unit, in seconds, and the text after it.
fn part(text: &str) -> Option<(f64, &str)> {
    let (number, rest) = split_while(text, |c| c.is_ascii_digit() || c == '.');
    let (unit, rest) = split_while(rest, |c| c.is_ascii_alphabetic());
    let number: f64 = number.trim_end_matches('.').parse().ok()?;
    let seconds = match unit {
        "ms" | "milliseconds" => number / 1000.0,
        "" | "s" | "sec" | "second" | "seconds" => number,
        "m" | "min" | "minute" | "minutes" => number * 60.0,
        "h" | "hour" | "hours" => number * 3600.0,
        _ => return None,
    };
    Some((seconds, rest))
}

fn split_while(text: &str, holds: fn(char) -> bool) -> (&str, &str) {
    let text = text.trim_start_matches(' ');
    text.split_at(text.find(|c| !holds(c)).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_gives_seconds_or_a_date() {
        let now = "2026-10-21T07:28:00Z".parse().unwrap();
        for (value, seconds) in [
            ("120", Some(120.0)),
            ("0.5", Some(0.5)),
            ("Wed, 21 Oct 2026 07:28:30 GMT", Some(30.0)),
            ("Wed, 21 Oct 2026 07:27:00 GMT", None),
            ("-1", None),
            ("inf", None),
            ("soon", None),
        ] {
            let wait = in_header(value, now).map(|wait| wait.as_secs_f64());
            assert_eq!(wait, seconds, "{value}");
        }
    }

    #[test]
    fn words_give_a_time_in_any_unit() {
        for (complaint, seconds) in [
            ("Please retry in 34.5s.", Some(34.5)),
            ("Please try again in 250ms. Visit us.", Some(0.25)),
            ("Try again in 1m30s", Some(90.0)),
            ("Please retry after 20 seconds.", Some(20.0)),
            ("Retry-After: 7\r\nServer: x", Some(7.0)),
            ("Try again in a moment.", None),
            ("Retry after 3 attempts failed", None),
        ] {
            let wait = in_words(complaint).map(|wait| wait.as_secs_f64());
            assert_eq!(wait, seconds, "{complaint}");
        }
    }
}
