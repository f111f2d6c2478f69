//! What the agent programs share: how one is run and examined, and how its output is read.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempPath;

use super::call::{Call, NewLines, TICK};
use super::error::{AgentError, AgentErrorKind};
use super::json::string;
use crate::app::admin::doctor::Diagnosis;
use crate::error::{Error, Result};
use crate::protocol::frozen::text;
use crate::protocol::rule_error::quoted;
use crate::system::process::{self, Child, Output};
use crate::system::{self, platform};

const CHECK_PATIENCE: Duration = Duration::from_secs(20);

/// A program that npm installs, and that has a login of its own.
pub struct Program {
    pub name: &'static str,
    pub package: &'static str,
    pub login: &'static str,
    /// The variables from which it takes a key for its maker's API.
    pub key_variables: &'static [&'static str],
    /// The arguments with which it succeeds only if it is logged in, and what to say of it if it fails.
    pub login_check: Option<(&'static [&'static str], &'static str)>,
}

impl Program {
    pub fn remedy(&self, kind: AgentErrorKind) -> Option<String> {
        let install = format!("npm install -g {}", self.package);
        match kind {
            AgentErrorKind::NotInstalled => Some(format!("install it with `{install}`")),
            AgentErrorKind::TooOld => Some(format!(
                "it is never run with looser flags; update it with `{install}`"
            )),
            AgentErrorKind::NotLoggedIn => Some(format!("log in with `{}`", self.login)),
            _ => None,
        }
    }

    /// What the program prints, if it succeeds.
    fn ask(&self, args: &[&str]) -> Option<String> {
        let output = process::run(command(self.name).args(args), CHECK_PATIENCE).ok()?;
        output.succeeded().then(|| output.stdout_text())
    }

    pub fn examine(&self) -> Diagnosis {
        let name = self.name;
        let not_ready = |what: &str, kind| {
            let remedy = self.remedy(kind).unwrap_or_default();
            Diagnosis::warn("agent", format!("{name} {what}"), remedy)
        };
        let Some(version) = self.ask(&["--version"]) else {
            return not_ready("is not installed", AgentErrorKind::NotInstalled);
        };
        let version = text::cut(version.lines().next().unwrap_or_default(), 60);
        let state = match self.login_check {
            Some((args, _)) if self.ask(args).is_some() => format!("is ready ({version})"),
            Some((_, what)) => return not_ready(what, AgentErrorKind::NotLoggedIn),
            None => format!("is installed ({version}); its login shows only at the first call"),
        };
        Diagnosis::ok("agent", format!("{name} {state}"))
    }
}

/// A program of the user's own choosing, with its arguments.
pub struct CommandLine {
    pub program: String,
    args: Vec<String>,
}

impl CommandLine {
    pub fn of(words: &[String]) -> Option<Self> {
        let (program, args) = words.split_first()?;
        let (program, args) = (program.clone(), args.to_vec());
        Some(Self { program, args })
    }

    pub fn command(&self, call: &Call) -> Command {
        let mut command = command(&self.program);
        command.args(&self.args).env("DEBATE_SEAT", call.seat);
        command
    }
}

/// The words of an agent such as `cmd:PROGRAM ARGS`, split as a shell would.
pub fn read_line(kind: &str, line: &str) -> Result<Vec<String>> {
    let mut words = shlex::split(line).unwrap_or_default();
    if words.is_empty() {
        let typed = quoted(&format!("{kind}:{line}"));
        let hint = format!("write `{kind}:PROGRAM ARGS...`, and close every quote");
        return Err(Error::usage(format!("{typed} does not name a program")).hint(hint));
    }
    // The agent starts in another directory, where a path that the user typed would mean nothing.
    for word in &mut words {
        if word.contains(['/', '.'])
            && Path::new(word).is_file()
            && let Ok(path) = std::path::absolute(&word)
        {
            *word = path.display().to_string();
        }
    }
    Ok(words)
}

pub fn command(program: &str) -> Command {
    Command::new(which::which(program).unwrap_or_else(|_| program.into()))
}

/// Every call's program starts here: in the call's directory, and in its cell if it has one.
pub fn start<T>(
    call: &Call,
    command: &mut Command,
    spawn: impl FnOnce(&mut Command) -> io::Result<T>,
) -> Result<T, AgentError> {
    crate::store::repo::git::forget_repository(command.current_dir(call.dir).env("PWD", call.dir));
    platform::keep_orphans(command);
    for variable in &call.route.credentials.withheld {
        if !call.own_key_variables.contains(&variable.as_str()) {
            command.env_remove(variable);
        }
    }
    if let Some(cell) = call.cell {
        cell.hold(command)?;
    }
    spawn(command).map_err(|error| {
        let kind = match error.kind() {
            ErrorKind::NotFound => AgentErrorKind::NotInstalled,
            _ => AgentErrorKind::Other,
        };
        let program = command.get_program().display();
        AgentError::new(kind, &format!("{program} did not start: {error}"))
    })
}

