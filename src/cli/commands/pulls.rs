//! The options of `run` that review a pull request, and post the review there.

use std::path::Path;

use clap::Args;

use crate::agents::backends::Agent;
use crate::app::code::posting::Posting;
use crate::app::code::pull::FetchedPull;
use crate::app::{App, Snapshot};
use crate::cli::ui;
use crate::error::Result;
use crate::forge::ForgeAccess;
use crate::protocol::History;
use crate::protocol::frozen::text::printable_line;
use crate::review::omissions::Omission;

#[derive(Debug, Args)]
#[command(next_help_heading = "The code under debate")]
pub struct PullArgs {
    /// Review this pull request of origin, by its number or address
    #[arg(long, value_name = "N", group = "change", conflicts_with_all = ["source", "resume", "mode"])]
    pr: Option<String>,
    /// Post the review on that pull request, or bring its comments up to date
    #[arg(long, requires = "pr")]
    post: bool,
}

/// The pull request that one `run` is about.
pub struct PullRun<'a> {
    app: &'a App,
    pub fetched: FetchedPull<'a>,
    posts: bool,
}

impl PullArgs {
    pub fn is_given(&self) -> bool {
        self.pr.is_some()
    }

    pub fn posts(&self) -> bool {
        self.post
    }

    pub fn open<'a>(
        &self,
        app: &'a App,
        top: &'a Path,
        access: &'a ForgeAccess,
    ) -> Result<PullRun<'a>> {
        let fetched = FetchedPull::open(app, top, access, self.pr.as_deref().unwrap_or_default())?;
        Ok(PullRun {
            app,
            fetched,
            posts: self.post,
        })
    }
}

impl PullRun<'_> {
    fn posting(&self) -> Option<Posting<'_>> {
        self.posts.then_some(Posting {
            config: &self.app.store.config,
            fetched: &self.fetched,
        })
    }

    /// All that comes before the seats are called. `seat` is one that this machine signs for.
    pub fn begin(&self, debate: &Snapshot, seat: &str) -> Result<()> {
        if let Some(posting) = self.posting().filter(|_| !debate.state().has_ended()) {
            posting.announce()?;
        }
        if self.app.store.remote_for(debate.slug()).is_none() {
            return Ok(());
        }
        let programs = Agent::programs();
        let agents: Vec<&str> = programs.iter().map(Agent::label).collect();
        self.fetched
            .invite_team(self.app, debate.slug(), seat, &agents)
    }

    pub fn post(&self, history: &History) -> Result<()> {
        let Some(posting) = self.posting() else {
            return Ok(());
        };
        let is_published = self.app.store.remote_for(&history.header.slug).is_some();
        posting.post(history, is_published).map_err(|error| {
            error.hint(format!(
                "the review is safe as {}; the same command posts it, and calls no model again",
                history.header.slug
            ))
        })?;
        ui::notice(format!(
            "the review is on {}",
            printable_line(&self.fetched.pull.url)
        ));
        Ok(())
    }

    pub fn post_nothing_to_review(&self, omitted: &[Omission]) -> Result<()> {
        self.posting()
            .map_or(Ok(()), |posting| posting.post_nothing_to_review(omitted))
    }
}
