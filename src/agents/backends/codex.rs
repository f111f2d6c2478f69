//! Codex CLI.

use serde_json::Value;

use super::{Agent, objects, string};
use crate::agents::call::{Answer, Call, Fault, Trouble, Usage};
use crate::protocol::violation::quoted;

pub fn call(call: &Call) -> Result<Answer, Fault> {
    let mut codex = Agent::Codex.command();
    codex.args([
        "exec",
        "--json",
        "-s",
        "read-only",
        "-c",
        "approval_policy=never",
        "--ignore-rules",
        "--skip-git-repo-check",
    ]);
    codex.args(["-c", if call.reach.web { "web_search=live" } else { "web_search=disabled" }]);
    codex.args(without_mcp_servers(call)?.iter().flat_map(|setting| ["-c", setting]));
    codex.args(call.seat.model.iter().flat_map(|model| ["-m", model]));
    codex
        .args(call.seat.effort.iter().flat_map(|effort| ["-c".to_owned(), format!("model_reasoning_effort={effort}")]));
    codex.args(call.session.into_iter().flat_map(|id| ["resume", id])).arg("-");
    let output = call.run(&mut codex, call.prompt, partial)?;
    let events = objects(&output.stdout);
    let last = |kind: &str| events.iter().rfind(|event| event["type"] == kind);
    if let Some(failed) = last("turn.failed") {
        return Err(Fault::from_complaint(failed["error"]["message"].as_str().unwrap_or("the turn failed")));
    }
    let session = last("thread.started").and_then(|event| string(&event["thread_id"]));
    let Some(completed) = last("turn.completed").filter(|_| output.succeeded()) else {
        let fault = Fault::from_output(&output);
        let is_expired = call.session.is_some() && session.is_none() && fault.trouble == Trouble::Other;
        return Err(if is_expired { Fault { trouble: Trouble::Expired, ..fault } } else { fault });
    };
    let items = || events.iter().filter(|event| event["type"] == "item.completed").map(|event| &event["item"]);
    // A command that its sandbox stops leaves no event, so only what it declined itself can be reported.
    let was_refused = |item: &&Value| item["status"] == "declined";
    let usage = Usage {
        tokens_in: completed["usage"]["input_tokens"].as_u64(),
        tokens_out: completed["usage"]["output_tokens"].as_u64(),
        denied: items().filter(was_refused).filter_map(|item| string(&item["type"])).collect(),
        ..Usage::default()
    };
    let text = items()
        .rfind(|item| item["type"] == "agent_message")
        .and_then(|item| string(&item["text"]))
        .unwrap_or_default();
    Ok(Answer { text, session, usage })
}

/// MCP servers run outside the sandbox, and only naming each one turns it off.
fn without_mcp_servers(call: &Call) -> Result<Vec<String>, Fault> {
    let output = call.run(Agent::Codex.command().args(["mcp", "list", "--json"]), "", |_| None)?;
    let servers =
        serde_json::from_slice::<Vec<Value>>(&output.stdout).ok().filter(|_| output.succeeded()).ok_or_else(|| {
            let fault = Fault::from_output(&output);
            Fault::new(
                fault.trouble,
                &format!("its MCP servers could not be listed, so it was not started: {}", fault.cause),
            )
        })?;
    let disable = |server: &Value| {
        let name = server["name"].as_str().unwrap_or_default();
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
            return Err(Fault::new(
                Trouble::Other,
                &format!("its MCP server {} cannot be turned off by name, so it was not started", quoted(name)),
            ));
        }
        // The override is merged into the user's entry, which cannot have both a command and a URL.
        let transport =
            if server["transport"]["url"].is_string() { "url=\"http://127.0.0.1:9\"" } else { "command=\"true\"" };
        Ok(format!("mcp_servers.{name}={{{transport},enabled=false}}"))
    };
    servers.iter().map(disable).collect()
}

fn partial(line: &str) -> Option<String> {
    Some(string(&serde_json::from_str::<Value>(line).ok()?["item"]["text"])? + "\n")
}
