//! `debate setup`: a project's own store, and joining its team.

use std::path::Path;

use clap::Args;

use super::sharing::NO_REMOTE;
use crate::app::admin::setup::setup;
use crate::app::admin::team::{self, Enrolled};
use crate::app::names::name_of;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::{environment, json, menus, ui};
use crate::config::Config;
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::SeatName;

#[derive(Debug, Args)]
pub struct SetupArgs {
    /// Also put your keys and your seats' on the team's trust list. NAME is yours; by default it is the `user` setting, or is asked for
    #[arg(long, value_name = "NAME", num_args = 0..=1)]
    team: Option<Option<String>>,
}

impl SetupArgs {
    pub fn run(self, context: &Context) -> Exit {
        let (config, here) = (context.config()?, environment::current_dir()?);
        let member = match &self.team {
            Some(typed) => Some(member(typed.as_deref(), &config, context)?),
            None => None,
        };
        // The team may have been set up, or have named its repository, since the last fetch.
        if let Some((root, _)) = member.as_ref().filter(|_| !context.offline)
            && let Err(error) = config.repository_at(root).fetch()
        {
            ui::notice(format!("going by the last fetch: {error}"));
        }
        let (store, settings) = setup(&config, &here, context.offline)?;
        if config.store_dir != store && config.store_dir.exists() {
            ui::notice(format!(
                "earlier debates stay in {0}; AGENT_DEBATE_DIR={0} reaches them from this project",
                config.store_dir.display()
            ));
        }
        let config = Config {
            store_dir: store.clone(),
            store_owner: config.project_dir.clone(),
            ..config.clone()
        };
        let teams = config.team()?.and_then(|team| team.remote);
        ui::notice(match (settings.shown_remote(), teams) {
            (None, _) => NO_REMOTE.to_owned(),
            (Some(url), None) => {
                format!("debates go to {url}, where anyone who can read the project can read them")
            }
            (Some(url), Some(teams)) if url == teams => format!(
                "debates go to {url}, which debate.toml names; anyone who can read that repository can read them"
            ),
            (Some(url), Some(teams)) => {
                format!("debates go to {url}, which you set in place of the team's {teams}")
            }
        });
        if environment::names_a_store() {
            ui::notice(
                "AGENT_DEBATE_DIR is set, and is used instead of this store until you unset it",
            );
        }
        let mut result = json::ProjectStore {
            store: store.display().to_string(),
            settings: json::RemoteSettings::of(settings),
            team: None,
        };
        let mut lines = vec![result.store.clone()];
        if let Some((root, name)) = member {
            let enrolled = team::join(&config, root, &name, context.offline)?;
            let depth = here
                .strip_prefix(root)
                .map_or(0, |path| path.iter().count());
            lines = next_steps(&enrolled, &"../".repeat(depth));
            result.team = Some(json::TeamMember {
                user: name.to_string(),
                accepted: enrolled.membership.unmerged.is_empty(),
                trust: enrolled.list,
                added: enrolled.added,
                commit: enrolled.to_commit,
            });
        }
        if let Some(root) = &config.project_dir {
            team::accept_unmerged_keys(&config, root)?;
        }
        let text = || lines.iter().map(|line| context.ui.line(line)).collect();
        context.ui.answer(|| result, text)
    }
}

/// The project to join, and the name to join it under.
fn member<'a>(
    typed: Option<&str>,
    config: &'a Config,
    context: &Context,
) -> Result<(&'a Path, SeatName)> {
    let root = config.project_dir.as_ref().ok_or_else(|| {
        Error::refused(Code::NotARepository, "this directory is in no project")
            .hint("run it in a clone of the team's project")
    })?;
    if let Some(name) = typed.map(str::to_owned).or(config.user()?) {
        return Ok((root, name_of(&name)?));
    }
    while context.ui.is_interactive() {
        let name = menus::ask("Your name, as your teammates will see it:")?;
        match name_of(&name) {
            Ok(name) => return Ok((root, name)),
            Err(_) if name.is_empty() => break,
            Err(error) => ui::notice(&error),
        }
    }
    Err(Error::usage("the team's list needs your name").hint(Remedy::NameMember))
}

/// `to_root` leads from the current directory to the project's root.
fn next_steps(enrolled: &Enrolled, to_root: &str) -> Vec<String> {
    let (list, is_accepted) = (&enrolled.list, enrolled.membership.unmerged.is_empty());
    let mut lines = vec![match &enrolled.added[..] {
        [] => format!(
            "{list} has this machine's keys for {}.",
            enrolled.membership.names.join(", ")
        ),
        added => format!(
            "Added this machine's keys for {} to {list}.",
            added.join(", ")
        ),
    }];
    if !enrolled.to_commit.is_empty() {
        let paths: Vec<String> = (enrolled.to_commit.iter())
            .map(|file| format!("{to_root}{file}"))
            .collect();
        let paths = shlex::try_join(paths.iter().map(String::as_str)).unwrap_or_default();
        lines.push("Commit these files, and get them merged into the default branch:".to_owned());
        lines.push(format!("  git add -- {paths}"));
    } else if !is_accepted {
        lines.push("Get that commit merged into the default branch.".to_owned());
    }
    if is_accepted {
        lines.push("Your teammates accept this machine.".to_owned());
    }
    lines
}
