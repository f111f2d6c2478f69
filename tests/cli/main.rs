//! The `debate` command, tested from outside with the real git program.

#[path = "../support/mod.rs"]
mod support;

mod api;
mod archive;
mod attend;
mod bodies;
mod claims;
mod crashes;
mod damage;
mod doors;
mod fixtures;
mod forgeries;
mod format_1;
mod git_setups;
mod hooks;
mod hosts;
mod import;
mod keys;
mod limits;
mod log;
mod manual;
mod mcp;
mod modes;
mod one_store;
mod packaging;
mod prompts;
mod propose;
mod random_stores;
mod records;
mod recovery;
mod released;
mod replies;
mod review;
mod same_outcome;
mod schemas;
mod serve;
mod sharing;
mod sign_offs;
mod turns;
mod typed;
mod typed_refusals;
mod typed_waits;
