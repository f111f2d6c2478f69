//! What this store knows of each debate on its remote.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::repo::cache;
use super::repo::verify::Damage;
use crate::error::Result;
use crate::protocol::{CommitId, Rule, Slug};
use crate::system::files;

/// What this store knows of a debate on the remote. A debate with no such file has never been shared.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sharing {
    /// The last verified commit that the remote is known to hold.
    pub delivered: Option<CommitId>,
    pub damage: Option<Damage>,
    /// The remote holds it in the archive, with no branch.
    pub archived: bool,
    /// Started here for this remote and not yet delivered, so it gives way to another first commit.
    pub may_join: bool,
}

pub struct SharingFiles {
    dir: PathBuf,
    has_remote: bool,
}

impl SharingFiles {
    pub fn in_store(store_dir: &Path, has_remote: bool) -> Self {
        Self {
            dir: store_dir.join("sharing"),
            has_remote,
        }
    }

    pub fn slugs(&self) -> Result<Vec<Slug>> {
        let names = files::names_in(&self.dir)?;
        Ok(names.into_iter().map(Slug::new).collect())
    }

    pub fn get(&self, slug: &Slug) -> Option<Sharing> {
        self.has_remote.then(|| self.read(slug)).flatten()
    }

    fn read(&self, slug: &Slug) -> Option<Sharing> {
        let bytes = fs::read(self.dir.join(slug)).ok()?;
        // A file that a power cut left empty still says that the debate is shared.
        Some(serde_json::from_slice(&bytes).unwrap_or_default())
    }

    /// The debate's file, if it is there and says nothing.
    pub fn unreadable(&self, slug: &Slug) -> Option<PathBuf> {
        let path = self.dir.join(slug);
        let bytes = fs::read(&path).ok()?;
        serde_json::from_slice::<Sharing>(&bytes)
            .is_err()
            .then_some(path)
    }

    pub fn forget(&self, slug: &Slug) -> Result<()> {
        files::remove(&self.dir.join(slug))
    }

    pub fn set(&self, slug: &Slug, sharing: &Sharing) -> Result<()> {
        files::replace(&self.dir.join(slug), &cache::json(sharing), files::ORDINARY)
    }

    /// Why this store does not follow the remote's branch, if it does not.
    pub fn damage(&self, slug: &Slug) -> Option<Damage> {
        self.get(slug)?.damage
    }

    /// The remote has just accepted `commit` as the branch's tip.
    pub(super) fn set_delivered(&self, slug: &Slug, commit: &CommitId) -> Result<()> {
        let sharing = Sharing {
            delivered: Some(commit.clone()),
            ..Sharing::default()
        };
        self.set(slug, &sharing)
    }

    /// The debate is shared, and the remote is not known to hold any of it.
    pub(super) fn set_undelivered(&self, slug: &Slug, may_join: bool) -> Result<()> {
        let sharing = Sharing {
            may_join,
            ..Sharing::default()
        };
        self.set(slug, &sharing)
    }

    pub(super) fn mark_for_delivery(&self, slug: &Slug, is_new: bool) -> Result<()> {
        if is_new || self.get(slug).is_none() {
            self.set_undelivered(slug, is_new)?;
        }
        Ok(())
    }

    /// What we knew of one remote says nothing of the next. Only the duty to deliver carries over, and a purge,
    /// since the next may be the same one under another address.
    pub fn forget_remote(&self, undelivered: &[Slug]) -> Result<()> {
        for slug in self.slugs()? {
            let damage = self.read(&slug).and_then(|known| known.damage);
            if damage.is_some_and(|damage| damage.violation.rule == Rule::Deleted) {
                continue;
            }
            match self.get(&slug) {
                Some(old) if undelivered.contains(&slug) => {
                    self.set_undelivered(&slug, old.may_join)?
                }
                _ => self.forget(&slug)?,
            }
        }
        Ok(())
    }
}
