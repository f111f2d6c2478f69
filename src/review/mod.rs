//! The logic of a code review. Pure: `store::repo` reads the repository, and `app::code` joins the two.
//!
//! - `patch` turns git's output into the hunks that the seats read, and `diff` reads those back from a brief.
//! - `exemptions` and `binary` decide which files are left out, and `omissions` records them in the diff.
//! - `citations` looks a quote up in the code.
//! - `findings` says which points stand and at what rating, and `gate` whether `--fail-on` passes.

pub mod binary;
pub mod citations;
pub mod diff;
pub mod exemptions;
pub mod findings;
pub mod gate;
pub mod lines;
pub mod omissions;
pub mod patch;
pub mod retreats;
pub mod rule_imports;

#[cfg(test)]
mod tests;
