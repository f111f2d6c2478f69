//! Fetching and delivering, and taking back what cannot be delivered.

use std::time::Instant;

use crate::app::names::slug_of;
use crate::app::signing::sealing;
use crate::app::{App, Freshness, Snapshot, rows, shown};
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::frozen::lineage;
use crate::protocol::{CommitId, Slug, Status};
use crate::store::sync::{delivery, fetch, withdraw};
use crate::store::withheld::Withheld;

/// What was done to several debates, and what went wrong with the others.
#[derive(Debug, Default)]
pub struct Batch {
    pub done: Vec<Slug>,
    pub problems: Vec<Error>,
}

impl Batch {
    /// Several steps may meet the same problem.
    fn add(&mut self, problem: Error) {
        let is_same = |known: &Error| known.message == problem.message;
        if !self.problems.iter().any(is_same) {
            self.problems.push(problem);
        }
    }
}

/// Fetches, verifies and delivers one debate, sharing it if it was not shared before.
/// With `publish`, even a local one is shared.
pub fn sync_one(app: &App, topic: &str, publish: bool) -> Result<Snapshot> {
    app.require_online()?;
    let slug = shown::slug_here(app, topic).map_or_else(|| slug_of(topic), Ok)?;
    if publish {
        self::publish(app, &slug)?;
    } else if app.store.is_local(&slug) {
        let why = format!("{slug} is local, so nothing was sent");
        app.store
            .notice(&Error::usage(why).hint(Remedy::Publish(slug.clone())));
        return Ok(sealing::reveal_and_deliver(app, app.local(&slug)?));
    }
    app.require_remote_is_current()?;
    app.store.withheld.clear(Withheld::Forgotten, &slug)?;
    fetch::pull(&app.store, &slug)?;
    let fetched_at = Instant::now();
    let debate = app
        .find(&slug)?
        .map_or_else(|| app.open(topic, Freshness::Fetched), Ok)?;
    let slug = debate.slug();
    if let (Snapshot::Unsigned { .. }, Some(_)) = (&debate, &app.store.remote) {
        return Err(Error::refused(
            Code::Unsigned,
            format!("{slug} is an unsigned transcript, and only signed debates are shared"),
        )
        .hint(Remedy::SignByImport(debate.path(&app.store)?)));
    }
    debate.require_undamaged()?;
    if app.store.remote.is_some() {
        let delivery = delivery::begin(&app.store, slug)?.fetched(Some(fetched_at));
        delivery::share(&app.store, delivery)?;
    }
    Ok(sealing::reveal_and_deliver(app, app.local(slug)?))
}

/// Lets a debate go to the remote, at the user's own word.
pub fn publish(app: &App, slug: &Slug) -> Result<()> {
    let store = &app.store;
    let remote = (store.remote.as_ref()).ok_or_else(|| no_remote_to_publish_on(app))?;
    app.require_remote_is_current()?;
    let Some(local) = store.load(slug)?.filter(|local| local.sharing.is_none()) else {
        return store.withheld.clear(Withheld::Local, slug);
    };
    let history = store.repo.history(&local.head)?;
    let is_ours = |(_, tip): &(String, CommitId)| {
        let mut signed = history.in_order().flat_map(|entry| &entry.signed);
        signed.any(|own| own.commit == *tip)
    };
    if store.is_local(slug) && !store.refs_on(remote, slug)?.iter().all(is_ours) {
        let why = format!("the remote has another debate under the topic {slug}");
        return Err(Error::refused(Code::Exists, why).hint(format!(
            "`debate fork {slug} NEW-TOPIC NAME` copies yours to a topic that can be published"
        )));
    }
    for quoted in lineage::quoted(&history.header) {
        // It may have been purged from the remote since this store last looked.
        fetch::pull(store, &quoted.slug)?;
        app.find(&quoted.slug)?
            .iter()
            .try_for_each(Snapshot::require_undamaged)?;
    }
    if let Some(source) = store.unpublished_source(&history.header) {
        let why = format!("{slug}'s brief holds the decision of {source}, which is not published");
        return Err(Error::usage(why).hint(Remedy::PublishSourceFirst {
            source: source.clone(),
            slug: slug.clone(),
        }));
    }
    store.publish(slug)
}

pub fn no_remote_to_publish_on(app: &App) -> Error {
    let error = Error::usage("this store has no remote to publish on");
    match app.store.unshown_remote {
        Some(_) => error.hint("`debate setup` shows the project's, and starts using it"),
        None => error.hint("`debate remote URL` sets one"),
    }
}

/// Fetches everything, and delivers what is undelivered. `done` names what was delivered.
pub fn sync_all(app: &App) -> Result<Batch> {
    app.require_online()?;
    app.require_remote_is_current()?;
    let mut batch = Batch {
        done: Vec::new(),
        problems: fetch::pull_all(&app.store, false)?,
    };
    let (rows, problems) = rows::all(&app.store, false)?;
    problems.into_iter().for_each(|problem| batch.add(problem));
    for slug in app.store.undelivered()? {
        match delivery::begin(&app.store, &slug)
            .and_then(|delivery| delivery::deliver(&app.store, delivery))
        {
            Ok(()) => batch.done.push(slug),
            Err(error) => batch.add(error),
        }
    }
    for row in rows
        .iter()
        .filter(|row| row.mode.is_structured() && row.status == Status::Open)
    {
        match app.local(&row.slug) {
            Ok(debate) => drop(sealing::reveal_and_deliver(app, debate)),
            Err(error) => batch.add(error),
        }
    }
    Ok(batch)
}

/// Turns undelivered blocks into drafts, and returns how many.
pub fn withdraw(app: &App, topic: &str) -> Result<usize> {
    app.require_online()?;
    withdraw::withdraw(&app.store, app.open(topic, Freshness::Known)?.slug())
}
