//! `debate forget`.

use clap::Args;

use crate::app::admin::forget::{self, Erasure};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::operands::Topic;
use crate::cli::{environment, menus, ui};
use crate::error::{Code, Error, Result};
use crate::protocol::frozen::text::count;

#[derive(Debug, Args)]
pub struct ForgetArgs {
    #[command(flatten)]
    topic: Topic,
    /// Also delete its branch on the remote
    #[arg(long)]
    remote: bool,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

impl ForgetArgs {
    pub fn run(self, context: &Context) -> Exit {
        let app = context.app()?;
        let erasure = forget::plan(&app, &self.topic.topic, self.remote)?;
        if !self.yes {
            self.confirm(&erasure, context)?;
        }
        let header = erasure.debate.as_ref().map(|known| known.header().clone());
        let forgotten = erasure.run(&app)?;
        if let Some(header) = header {
            let seats = environment::cache_dir()?.join("seats");
            crate::agents::session::memory::remove_private_dirs(&seats, &header)?;
        }
        let mut done = format!("Forgot {}", forgotten.slug);
        if forgotten.remote {
            done += ", and deleted its branch on the remote";
        }
        let text = format!("{done}. {}", remaining(&forgotten.copies));
        context.ui.answer(|| forgotten, || context.ui.line(text))
    }

    fn confirm(&self, erasure: &Erasure, context: &Context) -> Result<()> {
        let mut what = erasure.slug.to_string();
        if let Some(debate) = &erasure.debate {
            what += &format!(" ({})", count(debate.state().blocks as usize, "block"));
        }
        what += " from this store";
        if self.remote {
            what += " and from the remote";
        }
        if erasure.is_only_copy {
            what += ", with blocks that cannot be fetched again";
        }
        if !context.ui.is_interactive() {
            return Err(Error::usage(format!(
                "this would remove {what}, and nobody is here to ask"
            ))
            .terminal_hint("add --yes if that is what the user wants"));
        }
        ui::say(&format!(
            "This removes {what}. {}",
            remaining(&erasure.copies)
        ));
        match menus::confirm("Forget it?")? {
            true => Ok(()),
            false => Err(Error::refused(Code::Declined, "nothing was forgotten")),
        }
    }
}

fn remaining(copies: &[String]) -> String {
    let lines: String = copies.iter().map(|copy| format!("\n- {copy}")).collect();
    format!("Copies may remain in:{lines}\nIf it held a secret, revoke that.")
}
