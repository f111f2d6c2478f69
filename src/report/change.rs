//! The revisions of the change under review, and where each finding is in them.

use std::collections::HashMap;

use super::Report;
use super::places::Places;
use crate::protocol::acts::{Check, Citation};
use crate::protocol::point::PointId;
use crate::protocol::source::{self, Revision};
use crate::protocol::{Entry, History};
use crate::review::findings::Finding;

/// One revision that has a diff.
pub struct ChangeRevision<'a> {
    /// From 1.
    pub number: usize,
    /// What stands before the diff.
    pub words: &'a str,
    pub diff: &'a str,
    /// `None` in a debate that names no base.
    pub pinned: Option<Revision<'a>>,
    /// Its block. 0 is the brief.
    n: u32,
}

/// In order. Empty unless the debate is about a diff.
pub fn revisions(history: &History) -> Vec<ChangeRevision<'_>> {
    let later = history.revision_blocks().iter();
    let entries = (history.brief.iter()).chain(later.filter_map(|&n| history.entry(n)));
    entries
        .filter_map(|entry| in_block(history, entry))
        .collect()
}

/// The revision that a brief or a revision block holds.
pub fn in_block<'a>(history: &'a History, entry: &'a Entry) -> Option<ChangeRevision<'a>> {
    let (words, diff) = match entry.n {
        0 => source::split_brief(&history.header, &entry.block.body),
        n => Revision::of_block(n, &entry.block).map(|held| (held.words, held.diff))?,
    };
    Some(ChangeRevision {
        number: history.revision_number(entry.n),
        words,
        diff: diff?,
        pinned: history.revision_at(entry.n),
        n: entry.n,
    })
}

/// Each finding's first citation that was not found false, at its line in `revision`.
///
/// A finding has none in a revision from before it was raised, or where its code is not known to be.
pub fn places(report: &Report, revision: &ChangeRevision) -> HashMap<PointId, Citation> {
    let history = report.history;
    let may_be_true = |cite: &Citation| cite.check != Some(Check::NotFound);
    let mut found = HashMap::new();
    if revision.number == history.latest_revision_number() {
        for point in &report.points {
            if let Some(cite) = point.cites.iter().find(|cite| may_be_true(cite)) {
                found.insert(point.point.id, cite.clone());
            }
        }
        return found;
    }
    let mut places = Places::at(history, revision.n);
    for finding in Finding::all(history) {
        let id = finding.point.id;
        if history.revision_number(id.block) > revision.number {
            continue;
        }
        let cites = finding.cites().into_iter();
        let mut cites = cites.filter(|(_, cite)| may_be_true(cite));
        if let Some(cite) = cites.find_map(|(n, cite)| places.present(n, cite).ok()) {
            found.insert(id, cite);
        }
    }
    found
}
