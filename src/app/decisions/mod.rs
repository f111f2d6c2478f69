//! What outlasts a debate: the decisions that stand, and their records in the project.
//!
//! `list` and `recall` find decisions, and `supersession` knows which have been replaced. `propose` writes a record on a
//! `branch` of the project and hands it to a forge. `record_check` verifies a record against its debate.

pub mod base;
pub mod branch;
pub mod list;
pub mod propose;
pub mod ranking;
pub mod recall;
pub mod record_check;
pub mod record_edits;
pub mod record_files;
pub mod supersession;
