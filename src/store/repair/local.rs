//! Mends the store's own copy of a debate: from what is left here, then from the remote.

use std::fs;
use std::path::Path;

use super::corruption::{self, Corruption};
use super::rebuild::Remains;
use crate::error::{AtPath, Error, Remedy, Result};
use crate::protocol::frozen::text::count;
use crate::protocol::{CommitId, Rule, Slug};
use crate::store::repo::loose;
use crate::store::repo::objects::{all_ids, short};
use crate::store::repo::refs::{self, INCOMING, INCOMING_ARCHIVE, Purpose};
use crate::store::repo::repository::Repository;
use crate::store::sync::remote::{Fetched, Scope};
use crate::store::{DebateLock, Store};
use crate::system::files;

/// Returns what was wrong. What could not be saved is told in a notice.
pub fn mend(store: &Store, slug: &Slug) -> Result<Vec<String>> {
    let found = corruption::of(store, slug)?;
    let mut problems: Vec<String> = found.iter().map(Corruption::to_string).collect();
    let corrupt = loose::set_aside_corrupt_objects(&store.repo)?;
    if corrupt > 0 {
        let place = store.repo.damaged_dir();
        store.notice(format!(
            "set aside {} in {}",
            count(corrupt, "corrupt object"),
            place.display()
        ));
        if problems.is_empty() {
            problems.push("the store held a corrupt object".to_owned());
        }
    }
    if found.iter().any(Corruption::is_in_repository) {
        mend_repository(store, slug, &found)?;
    }
    // Some flaws show only once the history can be read.
    for corruption in corruption::of(store, slug)? {
        match &corruption {
            Corruption::Opening { seat, path } => give_up_opening(store, slug, seat, path)?,
            Corruption::Sharing(_) => store.sharing.set_undelivered(slug, false)?,
            Corruption::Cache(path) => files::remove(path)?,
            _ => return Err(beyond_repair(slug, &corruption)),
        }
        if !problems.contains(&corruption.to_string()) {
            problems.push(corruption.to_string());
        }
    }
    Ok(problems)
}

fn mend_repository(store: &Store, slug: &Slug, found: &[Corruption]) -> Result<()> {
    // A debate that was withdrawn or removed leaves other refs behind, and must not come back.
    let has_branch =
        !matches!(store.repo.tip(slug), Ok(None)) || found.contains(&Corruption::NoBranch);
    let remains = Remains::gather(store, slug)?;
    remains.rebuild_objects()?;
    let is_of_object = |corruption: &Corruption| matches!(corruption, Corruption::Object(..));
    let mut remote_tips = Vec::new();
    if corruption::of(store, slug)?.iter().any(is_of_object)
        || has_branch && !is_whole(store, remains.last_known_tip())?
    {
        // An outage ends the repair here, before anything is given up that the remote may hold.
        remote_tips = fetch_afresh(store, slug)?;
        Remains::gather(store, slug)?.rebuild_objects()?;
    }
    for start in [INCOMING, INCOMING_ARCHIVE] {
        remote_tips.extend(store.repo.resolve(&format!("{start}{slug}")).ok().flatten());
    }
    let lock = store.locks.debate(slug)?;
    let remains = Remains::gather(store, slug)?;
    let tip = store.repo.tip(slug).ok().flatten();
    if has_branch && !is_whole(store, tip.as_ref())? {
        restore_branch(store, &lock, slug, &remains, &remote_tips)?;
    }
    for name in corruption::refs_of(store, slug)? {
        if name != refs::own_branch(slug) && corruption::examine_ref(store, &name)?.is_some() {
            mend_other_ref(store, &lock, &name, &remains)?;
        }
    }
    Ok(())
}

fn is_whole(store: &Store, tip: Option<&CommitId>) -> Result<bool> {
    let objects = store.repo.objects()?;
    Ok(tip.is_some_and(|tip| corruption::read_history(&objects, tip).is_ok()))
}

/// Copies in all that the remote has of the debate, and returns its tips.
///
/// A fetch into the store would bring nothing, since git takes a commit that is there for all that is beneath it.
fn fetch_afresh(store: &Store, slug: &Slug) -> Result<Vec<CommitId>> {
    let Some(remote) = store.remote_for(slug) else {
        return Ok(Vec::new());
    };
    let scratch = tempfile::tempdir_in(store.dir()).at(store.dir())?;
    let fresh = Repository::in_store(scratch.path());
    fresh.open()?;
    let config = store.repo.git_dir().join("config");
    fs::copy(&config, fresh.git_dir().join("config")).at(&config)?;
    let (apart, mut tips) = (remote.for_repository(fresh.git_dir()), Vec::new());
    for name in [remote.branch(slug), remote.archive(slug)] {
        if apart.fetch(&name, &name, Scope::Large, &[])? == Fetched::Done {
            tips.extend(fresh.resolve(&name)?);
        }
    }
    let (theirs, ours) = (fresh.objects()?, store.repo.objects()?);
    for id in all_ids(&theirs)?.into_iter().filter(|id| !ours.exists(*id)) {
        let object = theirs.read(id)?;
        ours.write(object.kind(), object.data())?;
    }
    Ok(tips)
}

