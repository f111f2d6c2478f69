//! Other people's text, made fit to show.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Control characters, and those that reorder text, can act on a terminal or disguise what it shows.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() && c != '\n' && c != '\t'
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Replaces each unprintable character with a visible sign.
pub fn printable(text: &str) -> Cow<'_, str> {
    let sign = |c: char| match c {
        _ if !is_unprintable(c) => c,
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ => char::REPLACEMENT_CHARACTER,
    };
    if text.contains(is_unprintable) {
        Cow::Owned(text.chars().map(sign).collect())
    } else {
        Cow::Borrowed(text)
    }
}

/// Like [`printable`], with a space for each line break and tab.
pub fn printable_line(text: &str) -> Cow<'_, str> {
    match text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        true => Cow::Borrowed(text),
        false => Cow::Owned(printable(text).replace(['\n', '\t'], " ")),
    }
}

/// At most `columns` wide, cut between characters.
pub fn cut(text: &str, columns: usize) -> String {
    let (mut used, mut last_fit) = (0, 0);
    for (at, grapheme) in text.grapheme_indices(true) {
        if used < columns {
            last_fit = at;
        }
        used += grapheme.width().max(1);
        if used > columns {
            return format!("{}…", text[..last_fit].trim_end());
        }
    }
    text.to_owned()
}

/// `1 block`, `2 blocks`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A YAML string that no text can break out of.
pub fn yaml_string(value: &str) -> String {
    serde_json::Value::from(printable(value).replace(['\u{feff}', '\u{fffe}', '\u{ffff}'], ""))
        .to_string()
}
