//! Help grouped by job, an example in each command's help, completions, and the generated reference.

use clap::{Arg, Args, Command};
use clap_complete::CompleteEnv;
use strum::VariantArray;

use super::commands::run::RunArgs;
use super::exit::Ending;

pub const COMPLETION_VARIABLE: &str = "DEBATE_COMPLETE";
const EXAMPLES: &str = include_str!("examples.txt");
/// Each group's heading, and the command that it starts with.
const GROUPS: [(&str, &str); 7] = [
    ("Put agents in the seats", "run"),
    ("Take part", "init"),
    ("Read", "log"),
    ("Answer and review", "inbox"),
    ("Share", "remote"),
    ("Check and recover", "verify"),
    ("Set up", "config"),
];
/// What `debate --help` lists. The other commands are for agents, scripts and rare jobs.
const EVERYDAY: [(&str, &[&str]); 4] = [
    ("Get a decision or a review", &["run", "doc", "log", "list"]),
    (
        "Have your say",
        &["inbox", "answer", "steer", "review", "serve"],
    ),
    ("Keep and check decisions", &["propose", "verify"]),
    ("Set up", &["remote", "attend", "config", "doctor"]),
];
const FIRST_STEPS: &str = "\
Start here:
  debate run \"QUESTION\"        have the installed agents debate it
  debate run --diff --context  have them review your branch";
/// The options of `run` that `-h` shows, so that it fits one screen.
const EVERYDAY_RUN_OPTIONS: [&str; 6] = ["body", "topic", "seat", "diff", "context", "fail_on"];

/// The commands with their examples, and the short list of them.
pub fn described(command: Command) -> Command {
    let command = command
        .mut_subcommands(|command| with_examples(command, "debate"))
        .mut_subcommands(|command| match command.get_name() {
            "run" => with_short_help(command),
            _ => command,
        });
    let mut listing = String::new();
    for (heading, names) in EVERYDAY {
        listing += &format!("\n{heading}:\n");
        let commands = names.iter().flat_map(|name| command.find_subcommand(name));
        listing.extend(commands.map(listed));
    }
    command.help_template(format!(
        "{{about}}\n\n{FIRST_STEPS}\n{listing}\n\
         `debate help` lists all commands, and `debate COMMAND -h` shows a command's options.\n"
    ))
}

/// The same with every command listed, and the exit codes.
pub fn with_full_list(command: Command) -> Command {
    let mut listing = String::new();
    for subcommand in command
        .get_subcommands()
        .filter(|inner| !inner.is_hide_set())
    {
        if let Some(heading) = group_of(subcommand) {
            listing += &format!("\n{heading}:\n");
        }
        listing += &listed(subcommand);
    }
    let codes = exit_codes();
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{listing}\nOptions:\n{{options}}\n\n\
         Exit codes:\n{codes}\n`debate COMMAND --help` shows a command's options and examples.\n"
    ))
}

fn listed(command: &Command) -> String {
    let about = command.get_about().cloned().unwrap_or_default();
    format!("  {:<12} {about}\n", command.get_name())
}

fn with_short_help(run: Command) -> Command {
    let all_examples = run.get_after_help().cloned().unwrap_or_default();
    // Its arguments are added only when they are needed, so that is where they are hidden too.
    run.defer(|run| {
        RunArgs::augment_args(run)
            .mut_args(|argument| {
                let is_everyday = EVERYDAY_RUN_OPTIONS.contains(&argument.get_id().as_str());
                argument.hide_short_help(!is_everyday)
            })
            .mut_arg("body", |body| {
                body.help("The question; `-` reads it from standard input")
            })
    })
    .after_long_help(all_examples)
    .after_help("`debate run --help` shows all options, and examples.")
}

fn exit_codes() -> String {
    let cell = |ending: &Ending| format!("{:>4} {:<20}", *ending as u8, <&str>::from(ending));
    let row = |endings: &[Ending]| {
        let cells: String = endings.iter().map(cell).collect();
        format!("{}\n", cells.trim_end())
    };
    Ending::VARIANTS.chunks(3).map(row).collect()
}

