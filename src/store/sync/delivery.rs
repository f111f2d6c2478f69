//! Getting this store's blocks to the remote, and telling a push that is under way from one that has failed.

use std::thread;
use std::time::{Duration, Instant};

use super::remote::{Pushed, Scope};
use super::{containment, fetch, git_errors};
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::protocol::{Block, Slug};
use crate::store::Store;
use crate::system::files::{Access, Lock};

const JUST_NOW: Duration = Duration::from_secs(1);
const MOST_RACES: u32 = 30;
const PAUSES_WHEN_UNREACHED: [Duration; 2] =
    [Duration::from_millis(150), Duration::from_millis(450)];

/// Held from before a block is written until its push has ended, so that readers can wait for the result.
pub struct Delivery {
    slug: Slug,
    fetched_at: Option<Instant>,
    own: Option<Block>,
    _under_way: Option<Lock>,
}

impl Delivery {
    pub fn slug(&self) -> &Slug {
        &self.slug
    }

    /// Saves a second fetch, where the caller has just made one.
    pub fn fetched(mut self, at: Option<Instant>) -> Self {
        self.fetched_at = at;
        self
    }

    /// Names the caller's own block. If it loses a race the caller says so, and no notice does.
    pub fn of(mut self, own: &Block) -> Self {
        self.own = Some(own.clone());
        self
    }
}

pub fn begin(store: &Store, slug: &Slug) -> Result<Delivery> {
    let under_way = match store.remote {
        Some(_) => Some(store.locks.delivery(slug, Access::Shared)?),
        None => None,
    };
    Ok(Delivery {
        slug: slug.to_owned(),
        fetched_at: None,
        own: None,
        _under_way: under_way,
    })
}

/// Pushes whatever is undelivered, judging it again after each lost race.
pub fn deliver(store: &Store, mut delivery: Delivery) -> Result<()> {
    let mut pauses = PAUSES_WHEN_UNREACHED.into_iter();
    loop {
        match (deliver_once(store, &mut delivery), pauses.next()) {
            (Err(error), Some(pause)) if error.code == Code::RemoteUnreachable => {
                thread::sleep(pause)
            }
            (result, _) => return result,
        }
    }
}

/// Like [`deliver`], but gives up at the first failure of the network.
pub fn deliver_once(store: &Store, delivery: &mut Delivery) -> Result<()> {
    let Some(remote) = store.remote_for(delivery.slug()) else {
        return Ok(());
    };
    let has_looked = delivery
        .fetched_at
        .take()
        .is_some_and(|at| at.elapsed() < JUST_NOW);
    let slug = delivery.slug();
    let pull = || fetch::pull_with(store, slug, Scope::Small, delivery.own.as_ref());
    // A lease on a new branch says nothing of the archive, where the topic may be taken or have moved on.
    let makes_branch = store
        .sharing
        .get(slug)
        .is_none_or(|known| known.archived || known.delivered.is_none());
    if makes_branch && !has_looked {
        pull()?;
    }
    let (started, mut standstills, mut obstacle) = (Instant::now(), 0, String::new());
    for race in 0..MOST_RACES {
        // Under the lock, since a lease that is newer than the commit would let the push rewind the remote.
        let Some(local) = store.load_locked(slug, &store.locks.debate(slug)?)? else {
            return Ok(());
        };
        if let Some(damage) = local.damage() {
            return Err(damage.to_error(slug));
        }
        if !store.holds_delivered(&local)? {
            pull()?;
            continue;
        }
        let (tip, known) = (local.head.commit.clone(), local.sharing.unwrap_or_default());
        if known.delivered.as_ref() == Some(&tip) {
            return Ok(());
        }
        // The block is safe here, and goes out once the remote has been shown, or the key is merged.
        let held_back = |error| Error {
            category: ErrorCategory::Remote,
            ..error
        };
        if makes_branch {
            store.require_remote_is_current().map_err(held_back)?;
        }
        store
            .require_team_can_read(&local.head)
            .map_err(held_back)?;
        let expected = known.delivered.as_ref().filter(|_| !known.archived);
        let pushed = containment::for_debate(store, slug, || {
            remote.push(&remote.branch(slug), Some(&tip), expected)
        })?;
        let (reason, allowed_standstills) = match pushed {
            Pushed::Accepted => {
                let _lock = store.locks.debate(slug)?;
                // A fetch may have learnt more in the meantime.
                if store.sharing.get(slug).unwrap_or_default().delivered == known.delivered {
                    return store.sharing.set_delivered(slug, &tip);
                }
                continue;
            }
            Pushed::Raced(reason) if git_errors::is_ref_locked(&reason) => (reason, MOST_RACES),
            Pushed::Raced(reason) => (reason, 4),
            Pushed::Declined(reason) if remote.busy(&reason).is_some() => (reason, 1),
            Pushed::Declined(reason) => (reason, 0),
        };
        pull()?;
        if store.sharing.get(slug).unwrap_or_default() == known {
            // Nothing moved, so this is the remote's policy, or a lock that another push still holds.
            standstills += 1;
            if standstills > allowed_standstills {
                return Err(remote.declined(slug, &reason));
            }
            obstacle = format!(": {reason}");
            if allowed_standstills == MOST_RACES && started.elapsed() > remote.patience.get() {
                break;
            }
        }
        thread::sleep(Duration::from_millis(fastrand::u64(
            0..=u64::from(10 * race + 40 * standstills),
        )));
    }
    let why = format!("other pushes to {slug} kept getting in the way{obstacle}");
    Err(Error::remote(Code::RemoteBusy, why).hint(
        "try again; if a lock file stays, a crashed push left it, and the remote's administrator can remove it",
    ))
}

/// Puts a debate on the remote even if it has not been written to since the remote was set.
pub fn share(store: &Store, delivery: Delivery) -> Result<()> {
    let lock = store.locks.debate(delivery.slug())?;
    if let Some(local) = store.load_locked(delivery.slug(), &lock)? {
        store.mark_for_delivery(&local.head.header, false)?;
    }
    drop(lock);
    deliver(store, delivery)
}
