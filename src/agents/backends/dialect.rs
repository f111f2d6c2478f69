//! A streamed call in any of the HTTP APIs. What a server does not take is left out, and the call is made again.

use std::sync::Mutex;

use serde_json::Value;

use super::call::{AgentReply, Call};
use super::error::AgentError;
use super::events::{EventReader, TakeEvent};
use super::http::Server;
use super::http_errors::{ErrorResponse, OUTPUT_LIMITS};
use super::usage::Usage;
use crate::system::locked;

/// How one API spells a call and its reply.
pub struct Dialect {
    /// From the model's name to the address, below the server's base.
    pub path: fn(&str) -> String,
    pub request: fn(&Request) -> Value,
    pub take: TakeEvent,
}

/// A part of a request that the user did not ask for, and that a call can do without.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extra {
    /// The name `max_tokens`, which every server knows but OpenAI's newer models.
    OldLimitName,
    /// Our own output limit, where the user has set none.
    DefaultLimit,
    CacheKey,
    CacheMarks,
    TokenCounts,
    /// The model's reasoning as it goes, without which a slow call looks dead to a gateway.
    Reasoning,
    Schema,
}

impl Extra {
    const ALL: [Self; 7] = [
        Self::OldLimitName,
        Self::DefaultLimit,
        Self::CacheKey,
        Self::CacheMarks,
        Self::TokenCounts,
        Self::Reasoning,
        Self::Schema,
    ];

    /// The words by which an error blames it.
    fn signs(self) -> &'static [&'static str] {
        match self {
            Self::OldLimitName => &["'max_completion_tokens' instead"],
            Self::DefaultLimit => &OUTPUT_LIMITS,
            Self::CacheKey => &["prompt_cache_key"],
            Self::CacheMarks => &["cache_control", "prompt_cache", "prompt caching"],
            Self::TokenCounts => &["stream_options", "include_usage"],
            Self::Reasoning => &[
                "reasoning.summary",
                "reasoning summar",
                "'reasoning'",
                "include_thoughts",
                "thinking is not",
            ],
            Self::Schema => &[
                "response_format",
                "response format",
                "output_config.format",
                "output format",
                "text.format",
                "schema",
                "structured output",
                "json mode",
                "grammar",
            ],
        }
    }
}

/// What a dialect makes its request of.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub call: &'a Call<'a>,
    pub model: &'a str,
    left_out: &'a [Extra],
}

/// A piece of the prompt. The pieces of one prompt, joined, are that prompt.
pub struct PromptPart {
    pub text: String,
    /// The seat's next prompt will begin with everything up to its end.
    pub is_stable: bool,
}

impl Request<'_> {
    pub fn has(&self, extra: Extra) -> bool {
        !self.left_out.contains(&extra)
    }

    pub fn schema(&self) -> Option<&Value> {
        self.call.schema.filter(|_| self.has(Extra::Schema))
    }

    /// The user's limit, or else `default` unless the server has refused that.
    pub fn output_limit(&self, default: u64) -> Option<u64> {
        let default = Some(default).filter(|_| self.has(Extra::DefaultLimit));
        self.call.max_tokens.or(default)
    }

    pub fn prompt(&self) -> String {
        match self.call.schema {
            Some(schema) if !self.has(Extra::Schema) => format!(
                "{}\n\nReply with only one JSON object, which fits this JSON Schema:\n{schema}",
                self.call.prompt
            ),
            _ => self.call.prompt.to_owned(),
        }
    }

    /// For a cache that is read only up to the end of some part.
    pub fn prompt_in_parts(&self) -> Vec<PromptPart> {
        let (prompt, mut start) = (self.prompt(), 0);
        let ends = self.call.stable_ends.iter().copied().chain([prompt.len()]);
        ends.map(|end| PromptPart {
            text: prompt[std::mem::replace(&mut start, end)..end].to_owned(),
            is_stable: end < prompt.len(),
        })
        .collect()
    }
}

/// The extras that one server has turned out not to take.
#[derive(Default)]
pub struct RefusedExtras(Mutex<Vec<Extra>>);

impl Dialect {
    pub fn call(
        &self,
        call: &Call,
        model: &str,
        server: &Server,
        refused: &RefusedExtras,
    ) -> Result<AgentReply, AgentError> {
        let mut left_out = locked(&refused.0).clone();
        let (mut usage, mut schema_notice) = (Usage::default(), None);
        let body_without = |left_out: &[Extra]| {
            (self.request)(&Request {
                call,
                model,
                left_out,
            })
        };
        loop {
            let body = body_without(&left_out);
            let (result, suspects) = self.attempt(server, model, &body);
            usage.add(
                result
                    .as_ref()
                    .map_or_else(|error| &*error.usage, |reply| &reply.usage),
            );
            let is_in_the_request =
                |extra: &Extra| body_without(&[&left_out[..], &[*extra]].concat()) != body;
            match (suspects.into_iter().find(is_in_the_request), result) {
                (Some(extra), result) => {
                    if extra == Extra::Schema {
                        let cause = result.err().map(|error| error.cause);
                        schema_notice = Some(cause.unwrap_or("the reply was empty".to_owned()));
                    }
                    left_out.push(extra);
                }
                (None, Err(error)) => return Err(error.with_usage(usage)),
                (None, Ok(reply)) => {
                    // Only a reply shows that the right thing was blamed.
                    if !reply.text.is_empty() {
                        *locked(&refused.0) = left_out;
                        if let Some(cause) = schema_notice {
                            (call.notice)(&format!(
                                "{}'s server takes no schema, so it is asked in the prompt ({cause})",
                                call.seat
                            ));
                        }
                    }
                    return Ok(AgentReply { usage, ..reply });
                }
            }
        }
    }

    /// One request. With its result come the extras that may have spoilt it, the likeliest first.
    fn attempt(
        &self,
        server: &Server,
        model: &str,
        body: &Value,
    ) -> (Result<AgentReply, AgentError>, Vec<Extra>) {
        let mut reader = EventReader::new(self.take);
        let ended = server
            .stream(&(self.path)(model), body, &mut reader)
            .and_then(|response| reader.finish(&response));
        let (error, suspects) = match (ended, &reader.error) {
            (Err(error), _) => (error, Vec::new()),
            (Ok(()), Some(answer)) if reader.has_begun() => (answer.to_error(server), Vec::new()),
            (Ok(()), Some(answer)) => (answer.to_error(server), suspects(answer, server)),
            (Ok(()), None) => {
                // Given a schema, some servers put the whole answer among the reasoning, or send null.
                let suspects =
                    Vec::from_iter(reader.completion.is_blank().then_some(Extra::Schema));
                let answer = reader
                    .completion
                    .into_answer(|text| server.without_key(text));
                return (answer, suspects);
            }
        };
        if !reader.has_begun() {
            return (Err(error), suspects);
        }
        let usage = Usage {
            model: None,
            calls: 1,
            ..reader.completion.usage
        };
        (Err(error.with_usage(usage)), suspects)
    }
}

fn suspects(answer: &ErrorResponse, server: &Server) -> Vec<Extra> {
    if !matches!(answer.status, 400 | 402 | 413 | 422 | 500 | 501) {
        return Vec::new();
    }
    let mut suspects: Vec<Extra> = Extra::ALL
        .into_iter()
        .filter(|extra| answer.says(extra.signs()))
        .collect();
    // A refused request costs nothing, so each extra may be tried in turn.
    if answer.is_unexplained(server) {
        suspects.extend(Extra::ALL.into_iter().skip(1).rev());
    }
    suspects
}
