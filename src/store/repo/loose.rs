//! The repository's loose files, read past libgit2: it skips a ref that it cannot parse, and trusts an object's name.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use super::objects::{Objects, hash};
use super::repository::Repository;
use crate::error::{AtPath, Result};
use crate::protocol::{CommitId, names};
use crate::system::{files, platform};

pub fn object_path(repo: &Repository, id: &str) -> PathBuf {
    let (directory, name) = id.split_at(2);
    repo.git_dir().join("objects").join(directory).join(name)
}

/// Whether the object has a file that does not hold it. One that cannot be opened may well be whole.
fn is_corrupt(repo: &Repository, objects: &dyn Objects, id: &str) -> bool {
    let is_whole = || {
        let (kind, _) = objects.header(id)?;
        Some(hash(&kind, &objects.content(id)?, id.len()) == id)
    };
    fs::read(object_path(repo, id)).is_ok() && is_whole() != Some(true)
}

pub fn corrupt_objects(repo: &Repository) -> Result<Vec<String>> {
    let root = repo.git_dir().join("objects");
    let mut corrupt = Vec::new();
    for directory in files::names_in(&root)? {
        if !names::is_hex(&directory, 2) {
            continue;
        }
        let objects = repo.objects()?;
        for name in files::names_in(&root.join(&directory))? {
            let id = format!("{directory}{name}");
            if names::is_hex(&id, 40) && is_corrupt(repo, &objects, &id) {
                corrupt.push(id);
            }
        }
    }
    Ok(corrupt)
}

/// Git dies on a corrupt object, and neither it nor libgit2 writes over one. Both cope with one that is missing.
pub fn set_aside_if_corrupt(repo: &Repository, id: &str) -> Result<()> {
    if object_path(repo, id).exists() && is_corrupt(repo, &repo.objects()?, id) {
        set_aside(repo, id)?;
    }
    Ok(())
}

/// Returns how many there were.
pub fn set_aside_corrupt_objects(repo: &Repository) -> Result<usize> {
    let corrupt = corrupt_objects(repo)?;
    for id in &corrupt {
        set_aside(repo, id)?;
    }
    Ok(corrupt.len())
}

fn set_aside(repo: &Repository, id: &str) -> Result<()> {
    let (path, directory) = (&object_path(repo, id), repo.damaged_dir());
    fs::create_dir_all(&directory).at(&directory)?;
    let kept = directory.join(id);
    platform::allow_replacing(&kept);
    files::if_present(fs::rename(path, kept)).map(drop).at(path)
}

/// The full name of every ref under `start`, also of those that cannot be read.
pub fn ref_names(repo: &Repository, start: &str) -> Result<BTreeSet<String>> {
    let readable = repo.refs_under(start)?.into_keys();
    let mut names: BTreeSet<String> = readable.map(|rest| format!("{start}{rest}")).collect();
    let mut directories = vec![start.to_owned()];
    while let Some(directory) = directories.pop() {
        for file in files::names_in(&repo.git_dir().join(&directory))? {
            let name = format!("{directory}{file}");
            if repo.git_dir().join(&name).is_dir() {
                directories.push(format!("{name}/"));
            } else if git2::Reference::is_valid_name(&name) {
                names.insert(name);
            }
        }
    }
    Ok(names)
}

/// Sets a ref whose file libgit2 cannot read, and so will not replace.
pub fn rewrite_ref(repo: &Repository, name: &str, commit: &CommitId) -> Result<()> {
    let content = format!("{commit}\n");
    files::replace_durably(
        &repo.git_dir().join(name),
        content.as_bytes(),
        files::ORDINARY,
    )
}

/// Deletes a ref whether or not it can be read, and any older value of it among the packed refs.
pub fn drop_ref(repo: &Repository, name: &str) -> Result<()> {
    files::remove(&repo.git_dir().join(name))?;
    match repo.resolve(name)? {
        Some(_) => repo.delete_ref(name),
        None => Ok(()),
    }
}