/// Waits a tick for more output, within the call's limits.
pub fn pump(call: &Call, child: &mut Child, started: Instant) -> Result<(), AgentError> {
    call.check_time(started)?;
    child.pump(TICK);
    // The end of the output would be lost, and with it the reply.
    if child.output.is_stdout_full() {
        return Err(AgentError::other("its output reached the limit of 32 MiB"));
    }
    Ok(())
}

/// Runs the program to its end. `partial` finds the text to show in one line of its output.
pub fn run(
    call: &Call,
    command: &mut Command,
    input: &str,
    partial: fn(&str) -> Option<String>,
) -> Result<Output, AgentError> {
    let mut child = start(call, command, |command| {
        Child::start(command, input.into(), true)
    })?;
    let (started, mut lines, mut ticked) = (Instant::now(), NewLines::default(), Instant::now());
    while !child.is_done() {
        pump(call, &mut child, started)?;
        if ticked.elapsed() >= TICK {
            call.show(lines.take(&child.output.stdout), partial)?;
            ticked = Instant::now();
        }
    }
    child.end_descendants();
    Ok(std::mem::take(&mut child.output))
}

/// A private file for one call, deleted when it is dropped. `name` says what it is for, as in `schema.json`.
pub fn temporary_file(call: &Call, name: &str, content: &str) -> Result<TempPath, AgentError> {
    let write = || -> std::io::Result<TempPath> {
        let (mut builder, suffix) = (tempfile::Builder::new(), format!("-{name}"));
        builder.prefix("debate-").suffix(&suffix);
        let mut file = match call.cell {
            Some(cell) => builder.tempfile_in(cell.scratch())?,
            None => builder.tempfile()?,
        };
        file.write_all(content.as_bytes())?;
        Ok(file.into_temp_path())
    };
    write().map_err(|error| AgentError::other(format!("its {name} could not be written: {error}")))
}

pub fn schema_file(call: &Call) -> Result<Option<TempPath>, AgentError> {
    call.schema
        .map(|schema| temporary_file(call, "schema.json", &schema.to_string()))
        .transpose()
}

/// The id of a session, if it is one that can be resumed.
pub fn session_id(value: &Value) -> Option<String> {
    string(value).filter(|id| is_uuid(id))
}

/// Codex would take anything else for the name of a new thread, and any program for a flag.
pub fn is_uuid(id: &str) -> bool {
    id.len() == uuid::fmt::Hyphenated::LENGTH && uuid::Uuid::try_parse(id).is_ok()
}

/// The flags that name a new session, or resume one by its id.
pub fn session_flags(session: Option<&str>) -> [String; 2] {
    if let Some(id) = session {
        return ["--resume".to_owned(), id.to_owned()];
    }
    let mut random = [0; 16];
    system::fill_random(&mut random);
    let id = uuid::Builder::from_random_bytes(random).into_uuid();
    ["--session-id".to_owned(), id.to_string()]
}

/// Puts an odd number of backslashes before each `@` that `is_live`, so that no `@path` pulls in a file.
pub fn escape_mentions(prompt: &str, is_live: impl Fn(Option<char>) -> bool) -> String {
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
pub fn objects(output: &[u8]) -> Vec<Value> {
    let text = String::from_utf8_lossy(output);
    let (mut found, mut rest) = (Vec::new(), text.as_ref());
    while !rest.is_empty() {
        let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        if rest.starts_with(['{', '[']) {
            match stream.next() {
                Some(Ok(Value::Array(values))) => found.extend(values),
                Some(Ok(value)) => found.push(value),
                _ => {}
            }
        }
        rest = rest[stream.byte_offset()..]
            .split_once('\n')
            .map_or("", |(_, after)| after);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_run_of_backslashes_brings_a_mention_back_to_life() {
        assert_eq!(
            escape_mentions(r"@a \@b \\@c d@e", |_| true),
            r"\@a \@b \\\@c d\@e"
        );
    }

    #[test]
    fn objects_are_found_among_other_output() {
        let found = objects(b"warning {x\n{\"a\":1}\n{broken\n{\n  \"b\": {\n\"c\":2}\n}\nbye");
        assert_eq!(
            found,
            [
                serde_json::json!({"a": 1}),
                serde_json::json!({"b": {"c": 2}})
            ]
        );
    }
}
