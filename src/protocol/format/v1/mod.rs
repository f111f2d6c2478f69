//! Format 1: prose is signed, and the ledger is read from its Markdown.
//!
//! Frozen. Decision records quote this ledger, so the same text must give the same points for ever.

pub mod ledger;
pub mod template;
