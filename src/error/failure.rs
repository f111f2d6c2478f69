//! The one error type.

use super::code::Code;
use super::hint::{Hint, Wording};
use crate::protocol::RuleError;
use crate::protocol::secrets::without_passwords;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorCategory {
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

/// A URL's password never gets into one, so no door need hide it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub category: ErrorCategory,
    pub code: Code,
    pub message: String,
    /// The next steps, in order.
    pub hints: Vec<Hint>,
    /// Each fault by itself, where one input has several.
    pub faults: Vec<FieldError>,
}

/// What is wrong with one field of a move.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct FieldError {
    /// Where it is in the JSON, such as `$.replies[0].point`.
    pub path: String,
    pub point: Option<String>,
    pub message: String,
}

impl Error {
    pub fn new(category: ErrorCategory, code: impl Into<Code>, message: impl AsRef<str>) -> Self {
        let message = without_passwords(message.as_ref());
        Self {
            category,
            code: code.into(),
            message,
            hints: Vec::new(),
            faults: Vec::new(),
        }
    }

    pub fn refused(code: impl Into<Code>, message: impl AsRef<str>) -> Self {
        Self::new(ErrorCategory::Refused, code, message)
    }

    pub fn usage(message: impl AsRef<str>) -> Self {
        Self::refused(Code::Usage, message)
    }

    pub fn remote(code: Code, message: impl AsRef<str>) -> Self {
        Self::new(ErrorCategory::Remote, code, message)
    }

    pub fn invalid(code: impl Into<Code>, message: impl AsRef<str>) -> Self {
        Self::new(ErrorCategory::Invalid, code, message)
    }

    /// Adds a next step after any that are there. Plain text must name no flag.
    pub fn hint(mut self, hint: impl Into<Hint>) -> Self {
        self.hints.push(match hint.into() {
            Hint::Plain(text) => Hint::Plain(without_passwords(&text)),
            Hint::Terminal(text) => Hint::Terminal(without_passwords(&text)),
            other => other,
        });
        self
    }

    /// Adds a next step that only the command line can take.
    pub fn terminal_hint(self, text: impl Into<String>) -> Self {
        self.hint(Hint::Terminal(text.into()))
    }

    /// The hints in a door's words, one to a line.
    pub fn advice(&self, wording: Wording) -> Option<String> {
        Hint::all_worded(&self.hints, wording)
    }
}

impl From<RuleError> for Error {
    fn from(violation: RuleError) -> Self {
        Self::refused(violation.rule, violation.detail)
    }
}
