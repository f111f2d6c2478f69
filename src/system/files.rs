//! Reading within a limit, writing all or nothing, and locks that die with their process.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use super::{platform, windows};
use crate::error::{AtPath, Code, Error, Result};
use crate::protocol::Rule;

pub const PRIVATE: u32 = 0o600;
pub const ORDINARY: u32 = 0o644;
pub const READ_ONLY: u32 = 0o444;
pub const EXECUTABLE: u32 = 0o755;

/// `None` for a file that is not there.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// The path with its links resolved, in a form that other programs take.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let path = path.canonicalize()?;
    let plain = path.to_str().map(windows::without_verbatim_prefix);
    Ok(plain.map_or(path, PathBuf::from))
}

/// Reads at most `limit` bytes and one more, so that the caller can tell that there were too many.
pub fn read_up_to(reader: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a text file that the user named, however their editor saved it.
pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    let too_large = || {
        let message = format!("{} is larger than {} KiB", path.display(), limit / 1024);
        Error::refused(Rule::Limit, message)
    };
    let file = File::open(path).reading(path)?;
    if file
        .metadata()
        .is_ok_and(|known| known.is_file() && known.len() > limit as u64)
    {
        return Err(too_large());
    }
    let bytes = read_up_to(file, limit).reading(path)?;
    if bytes.len() > limit {
        return Err(too_large());
    }
    crate::protocol::body::decode(bytes).map_err(|error| {
        Error::refused(Code::Encoding, format!("{}: {error}", path.display()))
            .hint("save the file as UTF-8")
    })
}

/// The names in a directory, sorted; none if it is not there.
pub fn names_in(directory: &Path) -> Result<Vec<String>> {
    let entries = if_present(fs::read_dir(directory))
        .at(directory)?
        .into_iter()
        .flatten()
        .flatten();
    let mut names: Vec<String> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.sort_unstable();
    Ok(names)
}

/// A finished file beside `path`, ready to take its place.
pub fn staged(path: &Path, content: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let directory = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(directory)?;
    let mut file = NamedTempFile::new_in(directory)?;
    file.as_file_mut().write_all(content)?;
    platform::set_mode(file.path(), mode)?;
    Ok(file)
}

/// The secret in a private file. The first use makes it, as `random_bytes` bytes in hex.
pub fn lasting_secret(path: &Path, random_bytes: usize) -> io::Result<Vec<u8>> {
    fs::read(path).or_else(|_| {
        // Of two that get here at once, one writes the file and both read it.
        let secret = super::random_hex(random_bytes);
        let _ = staged(path, secret.as_bytes(), PRIVATE)?.persist_noclobber(path);
        fs::read(path)
    })
}

/// Readers see the old content or the new, never a mix.
pub fn replace(path: &Path, content: &[u8], mode: u32) -> Result<()> {
    staged(path, content, mode)
        .and_then(|file| put_in_place(file, path, mode))
        .at(path)
}

fn put_in_place(file: NamedTempFile, path: &Path, mode: u32) -> io::Result<()> {
    platform::allow_replacing(path);
    file.persist(path)?;
    // On Windows, persisting clears the file's attributes.
    if mode == READ_ONLY {
        platform::set_mode(path, mode)?;
    }
    Ok(())
}

/// Like [`replace`], and it outlasts a power cut.
pub fn replace_durably(path: &Path, content: &[u8], mode: u32) -> Result<()> {
    let write = || {
        let file = staged(path, content, mode)?;
        file.as_file().sync_all()?;
        put_in_place(file, path, mode)?;
        path.parent().map_or(Ok(()), platform::sync_directory)
    };
    write().at(path)
}

/// For a file that people keep, which may be a link into a repository of theirs.
pub fn replace_through_links(path: &Path, content: &[u8]) -> Result<()> {
    let real = if_present(canonical(path)).at(path)?;
    replace_durably(real.as_deref().unwrap_or(path), content, ORDINARY)
}

pub fn remove(path: &Path) -> Result<()> {
    platform::allow_replacing(path);
    if_present(fs::remove_file(path)).map(drop).at(path)
}

/// Opens without truncating, making the directory if need be.
///
/// On NFS a shared lock needs a file that is open for reading, and an exclusive one a file that is open for writing.
pub fn open_or_create(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    match (options.open(path), path.parent()) {
        (Err(error), Some(directory)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(directory).and_then(|()| options.open(path))
        }
        (result, _) => result,
    }
}

#[derive(Clone, Copy)]
pub enum Access {
    Shared,
    Exclusive,
}

/// Held until it is dropped or the process dies.
pub struct Lock(File);

impl Lock {
    /// `None` if another process held it all through `patience`.
    pub fn acquire(path: &Path, access: Access, patience: Duration) -> Result<Option<Self>> {
        open_or_create(path)
            .and_then(|file| Self::on(file, access, patience))
            .at(path)
    }

    /// Locks a file only if it is there. That needs no right to write to it, except on NFS.
    pub fn if_there(path: &Path, access: Access, patience: Duration) -> Option<Self> {
        let writable = File::options().read(true).write(true).open(path);
        let file = writable.or_else(|_| File::open(path)).ok()?;
        Self::on(file, access, patience).ok()?
    }

    fn on(file: File, access: Access, patience: Duration) -> io::Result<Option<Self>> {
        let started = Instant::now();
        loop {
            let attempt = match access {
                Access::Shared => file.try_lock_shared(),
                Access::Exclusive => file.try_lock(),
            };
            match attempt {
                Ok(()) => return Ok(Some(Self(file))),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if started.elapsed() >= patience => return Ok(None),
                Err(TryLockError::WouldBlock) => {
                    thread::sleep(
                        (started.elapsed() / 4)
                            .clamp(Duration::from_micros(50), Duration::from_millis(10)),
                    );
                }
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A child that another thread is starting briefly shares the descriptor, so closing alone could release late.
        let _ = self.0.unlock();
    }
}

/// Whether our standard output or standard error goes to this file.
pub fn receives_our_output(path: &Path) -> bool {
    let outputs = [same_file::Handle::stdout(), same_file::Handle::stderr()];
    // Opening a named pipe would block.
    path.is_file()
        && same_file::Handle::from_path(path)
            .is_ok_and(|file| outputs.iter().flatten().any(|output| *output == file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_lock_is_on_a_file_that_is_open_both_ways_as_nfs_needs() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("lock");
        let check = |lock: Option<Lock>| {
            let mut file = &lock.as_ref().unwrap().0;
            file.read_to_end(&mut Vec::new()).unwrap();
            file.write_all(b"x").unwrap();
        };
        assert!(Lock::if_there(&path, Access::Exclusive, Duration::ZERO).is_none());
        for access in [Access::Shared, Access::Exclusive] {
            check(Lock::acquire(&path, access, Duration::ZERO).unwrap());
            check(Lock::if_there(&path, access, Duration::ZERO));
        }
    }

    #[test]
    fn a_read_only_file_is_replaced_and_stays_read_only() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("view");
        replace(&path, b"old", READ_ONLY).unwrap();
        replace(&path, b"new", READ_ONLY).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert!(fs::metadata(&path).unwrap().permissions().readonly());
    }
}
