//! One debate as this store holds it.

use super::repo::verify::{Damage, Head};
use super::sharing::Sharing;
use crate::protocol::CommitId;

/// A debate as this reader accepts it.
#[derive(Debug, Clone)]
pub struct Local {
    pub head: Head,
    /// Why the head is short of the store's own branch, if it is.
    pub stop: Option<Damage>,
    /// As it stood when `head` was read. Other processes move both, so a later reading may not match it.
    pub sharing: Option<Sharing>,
    /// How many of its last commits the remote has not accepted.
    pub undelivered_commits: u32,
}

impl Local {
    /// The last commit that the remote is known to hold.
    pub fn delivered(&self) -> Option<&CommitId> {
        self.sharing.as_ref()?.delivered.as_ref()
    }

    pub fn is_undelivered(&self) -> bool {
        self.stop.is_none() && self.sharing.is_some() && self.delivered() != Some(&self.head.commit)
    }

    /// Why this reader is not following the branch, here or on the remote.
    pub fn damage(&self) -> Option<&Damage> {
        self.stop
            .as_ref()
            .or_else(|| self.sharing.as_ref()?.damage.as_ref())
    }
}
