//! The read-only transcript file. It is a view: the branch is the truth.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::repo::cache;
use super::repo::repository::Repository;
use super::{DebateLock, Head};
use crate::error::{AtPath, Code, Error, Notices, Result};
use crate::protocol::{Slug, body, header, limits};
use crate::system::{files, platform};

/// Tells whether a file is still as we left it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    bytes: u64,
    pub modified_ns: u64,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        let modified = metadata
            .modified()
            .ok()?
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        Some(Self {
            bytes: metadata.len(),
            modified_ns: modified.as_nanos() as u64,
        })
    }
}

/// Whether `bytes` start as a transcript does, signed or not.
pub fn looks_like_transcript(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(4096)];
    let text = body::decode(start).unwrap_or_else(|_| String::from_utf8_lossy(start).into_owned());
    text.lines().any(|line| line.trim() == header::OPENING)
}

pub fn in_the_way(path: &Path) -> Error {
    Error::refused(
        Code::FileInTheWay,
        format!(
            "{} is not a transcript, and is never overwritten",
            path.display()
        ),
    )
    .hint("move that file away, or choose another topic")
}

/// The last head that was verified, so that the next read checks only what is new.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cached {
    pub head: Head,
    /// The view as we left it, holding exactly this head's transcript.
    pub view: Option<Stamp>,
}

pub struct Views {
    store_dir: PathBuf,
    notices: Notices,
}

impl Views {
    pub fn in_store(store_dir: &Path, notices: Notices) -> Self {
        Self {
            store_dir: store_dir.to_owned(),
            notices,
        }
    }

    pub fn cached(&self, slug: &Slug) -> Option<Cached> {
        cache::read(&self.cache_path(slug))
    }

    pub(super) fn cache_path(&self, slug: &Slug) -> PathBuf {
        self.store_dir.join("cache").join(slug)
    }

    /// Whether the file is still as it was left when `cached` was written.
    pub fn is_untouched(&self, cached: &Cached) -> bool {
        cached.view.is_some() && cached.view == Stamp::of(&self.path(cached.head.slug()))
    }

    /// Brings the view and the cache to `head`. Both are derived, so a failure here loses nothing.
    pub fn publish(
        &self,
        _lock: &DebateLock,
        repo: &Repository,
        head: &Head,
        extends_cached: bool,
        appended: Option<&str>,
    ) {
        let previous = self.cached(head.slug());
        let view = self.update(repo, head, previous.as_ref(), extends_cached, appended);
        if let Err(error) = &view {
            self.notices
                .tell(format!("the transcript file is not current: {error}"));
        }
        cache::write(
            &self.cache_path(head.slug()),
            &Cached {
                head: head.clone(),
                view: view.ok(),
            },
        );
    }

    pub fn path(&self, slug: &Slug) -> PathBuf {
        self.store_dir.join(format!("{slug}.md"))
    }

    /// The view's path, if the file there really holds `head`'s transcript.
    pub fn current_path(&self, head: &Head) -> Result<PathBuf> {
        let path = self.path(head.slug());
        let is_stamped = self
            .cached(head.slug())
            .is_some_and(|cached| self.is_untouched(&cached));
        let is_foreign = || fs::read(&path).is_ok_and(|bytes| !looks_like_transcript(&bytes));
        if !is_stamped && is_foreign() {
            Err(in_the_way(&path))
        } else {
            Ok(path)
        }
    }

    fn update(
        &self,
        repo: &Repository,
        head: &Head,
        previous: Option<&Cached>,
        extends: bool,
        appended: Option<&str>,
    ) -> Result<Stamp> {
        let path = self.path(head.slug());
        let found = Stamp::of(&path);
        let untouched = previous.filter(|previous| found.is_some() && previous.view == found);
        match untouched.map(|previous| previous.head.state.bytes) {
            Some(have) if extends => {
                match appended.filter(|text| have + text.len() == head.state.bytes) {
                    Some(text) => append(&path, text)?,
                    None => append(&path, &head.text_from(&repo.objects()?, have)?)?,
                }
            }
            _ => self.rewrite(&path, &repo.transcript(head)?, untouched.is_some())?,
        }
        Stamp::of(&path)
            .ok_or_else(|| Error::refused(Code::Io, format!("{} vanished", path.display())))
    }

    fn rewrite(&self, path: &Path, transcript: &str, is_ours: bool) -> Result<()> {
        let found = files::if_present(
            File::open(path).and_then(|file| files::read_up_to(file, 2 * limits::TRANSCRIPT_BYTES)),
        )
        .at(path)?;
        match found {
            Some(bytes) if bytes == transcript.as_bytes() => {
                return platform::set_mode(path, files::READ_ONLY).at(path);
            }
            Some(bytes) if !is_ours && !transcript.as_bytes().starts_with(&bytes) => {
                if !looks_like_transcript(&bytes) {
                    return Err(in_the_way(path));
                }
                self.keep_original(path)?;
            }
            _ => {}
        }
        files::replace(path, transcript.as_bytes(), files::READ_ONLY)?;
        // Only the order of debates written within one clock tick depends on this.
        let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Ok(())
    }

    /// Moves aside a transcript that holds text of someone else's: the shell tool's, or an edit.
    fn keep_original(&self, path: &Path) -> Result<()> {
        let (mut kept, mut number) = (path.with_extension("md.orig"), 1);
        while kept.symlink_metadata().is_ok() {
            number += 1;
            kept = path.with_extension(format!("md.orig{number}"));
        }
        fs::rename(path, &kept).at(path)?;
        self.notices.tell(format!(
            "the file that was at {} is kept as {}",
            path.display(),
            kept.display()
        ));
        Ok(())
    }
}

/// Appending keeps a write's cost apart from the debate's length, and lets `tail -f` follow.
fn append(path: &Path, text: &str) -> Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    let write = || {
        platform::set_mode(path, files::ORDINARY)?;
        let file = File::options().append(true).open(path);
        platform::set_mode(path, files::READ_ONLY)?;
        let mut file = file?;
        file.write_all(text.as_bytes())?;
        file.set_modified(SystemTime::now())
    };
    write().at(path)
}
