//! Sleeping until a debate may have changed: file events here, and a schedule for looking at the remote.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::cancel::{Cancel, Wake};
use super::ssh::SshSession;
use super::url::{self, Address};
use crate::protocol::Slug;
use crate::store::Store;
use crate::system::platform;

/// Events can be lost, on a network file system for one.
const BACKSTOP: Duration = Duration::from_secs(2);
const WITHOUT_EVENTS: Duration = Duration::from_millis(200);
const FIRST_GAP: Duration = Duration::from_secs(1);
/// How long the gap takes to grow by a second.
const SLOWING: Duration = Duration::from_secs(15);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);

pub struct Watch<'a> {
    wakes: Receiver<Wake>,
    /// Keeps the channel open when nothing can be watched.
    sender: Sender<Wake>,
    watcher: Option<RefWatcher>,
    _ssh: Option<SshSession<'a>>,
    /// `None` with no remote.
    schedule: Option<Schedule>,
}

impl<'a> Watch<'a> {
    /// Watches one debate, or all of them.
    pub fn start(store: &'a Store, slug: Option<&Slug>, with_remote: bool) -> Self {
        let (sender, wakes) = mpsc::channel();
        let remote = match slug {
            _ if !with_remote => None,
            Some(slug) => store.remote_for(slug),
            None => store.remote.as_ref(),
        };
        let url = remote.map(|remote| remote.effective_url());
        let address = url.as_deref().map(url::parse);
        let mut roots = Vec::new();
        // A read-only store may have no repository yet; the timer covers that.
        if store.repo.open().is_ok() {
            roots.push((store.repo.git_dir().join("refs/heads"), Wake::Store));
        }
        if let Some(Address::Local(path)) = &address {
            for directory in ref_directories(path) {
                roots.push((directory, Wake::Remote));
            }
        }
        let ssh = remote
            .zip(address.as_ref())
            .and_then(|(remote, address)| SshSession::start(store, remote, address, slug, &sender));
        let schedule = remote.map(|_| Schedule {
            longest_gap: store.config.poll_interval,
            quiet_since: Instant::now(),
            failures: 0,
            due: Instant::now(),
        });
        Self {
            wakes,
            watcher: watch_refs(roots, slug, &sender),
            sender,
            _ssh: ssh,
            schedule,
        }
    }

    pub fn wake_on(&self, cancel: &Cancel) {
        cancel.wakes(self.sender.clone());
    }

    /// Sleeps until there is a reason to look again, or until `deadline`.
    pub fn sleep(&mut self, deadline: Option<Instant>) -> Wake {
        let timer = match self.watcher {
            Some(_) => Instant::now() + BACKSTOP,
            None => Instant::now() + WITHOUT_EVENTS,
        };
        let due = self.schedule.as_ref().map(|schedule| schedule.due);
        let until = [deadline, due]
            .into_iter()
            .flatten()
            .fold(timer, Instant::min);
        let patience = until.saturating_duration_since(Instant::now());
        let mut wakes = Vec::from_iter(self.wakes.recv_timeout(patience));
        wakes.extend(self.wakes.try_iter());
        if wakes.contains(&Wake::Remote) || due.is_some_and(|due| due <= Instant::now()) {
            Wake::Remote
        } else {
            Wake::Store
        }
    }

    /// Plans the next look at the remote.
    pub fn looked(&mut self, reached: bool, changed: bool) {
        let Some(schedule) = &mut self.schedule else {
            return;
        };
        schedule.failures = if reached { 0 } else { schedule.failures + 1 };
        if changed {
            schedule.quiet_since = Instant::now();
        }
        let quiet_for = schedule.quiet_since.elapsed();
        let gap = gap(quiet_for, schedule.failures, schedule.longest_gap);
        // Jitter keeps many seats from looking at the same moment.
        schedule.due = Instant::now() + gap.mul_f64(1.0 - fastrand::f64() / 5.0);
    }
}

struct Schedule {
    longest_gap: Duration,
    quiet_since: Instant,
    failures: u32,
    due: Instant,
}

