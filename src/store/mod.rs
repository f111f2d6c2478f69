//! The store: a bare repository that the tool owns, with its views, drafts and settings, and its remote.
//!
//! [`Store::load`] gives a debate as a [`Local`]: its verified [`Head`], and how much of it the remote holds. `write`
//! appends signed commits. `repo/` reads and verifies git objects, `sync/` talks to the remote, and `repair/` mends
//! damage. `team` keeps up with the project's trust list. Each other file owns one kind of file in the store's folder.

pub mod conclusions;
pub mod derived;
pub mod drafts;
pub mod erase;
pub mod index;
mod local;
mod locks;
pub mod maintenance;
pub mod projects;
pub mod repair;
pub mod repo;
pub mod settings;
mod sharing;
pub mod shown;
pub mod sync;
mod team;
pub mod views;
pub mod withheld;
pub mod write;

use std::cell::Cell;
use std::path::Path;
use std::time::{Duration, Instant};

use self::drafts::Drafts;
pub use self::local::Local;
pub use self::locks::DebateLock;
use self::locks::Locks;
use self::repo::refs::own_branch;
use self::repo::repository::Repository;
use self::repo::verify;
pub use self::repo::verify::{Damage, Head};
use self::settings::Settings;
use self::sharing::{Sharing, SharingFiles};
use self::shown::ShownFiles;
use self::sync::remote::Remote;
use self::views::{Cached, Views};
use self::withheld::{Withheld, WithheldFiles};
use crate::config::Config;
use crate::config::team::Team;
use crate::error::{Error, Notice, Remedy, Result};
use crate::identity::{Keyring, TrustList};
use crate::protocol::frozen::lineage::{self, Earlier};
use crate::protocol::{CommitId, Header, Rule, Slug};

/// A reader needs the lock only to bring the view up to date, and answers without it.
const READER_PATIENCE: Duration = Duration::from_secs(1);

pub struct Store {
    pub config: Config,
    pub keys: Keyring,
    pub trust: TrustList,
    pub repo: Repository,
    pub locks: Locks,
    pub views: Views,
    pub drafts: Drafts,
    pub sharing: SharingFiles,
    pub shown: ShownFiles,
    pub withheld: WithheldFiles,
    pub remote: Option<Remote>,
    /// The project's `remote`, until `setup` has shown it to the user. Meanwhile the store has no remote at all.
    pub unshown_remote: Option<String>,
    team_fetched_at: Cell<Option<Instant>>,
}

impl Store {
    /// Needs no writing, so that reading works in a store that is read-only or not there.
    pub fn open(config: Config) -> Result<Self> {
        let (settings, team) = (Settings::read(&config.store_dir)?, config.team()?);
        Self::with(config, settings, team)
    }

    /// With the remote that is set, even while the team's waits to be shown.
    pub fn open_without_team(config: Config) -> Result<Self> {
        let settings = Settings {
            awaited_remote: None,
            ..Settings::read(&config.store_dir)?
        };
        Self::with(config, settings, None)
    }

    fn with(config: Config, settings: Settings, team: Option<Team>) -> Result<Self> {
        let dir = &config.store_dir;
        let repo = Repository::in_store(dir);
        let named = team.as_ref().and_then(|team| team.remote.clone());
        let unshown = named.filter(|url| !settings.knows(url));
        let unshown_remote = unshown.or(settings.awaited_remote);
        let url = settings.remote.filter(|_| unshown_remote.is_none());
        let remote = url.map(|url| {
            Remote::new(
                &url,
                &settings.prefix,
                repo.git_dir(),
                config.may_prompt,
                config.network_timeout,
            )
        });
        Ok(Self {
            keys: config.keyring(),
            trust: config.trust_with(team.as_ref())?,
            locks: Locks::in_store(dir),
            views: Views::in_store(dir, config.notices.clone()),
            drafts: Drafts::in_store(dir),
            sharing: SharingFiles::in_store(dir, remote.is_some()),
            shown: ShownFiles::in_store(dir),
            withheld: WithheldFiles::in_store(dir),
            repo,
            remote,
            unshown_remote,
            team_fetched_at: Cell::default(),
            config,
        })
    }

