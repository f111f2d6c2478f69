//! Where on this machine a debate was started, and where each commit was pinned.
//!
//! The first keeps recall within a project. The second lets a seat cite the code from any directory.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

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

/// The key under which a review's work tree is remembered. The debate's id alone has the project, whichever work tree it was.
pub fn work_tree_key(id: &str) -> String {
    format!("{id}.work-tree")
}

/// Whether this command, or an earlier one, had its output sent to the file. Such a file is a report, and no code.
pub fn is_own_output(store_dir: &Path, file: &Path) -> bool {
    let name = hex::encode(Sha256::digest(file.as_os_str().as_encoded_bytes()));
    let marker = path(store_dir, &format!("{name}.output"));
    let is_written_now = files::receives_our_output(file);
    if is_written_now {
        // Without it, a later command only takes the file for a change.
        let _ = files::replace(&marker, b"", 0o644);
    }
    is_written_now || marker.exists()
}

pub fn remember(store_dir: &Path, id: &str, directory: &Path) -> Result<()> {
    let text = directory.to_string_lossy();
    files::replace(&path(store_dir, id), text.as_bytes(), 0o644)
}
