//! Prints what a `Report` or a history says. Nothing here reads or writes a file, or decides what a conclusion shows.
//!
//! - `markdown/`: the document, its short form, and what a later debate's brief quotes.
//! - `terminal/`: `log`, `points`, `review` and the lists, with colour and wrapping.
//! - `html/`: the pages and the export, with the templates in `templates/`.
//! - `sarif`: the findings, for code scanning.

pub mod html;
pub mod markdown;
pub mod replaced;
pub mod sarif;
pub mod terminal;

pub use crate::report::words::state_in_words;
