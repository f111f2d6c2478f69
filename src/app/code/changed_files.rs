//! Reads the files of a change, and decides which of them the seats need not or cannot read.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::path::Path;

use crate::error::{Error, Remedy, Result};
use crate::protocol::Rule;
use crate::protocol::source::Base;
use crate::review::binary::{self, SNIFFED_BYTES};
use crate::review::exemptions;
use crate::review::omissions::Reason;
use crate::review::patch::{self, FilePatch};
use crate::store::repo::changes::Changes;
use crate::store::repo::git::Git;
use crate::store::repo::range::CodeRange;
use crate::store::repo::tracked;
use crate::system::files;

/// About 300,000 tokens, which only the largest models can read.
pub const LARGEST_DIFF: usize = 1 << 20;

/// The first bytes of each file, by its path.
type Starts = HashMap<String, Vec<u8>>;

/// The changed files that match `paths`. `top` is the top of the work tree.
pub fn read(
    top: &Path,
    range: &CodeRange,
    changes: &Changes,
    paths: &[&str],
) -> Result<Vec<FilePatch>> {
    let git = Git::perhaps_around(top);
    let whole = changes.patch(paths, false)?;
    let mut files = patch::parse(&whole.ok_or_else(|| too_large("in files of over 32 MiB"))?);
    let all_paths: BTreeSet<&str> = files.iter().flat_map(FilePatch::paths).collect();
    let attributes =
        changes.attributes_in_base(&git, &Vec::from_iter(all_paths.iter().copied()))?;
    let before = match &range.base {
        Base::Commit(commit) => tracked::starts(&git, commit, &all_paths)?,
        Base::Empty => Starts::new(),
    };
    let suspects = files.iter().filter(|file| file.is_binary_to_git);
    let suspects: BTreeSet<&str> = suspects
        .filter_map(|file| file.new_path.as_deref())
        .collect();
    let after = match &range.end {
        Some(commit) => tracked::starts(&git, commit, &suspects)?,
        None => starts_on_disk(top, &suspects),
    };
    for file in files.iter_mut().filter(|file| file.omitted.is_none()) {
        let exemption = |path: &str| {
            let attributes = attributes.get(path).copied().unwrap_or_default();
            exemptions::exemption(path, attributes, before.get(path).map(Vec::as_slice))
        };
        // Code cannot be hidden by moving it to an exempt name.
        let exemptions: Option<Vec<Reason>> = file.paths().map(exemption).collect();
        let start_in = |starts: &Starts, path: &Option<String>| starts.get(path.as_ref()?).cloned();
        if let Some(reason) = exemptions.and_then(|mut reasons| reasons.pop()) {
            file.omitted = Some(reason);
        } else if file.is_binary_to_git {
            let (old, new) = (
                start_in(&before, &file.old_path),
                start_in(&after, &file.new_path),
            );
            match binary_reason(file, old.as_deref(), new.as_deref()) {
                Some(reason) => file.omitted = Some(reason),
                None => read_as_text(file, changes)?,
            }
        }
    }
    Ok(files)
}

fn starts_on_disk(top: &Path, paths: &BTreeSet<&str>) -> Starts {
    let start = |path: &&str| {
        let bytes = files::read_up_to(File::open(top.join(path)).ok()?, SNIFFED_BYTES).ok()?;
        Some((path.to_string(), bytes))
    };
    paths.iter().filter_map(start).collect()
}

/// Why a file with these versions cannot be shown, if it is binary. Text that turns binary is not exempt.
fn binary_reason(file: &FilePatch, old: Option<&[u8]>, new: Option<&[u8]>) -> Option<Reason> {
    let path = file.path();
    let is_binary = |content: &[u8]| binary::is_binary(path, content);
    let was_text = old.is_some_and(|old| !old.is_empty() && !is_binary(old));
    let is_meant_as_text = was_text || old.is_none() && binary::is_named_like_text(path);
    match new.or(old).is_some_and(is_binary) {
        true if is_meant_as_text => Some(Reason::Unreadable),
        true => Some(Reason::Binary),
        false => None,
    }
}

/// Git took the file for binary only because of an attribute or a stray NUL, so it is asked again.
fn read_as_text(file: &mut FilePatch, changes: &Changes) -> Result<()> {
    let pathspecs: Vec<String> = file
        .paths()
        .map(|path| format!(":(top,literal){path}"))
        .collect();
    let patch = changes.patch(&Vec::from_iter(pathspecs.iter().map(String::as_str)), true)?;
    let mut again = patch::parse(&patch.unwrap_or_default());
    again.retain(|other| (&other.old_path, &other.new_path) == (&file.old_path, &file.new_path));
    let Some(text) = again.pop() else {
        file.omitted = Some(Reason::Unreadable);
        return Ok(());
    };
    *file = text;
    // A filter, such as one that encrypts, may make binary data of a text in the work tree.
    let old = file.old_path.as_ref().map(|_| file.old.as_slice());
    let new = file.new_path.as_ref().map(|_| file.new.as_slice());
    file.omitted = binary_reason(file, old, new);
    Ok(())
}

pub fn too_large(size: &str) -> Error {
    let limit = LARGEST_DIFF >> 20;
    Error::refused(
        Rule::Limit,
        format!("the diff is {size}, and the limit is {limit} MiB"),
    )
    .hint(Remedy::ReviewInParts)
}
