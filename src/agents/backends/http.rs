//! One request to a model's server: bounded in time and size, and with the seat's key going nowhere else.

use std::io::{ErrorKind, Read};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::Error;
use ureq::http::{self, Uri};

use super::call::{Call, NewLines, TICK};
use super::error::{AgentError, AgentErrorKind};
use super::retry_after;
use crate::agents::sandbox::credentials::key_variable;

const MOST_BYTES: usize = 32 << 20;

/// A server, for the length of one call.
pub struct Server<'a> {
    call: &'a Call<'a>,
    base: &'a str,
    started: Instant,
}

#[derive(Default)]
pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
    retry_after: Option<Duration>,
    location: Option<String>,
}

enum Event {
    Head(Response),
    Bytes(Vec<u8>),
    Ended(Result<(), Error>),
}

impl Response {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Null if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

/// Whether `url` is a web address with nothing in it that could be a secret: no user, query or fragment.
pub fn is_base_url(url: &str) -> bool {
    let Ok(uri) = url.parse::<Uri>() else {
        return false;
    };
    let Some(authority) = uri.authority() else {
        return false;
    };
    // A port that is no number would be taken for the usual one, and a user's name makes the two differ too.
    let plain = match authority.port_u16() {
        Some(port) => format!("{}:{port}", authority.host()),
        None => authority.host().to_owned(),
    };
    matches!(uri.scheme_str(), Some("http" | "https"))
        && !authority.host().is_empty()
        && authority.as_str() == plain
        && !url.contains(['?', '#'])
}

impl<'a> Server<'a> {
    /// The call's time starts now, and is shared by all requests.
    pub fn new(call: &'a Call<'a>, base: &'a str) -> Self {
        Self {
            call,
            base,
            started: Instant::now(),
        }
    }

    /// Another base on the same server, within the same time.
    pub fn at(&self, base: &'a str) -> Self {
        Self { base, ..*self }
    }

    pub fn get(&self, path: &str) -> Result<Response, AgentError> {
        let request = http::Request::get(format!("{}{path}", self.base));
        self.send(request, String::new(), |_| None)
    }

    /// `partial` finds the text to show in one line of the response.
    pub fn post(
        &self,
        path: &str,
        body: &Value,
        partial: fn(&str) -> Option<String>,
    ) -> Result<Response, AgentError> {
        let request = http::Request::post(format!("{}{path}", self.base))
            .header("Content-Type", "application/json");
        self.send(request, body.to_string(), partial)
    }

    fn send(
        &self,
        mut request: http::request::Builder,
        body: String,
        partial: fn(&str) -> Option<String>,
    ) -> Result<Response, AgentError> {
        if let Some(key) = self.call.key() {
            request = request.header("Authorization", key.bearer());
        }
        let request = request
            .body(body)
            .map_err(|error| self.unreached(&error.into()))?;
        // The call keeps its own time. This only ends the thread of a call that was given up.
        let patience =
            self.call.timeout.min(Duration::from_secs(u32::MAX.into())) + Duration::from_secs(1);
        let client =
            crate::system::http::client(self.base, self.call.access.proxy.as_ref(), patience);
        let (sender, events) = mpsc::sync_channel(64);
        // The request blocks, and the user must be able to end the call meanwhile.
        thread::spawn(move || sender.send(Event::Ended(exchange(&client, request, &sender))));

        let mut response = Response::default();
        let (mut lines, mut ticked) = (NewLines::default(), Instant::now());
        loop {
            self.call.check_time(self.started)?;
            match events.recv_timeout(TICK) {
                Ok(Event::Head(head)) => response = head,
                Ok(Event::Bytes(bytes)) => response.body.extend(bytes),
                Ok(Event::Ended(Ok(()))) => return Ok(response),
                Ok(Event::Ended(Err(error))) => return Err(self.unreached(&error)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(AgentError::other("the request failed"));
                }
            }
            if response.body.len() > MOST_BYTES {
                return Err(AgentError::other(
                    "the server's answer reached the limit of 32 MiB",
                ));
            }
            if ticked.elapsed() >= TICK {
                self.call.show(lines.take(&response.body), partial)?;
                ticked = Instant::now();
            }
        }
    }

