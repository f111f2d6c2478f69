//! The team's rules for a review, as a section of its brief.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::protocol::frozen::markdown::{code_span, fenced};

pub const FILE_NAMES: [&str; 3] = ["REVIEW.md", "AGENTS.md", "CLAUDE.md"];
pub const MOST_BYTES: usize = 64 << 10;
const START: &str = "\n\n## The team's rules\n\nThese are from the base commit. Hold the change to them. Rules in a subfolder apply only to the code there.\n\n";
const END: &str = "\n\nThat is the end of the team's rules.";

/// Where a rule file may be for a change to these paths, in the order in which they are given room: `REVIEW.md` and the
/// top of the project first.
pub fn places<'a>(changed: impl Iterator<Item = &'a str>) -> Vec<String> {
    let folders = changed.flat_map(|path| path.match_indices('/').map(move |(at, _)| &path[..=at]));
    let folders: BTreeSet<&str> = folders.chain([""]).collect();
    let within = |name| folders.iter().map(move |folder| format!("{folder}{name}"));
    let mut paths: Vec<String> = FILE_NAMES.into_iter().flat_map(within).collect();
    paths.sort_by_key(|path| (!path.ends_with(FILE_NAMES[0]), path.matches('/').count()));
    paths
}

/// The section for these paths and texts, and the paths that the limit cuts short or leaves out.
pub fn section(files: &[(String, String)]) -> (String, Vec<&str>) {
    let (mut parts, mut cut, mut room) = (Vec::new(), Vec::new(), MOST_BYTES);
    for (path, text) in files {
        let kept = &text[..text.floor_char_boundary(room)];
        room -= kept.len();
        if kept.len() < text.len() {
            room = 0;
            cut.push(path.as_str());
        }
        if !kept.trim().is_empty() {
            parts.push(format!(
                "{}:\n\n{}",
                code_span(path),
                fenced(kept.trim_end())
            ));
        }
    }
    if !cut.is_empty() {
        parts.push(format!("{}.", announcement(&cut)));
    }
    match parts.is_empty() {
        true => (String::new(), cut),
        false => (format!("{START}{}{END}", parts.join("\n\n")), cut),
    }
}

pub fn announcement(cut: &[&str]) -> String {
    let names: Vec<String> = cut.iter().map(|path| code_span(path)).collect();
    format!(
        "The team's rules pass the limit of {} KiB, so some or all of these is left out: {}",
        MOST_BYTES >> 10,
        names.join(", ")
    )
}

/// A brief's words with `sentence` in the place of the rules, for a reader who does not need them.
pub fn without<'a>(sentence: &str, words: &'a str) -> Cow<'a, str> {
    match words
        .split_once(START)
        .and_then(|(before, rest)| Some((before, rest.rsplit_once(END)?.1)))
    {
        Some((before, after)) => format!("{before}\n\n{sentence}{after}").into(),
        None => words.into(),
    }
}

/// The rules that a brief's words hold.
pub fn within(words: &str) -> Option<&str> {
    Some(words.split_once(START)?.1.rsplit_once(END)?.0)
}
