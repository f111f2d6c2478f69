//! Any server with OpenAI's `/chat/completions`.

use std::sync::OnceLock;

use serde_json::{Value, json};

use super::backend::{Abilities, AgentKind, Backend};
use super::call::{AgentReply, Call, Route};
use super::completion::{Completion, StopReason};
use super::dialect::{ApiDialect, Extra, RefusedExtras, Request};
use super::error::{AgentError, AgentErrorKind};
use super::http::{self, Headers, Server};
use super::http_errors::ErrorResponse;
use super::json::{items, string, text};
use super::usage::Usage;
use super::{anthropic, ollama, small_model};
use crate::error::Result;

pub const KIND: AgentKind = AgentKind {
    name: "api",
    argument: Some("BASE_URL"),
    read,
    build,
};

const PATH: &str = "/chat/completions";
/// Some servers allow 2,048 tokens unless they are asked for more, which reasoning alone uses up.
const DEFAULT_OUTPUT_LIMIT: u64 = 32_000;
const NAMED_MODELS: usize = 5;

const DIALECT: ApiDialect = ApiDialect {
    path: |_| PATH.to_owned(),
    request,
    take,
};

struct Api {
    base: String,
    /// Asked once.
    software: OnceLock<Software>,
    refused: RefusedExtras,
}

/// The servers that need something of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Software {
    /// Its `/v1` cuts a long prompt without a word, and only its own API can forbid that.
    Ollama,
    /// It can hold the model to any grammar, and a small model needs that.
    LlamaCppWithSmallModel,
    Other,
}

fn read(url: &str) -> Result<Vec<String>> {
    let base = url.trim_end_matches('/').trim_end_matches(PATH);
    http::check_base_url("api:", base)?;
    Ok(vec![base.to_owned()])
}

fn build(words: &[String]) -> Option<Box<dyn Backend>> {
    let base = words.first().filter(|base| http::is_base_url(base))?;
    Some(Box::new(Api {
        base: base.clone(),
        software: OnceLock::new(),
        refused: RefusedExtras::default(),
    }))
}

impl Backend for Api {
    fn abilities(&self) -> Abilities {
        Abilities {
            enforces_schema: true,
            takes_effort: true,
            needs_model: true,
            takes_key: true,
            takes_output_limit: true,
            ..Abilities::default()
        }
    }

    fn call(&self, call: &Call) -> Result<AgentReply, AgentError> {
        let Some(model) = call.model else {
            return Err(AgentError::other("no model is named for its server")
                .with_remedy(format!("add `--model {}=MODEL`", call.seat)));
        };
        let server = Server::for_call(call, &self.base, Headers::BEARER);
        let ask = |call: &Call| DIALECT.call(call, model, &server, &self.refused);
        match self.software(&server, model)? {
            Software::Ollama => ollama::chat(call, &server.at(self.root()), model),
            Software::LlamaCppWithSmallModel => small_model::ask(call, ask),
            Software::Other => ask(call),
        }
    }

    fn look_up(&self, route: &Route, model: Option<&str>) -> Option<Result<String, AgentError>> {
        let server = Server::for_look_up(route, &self.base, Headers::BEARER);
        Some(self.find_model(&server, model))
    }

    fn remedy(&self, kind: AgentErrorKind) -> Option<String> {
        (kind == AgentErrorKind::NotInstalled)
            .then(|| format!("start the server at {}, or correct its address", self.base))
    }
}

impl Api {
    fn root(&self) -> &str {
        self.base.strip_suffix("/v1").unwrap_or(&self.base)
    }

    fn software(&self, server: &Server, model: &str) -> Result<Software, AgentError> {
        if let Some(known) = self.software.get() {
            return Ok(*known);
        }
        match self.identify(server, model) {
            Ok(software) => Ok(*self.software.get_or_init(|| software)),
            Err(fault) if matches!(fault.kind, AgentErrorKind::Abandoned(_)) => Err(fault),
            // The real request will say what is wrong, if anything is.
            Err(_) => Ok(Software::Other),
        }
    }

    fn identify(&self, server: &Server, model: &str) -> Result<Software, AgentError> {
        if self.root() == self.base {
            return Ok(Software::Other);
        }
        let home = server.at(self.root()).get("/")?;
        if home.body == b"Ollama is running" {
            return Ok(Software::Ollama);
        }
        if home.software.as_deref() == Some("llama.cpp") {
            let listed = server.get("/models")?.json();
            let parameters = served(items(&listed["data"]), model)
                .and_then(|served| served["meta"]["n_params"].as_u64());
            if parameters.is_some_and(small_model::is_small) {
                return Ok(Software::LlamaCppWithSmallModel);
            }
        }
        Ok(Software::Other)
    }

