//! Waiting for a turn, or for anything else to happen in a debate.

use std::time::{Duration, Instant};

use super::turn::TurnInfo;
use crate::app::names::{name_of, slug_of};
use crate::app::signing::sealing;
use crate::app::{App, Snapshot, rows, shown};
use crate::config::Config;
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::protocol::{Slug, Standing};
use crate::store::settings::Settings;
use crate::store::shown::Subject;
use crate::store::sync::cancel::{Cancel, Wake};
use crate::store::sync::watch::Watch;
use crate::store::sync::{delivery, fetch};

/// Even a wait that is out of time gives its one look at the remote this long.
const LEAST_FETCH_TIME: Duration = Duration::from_secs(2);
/// Waiting does not cure these.
const LASTING_FAILURES: [Code; 3] = [Code::RemoteAuth, Code::RemotePolicy, Code::RemoteFormat];

/// Returns once `name` has something to do or to tell the user, or the debate has ended.
#[derive(Default)]
pub struct Wait<'a> {
    pub topic: &'a str,
    pub name: &'a str,
    /// `None` is for ever.
    pub timeout: Option<Duration>,
    /// Also waits for the debate to be started, and for the user to answer.
    pub stay: bool,
    pub cancel: Cancel,
}

pub struct Waited {
    pub turn_info: TurnInfo,
    pub timed_out: bool,
}

impl Wait<'_> {
    pub fn run(self, app: &App) -> Result<Waited> {
        let name = name_of(self.name)?;
        // A seat that has been told of a review's end, and stays, is waiting for a revision.
        let slug =
            shown::slug_here(app, self.topic).filter(|_| self.stay && self.timeout.is_some());
        let told = slug.and_then(|slug| app.store.shown.get(&slug, Subject::Draft));
        let is_known_end = |debate: &Snapshot| {
            debate.header().is_revisable()
                && told
                    .as_ref()
                    .is_some_and(|told| debate.commit() == Some(&told.commit))
        };
        let (debate, is_over) = watch(app, &self, |debate| {
            debate.require_member(&name)?;
            Ok(match debate.standing(&name) {
                Standing::PeerTurn => false,
                Standing::UserNeeded => !self.stay,
                Standing::Converged => !is_known_end(debate),
                _ => true,
            })
        })?;
        let is_over = is_over || debate.standing(&name) == Standing::Converged;
        if is_over {
            shown::note(app, &debate, shown::TO_A_SEAT);
        }
        Ok(Waited {
            turn_info: TurnInfo::of(debate, name),
            timed_out: !is_over,
        })
    }
}

/// The debate once `holds` is true of it.
pub fn until(app: &App, topic: &str, holds: impl Fn(&Snapshot) -> bool) -> Result<Snapshot> {
    let patient = Wait {
        topic,
        ..Wait::default()
    };
    let (debate, _) = watch(app, &patient, |debate| Ok(holds(debate)))?;
    Ok(debate)
}

/// The debate after one short look at the remote.
pub fn glance(app: &App, topic: &str) -> Result<Snapshot> {
    let hasty = Wait {
        topic,
        timeout: Some(Duration::ZERO),
        ..Wait::default()
    };
    let (debate, _) = watch(app, &hasty, |_| Ok(true))?;
    Ok(debate)
}

