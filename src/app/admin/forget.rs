//! Removing a debate from this store, and if asked from the remote.

use crate::app::names::slug_of;
use crate::app::{App, Snapshot, rows};
use crate::error::{Code, Error, ErrorCategory, Remedy, Result};
use crate::protocol::{CommitId, Header, Rule, Slug};
use crate::store::erase;
use crate::store::repair::corruption;
use crate::store::sync::remote::{Pushed, Remote};
use crate::store::sync::{archive, fetch};
use crate::store::withheld::Withheld;
use crate::system::files;

/// What would be removed, for the user to agree to.
pub struct Erasure {
    pub slug: Slug,
    /// `None` if no commit of it can be read here.
    pub debate: Option<Snapshot>,
    /// Blocks would be lost that the remote does not have.
    pub is_only_copy: bool,
    /// Where a copy may remain afterwards.
    pub copies: Vec<String>,
    /// The remote's refs that go, each with its commit.
    remote_refs: Vec<(String, CommitId)>,
}

#[derive(Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Forgotten {
    pub slug: Slug,
    /// Its branch was deleted from the remote.
    pub remote: bool,
    /// Where a copy may remain.
    pub copies: Vec<String>,
}

/// Removes nothing. With `on_remote`, the remote's branch is to be deleted too.
pub fn plan(app: &App, topic: &str, on_remote: bool) -> Result<Erasure> {
    let store = &app.store;
    let slug = find_slug(app, topic)?;
    let remote_refs = match on_remote {
        true => deletable_refs(app, &slug)?,
        false => Vec::new(),
    };
    let debate = app.find(&slug).ok().flatten();
    let seats = debate.iter().flat_map(|known| &known.header().participants);
    for seat in seats {
        if store.locks.is_attended(&slug, seat) {
            let why = format!("an agent is being called for the seat {seat} in {slug}");
            return Err(Error::refused(Code::Busy, why).hint("end that command first"));
        }
    }
    let is_delivered = (store.sharing.get(&slug))
        .is_some_and(|known| known.delivered.is_some() && known.damage.is_none());
    let is_only_copy = (debate.as_ref())
        .is_some_and(|debate| !is_delivered || debate.is_undelivered() || on_remote);
    Ok(Erasure {
        copies: copies(app, &slug, debate.as_ref(), on_remote)?,
        slug,
        debate,
        is_only_copy,
        remote_refs,
    })
}

/// A damaged debate counts, and so does one that is only on the remote. Neither is fetched.
fn find_slug(app: &App, topic: &str) -> Result<Slug> {
    let (store, slug) = (&app.store, slug_of(topic)?);
    let is_here = !corruption::refs_of(store, &slug)?.is_empty()
        || store.withheld.is(Withheld::Forgotten, &slug)
        || store.withheld.is(Withheld::Local, &slug)
        || !matches!(app.find(&slug), Ok(None));
    if is_here {
        return Ok(slug);
    }
    if let Some(other) = rows::slug_by_title(store, topic) {
        return Ok(other);
    }
    match &store.remote {
        Some(remote) if !app.offline && !store.refs_on(remote, &slug)?.is_empty() => Ok(slug),
        _ => Err(app.not_found(&slug)),
    }
}

fn copies(
    app: &App,
    slug: &Slug,
    debate: Option<&Snapshot>,
    on_remote: bool,
) -> Result<Vec<String>> {
    let store = &app.store;
    let mut copies = Vec::new();
    if !store.withheld.is(Withheld::Local, slug) {
        copies.extend(store.remote.iter().map(|remote| match on_remote {
            true => format!(
                "{}, which serves deleted commits by their ids until it prunes them",
                remote.shown()
            ),
            false => format!("the remote {}", remote.shown()),
        }));
        copies.push("every store and clone that has fetched it".to_owned());
    }
    if let Some(debate) = debate {
        let quoting = quoting(app, debate.header())?;
        if !quoting.is_empty() {
            copies.push(format!("debates that quote it: {}", quoting.join(", ")));
        }
    }
    let drafts = files::names_in(&store.drafts.dir())?;
    if drafts.iter().any(|name| name.starts_with("unsent-")) {
        let dir = store.drafts.dir();
        copies.push(format!("drafts with no topic, in {}", dir.display()));
    }
    if store.repo.damaged_dir().exists() {
        let dir = store.repo.damaged_dir();
        copies.push(format!("corrupt objects, in {}", dir.display()));
    }
    copies.push("decision records, exports and backups".to_owned());
    copies.push("the histories of the agent programs, and of their providers".to_owned());
    Ok(copies)
}

