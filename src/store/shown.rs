//! The commit at which this store last showed each debate, or signed off in it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::protocol::{CommitId, Slug, names};
use crate::system::files;

/// What a sign-off can be on. Each is remembered by itself, since signing one off shows nothing of the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Subject {
    /// With the points that an answer may rule on.
    Question,
    /// Or a decision, as a person was shown it.
    Summary,
    /// The same, as a seat was shown it. What an agent has read on this store, its user has not.
    Draft,
}

impl Subject {
    pub const ALL: [Subject; 3] = [Subject::Question, Subject::Summary, Subject::Draft];
}

const NEVER_SHOWN: &str = "-";

pub struct LastSeen {
    pub commit: CommitId,
    /// False while the store has only signed off, as it does for a script that never looks.
    pub was_shown: bool,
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

    pub fn get(&self, slug: &Slug, subject: Subject) -> Option<LastSeen> {
        let text = fs::read_to_string(self.path(slug, subject)).ok()?;
        let (commit, mark) = text.split_at_checked(40)?;
        names::is_hex(commit, 40).then(|| LastSeen {
            commit: CommitId::new(commit),
            was_shown: mark != NEVER_SHOWN,
        })
    }

    pub fn note_shown(&self, slug: &Slug, subject: Subject, commit: &CommitId) {
        self.write(slug, subject, &format!("{commit}\n"));
    }

    pub fn note_signed(&self, slug: &Slug, subject: Subject, commit: &CommitId) {
        match self.get(slug, subject) {
            Some(last) if last.was_shown => self.note_shown(slug, subject, commit),
            _ => self.write(slug, subject, &format!("{commit}{NEVER_SHOWN}")),
        }
    }

    /// Overwrites in place, which costs no flush. A store that is only read need not be writable.
    fn write(&self, slug: &Slug, subject: Subject, text: &str) {
        let _ = files::open_or_create(&self.path(slug, subject))
            .and_then(|mut file| file.write_all(text.as_bytes()));
    }

    pub(super) fn path(&self, slug: &Slug, subject: Subject) -> PathBuf {
        self.dir.join(format!("{slug}.{subject}"))
    }
}
