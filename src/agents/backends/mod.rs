//! The agent programs. Each is started read-only on every call, and its output is read in its own format.

mod claude;
mod codex;
mod gemini;

use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::call::{Answer, Call, Fault, Trouble, Usage, check_is_a_reply};
use crate::error::{Error, Result};
use crate::protocol::violation::quoted;
use crate::service::doctor::Finding;
use crate::system::{self, process};

const CHECK_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    /// Any program: the prompt on standard input, the reply on standard output.
    Cmd(Vec<String>),
}

impl Agent {
    pub const PROGRAMS: [Agent; 3] = [Agent::Claude, Agent::Codex, Agent::Gemini];

    pub fn parse(spec: &str) -> Result<Self> {
        let Some(line) = spec.strip_prefix("cmd:") else {
            return Self::PROGRAMS.into_iter().find(|agent| agent.label().eq_ignore_ascii_case(spec)).ok_or_else(
                || {
                    Error::usage(format!("{} is not an agent", quoted(spec)))
                        .hint("an agent is claude, codex, gemini, or cmd:PROGRAM ARGS...")
                },
            );
        };
        let mut words = shlex::split(line).filter(|words| !words.is_empty()).ok_or_else(|| {
            Error::usage(format!("{} does not name a program", quoted(spec)))
                .hint("write `cmd:PROGRAM ARGS...`, and close every quote")
        })?;
        // The agent starts in another directory, where a path that the user typed would mean nothing.
        for word in words.iter_mut().filter(|word| word.contains(['/', '.']) && std::path::Path::new(word).is_file()) {
            *word = std::path::absolute(&word).map_or(word.clone(), |path| path.display().to_string());
        }
        Ok(Agent::Cmd(words))
    }

    pub fn label(&self) -> &'static str {
        match self {
            Agent::Claude => "claude",
            Agent::Codex => "codex",
            Agent::Gemini => "gemini",
            Agent::Cmd(_) => "cmd",
        }
    }

    pub fn program(&self) -> &str {
        if let Agent::Cmd(words) = self { &words[0] } else { self.label() }
    }

    fn command(&self) -> Command {
        Command::new(which::which(self.program()).unwrap_or_else(|_| self.program().into()))
    }

    pub fn is_installed(&self) -> bool {
        which::which(self.program()).is_ok()
    }

    pub fn installed() -> Vec<Agent> {
        Self::PROGRAMS.into_iter().filter(Agent::is_installed).collect()
    }

    /// What the user can do about a trouble.
    pub fn remedy(&self, trouble: Trouble) -> Option<String> {
        let (package, login) = match self {
            Agent::Claude => ("@anthropic-ai/claude-code", "claude auth login"),
            Agent::Codex => ("@openai/codex", "codex login"),
            Agent::Gemini => ("@google/gemini-cli", "gemini"),
            Agent::Cmd(words) => {
                return (trouble == Trouble::NotInstalled)
                    .then(|| format!("check that {} exists and can be run", words[0]));
            }
        };
        match trouble {
            Trouble::NotInstalled => Some(format!("install it with `npm install -g {package}`")),
            Trouble::TooOld => {
                Some(format!("it is never run with looser flags; update it with `npm install -g {package}`"))
            }
            Trouble::NotLoggedIn => Some(format!("log in with `{login}`")),
            _ => None,
        }
    }

    /// `totals` is what the session had used before; it is brought up to date.
    pub fn call(&self, call: &Call, totals: &mut Usage) -> Result<Answer, Fault> {
        let mut answer = match self {
            Agent::Claude => claude::call(call),
            Agent::Codex => codex::call(call),
            Agent::Gemini => gemini::call(call),
            Agent::Cmd(words) => self.call_plain_program(call, &words[1..]),
        }?;
        // A total that went down was counted afresh.
        let reported = answer.usage.clone();
        if *self == Agent::Claude {
            answer.usage.cost =
                reported.cost.map(|now| totals.cost.filter(|&before| before <= now).map_or(now, |before| now - before));
        } else if *self == Agent::Codex {
            let since = |now: Option<u64>, before: Option<u64>| {
                now.map(|now| now.checked_sub(before.unwrap_or(0)).unwrap_or(now))
            };
            answer.usage.tokens_in = since(reported.tokens_in, totals.tokens_in);
            answer.usage.tokens_out = since(reported.tokens_out, totals.tokens_out);
        }
        *totals = reported;
        answer.usage.model = answer.usage.model.or(call.seat.model.clone());
        answer.session = answer.session.filter(|id| is_uuid(id));
        check_is_a_reply(&answer.text).map(|()| answer)
    }

    fn call_plain_program(&self, call: &Call, args: &[String]) -> Result<Answer, Fault> {
        let mut command = self.command();
        command.args(args).env("DEBATE_SEAT", &call.seat.name);
        command.envs(
            [("DEBATE_MODEL", &call.seat.model), ("DEBATE_EFFORT", &call.seat.effort)]
                .into_iter()
                .filter_map(|(name, value)| Some((name, value.as_ref()?))),
        );
        let output = call.run(&mut command, call.prompt, |line| Some(format!("{line}\n")))?;
        if !output.succeeded() {
            return Err(Fault::from_output(&output));
        }
        let text = crate::protocol::body::tidy(&output.stdout)
            .map_err(|error| Fault::new(Trouble::Other, &format!("in its reply, {error}")))?;
        Ok(Answer { text, ..Answer::default() })
    }

    /// Whether the program is there and logged in, as far as that can be told without paying for a call.
    pub fn examine(&self) -> Finding {
        let ask = |args: &[&str]| {
            process::run(self.command().args(args), CHECK_PATIENCE).ok().filter(process::Output::succeeded)
        };
        let not_ready = |what: &str, trouble| {
            Finding::warn("agent", format!("{} {what}", self.label()), self.remedy(trouble).unwrap_or_default())
        };
        let Some(version) = ask(&["--version"]) else { return not_ready("is not installed", Trouble::NotInstalled) };
        let version = crate::protocol::text::cut(version.stdout_text().lines().next().unwrap_or_default(), 60);
        match self {
            Agent::Claude if ask(&["auth", "status"]).is_none() => not_ready("is not logged in", Trouble::NotLoggedIn),
            Agent::Codex if ask(&["login", "status"]).is_none() => not_ready(
                "is not logged in, unless its provider takes a key from the environment",
                Trouble::NotLoggedIn,
            ),
            Agent::Gemini => {
                Finding::ok("agent", format!("gemini is installed ({version}); its login shows only at the first call"))
            }
            _ => Finding::ok("agent", format!("{} is ready ({version})", self.label())),
        }
    }
}

