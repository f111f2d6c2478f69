//! Finding the store's own files that are emptied, cut short or gone, and the debate that each belongs to.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::PathBuf;

use crate::error::{Code, Error, Result};
use crate::identity::TrustList;
use crate::protocol::{CommitId, Rule, RuleError, Slug, limits, names};
use crate::store::Store;
use crate::store::drafts::Held;
use crate::store::repo::loose;
use crate::store::repo::objects::{self, Objects};
use crate::store::repo::refs::{self, Purpose};
use crate::store::repo::verify::{self, damaged_copy};
use crate::system::files;

#[derive(Debug, PartialEq)]
pub enum Corruption {
    /// Its file holds no id.
    Ref(String),
    /// The view and the cache are as a branch left them, and there is none.
    NoBranch,
    /// The history of this ref lacks an object.
    Object(String, RuleError),
    Opening {
        seat: String,
        path: PathBuf,
    },
    Sharing(PathBuf),
    /// It costs only time.
    Cache(PathBuf),
}

impl fmt::Display for Corruption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ref(name) => write!(f, "the ref {name} cannot be read"),
            Self::NoBranch => write!(f, "its branch is gone"),
            Self::Object(name, violation) => write!(f, "{violation}, in {name}"),
            Self::Opening { seat, path } => {
                write!(
                    f,
                    "{} no longer holds the opening that {seat} sealed",
                    path.display()
                )
            }
            Self::Sharing(path) | Self::Cache(path) => {
                write!(f, "{} cannot be read", path.display())
            }
        }
    }
}

impl Corruption {
    pub fn is_in_repository(&self) -> bool {
        matches!(self, Self::Ref(_) | Self::NoBranch | Self::Object(..))
    }

    pub fn to_error(&self, slug: &Slug) -> Error {
        damaged_copy(slug, self)
    }
}

/// Reads every object of every debate. Those with no flaw are left out.
pub fn all(store: &Store) -> Result<BTreeMap<Slug, Vec<Corruption>>> {
    let mut debates = refs_by_slug(store)?;
    let cached = files::names_in(&store.dir().join("cache"))?;
    let cached = cached.into_iter().map(Slug::new);
    for slug in cached.chain(store.sharing.slugs()?) {
        debates.entry(slug).or_default();
    }
    let mut corrupted = BTreeMap::new();
    for (slug, refs) in debates.into_iter().filter(|(slug, _)| names::is_slug(slug)) {
        let corruptions = examine(store, &slug, &refs)?;
        if !corruptions.is_empty() {
            corrupted.insert(slug, corruptions);
        }
    }
    Ok(corrupted)
}

pub fn of(store: &Store, slug: &Slug) -> Result<Vec<Corruption>> {
    examine(store, slug, &refs_of(store, slug)?)
}

pub fn refs_of(store: &Store, slug: &Slug) -> Result<Vec<String>> {
    Ok(refs_by_slug(store)?.remove(slug).unwrap_or_default())
}

fn refs_by_slug(store: &Store) -> Result<BTreeMap<Slug, Vec<String>>> {
    let mut by_slug: BTreeMap<Slug, Vec<String>> = BTreeMap::new();
    for name in loose::ref_names(&store.repo, "refs/")? {
        if let Some((_, slug)) = refs::parse(&name) {
            by_slug.entry(slug.to_owned()).or_default().push(name);
        }
    }
    Ok(by_slug)
}

fn examine(store: &Store, slug: &Slug, refs: &[String]) -> Result<Vec<Corruption>> {
    let mut corruptions = Vec::new();
    for name in refs {
        corruptions.extend(examine_ref(store, name)?);
    }
    let cached = store.views.cached(slug);
    let has_view = cached
        .as_ref()
        .is_some_and(|cached| store.views.is_untouched(cached));
    if has_view && matches!(store.repo.tip(slug), Ok(None)) {
        corruptions.push(Corruption::NoBranch);
    }
    if cached.is_none() && store.views.cache_path(slug).exists() {
        corruptions.push(Corruption::Cache(store.views.cache_path(slug)));
    }
    corruptions.extend(store.sharing.unreadable(slug).map(Corruption::Sharing));
    if let Ok(Some(local)) = store.load(slug) {
        for (index, seat) in local.head.state.seats.iter().enumerate() {
            if let Held::Damaged(path) = store.drafts.held_for(&local.head, index) {
                let seat = seat.name.clone();
                corruptions.push(Corruption::Opening { seat, path });
            }
        }
    }
    Ok(corruptions)
}

pub fn examine_ref(store: &Store, name: &str) -> Result<Option<Corruption>> {
    let tip = match store.repo.resolve(name) {
        Err(error) if error.code == Code::Rule(Rule::Incomplete) => {
            return Ok(Some(Corruption::Ref(name.to_owned())));
        }
        resolved => resolved?,
    };
    let (Some(tip), Some((purpose, slug))) = (tip, refs::parse(name)) else {
        return Ok(None);
    };
    let objects = store.repo.objects()?;
    let violation = match purpose {
        Purpose::Own => read_history(&objects, &tip).err(),
        // Its own ref answers for that.
        _ if matches!(store.repo.tip(&slug), Ok(Some(own)) if own == tip) => None,
        // These may hold junk of any size, so only what a reader would read is read.
        Purpose::Incoming => {
            let checked = verify::check(&objects, &slug, &tip, None, &TrustList::default());
            checked.damage.map(|damage| damage.violation)
        }
        Purpose::Kept => verify::walk(&objects, &tip, None)
            .err()
            .map(|damage| damage.violation),
    };
    Ok(violation
        .filter(|violation| violation.rule == Rule::Incomplete)
        .map(|violation| Corruption::Object(name.to_owned(), violation)))
}

/// Reads each version of each page, as a push does and the verifier need not.
pub fn read_history(objects: &dyn Objects, tip: &CommitId) -> Result<(), RuleError> {
    let (commits, _) = verify::walk(objects, tip, None).map_err(|damage| damage.violation)?;
    let mut read = HashSet::new();
    for id in commits {
        for page in objects::pages_of(objects, &id)? {
            if read.insert(page.clone()) {
                objects.read(&page, "blob", limits::TRANSCRIPT_BYTES)?;
            }
        }
    }
    Ok(())
}
