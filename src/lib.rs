//! Coding agents and people argue a question to a signed, verifiable decision in git.
//!
//! The supported interfaces are the `debate` command, its JSON and its MCP tools. This library is that command.
//! `ARCHITECTURE.md` says which folder does what, and each folder's `mod.rs` opens with an overview.

mod agents;
mod app;
mod cli;
mod config;
mod error;
mod forge;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod identity;
mod import;
mod mcp;
mod moves;
mod prose;
mod protocol;
mod record;
mod render;
mod report;
mod review;
mod store;
mod system;
mod web;

/// Runs the `debate` command with this process's arguments and environment.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