/// Points the branch at the best history that is whole, and keeps any later text as a draft.
fn restore_branch(
    store: &Store,
    lock: &DebateLock,
    slug: &Slug,
    remains: &Remains,
    remote_tips: &[CommitId],
) -> Result<()> {
    let (branch, archive) = (refs::own_branch(slug), refs::own_archive(slug));
    let is_absent = |name: &str| matches!(store.repo.resolve(name), Ok(None));
    let name = if is_absent(&branch) && !is_absent(&archive) {
        &archive
    } else {
        &branch
    };
    let Some(head) = remains.best_head(remote_tips)? else {
        return give_up_history(store, slug, remains.text());
    };
    let text = store.repo.transcript(&head)?;
    let unsaved = match remains.text().strip_prefix(&text) {
        Some(rest) => rest,
        None if text.starts_with(remains.text()) => "",
        None => remains.text(),
    };
    let last = short(&head.commit);
    if !unsaved.is_empty() {
        let label = format!("{slug}-lost");
        let path = store.drafts.save_or_fail(&label, unsaved.as_bytes())?;
        store.notice(format!(
            "the commits after {last} could not be saved; their text is kept in {}",
            path.display()
        ));
    } else if !is_whole(store, remains.last_known_tip())? && remains.last_known_tip().is_some() {
        store.notice(format!("nothing after {last} could be saved"));
    }
    loose::rewrite_ref(&store.repo, name, &head.commit)?;
    store.load_locked(slug, lock).map(drop)
}

/// With no commit left, the view reads as an unsigned transcript.
fn give_up_history(store: &Store, slug: &Slug, text: &str) -> Result<()> {
    let view = store.views.path(slug);
    if !text.is_empty() {
        files::replace_durably(&view, text.as_bytes(), files::ORDINARY)?;
    }
    files::remove(&store.views.cache_path(slug))?;
    store.sharing.forget(slug)?;
    for name in corruption::refs_of(store, slug)? {
        if corruption::examine_ref(store, &name)?.is_some() {
            loose::drop_ref(&store.repo, &name)?;
        }
    }
    let error = Error::invalid(
        Rule::Incomplete,
        format!("no commit of {slug} could be saved"),
    );
    Err(if text.is_empty() {
        error.hint("its topic is free again")
    } else {
        error.hint(Remedy::SignByImport(view.to_path_buf()))
    })
}

/// A kept ref is named after its commit. Any other is only a copy.
fn mend_other_ref(store: &Store, _lock: &DebateLock, name: &str, remains: &Remains) -> Result<()> {
    if matches!(refs::parse(name), Some((Purpose::Kept, _))) {
        if let Some(commit) = remains.commit_starting(name.rsplit('/').next().unwrap_or(name)) {
            loose::rewrite_ref(&store.repo, name, commit)?;
            if corruption::examine_ref(store, name)?.is_none() {
                return Ok(());
            }
        }
        store.notice(format!(
            "{name} is dropped, since the commits that it kept are lost"
        ));
    }
    loose::drop_ref(&store.repo, name)
}

fn give_up_opening(store: &Store, slug: &Slug, seat: &str, path: &Path) -> Result<()> {
    let content = fs::read(path).at(path)?;
    // The first line is the salt.
    let text = content
        .splitn(2, |&byte| byte == b'\n')
        .nth(1)
        .unwrap_or_default();
    let mut notice =
        format!("{seat} must post its opening again, and it will show as not as sealed");
    if !text.is_empty() {
        let draft = store
            .drafts
            .save_or_fail(&format!("{slug}-{seat}-opening"), text)?;
        notice += &format!("; what is left of it is kept in {}", draft.display());
    }
    store.notice(notice);
    files::remove(path)
}

fn beyond_repair(slug: &Slug, corruption: &Corruption) -> Error {
    Error::invalid(
        Rule::Incomplete,
        format!("the store's copy of {slug} cannot be mended: {corruption}"),
    )
    .hint("move the store aside; a new one with the same remote fetches the debates again")
}