/// Codex would take anything else for the name of a new thread, and any program for a flag.
pub fn is_uuid(id: &str) -> bool {
    id.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && id.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

/// The flags that name a new session, or resume one by its id.
fn session_flags(session: Option<&str>) -> [String; 2] {
    let new = || {
        let hex = system::random_hex(16);
        [
            "--session-id".to_owned(),
            format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..]),
        ]
    };
    session.map_or_else(new, |id| ["--resume".to_owned(), id.to_owned()])
}

/// Puts an odd number of backslashes before each `@` that `is_live`, so that no `@path` pulls in a file.
fn escape_mentions(prompt: &str, is_live: impl Fn(Option<char>) -> bool) -> String {
    let mut escaped = String::with_capacity(prompt.len());
    for c in prompt.chars() {
        if c == '@'
            && is_live(escaped.chars().next_back())
            && (escaped.len() - escaped.trim_end_matches('\\').len()).is_multiple_of(2)
        {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// The JSON objects in a program's output, on one line each or spread over many, with other text between them.
fn objects(output: &[u8]) -> Vec<Value> {
    let text = String::from_utf8_lossy(output);
    let (mut found, mut rest) = (Vec::new(), text.as_ref());
    while !rest.is_empty() {
        let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        match rest.starts_with(['{', '[']).then(|| stream.next()).flatten() {
            Some(Ok(Value::Array(values))) => found.extend(values),
            Some(Ok(value)) => found.push(value),
            _ => {}
        }
        rest = rest[stream.byte_offset()..].split_once('\n').map_or("", |(_, after)| after);
    }
    found
}

fn string(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_run_of_backslashes_brings_a_mention_back_to_life() {
        assert_eq!(escape_mentions(r"@a \@b \\@c d@e", |_| true), r"\@a \@b \\\@c d\@e");
    }

    #[test]
    fn objects_are_found_among_other_output() {
        let found = objects(b"warning {x\n{\"a\":1}\n{broken\n{\n  \"b\": {\n\"c\":2}\n}\nbye");
        assert_eq!(found, [serde_json::json!({"a": 1}), serde_json::json!({"b": {"c": 2}})]);
    }
}
