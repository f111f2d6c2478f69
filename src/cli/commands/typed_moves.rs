//! A move as JSON.

use clap::Args;

use super::proving::ProveArgs;
use super::speaking::print_written;
use super::waiting::{Patience, print_prompt};
use crate::app::debate::speak::{Speak, Words};
use crate::app::drafts::keeping;
use crate::cli::body::BodyArgs;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::operands::{Pinned, Seated};
use crate::cli::{json, ui};
use crate::protocol::Kind;

#[derive(Debug, Args)]
#[command(mut_arg("timeout", |timeout| timeout.requires("wait")), mut_arg("stay", |stay| stay.requires("wait")))]
pub struct SpeakArgs {
    #[command(flatten)]
    seat: Seated,
    #[command(flatten)]
    json: BodyArgs,
    /// Then wait for your next turn and print its prompt, with the exit codes of `wait`
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    patience: Patience,
    #[command(flatten)]
    pinned: Pinned,
    /// Reopen a debate that was closed
    #[arg(long)]
    reopen: bool,
    /// Send it even if it seems to hold a key or token, cites code that is not there, or has a proof that fails
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    prove: ProveArgs,
}

impl SpeakArgs {
    pub fn run(self, context: &Context) -> Exit {
        let text = self.json.required(context)?;
        let app = context.app_for(Some(&text))?;
        // Once the move is signed, it is too late for exit 2.
        keeping(&app.store.config, Some(&text), || self.patience.timeout())?;
        let config = &app.store.config;
        let prover = keeping(config, Some(&text), || self.prove.prover(config, None))?;
        let speak = Speak {
            topic: &self.seat.topic,
            name: &self.seat.me,
            words: Words::Json(&text),
            reopen: self.reopen,
            force: self.force,
            shown: None,
            on: self.pinned.on,
            prover: prover.clone(),
        };
        let written = speak.run(&app)?;
        if !self.wait {
            return print_written(written, context);
        }
        // The wait goes on trying to deliver it.
        written.undelivered.iter().for_each(ui::notice);
        let already = if written.retry { "already " } else { "" };
        let until = match written.block.kind {
            Kind::Seal => ", sealed until every seat has sent its opening",
            _ => "",
        };
        ui::say(&format!(
            "[debate] {already}recorded as block {}{until}",
            written.n
        ));
        let waited = self.patience.wait(&app, &written.slug, &self.seat.me)?;
        let value = |next| json::WrittenAndPrompt {
            written: json::WrittenBlock::of(&written),
            next,
        };
        print_prompt(&app, &waited, prover.as_deref(), value, context)
    }
}
