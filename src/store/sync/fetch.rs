//! Fetching from the remote, and following it as far as it is valid.

use std::collections::BTreeMap;
use std::time::Duration;

use super::remote::{Fetched, Remote, Scope};
use super::{containment, rebase};
use crate::error::{Code, Error, Result};
use crate::protocol::{Block, CommitId, Rule, Slug, names};
use crate::store::repo::objects::short;
use crate::store::repo::refs::{INCOMING, INCOMING_ARCHIVE};
use crate::store::repo::verify;
use crate::store::sharing::Sharing;
use crate::store::withheld::Withheld;
use crate::store::{Damage, DebateLock, Local, Store, maintenance};
use crate::system::files::{self, Access, Lock};

/// What a fetch found under a debate's name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Found {
    Branch(CommitId),
    Archived(CommitId),
    Nothing,
    Oversized,
}

/// Fetches one debate, verifies what is new, and moves the branch as far as it is valid.
pub fn pull(store: &Store, slug: &Slug) -> Result<()> {
    let scope = match store.repo.tip(slug)? {
        Some(_) => Scope::Small,
        None => Scope::Large,
    };
    pull_with(store, slug, scope, None).map(drop)
}

/// `own` is a block whose writer is still there, and will say so itself if it has lost a race.
pub fn pull_with(store: &Store, slug: &Slug, scope: Scope, own: Option<&Block>) -> Result<Found> {
    let Some(remote) = store.remote_for(slug) else {
        return Ok(Found::Nothing);
    };
    store.repo.open()?;
    let _all = fetch_lock(store, remote, "fetch", Access::Shared)?;
    let _own = fetch_lock(store, remote, &format!("fetch.{slug}"), Access::Exclusive)?;
    let before = store.sharing.get(slug);
    let fetch = |source: String, incoming: &str, found: fn(CommitId) -> Found| {
        let destination = format!("{incoming}{slug}");
        store.repo.clear_ref_lock(&destination)?;
        let transfer = || remote.fetch(&source, &destination, scope, &[]);
        Ok::<_, Error>(match containment::for_debate(store, slug, transfer)? {
            Fetched::Done => store
                .repo
                .resolve(&destination)?
                .map_or(Found::Nothing, found),
            Fetched::NoSuchRef => Found::Nothing,
            Fetched::Oversized => Found::Oversized,
        })
    };
    let found = match fetch(remote.branch(slug), INCOMING, Found::Branch)? {
        Found::Nothing => fetch(remote.archive(slug), INCOMING_ARCHIVE, Found::Archived)?,
        found => found,
    };
    take_in(store, slug, &found, before.as_ref(), own)?;
    Ok(found)
}

