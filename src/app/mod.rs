//! What a user can do. A use case takes an [`App`]: it is a function, or the `run` of a request that holds what was typed.
//!
//! The three doors only build requests and word the responses, so nothing here prints or reads the environment.
//! [`App`] opens a debate as a [`Snapshot`], and every use case that writes goes through `signing/`.
//!
//! | Folder | Use cases |
//! |---|---|
//! | `debate/` | start, speak, wait, read and search |
//! | `people/` | the inbox, answers, steers, rulings and reviews |
//! | `code/` | the change or the commit that a debate is about |
//! | `proofs/` | running the scripts that prove points |
//! | `decisions/` | what stands, recall, and decision records |
//! | `admin/` | remotes, keys, trust, hooks, repair and removal |

pub mod admin;
pub mod code;
pub mod debate;
pub mod decisions;
pub mod drafts;
pub mod names;
pub mod open;
pub mod people;
pub mod proofs;
pub mod rows;
pub mod shown;
pub mod signing;
mod snapshot;
pub mod unsigned;

pub use self::open::{App, Freshness};
pub use self::snapshot::Snapshot;
