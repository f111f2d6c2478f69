//! A diff as a forge shows it: one revision of a change, or what differs from the one before.

use std::time::Duration;

use sha2::{Digest, Sha256};

use super::diff_lines::{DiffRow, HunkView, Run};
use super::highlight;
use super::markdown::markdown;
use crate::protocol::acts::Citation;
use crate::protocol::frozen::markdown::inline;
use crate::protocol::frozen::text::{count, printable_line};
use crate::report::change::ChangeRevision;
use crate::review::diff::{self, FileDiff, NumberedHunk};
use crate::review::interdiff::Interdiff;
use crate::review::omissions;

/// A file with more lines starts folded, unless it has a finding.
const LONG_FILE: usize = 1_000;
/// So do the files after this many lines.
const LONG_DIFF: usize = 4_000;
/// A list of more files starts folded.
const LONG_LIST: usize = 40;

pub struct Diff {
    /// Its element's id, which those of its parts start with.
    pub id: String,
    pub title: String,
    /// What it is against, and what it leaves out, as HTML.
    pub scope: String,
    pub files: Vec<File>,
    /// It is drawn in a way that costs a browser less.
    pub is_long: bool,
}

pub struct File {
    /// The same in each revision, so that a live update keeps it folded or open.
    pub id: String,
    path: String,
    /// Such as `added`, or why its lines are not shown.
    pub notes: Vec<String>,
    pub hunks: Vec<HunkView>,
    pub findings: usize,
    pub is_open: bool,
}

/// Leads from a block to its diff.
pub struct DiffLink {
    pub revision: usize,
    pub words: String,
    pub address: String,
}

/// To its place on the same page.
pub fn link(revision: &ChangeRevision) -> DiffLink {
    let (files, number) = (diff::parse(revision.diff), revision.number);
    let [added, removed] =
        ['+', '-'].map(|sign| -> usize { files.iter().map(|file| file.count(sign)).sum() });
    let files = count(files.len(), "file");
    DiffLink {
        revision: number,
        words: format!("The diff of revision {number}: {files}, +{added} −{removed}"),
        address: format!("#{}-files", id_of(number)),
    }
}

fn id_of(revision: usize) -> String {
    format!("diff-{revision}")
}

impl Diff {
    pub fn of(revision: &ChangeRevision) -> Self {
        let mut scope = Vec::new();
        if let Some(pinned) = &revision.pinned {
            scope.push(format!("Against {}.", pinned.base.describe()));
            scope.extend(pinned.narrowing().map(inline));
        }
        let omitted = omissions::in_words(&omissions::in_diff(revision.diff), usize::MAX);
        if !omitted.is_empty() {
            scope.push(format!("Not reviewed: {}.", omitted.join("; ")));
        }
        let file = |file: &FileDiff| File::of(file.path(), notes(file), &file.numbered_hunks());
        Self::with_files(
            id_of(revision.number),
            format!("Revision {}", revision.number),
            markdown(&scope.join(" ")),
            diff::parse(revision.diff).iter().map(file).collect(),
        )
    }

    /// `None` unless both name their base.
    pub fn between(before: &ChangeRevision, after: &ChangeRevision) -> Option<Self> {
        let interdiff = Interdiff::between(before.pinned.as_ref()?, after.pinned.as_ref()?);
        let mut files = Vec::new();
        for file in interdiff.files() {
            let note = file.note.map(|note| format!("a file {note}"));
            files.push(File::of(&file.path, Vec::from_iter(note), &file.hunks));
        }
        Some(Self::with_files(
            format!("changes-{}", after.number),
            format!("From revision {} to {}", before.number, after.number),
            String::new(),
            files,
        ))
    }

    fn with_files(id: String, title: String, scope: String, mut files: Vec<File>) -> Self {
        let mut open_lines = 0;
        for file in &mut files {
            file.is_open = file.length() <= LONG_FILE && open_lines < LONG_DIFF;
            if file.is_open {
                open_lines += file.length();
            }
        }
        Self {
            id,
            title,
            scope,
            is_long: files.iter().map(File::length).sum::<usize>() > LONG_DIFF,
            files,
        }
    }

