//! The commit at which this store last showed each debate, or signed off in it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::protocol::names;
use crate::system::files;

/// What a sign-off can be on. Each is remembered by itself, since signing one off shows nothing of the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Subject {
    /// With the points that an answer may rule on.
    Question,
    /// Or a decision.
    Summary,
}

pub struct ShownFiles {
    dir: PathBuf,
}

impl ShownFiles {
    pub fn in_store(store_dir: &Path) -> Self {
        Self {
            dir: store_dir.join("shown"),
        }
    }

    pub fn get(&self, slug: &str, subject: Subject) -> Option<String> {
        let commit = fs::read_to_string(self.path(slug, subject)).ok()?;
        names::is_hex(&commit, 40).then_some(commit)
    }

    /// Overwrites in place, which costs no flush. A store that is only read need not be writable.
    pub fn set(&self, slug: &str, subject: Subject, commit: &str) {
        let _ = files::open_or_create(&self.path(slug, subject))
            .and_then(|mut file| file.write_all(commit.as_bytes()));
    }

    pub(super) fn path(&self, slug: &str, subject: Subject) -> PathBuf {
        self.dir.join(format!("{slug}.{subject}"))
    }
}
