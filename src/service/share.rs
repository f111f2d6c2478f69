//! The remote: setting it, syncing with it, repairing it and archiving on it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::listing::Filter;
use super::{Debate, Service, slug_of};
use crate::config::Config;
use crate::error::{AtPath, Code, Error, Failure, Result};
use crate::protocol::Status;
use crate::store::Store;
use crate::store::replicator::repair::{self, Repaired};
use crate::store::replicator::url::{self, Address};
use crate::store::replicator::{archive, delivery, fetch, withdraw};
use crate::store::repo::git::Git;
use crate::store::settings::{self, Settings};
use crate::system::files;

/// In the project's git directory, where no clone can put it: a `.debate/` that came with a checkout is not a store.
const SETUP_MARK: &str = "debate-store";

/// What was done to several debates, and what went wrong with the others.
#[derive(Debug, Default)]
pub struct Batch {
    pub done: Vec<String>,
    pub problems: Vec<Error>,
}

/// The store that `setup` made for the project around `directory`. It runs no git, since every command asks.
pub fn project_store(directory: &Path) -> Option<PathBuf> {
    directory.ancestors().find_map(|root| {
        let dot_git = root.join(".git");
        let git_dir = match fs::read_to_string(&dot_git) {
            Ok(pointer) => root.join(pointer.strip_prefix("gitdir:")?.trim()),
            Err(_) => dot_git,
        };
        let common =
            fs::read_to_string(git_dir.join("commondir")).map_or(git_dir.clone(), |path| git_dir.join(path.trim()));
        let relative = fs::read_to_string(common.join(SETUP_MARK)).ok()?;
        common.join(relative).canonicalize().ok()
    })
}

/// Gives the project around `directory` a store of its own, with its `origin` as the remote.
pub fn setup(config: &Config, directory: &Path) -> Result<(PathBuf, Settings)> {
    let project = Git::open(directory)
        .map_err(|error| error.hint("run `debate setup` inside a project, or set a remote with `debate remote URL`"))?;
    let common = project.path(&["--git-common-dir"])?;
    let beside_git = common.parent().filter(|_| common.ends_with(".git")).map(Path::to_owned);
    let root = beside_git.clone().map_or_else(|| project.path(&["--show-toplevel"]), Ok)?;
    let known = project_store(directory).filter(|_| common.join(SETUP_MARK).exists());
    let store_dir = known.unwrap_or_else(|| root.join(".debate"));
    if store_dir.is_symlink() || !Git::open(&root)?.text(&["ls-files", "--", ".debate"]).unwrap_or_default().is_empty()
    {
        return Err(Error::refused(
            Code::FileInTheWay,
            format!("{} is part of the project's own files", store_dir.display()),
        )
        .hint("remove it from the project, or set AGENT_DEBATE_DIR to a store elsewhere"));
    }
    files::replace(&store_dir.join(".gitignore"), b"*\n", files::ORDINARY)?;
    let mark = if beside_git.is_some() { "../.debate".to_owned() } else { store_dir.display().to_string() };
    files::replace(&common.join(SETUP_MARK), mark.as_bytes(), files::ORDINARY)?;

    let service = Service::open(Config { store_dir: store_dir.clone(), ..config.clone() }, true)?;
    service.store.repo.open()?;
    copy_access_settings(&project, &service.store)?;
    let origin = project.config("remote.origin.url").filter(|_| service.store.remote.is_none());
    let settings = service.set_remote(origin.as_deref().map(|url| Some(absolute(url, &root))), None)?;
    Ok((store_dir, settings))
}

/// How the project reaches its origin is often in its own config, which git would not read for the store.
fn copy_access_settings(project: &Git, store: &Store) -> Result<()> {
    let pattern = r"^(core\.sshcommand|credential\.|url\.|http\.(.*\.)?(proxy|ssl))";
    let listing = project.text(&["config", "--local", "--null", "--get-regexp", pattern]).unwrap_or_default();
    for (key, value) in listing.split('\0').filter_map(|entry| entry.split_once('\n')) {
        Git::of_store(&store.repo.git_dir()).text(&["config", "--fixed-value", "--replace-all", key, value, value])?;
    }
    Ok(())
}

/// A path must mean the same from every directory.
pub fn absolute(url: &str, base: &Path) -> String {
    match url::parse(url) {
        Address::Local(path) if path.is_relative() && !url.contains("://") => {
            let joined = base.join(path);
            joined.canonicalize().unwrap_or(joined).display().to_string()
        }
        _ => url.to_owned(),
    }
}

impl Service {
    /// `Some(None)` removes the remote. Nothing is published by this.
    pub fn set_remote(&self, url: Option<Option<String>>, prefix: Option<&str>) -> Result<Settings> {
        let old = Settings::read(self.store.dir())?;
        if url
            .iter()
            .flatten()
            .any(|url| url.trim().is_empty() || url.starts_with('-') || url.contains(char::is_control))
        {
            return Err(Error::usage("that is not a URL or a path").hint("give what you would give to `git clone`"));
        }
        let prefix = prefix.map_or(Ok(old.prefix.clone()), settings::check_prefix)?;
        let new = Settings { remote: url.unwrap_or(old.remote.clone()), prefix };
        if new != old {
            fs::create_dir_all(self.store.dir()).at(self.store.dir())?;
            self.store.sharing.forget_remote(&self.store.undelivered()?)?;
            new.write(self.store.dir())?;
        }
        Ok(new)
    }