    pub fn dir(&self) -> &Path {
        &self.config.store_dir
    }

    pub fn notice(&self, notice: impl Into<Notice>) {
        self.config.notices.tell(notice);
    }

    /// A mark with no debate, which a crash can leave, does not count.
    pub fn is_local(&self, slug: &Slug) -> bool {
        self.withheld.is(Withheld::Local, slug) && !matches!(self.repo.tip(slug), Ok(None))
    }

    /// The remote, unless this topic is kept apart from it.
    pub fn remote_for(&self, slug: &Slug) -> Option<&Remote> {
        let remote = self.remote.as_ref()?;
        let is_withheld = self.is_local(slug) || self.withheld.is(Withheld::Forgotten, slug);
        (!is_withheld).then_some(remote)
    }

    /// The topic's branch and archived copy on the remote, each with its commit. Nothing is fetched.
    pub fn refs_on(&self, remote: &Remote, slug: &Slug) -> Result<Vec<(String, CommitId)>> {
        self.repo.open()?;
        let mut refs = Vec::new();
        for name in [remote.branch(slug), remote.archive(slug)] {
            if let Some(commit) = remote.list(&name)?.remove("") {
                refs.push((name, commit));
            }
        }
        Ok(refs)
    }

    /// The first of the debates that this one's brief quotes and that the remote does not hold.
    pub fn unpublished_source(&self, header: &Header) -> Option<Slug> {
        let is_published = |old: &Earlier| {
            let Ok(Some(local)) = self.load(&old.slug) else {
                return false;
            };
            let is_purged = local
                .damage()
                .is_some_and(|damage| damage.violation.rule == Rule::Deleted);
            local.head.header.id == old.id
                && local.sharing.is_some()
                && !is_purged
                && !self.is_local(&old.slug)
        };
        let mut quoted = lineage::quoted(header).into_iter();
        quoted.find(|old| !is_published(old)).map(|old| old.slug)
    }

    /// Why a debate that the remote has never held must not go there unasked.
    pub fn reason_to_withhold(&self, header: &Header) -> Option<String> {
        if header.is_review() {
            return Some("it is a code review".to_owned());
        }
        self.remote.as_ref()?;
        let source = self.unpublished_source(header)?;
        Some(format!(
            "its brief holds the decision of {source}, which is not published"
        ))
    }

    /// Called before a branch moves, so that no crash leaves a block that `sync` would not deliver.
    ///
    /// Every way to the remote passes here, so this also stops a debate that was started before the remote was set.
    fn mark_for_delivery(&self, header: &Header, is_new: bool) -> Result<()> {
        let slug = &header.slug;
        if self.remote.is_none() || self.withheld.is(Withheld::Local, slug) {
            return Ok(());
        }
        if !is_new
            && self.sharing.get(slug).is_none()
            && let Some(why) = self.reason_to_withhold(header)
        {
            let notice = Error::usage(format!("{slug} stays on this machine, since {why}"));
            self.notice(&notice.hint(Remedy::Publish(slug.clone())));
            return self.withheld.mark(Withheld::Local, slug);
        }
        self.sharing.mark_for_delivery(slug, is_new)
    }

    /// Ends a debate's time as a local one. It reaches the remote with the next delivery.
    pub fn publish(&self, slug: &Slug) -> Result<()> {
        let _lock = self.locks.debate(slug)?;
        self.sharing.mark_for_delivery(slug, false)?;
        self.withheld.clear(Withheld::Local, slug)
    }

    /// The debate once no process is delivering it, or as it is when `patience` has run out.
    pub fn load_settled(&self, slug: &Slug, patience: Duration) -> Result<Option<Local>> {
        let _nobody_delivers = self.locks.after_deliveries(slug, patience);
        self.load(slug)
    }

