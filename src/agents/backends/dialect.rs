//! A streamed call in any of the HTTP APIs. What a server does not take is left out, and the call is made again.

use std::sync::Mutex;

use serde_json::Value;

use super::call::{AgentReply, Call};
use super::error::{AgentError, AgentErrorKind};
use super::events::{EventReader, TakeEvent};
use super::http::Server;
use super::http_errors::{ErrorResponse, OUTPUT_LIMITS};
use super::usage::Usage;
use crate::system::locked;

/// How one API spells a call and its reply.
pub struct ApiDialect {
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

impl ApiDialect {
    pub fn call(
        &self,
        call: &Call,
        model: &str,
        server: &Server,
        refused: &RefusedExtras,
    ) -> Result<AgentReply, AgentError> {
        let mut left_out = locked(&refused.0).clone();
        // Those that were left out on a guess, and did not turn out to be the cause.
        let (mut innocent, mut last_guess) = (Vec::new(), None);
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
            let blamed = suspects.blamed.into_iter().find(is_in_the_request);
            let guessed = suspects.guessed.into_iter().find(is_in_the_request);
            if let Some(extra) = blamed.or(guessed) {
                if extra == Extra::Schema {
                    let cause = result.err().map(|error| error.cause);
                    schema_notice = Some(cause.unwrap_or("the reply was empty".to_owned()));
                }
                if blamed.is_none() {
                    innocent.extend(last_guess.replace(extra));
                }
                left_out.push(extra);
                continue;
            }
            // Only a request that the server took shows that the right thing was left out.
            let was_taken = match &result {
                Ok(reply) => !reply.text.is_empty(),
                Err(error) => error.kind.is_transient(),
            };
            if was_taken {
                left_out.retain(|extra| !innocent.contains(extra));
                if let Some(cause) = schema_notice.filter(|_| left_out.contains(&Extra::Schema)) {
                    (call.notice)(&format!(
                        "{}'s server takes no schema, so it is asked in the prompt ({cause})",
                        call.seat
                    ));
                }
                *locked(&refused.0) = left_out;
            }
            return match result {
                Ok(reply) => Ok(AgentReply { usage, ..reply }),
                Err(error) => Err(error.with_usage(usage)),
            };
        }
    }

    /// Sends one request.
    fn attempt(
        &self,
        server: &Server,
        model: &str,
        body: &Value,
    ) -> (Result<AgentReply, AgentError>, Suspects) {
        let mut reader = EventReader::new(self.take);
        let ended = server
            .stream(&(self.path)(model), body, &mut reader)
            .and_then(|response| reader.finish(&response));
        let error = match (ended, &reader.error) {
            (Err(error), _) if reader.was_accepted() => error,
            (Err(error), _) => return (Err(error), Suspects::default()),
            (Ok(()), Some(answer)) if reader.completion.has_text() => answer.to_error(server),
            (Ok(()), Some(answer)) => {
                return (Err(answer.to_error(server)), Suspects::of(answer, server));
            }
            (Ok(()), None) => {
                let mut suspects = Suspects::default();
                // Given a schema, some servers put the whole answer among the reasoning, or send null.
                if reader.completion.is_blank() {
                    suspects.blamed.push(Extra::Schema);
                }
                let answer = reader
                    .completion
                    .into_answer(|text| server.without_key(text));
                return (answer, suspects);
            }
        };
        let usage = Usage {
            model: None,
            ..reader.completion.usage
        };
        (Err(error.with_usage(usage).paid_for()), Suspects::default())
    }
}

/// The extras that may have spoilt a request, the likeliest first.
#[derive(Default)]
struct Suspects {
    blamed: Vec<Extra>,
    /// A refused request costs nothing, so where the server gives no cause, each may be tried in turn.
    guessed: Vec<Extra>,
}

impl Suspects {
    fn of(answer: &ErrorResponse, server: &Server) -> Self {
        let mut suspects = Self::default();
        if matches!(answer.status, 400 | 422 | 500 | 501) {
            let is_named = |extra: &Extra| answer.says(extra.signs());
            suspects
                .blamed
                .extend(Extra::ALL.into_iter().filter(is_named));
        }
        // Many servers add the output limit to the prompt's length.
        if answer.to_error(server).kind == AgentErrorKind::TooLong {
            suspects.blamed.push(Extra::DefaultLimit);
        }
        if answer.is_unexplained(server) {
            let all = Extra::ALL.into_iter().rev();
            suspects
                .guessed
                .extend(all.filter(|extra| *extra != Extra::OldLimitName));
        }
        suspects
    }
}
