//! What a model wrote, and whether that is a finished reply.

use serde_json::Value;

use super::call::AgentReply;
use super::error::AgentError;
use super::usage::Usage;

#[derive(Default)]
pub struct Completion {
    pub content: String,
    /// The server sent reasoning apart from the content.
    pub has_reasoning: bool,
    pub finish_reason: String,
    pub usage: Usage,
}

impl Completion {
    pub fn into_answer(self) -> Result<AgentReply, AgentError> {
        let reply = after_reasoning(&self.content).trim();
        let has_reasoning = self.has_reasoning || reply != self.content.trim();
        let fault = match self.finish_reason.to_lowercase().as_str() {
            "content_filter" | "safety" | "recitation" => AgentError::cut_off("a content filter"),
            _ if reply.is_empty() && has_reasoning => AgentError::only_reasoning(),
            "length" | "max_tokens" | "model_length" => AgentError::cut_off("the output limit"),
            "error" | "abort" | "insufficient_system_resource" => {
                AgentError::cut_off("a failure of the server")
            }
            _ if is_unfinished_json(reply) => {
                AgentError::cut_off("the server, in the middle of its JSON")
            }
            _ => {
                return Ok(AgentReply {
                    text: reply.to_owned(),
                    session: None,
                    usage: self.usage,
                });
            }
        };
        Err(fault.with_usage(self.usage))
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
