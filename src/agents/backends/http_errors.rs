//! What a server's error means, and what to do about it.
//!
//! Providers disagree on statuses: a lack of credit is a 400, a 402 or a 429. So the words decide first, and then the status.

use std::time::Duration;

use serde_json::Value;

use super::error::{AgentError, AgentErrorKind};
use super::http::{Response, Server};
use super::json::items;
use super::retry_after;

/// An error that no pause cures, as known by any of its `signs`.
struct Cause {
    signs: &'static [&'static str],
    kind: AgentErrorKind,
    meaning: &'static str,
    remedy: &'static str,
}

const NO_CREDIT: Cause = Cause {
    signs: &[
        "insufficient_quota",
        "credit balance is too low",
        "billing_error",
        "billing_not_active",
        "insufficient credits",
        "insufficient balance",
        "credits are depleted",
    ],
    kind: AgentErrorKind::Other,
    meaning: "the account has no credit",
    remedy: "add credit to the account",
};

const CAUSES: [Cause; 9] = [
    Cause {
        signs: &["or fewer max_tokens"],
        kind: AgentErrorKind::Other,
        meaning: "the account's credit does not cover the longest reply that was allowed",
        remedy: "add credit, or set a lower `max-tokens` for a named agent",
    },
    Cause {
        signs: &[
            "specified api usage limits",
            "billing_hard_limit",
            "budget_exceeded",
            "budget has been exceeded",
            "spend limit",
            "spend_limit",
            "spending cap",
            "key limit exceeded",
        ],
        kind: AgentErrorKind::Other,
        meaning: "the account or the key has reached its spending limit",
        remedy: "raise that limit, or wait until it is reset",
    },
    NO_CREDIT,
    Cause {
        signs: &["limit: 0,", "limit: 0\n"],
        kind: AgentErrorKind::Other,
        meaning: "the account's plan has no quota for this model",
        remedy: "turn on billing for the account, or choose another model",
    },
    Cause {
        signs: &["perday", "per day", "per-day"],
        kind: AgentErrorKind::Other,
        meaning: "the account's quota for the day is used up",
        remedy: "wait until it is reset, raise it, or choose another model",
    },
    Cause {
        signs: &[
            "unsupported_country",
            "location is not supported",
            "not available in your country",
        ],
        kind: AgentErrorKind::Other,
        meaning: "the provider does not serve this region",
        remedy: "give the seat to another provider's model",
    },
    Cause {
        signs: &[
            "content_filter",
            "content_policy_violation",
            "requires moderation",
            "was flagged",
        ],
        kind: AgentErrorKind::Refusal,
        meaning: "the provider's moderation refused the prompt",
        remedy: "reword the question, or give the seat to another model",
    },
    Cause {
        signs: &[
            "supported in v1/responses",
            "use the /v1/responses",
            "not a chat model",
        ],
        kind: AgentErrorKind::Other,
        meaning: "this model is not served at /chat/completions",
        remedy: "seat it as `openai:MODEL`, which uses /responses; a named agent's `base-url` sets the address",
    },
    Cause {
        signs: &["request too large for"],
        kind: AgentErrorKind::TooLong,
        meaning: "the prompt is larger than the account may send in a minute",
        remedy: "raise the account's limit on tokens per minute, or send less",
    },
];

const BAD_KEYS: [&str; 5] = [
    "api_key_invalid",
    "api key not valid",
    "api key expired",
    "invalid_api_key",
    "authentication_error",
];
const UNKNOWN_MODELS: [&str; 5] = [
    "model_not_found",
    "deploymentnotfound",
    "not a valid model",
    "invalid model name",
    "model not exist",
];
const EFFORTS: [&str; 3] = ["effort", "thinking_level", "thinking level"];
pub const OUTPUT_LIMITS: [&str; 6] = [
    "max_tokens",
    "max_new_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxoutputtokens",
    "output tokens",
];
/// In these fields a server quotes the request, whose diff or brief may hold any of the signs.
const ECHOES: [&str; 4] = ["input", "flagged_input", "body", "ctx"];

/// An answer that holds no reply.
pub struct ErrorResponse {
    /// The one in the body, if the headers had already said 200.
    pub status: u16,
    message: String,
    /// The message with every code and detail, in lower case.
    words: String,
    retry_after: Option<Duration>,
    location: Option<String>,
}

impl ErrorResponse {
    pub fn of(response: &Response) -> Self {
        let json = response.json();
        let body = match json.get(0).unwrap_or(&json) {
            Value::Null => &Value::from(String::from_utf8_lossy(&response.body)),
            body => body,
        };
        let error = Self::of_body(response.status, body);
        Self {
            retry_after: response.retry_after.or(error.retry_after),
            location: response.location.clone(),
            ..error
        }
    }

    /// For an error within a stream, or in a body that was sent as a success.
    pub fn of_event(error: &Value) -> Self {
        let mut found = Self::of_body(500, error);
        let code = error["code"]
            .as_u64()
            .or_else(|| error["code"].as_str()?.parse().ok());
        found.status = match code {
            Some(code @ 400..600) => code as u16,
            _ if found.says(&["rate_limit"]) => 429,
            _ if found.says(&["invalid_"]) => 400,
            _ => 500,
        };
        found
    }

