//! What the program sends unasked: the pieces of its reply, which are gathered, and its requests, which are denied.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use agent_client_protocol::v1::schema::{
    ContentBlock, ContentChunk, MessageId, PermissionOptionKind, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, SelectedPermissionOutcome, SessionId,
    SessionNotification, SessionUpdate, ToolCallStatus, ToolCallUpdate, ToolKind,
};
use agent_client_protocol::{Error, UntypedMessage};
use serde_json::{Value, json};

use crate::agents::sandbox::confinement::{tells_of_denial};
use crate::agents::backends::usage::{Usage};
use crate::protocol::frozen::{markdown, text};

/// On a busy machine OpenCode can lose our denial on its way to its own server, and then waits for ever.
const TIME_TO_TAKE_A_DENIAL: Duration = Duration::from_secs(10);

/// Shared by the connection's handlers and the turn.
#[derive(Clone, Default)]
pub struct Notifications(Arc<Mutex<Heard>>);

#[derive(Default)]
struct Heard {
    /// Set once it is prompted. Before that, it only replays what it said in earlier calls.
    session: Option<SessionId>,
    reply: String,
    message: Option<MessageId>,
    unshown: String,
    has_reasoned: bool,
    /// What each tool call was announced as. Its later messages need not say.
    kinds: BTreeMap<String, ToolKind>,
    /// The tool calls that are counted in `usage` already.
    denied_calls: BTreeSet<String>,
    /// When it was denied a permission, until it shows that it has gone on.
    denied_at: Option<Instant>,
    usage: Usage,
}

impl Notifications {
    fn heard(&self) -> MutexGuard<'_, Heard> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What `session` says from now on is the reply.
    pub fn listen_to(&self, session: &SessionId) {
        let mut heard = self.heard();
        heard.session = Some(session.clone());
        heard.denied_at = None;
        heard.reply.clear();
    }

    /// The session, once, if it has not gone on after a denial.
    pub fn take_stuck(&self) -> Option<SessionId> {
        let mut heard = self.heard();
        heard
            .denied_at
            .take_if(|at| at.elapsed() >= TIME_TO_TAKE_A_DENIAL)?;
        heard.session.clone()
    }

    pub fn reply(&self) -> String {
        self.heard().reply.clone()
    }

    pub fn has_reasoned(&self) -> bool {
        self.heard().has_reasoned
    }

    pub fn usage(&self) -> Usage {
        self.heard().usage.clone()
    }

    pub fn add_usage(&self, more: &Usage) {
        self.heard().usage.add(more);
    }

    pub fn take_unshown(&self) -> String {
        std::mem::take(&mut self.heard().unshown)
    }

    /// What this release does not know is passed over.
    pub fn hear(&self, message: UntypedMessage) {
        let mut heard = self.heard();
        if message.method == "session/update"
            && let Ok(news) = serde_json::from_value::<SessionNotification>(message.params)
            && heard.session.as_ref() == Some(&news.session_id)
        {
            heard.update(news.update);
        }
    }

    /// The answer to any request, whatever it is for.
    pub fn deny(&self, request: UntypedMessage) -> Result<Value, Error> {
        let mut heard = self.heard();
        let asked = (request.method == "session/request_permission")
            .then(|| serde_json::from_value::<RequestPermissionRequest>(request.params));
        let Some(Ok(asked)) = asked else {
            let method = text::cut(&text::printable(&markdown::one_line(&request.method)), 40);
            heard.usage.denied.push(method);
            return Err(Error::method_not_found().data("a seat in a debate is read-only"));
        };
        heard.count_denied(&asked.tool_call);
        heard.denied_at = Some(Instant::now());
        // `RejectAlways` might be saved in the user's own settings.
        let mut options = asked.options.into_iter();
        let outcome = match options.find(|option| option.kind == PermissionOptionKind::RejectOnce) {
            Some(no) => {
                RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(no.option_id))
            }
            None => RequestPermissionOutcome::Cancelled,
        };
        Ok(json!(RequestPermissionResponse::new(outcome)))
    }
}

impl Heard {
    fn update(&mut self, update: SessionUpdate) {
        let has_gone_on = match &update {
            SessionUpdate::ToolCallUpdate(tool) => {
                tool.fields.status == Some(ToolCallStatus::Failed)
            }
            SessionUpdate::AgentMessageChunk(_) | SessionUpdate::AgentThoughtChunk(_) => true,
            _ => false,
        };
        if has_gone_on {
            self.denied_at = None;
        }
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => self.add(chunk),
            SessionUpdate::AgentThoughtChunk(_) => self.has_reasoned = true,
            // What it said before a tool call was thinking aloud.
            SessionUpdate::ToolCall(tool) => {
                self.reply.clear();
                self.kinds.insert(tool.tool_call_id.to_string(), tool.kind);
            }
            SessionUpdate::UserMessageChunk(_) => self.reply.clear(),
            SessionUpdate::ToolCallUpdate(tool) => {
                let has_failed = tool.fields.status == Some(ToolCallStatus::Failed);
                if has_failed && tells_of_denial(&json!(tool.fields.content).to_string()) {
                    self.count_denied(&tool);
                }
            }
            SessionUpdate::UsageUpdate(used) => {
                let dollars = used
                    .cost
                    .filter(|cost| cost.currency == "USD" && cost.amount >= 0.0);
                self.usage.cost = dollars.map(|cost| cost.amount).or(self.usage.cost);
            }
            _ => {}
        }
    }

    fn add(&mut self, chunk: ContentChunk) {
        // Gemini starts over in this way when its stream breaks.
        let meta = chunk.meta.as_ref();
        let starts_over = meta.and_then(|meta| meta.get("reset")) == Some(&Value::Bool(true));
        // Only the last message is the reply. OpenCode also sends its summary of a long session as one.
        if starts_over || chunk.message_id != self.message {
            self.reply.clear();
        }
        self.message = chunk.message_id;
        if let ContentBlock::Text(piece) = chunk.content {
            self.reply += &piece.text;
            self.unshown += &piece.text;
        }
    }

    fn count_denied(&mut self, tool: &ToolCallUpdate) {
        let id = tool.tool_call_id.to_string();
        let kind = json!(self.kinds.get(&id).or(tool.fields.kind.as_ref()));
        if self.denied_calls.insert(id) {
            let kind = kind.as_str().unwrap_or("other");
            self.usage.denied.push(kind.to_owned());
        }
    }
}
