//! The server's work with the remote, so that no page waits for the network.

use std::thread;
use std::time::Duration;

use tokio::sync::watch;

use crate::app::App;
use crate::app::admin::sync::sync_all;
use crate::app::debate::wait;
use crate::config::Config;
use crate::error::{Error, Notice, Result};

const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(10);
/// Failures stretch the gap between two deliveries up to this many times.
const MOST_BACKOFF: u32 = 6;

/// Fetches for ever, and counts the changes to the store in `version`.
pub fn follow(config: &Config, offline: bool, version: &watch::Sender<u64>) {
    let mut known = None;
    loop {
        let followed = App::new(config.clone(), offline).and_then(|app| {
            wait::follow_all(&app, || {
                let now = Some((app.store.repo.branches()?, app.store.undelivered()?));
                if std::mem::replace(&mut known, now) != known {
                    version.send_modify(|version| *version += 1);
                }
                Ok(())
            })
        });
        if let Err(error) = followed {
            config
                .notices
                .tell(format!("live updates are paused: {error}"));
        }
        thread::sleep(PAUSE_AFTER_FAILURE);
    }
}

/// Delivers for ever what has not reached the remote. Each obstacle is told once.
pub fn deliver(config: &Config) {
    let (mut backoff, mut told) = (1, Vec::new());
    loop {
        thread::sleep(config.poll_interval * backoff);
        let problems = deliver_once(config).unwrap_or_else(|error| vec![error]);
        for problem in problems
            .iter()
            .filter(|problem| !told.contains(&problem.code))
        {
            config
                .notices
                .tell(Notice::about("not delivered yet: ", problem));
        }
        told = problems.iter().map(|problem| problem.code).collect();
        backoff = if problems.is_empty() {
            1
        } else {
            MOST_BACKOFF.min(2 * backoff)
        };
    }
}

fn deliver_once(config: &Config) -> Result<Vec<Error>> {
    let app = App::new(config.clone(), false)?;
    if !app.is_online() {
        return Ok(Vec::new());
    }
    for slug in app.store.undelivered()? {
        // A push that has begun is left to its process.
        let debate = app
            .local(&slug)
            .and_then(|debate| app.settled(debate, config.network_timeout));
        if debate.is_ok_and(|debate| debate.is_undelivered()) {
            return Ok(sync_all(&app)?.problems);
        }
    }
    Ok(Vec::new())
}
