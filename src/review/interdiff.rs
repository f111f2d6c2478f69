//! From one revision of a change to another, by their signed diffs alone: what differs, and where a line has gone.
//!
//! Two diffs of the same base file show, between them, every line that either changes. So each version can be rebuilt
//! with a placeholder for each line that neither shows, and the two compared.

use std::collections::HashSet;
use std::time::Duration;

use similar::{Algorithm, ChangeTag, DiffOp, DiffTag};

use super::diff::{self, FileDiff, NumberedHunk, NumberedLine};
use crate::protocol::acts::Citation;
use crate::protocol::source::Revision;

const CONTEXT_LINES: usize = 5;
const DIFF_TIME: Duration = Duration::from_secs(2);
/// A hunk may claim any line number, and each line before it takes memory.
const LONGEST_FILE: usize = 1_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Line<'a> {
    Shown(&'a str),
    /// By its place in the base.
    Hidden(usize),
}

pub struct Interdiff<'a> {
    before: Vec<FileDiff<'a>>,
    after: Vec<FileDiff<'a>>,
    /// The files that differ between the two bases. `None` if that is not known.
    base_changes: Option<HashSet<String>>,
}

/// How one file differs between the revisions.
pub struct FileChange<'a> {
    pub path: String,
    /// What the hunks do not tell, as a clause to follow the path.
    pub note: Option<&'static str>,
    pub hunks: Vec<NumberedHunk<'a>>,
}

/// One file in both revisions, and the steps from the one to the other.
struct Versions<'a> {
    before: Vec<Line<'a>>,
    after: Vec<Line<'a>>,
    steps: Vec<DiffOp>,
}

impl<'a> Interdiff<'a> {
    pub fn between(before: &Revision<'a>, after: &Revision<'a>) -> Self {
        Self {
            before: diff::parse(before.diff.unwrap_or_default()),
            after: diff::parse(after.diff.unwrap_or_default()),
            base_changes: (before.base == after.base).then(HashSet::new),
        }
    }

    /// For a caller that has a clone, and so can tell which files a rebase has changed.
    pub fn with_base_changes(self, paths: Option<&HashSet<String>>) -> Self {
        Self {
            base_changes: self.base_changes.or_else(|| paths.cloned()),
            ..self
        }
    }

    /// A citation that was made on the earlier revision, at its place in the later. `None` unless its code is known to be there.
    pub fn follow(&self, cite: &Citation) -> Option<Citation> {
        let Some(line) = cite.line else {
            return Some(cite.clone());
        };
        let first = (line as usize).checked_sub(1)?;
        let before = self
            .before
            .iter()
            .find(|file| file.new.as_ref() == Some(&cite.path));
        let origin = before.map_or(Some(&cite.path), |file| file.old.as_ref());
        let after = self.after.iter().find(|file| match origin {
            Some(_) => file.old.as_ref() == origin,
            None => file.new.as_ref() == Some(&cite.path),
        });
        let path = after.map_or(origin, |file| file.new.as_ref())?;
        let last = first
            + cite
                .quote
                .as_deref()
                .map_or(0, |quote| quote.matches('\n').count());
        let followed = self
            .versions(origin, before, after, last + 1)
            .and_then(|versions| {
                let (start, end) = (versions.place_of(first)?, versions.place_of(last)?);
                (end - start == last - first).then_some(start)
            });
        // A line that was one of several alike must not be taken for the one that is left.
        let moved = || {
            let quote = cite.quote.as_deref()?;
            only_place(before?, quote).and(only_place(after?, quote))
        };
        let place = followed.or_else(moved)?;
        Some(Citation {
            path: path.clone(),
            line: u32::try_from(place + 1).ok(),
            ..cite.clone()
        })
    }

    /// What differs, with each line numbered as the later revision has it. Empty if nothing that is shown does.
    pub fn to_text(&self) -> String {
        let told = |file: FileChange| {
            let note = file
                .note
                .map(|note| format!(", {note}"))
                .unwrap_or_default();
            let hunks = diff::hunks_to_text(&file.hunks);
            format!("File {}{note}\n{hunks}", file.path)
                .trim_end_matches('\n')
                .to_owned()
        };
        let files: Vec<String> = self.files().into_iter().map(told).collect();
        files.join("\n")
    }

