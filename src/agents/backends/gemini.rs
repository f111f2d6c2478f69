//! Gemini CLI.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::NamedTempFile;

use super::backend::{Abilities, AgentKind, Backend};
use super::call::{AgentReply, Call};
use super::error::{AgentError, AgentErrorKind};
use super::json::{self, items, string};
use super::program::{self, Program, escape_mentions, objects, session_flags};
use super::usage::Usage;
use crate::agents::sandbox::permissions::Permissions;
use crate::system::platform;
use crate::system::process::GOOGLE_KEYS;
use crate::system::process::Output;

pub const KIND: AgentKind = AgentKind::program(PROGRAM.name, |_| Some(Box::new(Gemini)));
const PROGRAM: Program = Program {
    name: "gemini",
    package: "@google/gemini-cli",
    login: "gemini",
    key_variables: GOOGLE_KEYS,
    login_check: None,
};

const NOT_LOGGED_IN: i32 = 41;
const UNKNOWN_SESSION: i32 = 42;
const READING_TOOLS: [&str; 4] = ["read_file", "list_directory", "glob", "grep_search"];

struct Gemini;

impl Backend for Gemini {
    fn abilities(&self) -> Abilities {
        Abilities {
            has_tools: true,
            remembers: true,
            ..Abilities::default()
        }
    }

    fn call(&self, call: &Call) -> Result<AgentReply, AgentError> {
        // Gemini ignores a missing policy file without a word, so each call writes its own.
        let policy =
            program::temporary_file(call, "policy.toml", &policy_text(call.permissions.web))?;
        if is_split(&policy) {
            let variable = match call.cell {
                Some(_) => "XDG_CACHE_HOME",
                None => "TMPDIR",
            };
            let cause = "it cannot read its policy from a path with a comma, so it was not started";
            let remedy = format!("set {variable} to a folder with no comma in its path");
            return Err(AgentError::other(cause).with_remedy(remedy));
        }
        let log = program::temporary_file(call, "telemetry.json", "")?;
        let mut gemini = program::command(PROGRAM.name);
        set_variables(&mut gemini);
        log_to(&mut gemini, &log);
        let format = if call.streams { "stream-json" } else { "json" };
        gemini
            .args(["--skip-trust", "-o", format])
            .args(["--approval-mode", "default", "--policy"])
            .arg(&policy);
        gemini.args(["--allowed-mcp-server-names", "none", "-e", "none"]);
        let _links = include(&mut gemini, self.opened_folders(call.permissions), call.dir)?;
        gemini
            .args(call.model.iter().flat_map(|model| ["-m", model]))
            .args(session_flags(call.session));
        let prompt = escape_mentions(call.prompt, |_| true);
        let output = program::run(call, &mut gemini, &prompt, partial)?;
        let events = objects(&output.stdout);
        let answer = if call.streams {
            streamed_answer(&events)
        } else {
            whole_answer(events.last().unwrap_or(&Value::Null))
        };
        let fault = cut_off(&log)
            .or_else(|| stopped_loop(&events))
            .or_else(|| failure(call, &output, &events));
        match fault {
            Some(fault) => Err(fault.with_usage(answer.usage)),
            None => Ok(answer),
        }
    }

    fn known_program(&self) -> Option<&Program> {
        Some(&PROGRAM)
    }

    /// It can be given a folder, but not a single file.
    fn opened_folders<'a>(&self, permissions: &'a Permissions) -> Vec<&'a Path> {
        permissions
            .attachments
            .iter()
            .filter_map(|file| file.parent())
            .collect()
    }
}

/// For Gemini however it is seated.
pub fn set_variables(gemini: &mut Command) {
    // With this variable it would run the repository's hooks.
    gemini.env_remove("GEMINI_CLI_TRUST_WORKSPACE");
    // Logged out, it would ask in prose whether to open a browser, and read our prompt as the answer.
    gemini.env("NO_BROWSER", "true");
}

/// Gemini splits each path on its command line at commas, and trims the pieces.
fn is_split(path: &Path) -> bool {
    let path = path.to_string_lossy();
    path.contains(',') || path.trim() != path
}

/// Lets it read `folders`. One whose path it would split goes by a link, which lasts as long as the result.
fn include(
    gemini: &mut Command,
    folders: Vec<&Path>,
    start: &Path,
) -> Result<Vec<NamedTempFile<()>>, AgentError> {
    let mut links = Vec::new();
    for folder in folders {
        if folder.starts_with(start) {
            continue;
        }
        gemini.arg("--include-directories");
        if !is_split(folder) {
            gemini.arg(folder);
            continue;
        }
        let link = tempfile::Builder::new()
            .prefix("debate-")
            .make(|link| platform::link(folder, link))
            .map_err(|error| {
                let cause = format!(
                    "it misreads the path {}, and no link to it could be made: {error}",
                    folder.display()
                );
                AgentError::other(cause).with_remedy("attach a copy from another folder")
            })?;
        gemini.arg(link.path());
        links.push(link);
    }
    Ok(links)
}

/// Only its telemetry says why a reply ended. With a file to write to, it sends none of it anywhere.
fn log_to(gemini: &mut Command, log: &Path) {
    gemini
        .env("GEMINI_TELEMETRY_ENABLED", "true")
        .env("GEMINI_TELEMETRY_TARGET", "local")
        .env("GEMINI_TELEMETRY_OUTFILE", log)
        .env("GEMINI_TELEMETRY_LOG_PROMPTS", "false");
}

