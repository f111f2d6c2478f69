//! The store's bare repository and its refs, through libgit2.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Once;

use git2::{ConfigLevel, ErrorClass, ErrorCode, Odb, RepositoryInitOptions};

use super::refs::{self, OWN_ARCHIVE, OWN_BRANCHES, own_archive, own_branch};
use super::verify::{Head, damaged_copy, unreadable};
use crate::error::{AtPath, Code, Error, Result};
use crate::protocol::{CommitId, History, Slug};
use crate::store::DebateLock;
use crate::system::{files, platform};

fn configure_libgit2() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // Every read checks its object's hash already, with a faster SHA-1.
        git2::opts::strict_hash_verification(false);
        git2::opts::enable_caching(false);
        // SAFETY: these set process-wide options, once, before any repository is open.
        unsafe {
            libgit2_sys::git_libgit2_opts(libgit2_sys::GIT_OPT_ENABLE_FSYNC_GITDIR as _, 1);
            let _ = git2::opts::set_verify_owner_validation(false);
            // Memory stays flat however large the packs grow.
            let _ = git2::opts::set_mwindow_size(2 << 20);
            let _ = git2::opts::set_mwindow_mapped_limit(8 << 20);
            // The user's git settings must not change what is stored.
            for level in [ConfigLevel::System, ConfigLevel::XDG, ConfigLevel::Global] {
                let _ = git2::opts::set_search_path(level, "");
            }
        }
    });
}

/// The repository that a receiving hook runs in, with its quarantined objects.
pub fn of_this_hook() -> Option<git2::Repository> {
    configure_libgit2();
    git2::Repository::open_from_env().ok()
}

pub struct Repository {
    store_dir: PathBuf,
    opened: OnceCell<git2::Repository>,
}

impl Repository {
    /// Creates nothing.
    pub fn in_store(store_dir: &Path) -> Self {
        Self {
            store_dir: store_dir.to_owned(),
            opened: OnceCell::new(),
        }
    }

    pub fn git_dir(&self) -> PathBuf {
        self.store_dir.join("repo.git")
    }

    /// Holds what is left of corrupt objects.
    pub fn damaged_dir(&self) -> PathBuf {
        self.store_dir.join("damaged")
    }

    fn existing(&self) -> Result<Option<&git2::Repository>> {
        if self.opened.get().is_none()
            && files::if_present(fs::metadata(self.git_dir()))
                .at(&self.store_dir)?
                .is_some()
        {
            configure_libgit2();
            let opened = git2::Repository::open_bare(self.git_dir())?;
            self.opened.get_or_init(|| opened);
        }
        Ok(self.opened.get())
    }

    /// The repository, made now if need be. It appears whole or not at all.
    pub fn open(&self) -> Result<&git2::Repository> {
        if let Some(repository) = self.existing()? {
            return Ok(repository);
        }
        configure_libgit2();
        let staging = fs::create_dir_all(&self.store_dir)
            .and_then(|()| tempfile::tempdir_in(&self.store_dir))
            .at(&self.store_dir)?;
        let staged = staging.path().join("repo.git");
        git2::Repository::init_opts(
            &staged,
            RepositoryInitOptions::new()
                .bare(true)
                .external_template(false)
                .initial_head("main"),
        )?;
        let branches = staged.join(OWN_BRANCHES);
        fs::create_dir_all(&branches).at(&branches)?;
        let renamed = fs::rename(&staged, self.git_dir())
            .and_then(|()| platform::sync_directory(&self.store_dir));
        match self.existing()? {
            // Ours, or that of a process that got there first.
            Some(repository) => Ok(repository),
            None => renamed.at(&self.store_dir).and(Err(Error::refused(
                Code::Io,
                "the store's repository vanished",
            ))),
        }
    }

