//! What went wrong, and what to do next. Each door puts that in its own words.

mod code;
mod failure;
mod hint;
mod notice;
mod storage;

pub use code::Code;
pub use failure::{Error, Failure, FieldFault, Result};
pub use hint::{Hint, SeatStep};
pub use notice::{Notice, Notices};
pub use storage::AtPath;
