//! What is stored and what is legal. Pure: no git, clock, files or terminal.
//!
//! A transcript is a [`Header`] and then [`Block`]s. `rules::apply` judges one block against the [`State`] so far, and
//! gives the next state or a [`RuleError`]. Writers, readers and hooks all call it, so they cannot disagree.
//!
//! A [`History`] is a whole debate, replayed. Its `Ledger` has the points with their words. `format/` holds what each
//! stored format adds to the rules, and `modes/` what each mode asks of a debate.

pub mod action;
pub mod acts;
pub mod attribute;
pub mod block;
pub mod body;
pub mod format;
pub mod frozen;
pub mod header;
pub mod history;
mod ids;
pub mod imported;
pub mod key;
pub mod ledger;
pub mod limits;
pub mod modes;
pub mod names;
pub mod point;
pub mod proof;
pub mod role;
pub mod rule_error;
pub mod rules;
pub mod ruling;
pub mod secrets;
pub mod source;
pub mod spending;
pub mod state;
pub mod transcript;
mod version;

#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;

pub use self::attribute::Attr;
pub use self::block::{Block, Kind};
pub use self::header::Header;
pub use self::history::{Entry, History};
pub use self::key::PublicKey;
pub use self::modes::Mode;
pub use self::rule_error::{Rule, RuleError};
pub use self::state::{Conclusion, Outcome, Phase, Standing, State, Status};
pub use self::version::Format;
pub use ids::{CommitId, SeatName, Slug};