    fn unreached(&self, error: &Error) -> AgentError {
        let base = self.base;
        let said = self.without_key(&error.to_string());
        let dropped = [
            ErrorKind::UnexpectedEof,
            ErrorKind::ConnectionReset,
            ErrorKind::BrokenPipe,
        ];
        let insecure = || {
            let remedy = "check that it speaks https, and that this system trusts its certificate";
            AgentError::other(format!("there is no secure connection to {base} ({said})"))
                .with_remedy(remedy)
        };
        match error {
            Error::Io(error) if dropped.contains(&error.kind()) => {
                let cause = format!("{base} dropped the connection ({said})");
                AgentError::new(AgentErrorKind::ServerError, &cause)
            }
            Error::Io(error) if error.kind() == ErrorKind::InvalidData => insecure(),
            Error::Rustls(_) | Error::Tls(_) => insecure(),
            Error::ConnectProxyFailed(_) => {
                AgentError::other(format!("the proxy did not connect to {base} ({said})"))
                    .with_remedy("check HTTPS_PROXY, or name the server in NO_PROXY")
            }
            Error::Io(_) | Error::HostNotFound | Error::ConnectionFailed | Error::Timeout(_) => {
                let cause = format!("no server answers at {base} ({said})");
                AgentError::new(AgentErrorKind::NotInstalled, &cause)
            }
            _ => AgentError::other(format!("the request to {base} failed ({said})")),
        }
    }

    /// Servers echo the key in their errors. This comes before any text is shortened, which could leave half a key.
    pub fn without_key(&self, message: &str) -> String {
        self.call
            .key()
            .map_or_else(|| message.to_owned(), |key| key.hide(message))
    }

    /// The server's own words on what went wrong.
    fn complaint(&self, response: &Response) -> String {
        let json = response.json();
        let body = json.get(0).unwrap_or(&json);
        let places = [
            &body["error"]["message"],
            &body["error"],
            &body["message"],
            &body["detail"],
        ];
        let message = match places.into_iter().find_map(Value::as_str) {
            Some(message) => message.to_owned(),
            None if json.is_null() => String::from_utf8_lossy(&response.body).into_owned(),
            // Written again, so that no escape of the server's own disguises the key.
            None => json.to_string(),
        };
        self.without_key(&message)
    }

    /// Sorts a response that holds no reply.
    pub fn fault(&self, response: &Response) -> AgentError {
        let complaint = self.complaint(response);
        let error = &response.json()["error"];
        // Some gateways answer 200, and give the real status in the body.
        let status = match error["code"].as_u64() {
            Some(code @ 400..600) if response.is_success() => code,
            _ => response.status.into(),
        };
        let fault = |kind| AgentError {
            retry_after: response
                .retry_after
                .or_else(|| retry_after::in_words(&complaint)),
            ..AgentError::new(kind, &format!("the server answered {status}: {complaint}"))
        };
        let is_too_long = error["code"] == "context_length_exceeded"
            || AgentError::from_message(&complaint).kind == AgentErrorKind::TooLong;
        match status {
            300..=399 => {
                let target =
                    self.without_key(response.location.as_deref().unwrap_or("another address"));
                AgentError::other(format!(
                    "the server redirects to {target}, which is not followed"
                ))
                .with_remedy("if you trust that server, give the seat its address")
            }
            401 | 403 if self.call.is_stand_in => fault(AgentErrorKind::Other)
                .with_remedy("a stand-in is sent no key; give that agent a seat of its own"),
            401 | 403 => fault(AgentErrorKind::NotLoggedIn).with_remedy(format!(
                "set {} to a key for that server",
                key_variable(self.call.seat)
            )),
            _ if status == 413 || is_too_long => fault(AgentErrorKind::TooLong),
            // No pause brings spent credit back.
            _ if status == 402 || error["code"] == "insufficient_quota" => {
                fault(AgentErrorKind::Other).with_remedy("add credit to the account")
            }
            _ if error["code"] == "content_filter" => fault(AgentErrorKind::Refusal),
            429 => fault(AgentErrorKind::RateLimit),
            408 | 500..600 => fault(AgentErrorKind::ServerError),
            _ => fault(AgentErrorKind::Other),
        }
    }
}

/// Stops as soon as nobody listens, which closes the connection and so tells the server to stop too.
fn exchange(
    client: &ureq::Agent,
    request: http::Request<String>,
    sender: &SyncSender<Event>,
) -> Result<(), Error> {
    let response = if request.body().is_empty() {
        client.run(request.map(drop))?
    } else {
        client.run(request)?
    };
    let header = |name: &str| response.headers().get(name)?.to_str().ok();
    let mut event = Event::Head(Response {
        status: response.status().as_u16(),
        body: Vec::new(),
        retry_after: header("retry-after")
            .and_then(|value| retry_after::in_header(value, chrono::Utc::now())),
        location: header("location").map(str::to_owned),
    });
    let mut reader = response.into_body().into_reader();
    let mut buffer = [0; 16 << 10];
    while sender.send(event).is_ok() {
        match reader.read(&mut buffer)? {
            0 => break,
            length => event = Event::Bytes(buffer[..length].to_vec()),
        }
    }
    Ok(())
}
