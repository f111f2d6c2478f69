//! The options that `init` and `run` share: the code that a debate is about.

use std::path::PathBuf;

use clap::Args;

use crate::app::code::change::ReadChange;
use crate::app::code::pinning::PinnedCode;
use crate::cli::context::Context;
use crate::cli::{menus, ui};
use crate::error::{Code, Result};
use crate::forge::Pull;
use crate::moves::Secrets;

#[derive(Debug, Args)]
#[command(next_help_heading = "The code under debate")]
pub struct CodeArgs {
    /// Review your branch, or RANGE: A..B, one commit as C^!, or a branch to compare with
    ///
    /// If the change has a review already, this adds a revision to it
    #[arg(
        long,
        value_name = "RANGE",
        conflicts_with = "source",
        group = "change"
    )]
    diff: Option<Option<String>>,
    /// Take only this file or folder into the diff, or with :! before it all else; may be repeated
    #[arg(long, value_name = "PATH", requires = "change")]
    diff_path: Vec<String>,
    /// Check citations against this commit of the project
    #[arg(long, value_name = "REV")]
    source: Option<String>,
    /// `run` sets it, once it has fetched the pull request.
    #[arg(skip)]
    pub pull: Option<Pull>,
}

impl CodeArgs {
    pub fn has_diff(&self) -> bool {
        self.diff.is_some() || self.pull.is_some()
    }

    /// `has_context` says that the brief tells of the project in `directory`.
    pub fn pin(
        &self,
        directory: impl Fn() -> Result<PathBuf>,
        has_context: bool,
        secrets: Secrets,
        context: &Context,
    ) -> Result<Option<PinnedCode>> {
        let range = match (&self.diff, &self.source) {
            (Some(range), _) => range.as_deref(),
            _ if self.pull.is_some() => None,
            (_, Some(revision)) => return PinnedCode::at(&directory()?, revision).map(Some),
            _ if has_context => return Ok(PinnedCode::if_any(&directory()?)),
            _ => return Ok(None),
        };
        let includes_untracked = |paths: &[String]| match context.ui.is_interactive() {
            true => offer_untracked(paths),
            false => Ok(false),
        };
        let config = context.config()?;
        let request = ReadChange {
            store_dir: &config.store_dir,
            includes_untracked: &includes_untracked,
            directory: &directory()?,
            range,
            paths: &self.diff_path,
            pull: self.pull.as_ref(),
            secrets,
        };
        let is_prose = range.is_some_and(|range| range.contains(' '));
        match PinnedCode::of_change(&request, &config.notices) {
            Err(error) if is_prose && error.code == Code::Revision => {
                Err(error.hint("if that is your brief, put it before --diff, or give it with -m"))
            }
            pinned => pinned.map(Some),
        }
    }
}

fn offer_untracked(paths: &[String]) -> Result<bool> {
    ui::say("Git does not track these files, and one of them may hold a secret:");
    for path in paths {
        ui::say(&format!("  {path}"));
    }
    menus::confirm("Show them to the seats, as part of the change?")
}
