//! A move as JSON, and its schema.

use clap::{Args, Subcommand};

use super::speaking::{keeping, print_written, written_json};
use super::waiting::Patience;
use crate::cli::args::Seated;
use crate::cli::body::BodyArgs;
use crate::cli::{Context, Exit, typed, ui};
use crate::moves::{Secrets, schema};
use crate::protocol::{Kind, Mode};
use crate::service::name_of;
use crate::service::speak::Move;

#[derive(Debug, Args)]
#[command(mut_arg("timeout", |timeout| timeout.requires("wait")), mut_arg("stay", |stay| stay.requires("wait")))]
pub struct Speak {
    #[command(flatten)]
    seat: Seated,
    #[command(flatten)]
    json: BodyArgs,
    /// Then wait for your next turn and print its prompt, with the exit codes of `wait`
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    patience: Patience,
    /// Reopen a debate that was closed
    #[arg(long)]
    reopen: bool,
    /// Send it even if it seems to hold a key or token
    #[arg(long)]
    force: bool,
}

impl Speak {
    pub fn run(self, context: &Context) -> Exit {
        let json = self.json.required(context)?;
        let (service, spoken) = keeping(&json, context, || {
            // Once the move is signed, it is too late for exit 2.
            self.patience.timeout()?;
            let secrets = if self.force { Secrets::Allow } else { Secrets::Refuse };
            Ok((context.service()?, Move::of_json(&name_of(&self.seat.me)?, &json, secrets)?))
        })?;
        let spoken = Move { reopen: self.reopen, ..spoken };
        let written = service.speak(&self.seat.topic, &spoken)?;
        if !self.wait {
            return print_written(written, context);
        }
        // The wait goes on trying to deliver it.
        written.undelivered.iter().for_each(|error| ui::notice(error));
        let already = if written.retry { "already " } else { "" };
        let what = if written.block.kind == Kind::Seal { "its seal is " } else { "" };
        ui::say(&format!("[debate] {what}{already}recorded as block {}", written.n));
        self.patience.then_prompt(&service, &written.slug, &spoken.name, written_json(&written), context)
    }
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Schema {
    /// Print the schema of the move that `speak` takes
    Move {
        /// Only the fields of this mode
        #[arg(long, value_parser = typed::one_of(Mode::ALL, Mode::word))]
        mode: Option<Mode>,
    },
}

impl Schema {
    pub fn run(self, context: &Context) -> Exit {
        let Schema::Move { mode } = self;
        let schema = schema::strict(mode);
        context.ui.answer(|| schema.clone(), || format!("{schema:#}\n"))
    }
}
