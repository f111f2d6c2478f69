//! Errors, alone or beside a result.

use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::hints;
use crate::error::{Error, FieldError};

#[derive(Serialize, JsonSchema)]
pub struct Failed {
    pub error: Problem,
}

#[derive(Serialize, JsonSchema)]
pub struct Problem {
    /// A stable word for programs.
    pub code: &'static str,
    pub message: String,
    /// The next steps, one to a line.
    pub hint: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<FieldError>,
}

/// A result that may be partly bad.
#[derive(Serialize, JsonSchema)]
pub struct Partly<T> {
    #[serde(flatten)]
    pub result: T,
    pub problems: Vec<Problem>,
    /// The worst of them, which picks the exit code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Problem>,
}

impl Problem {
    pub fn of(error: &Error) -> Self {
        Self {
            code: error.code.word(),
            message: error.message.clone(),
            hint: error.advice(hints::word),
            faults: error.faults.clone(),
        }
    }
}