/// Gemini reports success for a reply that its model did not finish.
fn cut_off(log: &Path) -> Option<AgentError> {
    let records = objects(&fs::read(log).ok()?);
    let response = records
        .iter()
        .map(|history| &history["attributes"])
        .rfind(|attributes| {
            let is_helper = attributes["role"]
                .as_str()
                .is_some_and(|role| role != "main");
            attributes["event.name"] == "gemini_cli.api_response" && !is_helper
        })?;
    items(&response["finish_reasons"])
        .iter()
        .find_map(|reason| match reason.as_str()? {
            "length" => Some(AgentError::cut_off("the output limit")),
            "content_filter" => Some(AgentError::cut_off("a content filter")),
            _ => None,
        })
}

/// It also reports success, with a warning, after it has stopped a model that repeats itself.
fn stopped_loop(events: &[Value]) -> Option<AgentError> {
    events
        .iter()
        .flat_map(|event| items(&event["warnings"]).iter().chain([&event["message"]]))
        .filter_map(Value::as_str)
        .any(|warning| warning.contains("Loop detected"))
        .then(|| AgentError::cut_off("Gemini, as the model kept repeating itself"))
}

fn complaint_in(event: &Value) -> Option<String> {
    if event["severity"] == "error" {
        return string(&event["message"]);
    }
    string(&event["error"]["message"])
}

fn failure(call: &Call, output: &Output, events: &[Value]) -> Option<AgentError> {
    let mut complaint = events
        .iter()
        .chain(&objects(&output.stderr))
        .rev()
        .filter(|event| event["type"] != "tool_result")
        .find_map(complaint_in);
    // Nothing shows that prose is a finished reply, so it is passed on as the reason that there is none.
    let prose = output.stdout_text();
    if complaint.is_none() && events.is_empty() && !prose.is_empty() {
        complaint = Some(format!(
            "in place of JSON it printed: {prose} {}",
            output.stderr_text()
        ));
    }
    let fault = complaint
        .as_deref()
        .map_or_else(|| AgentError::from_output(output), AgentError::from_message);
    let kind = match output.status.and_then(|status| status.code()) {
        Some(0) if complaint.is_none() => return None,
        Some(NOT_LOGGED_IN) => AgentErrorKind::NotLoggedIn,
        Some(UNKNOWN_SESSION) if call.session.is_some() => AgentErrorKind::Expired,
        Some(code) if is_status(code, &[429, 529]) => AgentErrorKind::RateLimit,
        Some(code) if is_status(code, &[500, 502, 503, 504]) => AgentErrorKind::ServerError,
        _ => fault.kind,
    };
    Some(fault.with_kind(kind))
}

/// Its message leaves the server's status out, but it exits with it. Unix keeps only the low byte.
fn is_status(exit_code: i32, statuses: &[i32]) -> bool {
    statuses
        .iter()
        .any(|status| status % 256 == exit_code % 256)
}

/// Headless, Gemini would approve its own way out of plan mode, so everything but reading is denied.
fn policy_text(web: bool) -> String {
    let rule = |tool: &str, decision: &str, priority: u32| {
        format!("[[rule]]\ntoolName = {tool:?}\ndecision = {decision:?}\npriority = {priority}\n")
    };
    let mut rules = vec![rule("*", "deny", 900)];
    rules.extend(READING_TOOLS.map(|tool| rule(tool, "allow", 950)));
    if web {
        rules.push(rule("google_web_search", "allow", 950));
    }
    rules.join("\n")
}

fn whole_answer(result: &Value) -> AgentReply {
    let models = || result["stats"]["models"].as_object().into_iter().flatten();
    let sum = |name: &str| {
        models()
            .filter_map(|(_, used)| used["tokens"][name].as_u64())
            .reduce(u64::saturating_add)
    };
    let tools = result["stats"]["tools"]["byName"]
        .as_object()
        .into_iter()
        .flatten();
    let usage = Usage {
        model: models()
            .max_by_key(|(_, used)| used["tokens"]["candidates"].as_u64())
            .map(|(model, _)| model.clone()),
        tokens_in: sum("prompt"),
        calls: 0,
        tokens_cached: sum("cached"),
        tokens_out: sum("candidates"),
        cost: None,
        denied: tools
            .filter(|(_, calls)| calls["fail"].as_u64() > Some(0))
            .map(|(tool, _)| tool.clone())
            .collect(),
    };
    AgentReply {
        text: string(&result["response"]).unwrap_or_default(),
        session: program::session_id(&result["session_id"]),
        usage,
    }
}

fn streamed_answer(events: &[Value]) -> AgentReply {
    let last = |kind| json::last(events, kind).unwrap_or(&Value::Null);
    // What it said before its last tool call was thinking aloud.
    let mut stretches = events.rsplit(|event| event["type"] == "tool_result");
    let reply = stretches.next().unwrap_or_default();
    let failed = events
        .iter()
        .filter(|event| event["type"] == "tool_result" && event["status"] == "error");
    let tool_of = |result: &Value| {
        let is_its_call = |event: &&Value| event["tool_id"] == result["tool_id"];
        string(&events.iter().find(is_its_call)?["tool_name"])
    };
    let usage = Usage {
        model: string(&last("init")["model"]),
        denied: failed.filter_map(tool_of).collect(),
        ..Usage::of_tokens(&last("result")["stats"], "input_tokens", "output_tokens")
    };
    let text = if last("result")["status"] == "success" {
        reply.iter().filter_map(spoken).collect()
    } else {
        String::new()
    };
    AgentReply {
        text,
        session: program::session_id(&last("init")["session_id"]),
        usage,
    }
}

fn spoken(event: &Value) -> Option<String> {
    string(&event["content"]).filter(|_| event["role"] == "assistant")
}

fn partial(line: &str) -> Option<String> {
    spoken(&serde_json::from_str(line).ok()?)
}
