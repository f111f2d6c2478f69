//! The data of a private key in PEM form, also where it is quoted, escaped or commented out.
//!
//! Only runs of base64 are taken, so code that is put between the two armour lines stays visible.

use std::ops::Range;

use super::randomness::looks_random;

const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";
/// A full line of a key has 64 or 70 characters. A run this long is data, whatever it looks like.
const SURELY_DATA: usize = 60;
const SHORTEST_LINE: usize = 20;

pub fn find(text: &str, add: &mut impl FnMut(Range<usize>, &'static str)) {
    for (at, _) in text.match_indices(BEGIN) {
        let rest = &text[at + BEGIN.len()..];
        let rest = &rest[..rest.find(BEGIN).unwrap_or(rest.len())];
        let Some((label, content)) = rest.split_once("-----") else {
            continue;
        };
        if !label.contains("PRIVATE KEY") || label.contains('\n') {
            continue;
        }
        let start = at + BEGIN.len() + label.len() + "-----".len();
        let end = content.find(END).or_else(|| content.find("\n\n"));
        for run in data_in(&content[..end.unwrap_or(content.len())]) {
            add(start + run.start..start + run.end, "a private key");
        }
    }
}

fn data_in(content: &str) -> Vec<Range<usize>> {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let (mut runs, mut at) = (Vec::new(), 0);
    for piece in content.split_inclusive(|c| !is_base64(c)) {
        let mut run = at..at + piece.trim_end_matches(|c| !is_base64(c)).len();
        at += piece.len();
        // In a string, `\n` separates the lines.
        if content[..run.start].ends_with('\\') && content[run.clone()].starts_with(['n', 'r']) {
            run.start += 1;
        }
        if content[run.clone()].contains(|c: char| c.is_ascii_alphanumeric()) {
            runs.push(run);
        }
    }
    let is_called = |run: &Range<usize>| content[run.end..].starts_with('(');
    let is_data = |run: &Range<usize>| {
        let text = &content[run.clone()];
        let has_digit = text.contains(|c: char| c.is_ascii_digit());
        let is_like_data = text.len() >= SURELY_DATA || has_digit || looks_random(text);
        text.len() >= SHORTEST_LINE && is_like_data && !is_called(run)
    };
    // The last line may be short, and is known by the full one before it.
    let is_an_end = |run: &Range<usize>| {
        let text = &content[run.clone()];
        text.len().is_multiple_of(4)
            && (text.ends_with('=') || looks_random(text))
            && !is_called(run)
    };
    let short_end = match &runs[..] {
        [.., full, last] if is_data(full) && !is_data(last) && is_an_end(last) => {
            Some(last.clone())
        }
        _ => None,
    };
    runs.retain(is_data);
    runs.extend(short_end);
    runs
}