    fn require_online(&self) -> Result<()> {
        match self.offline {
            true => Err(Error::usage("this command needs the remote").flag_hint("leave out --offline")),
            false => Ok(()),
        }
    }

    /// Fetches, verifies and delivers one debate, sharing it if it was not shared before.
    pub fn sync(&self, topic: &str) -> Result<Debate> {
        self.require_online()?;
        let slug = slug_of(topic)?;
        fetch::pull(&self.store, &slug)?;
        let fetched_at = Instant::now();
        let debate = self.find(&slug)?.map_or_else(|| self.read(topic), Ok)?;
        let slug = debate.slug();
        if let (Debate::Unsigned { .. }, Some(_)) = (&debate, &self.store.remote) {
            return Err(Error::refused(
                Code::Unsigned,
                format!("{slug} is an unsigned transcript, and only signed debates are shared"),
            )
            .flag_hint(format!("`debate import {} --as SEAT` signs it", self.path(&debate)?.display())));
        }
        debate.require_undamaged()?;
        if self.store.remote.is_some() {
            delivery::share(&self.store, delivery::begin(&self.store, slug)?.fetched(Some(fetched_at)))?;
        }
        Ok(self.reveal_and_deliver(self.local(slug)?))
    }

    /// Fetches everything, and delivers what is undelivered. `done` names what was delivered.
    pub fn sync_all(&self) -> Result<Batch> {
        self.require_online()?;
        let mut batch = Batch { done: Vec::new(), problems: fetch::pull_all(&self.store, false)? };
        let (rows, problems) = self.rows(false)?;
        batch.problems.extend(problems);
        for slug in self.store.undelivered()? {
            match delivery::begin(&self.store, &slug).and_then(|delivery| delivery::deliver(&self.store, delivery)) {
                Ok(()) => batch.done.push(slug),
                Err(error) if batch.problems.iter().any(|known| known.message == error.message) => {}
                Err(error) => batch.problems.push(error),
            }
        }
        for row in rows.iter().filter(|row| row.mode.is_structured() && row.status == Status::Open) {
            self.reveal_and_deliver(self.local(&row.slug)?);
        }
        Ok(batch)
    }

    pub fn withdraw(&self, topic: &str) -> Result<usize> {
        self.require_online()?;
        withdraw::withdraw(&self.store, self.find_or_fetch(topic)?.0.slug())
    }

    pub fn repair(&self, topic: &str) -> Result<Option<Repaired>> {
        self.require_online()?;
        let slug = slug_of(topic)?;
        let repaired = repair::repair(&self.store, &slug)?;
        self.local(&slug).map(|_| repaired)
    }

    /// Archives the named debates, or else every ended one that has been idle for `idle_days`.
    pub fn archive(&self, topics: &[String], idle_days: u32, dry_run: bool) -> Result<Batch> {
        self.require_online()?;
        let mut batch = Batch::default();
        let debates: Vec<Result<Debate>> = if topics.is_empty() {
            let cutoff = chrono::Utc::now().timestamp_micros() - i64::from(idle_days) * 86_400_000_000;
            let mut rows = self.list(&Filter::default())?;
            rows.retain(|row| {
                row.turn.is_none() && row.reviewers.is_empty() && row.commit.is_some() && row.active_us <= cutoff
            });
            rows.iter().map(|row| self.settled(self.local(&row.slug)?, self.store.config.network_timeout)).collect()
        } else {
            topics.iter().map(|topic| self.read(topic)).collect()
        };
        let mut heads = Vec::new();
        for debate in debates {
            match debate.and_then(|debate| self.archivable(debate)) {
                Ok(Some(head)) => heads.push(head),
                Ok(None) => {}
                Err(error) => batch.problems.push(error),
            }
        }
        let results =
            if dry_run { heads.iter().map(|_| Ok(())).collect() } else { archive::archive(&self.store, &heads)? };
        for (head, result) in heads.into_iter().zip(results) {
            match result {
                Ok(()) => batch.done.push(head.header.slug),
                Err(error) => batch.problems.push(error),
            }
        }
        Ok(batch)
    }

    /// `None` if it is archived already.
    fn archivable(&self, debate: Debate) -> Result<Option<crate::store::Head>> {
        let slug = debate.slug().to_owned();
        debate.require_undamaged()?;
        if debate.is_undelivered() {
            return Err(Error::new(Failure::Remote, Code::Undelivered, format!("{slug} has undelivered blocks"))
                .hint(format!("`debate sync {slug}` first")));
        }
        match debate {
            Debate::Signed(local) if local.head.state.has_ended() => {
                Ok((!self.store.repo.is_archived(&slug)?).then_some(local.head))
            }
            _ => Err(Error::refused(Code::NotEnded, format!("{slug} is not a signed debate that has ended"))
                .hint(format!("`debate close {slug} NAME` ends it"))),
        }
    }
}
