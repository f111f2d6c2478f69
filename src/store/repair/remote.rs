//! Restores a remote branch after a junk commit, a rewind or a deletion, once the store's own copy is whole.

use serde::Serialize;

use super::local;
use crate::error::{Code, Error, Result};
use crate::protocol::{CommitId, Rule, Slug};
use crate::store::sync::containment;
use crate::store::sync::fetch::{self, Found};
use crate::store::sync::remote::{Pushed, Scope};
use crate::store::{Damage, Store};

#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct Repaired {
    pub problem: String,
    pub commit: CommitId,
    /// The local ref that holds what was removed.
    pub kept: Option<String>,
    /// Only the store's own files were at fault.
    #[serde(skip)]
    pub is_local: bool,
}

/// `None` if there was nothing to repair.
pub fn repair(store: &Store, slug: &Slug) -> Result<Option<Repaired>> {
    let mended = local::mend(store, slug)?.join("; ");
    let restored = restore(store, slug);
    if mended.is_empty() {
        return restored;
    }
    match (restored, store.repo.tip(slug)?) {
        (Ok(None), Some(commit)) => Ok(Some(Repaired {
            problem: mended,
            commit,
            kept: None,
            is_local: true,
        })),
        (restored, _) => {
            store.notice(format!("mended the store's copy of {slug}: {mended}"));
            restored
        }
    }
}

fn restore(store: &Store, slug: &Slug) -> Result<Option<Repaired>> {
    let found = fetch::pull_with(store, slug, Scope::Unlimited, None)?;
    let Some(local) = store.load(slug)? else {
        return Ok(None);
    };
    if let Some(stop) = &local.stop {
        check_repairable(slug, stop)?;
        let lock = store.locks.debate(slug)?;
        let keep = |tip| store.repo.keep(&lock, slug, &tip);
        let kept = store.repo.tip(slug)?.map(keep).transpose()?;
        store.move_branch(&lock, &local.head, false, None)?;
        drop(lock);
        let here = Repaired {
            problem: stop.to_string(),
            commit: local.head.commit.clone(),
            kept,
            is_local: false,
        };
        return Ok(Some(restore(store, slug)?.unwrap_or(here)));
    }
    let (Some(remote), Some(damage)) =
        (&store.remote, local.sharing.and_then(|known| known.damage))
    else {
        return Ok(None);
    };
    check_repairable(slug, &damage)?;
    let (mut bad_tip, mut kept) = (None, None);
    if let Found::Branch(tip) = &found {
        bad_tip = Some(tip);
        kept = Some(store.repo.keep(&store.locks.debate(slug)?, slug, tip)?);
    }
    let commit = local.head.commit;
    let push = || remote.push(&remote.branch(slug), Some(&commit), bad_tip);
    match containment::for_debate(store, slug, push)? {
        Pushed::Accepted => {
            let _lock = store.locks.debate(slug)?;
            store.sharing.set_delivered(slug, &commit)?;
            Ok(Some(Repaired { problem: damage.to_string(), commit, kept, is_local: false }))
        }
        Pushed::Raced(_) => {
            let why = "the remote's branch moved during the repair";
            Err(Error::remote(Code::RemoteBusy, why).hint(format!("run `debate repair {slug}` again")))
        }
        Pushed::Declined(reason) => Err(remote.busy(&reason).unwrap_or_else(|| {
            let why = format!("the remote refused the repair: {reason}");
            Error::remote(Code::RemotePolicy, why).hint(format!(
                "where force pushes are forbidden, `debate fork {slug} NEW-TOPIC NAME` goes on under a new topic"
            ))
        })),
    }
}

/// These commits may be valid for everyone else, so they are never removed.
fn check_repairable(slug: &Slug, damage: &Damage) -> Result<()> {
    match damage.violation.rule {
        Rule::Newer | Rule::Untrusted | Rule::Conflict => Err(damage
            .to_error(slug)
            .hint("`repair` does not remove such commits")),
        _ => Ok(()),
    }
}
