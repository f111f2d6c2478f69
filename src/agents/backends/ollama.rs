//! A model in Ollama, through Ollama's own API: only there can the context be sized, and a cut forbidden.

use serde_json::{Value, json};

use super::backend::{Abilities, AgentKind, Backend, check_model};
use super::call::{AgentReply, Call};
use super::completion::Completion;
use super::error::{AgentError, AgentErrorKind};
use super::http::{self, Response, Server};
use super::json::string;
use super::small_model;
use super::usage::Usage;

pub const KIND: AgentKind = AgentKind {
    name: "ollama",
    argument: Some("MODEL"),
    read: |model| check_model(model).map(|()| vec![model.to_owned()]),
    build: |words| Some(Box::new(Ollama(words.first()?.clone()))),
};

const USUAL_PORT: u16 = 11434;
/// Each new size loads the model again, so the context starts here and only doubles.
const LEAST_CONTEXT: u64 = 8192;
/// The tokens to leave for a reply, where the model has them.
const ROOM_FOR_REPLY: u64 = 4096;
/// A reply that ran out of context within fewer tokens was not too long: its prompt was.
const LEAST_ROOM: u64 = 1024;

/// The model's name.
struct Ollama(String);

impl Backend for Ollama {
    fn abilities(&self) -> Abilities {
        Abilities {
            enforces_schema: true,
            takes_key: true,
            ..Abilities::default()
        }
    }

    fn call(&self, call: &Call) -> Result<AgentReply, AgentError> {
        let base = address(&call.access.ollama_host);
        if !http::is_base_url(&base) {
            return Err(AgentError::other("OLLAMA_HOST is not a plain address")
                .with_remedy("set it to HOST:PORT, or unset it"));
        }
        chat(call, &Server::new(call, &base), &self.0)
    }

    fn remedy(&self, kind: AgentErrorKind) -> Option<String> {
        (kind == AgentErrorKind::NotInstalled)
            .then(|| "start it with `ollama serve`, or set OLLAMA_HOST to its address".to_owned())
    }

    fn model(&self) -> Option<&str> {
        Some(&self.0)
    }
}

/// Reads `OLLAMA_HOST` as Ollama does: any part may be missing, and a scheme brings its own usual port.
fn address(setting: &str) -> String {
    let setting = setting
        .trim()
        .trim_matches(['"', '\''])
        .trim_end_matches('/');
    if setting.contains("://") {
        return setting.to_owned();
    }
    let (authority, path) = setting.split_at(setting.find('/').unwrap_or(setting.len()));
    if authority.parse::<std::net::Ipv6Addr>().is_ok() {
        return format!("http://[{authority}]:{USUAL_PORT}{path}");
    }
    let (host, port) = match authority.rsplit_once(':') {
        Some((host, port)) if !authority.ends_with(']') => (host, port.to_owned()),
        _ => (authority, USUAL_PORT.to_string()),
    };
    // A server is told `0.0.0.0` to listen everywhere, and not every system can connect to that.
    let host = if host.is_empty() || host == "0.0.0.0" {
        "127.0.0.1"
    } else {
        host
    };
    format!("http://{host}:{port}{path}")
}

/// What Ollama knows of a model.
fn look_up(server: &Server, model: &str) -> Result<Value, AgentError> {
    let response = server.post("/api/show", &json!({"model": model}), |_| None)?;
    if response.status == 404 {
        let fault = server
            .fault(&response)
            .with_kind(AgentErrorKind::NotInstalled);
        return Err(fault.with_remedy(format!("get the model with `ollama pull {model}`")));
    }
    if !response.is_success() {
        return Err(server.fault(&response));
    }
    Ok(response.json()["model_info"].clone())
}

