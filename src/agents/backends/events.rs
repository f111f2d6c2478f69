//! Reads a stream of server-sent events into a completion.

use std::num::NonZeroUsize;

use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};

use super::completion::{Completion, StopReason};
use super::error::AgentError;
use super::http::{Reader, Response};
use super::http_errors::ErrorResponse;

/// The last event may repeat the whole reply.
const MOST_EVENT_BYTES: NonZeroUsize = NonZeroUsize::new(16 << 20).unwrap();

/// Adds one event of some API, or a whole answer that was not streamed, to a completion.
pub type TakeEvent = fn(&Value, &mut Completion);

pub struct EventReader {
    decoder: SseDecoder,
    /// How much of the body the decoder has had.
    decoded: usize,
    take: TakeEvent,
    has_events: bool,
    pub completion: Completion,
    pub error: Option<ErrorResponse>,
}

impl EventReader {
    pub fn new(take: TakeEvent) -> Self {
        Self {
            decoder: SseDecoder::with_limit(MOST_EVENT_BYTES),
            decoded: 0,
            take,
            has_events: false,
            completion: Completion::default(),
            error: None,
        }
    }

    /// The server took the request, so a model may have worked on it unseen.
    pub fn was_accepted(&self) -> bool {
        self.has_events || self.decoded > 0
    }

    /// Takes what is left once the response has ended. A server may ignore the request for a stream, and send one body.
    pub fn finish(&mut self, response: &Response) -> Result<(), AgentError> {
        if !response.is_success() {
            self.error = Some(ErrorResponse::of(response));
        } else if !self.has_events {
            match response.json() {
                Value::Array(events) => events.iter().for_each(|event| self.take_event(event)),
                body => self.take_event(&body),
            }
            let is_an_empty_stream = response.body.starts_with(b":") || response.body.is_empty();
            if self.completion.ending.is_none()
                && !self.completion.has_text()
                && !is_an_empty_stream
            {
                self.error
                    .get_or_insert_with(|| ErrorResponse::of(response));
            }
        }
        self.completion.check_size()
    }

    fn take_event(&mut self, event: &Value) {
        (self.take)(event, &mut self.completion);
        let places = [
            &event["error"],
            &event["response"]["error"],
            &event["choices"][0]["error"],
        ];
        let error = match places.into_iter().find(|error| !error.is_null()) {
            None if event["type"] == "error" => Some(event),
            error => error,
        };
        if let Some(error) = error {
            self.error = Some(ErrorResponse::of_event(error));
        }
    }

    fn take_data(&mut self, data: &str) -> Result<(), AgentError> {
        if data == "[DONE]" {
            // A gateway sends this also when the model behind it was cut off, so it vouches for no prose.
            if self.completion.ending.is_none() && self.completion.is_whole_json() {
                self.completion.ending = Some(StopReason::Finished);
            }
            self.completion.is_closed = true;
        } else if !data.is_empty() {
            // Passing over it could drop words from the middle of the reply.
            let event = serde_json::from_str(data)
                .map_err(|_| AgentError::broken_stream("one of its pieces was not JSON"))?;
            self.take_event(&event);
        }
        Ok(())
    }
}

impl Reader for EventReader {
    fn read(&mut self, body: &mut Vec<u8>) -> Result<bool, AgentError> {
        let mut unread = &body[self.decoded..];
        while let Some(event) = self.decoder.next(&mut unread) {
            match event {
                Ok(SseEvent::Message(message)) => {
                    self.has_events = true;
                    self.take_data(message.data.trim())?;
                }
                Ok(SseEvent::Retry(_)) => {}
                Err(_) => return Err(AgentError::other("one piece of the reply passed 16 MiB")),
            }
            self.completion.check_size()?;
            if self.error.is_some() || self.completion.is_closed {
                return Ok(false);
            }
        }
        if self.has_events {
            body.clear();
        }
        self.decoded = body.len();
        Ok(true)
    }

    fn new_text(&mut self) -> String {
        self.completion.take_new_text()
    }
}
