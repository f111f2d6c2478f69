//! Getting this store's blocks to the remote, and telling a push that is under way from one that has failed.

use std::fs::File;
use std::thread;
use std::time::{Duration, Instant};

use super::remote::{self, Pushed, Scope};
use super::sharing::Sharing;
use super::{Local, Store, WRITER_PATIENCE, busy, verify};
use crate::error::{Code, Error, Failure, Result};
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

fn lock_name(slug: &str) -> String {
    format!("deliver.{slug}")
}

impl Store {
    pub fn begin_delivery(&self, slug: &str) -> Result<Delivery> {
        let under_way = self.remote.as_ref().map(|_| self.delivery_lock(slug, Access::Shared)).transpose()?;
        Ok(Delivery { slug: slug.to_owned(), fetched_at: None, own: None, _under_way: under_way })
    }

    /// The debate once no process is delivering it, or as it is when `patience` has run out.
    pub fn load_settled(&self, slug: &str, patience: Duration) -> Result<Option<Local>> {
        // Opened only to read, as a sandbox allows. With no such file, nobody has ever delivered.
        let file = File::open(self.lock_path(&lock_name(slug)));
        let _nobody_delivers = file.and_then(|file| Lock::on(file, Access::Exclusive, patience));
        self.load(slug)
    }

    /// Waits for any push of the debate to end, and lets none start while the lock is held.
    pub(super) fn stop_deliveries(&self, slug: &str) -> Result<Lock> {
        self.delivery_lock(slug, Access::Exclusive)
    }

    fn delivery_lock(&self, slug: &str, access: Access) -> Result<Lock> {
        self.named_lock(&lock_name(slug), access, WRITER_PATIENCE)?.ok_or_else(|| busy(slug))
    }

    /// False if the branch lacks what the remote was known to hold, as after a restore from a backup.
    pub(super) fn holds_delivered(&self, local: &Local) -> Result<bool> {
        let Some(delivered) = local.delivered() else { return Ok(true) };
        Ok(verify::walk(&self.objects()?, &local.head.commit, Some(delivered)).is_ok_and(|(_, is_met)| is_met))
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
                (Err(error), Some(pause)) if error.code == Code::RemoteUnreachable => thread::sleep(pause),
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
        let (started, mut standstills, mut obstacle) = (Instant::now(), 0, String::new());
        for race in 0..MOST_RACES {
            // Under the lock, since a lease that is newer than the commit would let the push rewind the remote.
            let Some(local) = self.load_locked(slug, &self.lock(slug)?)? else { return Ok(()) };
            if let Some(damage) = local.damage() {
                return Err(damage.to_error(slug));
            }
            if !self.holds_delivered(&local)? {
                pull()?;
                continue;
            }
            let (tip, known) = (local.head.commit, local.sharing.unwrap_or_default());
            if known.delivered.as_ref() == Some(&tip) {
                return Ok(());
            }
            let expected = known.delivered.as_deref().filter(|_| !known.archived);
            let pushed = remote.push(&remote.branch(slug), Some(&tip), expected)?;
            let (reason, allowed_standstills) = match pushed {
                Pushed::Accepted => {
                    let _lock = self.lock(slug)?;
                    // A fetch may have learnt more in the meantime.
                    if self.sharing(slug).unwrap_or_default().delivered == known.delivered {
                        return self.set_sharing(slug, &Sharing { delivered: Some(tip), ..Sharing::default() });
                    }
                    continue;
                }
                Pushed::Raced(reason) if remote::is_ref_locked(&reason) => (reason, MOST_RACES),
                Pushed::Raced(reason) => (reason, 4),
                Pushed::Declined(reason) => (reason, 0),
            };
            pull()?;
            if self.sharing(slug).unwrap_or_default() == known {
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
            thread::sleep(Duration::from_millis(fastrand::u64(0..=u64::from(10 * race + 40 * standstills))));
        }
        Err(Error::new(
            Failure::Remote,
            Code::RemoteBusy,
            format!("other pushes to {slug} kept getting in the way{obstacle}"),
        )
        .hint("try again; a lock file that stays is a dead push's, which whoever keeps the remote can remove"))
    }

    /// Puts a debate on the remote even if it has not been written to since the remote was set.
    pub fn share(&self, delivery: Delivery) -> Result<()> {
        let lock = self.lock(delivery.slug())?;
        self.mark_for_delivery(delivery.slug(), false)?;
        drop(lock);
        self.deliver(delivery)
    }
}
