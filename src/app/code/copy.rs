//! A private copy of a revision's tracked files, for a seat to read in place of the user's checkout.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::change::is_all_in;
use crate::error::{AtPath, Code, Error, Result};
use crate::protocol::source::{Base, Revision};
use crate::review::citations::{Tracked, inner_path};
use crate::review::{diff, rule_imports};
use crate::store::repo::git::Git;
use crate::store::repo::tracked::{self, Fetching};
use crate::system::files;

/// Agent programs obey these where they start, so a change could use them to instruct its own reviewers. The brief has
/// the base commit's rules.
const OBEYED: [&str; 15] = [
    "agents.md",
    "agents.override.md",
    "claude.md",
    "claude.local.md",
    "gemini.md",
    "review.md",
    ".agents",
    ".claude",
    ".codex",
    ".gemini",
    ".opencode",
    ".mcp.json",
    "opencode.json",
    "opencode.jsonc",
    ".git",
];

/// Makes `directory` hold the revision's regular files and nothing else. `project` is a clone that has its base.
pub fn write(
    project: &Path,
    revision: &Revision,
    paths: &[String],
    directory: &Path,
) -> Result<()> {
    let git = Git::perhaps_around(crate::config::project::root_of(project).unwrap_or(project));
    files::if_present(fs::remove_dir_all(directory)).at(directory)?;
    fs::create_dir_all(directory).at(directory)?;
    crate::system::platform::set_mode(directory, 0o700).at(directory)?;
    let put = |path: &str, bytes: Vec<u8>| {
        let is_obeyed = |name: &str| OBEYED.contains(&name.to_lowercase().as_str());
        if inner_path(path).is_none()
            || path.contains('\\')
            || path.split('/').any(is_obeyed)
            || rule_imports::is_secret_file(Path::new(path))
        {
            return Ok(());
        }
        let file = directory.join(path);
        fs::create_dir_all(file.parent().unwrap_or(directory))
            .and_then(|()| fs::write(&file, bytes))
            .at(&file)
    };
    if let Some(commit) = commit_with_all_of(&git, revision, paths) {
        return tracked::each(&git, commit, put);
    }
    // Otherwise only the signed diff has the change. A file that it leaves out stays as the base has it.
    let changed = diff::parse(revision.diff.unwrap_or_default());
    let shown: Vec<_> = changed
        .iter()
        .filter(|file| file.left_out.is_none())
        .collect();
    let replaced: BTreeSet<&str> = shown
        .iter()
        .filter_map(|file| file.old.as_deref())
        .collect();
    let mut before = Default::default();
    if let Base::Commit(commit) = &revision.base {
        before = tracked::read(&git, commit, &replaced, Fetching::Allowed)?.ok_or_else(|| {
            let why = format!(
                "the seats cannot read the code, since {} lacks {}",
                project.display(),
                revision.base.describe()
            );
            Error::refused(Code::Revision, why)
                .hint(format!("fetch it there, with `git fetch origin {commit}`"))
        })?;
        tracked::each(&git, commit, |path, bytes| {
            if replaced.contains(path) {
                Ok(())
            } else {
                put(path, bytes)
            }
        })?;
    }
    for file in shown.into_iter().filter(|file| !file.is_link) {
        let old: Vec<&str> = match file.old.as_ref().map(|path| before.get(path)) {
            Some(Some(Tracked::Text(text))) => text.split_terminator('\n').collect(),
            Some(_) => continue,
            None => Vec::new(),
        };
        if let Some((path, lines)) = file.new.as_ref().zip(file.apply(&old, |line| line)) {
            put(
                path,
                lines
                    .iter()
                    .flat_map(|line| line.bytes().chain(*b"\n"))
                    .collect(),
            )?;
        }
    }
    Ok(())
}

/// The revision's last commit, if this clone has it and the revision has nothing uncommitted.
pub fn commit_with_all_of<'a>(
    git: &Git,
    revision: &'a Revision,
    paths: &[String],
) -> Option<&'a str> {
    let identity = revision.identity.as_ref()?;
    let head = identity.head.as_deref();
    head.filter(|head| is_all_in(git, &revision.base, head, paths, &identity.content))
}
