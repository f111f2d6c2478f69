//! Mocks of the four HTTP APIs. `tests/real/providers.rs` holds their events, and the requests, to the SDKs' types.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::http::{self, Reply};
use super::{Machine, World};

pub const KEY: &str = "k3y/of-no-known-shape";
/// What every mock says that a call has used.
pub const TOKENS_IN: u64 = 1000;
pub const TOKENS_CACHED: u64 = 600;
pub const TOKENS_OUT: u64 = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Chat,
    Anthropic,
    OpenAi,
    Google,
}

impl Api {
    pub const ALL: [Api; 4] = [Api::Chat, Api::Anthropic, Api::OpenAi, Api::Google];

    pub fn label(self) -> &'static str {
        ["api", "anthropic", "openai", "google"][self as usize]
    }

    /// For a seat named `b`.
    pub fn key_variable(self) -> &'static str {
        [
            "DEBATE_API_KEY_B",
            "ANTHROPIC_API_KEY",
            "OPENAI_API_KEY",
            "GEMINI_API_KEY",
        ][self as usize]
    }

    /// The settings of a named agent that reaches the model `m` on this port.
    pub fn agent(self, name: &str, port: u16) -> String {
        let site = format!("http://127.0.0.1:{port}");
        match self {
            Api::Chat => format!("[agents.{name}]\nagent = \"api:{site}/v1\"\nmodel = \"m\"\n"),
            _ => format!(
                "[agents.{name}]\nagent = \"{}:m\"\nbase-url = \"{site}\"\n",
                self.label()
            ),
        }
    }

    /// A whole stream: some reasoning, the text in two pieces, and the end.
    pub fn events(self, text: &str, is_finished: bool) -> Vec<Value> {
        let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
        let stop = |good: &'static str, bad| if is_finished { good } else { bad };
        match self {
            Api::Chat => chat_events([first, second], stop("stop", "length")),
            Api::Anthropic => anthropic_events([first, second], stop("end_turn", "max_tokens")),
            Api::OpenAi => openai_events([first, second], stop("completed", "incomplete")),
            Api::Google => google_events([first, second], stop("STOP", "MAX_TOKENS")),
        }
    }

    pub fn frames(self, events: &[Value]) -> Vec<String> {
        let frame = |event: &Value| match (self, event["type"].as_str()) {
            (Api::Google, _) => format!("data: {event}\r\n\r\n"),
            (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
            _ => format!("data: {event}\n\n"),
        };
        events.iter().map(frame).collect()
    }

    pub fn says(self, text: &str) -> Answer {
        let mut frames = self.frames(&self.events(text, true));
        if self == Api::Chat {
            frames.push("data: [DONE]\n\n".to_owned());
        }
        Answer::Stream(frames)
    }

    /// The frames that hold all of the text, and not the word that it is whole.
    pub fn unfinished(self, text: &str) -> Vec<String> {
        let events = self.events(text, true);
        let closing = [2, 2, 1, 1][self as usize];
        self.frames(&events[..events.len() - closing])
    }

    /// The blocks of a request's prompt.
    pub fn blocks(self, request: &Value) -> Vec<Value> {
        let content = match self {
            Api::Chat | Api::Anthropic => &request["messages"][0]["content"],
            Api::OpenAi => &request["input"][0]["content"],
            Api::Google => &request["contents"][0]["parts"],
        };
        content
            .as_array()
            .cloned()
            .unwrap_or_else(|| vec![json!({"text": content})])
    }

    pub fn prompt(self, request: &Value) -> String {
        let blocks = self.blocks(request);
        blocks
            .iter()
            .map(|block| block["text"].as_str().unwrap())
            .collect()
    }

    pub fn schema(self, request: &Value) -> &Value {
        match self {
            Api::Chat => &request["response_format"]["json_schema"]["schema"],
            Api::Anthropic => &request["output_config"]["format"]["schema"],
            Api::OpenAi => &request["text"]["format"]["schema"],
            Api::Google => &request["generationConfig"]["responseJsonSchema"],
        }
    }

    pub fn output_limit(self, request: &Value) -> &Value {
        match self {
            Api::Chat | Api::Anthropic => &request["max_tokens"],
            Api::OpenAi => &request["max_output_tokens"],
            Api::Google => &request["generationConfig"]["maxOutputTokens"],
        }
    }
}

