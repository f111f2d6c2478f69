//! Help grouped by job, an example in each command's help, completions, and the generated reference.

use clap::{Args, Command};
use clap_complete::CompleteEnv;
use strum::VariantArray;

use super::commands::agents::RunArgs;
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
        .mut_subcommands(|command| {
            if command.get_name() == "run" {
                with_short_help(command)
            } else {
                command
            }
        });
    let mut listing = String::new();
    for (heading, names) in EVERYDAY {
        listing += &format!("\n{heading}:\n");
        listing.extend(
            names
                .iter()
                .filter_map(|name| command.find_subcommand(name))
                .map(listed),
        );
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
        .filter(|subcommand| !subcommand.is_hide_set())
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
    format!(
        "  {:<12} {}\n",
        command.get_name(),
        command.get_about().cloned().unwrap_or_default()
    )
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
        format!(
            "{}\n",
            endings.iter().map(cell).collect::<String>().trim_end()
        )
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
    for command in built(definition)
        .get_subcommands()
        .filter(|command| !command.is_hide_set() && command.get_name() != "help")
    {
        text.extend(group_of(command).map(|heading| format!("\n## {heading}\n")));
        describe(command, "debate", &mut text);
    }
    text
}

fn describe(command: &Command, parent: &str, text: &mut String) {
    let path = format!("{parent} {}", command.get_name());
    if command.has_subcommands() {
        return command
            .get_subcommands()
            .filter(|inner| inner.get_name() != "help")
            .for_each(|inner| describe(inner, &path, text));
    }
    let usage = command.clone().render_usage().to_string();
    text.push_str(&format!(
        "\n### {path}\n\n{}.\n\n`{}`\n\n",
        command.get_about().cloned().unwrap_or_default(),
        usage.trim_start_matches("Usage: ")
    ));
    let row = |argument: &clap::Arg| {
        let short = argument
            .get_short()
            .map(|short| format!("-{short}, "))
            .unwrap_or_default();
        let listed = |label: &str, values: Vec<String>| {
            if values.is_empty() || !argument.get_action().takes_values() {
                String::new()
            } else {
                format!(" ({label}{})", values.join(", "))
            }
        };
        let choices = listed(
            "",
            argument
                .get_possible_values()
                .iter()
                .map(|value| value.get_name().to_owned())
                .collect(),
        );
        let default = listed(
            "default: ",
            argument
                .get_default_values()
                .iter()
                .map(|value| value.display().to_string())
                .collect(),
        );
        format!(
            "| `{short}{argument}` | {}{choices}{default} |\n",
            argument
                .get_long_help()
                .or(argument.get_help())
                .cloned()
                .unwrap_or_default()
                .to_string()
                .replace("\n\n", ". ")
        )
    };
    let rows: String = command
        .get_arguments()
        .filter(|argument| !argument.is_global_set() && argument.get_id() != "help")
        .map(row)
        .collect();
    if !rows.is_empty() {
        text.push_str(&format!("| Argument | Meaning |\n|---|---|\n{rows}\n"));
    }
    text.push_str(&format!(
        "```sh\n{}\n```\n",
        examples_of(&path).collect::<Vec<_>>().join("\n")
    ));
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
