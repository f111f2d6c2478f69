//! The code that a debate is about.
//!
//! `pinning` fixes its commit. For a review, `change` builds the diff for the brief from what `changed_files` reads.
//! `citation_check` looks the signed citations up again in anyone's clone.

pub mod change;
pub mod changed_files;
pub mod citation_check;
pub mod pinning;
