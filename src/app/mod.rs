//! What a user can do, a file for each. A request holds what was typed, and its `run` checks it and gives a response.
//!
//! Work that needs no open store, such as editing the trust list, is a plain function.
//! The doors only translate. Nothing here prints or reads the environment.

pub mod answer;
pub mod archive;
pub mod audit;
pub mod background;
pub mod change;
mod changed_files;
pub mod citation_check;
mod decision_base;
pub mod decision_branch;
pub mod decisions;
pub mod destination;
pub mod doctor;
pub mod document;
pub mod forge;
pub mod forget;
pub mod fork;
pub mod gate;
pub mod guests;
pub mod hooks;
pub mod import;
pub mod inbox;
pub mod invite;
pub mod keys;
pub mod list;
pub mod names;
mod opening;
pub mod pinning;
pub mod points;
pub mod propose;
pub mod ranked_search;
mod ranking;
mod recall;
pub mod record_check;
pub mod record_edits;
mod record_files;
pub mod remote;
pub mod repair;
pub mod resolve;
pub mod review;
pub mod roles;
pub mod rows;
mod rulings;
pub mod search;
pub mod settings;
pub mod setup;
pub mod shown;
pub mod signing;
mod snapshot;
pub mod speak;
pub mod start;
pub mod steer;
pub mod supersession;
pub mod sync;
pub mod threshold;
pub mod trust;
pub mod turn;
pub mod unsent;
pub mod unsigned;
pub mod wait;

pub use crate::app::opening::App;
pub use crate::app::opening::Freshness;
pub use crate::app::snapshot::Snapshot;
