//! Codex CLI.

use serde_json::Value;

use super::backend::{Abilities, AgentKind, Backend};
use super::call::{AgentReply, Call};
use super::error::{AgentError, AgentErrorKind};
use super::json::{last, string};
use super::program::{self, Program, objects};
use super::usage::Usage;
use crate::agents::sandbox::permissions::Permissions;
use crate::protocol::Header;
use crate::system::process::OPENAI_KEYS;

pub const KIND: AgentKind = AgentKind::program(PROGRAM.name, |_| Some(Box::new(Codex)));
const PROGRAM: Program = Program {
    name: "codex",
    package: "@openai/codex",
    login: "codex login",
    key_variables: OPENAI_KEYS,
    login_check: Some((
        &["login", "status"],
        "is not logged in, unless its provider takes a key from the environment",
    )),
};

/// Turns off what its sandbox does not hold: the account's connectors, and the user's hooks and `notify` program.
const OUTSIDE_THE_SANDBOX: [&str; 6] =
    ["--disable", "apps", "--disable", "hooks", "-c", "notify=[]"];

struct Codex;

impl Backend for Codex {
    fn abilities(&self) -> Abilities {
        Abilities {
            has_tools: true,
            enforces_schema: true,
            remembers: true,
            takes_effort: true,
            ..Abilities::default()
        }
    }

    fn call(&self, call: &Call) -> Result<AgentReply, AgentError> {
        run(call)
    }

    /// It reads by running commands in its sandbox, which cannot start inside ours. With that off, they would have the network.
    fn reads_files(&self, permissions: &Permissions) -> bool {
        !permissions.confined
    }

    fn known_program(&self) -> Option<&Program> {
        Some(&PROGRAM)
    }

    /// Its tokens are totals over the thread. One that went down was counted afresh.
    fn share_of_call(&self, reported: Usage, before: &Usage) -> Usage {
        let since = |now: Option<u64>, before: Option<u64>| {
            now.map(|now| now.checked_sub(before.unwrap_or(0)).unwrap_or(now))
        };
        Usage {
            tokens_in: since(reported.tokens_in, before.tokens_in),
            tokens_cached: since(reported.tokens_cached, before.tokens_cached),
            tokens_out: since(reported.tokens_out, before.tokens_out),
            ..reported
        }
    }

    fn imported_session(&self, header: &Header) -> Option<String> {
        header
            .extra("codex_thread_id")
            .filter(|id| program::is_uuid(id))
            .map(str::to_owned)
    }
}

fn run(call: &Call) -> Result<AgentReply, AgentError> {
    let mut codex = program::command(PROGRAM.name);
    let web = if call.permissions.web {
        "live"
    } else {
        "disabled"
    };
    codex
        .args(["exec", "--json", "-s", "read-only"])
        .args(["-c", "approval_policy=never"])
        .args(["--ignore-rules", "--skip-git-repo-check"])
        .args(["-c", &format!("web_search={web}")]);
    codex.args(OUTSIDE_THE_SANDBOX);
    codex.arg("-c").arg(without_mcp_servers(call)?);
    codex.args(call.model.iter().flat_map(|model| ["-m", model]));
    if let Some(effort) = call.effort {
        codex.args(["-c", &format!("model_reasoning_effort={effort}")]);
    }
    let schema = program::schema_file(call)?;
    if let Some(path) = &schema {
        codex.arg("--output-schema").arg(path);
    }
    codex
        .args(call.session.into_iter().flat_map(|id| ["resume", id]))
        .arg("-");
    let output = program::run(call, &mut codex, call.prompt, partial)?;
    let events = objects(&output.stdout);
    if let Some(failed) = last(&events, "turn.failed") {
        let complaint = failed["error"]["message"]
            .as_str()
            .unwrap_or("the turn failed");
        if complaint.contains("Incomplete response") {
            let cause = format!("the reply was cut off: {complaint}");
            return Err(AgentError::new(AgentErrorKind::CutOff, &cause));
        }
        return Err(AgentError::from_message(complaint));
    }
    let session =
        last(&events, "thread.started").and_then(|event| program::session_id(&event["thread_id"]));
    let Some(completed) = last(&events, "turn.completed").filter(|_| output.succeeded()) else {
        let mut fault = AgentError::from_output(&output);
        if call.session.is_some() && session.is_none() && fault.kind == AgentErrorKind::Other {
            fault.kind = AgentErrorKind::Expired;
        }
        return Err(fault);
    };
    let items = || {
        events
            .iter()
            .filter(|event| event["type"] == "item.completed")
            .map(|event| &event["item"])
    };
    // A command that its sandbox stops leaves no event, so only what it declined itself can be reported.
    let was_refused = |item: &&Value| item["status"] == "declined";
    let usage = Usage {
        denied: items()
            .filter(was_refused)
            .filter_map(|item| string(&item["type"]))
            .collect(),
        tokens_cached: completed["usage"]["cached_input_tokens"].as_u64(),
        ..Usage::of_tokens(&completed["usage"], "input_tokens", "output_tokens")
    };
    let text = items()
        .rfind(|item| item["type"] == "agent_message")
        .and_then(|item| string(&item["text"]))
        .unwrap_or_default();
    if text.is_empty() && items().any(|item| item["type"] == "reasoning") {
        return Err(AgentError::only_reasoning().with_usage(usage));
    }
    Ok(AgentReply {
        text,
        session,
        usage,
    })
}

/// MCP servers run outside the sandbox, and only naming each one turns it off.
fn without_mcp_servers(call: &Call) -> Result<String, AgentError> {
    let mut codex = program::command(PROGRAM.name);
    let output = program::run(call, codex.args(["mcp", "list", "--json"]), "", |_| None)?;
    let listed = serde_json::from_slice::<Vec<Value>>(&output.stdout).ok();
    let Some(servers) = listed.filter(|_| output.succeeded()) else {
        let AgentError { kind, cause, .. } = AgentError::from_output(&output);
        let cause = format!("its MCP servers could not be listed, so it was not started: {cause}");
        return Err(AgentError::new(kind, &cause));
    };
    let mut overrides = toml::Table::new();
    for server in &servers {
        // The override is merged into the user's entry, which cannot have both a command and a URL.
        let (transport, nowhere) = if server["transport"]["url"].is_string() {
            ("url", "http://127.0.0.1:9")
        } else {
            ("command", "true")
        };
        let entry = toml::Table::from_iter([
            (transport.to_owned(), nowhere.into()),
            ("enabled".to_owned(), false.into()),
        ]);
        overrides.insert(string(&server["name"]).unwrap_or_default(), entry.into());
    }
    // Codex splits a setting's key at every dot, quoted or not, so the names go in its value.
    Ok(format!("mcp_servers={}", toml::Value::Table(overrides)))
}

fn partial(line: &str) -> Option<String> {
    Some(string(&serde_json::from_str::<Value>(line).ok()?["item"]["text"])? + "\n")
}
