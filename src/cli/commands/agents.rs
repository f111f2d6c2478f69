//! For live agents, which call the tool: the skill, and the MCP server.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::proving::ProveArgs;
use crate::agents::skill;
use crate::app::names::name_of;
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::{environment, json, ui};
use crate::config::project::root_of;

#[derive(Debug, Args)]
pub struct SkillPlace {
    /// In the current project instead of your home directory
    #[arg(long)]
    project: bool,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum SkillArgs {
    /// Write the skill for Claude Code, Codex and Gemini
    Install(SkillPlace),
    /// Remove it again
    Uninstall(SkillPlace),
}

impl SkillArgs {
    pub fn run(self, context: &Context) -> Exit {
        let (Self::Install(place) | Self::Uninstall(place)) = &self;
        let top = |here: PathBuf| root_of(&here).map_or(here.clone(), PathBuf::from);
        let root = if place.project {
            top(environment::current_dir()?)
        } else {
            environment::home()?
        };
        let is_install = matches!(self, Self::Install(_));
        let paths = if is_install {
            skill::install(&root)?
        } else {
            skill::uninstall(&root)?
        };
        if paths.is_empty() {
            ui::notice(format!("the skill is not installed in {}", root.display()));
        }
        let paths: Vec<String> = paths
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        let verb = if is_install { "installed" } else { "removed" };
        let text = paths
            .iter()
            .map(|path| context.ui.line(format_args!("{verb} {path}")))
            .collect();
        let files = if is_install {
            json::SkillFiles::Installed(paths)
        } else {
            json::SkillFiles::Removed(paths)
        };
        context.ui.answer(|| files, || text)
    }
}

#[derive(Debug, Args)]
pub struct McpArgs {
    /// Speak only for this seat
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    #[command(flatten)]
    prove: ProveArgs,
}

impl McpArgs {
    pub fn run(self, context: &Context) -> Exit {
        let config = context.store_config()?;
        let prover = self.prove.prover(&config, None)?;
        crate::mcp::serve(
            config,
            context.offline,
            self.name.as_deref().map(name_of).transpose()?,
            prover,
        )
        .map(|()| Ending::Done)
    }
}
