//! `App`, which opens debates: by topic, and as fresh as each use case needs.

use std::cell::Cell;
use std::time::Duration;

use super::names::slug_of;
use super::unsigned::find_unsigned;
use super::{Snapshot, rows};
use crate::config::Config;
use crate::error::{Code, Error, Hint, Notice, Remedy, Result};
use crate::protocol::{History, Slug};
use crate::store::Store;
use crate::store::sync::fetch;
use crate::store::withheld::Withheld;

const LEAST_LIKENESS: f64 = 0.75;

/// What every use case is given.
pub struct App {
    pub store: Store,
    /// Never touches the network.
    pub offline: bool,
    /// The last fetch of one debate failed.
    is_cut_off: Cell<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// What this machine has, and so what its user can have seen. It fetches only a debate that is not here.
    Known,
    /// After a fetch. With the remote out of reach or damaged, the local copy and a notice.
    Fetched,
}

impl App {
    pub fn new(config: Config, offline: bool) -> Result<Self> {
        Ok(Self {
            store: Store::open(config)?,
            offline,
            is_cut_off: Cell::new(false),
        })
    }

    pub fn is_online(&self) -> bool {
        self.store.remote.is_some() && !self.offline
    }

    /// Call it before the project's records are read, so that a merge counts without a `git fetch`.
    pub fn learn_of_merges(&self) {
        if self.is_online() {
            self.store.fetch_default_branch();
        }
    }

    /// Call it before a debate first goes to the remote.
    pub fn require_remote_is_current(&self) -> Result<()> {
        if self.is_online() {
            self.store.require_remote_is_current()?;
        }
        Ok(())
    }

    /// After one fetch, whether another is worth its wait.
    pub(super) fn has_reached_remote(&self) -> bool {
        self.is_online() && !self.is_cut_off.get()
    }

    pub(super) fn require_online(&self) -> Result<()> {
        if self.offline {
            return Err(Error::usage("this command needs the remote").hint(Remedy::GoOnline));
        }
        Ok(())
    }

    pub fn open(&self, topic: &str, freshness: Freshness) -> Result<Snapshot> {
        if freshness == Freshness::Known {
            return match self.find(&slug_of(topic)?)? {
                Some(debate @ Snapshot::Signed(_)) => Ok(debate),
                _ => self.fetch_and_find(topic),
            };
        }
        let debate = self.fetch_and_find(topic)?;
        if let Some(damage) = debate.damage() {
            self.store.notice(Notice::about(
                "staying at the last valid commit. ",
                &damage.to_error(debate.slug()),
            ));
        }
        Ok(debate)
    }

    /// The whole debate, after a fetch.
    pub fn read_history(&self, topic: &str) -> Result<History> {
        self.open(topic, Freshness::Fetched)?.history(&self.store)
    }

    /// What cannot be fetched gets a notice.
    pub(super) fn fetch_all(&self, with_archive: bool) {
        for problem in self.fetch_all_problems(with_archive) {
            self.store.notice(&problem);
        }
    }

    /// Fetches every debate, and returns what is wrong with single ones. An outage gets a notice.
    pub(super) fn fetch_all_problems(&self, with_archive: bool) -> Vec<Error> {
        if self.offline {
            return Vec::new();
        }
        let fetched = fetch::pull_all(&self.store, with_archive);
        fetched
            .inspect_err(|error| self.note_failed_fetch(error))
            .unwrap_or_default()
    }

    fn note_failed_fetch(&self, error: &Error) {
        self.store
            .notice(format!("answering from the local copy: {error}"));
    }

    pub(super) fn fetch_and_find(&self, topic: &str) -> Result<Snapshot> {
        let slug = slug_of(topic)?;
        let fetched = self.fetch(&slug);
        self.is_cut_off.set(fetched.is_err());
        match (self.find(&slug)?, fetched) {
            (Some(debate), Ok(())) if self.offline => Ok(debate),
            (Some(debate), Ok(())) => self.settled(debate, self.store.config.network_timeout),
            (Some(debate), Err(error)) => {
                self.note_failed_fetch(&error);
                // A sandbox that cannot fetch can still see another process's push end.
                if error.code == Code::ReadOnly {
                    self.settled(debate, self.store.config.network_timeout)
                } else {
                    Ok(debate)
                }
            }
            (None, fetched) => match (rows::slug_by_title(&self.store, topic), fetched) {
                (Some(other), _) if other != slug => self.fetch_and_find(&other),
                (_, Err(error)) => Err(error),
                (_, Ok(())) => Err(self.not_found(&slug)),
            },
        }
    }

    pub fn fetch(&self, slug: &Slug) -> Result<()> {
        if self.offline {
            Ok(())
        } else {
            fetch::pull(&self.store, slug)
        }
    }

    /// The debate as this machine has it now.
    pub fn find(&self, slug: &Slug) -> Result<Option<Snapshot>> {
        match self.store.load(slug)? {
            Some(local) => Ok(Some(Snapshot::Signed(Box::new(local)))),
            None => find_unsigned(&self.store, slug),
        }
    }

    pub fn local(&self, slug: &Slug) -> Result<Snapshot> {
        self.find(slug)?.ok_or_else(|| self.not_found(slug))
    }

    /// Blocks that another process is pushing just now are not reported as undelivered: the result is waited for.
    pub fn settled(&self, debate: Snapshot, patience: Duration) -> Result<Snapshot> {
        if !debate.is_undelivered() {
            return Ok(debate);
        }
        let settled = self.store.load_settled(debate.slug(), patience)?;
        Ok(settled.map_or(debate, |local| Snapshot::Signed(Box::new(local))))
    }

    pub(super) fn not_found(&self, slug: &Slug) -> Error {
        if self.store.withheld.is(Withheld::Forgotten, slug) {
            let error = Error::refused(Code::NotFound, format!("{slug} was forgotten here"));
            return match self.store.remote {
                Some(_) => error.hint(format!(
                    "if the remote still has it, `debate sync {slug}` fetches it again"
                )),
                None => error,
            };
        }
        let (rows, _) = rows::all(&self.store, false).unwrap_or_default();
        let mut known: Vec<Slug> = rows.into_iter().map(|row| row.slug).collect();
        let mut message = format!(
            "there is no debate {slug} in {}",
            self.store.dir().display()
        );
        if let Some(remote) = &self.store.remote
            && !self.offline
        {
            let listed = remote.list(&remote.branches_start()).unwrap_or_default();
            known.extend(listed.into_keys().map(Slug::new));
            message += &format!(" or on {}", remote.shown());
        }
        let likeness = |other: &Slug| match strsim::jaro_winkler(slug, other) {
            likeness if other.contains(slug.as_str()) => likeness.max(0.9),
            likeness => likeness,
        };
        let error = Error::refused(Code::NotFound, message);
        let scored = known.iter().map(|other| (likeness(other), other));
        match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((likeness, nearest)) if likeness >= LEAST_LIKENESS => {
                error.hint(format!("did you mean {nearest}?"))
            }
            _ => error.hint(Hint::FindOrStart {
                has_remote: self.store.remote.is_some(),
            }),
        }
    }
}