/// The forks of a debate, and those whose brief tells of it.
fn quoting(app: &App, quoted: &Header) -> Result<Vec<Slug>> {
    let mut rows = rows::all(&app.store, false)?.0;
    rows.extend(rows::all(&app.store, true)?.0);
    let quotes_it = |slug: &Slug| {
        let cached = app.store.views.cached(slug);
        cached.is_some_and(|cached| {
            let mut fields = cached.head.header.extra.iter();
            !quoted.id.is_empty() && fields.any(|(_, value)| value.contains(&quoted.id))
        })
    };
    let slugs = rows.into_iter().map(|row| row.slug);
    Ok(slugs.filter(quotes_it).collect())
}

fn deletable_refs(app: &App, slug: &Slug) -> Result<Vec<(String, CommitId)>> {
    let store = &app.store;
    app.require_online()?;
    let refuse = |why: String| Err(Error::usage(why).hint(Remedy::ForgetOnlyHere));
    let Some(remote) = &store.remote else {
        return refuse("this store has no remote".to_owned());
    };
    if store.is_local(slug) {
        return refuse(format!("{slug} is local, so the remote never had it"));
    }
    let refs = store.refs_on(remote, slug)?;
    if matches!(store.repo.tip(slug), Ok(Some(_))) {
        match fetch::pull(store, slug) {
            Err(error) if error.category != ErrorCategory::Invalid => return Err(error),
            _ => {}
        }
    }
    let damage = store.sharing.damage(slug);
    if damage.is_some_and(|damage| damage.violation.rule == Rule::Conflict) {
        return refuse(format!("the remote's {slug} is a different debate"));
    }
    Ok(refs)
}

impl Erasure {
    /// The remote comes first: if it refuses, the store is as it was.
    pub fn run(self, app: &App) -> Result<Forgotten> {
        let (store, slug) = (&app.store, &self.slug);
        if let Some(remote) = &store.remote {
            for (name, commit) in &self.remote_refs {
                if let Pushed::Raced(reason) | Pushed::Declined(reason) =
                    remote.push(name, None, Some(commit))?
                {
                    return Err(not_deleted(remote, name, &reason));
                }
            }
        }
        if let Some(Snapshot::Unsigned { path, .. }) = &self.debate {
            files::remove(path)?;
        }
        erase::erase(store, slug)?;
        let damaged = erase::sweep(store, slug)?;
        if let Some(first) = damaged.first() {
            let why = format!(
                "{slug} is no longer listed, but its data cannot be deleted while these debates are damaged: {}",
                damaged.join(", ")
            );
            return Err(Error::invalid(Rule::Incomplete, why).hint(format!(
                "mend each, as with `debate repair {first}`, then run `debate forget {slug}` again"
            )));
        }
        Ok(Forgotten {
            slug: self.slug,
            remote: !self.remote_refs.is_empty(),
            copies: self.copies,
        })
    }
}

fn not_deleted(remote: &Remote, name: &str, reason: &str) -> Error {
    remote.busy(reason).unwrap_or_else(|| {
        let why = format!("the remote did not delete {name}, so nothing was forgotten: {reason}");
        let error = Error::remote(Code::RemotePolicy, why);
        if remote.default_branch().as_deref() == Some(name) {
            return error.hint(archive::CHANGE_DEFAULT_BRANCH);
        }
        error.terminal_hint(format!(
            "the remote's administrator can run `git update-ref -d {name}` there, or lift the rule that protects it; then run this again"
        ))
    })
}
