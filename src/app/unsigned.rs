//! Transcripts and logs that nobody has signed: the shell tool's files in the store, and files to import.

use std::path::{Path, PathBuf};

use super::Snapshot;
use super::names::slug_of;
use crate::error::{Error, Result};
use crate::import::{self, Foreign};
use crate::protocol::{History, Slug, limits, names};
use crate::store::{Store, views};
use crate::system::files;

pub fn find_unsigned(store: &Store, slug: &Slug) -> Result<Option<Snapshot>> {
    let direct = store.views.path(slug);
    if direct.is_file() {
        return read_unsigned(direct);
    }
    // The shell tool's file names are not always our slugs.
    for name in files::names_in(store.dir())?.iter().filter(|name| {
        name.strip_suffix(".md")
            .is_some_and(|stem| !names::is_slug(stem))
    }) {
        if let Ok(Some(debate)) = read_unsigned(store.dir().join(name))
            && debate.slug() == slug
        {
            return Ok(Some(debate));
        }
    }
    Ok(None)
}

/// `None` for a file that is no transcript.
pub fn read_unsigned(path: PathBuf) -> Result<Option<Snapshot>> {
    let start = std::fs::File::open(&path).and_then(|file| files::read_up_to(file, 4096));
    if !start.is_ok_and(|bytes| views::looks_like_transcript(&bytes)) {
        return Ok(None);
    }
    let text = files::read_text(&path, limits::TRANSCRIPT_BYTES)?;
    let Foreign {
        mut header, blocks, ..
    } = parse_foreign(&path, &text, &[])?;
    let stem = path
        .file_name()
        .and_then(|name| name.to_str()?.strip_suffix(".md"));
    header.slug = stem
        .and_then(names::slugify)
        .map_or_else(|| slug_of(&header.title), Ok)?;
    Ok(Some(Snapshot::Unsigned {
        path,
        history: Box::new(History::unsigned(header, blocks, text)),
    }))
}

pub fn read_foreign(file: &Path) -> Result<Foreign> {
    parse_foreign(file, &read_importable(file)?, &[])
}

pub fn read_importable(file: &Path) -> Result<String> {
    let text = files::read_text(file, limits::TRANSCRIPT_BYTES)?;
    import::size::check(&text).map_err(|error| in_file(file, error))?;
    Ok(text)
}

pub fn parse_foreign(file: &Path, text: &str, seats: &[String]) -> Result<Foreign> {
    let mut foreign = import::read_with_seats(text, seats).map_err(|error| in_file(file, error))?;
    if foreign.header.title.is_empty() {
        foreign.header.title = file
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
    }
    Ok(foreign)
}

pub fn in_file(file: &Path, error: Error) -> Error {
    Error {
        message: format!("{}: {error}", file.display()),
        ..error
    }
}
