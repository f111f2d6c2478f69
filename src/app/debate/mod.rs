//! Holding a debate, and reading one.
//!
//! `start` creates or joins it, with what `brief_additions` adds to the question. A seat then alternates between
//! `wait` and `speak`. `document` and `points` read the result, and `list` and `search` look across debates.

pub mod brief_additions;
pub mod destination;
pub mod document;
pub mod draft;
mod excerpt;
mod folding;
pub mod fork;
pub mod import;
pub mod list;
pub mod points;
pub mod ranked_search;
pub mod roles;
pub mod search;
pub mod speak;
pub mod start;
pub mod turn;
pub mod wait;
