//! The store: a bare repository that the tool owns, with its views, drafts and settings, and its remote.

mod archive;
pub mod cache;
mod delivery;
pub mod drafts;
mod excerpt;
pub mod git;
pub mod index;
pub mod maintenance;
pub mod objects;
mod rebase;
pub mod remote;
pub mod repair;
pub mod repository;
pub mod settings;
pub mod sharing;
pub mod ssh;
pub mod url;
pub mod verify;
pub mod view;
pub mod watch;
mod write;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Code, Error, Notice, Notices, Result};
use crate::identity::{Keyring, TrustList};
use crate::protocol::{Record, Rule};
use crate::system::files::{Access, Lock};
use cache::Cached;
pub use delivery::Delivery;
use remote::Remote;
use settings::Settings;
use sharing::Sharing;
pub use verify::{Damage, Head};

pub const DEFAULT_PREFIX: &str = "debate/";
pub const DEFAULT_NETWORK_TIMEOUT: Duration = Duration::from_secs(30);
const WRITER_PATIENCE: Duration = Duration::from_secs(60);
/// A reader needs the lock only to bring the view up to date, and answers without it.
const READER_PATIENCE: Duration = Duration::from_secs(1);

/// All that the store takes from its surroundings.
#[derive(Clone)]
pub struct Config {
    pub store_dir: PathBuf,
    pub config_dir: PathBuf,
    /// A person is there to type a passphrase.
    pub may_prompt: bool,
    pub network_timeout: Duration,
    /// The longest gap between two looks at a network remote.
    pub poll_interval: Duration,
    /// The user's `GIT_SSH_COMMAND` or `GIT_SSH`, as a shell line.
    pub ssh_command: Option<String>,
    /// Hears what the user should know but did not ask for.
    pub notices: Notices,
}

impl Config {
    pub fn trust_path(&self) -> PathBuf {
        self.config_dir.join("allowed_signers")
    }

    pub fn trust(&self) -> Result<TrustList> {
        let path = self.trust_path();
        if path.symlink_metadata().is_ok() { TrustList::read(&path) } else { Ok(TrustList::default()) }
    }

    pub fn keyring(&self) -> Keyring {
        Keyring::new(&self.config_dir, self.may_prompt)
    }
}

pub struct Store {
    pub config: Config,
    pub keys: Keyring,
    pub trust: TrustList,
    pub remote: Option<Remote>,
    repository: OnceCell<git2::Repository>,
}

/// A debate as this reader accepts it.
#[derive(Debug, Clone)]
pub struct Local {
    pub head: Head,
    /// Why the head is short of the store's own branch, if it is.
    pub stop: Option<Damage>,
    /// As it stood when `head` was read. Other processes move both, so a later reading may not match it.
    pub sharing: Option<Sharing>,
}

impl Local {
    /// The last commit that the remote is known to hold.
    pub fn delivered(&self) -> Option<&str> {
        self.sharing.as_ref()?.delivered.as_deref()
    }

    pub fn is_undelivered(&self) -> bool {
        self.stop.is_none() && self.sharing.is_some() && self.delivered() != Some(&self.head.commit)
    }

    /// Why this reader is not following the branch, here or on the remote.
    pub fn damage(&self) -> Option<&Damage> {
        self.stop.as_ref().or(self.sharing.as_ref().and_then(|known| known.damage.as_ref()))
    }
}

/// The right to move one debate's branch.
pub struct DebateLock {
    _debate: Lock,
    _refs: Lock,
}

impl Store {
    /// Creates nothing, so that reading works in a store that is read-only or not there.
    pub fn open(config: Config) -> Result<Self> {
        let settings = Settings::read(&config.store_dir)?;
        let git_dir = repository::git_dir(&config.store_dir);
        let remote = settings.remote.as_deref();
        let remote =
            remote.map(|url| Remote::new(url, &settings.prefix, git_dir, config.may_prompt, config.network_timeout));
        Ok(Self { keys: config.keyring(), trust: config.trust()?, remote, repository: OnceCell::new(), config })
    }

    pub fn dir(&self) -> &Path {
        &self.config.store_dir
    }

    pub fn notice(&self, notice: impl Into<Notice>) {
        self.config.notices.tell(notice);
    }

    pub fn lock(&self, slug: &str) -> Result<DebateLock> {
        self.lock_within(slug, WRITER_PATIENCE)
    }

    fn lock_within(&self, slug: &str, patience: Duration) -> Result<DebateLock> {
        let refs = self.named_lock("refs", Access::Shared, patience)?.ok_or_else(|| busy(slug))?;
        let debate =
            self.named_lock(&format!("write.{slug}"), Access::Exclusive, patience)?.ok_or_else(|| busy(slug))?;
        Ok(DebateLock { _debate: debate, _refs: refs })
    }

    pub fn named_lock(&self, name: &str, access: Access, patience: Duration) -> Result<Option<Lock>> {
        Lock::acquire(&self.lock_path(name), access, patience)
    }

    fn lock_path(&self, name: &str) -> PathBuf {
        self.dir().join("locks").join(name)
    }

