//! JSON-RPC over a child's pipes, one request at a time and within the call's limits.

use std::collections::VecDeque;
use std::process::Command;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::notifications::{METHOD_NOT_FOUND, Notifications};
use crate::agents::backends::call::{Call, NewLines, TICK};
use crate::agents::backends::error::{AgentError, AgentErrorKind};
use crate::agents::backends::program;
use crate::agents::sandbox::confinement::tells_of_denial;
use crate::system::process::Child;

/// After this long with no message, the program was most likely started without its flag.
const LONG_SILENCE: Duration = Duration::from_secs(30);
const NAME_THE_FLAG: &str =
    "give the flag that makes it speak ACP, as in `acp:gemini --acp` or `acp:opencode acp`";
const AUTH_REQUIRED: i64 = -32000;
/// A saved login is found at once. One that takes longer waits for a person.
const LOGIN_PATIENCE: Duration = Duration::from_secs(10);

/// Dropping it ends the program, with all that it started.
pub struct Connection<'a> {
    call: &'a Call<'a>,
    /// Dropped before `input`: at the end of its input the program would exit, and its children could not be found.
    child: Child,
    input: Sender<Vec<u8>>,
    pub heard: Notifications,
    last_id: u64,
    unread: VecDeque<Value>,
    lines: NewLines,
    has_spoken: bool,
    started: Instant,
    ticked: Instant,
    is_warned: bool,
    logs_in_since: Option<Instant>,
}

/// The error that the program gave in place of an answer.
pub struct RpcError(Value);

impl<'a> Connection<'a> {
    pub fn start(call: &'a Call<'a>, command: &mut Command) -> Result<Self, AgentError> {
        let (child, input) = program::start(call, command, Child::converse)?;
        Ok(Self {
            call,
            child,
            input,
            heard: Notifications::default(),
            last_id: 0,
            unread: VecDeque::new(),
            lines: NewLines::default(),
            has_spoken: false,
            started: Instant::now(),
            ticked: Instant::now(),
            is_warned: false,
            logs_in_since: None,
        })
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, AgentError> {
        self.try_request(method, params)?
            .map_err(RpcError::into_error)
    }

    pub fn authenticate(&mut self, method_id: &Value) -> Result<(), AgentError> {
        self.logs_in_since = Some(Instant::now());
        let answer = self.try_request("authenticate", json!({"methodId": method_id}));
        self.logs_in_since = None;
        answer?.map(drop).map_err(RpcError::into_failed_login)
    }

    /// Handles whatever else the program sends until it answers. The outer error means that it never did.
    pub fn try_request(
        &mut self,
        method: &str,
        params: Value,
    ) -> Result<Result<Value, RpcError>, AgentError> {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        loop {
            let mut message = self.next_message()?;
            match (message["method"].as_str(), message.get("id")) {
                (Some(method), Some(id)) => {
                    let (field, answer) = self.heard.deny(method, &message["params"]);
                    self.send(json!({"id": id, field: answer}));
                }
                (Some(method), None) => self.heard.note(method, &message["params"]),
                // A program that could not read the request does not know its id.
                (None, Some(id)) if *id != self.last_id && !id.is_null() => {}
                _ if !message["error"].is_null() => {
                    return Ok(Err(RpcError(message["error"].take())));
                }
                (None, Some(id)) if !id.is_null() => {
                    let result = message.get_mut("result").map(Value::take);
                    let neither = || RpcError(json!({"message": "its answer has no result"}));
                    return Ok(result.ok_or_else(neither));
                }
                _ => {}
            }
        }
    }

    fn send(&self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        // A program that has gone is reported by its exit.
        let _ = self.input.send(format!("{message}\n").into_bytes());
    }

    fn next_message(&mut self) -> Result<Value, AgentError> {
        let call = self.call;
        loop {
            if let Some(message) = self.unread.pop_front() {
                return Ok(message);
            }
            if self.child.is_done() {
                self.child.end_descendants();
                let error = self.early_end();
                return Err(self.explained(error));
            }
            if (self.logs_in_since).is_some_and(|since| since.elapsed() >= LOGIN_PATIENCE) {
                let cause = "its login waits for a person";
                return Err(AgentError::new(AgentErrorKind::NotLoggedIn, cause));
            }
            if let Some(session) = self.heard.take_stuck() {
                self.send(json!({"method": "session/cancel", "params": {"sessionId": session}}));
            }
            if self.ticked.elapsed() >= TICK {
                let text = std::mem::take(&mut self.heard.unshown);
                (call.progress)(if call.streams { &text } else { "" })?;
                self.ticked = Instant::now();
            }
            if !self.has_spoken && !self.is_warned && self.started.elapsed() >= LONG_SILENCE {
                (call.notice)(&format!(
                    "{} has not answered yet; if it never does, {NAME_THE_FLAG}",
                    call.seat
                ));
                self.is_warned = true;
            }
            program::pump(call, &mut self.child, self.started)
                .map_err(|error| self.explained(error))?;
            self.read_lines();
        }
    }

    /// Programs also print banners and warnings on their output, so other lines are passed over.
    fn read_lines(&mut self) {
        for line in String::from_utf8_lossy(self.lines.take(&self.child.output.stdout)).lines() {
            if let Ok(message) = serde_json::from_str::<Value>(line.trim_start_matches('\u{feff}'))
                && message.get("jsonrpc").is_some()
            {
                self.has_spoken = true;
                self.unread.push_back(message);
            }
        }
    }

    fn early_end(&mut self) -> AgentError {
        // Nothing more is read from a program that has ended.
        let mut output = std::mem::take(&mut self.child.output);
        // Its messages may hold the start of a reply, which must not be read as the cause.
        if self.has_spoken {
            output.stdout.clear();
        }
        let error = AgentError::from_output(&output);
        AgentError {
            cause: format!("it ended before it had replied: {}", error.cause),
            ..error
        }
    }

    fn explained(&self, error: AgentError) -> AgentError {
        let is_unexplained = matches!(
            error.kind,
            AgentErrorKind::Other | AgentErrorKind::TooOld | AgentErrorKind::TimedOut
        ) && !tells_of_denial(&error.cause);
        if !self.has_spoken && is_unexplained {
            return error.with_remedy(NAME_THE_FLAG);
        }
        error
    }
}

impl RpcError {
    pub fn is_unknown_method(&self) -> bool {
        self.0["code"] == METHOD_NOT_FOUND
    }

    pub fn asks_for_login(&self) -> bool {
        self.0["code"] == AUTH_REQUIRED
    }

    /// Programs give a failed `authenticate` all kinds of code.
    fn into_failed_login(mut self) -> AgentError {
        if let Some(code) = self.0.get_mut("code") {
            *code = json!(AUTH_REQUIRED);
        }
        self.into_error()
    }

    pub fn into_error(self) -> AgentError {
        let (code, data) = (self.0["code"].as_i64(), &self.0["data"]);
        let mut cause = self.0["message"]
            .as_str()
            .unwrap_or("it gave an error")
            .to_owned();
        // Gemini gives its server's status as the code.
        if let Some(status @ 400..600) = code {
            cause += &format!(" (status {status})");
        }
        if !data.is_null() {
            cause += &format!(" {data}");
        }
        match code {
            Some(AUTH_REQUIRED) => AgentError::new(AgentErrorKind::NotLoggedIn, &cause),
            _ => AgentError::from_message(&cause),
        }
    }
}
