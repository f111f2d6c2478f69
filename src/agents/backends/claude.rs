//! Claude Code.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::backend::{Abilities, AgentKind, Backend};
use super::call::{AgentReply, Call};
use super::error::{AgentError, AgentErrorKind};
use super::json::{items, string};
use super::program::{self, Program, escape_mentions, objects, session_flags};
use super::usage::Usage;
use crate::system::process::ANTHROPIC_KEYS;
use crate::system::process::Output;

pub const KIND: AgentKind = AgentKind::program(PROGRAM.name, |_| Some(Box::new(Claude)));
const PROGRAM: Program = Program {
    name: "claude",
    package: "@anthropic-ai/claude-code",
    login: "claude auth login",
    key_variables: ANTHROPIC_KEYS,
    login_check: Some((&["auth", "status"], "is not logged in")),
};

/// The tool through which its model gives structured output.
const OUTPUT_TOOL: &str = "StructuredOutput";

struct Claude;

impl Backend for Claude {
    fn abilities(&self) -> Abilities {
        Abilities {
            has_tools: true,
            enforces_schema: true,
            remembers: true,
            takes_effort: true,
            reports_cost: true,
            ..Abilities::default()
        }
    }

    fn call(&self, call: &Call) -> Result<AgentReply, AgentError> {
        // Either keeps the repository's hooks and MCP servers from running; older versions have only the second.
        match call_with(call, &["--safe-mode"]) {
            Err(fault) if lacks(&fault, "--safe-mode") => {
                call_with(call, &["--setting-sources", "user"])
            }
            result => result,
        }
    }

    fn efforts(&self) -> &'static [&'static str] {
        &["low", "medium", "high", "xhigh", "max"]
    }

    fn known_program(&self) -> Option<&Program> {
        Some(&PROGRAM)
    }

    fn share_of_call(&self, reported: Usage, before: &Usage) -> Usage {
        reported.with_cost_since(before)
    }
}

fn command(call: &Call, safety: &[&str]) -> Command {
    let mut claude = program::command(PROGRAM.name);
    claude.env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    // The result alone does not show that a reply was cut off, so every event is asked for.
    claude.args(["-p", "--output-format", "stream-json", "--verbose"]);
    if call.streams {
        claude.arg("--include-partial-messages");
    }
    if let Some(schema) = call.schema {
        claude.arg("--json-schema").arg(schema.to_string());
    }
    let mut tools = "Read,Grep,Glob".to_owned();
    let attachments = call.permissions.attachments.iter();
    let mut allowed: Vec<String> = attachments.map(|file| read_rule(file)).collect();
    if call.permissions.web {
        tools += ",WebSearch";
        allowed.push("WebSearch".to_owned());
    }
    // Without --tools, the user's own allow rules would still count.
    claude
        .args(["--permission-mode", "dontAsk", "--tools", &tools])
        .args(["--disallowedTools", "Write,Edit,NotebookEdit"])
        .args(safety)
        .arg("--strict-mcp-config");
    if !allowed.is_empty() {
        // --allowedTools would split a path at a space or a comma after a `)`.
        let settings = json!({"permissions": {"allow": allowed}});
        claude.arg("--settings").arg(settings.to_string());
    }
    claude.args(call.model.iter().flat_map(|model| ["--model", model]));
    claude.args(call.effort.iter().flat_map(|effort| ["--effort", effort]));
    claude.args(session_flags(call.session));
    claude
}

/// The rule that opens one file and no other. It holds a gitignore pattern, and each has its own escapes.
fn read_rule(file: &Path) -> String {
    let pattern = escaped(&file.to_string_lossy(), r"\[]*?");
    format!("Read(/{})", escaped(&pattern, r"\()"))
}

