//! The parts of a change that the seats were not shown, and which of them keep the gate from passing.
//!
//! They are written into the diff, so they are signed with it. A file that the diff names has a line in the place of
//! its hunks. Any other has a line before the first file.

use schemars::JsonSchema;
use serde::Serialize;
use strum::{EnumString, IntoStaticStr};

use super::binary;
use super::diff::{self, FileDiff};

const LISTED: &str = "Not shown: ";
/// More paths than this, for one reason, are only counted.
const MOST_LISTED: usize = 200;

/// The words of each are stored in diffs, so they must not change.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    JsonSchema,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    #[strum(serialize = "not tracked by git")]
    Untracked,
    #[strum(serialize = "a submodule, whose own changes are not shown")]
    Submodule,
    #[strum(serialize = "binary data where text is expected")]
    Unreadable,
    /// Only version 0.1 let a new file leave itself out.
    #[strum(serialize = "a new file that says it is generated")]
    SelfMarked,
    #[strum(serialize = "a lock file")]
    Lock,
    #[strum(serialize = "a binary file")]
    Binary,
    #[strum(serialize = "generated, by the base commit's marks")]
    Generated,
    #[strum(serialize = "vendored, by the base commit's marks")]
    Vendored,
    #[strum(serialize = "excluded by the base commit's debate.toml")]
    Excluded,
    #[strum(serialize = "outside the paths that were asked for")]
    OutsidePaths,
    /// The rest of the file is shown.
    #[strum(serialize = "secret values are redacted")]
    Redacted,
}

impl Reason {
    pub fn words(self) -> &'static str {
        self.into()
    }

    /// Whether code may have gone unread without the user or the base commit having said so.
    pub fn blocks(self) -> bool {
        self <= Reason::SelfMarked
    }

    fn of_file(file: &FileDiff) -> Option<Self> {
        let is_new = file.old.is_none();
        Some(match file.left_out? {
            // These two are version 0.1's, which took the change's own word for it.
            "a generated file" if is_new => Reason::SelfMarked,
            "a generated file" => Reason::Generated,
            diff::BINARY_TO_GIT if binary::is_named_like_text(file.path()) => Reason::Unreadable,
            diff::BINARY_TO_GIT => Reason::Binary,
            words => words.parse().unwrap_or(Reason::Unreadable),
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Omission {
    /// Or how many more files there are, where they are too many to name.
    pub path: String,
    pub reason: Reason,
}

/// The lines that name `paths` before the first file of a diff.
pub fn listed(reason: Reason, paths: &[String]) -> Vec<String> {
    let (named, more) = paths.split_at(paths.len().min(MOST_LISTED));
    let counted = (!more.is_empty()).then(|| format!("({} more files)", more.len()));
    let line = |path: &String| format!("{LISTED}{}: {}", reason.words(), serde_json::json!(path));
    named.iter().chain(&counted).map(line).collect()
}

/// Those that block come first.
pub fn in_diff(text: &str) -> Vec<Omission> {
    let read = |line: &str| {
        let (reason, path) = line.split_once(": ")?;
        Some(Omission {
            path: serde_json::from_str(path).ok()?,
            reason: reason.parse().unwrap_or(Reason::Unreadable),
        })
    };
    let listed = text.lines().map_while(|line| line.strip_prefix(LISTED));
    let mut all: Vec<Omission> = listed.filter_map(read).collect();
    for file in diff::parse(text) {
        if let Some(reason) = Reason::of_file(&file) {
            let path = file.path().to_owned();
            all.push(Omission { path, reason });
        }
    }
    all.sort_by_key(|omission| omission.reason);
    all
}

/// One line for each reason, such as `` `a.lock`, `b.lock` (a lock file) ``, with at most `most` paths in each.
pub fn in_words(omissions: &[Omission], most: usize) -> Vec<String> {
    let line = |group: &[Omission]| {
        let named = group.iter().take(most);
        let names: Vec<String> = named
            .map(|one| crate::protocol::frozen::markdown::code_span(&one.path))
            .collect();
        let more = match group.len() - names.len() {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        format!("{}{more} ({})", names.join(", "), group[0].reason.words())
    };
    omissions
        .chunk_by(|one, next| one.reason == next.reason)
        .map(line)
        .collect()
}
