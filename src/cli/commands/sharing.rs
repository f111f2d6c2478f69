//! The remote, and histories that come from elsewhere.

use clap::Args;

use super::speaking::print_joined;
use crate::app::admin::archive::Archive;
use crate::app::admin::remote::{SetRemote, absolute};
use crate::app::admin::repair::Repair;
use crate::app::admin::sync::{SyncAll, SyncOne, Withdraw};
use crate::app::debate::fork::Fork;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::operands::{AnyTopic, Topic};
use crate::cli::{environment, json, parsers, ui};
use crate::protocol::frozen::text::count;
use crate::render::state_in_words;
use crate::store::repo::objects::short;
use crate::store::sync::url;

const NO_REMOTE: &str =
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
        let url = self
            .url
            .map(|url| environment::current_dir().map(|directory| absolute(&url, &directory)))
            .transpose()?;
        let settings = SetRemote {
            url: if self.unset {
                Some(None)
            } else {
                url.map(Some)
            },
            prefix: self.prefix.as_deref(),
        }
        .run(&context.app()?)?;
        let shown = settings.shown_remote();
        match settings.remote.as_deref().map(url::parse) {
            None if !self.unset => ui::notice(NO_REMOTE),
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
        context.ui.answer(
            || json::RemoteSettings {
                remote: shown.clone(),
                prefix: settings.prefix,
            },
            || match &shown {
                Some(url) if !is_change => context.ui.line(url),
                _ => String::new(),
            },
        )
    }
}

pub fn setup(context: &Context) -> Exit {
    let config = context.config()?;
    let (store, settings) =
        crate::app::admin::setup::setup(&config, &environment::current_dir()?, context.offline)?;
    if config.store_dir != store && config.store_dir.exists() {
        ui::notice(format!(
            "earlier debates stay in {0}; AGENT_DEBATE_DIR={0} reaches them from this project",
            config.store_dir.display()
        ));
    }
    let (store, remote) = (store.display().to_string(), settings.shown_remote());
    ui::notice(remote.as_ref().map_or(NO_REMOTE.to_owned(), |remote| {
        format!("debates go to {remote}, where anyone who can read the project can read them")
    }));
    if environment::variable("AGENT_DEBATE_DIR").is_some() {
        ui::notice("AGENT_DEBATE_DIR is set, and is used instead of this store until you unset it");
    }
    context.ui.answer(
        || json::ProjectStore {
            store: store.clone(),
            settings: json::RemoteSettings {
                remote,
                prefix: settings.prefix,
            },
        },
        || context.ui.line(&store),
    )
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
        let topic = self.topic.topic.as_deref();
        let (Some(topic), true) = (topic, self.withdraw) else {
            return sync(topic, self.publish, context);
        };
        let withdrawn = Withdraw { topic }.run(&context.app()?)?;
        context.ui.answer(
            || json::Withdrawn { withdrawn },
            || format!("Withdrew {}.\n", count(withdrawn, "block")),
        )
    }
}

fn sync(topic: Option<&str>, publish: bool, context: &Context) -> Exit {
    let app = context.app()?;
    if app.store.remote.is_none() && !publish {
        ui::notice(NO_REMOTE);
    }
    let Some(topic) = topic else {
        let batch = SyncAll.run(&app)?;
        let text = batch
            .done
            .iter()
            .map(|slug| format!("{slug}: delivered\n"))
            .collect();
        return context.ui.answer_with_problems(
            json::Delivered {
                delivered: batch.done,
            },
            text,
            &batch.problems,
        );
    };
    let debate = SyncOne { topic, publish }.run(&app)?;
    let (slug, state) = (debate.slug(), debate.state());
    context.ui.answer(
        || json::Synced {
            slug: slug.to_owned(),
            status: state.status(),
            turn: state.turn().map(str::to_owned),
            blocks: state.blocks,
        },
        || {
            context
                .ui
                .line(format_args!("{slug}: {}", state_in_words(state)))
        },
    )
}

pub fn repair(topic: &str, context: &Context) -> Exit {
    let repaired = Repair { topic }.run(&context.app()?)?;
    let text = match &repaired {
        None => "Nothing needed repair.\n".to_owned(),
        Some(done) if done.is_local => context.ui.line(format_args!(
            "Mended the store's copy, which is at {}: {}.",
            short(&done.commit),
            done.problem
        )),
        Some(done) => {
            let kept = done
                .kept
                .as_ref()
                .map(|kept| {
                    format!("\nWhat was removed is kept in the store's repository, at {kept}.")
                })
                .unwrap_or_default();
            context.ui.line(format_args!(
                "Restored the branch to {}: {}.{kept}",
                short(&done.commit),
                done.problem
            ))
        }
    };
    context
        .ui
        .answer(|| json::RepairResult { repaired }, || text)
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
        print_joined(
            Fork {
                topic: &self.topic.topic,
                new_topic: &self.new,
                name: &self.me,
            }
            .run(&app)?,
            &app,
            context,
        )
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
        let batch = Archive {
            topics: &self.topics,
            idle_days: self.idle,
            dry_run: self.dry_run,
        }
        .run(&context.app()?)?;
        if batch.done.is_empty() && batch.problems.is_empty() {
            ui::notice("there is nothing to archive");
        }
        let text = batch
            .done
            .iter()
            .map(|slug| {
                format!(
                    "{slug}: {}\n",
                    if self.dry_run {
                        "would be archived"
                    } else {
                        "archived"
                    }
                )
            })
            .collect();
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
