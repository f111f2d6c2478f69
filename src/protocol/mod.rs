//! What is stored and what is legal. Pure: no git, clock, files or terminal.

pub mod action;
pub mod acts;
pub mod attribute;
pub mod block;
pub mod body;
pub mod findings;
pub mod format;
pub mod header;
pub mod history;
pub mod imported;
pub mod key;
pub mod ledger;
pub mod limits;
pub mod lineage;
pub mod markdown;
pub mod modes;
pub mod names;
pub mod point;
pub mod replaced_rulings;
mod retreats;
pub mod role;
pub mod rules;
pub mod ruling;
pub mod secrets;
pub mod source;
pub mod state;
pub mod text;
pub mod transcript;
mod version;
pub mod violation;
pub mod wording;

#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;

pub use attribute::Attr;
pub use block::{Block, Kind};
pub use header::Header;
pub use history::{Entry, History};
pub use key::PublicKey;
pub use modes::Mode;
pub use state::{Conclusion, Outcome, Phase, Standing, State, Status};
pub use version::Format;
pub use violation::{Rule, Violation};
