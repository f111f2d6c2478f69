//! What every kind of agent provides.

use std::path::Path;

use super::call::{AgentReply, Call, Route};
use super::error::{AgentError, AgentErrorKind};
use super::program::Program;
use super::usage::Usage;
use crate::agents::sandbox::permissions::Permissions;
use crate::app::admin::doctor::Diagnosis;
use crate::error::{Error, Result};
use crate::protocol::Header;
use crate::protocol::rule_error::quoted;

/// From the least to the most.
pub const EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Abilities {
    /// It can read files by their paths, and search the web.
    pub has_tools: bool,
    /// It is given the schema as structured output. A server may still ignore it.
    pub enforces_schema: bool,
    /// It has sessions, so it need only be sent what is new.
    pub remembers: bool,
    pub takes_effort: bool,
    pub reports_cost: bool,
    /// It has no model unless `--model` names one.
    pub needs_model: bool,
    /// It is sent the key in the variable that is named after the seat.
    pub takes_key: bool,
    pub takes_output_limit: bool,
    pub takes_base_url: bool,
}

pub trait Backend: Send + Sync {
    fn abilities(&self) -> Abilities;

    /// A finished reply, or why there is none. A reply that is known to be unfinished is a fault.
    fn call(&self, call: &Call) -> Result<AgentReply, AgentError>;

    /// The efforts that it may be given.
    fn efforts(&self) -> &'static [&'static str] {
        &EFFORTS
    }

    /// The well-known program that it runs, from which `remedy`, `program` and `examine` follow.
    fn known_program(&self) -> Option<&Program> {
        None
    }

    /// What the user can do about a trouble of this agent's.
    fn remedy(&self, kind: AgentErrorKind) -> Option<String> {
        self.known_program()?.remedy(kind)
    }

    /// The program that must be installed.
    fn program(&self) -> Option<&str> {
        Some(self.known_program()?.name)
    }

    fn reads_files(&self, _: &Permissions) -> bool {
        self.abilities().has_tools
    }

    /// It can be let read an attached file, wherever that is. Otherwise it is sent the text.
    fn opens_attachments(&self, permissions: &Permissions) -> bool {
        self.reads_files(permissions)
    }

    /// No flags of ours keep it read-only, so it is confined wherever that can be done.
    fn is_confined_unasked(&self) -> bool {
        false
    }

    /// The model, where the agent itself names one.
    fn model(&self) -> Option<&str> {
        None
    }

    /// For `doctor`: whether it is ready, as far as that can be told without paying for a call.
    fn examine(&self) -> Option<Diagnosis> {
        self.known_program().map(Program::examine)
    }

    /// For `doctor`: asks its server for the model, which costs nothing. `None` for an agent that is a program.
    fn look_up(&self, _: &Route, _model: Option<&str>) -> Option<Result<String, AgentError>> {
        None
    }

    /// The provider's usual variables, for an agent that takes its key from the first that is set.
    fn key_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// What one call used, for an agent that reports totals over its session.
    fn share_of_call(&self, reported: Usage, _before: &Usage) -> Usage {
        reported
    }

    /// The folders that it can read whole because a file in them is attached.
    fn opened_folders<'a>(&self, _: &'a Permissions) -> Vec<&'a Path> {
        Vec::new()
    }

    /// A session of this agent's that an imported log names.
    fn imported_session(&self, _: &Header) -> Option<String> {
        None
    }
}

/// Makes a backend from an agent's words. `None` for words that [`AgentKind::read`] would not have given.
type Build = fn(&[String]) -> Option<Box<dyn Backend>>;

/// How one kind of agent is written and made.
pub struct AgentKind {
    /// What the agent is called, in `--seat` and in the debate.
    pub name: &'static str,
    /// What follows `NAME:`, in capitals. A kind with nothing there is seated by default.
    pub argument: Option<&'static str>,
    /// Checks that argument, and gives the words that a seat's memory keeps.
    pub read: fn(&str) -> Result<Vec<String>>,
    pub build: Build,
}

impl AgentKind {
    /// A kind whose name says all.
    pub const fn program(name: &'static str, build: Build) -> Self {
        Self {
            name,
            argument: None,
            read: |_| Ok(Vec::new()),
            build,
        }
    }

    /// As help shows it: `claude`, or `api:BASE_URL`.
    pub fn form(&self) -> String {
        match self.argument {
            Some(argument) => format!("{}:{argument}", self.name),
            None => self.name.to_owned(),
        }
    }
}

/// A model's name goes on command lines, so it must not look like a flag or hold a shell's syntax.
pub fn check_model(model: &str) -> Result<()> {
    let is_plain = model
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"._-:/@+~[]".contains(&byte));
    if model.is_empty() || model.starts_with('-') || !is_plain {
        return Err(
            Error::usage(format!("{} is not a model's name", quoted(model)))
                .hint("use letters, digits and any of `._-:/@+~[]`, and no `-` at the start"),
        );
    }
    Ok(())
}
