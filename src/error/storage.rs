//! Failures of the disk, told apart by their cause and never by the path that they name.

use std::io::{self, ErrorKind};
use std::path::Path;

use super::code::Code;
use super::failure::{Error, Result};
use super::hint::Hint;

/// libgit2 passes on only the system's words for a failure.
const SYSTEM_WORDS: [(&str, ErrorKind); 6] = [
    ("read-only file system", ErrorKind::ReadOnlyFilesystem),
    ("permission denied", ErrorKind::PermissionDenied),
    ("operation not permitted", ErrorKind::PermissionDenied),
    ("no space left", ErrorKind::StorageFull),
    ("quota exceeded", ErrorKind::QuotaExceeded),
    ("file too large", ErrorKind::FileTooLarge),
];

fn of_kind(kind: ErrorKind, message: String) -> Error {
    match kind {
        ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied => {
            Error::refused(Code::ReadOnly, message).hint(Hint::FindWritableStore)
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            Error::refused(Code::DiskFull, message)
                .hint("free some disk space, then run the command again")
        }
        _ => Error::refused(Code::Io, message).hint("`debate doctor` checks the store"),
    }
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        // The cause follows any quoted path.
        let cause = error
            .message()
            .rsplit('\'')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let known = SYSTEM_WORDS
            .into_iter()
            .find(|(words, _)| cause.contains(words));
        let kind = known.map_or(ErrorKind::Other, |(_, kind)| kind);
        of_kind(
            kind,
            format!("the store's repository failed: {}", error.message()),
        )
    }
}

/// Names the file in an I/O error.
pub trait AtPath<T> {
    /// For the tool's own files.
    fn at(self, path: &Path) -> Result<T>;
    /// For a file that the user named.
    fn reading(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| of_kind(error.kind(), format!("{}: {error}", path.display())))
    }

    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|error| {
            Error::refused(Code::Io, format!("cannot read {}: {error}", path.display()))
                .hint("check the path and its permissions")
        })
    }
}
