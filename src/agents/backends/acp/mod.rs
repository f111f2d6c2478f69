//! Any program that speaks the Agent Client Protocol. Each call starts it, and resumes the seat's session.
//!
//! A seat needs six of the protocol's methods and answers none, so its messages are read as plain JSON. The protocol's
//! own crate would bring 73 others into the build.

mod connection;
mod notifications;
mod session;
mod truncation;

use std::process::Command;

use serde_json::json;

use self::connection::Connection;
use self::notifications::Notifications;
use super::backend::{Abilities, AgentKind, Backend};
use super::call::{AgentReply, Call};
use super::error::{AgentError, AgentErrorKind};
use super::gemini;
use super::program::{self, CommandLine};
use super::usage::Usage;
use crate::agents::sandbox::permissions::Permissions;
use crate::system;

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
        // Whatever its name, since it may be a script that starts one of them.
        gemini::set_variables(&mut command);
        set_opencodes_variables(&mut command, call.permissions.web);
        let mut agent = Connection::start(call, &mut command)?;
        let session = session::take_turn(call, &mut agent);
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

/// Left to itself, OpenCode writes and runs without asking, and starts the project's plugins and MCP servers.
fn set_opencodes_variables(command: &mut Command, web: bool) {
    let web = if web { "allow" } else { "ask" };
    let rules = json!({
        "*": "ask", "edit": "ask", "bash": "ask", "task": "deny",
        "read": {"*": "allow", "*.env": "ask", "*.env.*": "ask"}, "glob": "allow", "grep": "allow",
        "webfetch": web, "websearch": web,
    });
    command
        .env("OPENCODE_PERMISSION", rules.to_string())
        .env("OPENCODE_DISABLE_PROJECT_CONFIG", "true")
        // It serves its sessions and its tools on loopback, by default to anyone.
        .env("OPENCODE_SERVER_PASSWORD", system::random_hex(16));
}
