//! What a review covered, and what it left out.

use crate::protocol::History;
use crate::protocol::source::Base;
use crate::review::diff;
use crate::review::omissions::{self, Omission};

pub struct ReviewScope<'a> {
    pub base: Base,
    /// The number of the latest revision, which the rest is about.
    pub revision: usize,
    /// The files that were shown, and the lines added and removed in them. `None` if a whole project was reviewed.
    pub size: Option<[usize; 3]>,
    /// The sentence that names the paths, if the user gave any.
    pub narrowing: Option<&'a str>,
    pub omissions: Vec<Omission>,
}

impl<'a> ReviewScope<'a> {
    pub(super) fn of(history: &'a History) -> Option<Self> {
        let size = |text: &str| {
            let files = diff::parse(text);
            let lines = |sign| files.iter().map(|file| file.count(sign)).sum();
            [
                files.iter().filter(|file| file.left_out.is_none()).count(),
                lines('+'),
                lines('-'),
            ]
        };
        let revision = history.revision()?;
        Some(Self {
            size: revision.diff.map(size),
            narrowing: revision.narrowing(),
            revision: history.revision_number(revision.n),
            base: revision.base,
            omissions: omissions::in_diff(history.diff().unwrap_or_default()),
        })
    }
}
