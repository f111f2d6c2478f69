//! Tokens in the formats of known providers. The `leakguard` crate keeps most of the formats.

use std::ops::Range;

use leakguard::Detector;
use leakguard::detectors as known;

const DETECTORS: [(&dyn Detector, &str); 10] = [
    (&known::AwsAccessKey, "an AWS key"),
    (&known::AzureConnectionString, "an Azure key"),
    (&known::DiscordToken, "a Discord token"),
    (&known::GitHubToken, "a GitHub token"),
    (&known::GoogleApiKey, "a Google key"),
    (&known::Jwt, "a JSON web token"),
    (&known::OpenAiKey, "an API key"),
    (&known::SlackToken, "a Slack token"),
    (&known::StripeKey, "a Stripe key"),
    (&known::TelegramToken, "a Telegram token"),
];

/// The formats that the crate lacks: how each starts, and how many characters follow at least.
const PREFIXES: [(&str, usize, &str); 6] = [
    ("glpat-", 20, "a GitLab token"),
    ("hf_", 30, "a Hugging Face token"),
    ("npm_", 36, "an npm token"),
    ("pypi-", 50, "a PyPI token"),
    ("xapp-", 20, "a Slack token"),
    ("ya29.", 30, "a Google token"),
];

/// Every format has a run of letters and digits that is this long.
const SHORTEST_RUN: usize = 12;

pub fn find(text: &str, add: &mut impl FnMut(Range<usize>, &'static str)) {
    // The detectors are shown one word at a time, so that no match can reach into the code beside it.
    let is_in_a_word = |byte: &u8| {
        byte.is_ascii_alphanumeric()
            || matches!(byte, b'_' | b'-' | b'.' | b':' | b'+' | b'/' | b'=' | b';')
    };
    let (mut start, mut matches) = (0, Vec::new());
    for piece in text.as_bytes().split(|byte| !is_in_a_word(byte)) {
        if could_be_a_token(piece) {
            let word = &text[start..start + piece.len()];
            let mut add_token = |range: Range<usize>, what| {
                let token = word[range.clone()].trim_end_matches('.');
                let is_public = token.starts_with("pk_");
                if could_be_a_token(token.as_bytes()) && !is_public {
                    add(start + range.start..start + range.start + token.len(), what);
                }
            };
            for (detector, what) in DETECTORS {
                detector.detect(word, &mut matches);
                for found in matches.drain(..) {
                    add_token(found.start..found.end, what);
                }
            }
            find_prefixed(word, &mut add_token);
        }
        start += piece.len() + 1;
    }
}

/// `sk-ecdsa-sha2-nistp256` starts like a token, but is a name.
fn could_be_a_token(word: &[u8]) -> bool {
    word.len() >= SHORTEST_RUN
        && word
            .split(|byte| !byte.is_ascii_alphanumeric())
            .any(|run| run.len() >= SHORTEST_RUN)
}

fn find_prefixed(word: &str, add: &mut impl FnMut(Range<usize>, &'static str)) {
    let mut start = 0;
    for part in word.split([':', '+', '/', '=', ';']) {
        let token = part.trim_start_matches(['.', '_', '-']);
        let end = start + part.len();
        for (prefix, least, what) in PREFIXES {
            if token
                .strip_prefix(prefix)
                .is_some_and(|tail| tail.len() >= least)
            {
                add(end - token.len()..end, what);
            }
        }
        start = end + 1;
    }
}
