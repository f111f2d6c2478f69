//! What the forges' REST APIs have in common: a request and its reply, paging, and rate limits.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};

use crate::config::Config;
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::protocol::frozen::text::{cut, printable_line};

const ADD_A_COMMENT: &str = "add a comment";
const TRIES: u32 = 4;
/// A limit that lasts longer is reported, and not waited out.
const LONGEST_PAUSE: Duration = Duration::from_secs(90);

pub struct RestReply {
    pub status: u16,
    /// With their names in lower case.
    pub headers: Vec<(String, String)>,
    pub json: Value,
}

impl RestReply {
    fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(known, _)| known == name);
        found.map(|(_, value)| value.as_str())
    }

    /// How long to wait, if this says that there were too many requests.
    fn pause(&self) -> Option<Duration> {
        let number = |name| self.header(name)?.parse::<i64>().ok();
        let until_reset =
            || Some(number("x-ratelimit-reset")? - chrono::Utc::now().timestamp() + 1);
        let seconds = match self.status {
            403 | 429 if number("retry-after").is_some() => number("retry-after"),
            403 | 429 if number("x-ratelimit-remaining") == Some(0) => until_reset(),
            // GitHub asks for a minute where it names no time.
            429 => Some(60),
            403 if self.message().contains("secondary rate limit") => Some(60),
            _ => None,
        };
        seconds.map(|seconds| Duration::from_secs(seconds.max(0) as u64))
    }

    fn message(&self) -> String {
        let message = [&self.json["message"], &self.json["error"]]
            .into_iter()
            .find(|said| !said.is_null());
        let words = message.map(|said| {
            said.as_str()
                .map_or_else(|| said.to_string(), str::to_owned)
        });
        cut(&printable_line(&words.unwrap_or_default()), 300)
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

/// One forge's API. Paths have no `/` at their start.
pub trait Rest {
    fn name(&self) -> &'static str;

    /// What to do when the forge does not know who is asking.
    fn how_to_log_in(&self) -> String;

    /// Sends one request. The error is why no reply came, in words.
    fn send(
        &self,
        config: &Config,
        method: &str,
        path: &str,
        body: Option<&Value>,
    ) -> Result<RestReply, String>;

    /// The reply, whatever its status, once no rate limit is in the way.
    fn ask(
        &self,
        config: &Config,
        method: &str,
        path: &str,
        body: Option<&Value>,
    ) -> Result<RestReply> {
        let name = self.name();
        for tried in 1.. {
            let reply = self.send(config, method, path, body).map_err(|cause| {
                failure(format!(
                    "{name} could not be asked: {}",
                    printable_line(&cause)
                ))
                .hint(self.how_to_log_in())
            })?;
            let Some(pause) = reply.pause() else {
                return Ok(reply);
            };
            let seconds = pause.as_secs();
            if pause > LONGEST_PAUSE || tried == TRIES {
                return Err(failure(format!(
                    "{name} has had too many requests, and takes more in {seconds} s"
                ))
                .hint("run the same command again then"));
            }
            config.notices.tell(format!(
                "{name} has had too many requests, and is asked again in {seconds} s"
            ));
            std::thread::sleep(pause);
        }
        unreachable!("the last try returns")
    }

    /// The JSON of a reply that succeeded. `what` completes "could not", such as "add a comment".
    fn accepted(&self, reply: RestReply, what: &str) -> Result<Value> {
        if reply.is_success() {
            return Ok(reply.json);
        }
        let error = failure(format!(
            "could not {what}: {} said {} {}",
            self.name(),
            reply.status,
            reply.message()
        ));
        Err(match reply.status {
            401 => error.hint(self.how_to_log_in()),
            403 => error.hint(
                "the token needs the right to read this project and to write to its pull requests",
            ),
            404 => error.hint(format!(
                "check the number; for a private project, {}",
                self.how_to_log_in()
            )),
            _ => error,
        })
    }

    fn call(
        &self,
        config: &Config,
        method: &str,
        path: &str,
        body: Option<&Value>,
        what: &str,
    ) -> Result<Value> {
        self.accepted(self.ask(config, method, path, body)?, what)
    }

    fn post_comment(&self, config: &Config, path: &str, words: &str) -> Result<()> {
        let comment = json!({"body": words});
        self.call(config, "POST", path, Some(&comment), ADD_A_COMMENT)
            .map(drop)
    }

    fn rewrite_comment(
        &self,
        config: &Config,
        method: &str,
        path: &str,
        words: &str,
    ) -> Result<()> {
        let comment = json!({"body": words});
        self.call(config, method, path, Some(&comment), "edit a comment")
            .map(drop)
    }

    /// False if the reply has the status `rejected`, with which this forge refuses a line.
    fn post_at_line(
        &self,
        config: &Config,
        path: &str,
        comment: &Value,
        rejected: u16,
    ) -> Result<bool> {
        match self.ask(config, "POST", path, Some(comment))? {
            reply if reply.status == rejected => Ok(false),
            reply => self.accepted(reply, ADD_A_COMMENT).map(|_| true),
        }
    }

    /// Every page of a list whose members have an `id`.
    fn list(&self, config: &Config, path: &str, what: &str) -> Result<Vec<Value>> {
        let (mut all, mut known) = (Vec::new(), HashSet::new());
        for page in 1.. {
            let listed = self.call(
                config,
                "GET",
                &format!("{path}?per_page=100&page={page}"),
                None,
                what,
            )?;
            let before = all.len();
            let members = listed.as_array().into_iter().flatten();
            all.extend(
                members
                    .filter(|member| known.insert(member["id"].as_u64()))
                    .cloned(),
            );
            // A server picks the size of its pages, and Gitea gives some lists whole on every page.
            if all.len() == before {
                break;
            }
        }
        Ok(all)
    }
}

pub fn failure(message: String) -> Error {
    Error::new(ErrorCategory::Remote, Code::Forge, message)
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
