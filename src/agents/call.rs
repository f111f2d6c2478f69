//! One call of an agent: what goes in, what comes back, and how it can fail.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::seat::{Reach, Seat};
use crate::protocol::{markdown, secrets, text};
use crate::system::process::{Child, Output};

const TICK: Duration = Duration::from_millis(100);

pub struct Call<'a> {
    pub seat: &'a Seat,
    pub reach: &'a Reach,
    pub prompt: &'a str,
    pub session: Option<&'a str>,
    /// Where the agent starts.
    pub dir: &'a Path,
    pub timeout: Duration,
    /// Someone is watching, so partial text is worth asking for.
    pub streams: bool,
    /// Hears any new text, ten times a second. A fault from it ends the call.
    pub progress: &'a dyn Fn(&str) -> Result<(), Fault>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub model: Option<String>,
    pub tokens_in: Option<u64>,
    pub tokens_out: Option<u64>,
    pub cost: Option<f64>,
    /// The tools that the agent tried and was refused.
    pub denied: Vec<String>,
}

impl Usage {
    pub fn add(&mut self, more: &Usage) {
        let sum = |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).reduce(u64::saturating_add);
        self.model = more.model.clone().or(self.model.take());
        (self.tokens_in, self.tokens_out) =
            (sum(self.tokens_in, more.tokens_in), sum(self.tokens_out, more.tokens_out));
        self.cost = self.cost.into_iter().chain(more.cost).reduce(|a, b| a + b);
        self.denied.extend(more.denied.iter().cloned());
    }
}

#[derive(Debug, Default)]
pub struct Answer {
    pub text: String,
    pub session: Option<String>,
    pub usage: Usage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trouble {
    NotInstalled,
    NotLoggedIn,
    /// The program lacks a flag that keeps it read-only.
    TooOld,
    Expired,
    RateLimit,
    TimedOut,
    Empty,
    Malformed,
    /// The user ended the call, and has said what to do next.
    Abandoned(super::host::Choice),
    Other,
}

#[derive(Debug, Clone)]
pub struct Fault {
    pub trouble: Trouble,
    pub cause: String,
}

impl Fault {
    /// The cause may end up in the debate, so it is redacted and short.
    pub fn new(trouble: Trouble, cause: &str) -> Self {
        let cause = crate::store::url::redact(&secrets::redact(cause));
        Self { trouble, cause: text::cut(&text::printable(&markdown::one_line(&cause)), 400) }
    }

    /// Sorts a program's own complaint.
    pub fn from_complaint(complaint: &str) -> Self {
        let lower = complaint.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let has_status =
            |status: &str| lower.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').any(|word| word == status);
        let trouble = match () {
            _ if says(&["unknown option", "unexpected argument", "unknown argument"]) => Trouble::TooOld,
            _ if has_status("429") || has_status("529") => Trouble::RateLimit,
            _ if says(&[
                "rate limit",
                "rate_limit",
                "rate-limit",
                "too many requests",
                "overloaded",
                "resource_exhausted",
            ]) =>
            {
                Trouble::RateLimit
            }
            _ if has_status("401")
                || says(&["not logged in", "/login", "invalid api key", "api key not valid", "auth method"]) =>
            {
                Trouble::NotLoggedIn
            }
            _ => Trouble::Other,
        };
        Self::new(trouble, complaint)
    }

    /// For a program that failed and gave no structured reason.
    pub fn from_output(output: &Output) -> Self {
        let said = Some(output.stderr_text()).filter(|text| !text.is_empty()).unwrap_or_else(|| output.stdout_text());
        let end = &said[said.ceil_char_boundary(said.len().saturating_sub(360))..];
        let status = output.status.map_or("no exit status".to_owned(), |status| status.to_string());
        Self { trouble: Self::from_complaint(&said).trouble, ..Self::new(Trouble::Other, &format!("{end} ({status})")) }
    }
}

impl Call<'_> {
    /// Runs the program to its end. `partial` finds the text to show in one line of its output.
    pub fn run(
        &self,
        command: &mut Command,
        input: &str,
        partial: fn(&str) -> Option<String>,
    ) -> Result<Output, Fault> {
        crate::store::git::forget_repository(command.current_dir(self.dir).env("PWD", self.dir));
        let mut child = Child::start(command, input.into(), true).map_err(|error| {
            let trouble =
                if error.kind() == std::io::ErrorKind::NotFound { Trouble::NotInstalled } else { Trouble::Other };
            Fault::new(trouble, &format!("{} did not start: {error}", command.get_program().display()))
        })?;
        let (started, mut shown, mut ticked) = (Instant::now(), 0, Instant::now());
        while !child.is_done() {
            if started.elapsed() >= self.timeout {
                return Err(Fault::new(
                    Trouble::TimedOut,
                    &format!("no reply within {} s", self.timeout.as_secs_f64()),
                ));
            }
            child.pump(TICK);
            // The end of the output would be lost, and with it the reply.
            if child.output.is_stdout_full() {
                return Err(Fault::new(Trouble::Other, "its output reached the limit of 32 MiB"));
            }
            if ticked.elapsed() >= TICK {
                let unread = &child.output.stdout[shown..];
                let whole_lines = &unread[..unread.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)];
                let text: String =
                    String::from_utf8_lossy(whole_lines).lines().filter(|_| self.streams).filter_map(partial).collect();
                shown += whole_lines.len();
                (self.progress)(&text)?;
                ticked = Instant::now();
            }
        }
        child.end_descendants();
        Ok(std::mem::take(&mut child.output))
    }
}

