//! Arguments as people and agents type them.

use std::ffi::OsString;
use std::time::Duration;

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};

/// No real argument can hold this, so it can mark one that is text although it starts with `-`.
pub const SHIELD: &str = "\0";

/// `- a list item` and `--- a rule` are texts. A flag has no white space before its `=`.
pub fn shield_texts(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut follows_message_flag = false;
    let shield = |argument: OsString| {
        let bytes = argument.as_encoded_bytes();
        let name = if bytes.starts_with(b"--") {
            bytes.split(|&byte| byte == b'=').next().unwrap_or(bytes)
        } else {
            bytes
        };
        let is_attached_message = bytes.starts_with(b"-m")
            && bytes.get(2).is_some_and(|byte| !byte.is_ascii_whitespace());
        let is_text = follows_message_flag
            || name.iter().any(u8::is_ascii_whitespace) && !is_attached_message
            || bytes.starts_with(b"---");
        follows_message_flag = !follows_message_flag && (bytes == b"-m" || bytes == b"--message");
        if is_text && bytes.starts_with(b"-") && bytes != b"-" {
            OsString::from_iter([SHIELD.into(), argument])
        } else {
            argument
        }
    };
    arguments.map(shield).collect()
}

/// A body's bytes, which need not be UTF-8 until they are checked.
#[derive(Debug, Clone)]
pub struct Bytes(pub Vec<u8>);

impl From<OsString> for Bytes {
    fn from(argument: OsString) -> Self {
        let bytes = argument.as_encoded_bytes();
        let unshielded = bytes.strip_prefix(SHIELD.as_bytes());
        Self(unshielded.unwrap_or(bytes).to_vec())
    }
}

pub fn text(argument: &str) -> Result<String, std::convert::Infallible> {
    Ok(argument.trim_start_matches(SHIELD).to_owned())
}

pub fn seconds(argument: &str) -> Result<Duration, String> {
    let expected = "expected a number of seconds";
    let seconds = argument.trim().parse().map_err(|_| expected)?;
    let duration = Duration::try_from_secs_f64(seconds).map_err(|_| expected)?;
    // Far enough to mean never, and near enough for any clock.
    Ok(duration.min(Duration::from_secs(1 << 30)))
}

/// A date, a time in RFC 3339, or so many hours, days or weeks ago.
pub fn past_time(argument: &str) -> Result<DateTime<Utc>, &'static str> {
    let typed = argument.trim().to_uppercase();
    let ago = |(unit, hours): (char, i64)| {
        let number: u32 = typed.strip_suffix(unit)?.parse().ok()?;
        Utc::now().checked_sub_signed(TimeDelta::try_hours(i64::from(number) * hours)?)
    };
    let midnight = |date: NaiveDate| date.and_time(NaiveTime::MIN).and_utc();
    (typed.parse().ok())
        .or_else(|| typed.parse().ok().map(midnight))
        .or_else(|| {
            [('H', 1), ('D', 24), ('W', 7 * 24)]
                .into_iter()
                .find_map(ago)
        })
        .ok_or("expected a date such as 2026-03-01, or a span such as 12h, 30d or 2w")
}

/// One of a fixed set of values, by its word.
pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [T; N],
    word: fn(T) -> &'static str,
) -> impl clap::builder::TypedValueParser<Value = T> {
    use clap::builder::TypedValueParser;
    let find = move |typed: String| {
        all.into_iter()
            .find(|value| word(*value) == typed)
            .unwrap_or(all[0])
    };
    clap::builder::PossibleValuesParser::new(all.map(word)).map(find)
}
