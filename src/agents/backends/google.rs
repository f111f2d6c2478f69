//! Google's Gemini API. It caches the start of a prompt unasked.

use serde_json::{Value, json};

use super::backend::AgentKind;
use super::completion::{Completion, StopReason};
use super::dialect::{ApiDialect, Extra, Request};
use super::http::Headers;
use super::json::{items, string, text};
use super::provider::{self, Provider};
use super::usage::Usage;
use crate::system::process::GOOGLE_KEYS;

pub const KIND: AgentKind = AgentKind {
    name: "google",
    argument: Some("MODEL"),
    read: provider::read,
    build: |words| PROVIDER.build(words),
};

static PROVIDER: Provider = Provider {
    site: "https://generativelanguage.googleapis.com",
    version: "/v1beta",
    key_variables: GOOGLE_KEYS,
    headers: Headers {
        key: Some("x-goog-api-key"),
        others: &[],
    },
    efforts: &["minimal", "low", "medium", "high", "xhigh"],
    dialect: ApiDialect {
        path: |model| provider::model_path(model) + ":streamGenerateContent?alt=sse",
        request,
        take,
    },
};

fn request(request: &Request) -> Value {
    let mut settings = json!({});
    if let Some(limit) = request.call.max_tokens {
        settings["maxOutputTokens"] = limit.into();
    }
    if let Some(schema) = request.schema() {
        settings["responseMimeType"] = "application/json".into();
        settings["responseJsonSchema"] = schema.clone();
    }
    if let Some(effort) = request.call.effort {
        settings["thinkingConfig"]["thinkingLevel"] = effort.to_uppercase().into();
    }
    if request.has(Extra::Reasoning) {
        settings["thinkingConfig"]["includeThoughts"] = true.into();
    }
    json!({
        "generationConfig": settings,
        "contents": [{"role": "user", "parts": [{"text": request.prompt()}]}],
    })
}

fn take(event: &Value, completion: &mut Completion) {
    let candidate = &event["candidates"][0];
    for part in items(&candidate["content"]["parts"]) {
        if part["thought"] == true {
            completion.add_reasoning(text(&part["text"]));
        } else {
            completion.add_text(text(&part["text"]));
        }
    }
    if let Some(reason) = event["promptFeedback"]["blockReason"].as_str() {
        completion.add_refusal(&format!("the prompt was blocked ({reason})"));
    }
    let ending = match text(&candidate["finishReason"]) {
        "" | "FINISH_REASON_UNSPECIFIED" => None,
        "STOP" => Some(StopReason::Finished),
        "MAX_TOKENS" => Some(StopReason::OutputLimit),
        "SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" | "LANGUAGE" => {
            Some(StopReason::ContentFilter)
        }
        _ => Some(StopReason::Failure),
    };
    if completion
        .ending
        .is_none_or(|so_far| so_far == StopReason::Finished)
    {
        completion.ending = ending.or(completion.ending);
    }
    let counts = &event["usageMetadata"];
    if counts["promptTokenCount"].is_u64() {
        let written =
            ["candidatesTokenCount", "thoughtsTokenCount"].map(|name| counts[name].as_u64());
        completion.usage = Usage {
            model: string(&event["modelVersion"]),
            tokens_in: counts["promptTokenCount"].as_u64(),
            tokens_cached: counts["cachedContentTokenCount"].as_u64(),
            tokens_out: written.into_iter().flatten().reduce(u64::saturating_add),
            ..Usage::default()
        };
    }
}
