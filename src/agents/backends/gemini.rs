//! Gemini CLI.

use std::io::Write;

use serde_json::Value;

use super::{Agent, escape_mentions, objects, session_flags, string};
use crate::agents::call::{Answer, Call, Fault, Trouble, Usage};

const NOT_LOGGED_IN: i32 = 41;
const UNKNOWN_SESSION: i32 = 42;
const READING_TOOLS: [&str; 4] = ["read_file", "list_directory", "glob", "grep_search"];

pub fn call(call: &Call) -> Result<Answer, Fault> {
    // Gemini ignores a missing policy file without a word, so each call writes its own.
    let unwritten = |error: std::io::Error| {
        Fault::new(Trouble::Other, &format!("its read-only policy could not be written: {error}"))
    };
    let mut policy = tempfile::Builder::new().prefix("debate-policy-").suffix(".toml").tempfile().map_err(unwritten)?;
    policy.write_all(policy_text(call.reach.web).as_bytes()).map_err(unwritten)?;
    let mut gemini = Agent::Gemini.command();
    // With this variable it would run the repository's hooks.
    gemini.env_remove("GEMINI_CLI_TRUST_WORKSPACE");
    gemini.args([
        "--skip-trust",
        "-o",
        if call.streams { "stream-json" } else { "json" },
        "--approval-mode",
        "default",
        "--policy",
    ]);
    gemini.arg(policy.path()).args(["--allowed-mcp-server-names", "none", "-e", "none"]);
    for folder in
        call.reach.attachments.iter().filter_map(|file| file.parent()).filter(|folder| !folder.starts_with(call.dir))
    {
        gemini.arg("--include-directories").arg(folder);
    }
    gemini.args(call.seat.model.iter().flat_map(|model| ["-m", model])).args(session_flags(call.session));
    let output = call.run(&mut gemini, &escape_mentions(call.prompt, |_| true), partial)?;
    let events = objects(&output.stdout);
    let complaint = events
        .iter()
        .chain(&objects(&output.stderr))
        .rev()
        .filter(|event| event["type"] != "tool_result")
        .find_map(|event| string(&event["error"]["message"]));
    let fault = complaint.as_deref().map_or_else(|| Fault::from_output(&output), Fault::from_complaint);
    match output.status.and_then(|status| status.code()) {
        Some(0) if complaint.is_none() => Ok(if call.streams {
            streamed_answer(&events)
        } else {
            whole_answer(events.last().unwrap_or(&Value::Null))
        }),
        Some(NOT_LOGGED_IN) => Err(Fault { trouble: Trouble::NotLoggedIn, ..fault }),
        Some(UNKNOWN_SESSION) if call.session.is_some() => Err(Fault { trouble: Trouble::Expired, ..fault }),
        Some(code) if code == 429 % 256 => Err(Fault { trouble: Trouble::RateLimit, ..fault }),
        _ => Err(fault),
    }
}

/// Headless, Gemini would approve its own way out of plan mode, so everything but reading is denied.
fn policy_text(web: bool) -> String {
    let rule = |tool: &str, decision: &str, priority: u32| {
        format!("[[rule]]\ntoolName = \"{tool}\"\ndecision = \"{decision}\"\npriority = {priority}\n\n")
    };
    let allowed = READING_TOOLS.into_iter().chain(web.then_some("google_web_search"));
    rule("*", "deny", 900) + &allowed.map(|tool| rule(tool, "allow", 950)).collect::<String>()
}

fn whole_answer(result: &Value) -> Answer {
    let models = || result["stats"]["models"].as_object().into_iter().flatten();
    let sum = |name: &str| models().filter_map(|(_, used)| used["tokens"][name].as_u64()).reduce(u64::saturating_add);
    let tools = result["stats"]["tools"]["byName"].as_object().into_iter().flatten();
    let usage = Usage {
        model: models().max_by_key(|(_, used)| used["tokens"]["candidates"].as_u64()).map(|(model, _)| model.clone()),
        tokens_in: sum("prompt"),
        tokens_out: sum("candidates"),
        cost: None,
        denied: tools.filter(|(_, calls)| calls["fail"].as_u64() > Some(0)).map(|(tool, _)| tool.clone()).collect(),
    };
    Answer { text: string(&result["response"]).unwrap_or_default(), session: string(&result["session_id"]), usage }
}

fn streamed_answer(events: &[Value]) -> Answer {
    let last = |kind: &str| events.iter().rfind(|event| event["type"] == kind).unwrap_or(&Value::Null);
    // What it said before its last tool call was thinking aloud.
    let reply = &events[events.iter().rposition(|event| event["type"] == "tool_result").map_or(0, |at| at + 1)..];
    let failed = events.iter().filter(|event| event["type"] == "tool_result" && event["status"] == "error");
    let tool_of =
        |result: &Value| string(&events.iter().find(|event| event["tool_id"] == result["tool_id"])?["tool_name"]);
    let stats = &last("result")["stats"];
    let usage = Usage {
        model: string(&last("init")["model"]),
        tokens_in: stats["input_tokens"].as_u64(),
        tokens_out: stats["output_tokens"].as_u64(),
        cost: None,
        denied: failed.filter_map(tool_of).collect(),
    };
    let text = reply.iter().filter(|_| last("result")["status"] == "success").filter_map(spoken).collect();
    Answer { text, session: string(&last("init")["session_id"]), usage }
}

fn spoken(event: &Value) -> Option<String> {
    string(&event["content"]).filter(|_| event["role"] == "assistant")
}

fn partial(line: &str) -> Option<String> {
    spoken(&serde_json::from_str(line).ok()?)
}
