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

/// How a seat's server is reached.
#[derive(Clone)]
pub struct Route<'a> {
    /// In place of the agent's usual address.
    pub base_url: Option<&'a str>,
    pub key: Option<&'a ApiKey>,
    /// The variable that holds the key, or should. A stand-in has none, unless it is a provider's model.
    pub key_variable: Option<String>,
    pub credentials: &'a Credentials,
}

#[derive(Clone)]
pub struct Call<'a> {
    /// The seat's name.
    pub seat: &'a str,
    pub model: Option<&'a str>,
    pub effort: Option<&'a str>,
    /// The most tokens that a reply may have, if the user has said.
    pub max_tokens: Option<u64>,
    pub route: Route<'a>,
    /// The variables that the agent's program gets even if another seat's key is in them, since they go to one provider.
    pub own_key_variables: &'a [&'a str],
    pub permissions: &'a Permissions,
    /// What a confined program is held in.
    pub cell: Option<&'a Cell>,
    pub prompt: &'a str,
    /// Where each part of the prompt ends that the seat's next prompt will begin with too.
    pub stable_ends: &'a [usize],
    /// A strict JSON Schema for the reply. Not every agent shows it to its model, so the prompt must explain it too.
    pub schema: Option<&'a Value>,
    /// Takes the place of `schema`, for an agent that can tell a small model.
    pub small_schema: Option<&'a Value>,
    pub session: Option<&'a str>,
    /// Where the agent starts.
    pub dir: &'a Path,
    /// For a program, the longest call. For a server, the longest silence.
    pub timeout: Duration,
    /// Someone is watching, so partial text is worth asking for.
    pub streams: bool,
    /// Hears any new text, ten times a second. A fault from it ends the call.
    pub progress: &'a dyn Fn(&str) -> Result<(), AgentError>,
    /// Tells the user something that does not end the call.
    pub notice: &'a dyn Fn(&str),
}

impl Call<'_> {
    /// Reports progress with the text that `partial` finds in these lines.
    pub fn show(
        &self,
        lines: &[u8],
        partial: fn(&str) -> Option<String>,
    ) -> Result<(), AgentError> {
        if !self.streams {
            return (self.progress)("");
        }
        let lines = String::from_utf8_lossy(lines);
        (self.progress)(&lines.lines().filter_map(partial).collect::<String>())
    }

    pub fn check_time(&self, started: Instant) -> Result<(), AgentError> {
        if started.elapsed() < self.timeout {
            return Ok(());
        }
        let cause = format!("no reply within {} s", self.timeout.as_secs_f64());
        Err(AgentError::new(AgentErrorKind::TimedOut, &cause))
    }
}

/// Hands out each whole line of a growing output once.
#[derive(Default)]
pub struct NewLines {
    taken: usize,
    /// So that a flood with no line's end is searched only once.
    searched: usize,
}

impl NewLines {
    pub fn take<'a>(&mut self, output: &'a [u8]) -> &'a [u8] {
        let (start, unsearched) = (self.taken, &output[self.searched..]);
        if let Some(at) = unsearched.iter().rposition(|&byte| byte == b'\n') {
            self.taken = self.searched + at + 1;
        }
        self.searched = output.len();
        &output[start..self.taken]
    }

    /// What follows the last line's end.
    pub fn rest<'a>(&self, output: &'a [u8]) -> &'a [u8] {
        &output[self.taken..]
    }
}

#[derive(Debug, Default)]
pub struct AgentReply {
    /// The whole reply and no reasoning. Structured output comes as its JSON.
    pub text: String,
    pub session: Option<String>,
    pub usage: Usage,
}
