//! The decisions that stand, and the options by which a new debate draws on them.

use std::path::PathBuf;

use clap::Args;
use clap_complete::ArgValueCandidates;

use crate::app::debate::brief_additions::Background;
use crate::app::decisions::list::ListDecisions;
use crate::app::decisions::typed_path::from_root;
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::operands::topics;
use crate::cli::{environment, parsers, ui};
use crate::error::Result;
use crate::protocol::Mode;
use crate::protocol::frozen::text::count;
use crate::render::terminal::decisions;
use crate::store::withheld::Audience;

#[derive(Debug, Args)]
#[command(next_help_heading = "Other debates")]
pub struct MemoryArgs {
    /// Replace the decision of this debate, or of the record at this path; it goes into the brief; may be repeated
    #[arg(long, value_name = "OLD", value_parser = parsers::text, add = ArgValueCandidates::new(topics))]
    supersedes: Vec<String>,
    /// Add the few standing decisions that are most relevant to the brief; --context implies it
    #[arg(long)]
    recall: bool,
    /// Keep the debate off the remote until `debate sync TOPIC --publish`
    #[arg(long)]
    local: bool,
    /// Send a code review, with its diff, to the remote; without this it stays on this machine
    #[arg(long, conflicts_with = "local")]
    publish: bool,
}

impl MemoryArgs {
    pub fn audience(&self) -> Audience {
        match (self.local, self.publish) {
            (true, _) => Audience::Local,
            (_, true) => Audience::Published,
            _ => Audience::Usual,
        }
    }

    pub fn background(&self, has_context: bool, about: Option<String>) -> Background {
        Background {
            about,
            supersedes: self.supersedes.clone(),
            recall: self.recall || has_context,
        }
    }
}

#[derive(Debug, Args)]
pub struct DecisionsArgs {
    /// Those that do not stand too: the superseded, and records that are proposed, rejected or deprecated
    #[arg(short, long)]
    all: bool,
    /// Only those that cite or changed this file or folder; may be repeated
    #[arg(long, value_name = "FILE")]
    path: Vec<PathBuf>,
    /// Only debates in this mode; code reviews are listed only so
    #[arg(long, value_parser = parsers::one_of(Mode::ALL, Mode::word))]
    mode: Option<Mode>,
}

impl DecisionsArgs {
    pub fn run(self, context: &Context) -> Exit {
        let app = context.app()?;
        let root = app.store.config.project_dir.as_deref();
        let paths = (self.path.iter())
            .map(|path| from_root(path, &environment::current_dir()?, root))
            .collect::<Result<Vec<_>>>()?;
        let list = ListDecisions {
            all: self.all,
            paths: &paths,
            mode: self.mode,
        };
        let found = list.run(&app)?;
        let text = || match found.listed.is_empty() {
            true => String::new(),
            false => decisions::table(&found.listed, context.ui.look),
        };
        context.ui.page(|| found.listed.clone(), text)?;
        if found.listed.is_empty() {
            ui::notice(match paths.is_empty() {
                true => "no decision stands; `debate list --long` shows the debates",
                false => {
                    "no standing decision cites or changed that; `debate search --rank WORDS` looks at the words"
                }
            });
        }
        if found.code_reviews > 0 && (found.listed.is_empty() || !paths.is_empty()) {
            let left_out = count(found.code_reviews, "code review");
            ui::notice(format!("`--mode code-review` lists {left_out}"));
        }
        if found.undecided > 0 {
            let left_out = count(found.undecided, "record");
            ui::notice(format!(
                "`--all` also lists {left_out} whose status is not decided yet"
            ));
        }
        Ok(Ending::Done)
    }
}
