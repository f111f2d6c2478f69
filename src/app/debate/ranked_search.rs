//! Search by relevance: a block needs only one of the words, in any of its forms.

use super::folding::fold;
use super::search::{
    Hit, Hits, Search, hit_of, names_of, record_hit, record_names, records_of, searched, terms,
    texts_of, untouched_view,
};
use crate::app::App;
use crate::app::decisions::ranking::{self, Stemmer};
use crate::error::Result;
use crate::protocol::frozen::markdown;

impl Search<'_> {
    /// Best first. A quoted phrase must still be there as it is.
    pub fn run_ranked(self, app: &App) -> Result<Hits> {
        let (Search { query, limit }, stemmer) = (&self, Stemmer::new());
        let stems = stemmer.stems(query);
        // A query of stop words or signs alone can be found, though not weighed.
        if stems.is_empty() {
            return self.run(app);
        }
        let terms = terms(query);
        let phrases: Vec<&String> = terms.iter().filter(|term| term.contains(' ')).collect();
        let roots = roots(query, &stemmer);
        let mut found: Vec<(Hit, String)> = Vec::new();
        let root_in = |plain: &str| {
            let folded = fold(plain);
            let has_phrases = phrases.iter().all(|phrase| folded.contains(*phrase));
            roots
                .iter()
                .find(|root| has_phrases && folded.contains(*root))
        };
        let catalog = searched(app)?;
        for (row, position) in &catalog.debates {
            let lacks_all = |text: String| roots.iter().all(|root| !text.contains(root));
            if lacks_all(names_of(row)) && untouched_view(app, row).is_some_and(lacks_all) {
                continue;
            }
            let Some(history) = app.history_unless_damaged(&row.slug)? else {
                continue;
            };
            let title = (None, history.header.title.clone());
            let blocks = texts_of(&history).map(|(entry, text)| (Some(entry), text));
            for (entry, text) in blocks.chain([title]) {
                let plain = match entry {
                    Some(_) => markdown::plain(&text),
                    None => names_of(row),
                };
                if let Some(root) = root_in(&plain) {
                    let hit = hit_of(position, &history, entry, &text, root);
                    found.push((hit, stemmer.stems(&plain).join(" ")));
                }
            }
        }
        for (record, position, text) in records_of(&catalog) {
            let plain = format!("{} {}", record_names(record), markdown::plain(&text));
            if let Some(root) = root_in(&plain) {
                let hit = record_hit(record, position, &text, root);
                found.push((hit, stemmer.stems(&plain).join(" ")));
            }
        }
        let documents: Vec<&str> = found.iter().map(|(_, stems)| stems.as_str()).collect();
        let ranked = ranking::rank(&documents, &stems);
        let best = ranked.iter().take(*limit);
        Ok(Hits {
            hits: best.map(|(place, _)| found[*place].0.clone()).collect(),
            more: ranked.len() > *limit,
        })
    }
}

/// What each word of the query shares with its other forms, as folded text. The longest comes first.
fn roots(query: &str, stemmer: &Stemmer) -> Vec<String> {
    let root = |word: &str| {
        let stem = stemmer.stems(word).into_iter().next()?;
        // The stem of both "retry" and "retries" is "retri".
        let stem = stem.strip_suffix('i').unwrap_or(&stem);
        let word = fold(word);
        let shared = word
            .bytes()
            .zip(stem.bytes())
            .take_while(|(a, b)| a == b)
            .count();
        Some(match shared {
            0..3 => word,
            _ => word[..shared].to_owned(),
        })
    };
    let words = query.split(|c: char| !c.is_alphanumeric());
    let mut roots: Vec<String> = words.filter_map(root).collect();
    roots.sort_by_key(|root| std::cmp::Reverse(root.len()));
    roots
}
