//! A seat that is always there.
//!
//! One loop watches every debate, and puts those in which the seat is due on the `backlog`. A few workers each `visit`
//! one debate at a time, within the seat's `budget`.

mod backlog;
pub mod budget;
mod visit;

use std::thread;
use std::time::Duration;

use self::backlog::Backlog;
use self::budget::Budget;
use self::visit::Visit;
pub use self::visit::{ListenerEvent, ListenerEventKind};
use super::session::plan::Plan;
use super::session::{attend, parallel};
use crate::app::admin::sync::sync_one;
use crate::app::debate::wait;
use crate::app::{App, rows};
use crate::config::Config;
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::protocol::{Slug, Standing, Status};
use crate::store::index::Row;
use crate::system::files::Access;

/// After a failure of the watch itself, such as a trust list that is being edited.
const RESTART_PAUSE: Duration = Duration::from_secs(5);

pub struct Listener<'a> {
    pub config: Config,
    pub offline: bool,
    /// It has the one seat.
    pub plan: Plan,
    pub budget: Budget,
    pub jobs: usize,
    pub tell: &'a (dyn Fn(ListenerEvent) + Sync),
}

impl Listener<'_> {
    fn seat(&self) -> &str {
        &self.plan.seats[0].name
    }

    fn app(&self) -> Result<App> {
        App::new(self.config.clone(), self.offline)
    }

    /// Returns only if it cannot start.
    pub fn run(&self, ready: impl FnOnce(&App)) -> Result<()> {
        let (app, seat) = (self.app()?, self.seat());
        let lock =
            app.store
                .locks
                .named(&format!("listen.{seat}"), Access::Exclusive, Duration::ZERO)?;
        let _alone = lock.ok_or_else(|| {
            Error::refused(
                Code::Busy,
                format!("another process on this store listens for {seat} already"),
            )
            .hint("let that one go on, or end it first")
        })?;
        ready(&app);
        let first_pause = self.plan.limits.pauses.last().copied().unwrap_or_default() * 2;
        let backlog = Backlog::new(first_pause, self.config.poll_interval * 2);
        thread::scope(|scope| {
            for _ in 0..self.jobs {
                scope.spawn(|| self.work(&backlog));
            }
            loop {
                if let Err(error) = self.watch(&backlog)
                    && error.category != ErrorCategory::Interrupted
                {
                    self.config.notices.tell(&error);
                    thread::sleep(RESTART_PAUSE);
                }
            }
        })
    }

    fn work(&self, backlog: &Backlog) {
        loop {
            let slug = backlog.next();
            let failure = self.serve(&slug).err();
            if backlog.done(&slug, failure.as_ref())
                && let Some(error) = failure
            {
                (self.tell)(ListenerEvent::of_error(&slug, &error));
            }
        }
    }

    /// Ends when the trust list changes, since what was fetched is judged by that.
    fn watch(&self, backlog: &Backlog) -> Result<()> {
        let app = self.app()?;
        wait::follow_all(&app, || {
            if self.config.trust()?.entries != app.store.trust.entries {
                return Err(Error::new(
                    ErrorCategory::Interrupted,
                    Code::Interrupted,
                    "the trust list changed",
                ));
            }
            let mut own = rows::all(&app.store, false)?.0;
            let undelivered = app.store.undelivered()?;
            own.retain(|row| {
                row.seats.iter().any(|seat| seat == self.seat())
                    && (row.status == Status::Open || undelivered.contains(&row.slug))
            });
            backlog.keep_only(own.iter().map(|row| row.slug.as_str()));
            // The longest wait comes first.
            for row in own.iter().rev() {
                match self.distrust(&app, row) {
                    Some(why) if backlog.skip(&row.slug) => (self.tell)(ListenerEvent::new(
                        &row.slug,
                        ListenerEventKind::Skipped,
                        why,
                    )),
                    Some(_) => {}
                    None => backlog.offer(row, || {
                        undelivered.contains(&row.slug) || self.has_work(&app, &row.slug)
                    }),
                }
            }
            Ok(())
        })
    }

    /// Why whoever started the debate may not spend this machine's money.
    fn distrust(&self, app: &App, row: &Row) -> Option<String> {
        match &row.founder {
            Some((name, key)) if app.store.trust.trusts(name, key) => None,
            Some((name, key)) => Some(format!(
                "{name} started it with the key {}, which is not on the trust list; `debate trust add {name} FILE` lists it",
                key.fingerprint()
            )),
            None => Some("nobody has signed it".to_owned()),
        }
    }

    fn has_work(&self, app: &App, slug: &Slug) -> bool {
        app.local(slug).is_ok_and(|debate| {
            matches!(
                debate.standing(self.seat()),
                Standing::YourTurn | Standing::ReviewSummary
            ) || debate.header().is_parallel()
                && parallel::may_think_ahead(debate.state(), self.seat())
        })
    }

    /// Takes the turns that are due, and delivers them.
    fn serve(&self, slug: &Slug) -> Result<()> {
        let app = self.app()?;
        let visit = Visit::new(self.tell, &self.budget, &app, self.seat(), slug)?;
        attend::attend(&app, slug, &self.plan, &visit)?;
        if app.is_online() && app.local(slug)?.is_undelivered() {
            sync_one(&app, slug, false)?;
        }
        Ok(())
    }
}
