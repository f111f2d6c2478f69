//! Removing every trace of one debate from the store.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::Store;
use super::drafts::Drafts;
use super::repair::corruption::{self, Corruption};
use super::repo::git::Git;
use super::repo::loose;
use super::shown::Subject;
use super::withheld::Withheld;
use crate::error::{AtPath, Result};
use crate::protocol::{Header, Kind, Slug, State, block, names};
use crate::system::files::{self, Access, Lock};

/// A repack or a first fetch of a large store takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Removes the debate's refs and files. Its objects stay until [`sweep`].
pub fn erase(store: &Store, slug: &Slug) -> Result<()> {
    let head = match store.load(slug) {
        Ok(local) => local.map(|local| local.head),
        Err(_) => store.views.cached(slug).map(|cached| cached.head),
    };
    let _no_push = store.locks.delivery(slug, Access::Exclusive)?;
    let _alone = shut_out_writers(store, slug)?;
    // A topic that never left this machine stays free for someone else's debate.
    if !store.withheld.is(Withheld::Local, slug) {
        store.withheld.mark(Withheld::Forgotten, slug)?;
    }
    // The refs go last, so that a command that was cut short can be run again.
    let mut paths = vec![store.views.path(slug), store.views.cache_path(slug)];
    paths.extend(Subject::ALL.map(|on| store.shown.path(slug, on)));
    // What was moved aside from the view's place, what was typed in the browser, and the caches of all debates.
    for (dir, start) in [
        ("", format!("{slug}.md.orig")),
        ("typing", format!("{slug}.")),
        ("cache", ".".to_owned()),
    ] {
        let dir = store.dir().join(dir);
        let names = files::names_in(&dir)?.into_iter();
        paths.extend(
            names
                .filter(|name| name.starts_with(&start))
                .map(|name| dir.join(name)),
        );
    }
    paths.extend(drafts(store, slug, head.as_ref().map(|head| &head.state))?);
    if let Some(head) = &head {
        paths.push(super::projects::path(store.dir(), &head.header.id));
        paths.push(super::projects::path(
            store.dir(),
            &super::projects::work_tree_key(&head.header.id),
        ));
        paths.extend(held_openings(&store.drafts, &head.header)?);
    }
    paths.iter().try_for_each(|path| files::remove(path))?;
    let seats = store.dir().join("seats").join(slug);
    files::if_present(fs::remove_dir_all(&seats)).at(&seats)?;
    store.sharing.forget(slug)?;
    for name in corruption::refs_of(store, slug)? {
        loose::drop_ref(&store.repo, &name)?;
    }
    Ok(())
}

/// Deletes the objects that no ref leads to. A damaged debate may need those for its repair, so then nothing is
/// deleted, and the damaged ones are returned.
pub fn sweep(store: &Store, slug: &Slug) -> Result<Vec<Slug>> {
    let mut corrupted = corruption::all(store)?;
    corrupted.retain(|_, corruptions| corruptions.iter().any(Corruption::is_in_repository));
    if !corrupted.is_empty() {
        return Ok(corrupted.into_keys().collect());
    }
    let _alone = shut_out_writers(store, slug)?;
    store.repo.open()?;
    loose::set_aside_corrupt_objects(&store.repo)?;
    // With no fetch under way, a pack that is marked to be kept is a dead fetch's.
    let packs = store.repo.git_dir().join("objects/pack");
    for name in files::names_in(&packs)? {
        if name.ends_with(".keep") {
            files::remove(&packs.join(name))?;
        }
    }
    let git = Git::of_store(&store.repo.git_dir());
    git.run(&["reflog", "expire", "--expire=now", "--all"], b"")?;
    git.run(
        &["repack", "-a", "-d", "-q", "-n", "--no-write-bitmap-index"],
        b"",
    )?;
    git.run(&["prune", "--expire=now"], b"")?;
    // Until now, this mark was all that a second try could find a local debate by.
    if store.repo.tip(slug)?.is_none() {
        store.withheld.clear(Withheld::Local, slug)?;
    }
    Ok(Vec::new())
}

/// No object is written, fetched or packed while these are held.
fn shut_out_writers(store: &Store, slug: &Slug) -> Result<Vec<Lock>> {
    let hold = |name| store.locks.hold(slug, name, Access::Exclusive, PATIENCE);
    ["pack", "fetch", "refs"].into_iter().map(hold).collect()
}

/// A draft is named `SLUG-AUTHOR-KIND-HASH`, and one slug may start another.
fn drafts(store: &Store, slug: &Slug, state: Option<&State>) -> Result<Vec<PathBuf>> {
    let mut others = store.repo.branches()?;
    others.append(&mut store.repo.archived()?);
    let start = Drafts::label(&format!("{slug}-"));
    let longer: Vec<String> = (others.keys())
        .map(|other| Drafts::label(&format!("{other}-")))
        .filter(|other| other.len() > start.len() && other.starts_with(&start))
        .collect();
    let mut authors = vec![names::USER.to_owned(), "lost".to_owned()];
    if let Some(state) = state {
        authors.extend(state.seats.iter().map(|seat| seat.name.clone()));
        authors.extend(state.guests.iter().cloned());
    }
    let is_ours = |name: &String| {
        let Some(rest) = name.strip_prefix(&start) else {
            return false;
        };
        let is_by = |author: &String| rest.starts_with(&Drafts::label(&format!("{author}-")));
        // Someone who was not in the debate, under a name of one word.
        let is_by_an_outsider = rest.split_once('-').is_some_and(|(_, rest)| {
            let is_of = |kind: &Kind| rest.starts_with(&Drafts::label(kind.noun()));
            Kind::ALL.iter().any(is_of)
        });
        (authors.iter().any(is_by) || is_by_an_outsider)
            && !longer.iter().any(|other| name.starts_with(other))
    };
    let dir = store.drafts.dir();
    let names = files::names_in(&dir)?.into_iter();
    Ok(names.filter(is_ours).map(|name| dir.join(name)).collect())
}

/// Also those whose seal was never written.
fn held_openings(drafts: &Drafts, header: &Header) -> Result<Vec<PathBuf>> {
    let is_ours = |seal: &String| {
        drafts.held_opening(seal).is_some_and(|held| {
            let mut seats = header.participants.iter();
            seats.any(|seat| block::seal_of(&header.id, seat, &held.salt, &held.text) == *seal)
        })
    };
    let dir = drafts.held_dir();
    let seals = files::names_in(&dir)?.into_iter();
    Ok(seals.filter(is_ours).map(|seal| dir.join(seal)).collect())
}