fn chat_events(pieces: [&str; 2], reason: &str) -> Vec<Value> {
    let chunk = |choices: Value| json!({"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": choices});
    let delta = |delta: Value, reason: Value| {
        chunk(json!([{"index": 0, "delta": delta, "finish_reason": reason}]))
    };
    let mut counts = chunk(json!([]));
    counts["usage"] = json!({
        "prompt_tokens": TOKENS_IN,
        "completion_tokens": TOKENS_OUT,
        "total_tokens": TOKENS_IN + TOKENS_OUT,
        "prompt_tokens_details": {"cached_tokens": TOKENS_CACHED},
    });
    vec![
        delta(
            json!({"role": "assistant", "content": pieces[0]}),
            Value::Null,
        ),
        delta(json!({"content": pieces[1]}), Value::Null),
        delta(json!({}), reason.into()),
        counts,
    ]
}

fn anthropic_events(pieces: [&str; 2], reason: &str) -> Vec<Value> {
    let usage = json!({
        "input_tokens": 100,
        "cache_creation_input_tokens": TOKENS_IN - TOKENS_CACHED - 100,
        "cache_read_input_tokens": TOKENS_CACHED,
        "output_tokens": 1,
    });
    let message = json!({"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage});
    let start = |index: u32, block: Value| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = |index: u32, delta: Value| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let stop = |index: u32| json!({"type": "content_block_stop", "index": index});
    vec![
        json!({"type": "message_start", "message": message}),
        start(
            0,
            json!({"type": "thinking", "thinking": "", "signature": ""}),
        ),
        delta(0, json!({"type": "thinking_delta", "thinking": "Hm."})),
        stop(0),
        start(1, json!({"type": "text", "text": ""})),
        delta(1, json!({"type": "text_delta", "text": pieces[0]})),
        delta(1, json!({"type": "text_delta", "text": pieces[1]})),
        stop(1),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": TOKENS_OUT}}),
        json!({"type": "message_stop"}),
    ]
}

fn openai_events(pieces: [&str; 2], status: &str) -> Vec<Value> {
    let delta = |number: u32, text: &str| json!({"type": "response.output_text.delta", "sequence_number": number, "item_id": "i", "output_index": 1, "content_index": 0, "delta": text, "logprobs": []});
    let content = json!([{"type": "output_text", "text": pieces.concat(), "annotations": []}]);
    let mut response = json!({
        "id": "r", "object": "response", "created_at": 1, "model": "m", "status": status,
        "parallel_tool_calls": false, "tool_choice": "auto", "tools": [],
        "output": [{"type": "message", "id": "i", "role": "assistant", "status": status, "content": content}],
        "usage": {
            "input_tokens": TOKENS_IN,
            "input_tokens_details": {"cached_tokens": TOKENS_CACHED, "cache_write_tokens": 0},
            "output_tokens": TOKENS_OUT,
            "output_tokens_details": {"reasoning_tokens": 1},
            "total_tokens": TOKENS_IN + TOKENS_OUT,
        },
    });
    if status == "incomplete" {
        response["incomplete_details"] = json!({"reason": "max_output_tokens"});
    }
    vec![
        json!({"type": "response.reasoning_summary_text.delta", "sequence_number": 0, "item_id": "h", "output_index": 0, "summary_index": 0, "delta": "Hm."}),
        delta(1, pieces[0]),
        delta(2, pieces[1]),
        json!({"type": format!("response.{status}"), "sequence_number": 3, "response": response}),
    ]
}

fn google_events(pieces: [&str; 2], reason: &str) -> Vec<Value> {
    let piece = |part: Value| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}], "modelVersion": "m"});
    let mut last = piece(json!({"text": ""}));
    last["candidates"][0]["finishReason"] = reason.into();
    last["usageMetadata"] = json!({
        "promptTokenCount": TOKENS_IN,
        "cachedContentTokenCount": TOKENS_CACHED,
        "candidatesTokenCount": TOKENS_OUT - 10,
        "thoughtsTokenCount": 10,
    });
    vec![
        piece(json!({"text": "Hm.", "thought": true})),
        piece(json!({"text": pieces[0]})),
        piece(json!({"text": pieces[1]})),
        last,
    ]
}

