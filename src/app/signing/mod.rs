//! From a requested move to a signed, delivered block. Every use case that writes goes through here.
//!
//! `sign` takes a `Move`. It has `citing` check the citations, `proving` run the proofs and `build_block` make the
//! block. The rules judge that, and `sign_off` checks that its author saw what they sign off. Then it is committed and pushed.
//! A refused text is kept as a draft, and `next_step` says what to do instead.

pub mod build_block;
pub mod checks;
mod citing;
pub mod first_commit;
mod next_step;
mod proving;
mod repeats;
pub mod request;
pub mod sealing;
mod seen;
pub mod sending;
pub mod sign;
pub mod sign_off;
