//! Moves ended debates from `refs/heads/` to `refs/archive/`, where they stay readable and verifiable.

use super::remote::{Pushed, Remote, Update};
use crate::error::{Code, Error, Failure, Result};
use crate::store::sharing::Sharing;
use crate::store::{Head, Store};

/// Keeps one push's command line short enough for any platform.
const REFS_PER_PUSH: usize = 100;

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
                if let Some(known) = store.sharing.get(head.slug()) {
                    store.sharing.set(
                        head.slug(),
                        &Sharing {
                            archived: true,
                            ..known
                        },
                    )?;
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
    let earlier_copies = remote.list(&remote.archive(""))?;
    for deleting in [false, true] {
        let is_due = |index: &usize| {
            results[*index].is_ok() && store.sharing.get(heads[*index].slug()).is_some()
        };
        let due: Vec<usize> = (0..heads.len()).filter(is_due).collect();
        let update = |&index: &usize| {
            let (slug, commit) = (heads[index].slug(), Some(heads[index].commit.clone()));
            let earlier = earlier_copies
                .iter()
                .find(|(name, _)| name == slug)
                .map(|(_, id)| id.clone());
            match deleting {
                false => Update {
                    name: remote.archive(slug),
                    commit,
                    expected: earlier,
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
        for (index, pushed) in due
            .iter()
            .zip(remote.push_all(&due.iter().map(update).collect::<Vec<_>>())?)
        {
            if let Pushed::Raced(reason) | Pushed::Declined(reason) = pushed {
                let message = format!(
                    "the remote did not archive {}: {reason}",
                    heads[*index].slug()
                );
                results[*index] = Err(Error::new(Failure::Remote, Code::RemotePolicy, message)
                    .hint("archiving needs the right to push to refs/archive/ and to delete the branch"));
            }
        }
    }
    Ok(())
}
