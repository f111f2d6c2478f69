//! Text for a terminal. A `Look` has the width and says whether to use colour, and `wrap` lays Markdown out to it.
//!
//! Each other file is one view. All of them replace control characters, so that no turn can act on the terminal.

pub mod decisions;
pub mod listing;
pub mod log;
pub mod look;
pub mod points;
pub mod review;
pub mod session;
pub mod wrap;
