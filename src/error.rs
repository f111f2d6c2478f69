//! One error type: what happened, what to do next, and the exit code that follows from its kind.

use std::io;
use std::path::Path;

use crate::protocol::Violation;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// Refused or misused; nothing was written.
    Refused,
    /// The remote was not reached, or refused a push.
    Remote,
    /// A history failed verification.
    Invalid,
    /// An agent program failed.
    Agent,
    TimedOut,
    Interrupted,
}

impl Failure {
    pub fn exit_code(self) -> u8 {
        match self {
            Failure::Refused => 2,
            Failure::Remote => 3,
            Failure::Invalid => 4,
            Failure::Agent => 5,
            Failure::TimedOut => 10,
            Failure::Interrupted => 130,
        }
    }
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub failure: Failure,
    /// A stable word for programs.
    pub code: &'static str,
    pub message: String,
    /// The next step, one to a line.
    pub hint: Option<String>,
    /// Each fault by itself, where one input has several.
    pub details: Vec<Detail>,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Detail {
    /// Where it is in the JSON, such as `$.replies[0].point`.
    pub path: String,
    pub point: Option<String>,
    pub message: String,
}

impl Error {
    pub fn new(failure: Failure, code: &'static str, message: impl Into<String>) -> Self {
        Self { failure, code, message: message.into(), hint: None, details: Vec::new() }
    }

    pub fn refused(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Failure::Refused, code, message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::refused("usage", message)
    }

    pub fn invalid(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Failure::Invalid, code, message)
    }

    /// Adds a next step after any that are there.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        let hint = hint.into();
        self.hint = Some(self.hint.map_or(hint.clone(), |earlier| format!("{earlier}\n{hint}")));
        self
    }

    /// The message and the hints, for places that take one piece of text.
    pub fn full_text(&self) -> String {
        self.hint.as_ref().map_or(self.message.clone(), |hint| format!("{}\n{hint}", self.message))
    }

    fn storage(message: String) -> Self {
        let lower = message.to_lowercase();
        let has = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        if has(&["read-only", "permission denied", "operation not permitted"]) {
            Self::refused("read-only", message).hint(
                "in an agent's sandbox, write through the MCP server (`debate mcp`), let `debate attend` keep the seat, \
                 or allow `debate` to run outside the sandbox; elsewhere, set AGENT_DEBATE_DIR to a writable directory",
            )
        } else if has(&["no space left", "quota exceeded", "file too large"]) {
            Self::refused("disk-full", message).hint("free some disk space, then run the command again")
        } else {
            Self::refused("io", message).hint("`debate doctor` checks the store")
        }
    }
}

impl From<Violation> for Error {
    fn from(violation: Violation) -> Self {
        Self::refused(violation.rule.code(), violation.detail)
    }
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::storage(format!("the store's repository failed: {}", error.message()))
    }
}

/// Names the file in an I/O error.
pub trait AtPath<T> {
    /// For the tool's own files.
    fn at(self, path: &Path) -> Result<T>;
    /// For a file that the user named.
    fn reading(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::storage(format!("{}: {error}", path.display())))
    }

    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|error| {
            Error::refused("io", format!("cannot read {}: {error}", path.display()))
                .hint("check the path and its permissions")
        })
    }
}
