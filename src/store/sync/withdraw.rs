//! Taking back blocks that the remote has not accepted.

use super::fetch;
use super::rebase::{self, entries_of};
use crate::error::{Error, Result};
use crate::protocol::Slug;
use crate::store::repo::refs::own_branch;
use crate::store::repo::verify;
use crate::store::{Local, Store};
use crate::system::files::{self, Access};

/// Takes back what the remote has not accepted, and keeps each text as a draft. Returns how many blocks that was.
pub fn withdraw(store: &Store, slug: &Slug) -> Result<usize> {
    let _no_push = store.locks.delivery(slug, Access::Exclusive)?;
    // A push may have landed with its reply lost, so only a fetch can tell what is undelivered.
    fetch::pull(store, slug)?;
    let lock = store.locks.debate(slug)?;
    let Some(local) = store
        .load_locked(slug, &lock)?
        .filter(Local::is_undelivered)
    else {
        return Ok(0);
    };
    let (objects, shared) = (store.repo.objects()?, local.delivered());
    let (commits, _) = verify::walk(&objects, &local.head.commit, shared)
        .map_err(|damage| damage.to_error(slug))?;
    let history = store.repo.history(&local.head)?;
    let entries = entries_of(&history, &commits);
    store.repo.keep(&lock, slug, &local.head.commit)?;
    match shared {
        Some(commit) => {
            let checked = verify::check(&objects, slug, commit, None, &store.trust);
            store.move_branch(&lock, &checked.into_valid(slug)?.0, false, None)?;
        }
        None => {
            store.repo.delete_ref(&own_branch(slug))?;
            files::remove(&store.views.path(slug))?;
        }
    }
    let why = Error::usage("it was withdrawn");
    for entry in &entries {
        store.notice(rebase::keep_as_draft(store, &history.header, entry, &why));
    }
    Ok(entries.len())
}
