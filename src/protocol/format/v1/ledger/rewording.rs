//! Recognises a challenge that restates an earlier one in other words.

use std::collections::HashSet;

use crate::protocol::point::PointId;

/// Matching compares every pair, so only this many points of a post take part.
const COMPARED: usize = 16;
const COMPARED_CHARS: usize = 400;
const STEM_CHARS: usize = 4;
const LEAST_OVERLAP: f64 = 0.4;
const FILLER: &str = "a about again all an and any are as at be been but by can could do does for from had has have how i if \
    in into is it its my no not of on one or our point should so still than that the their then there this to too was we what \
    when which will with would yet you your";

/// The position among `earlier` of the point that a post's `index`th challenge restates.
pub fn best_match<'a>(
    text: &str,
    index: u32,
    earlier: impl Iterator<Item = (PointId, &'a str)>,
) -> Option<usize> {
    if index as usize > COMPARED {
        return None;
    }
    let score = |(id, words)| likeness(text, id, words);
    let scored = earlier
        .take(COMPARED)
        .map(score)
        .enumerate()
        .filter(|(_, score)| *score >= LEAST_OVERLAP);
    scored
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(position, _)| position)
}

/// From 0 to 1 by the words that they share, and 2 if `text` cites or repeats the point.
pub fn likeness(text: &str, id: PointId, earlier: &str) -> f64 {
    if earlier == text || PointId::at_start(text).is_some_and(|(cited, _)| cited == id) {
        return 2.0;
    }
    let (words, others) = (stems(text), stems(earlier));
    let shared = words.intersection(&others).count() as f64;
    // Measured against both texts, but so that a short restatement of a long point still counts.
    let (shorter, longer) = (words.len().min(others.len()), words.len().max(others.len()));
    2.0 * shared / (shorter + longer.min(2 * shorter)).max(1) as f64
}

fn stems(text: &str) -> HashSet<String> {
    let text = text
        .chars()
        .take(COMPARED_CHARS)
        .collect::<String>()
        .to_lowercase();
    let mut stems = HashSet::new();
    for word in text.split(|c: char| !c.is_alphanumeric()) {
        let chars: Vec<char> = word.chars().collect();
        if chars.iter().any(|c| ('\u{2e80}'..='\u{9fff}').contains(c)) {
            // Scripts without spaces are compared by pairs of characters.
            stems.extend(chars.windows(2).map(String::from_iter));
        } else if chars.len() > 1 && !FILLER.split(' ').any(|filler| filler == word) {
            stems.insert(
                word.trim_end_matches('s')
                    .chars()
                    .take(STEM_CHARS)
                    .collect(),
            );
        }
    }
    stems
}