fn escaped(text: &str, special: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if special.contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

fn lacks(fault: &AgentError, flag: &str) -> bool {
    fault.kind == AgentErrorKind::TooOld && fault.cause.contains(flag)
}

fn call_with(call: &Call, safety: &[&str]) -> Result<AgentReply, AgentError> {
    let without_schema = Call {
        schema: None,
        ..call.clone()
    };
    match run(call, safety) {
        // An older version goes by the prompt alone.
        Err(fault) if lacks(&fault, "--json-schema") => run(&without_schema, safety),
        result => result,
    }
}

fn run(call: &Call, safety: &[&str]) -> Result<AgentReply, AgentError> {
    let prompt = escape_mentions(call.prompt, |before| {
        before.is_none_or(|c| !c.is_ascii_alphanumeric())
    });
    let output = program::run(call, &mut command(call, safety), &prompt, partial)?;
    let events = objects(&output.stdout);
    let is_result = |event: &&Value| event.get("is_error").or(event.get("result")).is_some();
    let Some(result) = events.iter().rfind(is_result) else {
        let said = output.stderr_text();
        if call.session.is_some() && said.contains("No conversation found") {
            return Err(AgentError::new(AgentErrorKind::Expired, &said));
        }
        return Err(AgentError::from_output(&output));
    };
    match reply(&events, result, &output) {
        Ok(text) => Ok(AgentReply {
            text,
            session: program::session_id(&result["session_id"]),
            usage: usage(result),
        }),
        Err(fault) => Err(fault.with_usage(usage(result))),
    }
}

fn reply(events: &[Value], result: &Value, output: &Output) -> Result<String, AgentError> {
    if result["structured_output"].is_object() {
        return Ok(result["structured_output"].to_string());
    }
    let text = string(&result["result"]).unwrap_or_default();
    if result["stop_reason"] == "refusal" {
        return Err(AgentError::refusal(&text));
    }
    let is_cut =
        result["stop_reason"] == "max_tokens" || result["api_error"] == "max_output_tokens";
    let mut all_blocks = events.iter().flat_map(blocks);
    if let Some(attempt) = all_blocks.rfind(|block| block["name"] == OUTPUT_TOOL) {
        if is_cut || attempt["input"].get("__unparsedToolInput").is_some() {
            return Err(AgentError::new(
                AgentErrorKind::CutOff,
                "the reply was cut off, or broken, in the middle of its JSON",
            ));
        }
        // It did not fit the schema. Whoever reads the move can say better what is wrong with it, if anything is.
        return Ok(attempt["input"].to_string());
    }
    if let Some(interrupted) = first_interruption(events) {
        return interrupted;
    }
    if is_cut {
        return Err(AgentError::cut_off("the output limit"));
    }
    if result["is_error"] != true && output.succeeded() {
        return Ok(text);
    }
    let complaint = if text.is_empty() {
        format!("{} {}", result["errors"], output.stderr_text())
    } else {
        text
    };
    if complaint.contains("No conversation found") {
        return Err(AgentError::new(AgentErrorKind::Expired, &complaint));
    }
    Err(AgentError::from_message(&complaint))
}

/// Claude Code answers some replies itself, and its result then holds only what the model said next.
///
/// After a reminder to use the output tool, the words before it are the reply. After anything else they are a fragment.
fn first_interruption(events: &[Value]) -> Option<Result<String, AgentError>> {
    let mut said = String::new();
    for event in events {
        let text: String = blocks(event)
            .iter()
            .filter_map(|block| block["text"].as_str())
            .collect();
        if event["type"] == "assistant" {
            said += &text;
        } else if event["type"] == "user" {
            if event["isSynthetic"] == true && !said.trim().is_empty() {
                if text.contains(OUTPUT_TOOL) {
                    return Some(Ok(said));
                }
                let by = if event["refusal_retry"] == true {
                    "a content filter"
                } else {
                    "the output limit"
                };
                return Some(Err(AgentError::cut_off(by)));
            }
            // What it said before a tool's result was thinking aloud.
            said.clear();
        }
    }
    None
}

fn blocks(event: &Value) -> &[Value] {
    items(&event["message"]["content"])
}

fn usage(result: &Value) -> Usage {
    let sent = [
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
    ]
    .map(|name| result["usage"][name].as_u64());
    let models = result["modelUsage"].as_object().into_iter().flatten();
    Usage {
        model: models
            .max_by_key(|(_, used)| used["outputTokens"].as_u64())
            .map(|(model, _)| model.clone()),
        calls: 0,
        tokens_in: sent.into_iter().flatten().reduce(u64::saturating_add),
        tokens_cached: result["usage"]["cache_read_input_tokens"].as_u64(),
        tokens_out: result["usage"]["output_tokens"].as_u64(),
        cost: result["total_cost_usd"].as_f64(),
        denied: items(&result["permission_denials"])
            .iter()
            .filter_map(|denial| string(&denial["tool_name"]))
            .collect(),
    }
}

fn partial(line: &str) -> Option<String> {
    let event: Value = serde_json::from_str(line).ok()?;
    let delta = &event["event"]["delta"];
    string(&delta["text"]).or_else(|| string(&delta["partial_json"]))
}
