//! The kinds of agent, each a file that implements `Backend`.
//!
//! An [`Agent`] is given a `Call`, and returns an `AgentReply` or an `AgentError`. `program` has what the command-line
//! agents share. For a model server, `dialect` makes the call, `http` sends it, `events` reads the stream into a
//! `completion`, and `http_errors` says what a failure means. A new kind needs its file, and its line in `kinds!`.

mod backend;
pub mod call;
mod completion;
mod dialect;
pub mod error;
mod events;
mod http;
mod http_errors;
mod json;
mod notice;
mod program;
mod provider;
pub mod retry_after;
mod small_model;
pub mod usage;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::backend::AgentKind;
pub use self::backend::{Abilities, Backend, check_model};
use self::call::{AgentReply, Call};
use self::error::AgentError;
pub use self::http::check_base_url;
use self::usage::Usage;
use super::sandbox::confinement;
use super::sandbox::permissions::Permissions;
use crate::error::{Error, Result};
use crate::protocol::rule_error::quoted;
use crate::protocol::secrets;
use crate::system::platform;

macro_rules! kinds {
    ($($file:ident,)*) => {
        $(mod $file;)*
        static KINDS: &[AgentKind] = &[$($file::KIND),*];
    };
}

kinds! {
    claude,
    codex,
    gemini,
    anthropic,
    openai,
    google,
    api,
    ollama,
    acp,
    cmd,
}

/// Who can take a seat: a kind, the words that came with it, and the backend that they make.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Agent {
    kind: &'static AgentKind,
    words: Vec<String>,
    backend: Arc<dyn Backend>,
}

impl Agent {
    fn new(kind: &'static AgentKind, words: Vec<String>) -> Option<Self> {
        if kind.argument.is_some() == words.is_empty() {
            return None;
        }
        Some(Self {
            kind,
            backend: (kind.build)(&words)?.into(),
            words,
        })
    }

    pub fn parse(spec: &str) -> Result<Self> {
        let unknown = || {
            Error::usage(format!(
                "{} is not an agent",
                quoted(&secrets::without_passwords(spec))
            ))
            .hint(format!("an agent is one of {}", Self::forms()))
        };
        let (name, argument) = spec.split_once(':').unwrap_or((spec, ""));
        let is_meant = |kind: &&AgentKind| {
            kind.name.eq_ignore_ascii_case(name) && kind.argument.is_some() == spec.contains(':')
        };
        let kind = KINDS.iter().find(is_meant).ok_or_else(unknown)?;
        Self::new(kind, (kind.read)(argument)?).ok_or_else(unknown)
    }

    /// How each kind is written, in one line.
    pub fn forms() -> String {
        KINDS
            .iter()
            .map(AgentKind::form)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The agents that need nothing but their name.
    pub fn programs() -> Vec<Agent> {
        KINDS
            .iter()
            .filter_map(|kind| Self::new(kind, Vec::new()))
            .collect()
    }

    pub fn installed() -> Vec<Agent> {
        Self::programs()
            .into_iter()
            .filter(Agent::is_installed)
            .collect()
    }

    pub fn label(&self) -> &'static str {
        self.kind.name
    }

    /// How an agent of its kind is written.
    pub fn form(&self) -> String {
        self.kind.form()
    }

    pub fn backend(&self) -> &dyn Backend {
        self.backend.as_ref()
    }

    pub fn abilities(&self) -> Abilities {
        self.backend.abilities()
    }

    /// It is called through a provider's own API, with that provider's usual key.
    pub fn is_a_providers_model(&self) -> bool {
        !self.backend.key_variables().is_empty()
    }

    /// The variables from which its program takes a key for its maker's API.
    pub fn programs_key_variables(&self) -> &'static [&'static str] {
        let program = self.backend.known_program();
        program.map_or(&[], |program| program.key_variables)
    }

    /// The program that it needs, if that is not there.
    pub fn missing_program(&self) -> Option<&str> {
        self.backend
            .program()
            .filter(|program| which::which(program).is_err())
    }

    pub fn is_installed(&self) -> bool {
        self.missing_program().is_none()
    }

    /// Its program, if that is to be held by the kernel. A model without one touches no file.
    pub fn confined_program(&self, permissions: &Permissions) -> Option<&str> {
        let is_confined = permissions.confined
            || self.backend.is_confined_unasked() && platform::why_not_confining().is_none();
        self.backend.program().filter(|_| is_confined)
    }

    /// What the user can do about a fault.
    pub fn remedy(&self, fault: &AgentError) -> Option<String> {
        let own = fault
            .remedy
            .clone()
            .or_else(|| self.backend.remedy(fault.kind));
        own.or_else(|| fault.kind.remedy().map(str::to_owned))
    }

    /// The usage in the answer or the fault is this call's alone.
    ///
    /// `totals` is what the session had used before, and is brought up to date.
    pub fn call(&self, call: &Call, totals: &mut Usage) -> Result<AgentReply, AgentError> {
        if call.session.is_none() {
            *totals = Usage::default();
        }
        let mut share_of = |reported: Usage| {
            let share = self.backend.share_of_call(reported.clone(), totals);
            *totals = reported;
            Usage {
                model: share.model.clone().or(call.model.map(str::to_owned)),
                calls: share.calls.max(1),
                ..share
            }
        };
        let result = self.backend.call(call).map_err(|fault| match call.cell {
            Some(_) => confinement::explained(fault),
            None => fault,
        });
        let answer = match result {
            Ok(answer) => AgentReply {
                usage: share_of(answer.usage),
                text: call.route.credentials.hide_keys(&answer.text),
                ..answer
            },
            // A program that wrote no token was not paid for, and any total that it gives is not to be trusted.
            Err(fault) if fault.usage.calls == 0 && fault.usage.tokens_out.unwrap_or(0) == 0 => {
                let denied = fault.usage.denied.clone();
                return Err(fault.with_usage(Usage {
                    denied,
                    ..Usage::default()
                }));
            }
            Err(mut fault) => {
                *fault.usage = share_of(*fault.usage);
                return Err(fault);
            }
        };
        match notice::check_is_a_reply(&answer.text) {
            Ok(()) => Ok(answer),
            Err(fault) => Err(fault.with_usage(answer.usage)),
        }
    }
}

impl PartialEq for Agent {
    fn eq(&self, other: &Self) -> bool {
        self.kind.name == other.kind.name && self.words == other.words
    }
}

impl Eq for Agent {}

impl fmt::Debug for Agent {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{:?}", self.kind.name, self.words)
    }
}

/// An agent in a seat's memory: `"claude"`, or `{"cmd": ["program", "argument"]}`.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Name(String),
    WithWords(BTreeMap<String, Vec<String>>),
}

impl From<Agent> for Stored {
    fn from(agent: Agent) -> Self {
        let name = agent.kind.name.to_owned();
        if agent.words.is_empty() {
            Stored::Name(name)
        } else {
            Stored::WithWords([(name, agent.words)].into())
        }
    }
}

impl TryFrom<Stored> for Agent {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        let (name, words) = match stored {
            Stored::Name(name) => (name, Vec::new()),
            Stored::WithWords(mut entries) => entries.pop_first().unwrap_or_default(),
        };
        let kind = KINDS.iter().find(|kind| kind.name == name);
        kind.and_then(|kind| Self::new(kind, words))
            .ok_or_else(|| format!("{} is not an agent", quoted(&name)))
    }
}
