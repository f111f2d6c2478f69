//! Git repositories: the store's own, through libgit2, and everyone else's, through the git program.
//!
//! `verify` checks a debate's branch commit by commit, from any source of `Objects`. `range`, `changes` and `tracked`
//! read the user's project, and never write to it.

pub mod cache;
pub mod changes;
pub mod excerpt;
pub mod git;
pub mod loose;
pub mod objects;
pub mod range;
pub mod refs;
pub mod repository;
pub mod tracked;
pub mod verify;
