//! Relevance, by BM25 over word stems.

use std::collections::HashSet;

use rust_stemmers::Algorithm;
use unicode_segmentation::UnicodeSegmentation;

/// English words that are in most questions, and in no list of stop words.
const FILLER: [&str; 8] = [
    "use", "shall", "would", "could", "need", "want", "best", "way",
];
/// BM25's usual `k1` and `b`: how soon repeats of a word stop counting, and how much a document's length counts against it.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

pub struct Stemmer {
    english: rust_stemmers::Stemmer,
    stop_words: HashSet<&'static str>,
}

impl Stemmer {
    pub fn new() -> Self {
        Self {
            english: rust_stemmers::Stemmer::create(Algorithm::English),
            stop_words: stop_words::get("en").iter().copied().collect(),
        }
    }

    /// The stems of the words that carry meaning. A path or a name in snake case gives its parts.
    pub fn stems(&self, text: &str) -> Vec<String> {
        let spaced = deunicode::deunicode(text)
            .to_lowercase()
            .replace(['_', '.', ':'], " ");
        let words = spaced
            .unicode_words()
            .filter(|word| !self.stop_words.contains(word));
        let stems = words.map(|word| self.english.stem(word).into_owned());
        stems
            .filter(|stem| !FILLER.contains(&stem.as_str()))
            .collect()
    }
}

/// The place and the score of each document that has one of the stems, best first. Of equals, the earlier comes first.
///
/// A document is its stems, with spaces between.
pub fn rank(documents: &[&str], stems: &[String]) -> Vec<(usize, f32)> {
    let mut stems: Vec<&str> = stems.iter().map(String::as_str).collect();
    stems.sort_unstable();
    stems.dedup();
    let count_in = |document: &&str| {
        let (mut length, mut repeats) = (0.0, vec![0.0; stems.len()]);
        for word in document.split_whitespace() {
            length += 1.0;
            if let Ok(stem) = stems.binary_search(&word) {
                repeats[stem] += 1.0;
            }
        }
        (length, repeats)
    };
    let counts: Vec<(f32, Vec<f32>)> = documents.iter().map(count_in).collect();
    let total = counts.len() as f32;
    let usual_length = counts.iter().map(|(length, _)| length).sum::<f32>() / total;
    let rarity = |stem: usize| {
        let holders = counts
            .iter()
            .filter(|(_, repeats)| repeats[stem] > 0.0)
            .count() as f32;
        ((total - holders + 0.5) / (holders + 0.5)).ln_1p()
    };
    let rarities: Vec<f32> = (0..stems.len()).map(rarity).collect();
    let score = |(length, repeats): &(f32, Vec<f32>)| {
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / usual_length);
        let of_stem = |(repeats, rarity): (&f32, &f32)| {
            rarity * repeats * (SATURATION + 1.0) / (repeats + damping)
        };
        repeats.iter().zip(&rarities).map(of_stem).sum::<f32>()
    };
    let mut ranked: Vec<(usize, f32)> = counts
        .iter()
        .map(score)
        .enumerate()
        .filter(|(_, score)| *score > 0.0)
        .collect();
    ranked.sort_by(|one, other| other.1.total_cmp(&one.1));
    ranked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_word_and_a_short_document_rank_higher() {
        let query = Stemmer::new().stems("Should we use the Queues for exports?");
        assert_eq!(query, ["queue", "export"]);
        let ranked = rank(
            &["export cron host lock", "export", "lock", "queue lock", ""],
            &query,
        );
        assert_eq!(
            ranked.iter().map(|(place, _)| *place).collect::<Vec<_>>(),
            [3, 1, 0]
        );
        assert!(rank(&[""], &query).is_empty());
    }
}