    fn local(&self, head: Head, stop: Option<Damage>, sharing: Option<Sharing>) -> Local {
        let mut local = Local {
            head,
            stop,
            sharing,
            undelivered_commits: 0,
        };
        if local.is_undelivered() {
            let walk = |objects| verify::walk(&objects, &local.head.commit, local.delivered()).ok();
            local.undelivered_commits = match self.repo.objects().ok().and_then(walk) {
                Some((commits, _)) => commits.len() as u32,
                None => local.head.state.blocks + 1,
            };
        }
        local
    }

    fn is_current(&self, cached: &Cached, tip: &CommitId) -> bool {
        cached.head.commit == *tip
            && self.trust.admits_all(&cached.head.state)
            && self.views.is_untouched(cached)
    }

    /// The debate, with its view brought up to date if the store can be written.
    pub fn load(&self, slug: &Slug) -> Result<Option<Local>> {
        let Some(tip) = self.repo.tip(slug)? else {
            return Ok(None);
        };
        if let Some(cached) = self.views.cached(slug)
            && self.is_current(&cached, &tip)
        {
            let local = Local {
                head: cached.head,
                stop: None,
                sharing: self.sharing.get(slug),
                undelivered_commits: 0,
            };
            // A mismatch may only mean that another process is between moving the one and the other.
            if !local.is_undelivered() {
                return Ok(Some(local));
            }
        }
        let lock = self.locks.debate_within(slug, READER_PATIENCE).ok();
        self.load_with(slug, lock.as_ref())
    }

    pub fn load_locked(&self, slug: &Slug, lock: &DebateLock) -> Result<Option<Local>> {
        self.load_with(slug, Some(lock))
    }

    fn load_with(&self, slug: &Slug, lock: Option<&DebateLock>) -> Result<Option<Local>> {
        let Some(tip) = self.repo.tip(slug)? else {
            return Ok(None);
        };
        let sharing = self.sharing.get(slug);
        let cached = match self.views.cached(slug) {
            Some(cached) if self.is_current(&cached, &tip) => {
                return Ok(Some(self.local(cached.head, None, sharing)));
            }
            stale => stale,
        };
        let known = cached
            .as_ref()
            .map(|cached| &cached.head)
            .filter(|head| self.trust.admits_all(&head.state));
        let checked = verify::check(&self.repo.objects()?, slug, &tip, known, &self.trust);
        let extends = checked.extends_known;
        let (head, stop) = checked.in_store(slug)?.into_valid(slug)?;
        if let Some(lock) = lock {
            self.views.publish(lock, &self.repo, &head, extends, None);
        }
        Ok(Some(self.local(head, stop, sharing)))
    }

    /// False if the branch lacks what the remote was known to hold, as after a restore from a backup.
    fn holds_delivered(&self, local: &Local) -> Result<bool> {
        let Some(delivered) = local.delivered() else {
            return Ok(true);
        };
        Ok(
            verify::walk(&self.repo.objects()?, &local.head.commit, Some(delivered))
                .is_ok_and(|(_, is_met)| is_met),
        )
    }

    /// The debates that hold blocks which the remote has not accepted.
    pub fn undelivered(&self) -> Result<Vec<Slug>> {
        let mut branches = self.repo.branches()?;
        branches.retain(|slug, tip| {
            let known = self.sharing.get(slug);
            known.is_some_and(|known| known.delivered.as_ref() != Some(tip))
        });
        Ok(branches.into_keys().collect())
    }

    /// Moves the branch to a verified head. `extends` says that it descends from the old one.
    fn move_branch(
        &self,
        lock: &DebateLock,
        head: &Head,
        extends: bool,
        appended: Option<&str>,
    ) -> Result<()> {
        self.repo
            .set_ref(lock, &own_branch(head.slug()), &head.commit)?;
        self.views
            .publish(lock, &self.repo, head, extends, appended);
        Ok(())
    }
}
