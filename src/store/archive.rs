//! Moves ended debates from `refs/heads/` to `refs/archive/`, where they stay readable and verifiable.

use super::remote::{Pushed, Remote, Update};
use super::repository::{own_archive, own_branch};
use super::sharing::Sharing;
use super::{DebateLock, Head, Store};
use crate::error::{Code, Error, Failure, Result};

/// Keeps one push's command line short enough for any platform.
const REFS_PER_PUSH: usize = 100;

impl Store {
    /// Archives delivered debates that have ended, and gives one result for each.
    pub fn archive(&self, heads: &[Head]) -> Result<Vec<Result<()>>> {
        let mut results = Vec::new();
        for batch in heads.chunks(REFS_PER_PUSH) {
            let mut moved: Vec<Result<()>> = batch.iter().map(|_| Ok(())).collect();
            if let Some(remote) = &self.remote {
                self.archive_on_remote(remote, batch, &mut moved)?;
            }
            for (head, result) in batch.iter().zip(moved) {
                results.push(result.and_then(|()| {
                    let lock = self.lock(head.slug())?;
                    if let Some(known) = self.sharing(head.slug()) {
                        self.set_sharing(head.slug(), &Sharing { archived: true, ..known })?;
                    }
                    self.archive_here(&lock, head)
                }));
            }
        }
        Ok(results)
    }

    /// The copy is pushed first and the branch deleted after, so the remote is never without the debate.
    fn archive_on_remote(&self, remote: &Remote, heads: &[Head], results: &mut [Result<()>]) -> Result<()> {
        let earlier_copies = remote.list(&remote.archive(""))?;
        for deleting in [false, true] {
            let is_due = |index: &usize| results[*index].is_ok() && self.sharing(heads[*index].slug()).is_some();
            let due: Vec<usize> = (0..heads.len()).filter(is_due).collect();
            let update = |&index: &usize| {
                let (slug, commit) = (heads[index].slug(), Some(heads[index].commit.clone()));
                let earlier = earlier_copies.iter().find(|(name, _)| name == slug).map(|(_, id)| id.clone());
                match deleting {
                    false => Update { name: remote.archive(slug), commit, expected: earlier },
                    true => Update { name: remote.branch(slug), commit: None, expected: commit },
                }
            };
            if due.is_empty() {
                break;
            }
            for (index, pushed) in due.iter().zip(remote.push_all(&due.iter().map(update).collect::<Vec<_>>())?) {
                if let Pushed::Raced(reason) | Pushed::Declined(reason) = pushed {
                    let message = format!("the remote did not archive {}: {reason}", heads[*index].slug());
                    results[*index] = Err(Error::new(Failure::Remote, Code::RemotePolicy, message)
                        .hint("archiving needs the right to push to refs/archive/ and to delete the branch"));
                }
            }
        }
        Ok(())
    }

    pub(super) fn archive_here(&self, lock: &DebateLock, head: &Head) -> Result<()> {
        let branch = own_branch(head.slug());
        if self.resolve(&branch)?.as_ref() == Some(&head.commit) {
            self.set_ref(lock, &own_archive(head.slug()), &head.commit)?;
            self.delete_ref(&branch)?;
        }
        Ok(())
    }
}
