//! What keeps the known programs read-only, and keeps them from running a project's own hooks and servers.
//!
//! The protocol has no word for either, so each program is told in its own way. Every program gets all the variables
//! and options, whatever its name, since it may be a script that starts one of them.

use std::env;
use std::process::Command;

use serde_json::{Value, json};

use crate::agents::backends::call::Call;
use crate::agents::backends::error::AgentError;
use crate::agents::backends::gemini;
use crate::system;

/// The modes in which a program changes nothing without asking: Codex's, and Claude's.
const MODES: [&str; 2] = ["read-only", "default"];

/// The mode to switch to, unless the program is in it already or has none such.
pub fn safer_mode(offered: &[&str], current: &Value) -> Option<&'static str> {
    let safest = MODES.into_iter().find(|mode| offered.contains(mode));
    safest.filter(|mode| current != mode)
}

pub fn set_variables(command: &mut Command, web: bool) -> Result<(), AgentError> {
    gemini::set_variables(command);
    set_opencodes_variables(command, web);
    command
        .env("CODEX_CONFIG", codex_settings(web)?.to_string())
        .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    Ok(())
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

/// The user's own `CODEX_CONFIG`, less what Codex's sandbox does not hold: the web, connectors, hooks and `notify`.
fn codex_settings(web: bool) -> Result<Value, AgentError> {
    let own = env::var("CODEX_CONFIG").unwrap_or_default();
    let mut settings = match own.trim() {
        "" => json!({}),
        own => serde_json::from_str(own).unwrap_or_default(),
    };
    if !settings.is_object() {
        return Err(AgentError::other("CODEX_CONFIG is not a JSON object")
            .with_remedy("correct that variable, or unset it"));
    }
    if !settings["features"].is_object() {
        settings["features"] = json!({});
    }
    settings["features"]["apps"] = json!(false);
    settings["features"]["hooks"] = json!(false);
    settings["notify"] = json!([]);
    settings["web_search"] = json!(if web { "live" } else { "disabled" });
    Ok(settings)
}

/// A session's `_meta`, in which `claude-agent-acp` takes the options of Claude Code.
pub fn session_options(web: bool) -> Value {
    let allowed: &[&str] = if web { &["WebSearch"] } else { &[] };
    let tools = [&["Read", "Grep", "Glob"], allowed].concat();
    json!({"claudeCode": {"options": {
        "tools": tools,
        "allowedTools": allowed,
        "settingSources": ["user"],
        "strictMcpConfig": true,
        "allowDangerouslySkipPermissions": false,
    }}})
}

/// `codex-acp` trusts its session's folder, and so starts whatever the settings there name. No option prevents that, so
/// its session is never in the project. Its commands can read there all the same.
pub fn trusts_its_folder(greeting: &Value) -> bool {
    let name = greeting["agentInfo"]["name"].as_str();
    name.is_some_and(|name| name.ends_with("codex-acp"))
}

/// What the prompt must add for a Codex whose session is outside the project.
pub fn way_to_project(call: &Call) -> String {
    if call.cell.is_none() {
        let project = json!(call.dir.to_string_lossy());
        return format!(
            "\n\nThe project is not in your working directory. It is in {project}: run your commands there."
        );
    }
    if call.session.is_none() {
        (call.notice)(&format!(
            "{} can read no files, since Codex's sandbox cannot start in a confined program; \
             the agent `codex` reads the project, and --attach gives this one a file's text",
            call.seat
        ));
    }
    "\n\nYour commands cannot start here, so you can read none of the project's files. Go by this prompt."
        .to_owned()
}
