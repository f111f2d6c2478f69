//! Finds the review that a branch has already, among the debates on this machine.

use std::path::Path;

use super::change::{CodeChange, is_all_in};
use super::revise;
use crate::app::{App, Snapshot, rows};
use crate::config::project;
use crate::error::Result;
use crate::forge::{self, ForgeAccess};
use crate::protocol::frozen::text::count;
use crate::protocol::source::{self, Base, Identity};
use crate::protocol::{History, Mode, Slug, Status};
use crate::report::Report;
use crate::store::repo::git::Git;
use crate::store::repo::range;

/// The reviews of this ref in this project that take revisions and were not closed, the newest first.
fn reviews_of<'a>(
    app: &'a App,
    top: &'a Path,
    reference: &str,
) -> Result<impl Iterator<Item = Result<History>> + use<'a>> {
    let (mut rows, _) = rows::all(&app.store, false)?;
    rows.retain(|row| {
        row.mode == Mode::CodeReview
            && row.status != Status::Closed
            && row.reviewed_ref.as_deref() == Some(reference)
    });
    rows.sort_by_key(|row| std::cmp::Reverse(row.active_us));
    let histories = rows
        .into_iter()
        .map(|row| app.local(&row.slug)?.history(&app.store));
    Ok(histories.filter(|history| {
        history
            .as_ref()
            .map_or(true, |history| revise::is_of_project(app, top, history))
    }))
}

fn identity_of(history: &History) -> Identity {
    history
        .revision()
        .and_then(|revision| revision.identity)
        .unwrap_or_default()
}

/// The review of the branch that is checked out here. One against the default branch, and of all paths, goes first.
///
/// A gate asks about the branch, so `for_a_gate` passes over a review of only some commits, or of uncommitted changes.
pub fn of_this_branch(app: &App, for_a_gate: bool) -> Result<Option<Slug>> {
    let Some(top) = project::root_of(&app.store.config.working_dir) else {
        return Ok(None);
    };
    let git = Git::perhaps_around(top);
    let Some(branch) = range::checked_out(&git) else {
        return Ok(None);
    };
    let (mut narrower, default) = (Vec::new(), std::cell::OnceCell::new());
    for history in reviews_of(app, top, &branch)? {
        let history = history?;
        let against = identity_of(&history).against;
        let default =
            default.get_or_init(|| range::branch_name(&git, &range::default_branch(&git).ok()?));
        match (
            against.is_none(),
            against != *default,
            !source::paths(&history.header).is_empty(),
        ) {
            (true, ..) if for_a_gate => {}
            (false, false, false) => return Ok(Some(history.header.slug)),
            narrowness => narrower.push((narrowness, history.header.slug)),
        }
    }
    Ok(narrower
        .into_iter()
        .min_by_key(|(narrowness, _)| *narrowness)
        .map(|(_, slug)| slug))
}

/// The review that `change` continues when no topic is given. `fits` says whether one suits the rest of the request.
pub fn continued_by(
    app: &App,
    base: &Base,
    change: &CodeChange,
    forge: &ForgeAccess,
    fits: impl Fn(&History) -> bool,
) -> Result<Option<Snapshot>> {
    let (Some(reference), Some(_)) = (&change.identity.reference, &change.identity.against) else {
        return Ok(None);
    };
    let git = Git::perhaps_around(&change.top);
    let is_of_the_change = |history: &History| {
        identity_of(history).against == change.identity.against
            && source::paths(&history.header) == change.paths
            && fits(history)
    };
    let mut left_behind = None;
    let mut reviews = reviews_of(app, &change.top, reference)?;
    let history = loop {
        match reviews.next().transpose()? {
            Some(history) if is_of_the_change(&history) => break history,
            Some(history) => _ = left_behind.get_or_insert(history),
            None => {
                if let Some(other) =
                    left_behind.filter(|other| !is_merged(&git, other, base, change))
                {
                    tell_of_other_review(app, &other);
                }
                return Ok(None);
            }
        }
    };
    let slug = &history.header.slug;
    let obstacle = if revise::has_it(&history, change) {
        None
    } else if is_merged(&git, &history, base, change)
        || forge_has_merged(app, &history, change, forge)
    {
        Some("its change was merged")
    } else if !history.state.has_openings() {
        Some("the code has changed before its openings were made")
    } else {
        None
    };
    if let Some(why) = obstacle {
        app.store.notice(format!(
            "this is a new review, and does not continue {slug}, since {why}"
        ));
        return Ok(None);
    }
    app.local(slug).map(Some)
}

/// A new review starts with no findings, which must not look as if the old ones were gone.
fn tell_of_other_review(app: &App, other: &History) {
    let standing = Report::of(other).findings().len();
    if standing > 0 {
        app.store.notice(format!(
                        "this is a new review, since {0} has other paths, other seats or another base; it has {1}, which `debate doc {0}` shows",
            other.header.slug,
            count(standing, "standing finding")
        ));
    }
}

/// A squash or a rebase on the forge leaves none of the change's own commits in the default branch.
fn forge_has_merged(
    app: &App,
    history: &History,
    change: &CodeChange,
    access: &ForgeAccess,
) -> bool {
    let (git, identity) = (Git::perhaps_around(&change.top), identity_of(history));
    let has_own_commit = |head: &&str| {
        history
            .revision()
            .is_some_and(|revision| revision.base.word() != *head)
    };
    let merged_with = || {
        let head = identity
            .head
            .as_deref()
            .filter(has_own_commit)
            .filter(|_| !app.offline)?;
        // The forge is asked only of a branch that was pushed, so that no other's name leaves this machine.
        let branch = identity.reference.as_ref()?.strip_prefix("refs/heads/")?;
        let pushed_as = git.config(&format!("branch.{branch}.merge"));
        (pushed_as == identity.reference || range::is_pushed(&git, head)).then_some(())?;
        let merged = forge::detect(&change.top, access)?.merged_heads(
            &app.store.config,
            branch,
            identity.against.as_ref()?,
        )?;
        Some(
            merged
                .iter()
                .any(|last| last == head || range::contains(&git, last, head)),
        )
    };
    merged_with().unwrap_or(false)
}

fn is_merged(git: &Git, history: &History, base_now: &Base, change: &CodeChange) -> bool {
    let (Some(revision), identity) = (history.revision(), identity_of(history)) else {
        return false;
    };
    let own_commit = identity
        .head
        .as_deref()
        .filter(|head| *head != revision.base.word());
    let is_in_default_branch = |head: &str| {
        range::default_branch(git).is_ok_and(|default| range::contains(git, &default, head))
    };
    // Work that was reviewed before it was committed, or was squashed, has no commit to look for.
    let is_the_new_base = || {
        is_all_in(
            git,
            &revision.base,
            base_now.word(),
            &change.paths,
            &identity.content,
        )
    };
    own_commit.is_some_and(is_in_default_branch) || *base_now != revision.base && is_the_new_base()
}
