//! The form in which search compares texts.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

/// Case-folded and decomposed. Runs of ASCII, which most text is, take a fast path.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    let mut rest = text;
    while !rest.is_empty() {
        let (ascii, after) = split_before(rest, |byte| !byte.is_ascii());
        let (other, after) = split_before(after, |byte| byte.is_ascii());
        folded.push_str(ascii);
        // Turkish İ folds to i and a dot, which nobody types.
        folded.extend(
            with_plain_signs(other)
                .replace('İ', "i")
                .nfkd()
                .default_case_fold()
                .nfkd(),
        );
        rest = after;
    }
    folded.make_ascii_lowercase();
    folded
}

/// Phones and models write typographic signs where a keyboard gives plain ones.
pub fn with_plain_signs(text: &str) -> String {
    let plain = |sign| match sign {
        '‘' | '’' | 'ʼ' => '\'',
        '“' | '”' | '„' => '"',
        '\u{2010}'..='\u{2014}' => '-',
        other => other,
    };
    text.chars().map(plain).collect()
}

fn split_before(text: &str, is_end: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(is_end).unwrap_or(text.len()))
}
