//! Any program that speaks the Agent Client Protocol. Each call starts it, and resumes the seat's session.
//!
//! A seat needs eight of the protocol's methods and answers none, so its messages are read as plain JSON. The protocol's
//! own crate would bring 73 others into the build.

mod connection;
mod login;
mod notifications;
mod read_only;
mod session;
mod truncation;

use tempfile::TempDir;

use self::connection::Connection;
use self::notifications::Notifications;
use super::backend::{Abilities, AgentKind, Backend};
use super::call::{AgentReply, Call};
use super::error::{AgentError, AgentErrorKind};
use super::program::{self, CommandLine};
use super::usage::Usage;
use crate::agents::sandbox::permissions::Permissions;

pub const KIND: AgentKind = AgentKind {
    name: "acp",
    argument: Some("PROGRAM"),
    read: |line| program::read_line("acp", line),
    build: |words| Some(Box::new(Acp(CommandLine::of(words)?))),
};

struct Acp(CommandLine);

impl Backend for Acp {
    fn abilities(&self) -> Abilities {
        Abilities {
            has_tools: true,
            remembers: true,
            takes_effort: true,
            ..Abilities::default()
        }
    }

    fn call(&self, call: &Call) -> Result<AgentReply, AgentError> {
        let mut command = self.0.command(call);
        read_only::set_variables(&mut command, call.permissions.web)?;
        // Launchers such as `npx` run what they find where they start, so only the session is in the project.
        let empty = empty_folder(call)?;
        let outside = Call {
            dir: empty.as_ref().map_or(call.dir, TempDir::path),
            ..call.clone()
        };
        let mut agent = Connection::start(&outside, &mut command)?;
        let session = session::take_turn(call, outside.dir, &mut agent);
        let Notifications {
            reply: text, usage, ..
        } = agent.heard;
        let answer = session.and_then(|session| {
            Ok(AgentReply {
                text: truncation::whole_reply(call, &text)?,
                session,
                usage: usage.clone(),
            })
        });
        answer.map_err(|fault| fault.with_usage(usage))
    }

    fn remedy(&self, kind: AgentErrorKind) -> Option<String> {
        let program = &self.0.program;
        match kind {
            AgentErrorKind::NotInstalled => {
                Some(format!("check that {program} exists and can be run"))
            }
            AgentErrorKind::NotLoggedIn => {
                Some(format!("start {program} yourself, and log in there"))
            }
            _ => None,
        }
    }

    fn program(&self) -> Option<&str> {
        Some(&self.0.program)
    }

    /// Outside its directory, a program asks first or refuses.
    fn opens_attachments(&self, _: &Permissions) -> bool {
        false
    }

    fn is_confined_unasked(&self) -> bool {
        true
    }

    fn share_of_call(&self, reported: Usage, before: &Usage) -> Usage {
        reported.with_cost_since(before)
    }
}

/// None for a call that has no project, since its own directory is empty.
fn empty_folder(call: &Call) -> Result<Option<TempDir>, AgentError> {
    if call.permissions.dir.is_none() {
        return Ok(None);
    }
    let made = match call.cell {
        Some(cell) => TempDir::with_prefix_in("debate-", cell.scratch()),
        None => TempDir::with_prefix("debate-"),
    };
    made.map(Some)
        .map_err(|error| AgentError::other(format!("its directory could not be made: {error}")))
}
