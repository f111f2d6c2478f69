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

/// What the pages learn from the work in the background.
#[derive(Clone, Copy, Default)]
pub struct News {
    /// Counts the changes to the store, and to `is_cut_off`.
    pub version: u64,
    /// Nothing can be fetched just now.
    pub is_cut_off: bool,
}

/// Fetches for ever, and tells `news` of each change.
pub fn follow(config: &Config, offline: bool, news: &watch::Sender<News>) {
    let tell = |is_cut_off| {
        news.send_modify(|news| {
            news.version += 1;
            news.is_cut_off = is_cut_off;
        });
    };
    loop {
        let mut known = None;
        let followed = wait::follow_store(config, offline, |app, is_cut_off| {
            let store = &app.store;
            let now = Some((store.repo.branches()?, store.undelivered()?, is_cut_off));
            if std::mem::replace(&mut known, now) != known {
                tell(is_cut_off);
            }
            Ok(())
        });
        if let Err(error) = followed {
            config
                .notices
                .tell(format!("live updates are paused: {error}"));
            tell(true);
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
