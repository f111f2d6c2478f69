//! The arguments that many commands share.

use clap::Args;
use clap_complete::{ArgValueCandidates, CompletionCandidate};

use super::{context, parsers};
use crate::app::App;
use crate::app::debate::list;
use crate::app::shown::Pin;
use crate::error::Result;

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
    /// A title, a slug, or a transcript's path; by default the newest debate
    #[arg(value_parser = parsers::text, add = ArgValueCandidates::new(topics))]
    pub topic: Option<String>,
}

impl TopicOrNewest {
    pub fn resolve(&self, app: &App) -> Result<String> {
        if let Some(topic) = &self.topic {
            return Ok(topic.clone());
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
    let slugs = context::config().and_then(|config| App::new(config, true)?.store.repo.branches());
    slugs
        .unwrap_or_default()
        .into_keys()
        .map(|slug| CompletionCandidate::new(slug.as_str()))
        .collect()
}
