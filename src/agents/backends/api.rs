//! Any server with OpenAI's `/chat/completions`.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::backend::{Abilities, AgentKind, Backend};
use super::call::{AgentReply, Call};
use super::completion::Completion;
use super::error::{AgentError, AgentErrorKind};
use super::http::{self, Response, Server};
use super::json::{items, string};
use super::ollama;
use super::usage::Usage;
use crate::error::{Error, Result};

pub const KIND: AgentKind = AgentKind {
    name: "api",
    argument: Some("BASE_URL"),
    read,
    build,
};

const PATH: &str = "/chat/completions";

struct Api {
    base: String,
    /// Asked once.
    is_ollama: OnceLock<bool>,
    /// The server has refused `response_format`.
    refuses_schema: AtomicBool,
}

fn read(url: &str) -> Result<Vec<String>> {
    let base = url.trim_end_matches('/').trim_end_matches(PATH);
    if !http::is_base_url(base) {
        // The address is not repeated, since what is wrong with it may be a password.
        return Err(Error::usage(
            "`api:` needs an http or https address, with no user, password or query",
        )
        .hint("write it as `api:https://HOST/v1`; a key goes in DEBATE_API_KEY_<SEAT>"));
    }
    Ok(vec![base.to_owned()])
}

fn build(words: &[String]) -> Option<Box<dyn Backend>> {
    let base = words.first().filter(|base| http::is_base_url(base))?;
    Some(Box::new(Api {
        base: base.clone(),
        is_ollama: OnceLock::new(),
        refuses_schema: AtomicBool::new(false),
    }))
}

impl Backend for Api {
    fn abilities(&self) -> Abilities {
        Abilities {
            enforces_schema: true,
            takes_effort: true,
            needs_model: true,
            takes_key: true,
            ..Abilities::default()
        }
    }

    fn call(&self, call: &Call) -> Result<AgentReply, AgentError> {
        let Some(model) = call.model else {
            return Err(AgentError::other("no model is named for its server")
                .with_remedy(format!("add `--model {}=MODEL`", call.seat)));
        };
        let server = Server::new(call, &self.base);
        if let Some(native) = self.native_ollama(&server)? {
            return ollama::chat(call, &native, model);
        }
        let ask = || server.post(PATH, &self.request(call, model), |_| None);
        let mut response = ask()?;
        if call.schema.is_some()
            && is_about_the_schema(&response)
            && !self.refuses_schema.swap(true, Ordering::Relaxed)
        {
            let cause = server.fault(&response).cause;
            (call.notice)(&format!(
                "{}'s server takes no schema, so it is asked in the prompt ({cause})",
                call.seat
            ));
            response = ask()?;
        }
        self.answer(&server, &response)
    }

    fn remedy(&self, kind: AgentErrorKind) -> Option<String> {
        (kind == AgentErrorKind::NotInstalled)
            .then(|| format!("start the server at {}, or correct its address", self.base))
    }
}

impl Api {
    /// Ollama's `/v1` cuts a long prompt without a word, and only its own API can forbid that.
    fn native_ollama<'a>(&'a self, server: &Server<'a>) -> Result<Option<Server<'a>>, AgentError> {
        let Some(root) = self.base.strip_suffix("/v1") else {
            return Ok(None);
        };
        let native = server.at(root);
        if self.is_ollama.get().is_none() {
            match native.get("/") {
                Ok(response) => drop(self.is_ollama.set(response.body == b"Ollama is running")),
                Err(fault) if matches!(fault.kind, AgentErrorKind::Abandoned(_)) => {
                    return Err(fault);
                }
                // The real request will say what is wrong, if anything is.
                Err(_) => {}
            }
        }
        Ok((self.is_ollama.get() == Some(&true)).then_some(native))
    }

    fn request(&self, call: &Call, model: &str) -> Value {
        let mut request = json!({"model": model, "stream": false});
        let mut prompt = call.prompt.to_owned();
        match call.schema {
            Some(schema) if self.refuses_schema.load(Ordering::Relaxed) => {
                prompt += &format!(
                    "\n\nReply with only one JSON object, which fits this JSON Schema:\n{schema}"
                );
            }
            Some(schema) => {
                let format = json!({"name": "move", "strict": true, "schema": schema});
                request["response_format"] = json!({"type": "json_schema", "json_schema": format});
            }
            None => {}
        }
        if let Some(effort) = call.effort {
            request["reasoning_effort"] = effort.into();
        }
        request["messages"] = json!([{"role": "user", "content": prompt}]);
        request
    }

    fn answer(&self, server: &Server, response: &Response) -> Result<AgentReply, AgentError> {
        let body = response.json();
        let choice = &body["choices"][0];
        let message = &choice["message"];
        if !response.is_success() || !message.is_object() {
            let fault = server.fault(response);
            if fault.kind != AgentErrorKind::Other || fault.remedy.is_some() {
                return Err(fault);
            }
            let base = &self.base;
            return Err(fault.with_remedy(format!(
                "check that {base}{PATH} is the server's address, and that {base}/models lists the --model"
            )));
        }
        let usage = Usage {
            model: body["model"]
                .as_str()
                .map(|model| server.without_key(model)),
            ..Usage::of_tokens(&body["usage"], "prompt_tokens", "completion_tokens")
        };
        let refusal =
            text_of(&message["refusal"], "refusal") + &parts_of(&message["content"], "refusal");
        if !refusal.trim().is_empty() {
            return Err(AgentError::refusal(&server.without_key(&refusal)).with_usage(usage));
        }
        // Behind a gateway only Ollama's count shows a cut: it is the size of the context, a round number.
        let is_round = usage
            .tokens_in
            .is_some_and(|tokens| tokens > 0 && tokens.is_multiple_of(1024));
        if body["system_fingerprint"] == "fp_ollama" && is_round {
            return Err(AgentError::new(AgentErrorKind::TooLong, "the prompt is too long, and Ollama cut it to fit its context")
                .with_remedy("raise OLLAMA_CONTEXT_LENGTH on the server, or reach it directly with `ollama:MODEL`")
                .with_usage(usage));
        }
        let is_set = |name: &str| !message[name].as_str().unwrap_or_default().trim().is_empty();
        let has_thinking_part = items(&message["content"])
            .iter()
            .any(|part| part["type"] == "thinking");
        let completion = Completion {
            content: text_of(&message["content"], "text"),
            has_reasoning: is_set("reasoning_content") || is_set("reasoning") || has_thinking_part,
            finish_reason: string(&choice["finish_reason"]).unwrap_or_default(),
            usage,
        };
        completion.into_answer()
    }
}

fn is_about_the_schema(response: &Response) -> bool {
    let body = String::from_utf8_lossy(&response.body).to_lowercase();
    let words = [
        "response_format",
        "response format",
        "schema",
        "structured output",
        "grammar",
    ];
    matches!(response.status, 400 | 422 | 500 | 501) && words.iter().any(|word| body.contains(word))
}

fn parts_of(content: &Value, kind: &str) -> String {
    items(content)
        .iter()
        .filter(|part| part["type"] == kind)
        .filter_map(|part| part[kind].as_str())
        .collect()
}

/// Content is a string, or a list of parts of which those of one `kind` count.
fn text_of(content: &Value, kind: &str) -> String {
    string(content).unwrap_or_else(|| parts_of(content, kind))
}