/// Fetches every debate at once. Returns the debates that are damaged or could not be taken in.
pub fn pull_all(store: &Store, with_archive: bool) -> Result<Vec<Error>> {
    let Some(remote) = &store.remote else {
        return Ok(Vec::new());
    };
    store.repo.open()?;
    let all = fetch_lock(store, remote, "fetch", Access::Exclusive)?;
    let (mut before, mut found) = (BTreeMap::new(), BTreeMap::new());
    for slug in store.sharing.slugs()? {
        if names::is_slug(&slug)
            && let Some(known) = store.sharing.get(&slug)
        {
            before.insert(slug.clone(), known);
            found.insert(slug, Found::Nothing);
        }
    }
    let mut one_by_one = Vec::new();
    let forgotten = store.withheld.all(Withheld::Forgotten)?;
    let mut fetch = |source: String,
                     incoming: &str,
                     wrap: fn(CommitId) -> Found,
                     found: &mut BTreeMap<Slug, Found>| {
        clear_dead_fetch_locks(store, incoming)?;
        let (all, there) = (format!("{source}*"), format!("{incoming}*"));
        let transfer = || remote.fetch(&all, &there, Scope::Large, &forgotten);
        let is_stopped = match containment::past_damage(store, transfer) {
            Err(error) if containment::is_of_damage(&error) => true,
            fetched => fetched? == Fetched::Oversized,
        };
        if is_stopped {
            // One bad branch fails the whole fetch, so each that changed gets its own.
            for (name, id) in remote.list(&source)? {
                let slug = Slug::new(name);
                found.remove(&slug);
                let is_known =
                    |known: &Sharing| known.delivered == Some(id) && known.damage.is_none();
                if names::is_slug(&slug) && !before.get(&slug).is_some_and(is_known) {
                    one_by_one.push(slug);
                }
            }
            return Ok::<_, Error>(());
        }
        for (slug, id) in store.repo.refs_under(incoming)? {
            if !names::is_slug(&slug) {
                // Left here, `x/y` would block the fetch of a later debate `x`.
                store.repo.delete_ref(&format!("{incoming}{slug}"))?;
            } else if !matches!(found.get(&slug), Some(Found::Branch(_))) {
                found.insert(slug, wrap(id));
            }
        }
        Ok(())
    };
    fetch(remote.branches_start(), INCOMING, Found::Branch, &mut found)?;
    let has_vanished = |(slug, known): (&Slug, &Sharing)| {
        known.delivered.is_some() && !known.archived && found.get(slug) == Some(&Found::Nothing)
    };
    if with_archive || before.iter().any(has_vanished) {
        fetch(
            remote.archive_start(),
            INCOMING_ARCHIVE,
            Found::Archived,
            &mut found,
        )?;
    } else {
        found.retain(|slug, found| *found != Found::Nothing || !before[slug].archived);
    }
    drop(all);
    let taken = found
        .iter()
        .map(|(slug, found)| (slug, take_in(store, slug, found, before.get(slug), None)));
    let pulled = one_by_one
        .iter()
        .map(|slug| (slug, pull(store, slug).map(|()| true)));
    let problem = |(slug, result): (&Slug, Result<bool>)| match result {
        Ok(true) => Some(store.sharing.damage(slug)?.to_error(slug)),
        Ok(false) => None,
        Err(error) => Some(error),
    };
    let problems = taken.chain(pulled).filter_map(problem).collect();
    maintenance::pack_if_crowded(store);
    Ok(problems)
}

fn fetch_lock(store: &Store, remote: &Remote, name: &str, access: Access) -> Result<Lock> {
    let lock = store.locks.named(name, access, remote.patience.get())?;
    lock.ok_or_else(|| {
        let why = format!("another fetch from {} has not finished", remote.shown());
        Error::remote(Code::RemoteTimeout, why)
    })
}

/// We hold the only fetch lock, so any lock file that a fetch would meet is a dead process's.
fn clear_dead_fetch_locks(store: &Store, incoming: &str) -> Result<()> {
    let names = files::names_in(&store.repo.git_dir().join(incoming))?;
    let mut locked = names.iter().filter_map(|name| name.strip_suffix(".lock"));
    locked.try_for_each(|slug| store.repo.clear_ref_lock(&format!("{incoming}{slug}")))?;
    match store
        .locks
        .named("refs", Access::Exclusive, Duration::ZERO)?
    {
        Some(_alone) => store.repo.clear_ref_lock("packed-refs"),
        None => Ok(()),
    }
}

