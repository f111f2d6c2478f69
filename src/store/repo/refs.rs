//! The names of a debate's refs.

pub const DEFAULT_PREFIX: &str = "debate/";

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
