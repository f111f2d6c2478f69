//! A model in Ollama, through Ollama's own API: only there can the context be sized, and a cut forbidden.

use serde_json::{Value, json};

use super::backend::{Abilities, AgentKind, Backend, check_model};
use super::call::{AgentReply, Call, NewLines, Route};
use super::completion::{Completion, StopReason};
use super::error::{AgentError, AgentErrorKind};
use super::http::{self, Headers, Reader, Response, Server};
use super::http_errors::ErrorResponse;
use super::json::{string, text};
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
            takes_output_limit: true,
            takes_base_url: true,
            ..Abilities::default()
        }
    }

    fn call(&self, call: &Call) -> Result<AgentReply, AgentError> {
        let base = base(&call.route)?;
        chat(
            call,
            &Server::for_call(call, &base, Headers::BEARER),
            &self.0,
        )
    }

    fn look_up(&self, route: &Route, _: Option<&str>) -> Option<Result<String, AgentError>> {
        Some(base(route).and_then(|base| {
            look_up(&Server::for_look_up(route, &base, Headers::BEARER), &self.0)?;
            Ok(format!("{base} serves {}", self.0))
        }))
    }

    fn remedy(&self, kind: AgentErrorKind) -> Option<String> {
        (kind == AgentErrorKind::NotInstalled)
            .then(|| "start it with `ollama serve`, or set OLLAMA_HOST to its address".to_owned())
    }

    fn model(&self) -> Option<&str> {
        Some(&self.0)
    }
}

fn base(route: &Route) -> Result<String, AgentError> {
    let base = address(route.base_url.unwrap_or(&route.credentials.ollama_host));
    if !http::is_base_url(&base) {
        return Err(AgentError::other("OLLAMA_HOST is not a plain address")
            .with_remedy("set it to HOST:PORT, or unset it"));
    }
    Ok(base)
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
    let response = server.post("/api/show", &json!({"model": model}))?;
    if response.is_success() {
        return Ok(response.json()["model_info"].clone());
    }
    let fault = ErrorResponse::of(&response).to_error(server);
    if response.status != 404 {
        return Err(fault);
    }
    Err(fault
        .with_kind(AgentErrorKind::NotInstalled)
        .with_remedy(format!("get the model with `ollama pull {model}`")))
}

/// `server` is at Ollama's root.
pub fn chat(call: &Call, server: &Server, model: &str) -> Result<AgentReply, AgentError> {
    let facts = look_up(server, model)?;
    let send = |call: &Call| in_growing_context(call, server, model, &facts);
    let parameters = facts["general.parameter_count"].as_u64();
    if parameters.is_some_and(small_model::is_small) {
        return small_model::ask(call, send);
    }
    send(call)
}

fn in_growing_context(
    call: &Call,
    server: &Server,
    model: &str,
    facts: &Value,
) -> Result<AgentReply, AgentError> {
    let mut request = json!({
        "model": model,
        "messages": [{"role": "user", "content": call.prompt}],
        "stream": true,
        // Otherwise it drops the start of the prompt: at once if that is too long, or when the reply fills the context.
        "truncate": false,
        "shift": false,
    });
    if let Some(schema) = call.schema {
        request["format"] = schema.clone();
    }
    if let Some(limit) = call.max_tokens {
        request["options"]["num_predict"] = limit.into();
    }
    let architecture = text(&facts["general.architecture"]);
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
        let mut lines = LineReader::default();
        let response = server.stream("/api/chat", &request, &mut lines)?;
        match lines.into_answer(server, &response, context) {
            Err(fault) if fault.kind == AgentErrorKind::TooLong && context < most => {
                context = (context * 2).min(most)
            }
            result => return result,
        }
    }
}

/// Ollama streams one JSON object on each line.
#[derive(Default)]
struct LineReader {
    lines: NewLines,
    completion: Completion,
    error: Option<String>,
}

impl Reader for LineReader {
    fn read(&mut self, body: &mut Vec<u8>) -> Result<bool, AgentError> {
        let lines = self.lines.take(body);
        self.take_lines(lines)?;
        Ok(true)
    }

    fn new_text(&mut self) -> String {
        self.completion.take_new_text()
    }
}

impl LineReader {
    fn take_lines(&mut self, lines: &[u8]) -> Result<(), AgentError> {
        for piece in serde_json::Deserializer::from_slice(lines).into_iter::<Value>() {
            let piece =
                piece.map_err(|_| AgentError::broken_stream("one of its pieces was not JSON"))?;
            let completion = &mut self.completion;
            completion.add_reasoning(text(&piece["message"]["thinking"]));
            completion.add_text(text(&piece["message"]["content"]));
            if piece["done"] == true {
                completion.ending = Some(StopReason::of_finish_reason(text(&piece["done_reason"])));
                completion.usage = Usage::of_tokens(&piece, "prompt_eval_count", "eval_count");
            }
            self.error = self.error.take().or(string(&piece["error"]));
        }
        self.completion.check_size()
    }

    fn into_answer(
        mut self,
        server: &Server,
        response: &Response,
        context: u64,
    ) -> Result<AgentReply, AgentError> {
        let too_long = || {
            let cause =
                format!("the prompt is too long for the model's context of {context} tokens");
            AgentError::new(AgentErrorKind::TooLong, &cause)
        };
        if !response.is_success() {
            return Err(match ErrorResponse::of(response).to_error(server) {
                fault if fault.kind == AgentErrorKind::TooLong => too_long(),
                fault => fault,
            });
        }
        let last_line = self.lines.rest(&response.body);
        self.take_lines(last_line)?;
        if let Some(error) = &self.error {
            let cause = format!("Ollama failed: {}", server.without_key(error));
            return Err(AgentError::new(AgentErrorKind::ServerError, &cause).paid_for());
        }
        let completion = self.completion;
        let Some(ending) = completion.ending else {
            // It also ends like this when the model repeats one token over and over.
            return Err(AgentError::cut_off("Ollama, which gave no reason"));
        };
        // An older Ollama cuts the prompt anyway, and then it fills the context exactly.
        let room = context.saturating_sub(completion.usage.tokens_in.unwrap_or(0));
        if room == 0 || (room < LEAST_ROOM && ending == StopReason::OutputLimit) {
            return Err(too_long().with_usage(completion.usage));
        }
        completion.into_answer(|text| server.without_key(text))
    }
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
