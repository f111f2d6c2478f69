//! One call of an agent: what goes in, and what comes back.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::error::{AgentError, AgentErrorKind};
use super::usage::Usage;
use crate::agents::sandbox::confinement::Cell;
use crate::agents::sandbox::credentials::{ApiKey, Credentials};
use crate::agents::sandbox::permissions::Permissions;

/// How often a running call reports its progress.
pub const TICK: Duration = Duration::from_millis(100);

pub struct Call<'a> {
    /// The seat's name.
    pub seat: &'a str,
    pub model: Option<&'a str>,
    pub effort: Option<&'a str>,
    pub is_stand_in: bool,
    pub access: &'a Credentials,
    pub permissions: &'a Permissions,
    /// What a confined program is held in.
    pub cell: Option<&'a Cell>,
    pub prompt: &'a str,
    /// A strict JSON Schema for the reply. Not every agent shows it to its model, so the prompt must explain it too.
    pub schema: Option<&'a Value>,
    pub session: Option<&'a str>,
    /// Where the agent starts.
    pub dir: &'a Path,
    pub timeout: Duration,
    /// Someone is watching, so partial text is worth asking for.
    pub streams: bool,
    /// Hears any new text, ten times a second. A fault from it ends the call.
    pub progress: &'a dyn Fn(&str) -> Result<(), AgentError>,
    /// Tells the user something that does not end the call.
    pub notice: &'a dyn Fn(&str),
}

impl Call<'_> {
    /// The seat's key. It is for the seat's own server, so a stand-in has none.
    pub fn key(&self) -> Option<&ApiKey> {
        if self.is_stand_in {
            None
        } else {
            self.access.key(self.seat)
        }
    }

    /// Reports progress with the whole lines in `unread`, and returns how many bytes they take.
    pub fn show_lines(
        &self,
        unread: &[u8],
        partial: fn(&str) -> Option<String>,
    ) -> Result<usize, AgentError> {
        // A flood with no line's end is searched again at each tick, so it gets the fast search.
        if !unread.contains(&b'\n') {
            return (self.progress)("").map(|()| 0);
        }
        let length = unread
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |at| at + 1);
        let mut text = String::new();
        if self.streams {
            text.extend(
                String::from_utf8_lossy(&unread[..length])
                    .lines()
                    .filter_map(partial),
            );
        }
        (self.progress)(&text)?;
        Ok(length)
    }

    pub fn check_time(&self, started: Instant) -> Result<(), AgentError> {
        if started.elapsed() < self.timeout {
            return Ok(());
        }
        Err(AgentError::new(
            AgentErrorKind::TimedOut,
            &format!("no reply within {} s", self.timeout.as_secs_f64()),
        ))
    }
}

#[derive(Debug, Default)]
pub struct AgentReply {
    /// The whole reply and no reasoning. Structured output comes as its JSON.
    pub text: String,
    pub session: Option<String>,
    pub usage: Usage,
}
