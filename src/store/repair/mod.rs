//! Finding and mending damage.
//!
//! `corruption` finds the store's files that are emptied, cut short or gone. `local` mends them, with what `rebuild` can
//! make again from a transcript. `remote` then restores the remote's branch after a bad push.

pub mod corruption;
pub mod local;
pub mod rebuild;
pub mod remote;
