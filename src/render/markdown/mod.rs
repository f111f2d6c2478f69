//! A report as Markdown, which `doc` prints, and which the pages and the prompts embed.
//!
//! `document` orders the sections. `point` has the wording of one point or finding, and `citations` that of a quote.
//! Other people's text is escaped or fenced wherever it is put in, so that it cannot pass for the document's own.

pub mod block;
pub mod brief;
pub mod citations;
mod discussion_log;
pub mod document;
mod inert;
pub mod point;
pub mod precedent;
pub mod proofs;
pub mod pull_comments;
pub mod pull_request;
pub mod question;
pub mod round_log;
mod text;
