//! Relevance, by BM25 over word stems.

use bm25::{DefaultTokenizer, EmbedderBuilder, Scorer, Tokenizer};

/// English words that are in most questions, and in no list of stop words.
const FILLER: [&str; 8] = [
    "use", "shall", "would", "could", "need", "want", "best", "way",
];

pub struct Stemmer(DefaultTokenizer);

impl Stemmer {
    pub fn new() -> Self {
        Self(DefaultTokenizer::default())
    }

    /// The stems of the words that carry meaning. A path or a name in snake case gives its parts.
    pub fn stems(&self, text: &str) -> Vec<String> {
        let spaced = text.replace(['_', '.', ':'], " ");
        let mut stems = self.0.tokenize(&spaced);
        stems.retain(|stem| !FILLER.contains(&stem.as_str()));
        stems
    }
}

/// For texts that are stems already, with spaces between.
#[derive(Default)]
struct Spaced;

impl Tokenizer for Spaced {
    fn tokenize(&self, stems: &str) -> Vec<String> {
        stems.split_whitespace().map(str::to_owned).collect()
    }
}

/// The place and the score of each document that has one of the stems, best first. Of equals, the earlier comes first.
pub fn rank(documents: &[&str], stems: &[String]) -> Vec<(usize, f32)> {
    let lengths = documents.iter().map(|text| text.split(' ').count());
    let usual_length = lengths.sum::<usize>() as f32 / documents.len().max(1) as f32;
    let embedder = EmbedderBuilder::<u64, Spaced>::with_avgdl(usual_length.max(1.0)).build();
    let mut stems = stems.to_vec();
    stems.sort_unstable();
    stems.dedup();
    let query = embedder.embed(&stems.join(" "));
    let mut scorer = Scorer::<usize, u64>::new();
    for (place, text) in documents.iter().enumerate() {
        let mut weights = embedder.embed(text);
        // No other term can add to a score, and indexing them would be most of the work.
        weights
            .0
            .retain(|term| query.indices().any(|wanted| *wanted == term.index));
        scorer.upsert(&place, weights);
    }
    let matches = scorer.matches(&query).into_iter();
    let mut ranked: Vec<(usize, f32)> = matches.map(|found| (found.id, found.score)).collect();
    ranked.sort_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
    ranked
}
