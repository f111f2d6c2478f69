//! One request to a model's server: bounded in time and size, and with the seat's key going nowhere else.

use std::io::{ErrorKind, Read};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::Error;
use ureq::http::{self, Uri};

use super::call::{Call, Route, TICK};
use super::error::{AgentError, AgentErrorKind};
use super::retry_after;
use crate::error;

/// Of a body that is kept whole. A stream is let go as it is read.
const MOST_KEPT_BYTES: usize = 32 << 20;
/// A stream wraps each token in some hundred bytes.
const MOST_STREAMED_BYTES: usize = 256 << 20;
/// A server that sends signs of life, and never ends, gets this many times the limit on silence.
const SILENCES_IN_A_CALL: u32 = 10;
const LOOK_UP_PATIENCE: Duration = Duration::from_secs(15);

/// How an API wants its key.
#[derive(Clone, Copy)]
pub struct Headers {
    /// The header that takes the bare key. With none it goes as `Authorization: Bearer`.
    pub key: Option<&'static str>,
    pub others: &'static [(&'static str, &'static str)],
}

impl Headers {
    pub const BEARER: Self = Self {
        key: None,
        others: &[],
    };
}

/// A server, for the length of one call.
#[derive(Clone, Copy)]
pub struct Server<'a> {
    pub base: &'a str,
    pub route: &'a Route<'a>,
    headers: Headers,
    longest_silence: Duration,
    progress: &'a dyn Fn(&str) -> Result<(), AgentError>,
    started: Instant,
}

#[derive(Default)]
pub struct Response {
    pub status: u16,
    /// What no [`Reader`] has taken.
    pub body: Vec<u8>,
    pub retry_after: Option<Duration>,
    pub location: Option<String>,
    /// The `Server` header.
    pub software: Option<String>,
}

/// Follows the body of a successful response while it arrives.
pub trait Reader {
    /// `body` has grown, and may be emptied. Returns whether the rest of it is needed.
    fn read(&mut self, body: &mut Vec<u8>) -> Result<bool, AgentError>;
    /// The model's text since this was last called.
    fn new_text(&mut self) -> String;
}

/// Leaves the body in the response.
struct KeepWhole;

impl Reader for KeepWhole {
    fn read(&mut self, _: &mut Vec<u8>) -> Result<bool, AgentError> {
        Ok(true)
    }

    fn new_text(&mut self) -> String {
        String::new()
    }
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

/// `setting` is where the address was given. The address is not repeated, since what is wrong with it may be a password.
pub fn check_base_url(setting: &str, url: &str) -> error::Result<()> {
    if is_base_url(url) {
        return Ok(());
    }
    let refusal = error::Error::usage(format!(
        "`{setting}` needs an http or https address, with no user, password or query"
    ));
    Err(refusal.hint(if url.contains("api-version=") {
        "for Azure, use https://RESOURCE.openai.azure.com/openai/v1, which needs no api-version, and name the deployment as the model"
    } else {
        "write it as `https://HOST/v1`; a key goes in a variable"
    }))
}

impl<'a> Server<'a> {
    /// The call's time starts now, and is shared by all requests.
    pub fn for_call(call: &'a Call<'a>, base: &'a str, headers: Headers) -> Self {
        Self {
            longest_silence: call.timeout,
            progress: call.progress,
            ..Self::for_look_up(&call.route, base, headers)
        }
    }

    /// For a question that no model has to answer.
    pub fn for_look_up(route: &'a Route<'a>, base: &'a str, headers: Headers) -> Self {
        Self {
            base,
            route,
            headers,
            longest_silence: LOOK_UP_PATIENCE,
            progress: &|_| Ok(()),
            started: Instant::now(),
        }
    }

    /// Another base on the same server, within the same time.
    pub fn at(&self, base: &'a str) -> Self {
        Self { base, ..*self }
    }

