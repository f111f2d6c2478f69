//! The exact files of a revision, for a proof to run on. A result on any other code would be a guess.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use sha1::Sha1;
use sha2::{Digest, Sha256};

use crate::app::code::copy::commit_with_all_of;
use crate::error::{Code, Error, Result};
use crate::protocol::Rule;
use crate::protocol::rule_error::quoted;
use crate::protocol::source::{Base, Revision};
use crate::review::citations::inner_path;
use crate::review::diff::{self, FileDiff};
use crate::review::omissions::{self, Omission, Reason};
use crate::review::{lines, rule_imports};
use crate::store::repo::git::Git;
use crate::store::repo::{range, tracked};
use crate::system::bubblewrap::Archive;

/// Each proof's copy is in memory.
const LARGEST_TREE: u64 = 512 << 20;
const PLAIN_FILE: u32 = 0o100644;

/// Each file's mode and content, by its path.
type Files = BTreeMap<String, (u32, Vec<u8>)>;

/// From the first of `clones` that can give it. `paths` are those that the review is narrowed to.
pub fn archive(clones: &[PathBuf], revision: &Revision, paths: &[String]) -> Result<Archive> {
    let has_base = |clone: &&PathBuf| match &revision.base {
        Base::Commit(commit) => range::has_commit(&Git::perhaps_around(clone), commit),
        Base::Empty => true,
    };
    let lacking = format!("no clone here has {}", revision.base.describe());
    let mut found = Err(Error::refused(Code::Revision, lacking).hint(format!(
        "work in a clone of the project, after `git fetch origin {}`",
        revision.base.word()
    )));
    for clone in clones.iter().filter(has_base) {
        found = found.or_else(|_| files(clone, revision, paths));
    }
    let mut archive = Archive::default();
    for (path, (mode, content)) in found? {
        if is_copied(&path) {
            archive.add(&path, mode, &content).map_err(|error| {
                Error::refused(
                    Code::Revision,
                    format!("{} cannot be copied: {error}", quoted(&path)),
                )
            })?;
        }
    }
    Ok(archive)
}

/// A script's output is published, so it gets no file that is named like a secret.
fn is_copied(path: &str) -> bool {
    inner_path(path).is_some() && !rule_imports::is_secret_file(Path::new(path))
}

/// A machine with the change's commit has the changes that the diff only names. Without them, this one would run other code.
fn require_no_hidden_changes(git: &Git, revision: &Revision) -> Result<()> {
    let omitted = omissions::in_diff(revision.diff.unwrap_or_default());
    let is_hidden = |one: &&Omission| matches!(one.reason, Reason::Excluded | Reason::OutsidePaths);
    let head = revision
        .identity
        .as_ref()
        .and_then(|identity| identity.head.as_ref());
    match (omitted.iter().find(is_hidden), head) {
        (Some(hidden), Some(head)) if !range::has_commit(git, head) => {
            let why = format!(
                "the signed diff leaves out the change to {}, and this clone lacks commit {head}",
                quoted(&hidden.path)
            );
            Err(Error::refused(Code::Revision, why)
                .hint(format!("fetch it, with `git fetch origin {head}`")))
        }
        _ => Ok(()),
    }
}