#[derive(Clone)]
pub enum Answer {
    Whole(Reply),
    Stream(Vec<String>),
    /// With this pause before each frame.
    Slow(Vec<String>, Duration),
    /// The connection is closed without the last, empty chunk.
    Dropped(Vec<String>),
    /// These frames, and then nothing.
    Stalled(Vec<String>),
    /// This frame, with a pause after each, for as long as anyone listens.
    Endless(String, Duration),
}

pub fn error(status: u16, body: Value) -> Answer {
    Answer::Whole((status, String::new(), body.to_string()))
}

impl Answer {
    fn send(&self, stream: &mut TcpStream) -> io::Result<()> {
        let head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n";
        let (frames, pause) = match self {
            Self::Whole(reply) => return http::write_reply(stream, reply),
            Self::Stream(frames) | Self::Dropped(frames) | Self::Stalled(frames) => {
                (&frames[..], Duration::ZERO)
            }
            Self::Slow(frames, pause) => (&frames[..], *pause),
            Self::Endless(frame, pause) => (std::slice::from_ref(frame), *pause),
        };
        stream.write_all(head.as_bytes())?;
        let times = if matches!(self, Self::Endless(..)) {
            usize::MAX
        } else {
            frames.len()
        };
        for frame in frames.iter().cycle().take(times) {
            std::thread::sleep(pause);
            // In two chunks, since a network does not keep to the ends of lines or letters.
            let (first, second) = frame.as_bytes().split_at(frame.len() / 2);
            for chunk in [first, second] {
                stream.write_all(
                    &[format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat(),
                )?;
            }
        }
        match self {
            Self::Stalled(_) => io::copy(stream, &mut io::sink()).map(drop),
            Self::Dropped(_) => Ok(()),
            _ => stream.write_all(b"0\r\n\r\n"),
        }
    }
}

/// Gives its answers to POST requests in turn, and then the last one again. It knows the model `m`.
pub struct Mock {
    pub api: Api,
    pub port: u16,
    posts: Arc<Mutex<Vec<(String, Value)>>>,
}

impl Mock {
    pub fn start(api: Api, answers: impl IntoIterator<Item = Answer>) -> Self {
        let answers = Mutex::new(VecDeque::from_iter(answers));
        let posts = Arc::new(Mutex::new(Vec::new()));
        let heard = Arc::clone(&posts);
        let port = http::serve_raw(move |request, stream| {
            if !request.head.starts_with("POST") {
                return look_up(&request.head).send(stream);
            }
            let body = serde_json::from_str(&request.body).unwrap();
            heard.lock().unwrap().push((request.head.clone(), body));
            let answer = {
                let mut answers = answers.lock().unwrap();
                match answers.len() {
                    1 => answers[0].clone(),
                    _ => answers.pop_front().unwrap(),
                }
            };
            answer.send(stream)
        });
        Self { api, port, posts }
    }

    /// A machine that has this mock as its agent `b`, with these further settings, and the key for it.
    pub fn machine(&self, world: &World, settings: &str) -> Machine {
        let agent = self.api.agent("b", self.port);
        world.write("here/.config/debate/config.toml", agent + settings);
        world.machine("here").with(self.api.key_variable(), KEY)
    }

    pub fn heads(&self) -> Vec<String> {
        let posts = self.posts.lock().unwrap();
        posts.iter().map(|(head, _)| head.clone()).collect()
    }

    pub fn requests(&self) -> Vec<Value> {
        let posts = self.posts.lock().unwrap();
        posts.iter().map(|(_, body)| body.clone()).collect()
    }
}

fn look_up(head: &str) -> Answer {
    let path = head.split(' ').nth(1).unwrap_or_default();
    match path {
        _ if !head.contains(KEY) => error(401, json!({"error": {"message": "Who are you?"}})),
        "/v1/models" => error(200, json!({"data": [{"id": "m"}, {"id": "other"}]})),
        "/v1/models/m" | "/v1beta/models/m" => error(200, json!({"id": "m"})),
        _ => error(
            404,
            json!({"error": {"message": "That model does not exist."}}),
        ),
    }
}
