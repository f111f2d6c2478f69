//! Restores a remote branch after a junk commit, a rewind or a deletion.

use serde::Serialize;

use super::fetch::{self, Found};
use super::remote::{Pushed, Scope};
use crate::error::{Code, Error, Failure, Result};
use crate::protocol::Rule;
use crate::store::sharing::Sharing;
use crate::store::{Damage, Store};

#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct Repaired {
    pub problem: String,
    pub commit: String,
    /// The local ref that holds what was removed.
    pub kept: Option<String>,
}

/// `None` if there was nothing to repair.
pub fn repair(store: &Store, slug: &str) -> Result<Option<Repaired>> {
    let found = fetch::pull_with(store, slug, Scope::Unlimited, None)?;
    let Some(local) = store.load(slug)? else {
        return Ok(None);
    };
    if let Some(stop) = &local.stop {
        check_repairable(slug, stop)?;
        let lock = store.locks.debate(slug)?;
        let kept = store
            .repo
            .tip(slug)?
            .map(|tip| store.repo.keep(&lock, slug, &tip))
            .transpose()?;
        store.move_branch(&lock, &local.head, false, None)?;
        drop(lock);
        let here = Repaired {
            problem: stop.to_string(),
            commit: local.head.commit.clone(),
            kept,
        };
        return Ok(Some(repair(store, slug)?.unwrap_or(here)));
    }
    let (Some(remote), Some(damage)) =
        (&store.remote, local.sharing.and_then(|known| known.damage))
    else {
        return Ok(None);
    };
    check_repairable(slug, &damage)?;
    let bad_tip = if let Found::Branch(tip) = found {
        Some(tip)
    } else {
        None
    };
    let kept = bad_tip
        .as_ref()
        .map(|tip| store.repo.keep(&store.locks.debate(slug)?, slug, tip))
        .transpose()?;
    let commit = local.head.commit;
    match remote.push(&remote.branch(slug), Some(&commit), bad_tip.as_deref())? {
        Pushed::Accepted => {
            let _lock = store.locks.debate(slug)?;
            store.sharing.set(slug, &Sharing { delivered: Some(commit.clone()), ..Sharing::default() })?;
            Ok(Some(Repaired { problem: damage.to_string(), commit, kept }))
        }
        Pushed::Raced(_) => {
            Err(Error::new(Failure::Remote, Code::RemoteBusy, "the remote's branch moved during the repair")
                .hint(format!("run `debate repair {slug}` again")))
        }
        Pushed::Declined(reason) => {
            Err(Error::new(Failure::Remote, Code::RemotePolicy, format!("the remote refused the repair: {reason}"))
                .hint(format!(
                    "where force pushes are forbidden, `debate fork {slug} NEW-TOPIC NAME` goes on under a new topic"
                )))
        }
    }
}

/// These commits may be valid for everyone else, so they are never removed.
fn check_repairable(slug: &str, damage: &Damage) -> Result<()> {
    if matches!(
        damage.violation.rule,
        Rule::Newer | Rule::Untrusted | Rule::Conflict
    ) {
        return Err(damage
            .to_error(slug)
            .hint("`repair` does not remove such commits"));
    }
    Ok(())
}
