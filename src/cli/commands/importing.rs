//! Transcripts and logs from other tools.

use std::path::PathBuf;

use clap::Args;

use super::speaking::print_joined;
use crate::app::import::Import;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::parsers;

#[derive(Debug, Args)]
pub struct ImportArgs {
    /// A transcript of debate.sh, or a log with `## Round N — Name` headings
    file: PathBuf,
    /// The seat that signs for the history
    #[arg(long = "as", value_name = "NAME")]
    name: String,
    /// The topic to import it under; by default its own
    #[arg(long, value_parser = parsers::text)]
    topic: Option<String>,
    /// Import it even if it seems to hold a key or token
    #[arg(long)]
    force: bool,
}

impl ImportArgs {
    pub fn run(self, context: &Context) -> Exit {
        let app = context.app()?;
        print_joined(
            Import {
                file: &self.file,
                name: &self.name,
                topic: self.topic.as_deref(),
                force: self.force,
            }
            .run(&app)?,
            &app,
            context,
        )
    }
}
