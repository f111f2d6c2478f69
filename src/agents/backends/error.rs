//! How a call can fail, and what can be done about it.

use std::time::Duration;

use super::retry_after;
use super::usage::Usage;
use crate::protocol::frozen::{markdown, text};
use crate::protocol::secrets;
use crate::system::process::Output;

/// What the user wants done about a call that is slow or has failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RecoveryChoice {
    Wait,
    Retry,
    /// Go on without the seat.
    Drop,
    Stop,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AgentErrorKind {
    /// The program, the server or the model is not there.
    NotInstalled,
    NotLoggedIn,
    /// The program lacks a flag that keeps it read-only.
    TooOld,
    Expired,
    RateLimit,
    /// The server failed, or dropped the connection.
    ServerError,
    TimedOut,
    Empty,
    Malformed,
    /// An output limit or a content filter ended the reply early.
    CutOff,
    /// The model reasoned, and gave no reply.
    OnlyReasoning,
    /// The model declined to answer.
    Refusal,
    /// The prompt does not fit the model's context.
    TooLong,
    /// The user ended the call, and has said what to do next.
    Abandoned(RecoveryChoice),
    Other,
}

impl AgentErrorKind {
    /// The same call may well succeed after a pause.
    pub fn is_transient(self) -> bool {
        matches!(self, Self::RateLimit | Self::ServerError)
    }

    /// The next step that holds for every kind of agent.
    pub fn remedy(self) -> Option<&'static str> {
        Some(match self {
            Self::CutOff => "ask for short turns in the brief, or choose another model",
            Self::OnlyReasoning => "lower --effort, or choose a model that reasons less",
            Self::Refusal => "reword the question, or give the seat to another model",
            Self::TooLong => {
                "shorten the brief, attach less, or choose a model with a larger context"
            }
            _ => return None,
        })
    }
}

#[derive(Debug, Clone)]
pub struct AgentError {
    pub kind: AgentErrorKind,
    pub cause: String,
    /// A next step for this very fault. `Agent::remedy` falls back on the usual ones.
    pub remedy: Option<String>,
    /// What the failed call was paid for, where that is known.
    pub usage: Box<Usage>,
    /// The model worked on this very try, so the provider charges for it though it failed.
    pub was_paid_for: bool,
    /// How long the server asked us to wait.
    pub retry_after: Option<Duration>,
}

const RATE_LIMITS: [&str; 6] = [
    "rate limit",
    "rate_limit",
    "rate-limit",
    "too many requests",
    "overloaded",
    "resource_exhausted",
];
const SERVER_ERRORS: [&str; 7] = [
    "internal server error",
    "bad gateway",
    "service unavailable",
    "gateway timeout",
    "high demand",
    "at capacity",
    "stream disconnected",
];
const MISSING_FLAGS: [&str; 4] = [
    "unknown option",
    "unexpected argument",
    "unknown argument",
    "unknown feature flag",
];
const LOGINS: [&str; 5] = [
    "not logged in",
    "/login",
    "invalid api key",
    "api key not valid",
    "auth method",
];
const OVERFLOWS: [&str; 16] = [
    "exceed context limit",
    "maximum model length",
    "when context the overflows",
    "greater than the context length",
    "context size has been exceeded",
    "contextwindowexceeded",
    "prompt is too long",
    "input is too long",
    "context_length_exceeded",
    "maximum context length",
    "exceeds the context",
    "exceeds the available context",
    "model's context window",
    "context length of only",
    "exceeds the maximum number of tokens",
    "reduce the length of the messages",
];

impl AgentError {
    /// The cause may end up in the debate, so it is redacted and short.
    pub fn new(kind: AgentErrorKind, cause: &str) -> Self {
        let cause = secrets::without_passwords(&secrets::redact(cause));
        let cause = text::cut(&text::printable(&markdown::one_line(&cause)), 400);
        Self {
            kind,
            cause,
            remedy: None,
            usage: Box::default(),
            was_paid_for: false,
            retry_after: None,
        }
    }

