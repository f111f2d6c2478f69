//! Helpers whose output must never change, because something stored depends on it.
//!
//! `verify --record` writes a decision record again and compares the text, reviews name lines of a summary by number,
//! and format 1 derives its ledger from Markdown on every reading. All three go through these modules.
//!
//! Anyone may call them. To change how a view looks, write a new function elsewhere. `tests/layers.rs` checks that the
//! frozen formats take no helper from outside this folder.

pub mod lineage;
pub mod markdown;
pub mod replaced_rulings;
pub mod sections;
pub mod text;
pub mod wording;
