//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::backend::AgentKind;
use super::completion::{Completion, StopReason};
use super::dialect::{ApiDialect, Extra, Request};
use super::http::Headers;
use super::json::{items, string, text};
use super::provider::{self, Provider};
use crate::moves::schema;
use crate::system::process::ANTHROPIC_KEYS;

pub const KIND: AgentKind = AgentKind {
    name: "anthropic",
    argument: Some("MODEL"),
    read: provider::read,
    build: |words| PROVIDER.build(words),
};

static PROVIDER: Provider = Provider {
    site: "https://api.anthropic.com",
    version: "/v1",
    key_variables: ANTHROPIC_KEYS,
    headers: Headers {
        key: Some("x-api-key"),
        others: &[("anthropic-version", "2023-06-01")],
    },
    efforts: &["low", "medium", "high", "xhigh", "max"],
    dialect: ApiDialect {
        path: |_| "/messages".to_owned(),
        request,
        take,
    },
};

const DEFAULT_OUTPUT_LIMIT: u64 = 64_000;
/// The API needs some limit, and older models allow no more than this.
const LOW_OUTPUT_LIMIT: u64 = 8192;

fn request(request: &Request) -> Value {
    let limit = request.output_limit(DEFAULT_OUTPUT_LIMIT);
    let mut body = json!({
        "model": request.model,
        "stream": true,
        "max_tokens": limit.unwrap_or(LOW_OUTPUT_LIMIT),
    });
    if let Some(schema) = request.schema() {
        // It allows 16 unions in a schema, and each field that may be null is one.
        let schema = schema::with_empty_for_null(schema.clone());
        body["output_config"]["format"] = json!({"type": "json_schema", "schema": schema});
    }
    if let Some(effort) = request.call.effort {
        body["output_config"]["effort"] = effort.into();
    }
    let content = if request.has(Extra::CacheMarks) {
        marked_prompt(request)
    } else {
        request.prompt().into()
    };
    body["messages"] = json!([{"role": "user", "content": content}]);
    body
}

/// The prompt as blocks of text, with the cache told to keep what never changes, and that with the debate so far.
///
/// It finds an earlier prompt's entry by looking back from a mark, at the ends of blocks.
pub fn marked_prompt(request: &Request) -> Value {
    let parts = request.prompt_in_parts();
    let last_stable = parts.iter().rposition(|part| part.is_stable);
    let mut blocks = Vec::new();
    for (place, part) in parts.into_iter().enumerate() {
        let mut block = json!({"type": "text", "text": part.text});
        if part.is_stable && (place == 0 || Some(place) == last_stable) {
            block["cache_control"] = json!({"type": "ephemeral"});
        }
        blocks.push(block);
    }
    blocks.into()
}

fn take(event: &Value, completion: &mut Completion) {
    match text(&event["type"]) {
        "message" => take_message(event, completion),
        "message_start" => take_message(&event["message"], completion),
        "content_block_start" => take_block(&event["content_block"], completion),
        "content_block_delta" => take_block(&event["delta"], completion),
        "message_delta" => {
            take_stop_reason(&event["delta"], completion);
            take_counts(&event["usage"], completion);
        }
        "message_stop" => completion.is_closed = true,
        _ => {}
    }
}

fn take_message(message: &Value, completion: &mut Completion) {
    completion.usage.model = string(&message["model"]);
    for block in items(&message["content"]) {
        take_block(block, completion);
    }
    take_stop_reason(message, completion);
    take_counts(&message["usage"], completion);
}

fn take_block(block: &Value, completion: &mut Completion) {
    completion.add_reasoning(text(&block["thinking"]));
    completion.add_text(text(&block["text"]));
}

fn take_stop_reason(message: &Value, completion: &mut Completion) {
    completion.ending = match text(&message["stop_reason"]) {
        "" => return,
        "end_turn" | "stop_sequence" => Some(StopReason::Finished),
        "max_tokens" => Some(StopReason::OutputLimit),
        "refusal" => Some(StopReason::Refusal),
        "model_context_window_exceeded" => Some(StopReason::ContextFull),
        // As with any blank reply, the schema then goes in the prompt.
        "schema_enforcement_failed" => {
            completion.replace_reply(String::new(), String::new());
            Some(StopReason::Finished)
        }
        _ => Some(StopReason::Failure),
    };
}

/// The counts are running totals, and a later event may leave some out.
fn take_counts(counts: &Value, completion: &mut Completion) {
    let usage = &mut completion.usage;
    let cached = counts["cache_read_input_tokens"].as_u64();
    let written = counts["cache_creation_input_tokens"].as_u64();
    let sent = [counts["input_tokens"].as_u64(), cached, written];
    let sent = sent.into_iter().flatten().reduce(u64::saturating_add);
    usage.tokens_in = usage.tokens_in.max(sent);
    usage.tokens_cached = usage.tokens_cached.max(cached);
    usage.tokens_out = usage.tokens_out.max(counts["output_tokens"].as_u64());
}
