//! The debates that wait for a worker. It remembers only those that are open.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::error::{Error, ErrorCategory};
use crate::protocol::Slug;
use crate::store::index::Row;
use crate::system::locked;

const LONGEST_PAUSE: Duration = Duration::from_secs(15 * 60);

pub struct Backlog {
    inner: Mutex<Inner>,
    has_work: Condvar,
    first_pause: Duration,
    outage_pause: Duration,
}

#[derive(Default)]
struct Inner {
    queue: VecDeque<Slug>,
    debates: HashMap<Slug, Tracked>,
}

#[derive(Default)]
struct Tracked {
    /// The last move and the turn when it was last offered. A note changes neither.
    position: Option<(u32, Option<String>)>,
    is_skipped: bool,
    /// It is in the queue, or with a worker.
    is_taken: bool,
    /// It has moved on since a worker took it.
    is_due_again: bool,
    failures: u32,
    last_failure: Option<String>,
    retry_at: Option<Instant>,
}

impl Backlog {
    /// A debate that fails is tried again after `first_pause`, and then after twice as long each time.
    /// To try the remote again costs nothing, so that is done after each `outage_pause`.
    pub fn new(first_pause: Duration, outage_pause: Duration) -> Self {
        Self {
            inner: Mutex::default(),
            has_work: Condvar::new(),
            first_pause,
            outage_pause,
        }
    }

    pub fn keep_only<'a>(&self, open: impl Iterator<Item = &'a str>) {
        let open: HashSet<&str> = open.collect();
        locked(&self.inner)
            .debates
            .retain(|slug, tracked| tracked.is_taken || open.contains(slug.as_str()));
    }

    /// Returns whether that is news.
    pub fn skip(&self, slug: &Slug) -> bool {
        let mut inner = locked(&self.inner);
        let tracked = inner.debates.entry(slug.to_owned()).or_default();
        tracked.position = None;
        !std::mem::replace(&mut tracked.is_skipped, true)
    }

    /// Queues a debate that has moved on or is due for another try, if it `has_work`.
    pub fn offer(&self, row: &Row, has_work: impl FnOnce() -> bool) {
        let mut inner = locked(&self.inner);
        let tracked = inner.debates.entry(row.slug.clone()).or_default();
        let position = Some((row.waits_on, row.turn.clone()));
        let has_moved = std::mem::replace(&mut tracked.position, position) != tracked.position;
        let is_retry = tracked
            .retry_at
            .take_if(|at| *at <= Instant::now())
            .is_some();
        tracked.is_skipped = false;
        if !(has_moved || is_retry) || !has_work() {
            return;
        }
        if std::mem::replace(&mut tracked.is_taken, true) {
            tracked.is_due_again = true;
        } else {
            inner.queue.push_back(row.slug.clone());
            self.has_work.notify_one();
        }
    }

    /// Waits for a debate to serve.
    pub fn next(&self) -> Slug {
        let mut inner = locked(&self.inner);
        loop {
            if let Some(slug) = inner.queue.pop_front() {
                return slug;
            }
            inner = self
                .has_work
                .wait(inner)
                .unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Returns whether the failure, if any, is another than last time.
    pub fn done(&self, slug: &Slug, failure: Option<&Error>) -> bool {
        let mut inner = locked(&self.inner);
        let tracked = inner.debates.entry(slug.to_owned()).or_default();
        let pause = |error: &Error| match error.category {
            ErrorCategory::Remote => self.outage_pause,
            _ => self
                .first_pause
                .saturating_mul(1 << tracked.failures.min(16))
                .min(LONGEST_PAUSE),
        };
        tracked.retry_at = failure.map(|error| Instant::now() + pause(error));
        tracked.failures = failure.map_or(0, |_| tracked.failures + 1);
        let message = failure.map(|error| error.message.clone());
        let is_news = std::mem::replace(&mut tracked.last_failure, message) != tracked.last_failure;
        tracked.is_taken = std::mem::take(&mut tracked.is_due_again) && failure.is_none();
        if tracked.is_taken {
            inner.queue.push_back(slug.to_owned());
            self.has_work.notify_one();
        }
        is_news
    }
}
