//! Adding the change, as it is now, to the review that it has already.

use std::path::Path;

use super::change::{CodeChange, is_all_in};
use crate::app::App;
use crate::app::signing::request::Move;
use crate::app::signing::sign::{Written, sign};
use crate::config::project;
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::frozen::markdown::code_span;
use crate::protocol::source::{self, Base};
use crate::protocol::{Attr, History, Kind, Rule};
use crate::review::omissions::{self, Reason};
use crate::store::projects;
use crate::store::repo::git::Git;
use crate::store::repo::range;

pub struct Revise<'a> {
    /// The seat whose key signs it.
    pub name: &'a str,
    pub base: &'a Base,
    pub change: &'a CodeChange,
    /// What the user typed, if anything.
    pub words: Option<&'a str>,
    /// The user has said, this time, that the code may go to the remote.
    pub may_publish: bool,
}

/// Whether the review's latest revision is this very change, and shows as much of it.
///
/// A new untracked file gives the seats nothing to read, and `drift` keeps the gate from passing while it is there.
pub fn has_it(history: &History, change: &CodeChange) -> bool {
    history.revision().is_some_and(|latest| {
        let (then, mut now) = (
            omissions::in_diff(latest.diff.unwrap_or_default()),
            change.omissions(),
        );
        now.retain(|omitted| omitted.reason != Reason::Untracked || then.contains(omitted));
        then == now
            && latest
                .identity
                .is_some_and(|identity| identity.content == change.identity.content)
    })
}

/// Whether the project at `top` has the commit that the review's first or latest revision is on.
pub fn is_of_project(app: &App, top: &Path, history: &History) -> bool {
    let (git, started_in) = (
        Git::perhaps_around(top),
        projects::find(app.store.dir(), &history.header.id),
    );
    let mut revisions = [history.revision(), history.revision_at(0)]
        .into_iter()
        .flatten();
    // Another project may have been cloned to the same folder, so the folder counts only where no commit can.
    revisions.any(|revision| match &revision.base {
        Base::Commit(commit) => range::has_commit(&git, commit),
        Base::Empty => started_in == Some(project::identity(top)),
    })
}

/// Refuses a change that cannot be a revision of this review, whoever sends it.
pub fn require_same_scope(app: &App, history: &History, change: &CodeChange) -> Result<()> {
    let (slug, paths) = (&history.header.slug, source::paths(&history.header));
    let why = if !is_of_project(app, &change.top, history) {
        format!(
            "{slug} is a review of another project: this repository does not have its base commit"
        )
    } else if paths != change.paths {
        let named: Vec<String> = paths.iter().map(|path| code_span(path)).collect();
        let scope = if named.is_empty() {
            "the whole project".to_owned()
        } else {
            named.join(", ")
        };
        format!("{slug} is a review of {scope}, so a revision cannot have other paths")
    } else {
        return Ok(());
    };
    Err(Error::refused(Code::Exists, why).hint("choose another topic to start a new review"))
}

impl Revise<'_> {
    /// Signs nothing, and gives `None`, if the review has this change and these words already.
    pub fn run(self, app: &App, history: &History) -> Result<Option<Written>> {
        let slug = &history.header.slug;
        let latest_words = history.revision().map_or("", |latest| latest.words);
        let is_told = |words: &str| {
            latest_words.contains(words)
                || history
                    .brief_text()
                    .is_some_and(|brief| brief.starts_with(words))
        };
        if has_it(history, self.change) && self.words.is_none_or(is_told) {
            return Ok(None);
        }
        if !history.state.has_openings() {
            let why = format!("{slug} cannot be revised until every seat has made its opening");
            return Err(Error::refused(Rule::Revise, why)
                .hint(Remedy::FinishOpenings(slug.clone()))
                .hint("or choose another topic to start a new review"));
        }
        if let Some(remote) = app
            .store
            .remote_for(slug)
            .filter(|_| !self.may_publish && !self.is_pushed())
        {
            let why = format!(
                "{slug} is shared through {}, and this revision holds code that is not pushed",
                remote.shown()
            );
            return Err(Error::usage(why).hint(Remedy::PublishRevision));
        }
        let mut revision = Move::new(Kind::Revision, self.name, self.change.brief(self.words))
            .with(Attr::Base, self.base.word());
        revision.attrs.extend(self.change.identity.attributes());
        // The caller has checked the words and the diff for secrets.
        revision.force = true;
        let written = sign(app, slug, &revision)?;
        app.store.notice(format!(
            "this is revision {} of {slug}",
            history.latest_revision_number() + usize::from(!written.retry)
        ));
        Ok(Some(written))
    }

    /// All of the change is in a commit that a remote of the project has.
    fn is_pushed(&self) -> bool {
        let (git, identity) = (Git::perhaps_around(&self.change.top), &self.change.identity);
        let is_all_of_it =
            |head: &str| is_all_in(&git, self.base, head, &self.change.paths, &identity.content);
        identity
            .head
            .as_deref()
            .is_some_and(|head| range::is_pushed(&git, head) && is_all_of_it(head))
    }
}
