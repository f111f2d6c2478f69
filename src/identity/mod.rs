//! Keys, signatures and the trust list.

pub mod commit;
pub mod keyring;
pub mod signer;
pub mod trust;

#[cfg(test)]
mod tests;

pub use keyring::Keyring;
pub use signer::Signer;
pub use trust::{KeyStatus, TrustList};

/// The namespace that git signs commits in.
const NAMESPACE: &str = "git";
