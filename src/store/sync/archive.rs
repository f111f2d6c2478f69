//! Moves ended debates from `refs/heads/` to `refs/archive/`, where they stay readable and verifiable.

use super::containment;
use super::remote::{Pushed, Remote, Update};
use crate::error::{Code, Error, Result};
use crate::protocol::Slug;
use crate::store::{Head, Store};

/// Keeps one push's command line short enough for any platform.
const REFS_PER_PUSH: usize = 100;

/// A forge makes the first branch of an empty repository its default.
pub const CHANGE_DEFAULT_BRANCH: &str = "a default branch cannot be deleted: push another, such as `main`, and make that the default in the host's settings";

/// Archives delivered debates that have ended, and gives one result for each.
pub fn archive(store: &Store, heads: &[Head]) -> Result<Vec<Result<()>>> {
    let mut results = Vec::new();
    for batch in heads.chunks(REFS_PER_PUSH) {
        let mut moved: Vec<Result<()>> = batch.iter().map(|_| Ok(())).collect();
        if let Some(remote) = &store.remote {
            archive_on_remote(store, remote, batch, &mut moved)?;
        }
        for (head, result) in batch.iter().zip(moved) {
            results.push(result.and_then(|()| {
                let lock = store.locks.debate(head.slug())?;
                if let Some(mut known) = store.sharing.get(head.slug()) {
                    known.archived = true;
                    store.sharing.set(head.slug(), &known)?;
                }
                store.repo.archive(&lock, head)
            }));
        }
    }
    Ok(results)
}

/// The copy is pushed first and the branch deleted after, so the remote is never without the debate.
fn archive_on_remote(
    store: &Store,
    remote: &Remote,
    heads: &[Head],
    results: &mut [Result<()>],
) -> Result<()> {
    let earlier_copies = remote.list(&remote.archive_start())?;
    for deleting in [false, true] {
        let is_due = |index: &usize| {
            results[*index].is_ok() && store.sharing.get(heads[*index].slug()).is_some()
        };
        let due: Vec<usize> = (0..heads.len()).filter(is_due).collect();
        let update = |&index: &usize| {
            let (slug, commit) = (heads[index].slug(), Some(&heads[index].commit));
            match deleting {
                false => Update {
                    name: remote.archive(slug),
                    commit,
                    expected: earlier_copies.get(slug.as_str()),
                },
                true => Update {
                    name: remote.branch(slug),
                    commit: None,
                    expected: commit,
                },
            }
        };
        if due.is_empty() {
            break;
        }
        let updates: Vec<Update> = due.iter().map(update).collect();
        let pushed = containment::past_damage(store, || remote.push_all(&updates))?;
        for (index, pushed) in due.into_iter().zip(pushed) {
            if let Pushed::Raced(reason) | Pushed::Declined(reason) = pushed {
                results[index] = Err(refusal(remote, heads[index].slug(), &reason, deleting));
            }
        }
    }
    Ok(())
}

fn refusal(remote: &Remote, slug: &Slug, reason: &str, deleting: bool) -> Error {
    let message = format!("the remote did not archive {slug}: {reason}");
    if let Some(busy) = remote.busy(reason) {
        return Error { message, ..busy };
    }
    let error = Error::remote(Code::RemotePolicy, message);
    if !deleting {
        error.hint(
            "the host takes no push to refs/archive/: have that allowed, or leave ended debates as branches, which works as well",
        )
    } else if remote.default_branch() == Some(remote.branch(slug)) {
        error.hint(CHANGE_DEFAULT_BRANCH)
    } else {
        error.hint(
            "archiving needs the right to delete the branch, so lift the rule that protects it",
        )
    }
}
