//! The read-only transcript file. It is a view: the branch is the truth.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::cache::Cached;
use super::{Head, Store};
use crate::error::{AtPath, Code, Error, Result};
use crate::protocol::{body, header, limits};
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
        let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Some(Self { bytes: metadata.len(), modified_ns: modified.as_nanos() as u64 })
    }
}

/// Whether `bytes` start as a transcript does, signed or not.
pub fn looks_like_transcript(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(4096)];
    let text = body::decode(start).unwrap_or_else(|_| String::from_utf8_lossy(start).into_owned());
    text.lines().any(|line| line.trim() == header::OPENING)
}

pub fn in_the_way(path: &Path) -> Error {
    Error::refused(Code::FileInTheWay, format!("{} is not a transcript, and is never overwritten", path.display()))
        .hint("move that file away, or choose another topic")
}

impl Store {
    pub fn view_path(&self, slug: &str) -> PathBuf {
        self.dir().join(format!("{slug}.md"))
    }

    /// The view's path, if the file there really holds `head`'s transcript.
    pub fn current_view(&self, head: &Head) -> Result<PathBuf> {
        let path = self.view_path(head.slug());
        let is_stamped =
            self.cached(head.slug()).is_some_and(|cached| cached.view.is_some() && cached.view == Stamp::of(&path));
        let is_foreign = || fs::read(&path).is_ok_and(|bytes| !looks_like_transcript(&bytes));
        if !is_stamped && is_foreign() { Err(in_the_way(&path)) } else { Ok(path) }
    }

    pub(super) fn update_view(
        &self,
        head: &Head,
        previous: Option<&Cached>,
        extends: bool,
        appended: Option<&str>,
    ) -> Result<Stamp> {
        let path = self.view_path(head.slug());
        let found = Stamp::of(&path);
        let untouched = previous.filter(|previous| found.is_some() && previous.view == found);
        match untouched.map(|previous| previous.head.state.bytes).filter(|_| extends) {
            Some(have) => match appended.filter(|text| have + text.len() == head.state.bytes) {
                Some(text) => append(&path, text)?,
                None => append(&path, &head.text_from(&self.objects()?, have)?)?,
            },
            None => self.rewrite_view(&path, &self.transcript(head)?, untouched.is_some())?,
        }
        Stamp::of(&path).ok_or_else(|| Error::refused(Code::Io, format!("{} vanished", path.display())))
    }

    fn rewrite_view(&self, path: &Path, transcript: &str, is_ours: bool) -> Result<()> {
        let found =
            files::if_present(File::open(path).and_then(|file| files::read_up_to(file, 2 * limits::TRANSCRIPT_BYTES)))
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
        let names =
            (1..).map(|n| path.with_extension(if n == 1 { "md.orig".to_owned() } else { format!("md.orig{n}") }));
        let kept = names.into_iter().find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
        fs::rename(path, &kept).at(path)?;
        self.notice(format!("the file that was at {} is kept as {}", path.display(), kept.display()));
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
