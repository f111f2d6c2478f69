//! Looking after a store: its remote, keys, trust list, hooks and settings, and checking, repairing and removing debates.
//!
//! Each use case is a plain function. Those that need no open store, such as editing the trust list, take no `App`.

pub mod archive;
pub mod doctor;
pub mod forget;
pub mod hook_check;
pub mod hooks;
pub mod keys;
pub mod remote;
pub mod repair;
pub mod settings;
pub mod setup;
pub mod sync;
pub mod team;
pub mod trust;
pub mod verify;
