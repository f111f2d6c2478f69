//! Git repositories: their objects and refs, and the verifier that reads a debate from them.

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
