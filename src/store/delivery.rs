//! Getting this store's blocks to the remote, and telling a push that is under way from one that has failed.

use std::thread;
use std::time::{Duration, Instant};

use super::remote::{Pushed, Scope};
use super::sharing::Sharing;
use super::{Local, Store, WRITER_PATIENCE, busy, verify};
use crate::error::{Error, Failure, Result};
use crate::protocol::Block;
use crate::system::files::{Access, Lock};

const JUST_NOW: Duration = Duration::from_secs(1);
const MOST_RACES: u32 = 30;
const PAUSES_WHEN_UNREACHED: [Duration; 2] = [Duration::from_millis(150), Duration::from_millis(450)];

/// Held from before a block is written until its push has ended, so that readers can wait for the result.
pub struct Delivery {
    slug: String,
    fetched_at: Option<Instant>,
    own: Option<Block>,
    _under_way: Option<Lock>,
}

impl Delivery {
    pub fn slug(&self) -> &str {
        &self.slug
    }

    /// Saves a second fetch, where the caller has just made one.
    pub fn fetched(self, at: Option<Instant>) -> Self {
        Self { fetched_at: at, ..self }
    }

    /// Names the caller's own block. If it loses a race the caller says so, and no notice does.
    pub fn of(self, own: &Block) -> Self {
        Self { own: Some(own.clone()), ..self }
    }
}

impl Store {
    pub fn begin_delivery(&self, slug: &str) -> Result<Delivery> {
        let lock = |_| self.delivery_lock(slug, Access::Shared, WRITER_PATIENCE)?.ok_or_else(|| busy(slug));
        let under_way = self.remote.as_ref().map(lock).transpose()?;
        Ok(Delivery { slug: slug.to_owned(), fetched_at: None, own: None, _under_way: under_way })
    }

    /// The debate once no process is delivering it, or as it is when `patience` has run out.
    pub fn load_settled(&self, slug: &str, patience: Duration) -> Result<Option<Local>> {
        // A read-only store gives no lock, and is read as it is.
        let _nobody_delivers = self.delivery_lock(slug, Access::Exclusive, patience);
        self.load(slug)
    }

    fn delivery_lock(&self, slug: &str, access: Access, patience: Duration) -> Result<Option<Lock>> {
        self.named_lock(&format!("deliver.{slug}"), access, patience)
    }

    /// How many of the debate's commits the remote has not accepted.
    pub fn undelivered_commits(&self, local: &Local) -> u32 {
        if !local.is_undelivered() {
            return 0;
        }
        let walked =
            self.objects().ok().and_then(|objects| verify::walk(&objects, &local.head.commit, local.delivered()).ok());
        walked.map_or(local.head.state.blocks + 1, |(commits, _)| commits.len() as u32)
    }

    /// The debates that hold blocks which the remote has not accepted.
    pub fn undelivered(&self) -> Result<Vec<String>> {
        let behind = |(slug, tip): &(String, String)| {
            self.sharing(slug).is_some_and(|known| known.delivered.as_ref() != Some(tip))
        };
        Ok(self.branches()?.into_iter().filter(behind).map(|(slug, _)| slug).collect())
    }

    /// Pushes whatever is undelivered, judging it again after each lost race.
    pub fn deliver(&self, mut delivery: Delivery) -> Result<()> {
        let mut pauses = PAUSES_WHEN_UNREACHED.into_iter();
        loop {
            match (self.deliver_once(&mut delivery), pauses.next()) {
                (Err(error), Some(pause)) if error.code == "remote-unreachable" => thread::sleep(pause),
                (result, _) => return result,
            }
        }
    }

    /// Like [`Store::deliver`], but gives up at the first failure of the network.
    pub fn deliver_once(&self, delivery: &mut Delivery) -> Result<()> {
        let Some(remote) = &self.remote else { return Ok(()) };
        let has_looked = delivery.fetched_at.take().is_some_and(|at| at.elapsed() < JUST_NOW);
        let slug = delivery.slug();
        let pull = || self.pull_with(slug, Scope::Small, delivery.own.as_ref());
        // A lease on a new branch says nothing of the archive, where the topic may be taken or have moved on.
        let makes_branch = self.sharing(slug).is_none_or(|known| known.archived || known.delivered.is_none());
        if makes_branch && !has_looked {
            pull()?;
        }
        let mut standstills = 0;
        for race in 0..MOST_RACES {
            // Under the lock, since a lease that is newer than the commit would let the push rewind the remote.
            let Some(local) = self.load_locked(slug, &self.lock(slug)?)? else { return Ok(()) };
            if let Some(damage) = local.damage() {
                return Err(damage.to_error(slug));
            }
            let (tip, known) = (local.head.commit, local.sharing.unwrap_or_default());
            if known.delivered.as_ref() == Some(&tip) {
                return Ok(());
            }
            let expected = known.delivered.as_deref().filter(|_| !known.archived);
            let (reason, may_pass) = match remote.push(&remote.branch(slug), Some(&tip), expected)? {
                Pushed::Accepted => {
                    let _lock = self.lock(slug)?;
                    // A fetch may have learnt more in the meantime.
                    if self.sharing(slug).unwrap_or_default().delivered == known.delivered {
                        return self.set_sharing(slug, &Sharing { delivered: Some(tip), ..Sharing::default() });
                    }
                    continue;
                }
                Pushed::Raced(reason) => (reason, true),
                Pushed::Declined(reason) => (reason, false),
            };
            pull()?;
            if self.sharing(slug).unwrap_or_default() == known {
                // Nothing moved, so this is the remote's policy, or a lock that another push still holds.
                standstills += 1;
                if !may_pass || standstills > 4 {
                    return Err(remote.declined(slug, &reason));
                }
            }
            thread::sleep(Duration::from_millis(fastrand::u64(0..=u64::from(10 * race + 40 * standstills))));
        }
        Err(Error::new(Failure::Remote, "remote-busy", format!("other pushes to {slug} kept getting there first")))
    }

    /// Puts a debate on the remote even if it has not been written to since the remote was set.
    pub fn share(&self, delivery: Delivery) -> Result<()> {
        let lock = self.lock(delivery.slug())?;
        self.mark_for_delivery(delivery.slug(), false)?;
        drop(lock);
        self.deliver(delivery)
    }
}
