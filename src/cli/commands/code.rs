//! The options that `init` and `run` share: the code that a debate is about.

use std::path::PathBuf;

use clap::Args;

use crate::app::pinning::PinnedCode;
use crate::error::Result;

#[derive(Debug, Args)]
#[command(next_help_heading = "The code under debate")]
pub struct CodeArgs {
    /// Check citations against this commit of the project
    #[arg(long, value_name = "REV")]
    source: Option<String>,
}

impl CodeArgs {
    /// `has_context` says that the brief tells of the project in `directory`.
    pub fn pin(
        &self,
        directory: impl Fn() -> Result<PathBuf>,
        has_context: bool,
    ) -> Result<Option<PinnedCode>> {
        match &self.source {
            Some(revision) => PinnedCode::at(&directory()?, revision).map(Some),
            None if has_context => Ok(PinnedCode::if_any(&directory()?)),
            None => Ok(None),
        }
    }
}
