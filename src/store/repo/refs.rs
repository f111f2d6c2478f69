//! The names of a debate's refs.

use super::objects::short;
use crate::protocol::{CommitId, Slug};

pub const DEFAULT_PREFIX: &str = "debate/";
/// Fetched commits land here, and count only once they are verified.
pub const INCOMING: &str = "refs/incoming/";
pub const INCOMING_ARCHIVE: &str = "refs/incoming-archive/";
pub const KEPT: &str = "refs/kept/";
/// The store's own names never change with the remote's prefix.
pub const OWN_BRANCHES: &str = "refs/heads/debate/";
pub const OWN_ARCHIVE: &str = "refs/archive/debate/";

/// What a ref in the store is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The branch, or its archived copy.
    Own,
    Incoming,
    Kept,
}

/// What the name of every debate's branch starts with.
pub fn branches_start(prefix: &str) -> String {
    format!("refs/heads/{prefix}")
}

pub fn archive_start(prefix: &str) -> String {
    format!("refs/archive/{prefix}")
}

pub fn own_branch(slug: &Slug) -> String {
    format!("{OWN_BRANCHES}{slug}")
}

pub fn own_archive(slug: &Slug) -> String {
    format!("{OWN_ARCHIVE}{slug}")
}

/// Holds commits that have left the branch.
pub fn kept(slug: &Slug, commit: &CommitId) -> String {
    format!("{KEPT}{slug}/{}", short(commit))
}

/// What one of the store's refs is for, and the slug of its debate.
pub fn parse(name: &str) -> Option<(Purpose, Slug)> {
    let starts = [
        (OWN_BRANCHES, Purpose::Own),
        (OWN_ARCHIVE, Purpose::Own),
        (INCOMING, Purpose::Incoming),
        (INCOMING_ARCHIVE, Purpose::Incoming),
        (KEPT, Purpose::Kept),
    ];
    starts.into_iter().find_map(|(start, purpose)| {
        let slug = name.strip_prefix(start)?.split('/').next()?;
        Some((purpose, Slug::new(slug)))
    })
}
