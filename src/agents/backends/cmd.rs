//! Any program: the prompt on standard input, the reply on standard output.

use super::backend::{Abilities, AgentKind, Backend};
use super::call::{AgentReply, Call};
use super::error::{AgentError, AgentErrorKind};
use super::program::{self, CommandLine};
use crate::protocol::body;

pub const KIND: AgentKind = AgentKind {
    name: "cmd",
    argument: Some("PROGRAM"),
    read: |line| program::read_line("cmd", line),
    build: |words| Some(Box::new(Cmd(CommandLine::of(words)?))),
};

struct Cmd(CommandLine);

impl Backend for Cmd {
    fn abilities(&self) -> Abilities {
        Abilities {
            has_tools: true,
            takes_effort: true,
            ..Abilities::default()
        }
    }

    fn call(&self, call: &Call) -> Result<AgentReply, AgentError> {
        let mut command = self.0.command(call);
        command.envs(call.model.map(|model| ("DEBATE_MODEL", model)));
        command.envs(call.effort.map(|effort| ("DEBATE_EFFORT", effort)));
        let schema = program::schema_file(call)?;
        match &schema {
            Some(path) => command.env("DEBATE_SCHEMA", path),
            None => command.env_remove("DEBATE_SCHEMA"),
        };
        let output = program::run(call, &mut command, call.prompt, |line| {
            Some(format!("{line}\n"))
        })?;
        if !output.succeeded() {
            return Err(AgentError::from_output(&output));
        }
        let text = body::tidy(&output.stdout)
            .map_err(|error| AgentError::other(format!("in its reply, {error}")))?;
        Ok(AgentReply {
            text,
            ..AgentReply::default()
        })
    }

    fn remedy(&self, kind: AgentErrorKind) -> Option<String> {
        (kind == AgentErrorKind::NotInstalled)
            .then(|| format!("check that {} exists and can be run", self.0.program))
    }

    fn program(&self) -> Option<&str> {
        Some(&self.0.program)
    }
}