    pub fn other(cause: impl AsRef<str>) -> Self {
        Self::new(AgentErrorKind::Other, cause.as_ref())
    }

    /// `by` is what ended the reply, as in "the output limit".
    pub fn cut_off(by: &str) -> Self {
        let cause = format!("the reply was cut off by {by}");
        Self::new(AgentErrorKind::CutOff, &cause)
    }

    /// `how` ends the sentence "the reply broke off: …".
    pub fn broken_stream(how: &str) -> Self {
        let cause = format!("the reply broke off: {how}");
        Self::new(AgentErrorKind::ServerError, &cause).paid_for()
    }

    /// `words` are what the model said in place of a reply.
    pub fn refusal(words: &str) -> Self {
        let cause = format!("the model refused: {words}");
        Self::new(AgentErrorKind::Refusal, &cause)
    }

    pub fn only_reasoning() -> Self {
        Self::new(
            AgentErrorKind::OnlyReasoning,
            "the model gave only its reasoning, and no reply",
        )
    }

    pub fn paid_for(mut self) -> Self {
        self.was_paid_for = true;
        self.usage.calls = self.usage.calls.max(1);
        self
    }

    pub fn with_kind(self, kind: AgentErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub fn with_remedy(mut self, remedy: impl Into<String>) -> Self {
        self.remedy = Some(remedy.into());
        self
    }

    pub fn with_usage(mut self, usage: Usage) -> Self {
        *self.usage = usage;
        self
    }

    /// Sorts an agent's own complaint.
    pub fn from_message(complaint: &str) -> Self {
        let lower = complaint.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let has_status = |status: &str| {
            lower
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
                .any(|word| word == status)
        };
        let kind = if says(&MISSING_FLAGS) {
            AgentErrorKind::TooOld
        } else if says(&OVERFLOWS) {
            AgentErrorKind::TooLong
        } else if has_status("429") || has_status("529") || says(&RATE_LIMITS) {
            AgentErrorKind::RateLimit
        } else if has_status("401") || says(&LOGINS) {
            AgentErrorKind::NotLoggedIn
        } else if says(&SERVER_ERRORS) || names_a_5xx(&lower) {
            AgentErrorKind::ServerError
        } else {
            AgentErrorKind::Other
        };
        Self {
            retry_after: retry_after::in_words(complaint),
            ..Self::new(kind, complaint)
        }
    }

    /// For a program that failed and gave no structured reason.
    pub fn from_output(output: &Output) -> Self {
        let said = Some(output.stderr_text())
            .filter(|text| !text.is_empty())
            .unwrap_or_else(|| output.stdout_text());
        let end = &said[said.ceil_char_boundary(said.len().saturating_sub(360))..];
        let status = output
            .status
            .map_or("no exit status".to_owned(), |status| status.to_string());
        Self {
            cause: Self::other(format!("{end} ({status})")).cause,
            ..Self::from_message(&said)
        }
    }
}

/// The number alone could be a line in a stack trace, so the word before it must make it a status.
fn names_a_5xx(lower: &str) -> bool {
    let words: Vec<&str> = lower
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    words.windows(2).any(|pair| {
        matches!(pair[0], "error" | "status" | "code" | "http")
            && matches!(pair[1].parse::<u16>(), Ok(500..600))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_error_is_told_from_a_number_that_looks_like_one() {
        for (complaint, is_transient) in [
            ("API Error: 500 Oops.", true),
            ("curl: (22) The requested URL returned error: 502", true),
            (r#"{"error": {"code": 503}}"#, true),
            ("HTTP/1.1 504 Gateway Timeout", true),
            (r#"File "agent.py", line 503, in main"#, false),
            ("Error: the limit is 500 words", false),
            ("API Error: 400 Bad request", false),
        ] {
            let kind = AgentError::from_message(complaint).kind;
            assert_eq!(kind.is_transient(), is_transient, "{complaint}");
        }
    }
}
