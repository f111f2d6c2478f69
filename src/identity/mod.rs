//! Who signed what.
//!
//! The [`Keyring`] holds this machine's keys, each of which is a [`Signer`]. `commit` makes and checks SSH signatures on
//! git commits. A [`TrustList`] says which keys a reader accepts for which names, and takes in the project's [`TeamList`].

pub mod commit;
pub mod keyring;
pub mod signer;
mod team_list;
pub mod trust;

#[cfg(test)]
mod tests;

pub use keyring::Keyring;
pub use signer::Signer;
pub use team_list::TeamList;
pub use trust::{KeyStatus, TrustList};

/// The namespace that git signs commits in.
const NAMESPACE: &str = "git";
