//! Where on this machine a debate was started, and where each commit was pinned.
//!
//! The first keeps recall within a project. The second lets a seat cite the code from any directory.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::system::files;

/// `id` is a debate's or a commit's.
pub(super) fn path(store_dir: &Path, id: &str) -> PathBuf {
    store_dir.join("projects").join(id)
}

pub fn find(store_dir: &Path, id: &str) -> Option<PathBuf> {
    let directory = fs::read_to_string(path(store_dir, id)).ok()?;
    Some(PathBuf::from(directory)).filter(|directory| directory.is_absolute())
}

pub fn remember(store_dir: &Path, id: &str, directory: &Path) -> Result<()> {
    let text = directory.to_string_lossy();
    files::replace(&path(store_dir, id), text.as_bytes(), 0o644)
}
