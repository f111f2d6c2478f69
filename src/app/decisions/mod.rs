//! What outlasts a debate: the decisions that stand, and their records in the project.
//!
//! A decision is a concluded debate, or a record in the project's `folder` that no debate here accounts for. `merged`
//! finds a debate's own record on the `default_branch`. `standing` weighs decisions against each other, and
//! `supersession` hands the result to other use cases. `list` and `recall` find decisions, and `replaceable` the one
//! that a new debate names.
//!
//! `propose` writes a record on a `branch` of the project and hands it to a forge: `record_name` places it, and
//! `record_links` marks what it supersedes. `record_check` verifies a record against its debate.

pub mod base;
pub mod branch;
pub mod default_branch;
pub mod folder;
pub mod list;
pub mod merged;
pub mod project_files;
pub mod propose;
pub mod ranking;
pub mod recall;
pub mod record_check;
pub mod record_edits;
pub mod record_files;
pub mod record_links;
pub mod record_name;
pub mod replaceable;
pub mod standing;
pub mod supersession;
pub mod typed_path;
