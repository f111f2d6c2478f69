//! What a model wrote, and whether that is a finished reply.

use serde_json::Value;

use super::call::AgentReply;
use super::error::{AgentError, AgentErrorKind};
use super::usage::Usage;

/// Reasoning included. That is several times what any model may write in one reply.
const MOST_TEXT_BYTES: usize = 2 << 20;

/// Why the server stopped writing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StopReason {
    Finished,
    OutputLimit,
    ContentFilter,
    Refusal,
    ContextFull,
    /// Ollama, behind a gateway, dropped part of the prompt.
    PromptCut,
    Failure,
    /// A reason that is not known to be good or bad.
    Unknown,
}

impl StopReason {
    /// From the `finish_reason` of OpenAI and its many imitators.
    pub fn of_finish_reason(reason: &str) -> Self {
        match reason.to_lowercase().as_str() {
            "content_filter" | "safety" | "sensitive" | "recitation" => Self::ContentFilter,
            "length" | "max_tokens" | "model_length" => Self::OutputLimit,
            "error" | "abort" | "insufficient_system_resource" => Self::Failure,
            "refusal" => Self::Refusal,
            "model_context_window_exceeded" => Self::ContextFull,
            "" | "stop" | "stop_sequence" | "end" | "end_turn" | "eos" | "eos_token"
            | "complete" => Self::Finished,
            _ => Self::Unknown,
        }
    }
}

/// A reply, as far as it has arrived.
#[derive(Default)]
pub struct Completion {
    content: String,
    /// The server sent reasoning apart from the content.
    has_reasoning: bool,
    /// What the model said in place of a reply.
    refusal: String,
    text_bytes: usize,
    unshown: String,
    /// `None` until the server has said that the reply is over.
    pub ending: Option<StopReason>,
    /// Nothing more will follow, not even the counts of tokens.
    pub is_closed: bool,
    pub usage: Usage,
}

impl Completion {
    pub fn add_text(&mut self, text: &str) {
        self.content += text;
        self.count(text);
    }

    pub fn add_reasoning(&mut self, text: &str) {
        self.has_reasoning |= !text.trim().is_empty();
        self.count(text);
    }

    pub fn add_refusal(&mut self, text: &str) {
        self.refusal += text;
        self.count(text);
    }

    /// For an API that ends by giving the whole reply again.
    pub fn replace_reply(&mut self, content: String, refusal: String) {
        self.text_bytes = self.text_bytes.max(content.len() + refusal.len());
        (self.content, self.refusal) = (content, refusal);
    }

    fn count(&mut self, text: &str) {
        self.text_bytes += text.len();
        self.unshown += text;
    }

    pub fn has_text(&self) -> bool {
        self.text_bytes > 0
    }

    /// The text that has come since this was last called, for whoever watches.
    pub fn take_new_text(&mut self) -> String {
        std::mem::take(&mut self.unshown)
    }

    pub fn check_size(&self) -> Result<(), AgentError> {
        if self.text_bytes <= MOST_TEXT_BYTES {
            return Ok(());
        }
        Err(
            AgentError::other("the reply did not end, and was stopped at the limit of 2 MiB")
                .with_remedy("choose another model, or set `max-tokens` for a named agent"),
        )
    }

    /// A JSON object shows by itself that it is whole.
    pub fn is_whole_json(&self) -> bool {
        serde_json::from_str::<Value>(after_reasoning(&self.content))
            .is_ok_and(|value| value.is_object())
    }

    /// The server thinks that all went well, and yet there is no reply.
    pub fn is_blank(&self) -> bool {
        self.ending == Some(StopReason::Finished)
            && self.refusal.trim().is_empty()
            && after_reasoning(&self.content).trim().is_empty()
    }

    /// `hide_key` is applied to whatever goes into an error.
    pub fn into_answer(self, hide_key: impl Fn(&str) -> String) -> Result<AgentReply, AgentError> {
        let reply = after_reasoning(&self.content).trim();
        let has_reasoning = self.has_reasoning || reply != self.content.trim();
        let is_whole_json = self.is_whole_json();
        let usage = Usage {
            model: self.usage.model.as_deref().map(&hide_key),
            calls: 1,
            ..self.usage
        };
        let fault = match self.ending {
            _ if !self.refusal.trim().is_empty() => AgentError::refusal(&hide_key(&self.refusal)),
            None => AgentError::broken_stream("it ended before the server said that it was whole"),
            Some(StopReason::Failure) => AgentError::broken_stream("the server gave it up"),
            Some(StopReason::Unknown) if !is_whole_json => {
                AgentError::cut_off("the server, for a reason that is not known")
            }
            Some(StopReason::Refusal) => AgentError::refusal("it gave no reason"),
            Some(StopReason::ContentFilter) => AgentError::cut_off("a content filter"),
            Some(StopReason::ContextFull) => AgentError::new(
                AgentErrorKind::TooLong,
                "the prompt left too little room in the model's context for the reply",
            ),
            Some(StopReason::PromptCut) => AgentError::new(
                AgentErrorKind::TooLong,
                "the prompt is too long, and Ollama cut it to fit its context",
            )
            .with_remedy(
                "raise OLLAMA_CONTEXT_LENGTH on the server, or reach it directly with `ollama:MODEL`",
            ),
            Some(StopReason::OutputLimit) if reply.is_empty() && has_reasoning => {
                AgentError::only_reasoning()
                    .with_remedy("lower --effort, or set a higher `max-tokens` for a named agent")
            }
            Some(StopReason::OutputLimit) => AgentError::cut_off("the output limit").with_remedy(
                "set a higher `max-tokens` for a named agent, or ask for short turns in the brief",
            ),
            Some(StopReason::Finished) if reply.is_empty() && has_reasoning => {
                AgentError::only_reasoning()
            }
            Some(StopReason::Finished) if is_unfinished_json(reply) => {
                AgentError::cut_off("the server, in the middle of its JSON")
            }
            Some(StopReason::Finished | StopReason::Unknown) => {
                return Ok(AgentReply {
                    text: reply.to_owned(),
                    session: None,
                    usage,
                });
            }
        };
        Err(fault.with_usage(usage))
    }
}

/// A server that does not know the model's habits leaves its reasoning in the content.
fn after_reasoning(content: &str) -> &str {
    for (open, close) in [
        ("<think>", "</think>"),
        ("<thinking>", "</thinking>"),
        ("[THINK]", "[/THINK]"),
    ] {
        if content.trim_start().starts_with(open) {
            return content.split_once(close).map_or("", |(_, reply)| reply);
        }
    }
    // Some chat templates open the tag themselves.
    match content.split_once("\n</think>") {
        Some((before, reply)) if !before.contains("<think>") && !before.contains("```") => reply,
        _ => content,
    }
}

fn is_unfinished_json(reply: &str) -> bool {
    let unfenced = reply.trim_start_matches("```json").trim_matches('`').trim();
    unfenced.starts_with('{')
        && serde_json::from_str::<Value>(unfenced).is_err_and(|error| error.is_eof())
}
