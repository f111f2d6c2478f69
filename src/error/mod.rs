//! What went wrong, and what to do next.
//!
//! An [`Error`] has a stable [`Code`] for programs, an [`ErrorCategory`] that picks the exit code, a message, and
//! [`Hint`]s. A hint is data, since the next step differs between the command line, MCP and the browser: each of the
//! three has a `hints.rs` that words it. A [`Notice`] is the same for something that does not stop the command.

mod code;
mod failure;
mod hint;
mod notice;
mod remedy;
mod storage;

pub use code::Code;
pub use failure::{Error, ErrorCategory, FieldError, Result};
pub use hint::{Hint, SeatStep};
pub use notice::{Notice, Notices};
pub use remedy::Remedy;
pub use storage::AtPath;