    /// The debate, with its view brought up to date if the store can be written.
    pub fn load(&self, slug: &str) -> Result<Option<Local>> {
        let Some(tip) = self.tip(slug)? else { return Ok(None) };
        if let Some(cached) = self.cached(slug).filter(|cached| self.is_current(cached, &tip)) {
            let local = Local { head: cached.head, stop: None, sharing: self.sharing(slug) };
            // A mismatch may only mean that another process is between moving the one and the other.
            if !local.is_undelivered() {
                return Ok(Some(local));
            }
        }
        self.load_with(slug, self.lock_within(slug, READER_PATIENCE).ok().as_ref())
    }

    pub fn load_locked(&self, slug: &str, lock: &DebateLock) -> Result<Option<Local>> {
        self.load_with(slug, Some(lock))
    }

    fn load_with(&self, slug: &str, lock: Option<&DebateLock>) -> Result<Option<Local>> {
        let Some(tip) = self.tip(slug)? else { return Ok(None) };
        let sharing = self.sharing(slug);
        let cached = match self.cached(slug) {
            Some(cached) if self.is_current(&cached, &tip) => {
                return Ok(Some(Local { head: cached.head, stop: None, sharing }));
            }
            stale => stale,
        };
        let known = cached.as_ref().map(|cached| &cached.head).filter(|head| self.trust.admits_all(&head.state));
        let checked = verify::check(&self.objects()?, slug, &tip, known, &self.trust);
        let (head, stop) = checked.into_valid(slug)?;
        if let Some(lock) = lock {
            self.publish(lock, &head, known.is_some() && stop.extends_known, None);
        }
        Ok(Some(Local { head, stop: stop.damage, sharing }))
    }

    fn cached(&self, slug: &str) -> Option<Cached> {
        cache::read(&self.cache_path(slug))
    }

    fn cache_path(&self, slug: &str) -> PathBuf {
        self.dir().join("cache").join(slug)
    }

    fn is_current(&self, cached: &Cached, tip: &str) -> bool {
        cached.head.commit == tip
            && self.trust.admits_all(&cached.head.state)
            && cached.view.is_some()
            && cached.view == view::Stamp::of(&self.view_path(cached.head.slug()))
    }

    /// Brings the view and the cache to `head`. Both are derived, so a failure here loses nothing.
    fn publish(&self, _lock: &DebateLock, head: &Head, extends_cached: bool, appended: Option<&str>) {
        let previous = self.cached(head.slug());
        let view = self.update_view(head, previous.as_ref(), extends_cached, appended);
        let view = view.inspect_err(|error| self.notice(format!("the transcript file is not current: {error}"))).ok();
        cache::write(&self.cache_path(head.slug()), &Cached { head: head.clone(), view });
    }

    pub fn transcript(&self, head: &Head) -> Result<String> {
        head.text_from(&self.objects()?, 0).map_err(|violation| unreadable(head, violation))
    }

    pub fn record(&self, head: &Head) -> Result<Record> {
        head.record(&self.objects()?).map_err(|violation| unreadable(head, violation))
    }
}

/// The rest of a [`verify::Checked`] once its head is taken.
pub struct Stop {
    pub damage: Option<Damage>,
    pub extends_known: bool,
}

impl verify::Checked {
    /// Fails if not even the first commit is valid.
    pub fn into_valid(self, slug: &str) -> Result<(Head, Stop)> {
        match (self.head, self.damage) {
            (Some(head), damage) => Ok((head, Stop { damage, extends_known: self.extends_known })),
            (None, Some(damage)) if matches!(damage.violation.rule, Rule::Newer | Rule::Untrusted) => {
                Err(damage.to_error(slug))
            }
            (None, damage) => {
                let code = damage.as_ref().map_or(Rule::Incomplete, |damage| damage.violation.rule);
                let why = damage.map(|damage| damage.to_string()).unwrap_or_default();
                Err(Error::invalid(code, format!("{slug} has no valid history: {why}"))
                    .hint("use another topic, or run `debate repair` on a machine that holds a valid copy"))
            }
        }
    }
}

impl Damage {
    pub fn to_error(&self, slug: &str) -> Error {
        let fork = format!("`debate fork {slug} NEW-TOPIC NAME` goes on under a new topic");
        let error = Error::invalid(self.violation.rule, format!("{slug}: {self}"));
        let hint = match self.violation.rule {
            Rule::Newer => "install a newer `debate`".to_owned(),
            Rule::Untrusted => format!("if the key is genuine, `debate trust add NAME PUBKEY_FILE`; if not, {fork}"),
            Rule::Conflict => fork,
            Rule::Incomplete => {
                return error.flag_hint("fetch the whole history (`git fetch --unshallow`), then try again");
            }
            _ => format!("`debate repair {slug}` restores the branch; where force pushes are forbidden, {fork}"),
        };
        error.hint(hint)
    }
}

fn busy(slug: &str) -> Error {
    Error::refused(Code::Busy, format!("another process has been writing to {slug} for too long"))
        .hint("end that process, or try again")
}

fn unreadable(head: &Head, violation: crate::protocol::Violation) -> Error {
    Error::invalid(violation.rule, format!("the store's copy of {} is damaged: {violation}", head.slug()))
        .hint("move the store aside; a new one with the same remote fetches the debates again")
}