/// `server` is at Ollama's root.
pub fn chat(call: &Call, server: &Server, model: &str) -> Result<AgentReply, AgentError> {
    let facts = look_up(server, model)?;
    let parameters = facts["general.parameter_count"].as_u64();
    let is_small = parameters.is_some_and(small_model::is_small);
    let mut request = json!({
        "model": model,
        "messages": [{"role": "user", "content": call.prompt}],
        "stream": true,
        // Otherwise it drops the start of the prompt: at once if that is too long, or when the reply fills the context.
        "truncate": false,
        "shift": false,
    });
    if let Some(schema) = call.schema {
        request["format"] = if is_small {
            small_model::bounded(call.small_schema.unwrap_or(schema))
        } else {
            schema.clone()
        };
    }
    if is_small {
        request["options"]["num_predict"] = small_model::MOST_TOKENS.into();
    }
    let is_bounded = is_small && call.schema.is_some();
    let architecture = facts["general.architecture"].as_str().unwrap_or_default();
    let bytes = call.prompt.len() as u64;
    // No token is shorter than a byte, so a context beyond this would not help.
    let most = facts[format!("{architecture}.context_length")]
        .as_u64()
        .unwrap_or((bytes + ROOM_FOR_REPLY).max(LEAST_CONTEXT));
    let mut context = (bytes / 4 + ROOM_FOR_REPLY)
        .next_power_of_two()
        .max(LEAST_CONTEXT)
        .min(most);
    loop {
        request["options"]["num_ctx"] = context.into();
        let response = server.post("/api/chat", &request, partial)?;
        match answer(server, &response, context) {
            Err(fault) if fault.kind == AgentErrorKind::TooLong && context < most => {
                context = (context * 2).min(most)
            }
            Ok(answer) if is_bounded && small_model::was_stopped_short(&answer.text) => {
                let fault = AgentError::cut_off("the limit on a small model's sentences");
                return Err(fault.with_usage(answer.usage));
            }
            result => return result,
        }
    }
}

fn answer(server: &Server, response: &Response, context: u64) -> Result<AgentReply, AgentError> {
    let too_long = || {
        let cause = format!("the prompt is too long for the model's context of {context} tokens");
        AgentError::new(AgentErrorKind::TooLong, &cause)
    };
    if !response.is_success() {
        return Err(match server.fault(response) {
            fault if fault.kind == AgentErrorKind::TooLong => too_long(),
            fault => fault,
        });
    }
    let mut completion = Completion::default();
    for line in String::from_utf8_lossy(&response.body).lines() {
        let piece: Value = serde_json::from_str(line).unwrap_or_default();
        if let Some(error) = piece["error"].as_str() {
            let cause = format!("Ollama failed: {}", server.without_key(error));
            return Err(AgentError::new(AgentErrorKind::ServerError, &cause));
        }
        completion.content += piece["message"]["content"].as_str().unwrap_or_default();
        completion.has_reasoning |= piece["message"]["thinking"]
            .as_str()
            .is_some_and(|text| !text.is_empty());
        if piece["done"] != true {
            continue;
        }
        completion.finish_reason = piece["done_reason"].as_str().unwrap_or_default().to_owned();
        completion.usage = Usage::of_tokens(&piece, "prompt_eval_count", "eval_count");
        // An older Ollama cuts the prompt anyway, and then it fills the context exactly.
        let room = context.saturating_sub(completion.usage.tokens_in.unwrap_or(0));
        if room == 0 || (room < LEAST_ROOM && completion.finish_reason == "length") {
            return Err(too_long().with_usage(completion.usage));
        }
        return completion.into_answer();
    }
    // It also ends like this when the model repeats one token over and over.
    Err(AgentError::cut_off("Ollama, which gave no reason"))
}

fn partial(line: &str) -> Option<String> {
    string(&serde_json::from_str::<Value>(line).ok()?["message"]["content"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_part_of_the_address_may_be_missing() {
        for (setting, expected) in [
            ("", "http://127.0.0.1:11434"),
            (":8080", "http://127.0.0.1:8080"),
            ("0.0.0.0", "http://127.0.0.1:11434"),
            ("box:1/ollama/", "http://box:1/ollama"),
            ("::1", "http://[::1]:11434"),
            ("[::1]", "http://[::1]:11434"),
            ("https://box", "https://box"),
        ] {
            assert_eq!(address(setting), expected);
        }
    }
}