/// Acts on what a fetch found; `before` is what we knew when it began. Returns false if there was nothing to do.
fn take_in(
    store: &Store,
    slug: &Slug,
    found: &Found,
    before: Option<&Sharing>,
    own: Option<&Block>,
) -> Result<bool> {
    let (tip, archived) = match found {
        Found::Branch(tip) => (Some(tip), false),
        Found::Archived(tip) => (Some(tip), true),
        Found::Nothing | Found::Oversized => (None, false),
    };
    let unchanged = before.map_or(tip.is_none(), |known| {
        known.delivered.as_ref() == tip && known.damage.is_none() && known.archived == archived
    });
    if unchanged
        && *found != Found::Oversized
        && (tip.is_none() || store.repo.tip(slug)?.as_ref() == tip)
    {
        return Ok(false);
    }
    let lock = store.locks.debate(slug)?;
    if store.remote_for(slug).is_none() {
        return Ok(false);
    }
    let local = store.load_locked(slug, &lock)?;
    if local.is_none() {
        store.withheld.clear(Withheld::Local, slug)?;
    }
    let known = store.sharing.get(slug);
    let mut sharing = known.clone().unwrap_or_default();
    let problem = |rule: Rule, detail: &str| Some(Damage::from(rule.broken(detail)));
    sharing.damage = match (tip, &local) {
        (_, Some(Local { stop: Some(_), .. })) => return Ok(false),
        (Some(tip), _) => follow(store, &lock, slug, tip, local.as_ref(), &mut sharing, own)?,
        (None, _) if *found == Found::Oversized => problem(
            Rule::Limit,
            "the remote's branch holds an object past the size limit",
        ),
        (None, _) => sharing
            .delivered
            .as_ref()
            .and(problem(Rule::Deleted, "the branch is gone from the remote")),
    };
    let is_behind =
        |damage: &Damage| matches!(damage.violation.rule, Rule::Rewound | Rule::Deleted);
    if sharing.damage.as_ref().is_some_and(is_behind)
        && known.as_ref().map(|k| &k.delivered) != before.map(|b| &b.delivered)
    {
        // A push from this store landed while we fetched, so what we saw is simply out of date.
        return Ok(false);
    }
    let Some(now) = store.load_locked(slug, &lock)? else {
        return sharing
            .damage
            .map_or(Ok(false), |damage| Err(damage.to_error(slug)));
    };
    sharing.archived = archived;
    if archived && sharing.damage.is_none() && sharing.delivered.as_ref() == Some(&now.head.commit)
    {
        if now.head.state.has_ended() {
            store.repo.archive(&lock, &now.head)?;
        } else {
            sharing.damage = problem(
                Rule::Deleted,
                "the branch was moved to the archive before the debate ended",
            );
        }
    }
    store.sharing.set(slug, &sharing)?;
    Ok(true)
}

/// Moves the branch to the valid part of the remote's, and returns what is wrong with the rest.
fn follow(
    store: &Store,
    lock: &DebateLock,
    slug: &Slug,
    tip: &CommitId,
    local: Option<&Local>,
    sharing: &mut Sharing,
    own: Option<&Block>,
) -> Result<Option<Damage>> {
    if let Some(local) = local
        && local.delivered() == Some(tip)
        && store.holds_delivered(local)?
    {
        return Ok(None);
    }
    let objects = store.repo.objects()?;
    let ours = local.map(|local| &local.head);
    let check = || verify::check(&objects, slug, tip, ours, &store.trust).in_store(slug);
    let mut checked = check()?;
    let is_unlisted = |damage: &Damage| damage.violation.rule == Rule::Untrusted;
    if store.trust.has_team() && checked.damage.as_ref().is_some_and(is_unlisted) {
        store.catch_up_with_team()?;
        checked = check()?;
    }
    if ours.is_some() && checked.head.is_none() {
        return Ok(checked.damage);
    }
    let extends = checked.extends_known;
    let (theirs, damage) = checked.into_valid(slug)?;
    match ours {
        Some(ours) if ours.commit == theirs.commit => {}
        Some(ours) if !extends => {
            let history = |tip: &CommitId| {
                verify::walk(&objects, tip, None)
                    .map(|walked| walked.0)
                    .map_err(|damage| damage.to_error(slug))
            };
            let (our_commits, their_commits) = (history(&ours.commit)?, history(&theirs.commit)?);
            if let Some(lost) = &sharing.delivered
                && !their_commits.contains(lost)
            {
                let mut detail = format!(
                    "the remote's branch no longer contains commit {}, which was verified before",
                    short(lost)
                );
                detail.extend(damage.map(|damage| format!(", and its {damage}")));
                return Ok(Some(Rule::Rewound.broken(detail).into()));
            }
            let common = our_commits
                .iter()
                .zip(&their_commits)
                .take_while(|(ours, theirs)| ours == theirs)
                .count();
            if common == 0 && !sharing.may_join {
                let violation =
                    Rule::Conflict.broken("the remote holds a different debate under this topic");
                return Ok(Some(violation.into()));
            }
            if common < their_commits.len() {
                let (our_rest, their_rest) = (&our_commits[common..], &their_commits[common..]);
                rebase::rebase(store, lock, ours, &theirs, our_rest, their_rest, own)?;
            }
        }
        _ => {
            store.move_branch(lock, &theirs, extends, None)?;
            maintenance::pack_now_and_then(store, &theirs.commit);
        }
    }
    (sharing.delivered, sharing.may_join) = (Some(theirs.commit), false);
    Ok(damage)
}