    fn of_body(status: u16, body: &Value) -> Self {
        let error = body.get("error").unwrap_or(body);
        let mut message = message_in(body);
        // OpenRouter's own message only says that the provider behind it failed.
        if let Some(raw) = error["metadata"].get("raw") {
            let inner = raw.as_str().and_then(|raw| serde_json::from_str(raw).ok());
            message = format!("{message}: {}", message_in(inner.as_ref().unwrap_or(raw)));
        }
        let delay = items(&error["details"])
            .iter()
            .find_map(|detail| retry_after::span(detail["retryDelay"].as_str()?));
        Self {
            status,
            words: strings_in(body).join("\n").to_lowercase() + "\n",
            retry_after: delay.or_else(|| retry_after::in_words(&message)),
            location: None,
            message,
        }
    }

    /// `signs` are in lower case.
    pub fn says(&self, signs: &[&str]) -> bool {
        signs.iter().any(|sign| self.words.contains(sign))
    }

    /// The request was found wrong, and the server does not say in what way.
    pub fn is_unexplained(&self, server: &Server) -> bool {
        matches!(self.status, 400 | 422) && self.explained(server).is_none()
            // OpenRouter has no provider that takes one of them.
            || self.status == 404 && self.says(&["requested parameters"])
    }

    pub fn to_error(&self, server: &Server) -> AgentError {
        self.explained(server).unwrap_or_else(|| {
            let base = server.base;
            let remedy = match self.status {
                400 | 422 => {
                    "check the model's name and --effort, or choose another model".to_owned()
                }
                _ => format!("check that {base} is the address of the server's API"),
            };
            self.error(server, AgentErrorKind::Other, "")
                .with_remedy(remedy)
        })
    }

    /// `meaning` goes before the server's own words, unless it is empty.
    fn error(&self, server: &Server, kind: AgentErrorKind, meaning: &str) -> AgentError {
        let message = server.without_key(&self.message);
        let mut cause = format!("the server answered {}: {message}", self.status);
        if !meaning.is_empty() {
            cause = format!("{meaning}; {cause}");
        }
        AgentError {
            retry_after: self.retry_after,
            ..AgentError::new(kind, &cause)
        }
    }

    fn explained(&self, server: &Server) -> Option<AgentError> {
        use AgentErrorKind::{NotLoggedIn, Other, RateLimit, ServerError, TooLong};
        let error = |kind, meaning: &str| self.error(server, kind, meaning);
        let of_cause = |cause: &Cause| error(cause.kind, cause.meaning).with_remedy(cause.remedy);
        if let 300..=399 = self.status {
            let target = server.without_key(self.location.as_deref().unwrap_or("another address"));
            let cause = format!("the server redirects to {target}, which is not followed");
            let remedy = "if you trust that server, give the seat its address";
            return Some(AgentError::other(cause).with_remedy(remedy));
        }
        // A page that is no API's answer may hold any words.
        if self.status < 400 {
            return None;
        }
        if let Some(cause) = CAUSES.iter().find(|cause| self.says(cause.signs)) {
            return Some(of_cause(cause));
        }
        let (route, base) = (server.route, server.base);
        let lacks_key = self.status == 403 && route.key.is_none();
        let is_too_long = AgentError::from_message(&self.words).kind == TooLong;
        Some(match (self.status, &route.key_variable) {
            (402, _) => of_cause(&NO_CREDIT),
            (401 | 403, None) => error(Other, "")
                .with_remedy("a stand-in is sent no key; give that agent a seat of its own"),
            (status, Some(variable)) if status == 401 || lacks_key || self.says(&BAD_KEYS) => {
                let meaning = match route.key {
                    Some(_) => "the key was refused",
                    None => "the server wants a key",
                };
                error(NotLoggedIn, meaning)
                    .with_remedy(format!("set {variable} to a key for that server"))
            }
            (403, Some(variable)) => error(NotLoggedIn, "the key is not allowed to do this")
                .with_remedy(format!(
                    "give the key in {variable} access to this model, or set another key"
                )),
            (status, _) if status == 413 || is_too_long => error(TooLong, "the prompt is too long"),
            (status, _) if self.says(&UNKNOWN_MODELS) || status == 404 && self.says(&["model"]) => {
                error(Other, "the server does not know this model").with_remedy(format!(
                    "correct the model's name; {base}/models lists those that the key may use"
                ))
            }
            (429, _) => error(RateLimit, "the rate limit is reached")
                .with_remedy("wait a minute, or allow more tries with --retries and --retry-after"),
            // The model behind the gateway went on working.
            (504 | 524, _) => error(ServerError, "a gateway stopped waiting for the model")
                .with_remedy("lower --effort, or reach the provider without that gateway")
                .paid_for(),
            (408 | 500..600, _) => {
                error(ServerError, "").with_remedy("the fault is the server's, so try again later")
            }
            (400 | 422, _) if self.says(&EFFORTS) => {
                error(Other, "the model does not take this effort")
                    .with_remedy("choose another --effort, or give none")
            }
            (400 | 422, _) if self.says(&OUTPUT_LIMITS) => {
                error(Other, "the model does not take this output limit")
                    .with_remedy("set a lower `max-tokens` for a named agent")
            }
            _ => return None,
        })
    }
}

fn message_in(body: &Value) -> String {
    let places = [
        &body["error"]["message"],
        &body["error"],
        &body["message"],
        &body["detail"],
        body,
    ];
    match places.into_iter().find_map(Value::as_str) {
        Some(message) => message.to_owned(),
        None => strings_in(body).join(" "),
    }
}

fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(values) => values.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| !ECHOES.contains(&name.as_str()))
            .flat_map(|(_, field)| strings_in(field))
            .collect(),
        _ => Vec::new(),
    }
}
