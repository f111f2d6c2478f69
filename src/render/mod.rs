//! From typed values to text: the log, documents and HTML. Nothing here reads or writes anything.

pub mod brief;
pub mod citations;
pub mod code_report;
pub mod decision;
pub mod decisions;
pub mod deliberation;
pub mod document;
pub mod html;
pub mod listing;
pub mod log;
pub mod look;
pub mod points;
pub mod pull_request;
pub mod readable;
pub mod replaced;
pub mod review;
pub mod revisions;
mod sections;
pub mod session;
pub mod terminal;
mod typed_document;
pub mod words;

pub use words::state_in_words;
