//! Where on this machine each pinned commit was pinned, so that a seat can cite it from any directory.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::system::files;

fn path(store_dir: &Path, commit: &str) -> PathBuf {
    store_dir.join("projects").join(commit)
}

pub fn find(store_dir: &Path, commit: &str) -> Option<PathBuf> {
    let directory = fs::read_to_string(path(store_dir, commit)).ok()?;
    Some(PathBuf::from(directory)).filter(|directory| directory.is_absolute())
}

pub fn remember(store_dir: &Path, commit: &str, directory: &Path) -> Result<()> {
    let text = directory.to_string_lossy();
    files::replace(&path(store_dir, commit), text.as_bytes(), 0o644)
}