    /// The files that differ.
    pub fn files(&self) -> Vec<FileChange<'a>> {
        let is_same_file = |one: &FileDiff, other: &FileDiff| match &one.old {
            Some(_) => one.old == other.old,
            None => other.old.is_none() && one.new == other.new,
        };
        let mut pairs = Vec::new();
        for file in &self.after {
            pairs.push((
                self.before.iter().find(|other| is_same_file(file, other)),
                Some(file),
            ));
        }
        let is_gone = |file: &&FileDiff| !self.after.iter().any(|other| is_same_file(file, other));
        pairs.extend(
            self.before
                .iter()
                .filter(is_gone)
                .map(|file| (Some(file), None)),
        );
        pairs
            .into_iter()
            .filter_map(|(before, after)| self.of_file(before, after))
            .collect()
    }

    fn of_file(
        &self,
        before: Option<&FileDiff<'a>>,
        after: Option<&FileDiff<'a>>,
    ) -> Option<FileChange<'a>> {
        let path = after.or(before)?.path();
        let lines = |file: &FileDiff<'a>| {
            file.hunks
                .iter()
                .flat_map(|hunk| hunk.lines.clone())
                .collect::<Vec<_>>()
        };
        let (note, hunks) = match (
            self.versions(after.or(before)?.old.as_ref(), before, after, 0),
            before,
            after,
        ) {
            (_, Some(old), Some(new)) if old.new != new.new && new.new.is_none() => {
                (Some("which is now deleted"), Vec::new())
            }
            (_, Some(old), None) if old.old.is_none() => {
                (Some("which is no longer added"), Vec::new())
            }
            (_, _, Some(new))
                if new.left_out.is_some() && before.is_none_or(|old| old.head != new.head) =>
            {
                (Some("whose change is not shown"), Vec::new())
            }
            (Some(versions), ..) => match versions.hunks() {
                hunks if !hunks.is_empty() => (None, hunks),
                _ if before.map(|old| &old.new) != after.map(|new| &new.new) => {
                    (Some("whose name or mode differs"), Vec::new())
                }
                _ => return None,
            },
            (None, Some(old), Some(new)) if lines(old) == lines(new) => return None,
            (None, _, Some(new)) => (
                Some("whose base has changed too, so this is all of its change"),
                new.numbered_hunks(),
            ),
            (None, _, None) => (Some("which the change no longer touches"), Vec::new()),
        };
        Some(FileChange {
            path: path.to_owned(),
            note,
            hunks,
        })
    }

    /// `None` unless both diffs are of the same file, which the base has at `origin`. Each version has at least `least` lines.
    fn versions(
        &self,
        origin: Option<&String>,
        before: Option<&FileDiff<'a>>,
        after: Option<&FileDiff<'a>>,
        least: usize,
    ) -> Option<Versions<'a>> {
        let has_same_blob = before.zip(after).is_some_and(|(before, after)| {
            let blobs = before.old_blob().zip(after.old_blob());
            blobs.is_some_and(|(one, other)| one.starts_with(other) || other.starts_with(one))
        });
        let files = || before.iter().chain(&after);
        let is_untouched =
            |changed: &HashSet<String>| origin.is_none_or(|path| !changed.contains(path));
        if !self.base_changes.as_ref().is_some_and(is_untouched) && !has_same_blob
            || files().any(|file| file.left_out.is_some())
        {
            return None;
        }
        let shown: Vec<(usize, &str)> = files().flat_map(|file| file.old_lines()).collect();
        let end = shown.iter().map(|(place, _)| place + 1).max().unwrap_or(0) + least;
        if end > LONGEST_FILE {
            return None;
        }
        let mut base: Vec<Line> = (0..end).map(Line::Hidden).collect();
        for (place, text) in shown {
            base[place] = Line::Shown(text);
        }
        let version = |file: Option<&FileDiff<'a>>| match file {
            Some(file) => file.apply(&base, Line::Shown),
            None => Some(base.clone()),
        };
        let (before, after) = (version(before)?, version(after)?);
        let deadline = std::time::Instant::now() + DIFF_TIME;
        let steps = similar::capture_diff_slices_deadline(
            Algorithm::Myers,
            &before,
            &after,
            Some(deadline),
        );
        Some(Versions {
            before,
            after,
            steps,
        })
    }
}

impl<'a> Versions<'a> {
    fn place_of(&self, line: usize) -> Option<usize> {
        let step = self
            .steps
            .iter()
            .find(|step| step.old_range().contains(&line))?;
        (step.tag() == DiffTag::Equal)
            .then(|| step.new_range().start + line - step.old_range().start)
    }

    fn hunks(&self) -> Vec<NumberedHunk<'a>> {
        let line = |change: similar::Change<Line<'a>>| {
            let Line::Shown(text) = change.value() else {
                return None;
            };
            Some(NumberedLine {
                sign: match change.tag() {
                    ChangeTag::Equal => ' ',
                    ChangeTag::Delete => '-',
                    ChangeTag::Insert => '+',
                },
                old: change.old_index().map(|place| place + 1),
                new: change.new_index().map(|place| place + 1),
                text,
            })
        };
        let hunk = |steps: Vec<DiffOp>| NumberedHunk {
            heading: "@@",
            lines: steps
                .iter()
                .flat_map(|step| step.iter_changes(&self.before, &self.after))
                .filter_map(line)
                .collect(),
        };
        let groups = similar::group_diff_ops(self.steps.clone(), CONTEXT_LINES);
        groups.into_iter().map(hunk).collect()
    }
}

/// Where the file's hunks have the quote, if they have it just once.
fn only_place(file: &FileDiff, quote: &str) -> Option<usize> {
    let quoted: Vec<&str> = quote.lines().map(str::trim).collect();
    let shown: Vec<(usize, &str)> = file.new_lines().collect();
    let is_it = |lines: &&[(usize, &str)]| {
        lines
            .iter()
            .map(|(_, line)| line.trim())
            .eq(quoted.iter().copied())
    };
    let mut places = shown.windows(quoted.len().max(1)).filter(is_it);
    let only = places.next()?;
    places.next().is_none().then_some(only[0].0)
}