/// Gives the debate, and whether it is over rather than out of time.
fn watch(
    app: &App,
    wait: &Wait,
    is_over: impl Fn(&Snapshot) -> Result<bool>,
) -> Result<(Snapshot, bool)> {
    let (topic, timeout) = (wait.topic, wait.timeout);
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let mut slug = slug_of(topic)?;
    let mut watch: Option<Watch> = None;
    let (mut wake, mut outage, mut last_seen) = (Wake::Remote, None::<Error>, None);
    loop {
        if wait.cancel.is_cancelled() {
            return Err(Error::new(
                ErrorCategory::Interrupted,
                Code::Interrupted,
                "the wait was cancelled",
            ));
        }
        let looked = wake == Wake::Remote && app.is_online();
        if looked {
            outage = look(app, &slug, deadline, outage.is_some())?;
        }
        let debate = match (app.find(&slug)?, &outage) {
            // No event tells of the end of another process's push.
            (Some(debate), None) if app.is_online() && debate.has_undelivered_end() => {
                Some(app.settled(debate, patience_until(app, deadline))?)
            }
            (Some(debate), _) => Some(sealing::reveal_and_deliver(app, debate)),
            (None, Some(_)) => None,
            (None, None) => {
                match rows::slug_by_title(&app.store, topic).filter(|other| *other != slug) {
                    Some(other) => {
                        (slug, watch) = (other, None);
                        continue;
                    }
                    None if wait.stay => None,
                    None => return Err(app.not_found(&slug)),
                }
            }
        };
        let is_late = deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let lasting = outage
            .clone()
            .filter(|error| LASTING_FAILURES.contains(&error.code) || is_late && debate.is_none());
        let progress = debate.as_ref().map(|debate| debate.state().bytes);
        if let Some(debate) = debate {
            let damage = debate.damage().map(|damage| damage.to_error(&slug));
            let over = is_over(&debate)?;
            match damage {
                // Nobody can write until it is repaired, but an end that was reached still stands.
                Some(error) if !(over && debate.state().has_ended()) => return Err(error),
                Some(error) => app.store.notice(&error),
                None => {}
            }
            if over || is_late && lasting.is_none() {
                return Ok((debate, over));
            }
        }
        if let Some(error) = lasting {
            return Err(error);
        }
        if is_late {
            return Err(Error::new(
                ErrorCategory::TimedOut,
                Code::TimedOut,
                format!("timed out: nobody has started {slug} yet"),
            )
            .hint("wait again, or check the topic with `debate list`"));
        }
        wake = match &mut watch {
            // Whatever happened before the watch began would be missed, so look once more.
            None => {
                watch
                    .insert(Watch::start(&app.store, Some(&slug), !app.offline))
                    .wake_on(&wait.cancel);
                if outage.is_some() {
                    Wake::Store
                } else {
                    Wake::Remote
                }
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
fn look(app: &App, slug: &Slug, deadline: Option<Instant>, was_out: bool) -> Result<Option<Error>> {
    let Some(remote) = &app.store.remote else {
        return Ok(None);
    };
    remote.patience.set(patience_until(app, deadline));
    let result = fetch::pull(&app.store, slug).and_then(|()| {
        let fetched_at = Some(Instant::now());
        let Some(debate) = app.find(slug)? else {
            return Ok(());
        };
        // A push that another process has begun is left to it.
        let debate = app.settled(debate, remote.patience.get())?;
        if debate.is_undelivered() && debate.damage().is_none() {
            let mut delivery = delivery::begin(&app.store, slug)?.fetched(fetched_at);
            delivery::deliver_once(&app.store, &mut delivery)?;
        }
        Ok(())
    });
    remote.patience.set(app.store.config.network_timeout);
    match result {
        Err(error) if error.category == ErrorCategory::Remote || error.code == Code::ReadOnly => {
            if !was_out {
                app.store
                    .notice(format!("using the local copy for now: {error}"));
            }
            Ok(Some(error))
        }
        other => other.map(|()| None),
    }
}

fn patience_until(app: &App, deadline: Option<Instant>) -> Duration {
    let usual = app.store.config.network_timeout;
    let left = deadline.map_or(usual, |deadline| {
        deadline.saturating_duration_since(Instant::now())
    });
    usual.min(left.max(LEAST_FETCH_TIME))
}

/// Calls `on_change` now, and whenever any debate may have changed, until it fails.
pub fn follow_all(app: &App, mut on_change: impl FnMut() -> Result<()>) -> Result<()> {
    follow_store(&app.store.config, app.offline, |_, _| on_change())
}

/// The same, and `on_change` gets the store as it is set up now, and whether the last fetch failed.
pub fn follow_store(
    config: &Config,
    offline: bool,
    mut on_change: impl FnMut(&App, bool) -> Result<()>,
) -> Result<()> {
    let setup = || {
        let team = config.team()?;
        let trust = config.trust_with(team.as_ref())?;
        let remotes = (
            Settings::read(&config.store_dir)?,
            team.and_then(|team| team.remote),
        );
        Ok::<_, Error>((remotes, trust.entries, trust.admitted))
    };
    // An open store keeps its remote and its trust list, so it is opened again when either changes.
    loop {
        let opened_with = setup()?;
        let app = App::new(config.clone(), offline)?;
        let mut watch = Watch::start(&app.store, None, !offline);
        let (mut wake, mut is_out) = (Wake::Remote, false);
        while setup()? == opened_with {
            if wake == Wake::Remote && app.is_online() {
                let fetched = fetch::pull_all(&app.store, false);
                if let (Err(error), false) = (&fetched, is_out) {
                    app.store
                        .notice(format!("using the local copy for now: {error}"));
                }
                is_out = fetched.is_err();
                watch.looked(!is_out, false);
            }
            on_change(&app, is_out)?;
            wake = watch.sleep(None);
        }
    }
}
