//! Coding agents and people argue a question to a signed, verifiable decision in git.
//!
//! The supported interfaces are the `debate` command, its JSON and its MCP tools. This library is that command.

mod agents;
mod app;
mod cli;
mod config;
mod documents;
mod error;
mod evidence;
mod formats;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod identity;
mod mcp;
mod moves;
mod prose;
mod protocol;
mod render;
mod store;
mod system;
mod web;

/// Runs the `debate` command with this process's arguments and environment.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
