//! The names of a debate's refs.

use super::objects::short;

pub const DEFAULT_PREFIX: &str = "debate/";
/// Fetched commits land here, and count only once they are verified.
pub const INCOMING: &str = "refs/incoming/";
pub const INCOMING_ARCHIVE: &str = "refs/incoming-archive/";
pub const KEPT: &str = "refs/kept/";

/// What a ref in the store is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The branch, or its archived copy.
    Own,
    Incoming,
    Kept,
}

pub fn branch_ref(prefix: &str, slug: &str) -> String {
    format!("refs/heads/{prefix}{slug}")
}

pub fn archive_ref(prefix: &str, slug: &str) -> String {
    format!("refs/archive/{prefix}{slug}")
}

/// The store's own names never change with the remote's prefix.
pub fn own_branch(slug: &str) -> String {
    branch_ref(DEFAULT_PREFIX, slug)
}

pub fn own_archive(slug: &str) -> String {
    archive_ref(DEFAULT_PREFIX, slug)
}

/// Holds commits that have left the branch.
pub fn kept(slug: &str, commit: &str) -> String {
    format!("{KEPT}{slug}/{}", short(commit))
}

/// What one of the store's refs is for, and the slug of its debate.
pub fn parse(name: &str) -> Option<(Purpose, &str)> {
    let starts = [
        (&*own_branch(""), Purpose::Own),
        (&*own_archive(""), Purpose::Own),
        (INCOMING, Purpose::Incoming),
        (INCOMING_ARCHIVE, Purpose::Incoming),
        (KEPT, Purpose::Kept),
    ];
    starts
        .into_iter()
        .find_map(|(start, purpose)| Some((purpose, name.strip_prefix(start)?.split('/').next()?)))
}