fn group_of(command: &Command) -> Option<&'static str> {
    GROUPS
        .iter()
        .find(|(_, first)| *first == command.get_name())
        .map(|(heading, _)| *heading)
}

fn examples_of(path: &str) -> impl Iterator<Item = &'static str> {
    EXAMPLES.lines().filter(move |line| {
        line.strip_prefix(path)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    })
}

fn with_examples(command: Command, parent: &str) -> Command {
    let path = format!("{parent} {}", command.get_name());
    let examples: String = examples_of(&path)
        .map(|example| format!("\n  {example}"))
        .collect();
    command
        .after_help(format!("Examples:{examples}"))
        .mut_subcommands(|subcommand| with_examples(subcommand, &path))
}

/// With every deferred argument in place, for whatever inspects the definitions.
pub fn built(mut command: Command) -> Command {
    command.build();
    command
}

/// Exits if a shell is asking for completions.
pub fn complete_if_asked(definition: fn() -> Command) {
    CompleteEnv::with_factory(|| built(definition()))
        .var(COMPLETION_VARIABLE)
        .complete();
}

/// Every command's usage, options and examples as Markdown.
pub fn reference(definition: Command) -> String {
    let mut text = "# Command reference\n\nGenerated by `debate man --markdown`. [The command line](command-line.md) covers what all commands share.\n".to_owned();
    describe_subcommands(&built(definition), "debate", &mut text);
    text
}

fn describe_subcommands(parent: &Command, path: &str, text: &mut String) {
    for command in parent.get_subcommands() {
        if command.is_hide_set() || command.get_name() == "help" {
            continue;
        }
        if let Some(heading) = group_of(command).filter(|_| path == "debate") {
            *text += &format!("\n## {heading}\n");
        }
        let path = format!("{path} {}", command.get_name());
        match command.has_subcommands() {
            true => describe_subcommands(command, &path, text),
            false => *text += &section(command, &path),
        }
    }
}

fn section(command: &Command, path: &str) -> String {
    let about = command.get_about().cloned().unwrap_or_default();
    let usage = command.clone().render_usage().to_string();
    let usage = usage.trim_start_matches("Usage: ");
    let mut table: String = command
        .get_arguments()
        .filter(|argument| !argument.is_global_set() && argument.get_id() != "help")
        .map(row)
        .collect();
    if !table.is_empty() {
        table = format!("| Argument | Meaning |\n|---|---|\n{table}\n");
    }
    let examples = examples_of(path).collect::<Vec<_>>().join("\n");
    format!("\n### {path}\n\n{about}.\n\n`{usage}`\n\n{table}```sh\n{examples}\n```\n")
}

fn row(argument: &Arg) -> String {
    let short = argument.get_short().map(|short| format!("-{short}, "));
    let help = argument.get_long_help().or(argument.get_help());
    let mut meaning = help.map_or(String::new(), |help| help.to_string().replace("\n\n", ". "));
    let choices = argument.get_possible_values();
    let choices: Vec<&str> = choices.iter().map(|value| value.get_name()).collect();
    let defaults = argument.get_default_values().iter();
    let defaults: Vec<&str> = defaults.filter_map(|value| value.to_str()).collect();
    for (label, values) in [("", choices), ("default: ", defaults)] {
        if !values.is_empty() && argument.get_action().takes_values() {
            meaning += &format!(" ({label}{})", values.join(", "));
        }
    }
    format!(
        "| `{}{argument}` | {meaning} |\n",
        short.unwrap_or_default()
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::definition;

    #[test]
    fn every_example_parses() {
        for example in EXAMPLES.lines() {
            let words = shlex::split(example.split(" > ").next().unwrap()).unwrap();
            assert!(
                definition().try_get_matches_from(words).is_ok(),
                "{example}"
            );
        }
    }

    #[test]
    fn every_command_has_an_example() {
        assert!(!reference(definition()).contains("```sh\n\n```"));
    }

    #[test]
    fn the_reference_page_is_current() {
        assert!(
            reference(definition()) == include_str!("../../docs/reference/commands.md"),
            "run `debate man --markdown > docs/reference/commands.md`"
        );
    }
}
