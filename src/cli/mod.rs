//! The command line, one of the three doors onto `app`.
//!
//! `args` defines the commands, and each file in `commands/` turns some of them into requests. `Ui` is the only thing
//! that prints, `json/` has the types that `--json` prints, and `environment` reads the environment variables.

mod args;
mod body;
mod commands;
mod context;
mod environment;
mod exit;
mod help;
mod hints;
mod json;
mod live;
mod menus;
mod operands;
mod parsers;
mod remedies;
mod typing;
mod ui;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use self::context::Context;
use self::exit::Exit;
use crate::error::Error;
use args::Cli;
use ui::Ui;

pub fn main() -> ExitCode {
    // SAFETY: this is the first thing that the program does, so it has no other thread.
    unsafe { environment::take_api_keys() };
    help::complete_if_asked(definition);
    let arguments = parsers::shield_texts(std::env::args_os());
    // Only help and usage errors need the examples and the list of commands, so no other command pays for them.
    let parsed = Cli::try_parse_from(&arguments).or_else(|_| {
        let is_help_command = arguments.iter().any(|argument| argument == "help");
        let definition = if is_help_command {
            help::with_full_list(definition())
        } else {
            definition()
        };
        Cli::from_arg_matches(&definition.try_get_matches_from(&arguments)?)
    });
    let wants_json = arguments
        .iter()
        .take_while(|argument| *argument != "--")
        .any(|argument| argument == "--json");
    let ui = Ui::new(parsed.as_ref().map_or(wants_json, |cli| cli.json));
    let exit = match parsed {
        Ok(cli) => commands::dispatch(
            cli.command,
            &Context {
                ui: &ui,
                offline: cli.offline,
                definition,
            },
        ),
        Err(error) => not_parsed(&error, &ui),
    };
    ExitCode::from(exit.unwrap_or_else(|error| ui.fail(&error)) as u8)
}

fn definition() -> clap::Command {
    help::described(Cli::command())
}

/// Help and the version arrive as errors too.
fn not_parsed(error: &clap::Error, ui: &Ui) -> Exit {
    let text = error.render().to_string().replace(parsers::SHIELD, "");
    if !error.use_stderr() {
        let shown = || {
            if ui.look.colour {
                error.render().ansi().to_string()
            } else {
                text.clone()
            }
        };
        return ui.answer(|| json::Help { help: text.clone() }, shown);
    }
    let Some(complaint) = text.strip_prefix("error: ") else {
        return Err(Error::usage(format!(
            "a command is missing\n\n{}",
            text.trim_end()
        )));
    };
    let mut paragraphs = complaint
        .split("\n\n")
        .map(crate::protocol::frozen::markdown::one_line);
    let error = Error::usage(paragraphs.next().unwrap_or_default());
    Err(paragraphs
        .filter(|paragraph| !paragraph.is_empty())
        .fold(error, |error, paragraph| {
            error.hint(paragraph.trim_start_matches("tip: "))
        }))
}
