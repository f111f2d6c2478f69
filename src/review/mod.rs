//! The logic of a code review. Pure: `store::repo` reads the repository, and `app::code` joins the two.
//!
//! - `patch` turns git's output into the hunks that the seats read, and `diff` reads those back from a brief.
//! - `exemptions` and `binary` decide which files are left out, and `omissions` records them in the diff.
//! - `pathspecs`, `team_rules` and `rule_imports` read what the user and the team say of a review's scope and rules.
//! - `authors_words` keeps what a pull request says of itself apart from those.
//! - `citations` looks a quote up in the code, and `interdiff` follows the code from one revision to another.
//! - `proofs` gathers each proof's signed runs.
//! - `findings` says which points stand and at what rating, and `gate` whether `--fail-on` passes.

pub mod authors_words;
pub mod binary;
pub mod citations;
pub mod diff;
pub mod exemptions;
pub mod findings;
pub mod gate;
pub mod interdiff;
pub mod lines;
pub mod omissions;
pub mod patch;
pub mod pathspecs;
pub mod proofs;
pub mod retreats;
pub mod rule_imports;
pub mod team_rules;

#[cfg(test)]
mod tests;
