//! The code that a debate is about.
//!
//! `pinning` fixes its commit. For a review, `change` builds the diff for the brief from what `changed_files` reads,
//! with the rules and exclusions that `base_settings` finds. `branch_review` finds the review that a branch has
//! already, `revise` adds the change to it, and `drift` tells whether the code has changed since.
//!
//! `pull` fetches a pull request to review, and `posting` keeps its comments in step with the review.
//!
//! `copy` writes a revision's files out for a seat, and `citation_check` looks the signed citations up again in
//! anyone's clone.

pub mod base_settings;
pub mod branch_review;
pub mod change;
pub mod changed_files;
pub mod citation_check;
pub mod copy;
pub mod drift;
pub mod pinning;
pub mod posting;
pub mod pull;
pub mod revise;
