//! A scripted model behind each program's own API, and a machine whose real programs talk to it.

use std::collections::VecDeque;
use std::fs;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{Machine, World, http, require_isolation};

#[derive(Clone)]
pub enum Step {
    Say(String),
    Use(&'static str, Value),
    /// A typed move, in the way that the request asks for.
    Move(Value),
    /// Text that ends early.
    Cut(&'static str, Ending),
    /// The start of a call of Claude Code's output tool, ended by the output limit.
    CutMove(&'static str),
    /// The same words in piece after piece, for Gemini.
    Loop(&'static str),
    /// No answer, ever.
    Stall,
    /// A whole output item, for Codex.
    Item(Value),
    /// An HTTP status, and the server's message.
    Fail(u16, &'static str),
    TooLong,
}

#[derive(Clone, Copy)]
pub enum Ending {
    OutputLimit,
    Filter,
}

pub const PROGRAMS: [&str; 3] = ["claude", "codex", "gemini"];
/// The tool through which Claude Code takes structured output.
const OUTPUT_TOOL: &str = "StructuredOutput";

/// Turns a step, and the number of the call, into one API's stream.
type Events = fn(Step, usize) -> Vec<Value>;

pub fn say(text: &str) -> Step {
    Step::Say(text.to_owned())
}

/// A typed move in the free mode.
pub fn play(verb: &str, text: &str) -> Step {
    Step::Move(json!({"move": verb, "text": text}))
}

#[derive(Default)]
struct Script {
    steps: VecDeque<Step>,
    requests: Vec<String>,
    /// The last step was an empty reply.
    was_silent: bool,
}

impl Script {
    fn next(&mut self, request: &str) -> Option<Step> {
        let request: Value = serde_json::from_str(request).unwrap();
        let messages = request["messages"].as_array().into_iter().flatten();
        let last = messages
            .rev()
            .find(|message| message["role"] == "user")
            .map(Value::to_string);
        // Claude Code reminds a model that answered in words of its tool. That takes no step, so one script suits all programs.
        if last.is_some_and(|message| message.contains("[structured-output-enforce]")) {
            return Some(say(if self.was_silent {
                ""
            } else {
                "I have answered above."
            }));
        }
        let offers_tool = request["tools"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|tool| tool["name"] == OUTPUT_TOOL);
        let step = self.steps.pop_front()?;
        self.was_silent = matches!(&step, Step::Say(text) if text.is_empty());
        Some(match step {
            Step::Move(typed) if offers_tool => Step::Use(OUTPUT_TOOL, typed),
            Step::Move(typed) => Step::Say(typed.to_string()),
            step => step,
        })
    }
}

pub struct Model {
    port: u16,
    script: Arc<Mutex<Script>>,
}

impl Model {
    fn start() -> Self {
        let script = Arc::new(Mutex::new(Script::default()));
        let shared = Arc::clone(&script);
        let port = http::serve(move |request| {
            let apis: [(&str, Events); 3] = [
                ("/v1/messages", anthropic),
                ("/v1/responses", openai),
                (":streamGenerateContent", google),
            ];
            let line = request.head.lines().next().unwrap_or_default();
            let Some((_, events)) = apis.iter().find(|(path, _)| {
                line.starts_with("POST") && line.contains(path) && !line.contains("count_tokens")
            }) else {
                return (404, String::new(), String::new());
            };
            // OpenCode and the adapters have each session named, at the same time as its first turn.
            let naming = [
                "You are a title generator",
                "generate a very short title",
                "You are naming a coding session",
            ];
            if naming.iter().any(|words| request.body.contains(words)) {
                return (400, String::new(), String::new());
            }
            let mut script = shared.lock().unwrap();
            script.requests.push(request.body.clone());
            let failure = |code: u16, message: &str| {
                (
                    code,
                    "Content-Type: application/json\r\n".to_owned(),
                    json!({"type": "error", "error": {"code": code, "type": "error", "message": message}}).to_string(),
                )
            };
            let frame = |event: &Value| {
                format!(
                    "{}data: {event}\n\n",
                    event["type"]
                        .as_str()
                        .map(|name| format!("event: {name}\n"))
                        .unwrap_or_default()
                )
            };
            match script.next(&request.body) {
                None => failure(400, "the script has ended"),
                Some(Step::Stall) => {
                    drop(script);
                    loop {
                        std::thread::park();
                    }
                }
                Some(Step::Fail(status, message)) => failure(status, message),
                Some(Step::TooLong) if line.contains("/v1/messages") => {
                    failure(400, "prompt is too long: 300000 tokens > 200000 maximum")
                }
                Some(Step::TooLong) if !line.contains("/v1/responses") => failure(
                    400,
                    "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
                ),
                Some(step) => (
                    200,
                    "Content-Type: text/event-stream\r\n".to_owned(),
                    events(step, script.requests.len())
                        .iter()
                        .map(frame)
                        .collect(),
                ),
            }
        });
        Self { port, script }
    }

    /// Replaces whatever is left of the script.
    pub fn will(&self, steps: impl IntoIterator<Item = Step>) {
        self.script.lock().unwrap().steps = steps.into_iter().collect();
    }

    /// The bodies of the requests since this was last asked.
    pub fn heard(&self) -> Vec<String> {
        std::mem::take(&mut self.script.lock().unwrap().requests)
    }
}

fn anthropic(step: Step, call: usize) -> Vec<Value> {
    let (start, delta, stop) = match step {
        Step::Say(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Step::Use(name, input) => (
            json!({"type": "tool_use", "id": format!("toolu_{}", fastrand::u32(..)), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        Step::Cut(text, ending) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            match ending {
                Ending::OutputLimit => "max_tokens",
                Ending::Filter => "refusal",
            },
        ),
        Step::CutMove(start) => (
            json!({"type": "tool_use", "id": format!("toolu_{}", fastrand::u32(..)), "name": OUTPUT_TOOL, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": start}),
            "max_tokens",
        ),
        _ => unreachable!(),
    };
    let message = json!({"id": format!("msg_{call}_{}", fastrand::u32(..)), "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": [], "usage": {"input_tokens": 1000, "output_tokens": 0}});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": start}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 100}}),
        json!({"type": "message_stop"}),
    ]
}

fn openai(step: Step, call: usize) -> Vec<Value> {
    let message = |text: &str| json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
    let mut response = json!({"id": format!("resp_{call}"), "usage": {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}});
    let mut end = "response.completed";
    let item = match step {
        Step::Say(text) => message(&text),
        Step::Cut(text, ending) => {
            end = "response.incomplete";
            response["incomplete_details"]["reason"] = match ending {
                Ending::OutputLimit => "max_output_tokens".into(),
                Ending::Filter => "content_filter".into(),
            };
            message(text)
        }
        Step::TooLong => {
            response["error"] =
                json!({"code": "context_length_exceeded", "message": "Your input is too large."});
            return vec![json!({"type": "response.failed", "response": response})];
        }
        Step::Use(name, input) => {
            json!({"type": "function_call", "call_id": format!("call_{}", fastrand::u32(..)), "name": name, "arguments": input.to_string()})
        }
        Step::Item(item) => item,
        _ => unreachable!(),
    };
    vec![
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": end, "response": response}),
    ]
}

fn google(step: Step, _: usize) -> Vec<Value> {
    if let Step::Loop(words) = step {
        let piece =
            json!({"candidates": [{"content": {"role": "model", "parts": [{"text": words}]}}]});
        return [vec![piece; 200], google(say(words), 0)].concat();
    }
    let (part, reason) = match step {
        Step::Say(text) => (json!({"text": text}), "STOP"),
        Step::Use(name, input) => (
            json!({"functionCall": {"name": name, "args": input}}),
            "STOP",
        ),
        Step::Cut(text, Ending::OutputLimit) => (json!({"text": text}), "MAX_TOKENS"),
        Step::Cut(text, Ending::Filter) => (json!({"text": text}), "SAFETY"),
        _ => unreachable!(),
    };
    let usage =
        json!({"promptTokenCount": 1000, "candidatesTokenCount": 100, "totalTokenCount": 1100});
    vec![
        json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": reason}], "usageMetadata": usage}),
    ]
}

/// A machine with the real programs, each pointed at a model of its own.
pub struct Rig {
    pub machine: Machine,
    pub claude: Model,
    pub codex: Model,
    pub gemini: Model,
    pub opencode: Model,
}

impl Rig {
    pub fn new(world: &World, name: &str) -> Self {
        require_isolation();
        let [claude, codex, gemini, opencode] = [(); 4].map(|()| Model::start());
        let url = |model: &Model| format!("http://127.0.0.1:{}", model.port);
        let codex_settings = format!(
            "model = \"scripted\"\nmodel_provider = \"local\"\nanalytics.enabled = false\nfeatures.plugins = false\n[model_providers.local]\nname = \"local\"\n\
             base_url = \"{}/v1\"\nenv_key = \"DUMMY_KEY\"\nwire_api = \"responses\"\nrequest_max_retries = 0\nstream_max_retries = 0\n",
            url(&codex)
        );
        world.write(&format!("{name}/.codex/config.toml"), codex_settings);
        let gemini_settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},
            "general": {"maxAttempts": 1}, "model": {"name": "gemini-2.5-flash"},
        });
        world.write(
            &format!("{name}/.gemini/settings.json"),
            gemini_settings.to_string(),
        );
        let server = json!({"baseURL": format!("{}/v1", url(&opencode)), "apiKey": "dummy"});
        let opencode_settings = json!({
            "model": "anthropic/claude-sonnet-4-5", "provider": {"anthropic": {"options": server}},
        });
        world.write(
            &format!("{name}/.config/opencode/opencode.json"),
            opencode_settings.to_string(),
        );
        let variables = [
            ("OPENCODE_DISABLE_MODELS_FETCH", "true".into()),
            ("ANTHROPIC_BASE_URL", url(&claude)),
            ("ANTHROPIC_API_KEY", "dummy".into()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".into()),
            ("CLAUDE_CODE_MAX_RETRIES", "0".into()),
            ("DUMMY_KEY", "dummy".into()),
            ("GOOGLE_GEMINI_BASE_URL", url(&gemini)),
            ("GEMINI_API_KEY", "dummy".into()),
        ];
        let machine = variables.iter().fold(
            world.machine(name).with_real_path(),
            |machine, (name, value)| machine.with(name, value),
        );
        Self {
            machine,
            claude,
            codex,
            gemini,
            opencode,
        }
    }

    pub fn model(&self, program: &str) -> &Model {
        match program {
            "claude" => &self.claude,
            "codex" => &self.codex,
            "opencode" => &self.opencode,
            _ => &self.gemini,
        }
    }

    /// TOML wants plain `keys` before any of the `tables`.
    pub fn add_to_codex_settings(&self, keys: &str, tables: &str) {
        let path = self.machine.home.join(".codex/config.toml");
        let settings = fs::read_to_string(&path).unwrap();
        fs::write(&path, [keys, &settings, tables].concat()).unwrap();
    }

    /// Has `program` take one turn in the free debate `t`, which the seat `peer` hands to it with `text`.
    pub fn one_turn(&self, program: &str, text: &str, options: &[&str]) -> crate::support::Ran {
        self.machine.ok(&["init", "t", "peer", program]);
        self.machine.ok(&["post", "t", "peer", text, "--reopen"]);
        self.machine
            .run(&[&["attend", "t", program, "--retry-after=0.1"], options].concat())
    }
}
