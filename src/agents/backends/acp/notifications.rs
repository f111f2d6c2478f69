//! What the program sends unasked: the pieces of its reply, which are gathered, and its requests, which are denied.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::agents::backends::json::items;
use crate::agents::backends::usage::Usage;
use crate::agents::sandbox::confinement::tells_of_denial;
use crate::protocol::frozen::{markdown, text};

pub const METHOD_NOT_FOUND: i64 = -32601;
/// On a busy machine OpenCode can lose our denial on its way to its own server, and then waits for ever.
const TIME_TO_TAKE_A_DENIAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Notifications {
    pub reply: String,
    /// What has come of the reply since it was last shown to the user.
    pub unshown: String,
    pub has_reasoned: bool,
    pub usage: Usage,
    /// Set once it is prompted. Before that, it only replays what it said in earlier calls.
    session: Option<String>,
    message_id: Value,
    /// What each tool call was announced as. Its later messages need not say.
    kinds: BTreeMap<String, Value>,
    /// The tool calls that are counted in `usage` already.
    denied_calls: BTreeSet<String>,
    /// When it was denied a permission, until it shows that it has gone on.
    denied_at: Option<Instant>,
}

impl Notifications {
    /// What `session` says from now on is the reply.
    pub fn listen_to(&mut self, session: &str) {
        self.session = Some(session.to_owned());
        self.denied_at = None;
        self.reply.clear();
    }

    /// The session, once, if it has not gone on after a denial.
    pub fn take_stuck(&mut self) -> Option<String> {
        self.denied_at
            .take_if(|at| at.elapsed() >= TIME_TO_TAKE_A_DENIAL)?;
        self.session.clone()
    }

    /// A kind of notification that is not known here is passed over.
    pub fn note(&mut self, method: &str, params: &Value) {
        let is_ours = |session: &String| params["sessionId"] == *session;
        if method != "session/update" || !self.session.as_ref().is_some_and(is_ours) {
            return;
        }
        let update = &params["update"];
        match update["sessionUpdate"].as_str().unwrap_or_default() {
            "agent_message_chunk" if update["content"].is_object() => self.add_chunk(update),
            "agent_thought_chunk" => (self.has_reasoned, self.denied_at) = (true, None),
            "user_message_chunk" => self.reply.clear(),
            "tool_call" => {
                // What it said before a tool call was thinking aloud.
                self.reply.clear();
                self.kinds
                    .insert(update["toolCallId"].to_string(), update["kind"].clone());
            }
            "tool_call_update" if update["status"] == "failed" => {
                self.denied_at = None;
                if tells_of_denial(&update["content"].to_string()) {
                    self.count_denied(update);
                }
            }
            "usage_update" if update["cost"]["currency"] == "USD" => {
                let dollars = update["cost"]["amount"]
                    .as_f64()
                    .filter(|amount| *amount >= 0.0);
                self.usage.cost = dollars.or(self.usage.cost);
            }
            _ => {}
        }
    }

    /// The answer to any request, whatever it is for: the field `result` or `error`, and its value.
    pub fn deny(&mut self, method: &str, params: &Value) -> (&'static str, Value) {
        if method != "session/request_permission" {
            self.usage.denied.push(label(method));
            return (
                "error",
                json!({"code": METHOD_NOT_FOUND, "message": "Method not found", "data": "a seat in a debate is read-only"}),
            );
        }
        self.count_denied(&params["toolCall"]);
        self.denied_at = Some(Instant::now());
        // `reject_always` might be saved in the user's own settings.
        let mut options = items(&params["options"]).iter();
        let outcome = match options.find(|option| option["kind"] == "reject_once") {
            Some(no) => json!({"outcome": "selected", "optionId": no["optionId"]}),
            None => json!({"outcome": "cancelled"}),
        };
        ("result", json!({"outcome": outcome}))
    }

    fn add_chunk(&mut self, chunk: &Value) {
        self.denied_at = None;
        // Gemini starts over in this way when its stream breaks.
        let starts_over = chunk["_meta"]["reset"] == true;
        // Only the last message is the reply. OpenCode also sends its summary of a long session as one.
        if starts_over || chunk["messageId"] != self.message_id {
            self.reply.clear();
        }
        self.message_id = chunk["messageId"].clone();
        if let Some(piece) = chunk["content"]["text"].as_str() {
            self.reply += piece;
            self.unshown += piece;
        }
    }

    fn count_denied(&mut self, tool: &Value) {
        let id = tool["toolCallId"].to_string();
        let kind = self.kinds.get(&id).unwrap_or(&tool["kind"]);
        let kind = label(kind.as_str().unwrap_or("other"));
        if self.denied_calls.insert(id) {
            self.usage.denied.push(kind);
        }
    }
}

/// A name that the program chose, made safe to show.
fn label(name: &str) -> String {
    text::cut(&text::printable(&markdown::one_line(name)), 40)
}
