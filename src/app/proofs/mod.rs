//! Running proofs. Nothing is run without a [`Prover`], and there is none unless the user asked and a sandbox starts.
//!
//! `sandbox` sets that up from the user's settings, and `tree` makes the exact files of a revision. `prover` runs
//! scripts side by side, and remembers what each gave. `repeat` runs a history's proofs again for `verify`.
//! `signing::proving` puts the results into a move.

mod prover;
pub mod repeat;
pub mod sandbox;
mod tree;

pub use prover::{LocalRun, Prover};
