//! Paths as people type them.

use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result};
use crate::system::files;

/// A path as it is typed in `directory`, from the project's root. It need not exist any more.
pub fn from_root(typed: &Path, directory: &Path, root: Option<&Path>) -> Result<String> {
    let root = root.unwrap_or(directory);
    let mut whole = PathBuf::new();
    for part in directory.join(typed).components() {
        match part {
            Component::ParentDir => drop(whole.pop()),
            other => whole.push(other),
        }
    }
    // What a debate cites is often pasted as it is, in whichever folder one happens to be.
    if !whole.exists() && root.join(typed).exists() && !typed.starts_with("..") {
        whole = root.join(typed);
    }
    let real = files::canonical(&whole).unwrap_or_else(|_| whole.clone());
    match whole.strip_prefix(root).or(real.strip_prefix(root)) {
        Ok(inside) => Ok(inside.to_string_lossy().into_owned()),
        Err(_) => Err(Error::usage(format!(
            "{} is not within {}",
            typed.display(),
            root.display()
        ))
        .hint("give a file or a folder of the project")),
    }
}
