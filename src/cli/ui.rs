//! The one value that owns the terminal.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};

use super::exit::{Ending, Exit};
use super::json::{Failed, Output, Partly, Problem};
use super::{environment, hints};
use crate::error::{Code, Error, Notice, Result};
use crate::protocol::frozen::text::{is_unprintable, printable};
use crate::render::terminal::look::Look;
use crate::system::platform;

const WIDEST: usize = 120;

pub struct Ui {
    pub json: bool,
    pub look: Look,
    /// Standard output is a terminal.
    pub is_terminal: bool,
    closed: AtomicBool,
}

/// A line on standard error. If that is closed, there is nobody left to tell.
pub fn say(text: &str) {
    let _ = io::stderr().write_all(format!("{}\n", printable(text)).as_bytes());
}

pub fn notice(notice: impl Into<Notice>) {
    let text = notice.into().worded(hints::word);
    say(&format!("note: {}", text.replace('\n', "\n      ")));
}

pub fn report(error: &Error) {
    let mut text = format!("error: {}", error.message);
    let hint = error.advice(hints::word).unwrap_or_default();
    // What follows an empty line is a template, to be copied as it stands.
    let (steps, template) = hint.split_once("\n\n").unwrap_or((&hint, ""));
    text.extend(steps.lines().map(|step| format!("\nhint: {step}")));
    say(format!("{text}\n\n{template}").trim_end());
}

impl Ui {
    pub fn new(json: bool) -> Self {
        let is_terminal = io::stdout().is_terminal();
        let columns = environment::variable("COLUMNS").and_then(|columns| columns.parse().ok());
        let width = columns.or_else(|| {
            is_terminal
                .then(terminal_size::terminal_size)
                .flatten()
                .map(|(width, _)| width.0.into())
        });
        let colour = !json && AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let look = Look {
            colour,
            width: width.unwrap_or(Look::PLAIN.width).clamp(30, WIDEST),
        };
        Self {
            json,
            look,
            is_terminal,
            closed: AtomicBool::new(false),
        }
    }

    /// Someone can be asked, and will answer.
    pub fn is_interactive(&self) -> bool {
        !self.json && io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Whoever read our output has gone.
    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    /// Text that a renderer has made safe. A closed pipe is no error.
    pub fn print(&self, text: &str) -> Result<()> {
        let written = match self.look.colour {
            true => AutoStream::always(io::stdout().lock()).write_all(text.as_bytes()),
            false => io::stdout().write_all(text.as_bytes()),
        };
        match written.and_then(|()| io::stdout().flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                self.closed.store(true, Ordering::Relaxed)
            }
            written => written.map_err(|error| {
                Error::refused(Code::Io, format!("cannot write the output: {error}"))
            })?,
        }
        Ok(())
    }

    /// What happens on the way to a result. If standard output is captured, it gets only the result.
    pub fn progress(&self, text: &str) -> Result<()> {
        if self.is_terminal {
            return self.print(text);
        }
        let _ = AutoStream::auto(io::stderr().lock()).write_all(text.as_bytes());
        Ok(())
    }

    /// JSON leaves some characters bare that can act on a terminal, so those are escaped too.
    pub fn print_json(&self, value: &impl Output) -> Result<()> {
        let text = if self.is_terminal {
            serde_json::to_string_pretty(value)
        } else {
            serde_json::to_string(value)
        };
        let text = text.expect("an output has a JSON form") + "\n";
        let mut escaped = String::with_capacity(text.len());
        for piece in text.split_inclusive(is_unprintable) {
            match piece
                .strip_suffix(is_unprintable)
                .zip(piece.chars().next_back())
            {
                Some((before, c)) => escaped += &format!("{before}\\u{:04x}", c as u32),
                None => escaped += piece,
            }
        }
        self.print(&escaped)
    }

    /// A command's result, in whichever form was asked for.
    pub fn answer<T: Output>(
        &self,
        value: impl FnOnce() -> T,
        text: impl FnOnce() -> String,
    ) -> Exit {
        if self.json {
            self.print_json(&value())
        } else {
            self.print(&text())
        }
        .map(|()| Ending::Done)
    }

    /// Someone's text: exact for a program, and printable for a terminal.
    pub fn exact(&self, text: String) -> String {
        if self.is_terminal {
            printable(&text).into_owned()
        } else {
            text
        }
    }

    /// A line that may hold a name, a path or an address from elsewhere.
    pub fn line(&self, text: impl std::fmt::Display) -> String {
        self.exact(format!("{text}\n"))
    }

    /// Like [`Ui::answer`], through a pager if the text is too long for the terminal.
    pub fn page<T: Output>(
        &self,
        value: impl FnOnce() -> T,
        text: impl FnOnce() -> String,
    ) -> Exit {
        if self.json || !self.is_terminal {
            return self.answer(value, text);
        }
        let text = text();
        let fits = terminal_size::terminal_size()
            .is_some_and(|(_, height)| text.lines().count() < height.0.into());
        if fits || !through_pager(&text) {
            self.print(&text)?;
        }
        Ok(Ending::Done)
    }

    /// A result that may be partly bad: all of it is printed, and the worst problem picks the exit code.
    pub fn answer_with_problems<T>(&self, result: T, text: String, problems: &[Error]) -> Exit
    where
        Partly<T>: Output,
    {
        let worst = problems
            .iter()
            .rev()
            .max_by_key(|problem| Ending::from(problem.category));
        let listed = problems.iter().map(Problem::of).collect();
        self.answer(
            || Partly {
                result,
                problems: listed,
                error: worst.map(Problem::of),
            },
            || text,
        )?;
        if !self.json {
            problems.iter().for_each(report);
        }
        Ok(worst.map_or(Ending::Done, |worst| worst.category.into()))
    }

    pub fn fail(&self, error: &Error) -> Ending {
        let failed = Failed {
            error: Problem::of(error),
        };
        if !self.json || self.print_json(&failed).is_err() {
            report(error);
        }
        error.category.into()
    }
}

/// False if there is no pager, or it did not start.
fn through_pager(text: &str) -> bool {
    let chosen = ["DEBATE_PAGER", "PAGER"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok());
    let pager = chosen.unwrap_or_else(|| "less".to_owned());
    if pager.trim().is_empty() || pager == "less" && which::which("less").is_err() {
        return false;
    }
    let options = environment::variable("LESS").unwrap_or_else(|| "FRX".to_owned());
    let mut command = platform::shell(&pager);
    let Ok(mut child) = command.env("LESS", options).stdin(Stdio::piped()).spawn() else {
        return false;
    };
    // Ctrl-C is the pager's: if we died of it, the shell would fight the pager for the terminal.
    let _ = platform::on_interrupt(|| {});
    // The reader may quit before the end.
    let _ = child
        .stdin
        .take()
        .map(|mut input| input.write_all(text.as_bytes()));
    child
        .wait()
        .is_ok_and(|status| !matches!(status.code(), Some(126 | 127)))
}