    pub fn objects(&self) -> Result<Odb<'_>> {
        Ok(self.open()?.odb()?)
    }

    pub fn resolve(&self, name: &str) -> Result<Option<CommitId>> {
        let Some(repository) = self.existing()? else {
            return Ok(None);
        };
        match repository.refname_to_id(name) {
            Ok(id) => Ok(Some(CommitId::new(id.to_string()))),
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            Err(error) => Err(match (error.class(), refs::parse(name)) {
                (ErrorClass::Reference, Some((_, slug))) => {
                    damaged_copy(&slug, &format_args!("the ref {name} cannot be read"))
                }
                _ => error.into(),
            }),
        }
    }

    /// Where the debate's branch is, or its archived copy.
    pub fn tip(&self, slug: &Slug) -> Result<Option<CommitId>> {
        self.resolve(&own_branch(slug))?
            .map_or_else(|| self.resolve(&own_archive(slug)), |tip| Ok(Some(tip)))
    }

    pub fn is_archived(&self, slug: &Slug) -> Result<bool> {
        Ok(self.resolve(&own_branch(slug))?.is_none()
            && self.resolve(&own_archive(slug))?.is_some())
    }

    /// The refs that start with `start`, by the rest of their names.
    pub fn refs_under(&self, start: &str) -> Result<BTreeMap<Slug, CommitId>> {
        let Some(repository) = self.existing()? else {
            return Ok(BTreeMap::new());
        };
        let entry = |reference: git2::Reference| {
            Some((
                Slug::new(reference.name().ok()?.strip_prefix(start)?),
                CommitId::new(reference.target()?.to_string()),
            ))
        };
        Ok(repository
            .references_glob(&format!("{start}*"))?
            .flatten()
            .filter_map(entry)
            .collect())
    }

    /// Each debate's slug and tip.
    pub fn branches(&self) -> Result<BTreeMap<Slug, CommitId>> {
        self.refs_under(OWN_BRANCHES)
    }

    pub fn archived(&self) -> Result<BTreeMap<Slug, CommitId>> {
        let mut archived = self.refs_under(OWN_ARCHIVE)?;
        archived.retain(|slug, _| !matches!(self.resolve(&own_branch(slug)), Ok(Some(_))));
        Ok(archived)
    }

    /// Moves one of a debate's refs. We hold its lock, so a lock file on the ref is a dead writer's.
    pub fn set_ref(&self, _lock: &DebateLock, name: &str, commit: &CommitId) -> Result<()> {
        self.clear_ref_lock(name)?;
        let repository = self.open()?;
        // The objects reach the disk before the ref that names them, and the ref before we report it.
        platform::flush_drive(&self.store_dir).at(&self.store_dir)?;
        repository.reference(name, commit.parse()?, true, "")?;
        platform::flush_drive(&self.store_dir).at(&self.store_dir)
    }

    pub fn delete_ref(&self, name: &str) -> Result<()> {
        self.clear_ref_lock(name)?;
        Ok(self.open()?.find_reference(name)?.delete()?)
    }

    pub fn clear_ref_lock(&self, name: &str) -> Result<()> {
        files::remove(&self.git_dir().join(format!("{name}.lock")))
    }

    /// Keeps commits that are leaving a branch, and returns the ref that holds them.
    pub fn keep(&self, lock: &DebateLock, slug: &Slug, commit: &CommitId) -> Result<String> {
        let name = refs::kept(slug, commit);
        self.set_ref(lock, &name, commit).map(|()| name)
    }

    /// Moves the branch to the archive, if it still is at `head`.
    pub fn archive(&self, lock: &DebateLock, head: &Head) -> Result<()> {
        let branch = own_branch(head.slug());
        if self.resolve(&branch)?.as_ref() == Some(&head.commit) {
            self.set_ref(lock, &own_archive(head.slug()), &head.commit)?;
            self.delete_ref(&branch)?;
        }
        Ok(())
    }

    pub fn transcript(&self, head: &Head) -> Result<String> {
        head.text_from(&self.objects()?, 0)
            .map_err(|violation| unreadable(head, violation))
    }

    pub fn history(&self, head: &Head) -> Result<History> {
        head.history(&self.objects()?)
            .map_err(|violation| unreadable(head, violation))
    }
}
