//! The remote: fetching from it, delivering to it, and waiting for it to change.

pub mod archive;
pub mod cancel;
pub mod complaints;
mod containment;
pub mod delivery;
pub mod fetch;
mod mend;
mod rebase;
pub mod remote;
pub mod repair;
pub mod ssh;
pub mod url;
pub mod watch;
pub mod withdraw;