fn files(clone: &Path, revision: &Revision, paths: &[String]) -> Result<Files> {
    let git = Git::perhaps_around(clone);
    if let Some(commit) = commit_with_all_of(&git, revision, paths) {
        return of_commit(&git, commit);
    }
    require_no_hidden_changes(&git, revision)?;
    let mut files = match &revision.base {
        Base::Commit(commit) => of_commit(&git, commit)?,
        Base::Empty => Files::new(),
    };
    let changes = diff::parse(revision.diff.unwrap_or_default());
    // All go before any comes, since two files may have swapped names.
    let olds: Vec<_> = changes
        .iter()
        .map(|change| files.remove(change.old.as_ref()?))
        .collect();
    for (change, old) in changes.iter().zip(olds) {
        let is_wanted = |path: &&String| !change.is_submodule && is_copied(path);
        let Some(path) = change.new.as_ref().filter(is_wanted) else {
            continue;
        };
        let (old_mode, old) = old.unwrap_or((PLAIN_FILE, Vec::new()));
        let content = new_content(clone, change, old).ok_or_else(|| {
            let why = format!(
                "neither the signed diff nor this clone has {} exactly as it was reviewed",
                quoted(path)
            );
            Error::refused(Code::Revision, why)
                .hint("have the change committed, and fetch that commit")
        })?;
        let stated = |line: &&str| {
            line.strip_prefix("new file mode ")
                .or(line.strip_prefix("new mode "))
                .and_then(|mode| u32::from_str_radix(mode, 8).ok())
        };
        files.insert(
            path.clone(),
            (
                change.head.iter().find_map(stated).unwrap_or(old_mode),
                content,
            ),
        );
    }
    Ok(files)
}

fn of_commit(git: &Git, commit: &str) -> Result<Files> {
    let listing = git
        .run(
            &["ls-tree", "-r", "-z", "--long", "--full-tree", commit],
            b"",
        )?
        .stdout_text();
    let (mut entries, mut ids, mut total) = (Vec::new(), Vec::new(), 0);
    for (about, path) in listing
        .split('\0')
        .filter_map(|entry| entry.split_once('\t'))
    {
        if let [mode, "blob", id, size] = about.split_whitespace().collect::<Vec<_>>()[..] {
            entries.push((
                path.to_owned(),
                u32::from_str_radix(mode, 8).unwrap_or(PLAIN_FILE),
            ));
            ids.push(id);
            total += size.parse::<u64>().unwrap_or(0);
        }
    }
    if total > LARGEST_TREE {
        return Err(Error::refused(
            Rule::Limit,
            "the project's files are larger than the limit of 512 MiB",
        ));
    }
    let contents = tracked::blobs(git, &ids)?.ok_or_else(|| {
        Error::refused(
            Code::Revision,
            format!("this clone lacks some files of commit {commit}"),
        )
        .hint("work in a full clone")
    })?;
    let files = entries.into_iter().zip(contents);
    Ok(files
        .map(|((path, mode), content)| (path, (mode, content)))
        .collect())
}

/// A diff leaves out line endings, secrets and some whole files, but it has each file's id. Only what fits that is taken.
fn new_content(clone: &Path, change: &FileDiff, old: Vec<u8>) -> Option<Vec<u8>> {
    let ids = change
        .head
        .iter()
        .find_map(|line| line.strip_prefix("index ")?.split([' ', '.']).nth(2));
    let Some(id) = ids else {
        // Only its name or its mode has changed.
        return change.hunks.is_empty().then_some(old);
    };
    let fits = |content: &Vec<u8>| {
        let object = [format!("blob {}\0", content.len()).as_bytes(), content].concat();
        [
            hex::encode(Sha1::digest(&object)),
            hex::encode(Sha256::digest(&object)),
        ]
        .iter()
        .any(|hash| hash.starts_with(id))
    };
    let old = lines::as_text(&old);
    let patched = change
        .apply(&old.split_terminator('\n').collect::<Vec<_>>(), |line| line)
        .unwrap_or_default();
    let with_endings =
        ["\n", "\r\n"].map(|ending| [patched.join(ending) + ending, patched.join(ending)]);
    let from_diff = with_endings
        .into_iter()
        .flatten()
        .map(String::into_bytes)
        .find(fits);
    // A shorter id could be met by a guess, and so name any file of the user's.
    let is_an_id = id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    let from_clone = || {
        tracked::blobs(&Git::perhaps_around(clone), &[id])
            .ok()??
            .pop()
    };
    let from_work_tree = || {
        let file = clone.join(inner_path(change.new.as_ref()?)?);
        fs::metadata(&file)
            .ok()
            .filter(|found| found.is_file() && found.len() <= LARGEST_TREE)?;
        fs::read(file).ok().filter(fits)
    };
    from_diff.or_else(|| is_an_id.then(|| from_work_tree().or_else(from_clone))?)
}
