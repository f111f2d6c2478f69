//! Tells a real binary file from code that was made to look like one.

use super::lines;

/// A file with such an ending, or such a name, is meant to be text, whatever bytes were put into it.
const TEXT_NAMES: &str = "bash bat c cc cfg cjs clj cmake cmd conf cpp cs css cxx dart dockerfile env erl ex exs gemfile \
    gitattributes go gradle groovy h hpp hs htm html ini java js json jsx kt kts lua m makefile md mjs mk ml nix php \
    pl pm properties ps1 py r rakefile rb rs scala sh sql svelte swift tf toml ts tsx txt vue xml yaml yml zig zsh";
/// How much of a file git reads to tell whether it is binary.
pub const SNIFFED_BYTES: usize = 8000;

/// Stricter than git, for which one NUL is enough: a script with a NUL in a comment still runs.
pub fn is_binary(path: &str, content: &[u8]) -> bool {
    let start = &content[..content.len().min(SNIFFED_BYTES)];
    let is_odd =
        |byte: &&u8| !byte.is_ascii() || byte.is_ascii_control() && !byte.is_ascii_whitespace();
    let odd = start.iter().filter(is_odd).count();
    let is_utf_16 = lines::utf_16(&start[..start.len() & !1]).is_some();
    let looks_like_code =
        is_named_like_text(path) && odd * 3 < start.len() || start.starts_with(b"#!");
    start.contains(&0) && odd * 50 >= start.len() && !is_utf_16 && !looks_like_code
}

pub fn is_named_like_text(path: &str) -> bool {
    let ending = path.rsplit(['/', '.']).next().unwrap_or_default();
    TEXT_NAMES
        .split(' ')
        .any(|known| known.eq_ignore_ascii_case(ending))
}