/// Some programs print their failure where the reply should be, and exit 0.
pub fn check_is_a_reply(reply: &str) -> Result<(), Fault> {
    const STARTS: [&str; 8] = [
        "error:",
        "error ",
        "[error",
        "api error",
        "fatal:",
        "traceback (most recent",
        "{\"error\"",
        "{\"type\":\"error\"",
    ];
    let lower = reply.trim().to_lowercase();
    if lower.is_empty() {
        return Err(Fault::new(Trouble::Empty, "the reply was empty"));
    }
    let is_prose = lower.starts_with("error ") && !lower[6..].starts_with(|c: char| c.is_ascii_digit());
    let starts_as_error = !is_prose && STARTS.iter().any(|start| lower.starts_with(start));
    let is_notice = lower.len() < 500
        && lower.lines().count() <= 4
        && lower.split(['.', '!', ':', ',', '|', '·', '∙', '\n', '(']).any(is_limit_notice);
    // A reply that names its move is a turn, whatever it is about.
    if super::reply::move_line(reply).is_none() && (starts_as_error || is_notice) {
        Err(Fault::from_complaint(reply))
    } else {
        Ok(())
    }
}

/// A clause that only says that the account has run out. An argument about limits has more words around them.
fn is_limit_notice(clause: &str) -> bool {
    const OF_YOU: [&str; 6] =
        ["you've hit", "you have hit", "you've reached", "you have reached", "you have exhausted", "you exceeded"];
    const STARTS: [&str; 10] = [
        "quota exceeded",
        "rate limit exceeded",
        "rate limit reached",
        "too many requests",
        "insufficient_quota",
        "resource_exhausted",
        "resource has been exhausted",
        "invalid api key",
        "please run /login",
        "not logged in",
    ];
    const ENDINGS: [&str; 7] = [
        "limit reached",
        "limit exceeded",
        "quota exceeded",
        "quota reached",
        "quota exhausted",
        "out of quota",
        "out of credits",
    ];
    let clause = clause.trim().replace('’', "'");
    let clause = clause.trim_start_matches("http").trim_start_matches(|c: char| !c.is_alphabetic());
    OF_YOU.iter().any(|start| clause.starts_with(start))
        && ["limit", "quota", "capacity"].iter().any(|word| clause.contains(word))
        || STARTS.iter().any(|start| clause.starts_with(start))
        || clause.split(' ').count() <= 5 && ENDINGS.iter().any(|ending| clause.ends_with(ending))
        || clause.contains("credit balance is too low")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_in_place_of_a_reply_is_told_from_talk_about_failures() {
        for failure in [
            " \n",
            "Error: quota exceeded",
            "You've hit your usage limit. Try again at 5pm.",
            "API Error: 429 {}",
            "Error 503",
            "You’ve hit your weekly limit · resets Mon 9am",
            "Claude AI usage limit reached|1750000000",
            "429 Too Many Requests",
            "You have exhausted your daily quota on this model.",
            "Quota limit reached. Try again tomorrow.",
            "{\"error\": {}}",
        ] {
            assert!(check_is_a_reply(failure).is_err(), "{failure}");
        }
        for turn in [
            "Add a rate limit and a quota.",
            "Return 429 Too Many Requests when the bucket is empty.",
            "Error handling is the weak spot.",
            "MOVE: post\nReturn 429 Too Many Requests.",
        ] {
            assert!(check_is_a_reply(turn).is_ok(), "{turn}");
        }
    }
}