    pub fn get(&self, path: &str) -> Result<Response, AgentError> {
        let request = http::Request::get(format!("{}{path}", self.base));
        self.send(request, String::new(), &mut KeepWhole)
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Response, AgentError> {
        self.stream(path, body, &mut KeepWhole)
    }

    pub fn stream(
        &self,
        path: &str,
        body: &Value,
        reader: &mut dyn Reader,
    ) -> Result<Response, AgentError> {
        let request = http::Request::post(format!("{}{path}", self.base))
            .header("Content-Type", "application/json");
        self.send(request, body.to_string(), reader)
    }

    fn send(
        &self,
        mut request: http::request::Builder,
        body: String,
        reader: &mut dyn Reader,
    ) -> Result<Response, AgentError> {
        if let Some(key) = self.route.key {
            request = match self.headers.key {
                Some(name) => request.header(name, key.exposed()),
                None => request.header("Authorization", format!("Bearer {}", key.exposed())),
            };
        }
        for (name, value) in self.headers.others {
            request = request.header(*name, *value);
        }
        let request = request
            .body(body)
            .map_err(|error| self.unreached(&error.into()))?;
        // The call keeps its own time. This only ends the thread of a call that was given up.
        let patience = self
            .longest_call()
            .min(Duration::from_secs(u32::MAX.into()))
            + Duration::from_secs(1);
        let proxy = self.route.credentials.proxy.as_ref();
        let client = crate::system::http::client(self.base, proxy, patience);
        let (sender, events) = mpsc::sync_channel(64);
        // The request blocks, and the user must be able to end the call meanwhile.
        thread::spawn(move || sender.send(Event::Ended(exchange(&client, request, &sender))));

        let (mut response, mut received) = (Response::default(), 0);
        let (mut heard, mut ticked) = (Instant::now(), Instant::now());
        loop {
            let event = match events.recv_timeout(TICK) {
                Ok(event) => Some(event),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(AgentError::other("the request failed"));
                }
            };
            if event.is_some() {
                heard = Instant::now();
            }
            match event {
                Some(Event::Head(head)) => response = head,
                Some(Event::Bytes(bytes)) => {
                    received += bytes.len();
                    response.body.extend(bytes);
                    if response.is_success() && !reader.read(&mut response.body)? {
                        return Ok(response);
                    }
                }
                Some(Event::Ended(Ok(()))) => return Ok(response),
                Some(Event::Ended(Err(error))) if response.is_success() => {
                    let how = format!("the connection was lost ({error})");
                    return Err(AgentError::broken_stream(&self.without_key(&how)));
                }
                Some(Event::Ended(Err(error))) => return Err(self.unreached(&error)),
                None => {}
            }
            check_size(response.body.len(), received)?;
            self.check_time(heard, received)?;
            if ticked.elapsed() >= TICK {
                (self.progress)(&self.without_key(&reader.new_text()))?;
                ticked = Instant::now();
            }
        }
    }

    fn longest_call(&self) -> Duration {
        self.longest_silence * SILENCES_IN_A_CALL
    }

    fn check_time(&self, heard: Instant, received: usize) -> Result<(), AgentError> {
        let silence = self.longest_silence.as_secs_f64();
        let cause = if self.started.elapsed() >= self.longest_call() {
            let longest = self.longest_call().as_secs_f64();
            format!("the reply did not end within {longest} s")
        } else if heard.elapsed() < self.longest_silence {
            return Ok(());
        } else if received == 0 {
            format!("no reply within {silence} s")
        } else {
            format!("the server fell silent for {silence} s, before the end of its reply")
        };
        Err(AgentError::new(AgentErrorKind::TimedOut, &cause))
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
        let proxy = self.route.credentials.proxy.as_ref();
        let proxy_failed = || {
            AgentError::other(format!("the proxy did not connect to {base} ({said})"))
                .with_remedy("check ALL_PROXY and HTTPS_PROXY, or name the server in NO_PROXY")
        };
        match error {
            Error::Io(error) if dropped.contains(&error.kind()) => {
                let cause = format!("{base} dropped the connection ({said})");
                AgentError::new(AgentErrorKind::ServerError, &cause)
            }
            Error::Io(error) if error.kind() == ErrorKind::InvalidData => insecure(),
            Error::Rustls(_) | Error::Tls(_) => insecure(),
            _ if crate::system::http::goes_through(proxy, base) => proxy_failed(),
            Error::Io(_) | Error::HostNotFound | Error::ConnectionFailed | Error::Timeout(_) => {
                let cause = format!("no server answers at {base} ({said})");
                AgentError::new(AgentErrorKind::NotInstalled, &cause)
            }
            _ => AgentError::other(format!("the request to {base} failed ({said})")),
        }
    }

    /// Servers echo the key in their errors. This comes before any text is shortened, which could leave half a key.
    pub fn without_key(&self, message: &str) -> String {
        self.route
            .key
            .map_or_else(|| message.to_owned(), |key| key.hide(message))
    }
}

fn check_size(kept: usize, received: usize) -> Result<(), AgentError> {
    for (size, most) in [(kept, MOST_KEPT_BYTES), (received, MOST_STREAMED_BYTES)] {
        if size > most {
            return Err(AgentError::other(format!(
                "the server's answer reached the limit of {} MiB",
                most >> 20
            )));
        }
    }
    Ok(())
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
        software: header("server").map(str::to_owned),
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
