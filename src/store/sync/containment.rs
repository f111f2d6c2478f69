//! Git looks at the whole store for any fetch or push. This keeps one debate's damage from stopping the others.

use super::git_errors;
use crate::error::{Error, ErrorCategory, Result};
use crate::protocol::Slug;
use crate::store::Store;
use crate::store::repair::corruption;
use crate::store::repo::loose;
use crate::store::repo::objects::Objects;
use crate::store::repo::refs::{INCOMING, INCOMING_ARCHIVE};

pub fn is_of_damage(error: &Error) -> bool {
    error.category == ErrorCategory::Remote && git_errors::is_of_damage(&error.message)
}

/// Runs `transfer`. If git trips over damage, takes that out of its way and runs it once more.
pub fn past_damage<T>(store: &Store, transfer: impl Fn() -> Result<T>) -> Result<T> {
    match transfer() {
        Err(error) if is_of_damage(&error) => {
            loose::set_aside_corrupt_objects(&store.repo)?;
            drop_broken_incoming_refs(store)?;
            transfer()
        }
        result => result,
    }
}

/// Like [`past_damage`], and where the debate's own copy is what fails, the remote is not blamed.
pub fn for_debate<T>(store: &Store, slug: &Slug, transfer: impl Fn() -> Result<T>) -> Result<T> {
    match past_damage(store, transfer) {
        Err(error) if is_of_damage(&error) => {
            let corruptions = corruption::of(store, slug)?;
            let cause = corruptions
                .iter()
                .find(|corruption| corruption.is_in_repository());
            Err(cause.map_or(error, |corruption| corruption.to_error(slug)))
        }
        result => result,
    }
}

/// They only say what the last fetch found.
fn drop_broken_incoming_refs(store: &Store) -> Result<()> {
    let objects = store.repo.objects()?;
    for start in [INCOMING, INCOMING_ARCHIVE] {
        for name in loose::ref_names(&store.repo, start)? {
            let is_broken = match store.repo.resolve(&name) {
                Ok(tip) => tip.is_some_and(|tip| objects.header(&tip).is_none()),
                Err(_) => true,
            };
            if is_broken {
                loose::drop_ref(&store.repo, &name)?;
            }
        }
    }
    Ok(())
}
