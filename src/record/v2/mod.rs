//! Record format 2.
//!
//! Frozen: `verify --record` renders a record again and compares the words. So this folder shares no wording with the
//! views, which are free to change theirs.

mod body;
mod confirmation;
mod dissent;
mod head;
mod text;

pub use self::head::{FORMAT, awaited, render, title};
