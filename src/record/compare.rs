//! Whether a record on disk says what the signed debate says.

use super::fields::Fields;
use super::page::{self, Dialect};
use crate::protocol::body;
use crate::protocol::frozen::markdown::Source;
use crate::protocol::frozen::text;

/// Room for added fields, and for a formatter that pads a table's columns.
const SLACK_BYTES: usize = 256 << 10;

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
            page::difference(&page::read(&found, dialect), &page::read(&signed, dialect))
        })
        .or_else(|| page::added_out_of_sight(&found, &signed))
}
