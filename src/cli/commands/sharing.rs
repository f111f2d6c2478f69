//! The remote, and histories that come from elsewhere.

use clap::Args;

use super::speaking::print_joined;
use crate::app::admin::archive::archive;
use crate::app::admin::remote::{absolute, set_remote};
use crate::app::admin::sync::{sync_all, sync_one, withdraw};
use crate::app::debate::destination;
use crate::app::debate::fork::Fork;
use crate::app::{App, admin};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::operands::{AnyTopic, Topic};
use crate::cli::{environment, json, parsers, ui};
use crate::protocol::Slug;
use crate::protocol::frozen::text::count;
use crate::render::state_in_words;
use crate::store::repo::objects::short;
use crate::store::sync::url;

pub const NO_REMOTE: &str =
    "there is no remote, so debates stay on this machine; `debate remote URL` sets one";

#[derive(Debug, Args)]
pub struct RemoteArgs {
    /// Any URL or path that git takes
    url: Option<String>,
    /// What debate branches start with there, in place of `debate/`
    #[arg(long, value_name = "P")]
    prefix: Option<String>,
    /// Stop using a remote
    #[arg(long, conflicts_with = "url")]
    unset: bool,
}

impl RemoteArgs {
    pub fn run(self, context: &Context) -> Exit {
        let is_change = self.url.is_some() || self.prefix.is_some() || self.unset;
        let url = match self.url {
            Some(url) => Some(Some(absolute(&url, &environment::current_dir()?))),
            None => self.unset.then_some(None),
        };
        let app = App::new(context.store_config()?, context.offline)?;
        let overruled = app.store.unshown_remote.clone().filter(|_| url.is_some());
        let paused = destination::why_paused(&app).filter(|_| url.is_none());
        let mut settings = set_remote(&app, url, self.prefix.as_deref(), overruled.clone())?;
        if let Some(teams) = overruled.filter(|teams| settings.remote.as_ref() != Some(teams)) {
            ui::notice(format!(
                "this overrules debate.toml, by which your teammates use {teams}"
            ));
        }
        if let Some(paused) = &paused {
            ui::notice(paused);
            settings.remote = None;
        }
        match settings.remote.as_deref().map(url::parse) {
            None if !self.unset && paused.is_none() => ui::notice(NO_REMOTE),
            Some(url::Address::Local(path))
                if is_change && crate::store::sync::watch::ref_directories(&path).is_empty() =>
            {
                ui::notice(format!(
                    "there is no repository there yet; `git init --bare --object-format=sha1 {}` makes one",
                    path.display()
                ));
            }
            _ => {}
        }
        if !is_change && settings.prefix != crate::store::repo::refs::DEFAULT_PREFIX {
            ui::notice(format!(
                "its debate branches start with {}",
                settings.prefix
            ));
        }
        let shown = json::RemoteSettings::of(settings);
        let text = match &shown.remote {
            Some(url) if !is_change => context.ui.line(url),
            _ => String::new(),
        };
        context.ui.answer(|| shown, || text)
    }
}

#[derive(Debug, Args)]
pub struct SyncArgs {
    #[command(flatten)]
    topic: AnyTopic,
    /// Take back the debate's undelivered blocks, and keep their texts as drafts
    #[arg(long, requires = "topic")]
    withdraw: bool,
    /// Share a debate that was started with --local
    #[arg(long, requires = "topic", conflicts_with = "withdraw")]
    publish: bool,
}

impl SyncArgs {
    pub fn run(self, context: &Context) -> Exit {
        if self.topic.topic.is_none() && !context.offline {
            // The sync itself reports a network that is down, and settings that cannot be read.
            let _ = context.store_config()?.fetch_default_branch();
        }
        let (app, ui) = (context.app()?, context.ui);
        let has_none = app.store.remote.is_none() && app.store.unshown_remote.is_none();
        if has_none && !self.publish && !self.withdraw {
            ui::notice(NO_REMOTE);
        }
        match self.topic.topic.as_deref() {
            None => {
                let batch = sync_all(&app)?;
                let text = each_is(&batch.done, "delivered");
                let delivered = batch.done;
                ui.answer_with_problems(json::Delivered { delivered }, text, &batch.problems)
            }
            Some(topic) if self.withdraw => {
                let withdrawn = withdraw(&app, topic)?;
                let text = format!("Withdrew {}.\n", count(withdrawn, "block"));
                ui.answer(|| json::Withdrawn { withdrawn }, || text)
            }
            Some(topic) => {
                let debate = sync_one(&app, topic, self.publish)?;
                let (slug, state) = (debate.slug(), debate.state());
                ui.answer(
                    || json::Synced {
                        slug: slug.to_owned(),
                        status: state.status(),
                        turn: state.turn().map(str::to_owned),
                        blocks: state.blocks,
                    },
                    || ui.line(format_args!("{slug}: {}", state_in_words(state))),
                )
            }
        }
    }
}

fn each_is(slugs: &[Slug], state: &str) -> String {
    let line = |slug| format!("{slug}: {state}\n");
    slugs.iter().map(line).collect()
}

pub fn repair(topic: &str, context: &Context) -> Exit {
    let repaired = admin::repair::repair(&context.app()?, topic)?;
    let mut text = match &repaired {
        None => "Nothing needed repair.".to_owned(),
        Some(done) => {
            let (commit, problem) = (short(&done.commit), &done.problem);
            match done.is_local {
                true => format!("Mended the store's copy, which is at {commit}: {problem}."),
                false => format!("Restored the branch to {commit}: {problem}."),
            }
        }
    };
    if let Some(kept) = repaired.as_ref().and_then(|done| done.kept.as_ref()) {
        text += &format!("\nWhat was removed is kept in the store's repository, at {kept}.");
    }
    let ui = context.ui;
    ui.answer(|| json::RepairResult { repaired }, || ui.line(text))
}

#[derive(Debug, Args)]
pub struct ForkArgs {
    #[command(flatten)]
    topic: Topic,
    /// The new topic
    #[arg(value_parser = parsers::text)]
    new: String,
    /// The seat that signs for the history
    me: String,
}

impl ForkArgs {
    pub fn run(self, context: &Context) -> Exit {
        let app = context.app()?;
        let fork = Fork {
            topic: &self.topic.topic,
            new_topic: &self.new,
            name: &self.me,
        };
        print_joined(fork.run(&app)?, &app, context)
    }
}

#[derive(Debug, Args)]
pub struct ArchiveArgs {
    /// The debates to move; by default every ended one that waits for no review
    #[arg(value_parser = parsers::text, add = clap_complete::ArgValueCandidates::new(crate::cli::operands::topics))]
    topics: Vec<String>,
    /// Only those with no activity for this many days
    #[arg(
        long,
        value_name = "DAYS",
        default_value_t = 0,
        conflicts_with = "topics"
    )]
    idle: u32,
    /// List them, and move nothing
    #[arg(long)]
    dry_run: bool,
}

impl ArchiveArgs {
    pub fn run(self, context: &Context) -> Exit {
        let batch = archive(&context.app()?, &self.topics, self.idle, self.dry_run)?;
        if batch.done.is_empty() && batch.problems.is_empty() {
            ui::notice("there is nothing to archive");
        }
        let text = match self.dry_run {
            true => each_is(&batch.done, "would be archived"),
            false => each_is(&batch.done, "archived"),
        };
        context.ui.answer_with_problems(
            json::Archived {
                archived: batch.done,
                dry_run: self.dry_run,
            },
            text,
            &batch.problems,
        )
    }
}
