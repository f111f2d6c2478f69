//! `debate config`, and the offer to name the person on this machine.

use clap::Args;

use crate::app::admin::settings::{self, Assignment, Owner};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::{json, menus, ui};
use crate::error::{Code, Result};

#[derive(Debug, Args)]
pub struct ConfigArgs {
    /// user; agents.NAME.agent, .model, .effort, .key-env, .base-url or .max-tokens; defaults.panel, .mode, .rounds, .sealed, .parallel or .prove; prove.read (a list, such as '["/opt/venv"]') or .timeout; panels.NAME.seats; in a project, trust, remote and records. With none, all are listed
    key: Option<String>,
    /// Its new value; with none, it is printed
    value: Option<String>,
    /// Remove the setting
    #[arg(long, requires = "key", conflicts_with = "value")]
    unset: bool,
    /// In the project's debate.toml, and not in your own config.toml
    #[arg(long)]
    project: bool,
}

fn as_json(setting: &Assignment) -> json::Setting {
    json::Setting {
        key: setting.key.clone(),
        value: setting.value.clone(),
        file: setting.file.display().to_string(),
    }
}

impl ConfigArgs {
    pub fn run(self, context: &Context) -> Exit {
        let (config, ui) = (context.config()?, context.ui);
        let owners = match self.project {
            true => &[Owner::Project][..],
            false => &[Owner::User, Owner::Project],
        };
        let value = |setting: &Assignment| setting.value.clone().unwrap_or_default();
        match &self.key {
            None => {
                let all = settings::list(&config, owners)?;
                if all.is_empty() {
                    ui::notice("nothing is set; `debate config user NAME` says who you are");
                }
                let line = |setting| ui.line(format_args!("{1}={0}", value(setting), setting.key));
                ui.answer(
                    || all.iter().map(as_json).collect::<Vec<_>>(),
                    || all.iter().map(line).collect(),
                )
            }
            Some(key) if self.value.is_none() && !self.unset => {
                let setting = settings::get(&config, owners, key)?;
                ui.answer(|| as_json(&setting), || ui.line(value(&setting)))
            }
            Some(key) => {
                let setting = settings::set(&config, owners[0], key, self.value.as_deref())?;
                ui.answer(|| as_json(&setting), String::new)
            }
        }
    }
}

/// The person on this machine. On a terminal, one who has not said is asked.
pub fn user_or_offer(context: &Context) -> Result<Option<String>> {
    let config = context.config()?;
    while config.user()?.is_none() && context.ui.is_interactive() {
        let name = menus::ask("Your name, to sign your answers and reviews with (Enter skips):")?;
        if name.is_empty() {
            break;
        }
        match settings::set(&config, Owner::User, "user", Some(&name)) {
            Ok(setting) => ui::say(&format!("Kept in {}.", setting.file.display())),
            Err(error) if error.code == Code::Settings => ui::say(&error.message),
            Err(error) => return Err(error),
        }
    }
    config.user()
}
