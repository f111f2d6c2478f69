//! The remote: fetching from it, delivering to it, and waiting for it to change.
//!
//! A fetch lands in `refs/incoming/`, and the debate's branch follows only as far as the commits verify. A delivery
//! pushes with a lease, and after a lost race `rebase` judges its blocks again. `Remote` runs the git program for both.

pub mod archive;
pub mod cancel;
pub(super) mod containment;
pub mod delivery;
pub mod fetch;
pub mod git_errors;
mod rebase;
pub mod remote;
pub mod ssh;
pub mod url;
pub mod watch;
pub mod withdraw;
