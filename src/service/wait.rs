//! Waiting for a turn, or for anything else to happen in a debate.

use std::time::{Duration, Instant};

use super::{Debate, Service, slug_of};
use crate::error::{Code, Error, Failure, Result};
use crate::protocol::Standing;
use crate::store::replicator::cancel::Wake;
use crate::store::replicator::watch::Watch;
use crate::store::replicator::{delivery, fetch};

/// Even a wait that is out of time gives its one look at the remote this long.
const LEAST_FETCH_TIME: Duration = Duration::from_secs(2);
/// Waiting does not cure these.
const LASTING_FAILURES: [Code; 3] = [Code::RemoteAuth, Code::RemotePolicy, Code::RemoteFormat];

pub struct Waited {
    pub debate: Debate,
    pub timed_out: bool,
}

impl Service {
    /// Returns once `name` has something to do or to tell the user, or the debate has ended.
    pub fn wait(&self, topic: &str, name: &str, timeout: Option<Duration>) -> Result<Waited> {
        self.wait_until(topic, timeout, |debate| {
            debate.require_member(name)?;
            Ok(self.standing(debate, name) != Standing::PeerTurn)
        })
    }

    /// Like [`Service::wait`], but also waits for the debate to be started, and for the user to answer.
    pub fn stay(&self, topic: &str, name: &str, timeout: Option<Duration>) -> Result<Waited> {
        self.watch(topic, timeout, true, |debate| {
            debate.require_member(name)?;
            Ok(!matches!(self.standing(debate, name), Standing::PeerTurn | Standing::UserNeeded))
        })
    }

    pub fn wait_until(
        &self,
        topic: &str,
        timeout: Option<Duration>,
        is_over: impl Fn(&Debate) -> Result<bool>,
    ) -> Result<Waited> {
        self.watch(topic, timeout, false, is_over)
    }

    fn watch(
        &self,
        topic: &str,
        timeout: Option<Duration>,
        may_be_missing: bool,
        is_over: impl Fn(&Debate) -> Result<bool>,
    ) -> Result<Waited> {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut slug = slug_of(topic)?;
        let mut watch: Option<Watch> = None;
        let (mut wake, mut outage, mut last_seen) = (Wake::Remote, None::<Error>, None);
        loop {
            let looked = wake == Wake::Remote && self.is_online();
            if looked {
                outage = self.look(&slug, deadline, outage.is_some())?;
            }
            let debate = match (self.find(&slug)?, &outage) {
                // No event tells of the end of another process's push.
                (Some(debate), None) if self.is_online() && self.has_undelivered_end(&debate) => {
                    Some(self.settled(debate, self.patience_until(deadline))?)
                }
                (Some(debate), _) => Some(self.reveal_and_deliver(debate)),
                (None, Some(_)) => None,
                (None, None) => match self.slug_by_title(topic).filter(|other| *other != slug) {
                    Some(other) => {
                        (slug, watch) = (other, None);
                        continue;
                    }
                    None if may_be_missing => None,
                    None => return Err(self.not_found(&slug)),
                },
            };
            let is_late = deadline.is_some_and(|deadline| Instant::now() >= deadline);
            let lasting =
                outage.clone().filter(|error| LASTING_FAILURES.contains(&error.code) || is_late && debate.is_none());
            let progress = debate.as_ref().map(|debate| debate.state().bytes);
            if let Some(debate) = debate {
                let damage = debate.damage().map(|damage| damage.to_error(&slug));
                let over = is_over(&debate)?;
                match damage {
                    // Nobody can write until it is repaired, but an end that was reached still stands.
                    Some(error) if !(over && debate.state().has_ended()) => return Err(error),
                    Some(error) => self.store.notice(&error),
                    None => {}
                }
                if over || is_late && lasting.is_none() {
                    return Ok(Waited { debate, timed_out: !over });
                }
            }
            if let Some(error) = lasting {
                return Err(error);
            }
            if is_late {
                return Err(Error::new(
                    Failure::TimedOut,
                    Code::TimedOut,
                    format!("timed out: nobody has started {slug} yet"),
                )
                .hint("wait again, or check the topic with `debate list`"));
            }
            wake = match &mut watch {
                // Whatever happened before the watch began would be missed, so look once more.
                None => {
                    watch = Some(Watch::start(&self.store, Some(&slug), !self.offline));
                    if outage.is_some() { Wake::Store } else { Wake::Remote }
                }
                Some(watch) => {
                    if looked {
                        watch.looked(outage.is_none(), progress != last_seen);
                    }
                    watch.sleep(deadline)
                }
            };
            last_seen = progress;
        }
    }

    /// Delivers and fetches once. Returns the failure if the remote is out of reach.
    fn look(&self, slug: &str, deadline: Option<Instant>, was_out: bool) -> Result<Option<Error>> {
        let Some(remote) = &self.store.remote else { return Ok(None) };
        remote.patience.set(self.patience_until(deadline));
        let result = fetch::pull(&self.store, slug).and_then(|()| {
            let fetched_at = Some(Instant::now());
            // A push that another process has begun is left to it.
            match self.find(slug)?.map(|debate| self.settled(debate, remote.patience.get())).transpose()? {
                Some(debate) if debate.is_undelivered() && debate.damage().is_none() => {
                    delivery::deliver_once(&self.store, &mut delivery::begin(&self.store, slug)?.fetched(fetched_at))
                }
                _ => Ok(()),
            }
        });
        remote.patience.set(self.store.config.network_timeout);
        match result {
            Err(error) if error.failure == Failure::Remote || error.code == Code::ReadOnly => {
                if !was_out {
                    self.store.notice(format!("going by the local copy for now: {error}"));
                }
                Ok(Some(error))
            }
            other => other.map(|()| None),
        }
    }

    fn patience_until(&self, deadline: Option<Instant>) -> Duration {
        let usual = self.store.config.network_timeout;
        let left = deadline.map_or(usual, |deadline| deadline.saturating_duration_since(Instant::now()));
        usual.min(left.max(LEAST_FETCH_TIME))
    }

    /// Calls `on_change` now, and whenever any debate may have changed, until it fails.
    pub fn follow_all(&self, mut on_change: impl FnMut() -> Result<()>) -> Result<()> {
        let mut watch = Watch::start(&self.store, None, !self.offline);
        let (mut wake, mut was_out) = (Wake::Remote, false);
        loop {
            if wake == Wake::Remote && self.is_online() {
                let fetched = fetch::pull_all(&self.store, false);
                if let (Err(error), false) = (&fetched, was_out) {
                    self.store.notice(format!("going by the local copy for now: {error}"));
                }
                was_out = fetched.is_err();
                watch.looked(!was_out, false);
            }
            on_change()?;
            wake = watch.sleep(None);
        }
    }
}
