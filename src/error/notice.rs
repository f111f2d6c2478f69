//! What a user should know but did not ask for.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use super::failure::Error;
use super::hint::{Hint, Wording};

#[derive(Debug, Clone)]
pub struct Notice {
    message: String,
    hints: Vec<Hint>,
}

impl Notice {
    /// A failure that stops nothing, after the words that say what follows from it.
    pub fn about(lead: &str, error: &Error) -> Self {
        Self {
            message: format!("{lead}{error}"),
            hints: error.hints.clone(),
        }
    }

    /// The message, and under it the hints in a door's words.
    pub fn worded(&self, wording: Wording) -> String {
        match Hint::all_worded(&self.hints, wording) {
            Some(advice) => format!("{}\n{advice}", self.message),
            None => self.message.clone(),
        }
    }
}

impl From<&Error> for Notice {
    fn from(error: &Error) -> Self {
        Self::about("", error)
    }
}

impl<T: AsRef<str>> From<T> for Notice {
    fn from(text: T) -> Self {
        Self {
            message: text.as_ref().to_owned(),
            hints: Vec::new(),
        }
    }
}

/// Whoever hears the notices: a door.
#[derive(Clone)]
pub struct Notices(Arc<dyn Fn(Notice) + Send + Sync>);

impl Notices {
    pub fn heard_by(listener: impl Fn(Notice) + Send + Sync + 'static) -> Self {
        Self(Arc::new(listener))
    }

    /// For a door that tells them after the call.
    pub fn collected() -> (Self, Receiver<Notice>) {
        let (sender, heard) = mpsc::channel();
        (
            Self::heard_by(move |notice| drop(sender.send(notice))),
            heard,
        )
    }

    pub fn tell(&self, notice: impl Into<Notice>) {
        (self.0)(notice.into());
    }
}
