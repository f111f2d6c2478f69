//! Whether a record on disk says what the signed debate says.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::fields::Fields;
use super::page::{self, Dialect};
use crate::protocol::body;
use crate::protocol::frozen::markdown::Source;
use crate::protocol::frozen::text;

/// Room for added fields, and for a formatter that pads a table's columns.
const SLACK_BYTES: usize = 256 << 10;
const SHOWN_LINES: usize = 20;
const SHOWN_COLUMNS: usize = 200;
const DIFF_TIME: Duration = Duration::from_millis(200);

/// How a reader of `text` would see something else than `expected`. Wrapping and the choice of markers are layout.
pub fn difference(text: &str, expected: &str) -> Option<String> {
    // Parsing costs many times a text's size, so these two come first.
    if text == expected {
        return None;
    }
    if let Some(why) = unfit(text, expected) {
        return Some(why);
    }
    match (Fields::split(text), Fields::split(expected)) {
        (Ok((fields, body)), Ok((signed_fields, signed_body))) => fields
            .difference(&signed_fields)
            .or_else(|| body_difference(body, signed_body)),
        (Err(why), _) | (_, Err(why)) => Some(why),
    }
}

/// Why `text` is not even parsed.
pub fn unfit(text: &str, expected: &str) -> Option<String> {
    if text.len() > 2 * expected.len() + SLACK_BYTES {
        return Some(format!(
            "it has {} bytes, and the limit is twice the signed record's {} plus 256 KiB",
            text.len(),
            expected.len()
        ));
    }
    if let Some(at) = text.find(text::is_unprintable) {
        let line = body::line_at(text.as_bytes(), at);
        return Some(format!("line {line} has a control character"));
    }
    None
}

pub fn body_difference(text: &str, expected: &str) -> Option<String> {
    let (found, signed) = (Source::new(text), Source::new(expected));
    // `Source` escapes markers that lie too deep, and a viewer does not.
    if found.text().len() - text.len() > signed.text().len() - expected.len() {
        return Some("it nests lists or quotations more deeply".to_owned());
    }
    [Dialect::Plain, Dialect::Forge]
        .into_iter()
        .find_map(|dialect| {
            let (ours, theirs) = (page::read(&found, dialect), page::read(&signed, dialect));
            (ours != theirs).then(|| {
                page::reworded(&ours, &theirs).unwrap_or_else(|| changed_lines(text, expected))
            })
        })
        .or_else(|| page::added_out_of_sight(&found, &signed))
}

fn changed_lines(text: &str, expected: &str) -> String {
    let diff = TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_lines(expected, text);
    let mut shown = "these lines were signed (-), and these are in the file (+):".to_owned();
    let changes = diff
        .iter_all_changes()
        .filter(|change| change.tag() != ChangeTag::Equal);
    for (number, change) in changes.enumerate() {
        if number == SHOWN_LINES {
            return shown + "\n  …";
        }
        shown += &format!(
            "\n  {} {}",
            change.tag(),
            text::cut(change.value().trim_end(), SHOWN_COLUMNS)
        );
    }
    shown
}
