//! What is wrong with a move, and where.

use crate::error::{Code, Error, FieldError};
use crate::protocol::frozen::text::count;

/// Enough for any real move, and few enough to read.
const MOST_TOLD: usize = 200;

impl FieldError {
    pub fn at(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            point: None,
            message: message.into(),
        }
    }

    /// One refusal that lists them all.
    pub fn refusal(mut faults: Vec<FieldError>) -> Error {
        let mut message = format!("the move has {}:", count(faults.len(), "fault"));
        let untold = faults.len().saturating_sub(MOST_TOLD);
        faults.truncate(MOST_TOLD);
        for fault in &faults {
            let point = fault
                .point
                .as_ref()
                .filter(|id| !fault.message.contains(id.as_str()));
            let point = point.map(|id| format!(" (point {id})")).unwrap_or_default();
            message += &format!("\n  {}{point}: {}", fault.path, fault.message);
        }
        if untold > 0 {
            message += &format!("\n  and {untold} more");
        }
        Error {
            faults,
            ..Error::refused(Code::Move, message)
        }
    }
}