/// A little over a second at first, so that with jitter 16 seats stay under 15 reads a second.
fn gap(quiet_for: Duration, failures: u32, longest: Duration) -> Duration {
    let usual = (FIRST_GAP.mul_f64(1.25 + quiet_for.div_duration_f64(SLOWING))).min(longest);
    (usual * 2u32.pow(failures.min(6))).min(LONGEST_BACKOFF.min(longest * 6).max(usual))
}

/// Where the repository at `path` keeps its refs.
pub fn ref_directories(path: &Path) -> Vec<PathBuf> {
    let suffixed = PathBuf::from(format!("{}.git", path.display()));
    let git_dir = [path.join(".git"), path.to_owned(), suffixed]
        .into_iter()
        .find(|dir| dir.join("refs").is_dir());
    let directories = git_dir
        .into_iter()
        .flat_map(|git_dir| [git_dir.join("refs"), git_dir.join("reftable")]);
    directories.filter(|directory| directory.is_dir()).collect()
}

/// Watches until it is dropped.
pub struct RefWatcher {
    watcher: RecommendedWatcher,
    roots: Vec<PathBuf>,
}

impl Drop for RefWatcher {
    fn drop(&mut self) {
        // A root that is gone has no watch left to remove.
        self.roots
            .iter()
            .for_each(|root| drop(self.watcher.unwatch(root)));
        std::thread::sleep(platform::PAUSE_AFTER_UNWATCHING);
    }
}

/// Sends each root's wake when a ref under it that could be `slug`'s changes.
pub fn watch_refs(
    roots: Vec<(PathBuf, Wake)>,
    slug: Option<&Slug>,
    sender: &Sender<Wake>,
) -> Option<RefWatcher> {
    let roots: Vec<(PathBuf, Wake)> = roots
        .into_iter()
        .filter_map(|(root, wake)| Some((root.canonicalize().ok()?, wake)))
        .collect();
    let (sender, slug, watched) = (sender.clone(), slug.cloned(), roots.clone());
    let handler = move |event: notify::Result<notify::Event>| {
        let matters = |path: &&PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            // A ref can appear in a new directory before that directory is watched.
            !name.ends_with(".lock")
                && (slug
                    .as_ref()
                    .is_none_or(|slug| name.ends_with(slug.as_str()))
                    || name == "tables.list"
                    || path.is_dir())
        };
        for (root, wake) in &watched {
            let concerns_us = |event: &notify::Event| {
                event.need_rescan()
                    || event
                        .paths
                        .iter()
                        .filter(matters)
                        .any(|path| path.starts_with(root))
            };
            if event.as_ref().map_or(true, concerns_us) {
                // The waiter may have returned already.
                let _ = sender.send(*wake);
            }
        }
    };
    // The default mask includes reads, and would wake on our own.
    let mut watcher = RecommendedWatcher::new(
        handler,
        notify::Config::default().with_event_kinds(EventKindMask::CORE),
    )
    .ok()?;
    roots
        .iter()
        .try_for_each(|(root, _)| watcher.watch(root, RecursiveMode::Recursive))
        .ok()?;
    (!roots.is_empty()).then(|| RefWatcher {
        watcher,
        roots: roots.into_iter().map(|(root, _)| root).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn looks_slow_down_when_quiet_and_back_off_on_errors() {
        let seconds = |quiet, failures, longest| {
            gap(
                Duration::from_secs(quiet),
                failures,
                Duration::from_secs_f64(longest),
            )
            .as_secs_f64()
        };
        assert_eq!(seconds(0, 0, 5.0), 1.25);
        assert_eq!(seconds(30, 0, 5.0), 3.25);
        assert_eq!(seconds(600, 0, 5.0), 5.0);
        assert_eq!(seconds(0, 2, 5.0), 5.0);
        assert_eq!(seconds(600, 40, 5.0), 30.0);
        assert_eq!(seconds(0, 0, 0.5), 0.5);
        assert_eq!(seconds(9000, 3, 180.0), 180.0);
    }
}