    pub fn count(&self, sign: char) -> usize {
        self.files.iter().map(|file| file.count(sign)).sum()
    }

    pub fn size(&self) -> String {
        count(self.files.len(), "file")
    }

    pub fn has_short_list(&self) -> bool {
        self.files.len() <= LONG_LIST
    }

    pub fn rows<'a>(&self, run: &'a Run) -> Vec<DiffRow<'a>> {
        run.rows(self.is_long)
    }

    /// Puts a finding at the lines that it cites. Gives whether the diff shows them.
    pub fn place(&mut self, finding: usize, cite: &Citation) -> bool {
        for file in self.files.iter_mut().filter(|file| file.path == cite.path) {
            if file.hunks.iter_mut().any(|hunk| hunk.place(finding, cite)) {
                file.findings += 1;
                file.is_open = true;
                return true;
            }
        }
        false
    }
}

impl File {
    fn of(path: &str, notes: Vec<String>, hunks: &[NumberedHunk]) -> Self {
        // A file that becomes a link is in the diff twice: deleted, and added.
        let digest = Sha256::digest(format!("{path}\0{}", notes.join("\0")));
        Self {
            id: hex::encode(&digest[..6]),
            path: path.to_owned(),
            notes: (notes.iter().map(|note| printable_line(note).into_owned())).collect(),
            hunks: hunks.iter().map(HunkView::of).collect(),
            findings: 0,
            is_open: true,
        }
    }

    pub fn name(&self) -> String {
        printable_line(&self.path).into_owned()
    }

    pub fn count(&self, sign: char) -> usize {
        self.hunks.iter().map(|hunk| hunk.count(sign)).sum()
    }

    pub fn findings_in_words(&self) -> String {
        count(self.findings, "finding")
    }

    fn length(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.lines.len()).sum()
    }
}

fn notes(file: &FileDiff) -> Vec<String> {
    let mut notes = Vec::new();
    match (&file.old, &file.new) {
        (None, _) => notes.push("added".to_owned()),
        (_, None) => notes.push("deleted".to_owned()),
        (Some(old), Some(new)) if old != new => notes.push(format!("renamed from {old}")),
        _ => {}
    }
    if file.is_link && !file.is_submodule {
        notes.push("a symbolic link".to_owned());
    }
    let is_told = |line: &&&str| line.starts_with("new mode ") || line.starts_with("line endings ");
    notes.extend(
        file.head
            .iter()
            .filter(is_told)
            .map(|line| line.to_string()),
    );
    notes.extend(file.left_out.map(|why| format!("not shown: {why}")));
    notes
}

/// Highlights for `patience`, first the findings' code and then the open files. Gives whether that was all.
pub fn highlight_all<'a>(diffs: impl Iterator<Item = &'a mut Diff>, patience: Duration) -> bool {
    let mut hunks = Vec::new();
    for diff in diffs {
        let mut files: Vec<&mut File> = diff.files.iter_mut().collect();
        files.sort_by_key(|file| !file.is_open);
        for file in files {
            hunks.extend(file.hunks.iter_mut().map(|hunk| (file.path.as_str(), hunk)));
        }
    }
    let mut wanted = Vec::new();
    for (owner, (path, hunk)) in hunks.iter().enumerate() {
        for (places, passage) in hunk.passages(path) {
            wanted.push(((owner, places), passage));
        }
    }
    wanted.sort_by_cached_key(|((owner, places), _)| !hunks[*owner].1.has_cited(places));
    let (owners, passages): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
    let results = highlight::highlight(passages, patience);
    for ((owner, places), result) in owners.iter().zip(&results) {
        if let Some(highlighted) = result {
            hunks[*owner].1.take_colours(places, highlighted);
        }
    }
    results.iter().all(Option::is_some)
}
