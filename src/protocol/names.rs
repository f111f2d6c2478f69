//! Names of speakers, slugs of debates, and the protocol's numbers.

use crate::protocol::Slug;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The human, as questions and answers address them. No seat or guest may take this name.
pub const USER: &str = "user";

const NAME_CHARS: usize = 32;
const SLUG_CHARS: usize = 60;
const SLUG_BYTES: usize = 200;

pub fn is_name(name: &str) -> bool {
    let plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    name != USER
        && name.len() <= NAME_CHARS
        && name.bytes().next().is_some_and(plain)
        && name
            .bytes()
            .all(|byte| plain(byte) || b"._-".contains(&byte))
}

/// The slug of a title, or `None` if it has no letter or digit.
pub fn slugify(title: &str) -> Option<Slug> {
    let lower = title.nfc().collect::<String>().to_lowercase();
    let mut slug = String::new();
    let mut in_word = false;
    let mut chars = 0;
    for c in lower.nfc() {
        // A mark belongs to its base, so an emoji's invisible selector goes with the emoji.
        let kept = if is_combining_mark(c) {
            in_word
        } else {
            c.is_alphanumeric()
        };
        if !kept && !in_word {
            continue;
        }
        in_word = kept;
        let c = if kept { c } else { '-' };
        if chars == SLUG_CHARS || slug.len() + c.len_utf8() > SLUG_BYTES {
            break;
        }
        slug.push(c);
        chars += 1;
    }
    let slug = slug.trim_end_matches('-');
    (!slug.is_empty()).then(|| Slug::new(slug))
}

pub fn is_slug(text: &str) -> bool {
    slugify(text).is_some_and(|slug| slug == *text)
}

/// A plain decimal: digits only, with no sign and no leading zero.
pub fn decimal(text: &str) -> Option<u32> {
    text.parse()
        .ok()
        .filter(|number: &u32| number.to_string() == text)
}

pub fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
