//! OpenAI's Responses API.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::backend::{AgentKind, EFFORTS};
use super::completion::{Completion, StopReason};
use super::dialect::{ApiDialect, Extra, Request};
use super::http::Headers;
use super::json::{items, string, text};
use super::provider::{self, Provider};
use super::usage::Usage;
use crate::system::process::OPENAI_KEYS;

pub const KIND: AgentKind = AgentKind {
    name: "openai",
    argument: Some("MODEL"),
    read: provider::read,
    build: |words| PROVIDER.build(words),
};

static PROVIDER: Provider = Provider {
    site: "https://api.openai.com",
    version: "/v1",
    key_variables: OPENAI_KEYS,
    headers: Headers::BEARER,
    efforts: &EFFORTS,
    dialect: ApiDialect {
        path: |_| "/responses".to_owned(),
        request,
        take,
    },
};

fn request(request: &Request) -> Value {
    // Otherwise the provider keeps the brief and the diff, for a conversation that is never resumed.
    let mut body = json!({"model": request.model, "stream": true, "store": false});
    if let Some(limit) = request.call.max_tokens {
        body["max_output_tokens"] = limit.into();
    }
    if let Some(schema) = request.schema() {
        body["text"]["format"] =
            json!({"type": "json_schema", "name": "move", "strict": true, "schema": schema});
    }
    if let Some(effort) = request.call.effort {
        body["reasoning"]["effort"] = effort.into();
    }
    if request.has(Extra::Reasoning) {
        body["reasoning"]["summary"] = "auto".into();
    }
    let parts = request.prompt_in_parts();
    if request.has(Extra::CacheKey) {
        // Calls with one key go to one machine, which has the cache.
        body["prompt_cache_key"] = hex::encode(&Sha256::digest(&parts[0].text)[..16]).into();
    }
    let mut content = vec![json!({"type": "input_text", "text": request.prompt()})];
    if request.has(Extra::CacheMarks) {
        // Left to itself it charges for caching the whole prompt, whose end is never sent again.
        body["prompt_cache_options"] = json!({"mode": "explicit"});
        content.clear();
        for part in parts {
            let mut block = json!({"type": "input_text", "text": part.text});
            if part.is_stable {
                block["prompt_cache_breakpoint"] = json!({"mode": "explicit"});
            }
            content.push(block);
        }
    }
    body["input"] = json!([{"type": "message", "role": "user", "content": content}]);
    body
}

fn take(event: &Value, completion: &mut Completion) {
    let delta = text(&event["delta"]);
    match text(&event["type"]) {
        "response.output_text.delta" => completion.add_text(delta),
        "response.refusal.delta" => completion.add_refusal(delta),
        "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
            completion.add_reasoning(delta)
        }
        "response.completed" | "response.incomplete" | "response.failed" => {
            take_response(&event["response"], completion)
        }
        _ if event["object"] == "response" => take_response(event, completion),
        _ => {}
    }
}

fn take_response(response: &Value, completion: &mut Completion) {
    // The pieces so far may include a message in which the model only says what it is about to do.
    let output = items(&response["output"]).iter();
    let messages: Vec<&Value> = output.filter(|item| item["type"] == "message").collect();
    if !messages.is_empty() {
        let answer = messages
            .into_iter()
            .rfind(|item| item["phase"] != "commentary");
        let answer = answer.unwrap_or(&Value::Null);
        let joined = |field: &str| -> String {
            let parts = items(&answer["content"]).iter();
            parts.map(|part| text(&part[field])).collect()
        };
        completion.replace_reply(joined("text"), joined("refusal"));
    }
    let reason = text(&response["incomplete_details"]["reason"]);
    completion.ending = Some(match (text(&response["status"]), reason) {
        ("completed", _) => StopReason::Finished,
        (_, "max_output_tokens") => StopReason::OutputLimit,
        (_, "content_filter") => StopReason::ContentFilter,
        _ => StopReason::Failure,
    });
    completion.is_closed = true;
    let counts = &response["usage"];
    completion.usage = Usage {
        model: string(&response["model"]),
        tokens_cached: counts["input_tokens_details"]["cached_tokens"].as_u64(),
        cost: counts["cost"].as_f64().filter(|cost| *cost >= 0.0),
        ..Usage::of_tokens(counts, "input_tokens", "output_tokens")
    };
}
