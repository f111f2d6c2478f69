//! Transcripts and logs from other tools.

use std::path::PathBuf;

use clap::Args;

use super::speaking::print_joined;
use crate::app::debate::import::{self, Import};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::json::ImportPreview;
use crate::cli::{parsers, ui};
use crate::protocol::frozen::markdown::one_line;
use crate::protocol::frozen::text::{cut, printable};

#[derive(Debug, Args)]
pub struct ImportArgs {
    /// A transcript of debate.sh, or a log with `## Round N — Name` headings
    file: PathBuf,
    /// The seat that signs for the history
    #[arg(long = "as", value_name = "NAME", required_unless_present = "dry_run")]
    name: Option<String>,
    /// The topic to import it under; by default its own
    #[arg(long, value_parser = parsers::text)]
    topic: Option<String>,
    /// A speaker of the log; repeat it for each. By default the headings tell
    #[arg(long = "seat", value_name = "NAME")]
    seats: Vec<String>,
    /// Show who wrote what, and the conclusion; write nothing
    #[arg(long)]
    dry_run: bool,
    /// Import it even if it seems to hold a key or token
    #[arg(long)]
    force: bool,
}

impl ImportArgs {
    pub fn run(self, context: &Context) -> Exit {
        let (file, topic, seats, force) =
            (&*self.file, self.topic.as_deref(), &*self.seats, self.force);
        let name = self.name.as_deref();
        if let (Some(name), false) = (name, self.dry_run) {
            let app = context.app()?;
            let joined = Import {
                file,
                name,
                topic,
                seats,
                force,
            }
            .run(&app)?;
            return print_joined(joined, &app, context);
        }
        let preview = ImportPreview::of(import::preview(file, name, topic, seats, force)?);
        for warning in &preview.warnings {
            ui::notice(format!("{}: {warning}", file.display()));
        }
        let text = in_words(&preview, context.ui.look.width);
        context.ui.answer(|| preview, || text)
    }
}

fn in_words(preview: &ImportPreview, width: usize) -> String {
    let mut text = format!(
        "Topic: {}\nSeats: {}\n\n",
        preview.slug,
        preview.participants.join(", ")
    );
    let names = preview.blocks.iter().flat_map(|block| &block.from);
    let name_width = names.map(String::len).max().unwrap_or(0);
    for block in &preview.blocks {
        let start: String = block.body.chars().take(4 * width).collect();
        let row = format!(
            "line {:<5} {:<name_width$}  {:<8}  {}",
            block.line,
            block.from.as_deref().unwrap_or("-"),
            block.noun,
            one_line(&start)
        );
        text.extend([cut(&printable(&row), width).as_str(), "\n"]);
    }
    text += &match &preview.conclusion {
        Some(block) => format!(
            "\nThe conclusion, from line {}:\n\n{}\n",
            block.line, block.body
        ),
        None => "\nNo conclusion stands at its end.\n".to_owned(),
    };
    printable(&text).into_owned()
}
