//! Tells a value that a machine made up from a name that a person wrote.

/// Shorter runs of letters occur in random text too often to count as words.
const SHORTEST_WORD: usize = 4;

/// Less than half of it is made of words, as `parseOAuth2Response` and `refill_per_second_v2` are.
pub fn looks_random(value: &str) -> bool {
    let characters = value.bytes().filter(u8::is_ascii_alphanumeric).count();
    let in_words: usize = letter_runs(value)
        .filter(|run| is_a_word(run))
        .map(str::len)
        .sum();
    2 * in_words < characters
}

/// The runs of letters, split where a capital starts a word: `parse`, `O`, `Auth`, `Response`.
pub fn letter_runs(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let capitals = rest.bytes().take_while(u8::is_ascii_uppercase).count();
        let small = rest[capitals..]
            .bytes()
            .take_while(u8::is_ascii_lowercase)
            .count();
        let length = if capitals > 1 && small > 0 {
            capitals - 1
        } else {
            capitals + small
        };
        let (run, after) = rest.split_at(length);
        rest = after;
        (length > 0).then_some(run)
    })
}

fn is_a_word(run: &str) -> bool {
    let is_vowel = |c: char| "aeiouyAEIOUY".contains(c);
    let is_hex = run.bytes().all(|byte| byte.is_ascii_hexdigit());
    run.len() >= SHORTEST_WORD
        && !is_hex
        && run.contains(is_vowel)
        && run.split(is_vowel).all(|consonants| consonants.len() <= 4)
}
