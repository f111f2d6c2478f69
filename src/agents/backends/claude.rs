//! Claude Code.

use serde_json::Value;

use super::{Agent, escape_mentions, objects, session_flags, string};
use crate::agents::call::{Answer, Call, Fault, Trouble, Usage};

pub fn call(call: &Call) -> Result<Answer, Fault> {
    // Either keeps the repository's hooks and MCP servers from running; older versions have only the second.
    match call_with(call, &["--safe-mode"]) {
        Err(fault) if fault.trouble == Trouble::TooOld && fault.cause.contains("--safe-mode") => {
            call_with(call, &["--setting-sources", "user"])
        }
        result => result,
    }
}

fn call_with(call: &Call, safety: &[&str]) -> Result<Answer, Fault> {
    let mut claude = Agent::Claude.command();
    claude.env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1").args(["-p", "--output-format"]);
    claude.args(if call.streams { &["stream-json", "--verbose", "--include-partial-messages"][..] } else { &["json"] });
    // Without --tools, the user's own allow rules would still count.
    claude.args([
        "--permission-mode",
        "dontAsk",
        "--tools",
        if call.reach.web { "Read,Grep,Glob,WebSearch" } else { "Read,Grep,Glob" },
    ]);
    claude.args(["--disallowedTools", "Write,Edit,NotebookEdit"]).args(safety).arg("--strict-mcp-config");
    let readable = call.reach.attachments.iter().map(|file| format!("Read(/{})", file.display()));
    let allowed: Vec<String> = readable.chain(call.reach.web.then(|| "WebSearch".to_owned())).collect();
    claude.args((!allowed.is_empty()).then_some("--allowedTools")).args(allowed);
    claude.args(call.seat.model.iter().flat_map(|model| ["--model", model]));
    claude.args(call.seat.effort.iter().flat_map(|effort| ["--effort", effort]));
    claude.args(session_flags(call.session));
    let prompt = escape_mentions(call.prompt, |before| before.is_none_or(|c| !c.is_ascii_alphanumeric()));
    let output = call.run(&mut claude, &prompt, partial)?;
    let Some(result) =
        objects(&output.stdout).into_iter().rfind(|object| object.get("is_error").or(object.get("result")).is_some())
    else {
        let is_expired = call.session.is_some() && output.stderr_text().contains("No conversation found");
        return Err(if is_expired {
            Fault::new(Trouble::Expired, &output.stderr_text())
        } else {
            Fault::from_output(&output)
        });
    };
    let text = string(&result["result"]).unwrap_or_default();
    if result["is_error"] == true || !output.succeeded() {
        let complaint = if text.is_empty() { format!("{} {}", result["errors"], output.stderr_text()) } else { text };
        return Err(if complaint.contains("No conversation found") {
            Fault::new(Trouble::Expired, &complaint)
        } else {
            Fault::from_complaint(&complaint)
        });
    }
    Ok(Answer { text, session: string(&result["session_id"]), usage: usage(&result) })
}

fn usage(result: &Value) -> Usage {
    let sent = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]
        .map(|name| result["usage"][name].as_u64());
    let models = result["modelUsage"].as_object().into_iter().flatten();
    Usage {
        model: models.max_by_key(|(_, used)| used["outputTokens"].as_u64()).map(|(model, _)| model.clone()),
        tokens_in: sent.into_iter().flatten().reduce(u64::saturating_add),
        tokens_out: result["usage"]["output_tokens"].as_u64(),
        cost: result["total_cost_usd"].as_f64(),
        denied: result["permission_denials"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|denial| string(&denial["tool_name"]))
            .collect(),
    }
}

fn partial(line: &str) -> Option<String> {
    string(&serde_json::from_str::<Value>(line).ok()?["event"]["delta"]["text"])
}
