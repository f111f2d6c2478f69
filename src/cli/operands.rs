//! The arguments that many commands share.

use clap::Args;
use clap_complete::{ArgValueCandidates, CompletionCandidate};

use super::{context, parsers};
use crate::app::App;
use crate::app::code::branch_review;
use crate::app::debate::list;
use crate::app::shown::Pin;
use crate::config::Config;
use crate::error::{Error, Result};

#[derive(Debug, Args)]
pub struct Topic {
    /// A title, a slug, or a transcript's path
    #[arg(value_parser = parsers::text, add = ArgValueCandidates::new(topics))]
    pub topic: String,
}

#[derive(Debug, Args)]
pub struct AnyTopic {
    /// A title, a slug, or a transcript's path; all debates if left out
    #[arg(value_parser = parsers::text, add = ArgValueCandidates::new(topics))]
    pub topic: Option<String>,
}

#[derive(Debug, Args)]
pub struct TopicOrNewest {
    /// A title, a slug, or a transcript's path; by default this branch's review, or else the newest debate
    #[arg(value_parser = parsers::text, add = ArgValueCandidates::new(topics))]
    pub topic: Option<String>,
}

/// The topic that was given, or else that of this branch's review.
fn given_or_branch_review(
    topic: Option<&str>,
    app: &App,
    for_a_gate: bool,
) -> Result<Option<String>> {
    if let Some(topic) = topic {
        return Ok(Some(topic.to_owned()));
    }
    let slug = branch_review::of_this_branch(app, for_a_gate)?;
    if let Some(slug) = &slug {
        app.store.notice(format!("this branch's review is {slug}"));
    }
    Ok(slug.map(|slug| slug.to_string()))
}

/// The same, for a command that must not fall on some other debate.
pub fn require_topic(topic: Option<&str>, app: &App, for_a_gate: bool) -> Result<String> {
    given_or_branch_review(topic, app, for_a_gate)?.ok_or_else(|| {
        let what = if for_a_gate { "--fail-on" } else { "this" };
        Error::usage(format!("{what} needs a topic, since no branch with a review of its commits is checked out here"))
            .hint("`debate list` fetches and shows the debates, and `debate run --diff` reviews this branch")
    })
}

impl TopicOrNewest {
    pub fn resolve(&self, app: &App) -> Result<String> {
        if let Some(topic) = given_or_branch_review(self.topic.as_deref(), app, false)? {
            return Ok(topic);
        }
        let slug = list::newest(app)?.slug;
        app.store
            .notice(format!("this is the newest debate, {slug}"));
        Ok(slug.to_string())
    }
}

#[derive(Debug, Args)]
pub struct Seated {
    /// A title, a slug, or a transcript's path
    #[arg(value_parser = parsers::text, add = ArgValueCandidates::new(topics))]
    pub topic: String,
    /// Your name in the debate
    pub me: String,
}

#[derive(Debug, Args)]
pub struct Pinned {
    /// The commit that you were shown, or the block's number; refused if another stands by now
    #[arg(long, value_name = "COMMIT")]
    pub on: Option<Pin>,
}

/// For shell completion.
pub fn topics() -> Vec<CompletionCandidate> {
    // Nobody would see the team's new keys here, so its list is left unread.
    let alone = |config| Config {
        store_owner: None,
        ..config
    };
    let slugs =
        context::config().and_then(|config| App::new(alone(config), true)?.store.repo.branches());
    slugs
        .unwrap_or_default()
        .into_keys()
        .map(|slug| CompletionCandidate::new(slug.as_str()))
        .collect()
}