    fn find_model(&self, server: &Server, model: Option<&str>) -> Result<String, AgentError> {
        let (base, response) = (&self.base, server.get("/models")?);
        let listed = response.json();
        let Some(models) = listed["data"].as_array().or(listed.as_array()) else {
            if matches!(response.status, 200 | 404 | 405) {
                let cause = format!("{base} answers, but has no list of models");
                let remedy = "check the address; if it is right, only a call can show the rest";
                return Err(AgentError::other(cause).with_remedy(remedy));
            }
            return Err(ErrorResponse::of(&response).to_error(server));
        };
        let Some(model) = model else {
            return Ok(format!(
                "{base} answers; a run must name the model with --model"
            ));
        };
        if served(models, model).is_some() {
            return Ok(format!("{base} serves {model}"));
        }
        let mut names: Vec<&str> = models.iter().map(|known| text(&known["id"])).collect();
        names.sort_by_key(|name| strsim::levenshtein(name, model));
        names.truncate(NAMED_MODELS);
        let cause = format!("{base} does not list {model}; it has {}", names.join(", "));
        Err(AgentError::other(server.without_key(&cause))
            .with_remedy("correct the agent's `model`"))
    }
}

/// The entry of `/models` that answers to this name.
fn served<'a>(models: &'a [Value], model: &str) -> Option<&'a Value> {
    let is_named = |known: &&Value| {
        let id = text(&known["id"]);
        id.trim_start_matches("models/").trim_end_matches(":latest") == model || id == model
    };
    match models {
        // With one model loaded, llama.cpp takes any name for it.
        [only] if only["owned_by"] == "llamacpp" => Some(only),
        _ => models.iter().find(is_named),
    }
}

fn request(request: &Request) -> Value {
    // Gateways pass these marks on to Claude, which caches nothing without them. Other models cache unasked.
    let is_marked =
        request.has(Extra::CacheMarks) && request.model.to_lowercase().contains("claude");
    let content = if is_marked {
        anthropic::marked_prompt(request)
    } else {
        request.prompt().into()
    };
    let mut body = json!({"model": request.model, "stream": true});
    if request.has(Extra::TokenCounts) {
        body["stream_options"] = json!({"include_usage": true});
    }
    if let Some(limit) = request.output_limit(DEFAULT_OUTPUT_LIMIT) {
        let name = if request.has(Extra::OldLimitName) {
            "max_tokens"
        } else {
            "max_completion_tokens"
        };
        body[name] = limit.into();
    }
    if let Some(schema) = request.schema() {
        let format = json!({"name": "move", "strict": true, "schema": schema});
        body["response_format"] = json!({"type": "json_schema", "json_schema": format});
    }
    if let Some(effort) = request.call.effort {
        body["reasoning_effort"] = effort.into();
    }
    body["messages"] = json!([{"role": "user", "content": content}]);
    body
}

fn take(event: &Value, completion: &mut Completion) {
    let choice = &event["choices"][0];
    let is_whole = !choice["delta"].is_object() && choice["message"].is_object();
    let message = &choice[if is_whole { "message" } else { "delta" }];
    let reasoning = message
        .get("reasoning_content")
        .filter(|text| !text.is_null());
    completion.add_reasoning(text(reasoning.unwrap_or(&message["reasoning"])));
    completion.add_refusal(text(&message["refusal"]));
    completion.add_text(text(&message["content"]));
    for part in items(&message["content"]) {
        match text(&part["type"]) {
            "text" => completion.add_text(text(&part["text"])),
            "refusal" => completion.add_refusal(text(&part["refusal"])),
            "thinking" => completion.add_reasoning(&part["thinking"].to_string()),
            _ => {}
        }
    }
    let reason = text(&choice["finish_reason"]);
    // A gateway may end every stream with a `stop` of its own, which must not undo the real reason.
    if (is_whole || !reason.is_empty())
        && completion
            .ending
            .is_none_or(|so_far| so_far == StopReason::Finished)
    {
        completion.ending = Some(StopReason::of_finish_reason(reason));
    }
    let model = string(&event["model"]).filter(|model| !model.is_empty());
    completion.usage.model = model.or(completion.usage.model.take());
    let counts = &event["usage"];
    if !counts.is_object() {
        return;
    }
    let cached = [
        &counts["prompt_tokens_details"]["cached_tokens"],
        &counts["prompt_cache_hit_tokens"],
    ];
    completion.usage = Usage {
        model: completion.usage.model.take(),
        tokens_cached: cached.into_iter().find_map(Value::as_u64),
        cost: counts["cost"].as_f64().filter(|cost| *cost >= 0.0),
        ..Usage::of_tokens(counts, "prompt_tokens", "completion_tokens")
    };
    // Behind a gateway only Ollama's count shows a cut: it is the size of the context, a round number.
    let is_round = |tokens: u64| tokens > 0 && tokens.is_multiple_of(1024);
    if event["system_fingerprint"] == "fp_ollama"
        && completion.usage.tokens_in.is_some_and(is_round)
    {
        completion.ending = Some(StopReason::PromptCut);
    }
}
