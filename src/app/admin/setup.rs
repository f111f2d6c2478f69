//! A project's own store.

use std::fs;
use std::path::{Path, PathBuf};

use super::remote::{absolute, set_remote};
use crate::app::App;
use crate::config::{Config, project};
use crate::error::{AtPath, Code, Error, Result};
use crate::store::Store;
use crate::store::repo::git::Git;
use crate::store::repo::repository::Repository;
use crate::store::settings::Settings;
use crate::store::sync::remote::Remote;
use crate::store::sync::url::{self, Address};
use crate::system::files::{self, Access, Lock};

/// In the project's git directory, where no clone can put it: a `.debate/` that came with a checkout is not a store.
const SETUP_MARK: &str = "debate-store";

/// What the store's `.git` file says. To git the store is then a repository, which `git clean` leaves alone.
const GIT_FILE: &[u8] = b"gitdir: repo.git\n";

/// The store that `setup` made for the project around `directory`. It runs no git, since every command asks.
pub fn project_store(directory: &Path) -> Option<PathBuf> {
    directory
        .ancestors()
        .find_map(|root| files::canonical(&marked_store(root)?).ok())
}

/// Where the project's mark says that its store is, even if it is gone.
fn marked_store(root: &Path) -> Option<PathBuf> {
    let common = project::common_git_dir(root);
    let path = fs::read_to_string(common.join(SETUP_MARK)).ok()?;
    Some(common.join(path))
}

/// Keeps the store out of the project's commits, and out of the reach of `git clean`.
fn shield(store_dir: &Path, common_git_dir: &Path) -> Result<()> {
    files::replace(&store_dir.join(".gitignore"), b"*\n", files::ORDINARY)?;
    let (exclude, pattern) = (
        common_git_dir.join("info/exclude"),
        format!("/{}/", project::STORE_NAME),
    );
    let mut patterns = files::if_present(fs::read(&exclude))
        .at(&exclude)?
        .unwrap_or_default();
    if !String::from_utf8_lossy(&patterns)
        .lines()
        .any(|line| line == pattern)
    {
        if !patterns.is_empty() && !patterns.ends_with(b"\n") {
            patterns.push(b'\n');
        }
        patterns.extend(format!("{pattern}\n").bytes());
        files::replace_through_links(&exclude, &patterns)?;
    }
    // Last, since `git add -A` fails on a repository with no commit unless that is excluded.
    files::replace(&store_dir.join(".git"), GIT_FILE, files::ORDINARY)
}

/// Looks after the store that the project has already. Returns whether it had to be made again.
fn tend(config: &Config, root: &Path, store_dir: &Path) -> Result<bool> {
    if store_dir.join(".git").exists() {
        return Ok(false);
    }
    let is_lost = !store_dir.exists();
    if is_lost {
        Repository::in_store(store_dir).open()?;
        // Its remote was lost with it, and may have been more private than origin.
        let lost =
            Error::usage("this project's store was deleted, so it is made again, with no remote");
        config.notices.tell(
            &lost.hint("`debate remote URL` sets one, and `debate setup` takes the project's"),
        );
    }
    match shield(store_dir, &project::common_git_dir(root)) {
        // An agent's sandbox may only read.
        Err(error) if error.code != Code::ReadOnly => Err(error),
        _ => Ok(is_lost),
    }
}

/// Sets up a project that has a `debate.toml` and no store yet, or has lost its store. Returns whether it did.
pub fn on_first_use(config: &Config, offline: bool) -> Result<bool> {
    if let Some(root) = &config.project_dir
        && let Some(store_dir) =
            marked_store(root).filter(|path| path.parent().is_some_and(Path::exists))
    {
        return tend(config, root, &store_dir);
    }
    let is_due =
        |root: &&PathBuf| root.join(project::FILE_NAME).is_file() && project_store(root).is_none();
    let Some(root) = config.project_dir.as_ref().filter(is_due) else {
        return Ok(false);
    };
    let start = format!("this project has a {}, so its debates", project::FILE_NAME);
    let remote = match team_remote(config, root)? {
        Some(_) => NewRemote::NotYet,
        None => NewRemote::Origin,
    };
    match make_store(config, root, remote, offline) {
        Ok((store, settings)) => {
            let mut notice = format!("{start} are kept in {}", store.display());
            if let Some(url) = settings.shown_remote() {
                notice += &format!(", and shared through {url}");
            }
            config.notices.tell(notice);
        }
        Err(error) if error.code == Code::RemoteFormat => config.notices.tell(&error),
        Err(error) => return Err(error.hint(format!("{start} need a store in it"))),
    }
    Ok(true)
}

/// What a project's store gets as its remote.
enum NewRemote {
    /// Unless it has one already.
    Origin,
    /// The one that `debate.toml` names.
    Teams(String),
    /// That one has not been shown, and origin must not stand in for it.
    NotYet,
}

fn team_remote(config: &Config, root: &Path) -> Result<Option<String>> {
    let team = config.team_at(root)?;
    team.unread.map_or(Ok(team.remote), Err)
}

/// Gives the project around `directory` a store of its own. The caller must show the user its remote.
pub fn setup(config: &Config, directory: &Path, offline: bool) -> Result<(PathBuf, Settings)> {
    let mut remote = NewRemote::Origin;
    if let Some(root) = &config.project_dir
        && let Some(url) = team_remote(config, root)?
    {
        require_outside(&url, root)?;
        remote = NewRemote::Teams(url);
    }
    make_store(config, directory, remote, offline)
}

/// A push to a folder runs the hooks in it, and a folder in the project comes with a clone.
fn require_outside(url: &str, root: &Path) -> Result<()> {
    let Address::Local(path) = url::parse(url) else {
        return Ok(());
    };
    let real = path
        .ancestors()
        .find_map(|part| files::canonical(part).ok());
    let real_root = files::canonical(root).at(root)?;
    if real.is_some_and(|real| real.starts_with(real_root)) {
        let why = format!("the project's `remote`, {url}, lies inside the project");
        return Err(
            Error::refused(Code::Settings, why).hint("name a repository elsewhere in debate.toml")
        );
    }
    Ok(())
}

fn make_store(
    config: &Config,
    directory: &Path,
    remote: NewRemote,
    offline: bool,
) -> Result<(PathBuf, Settings)> {
    let project = Git::open(directory).map_err(|error| {
        error.hint("run `debate setup` inside a project, or set a remote with `debate remote URL`")
    })?;
    let common = project.path(&["--git-common-dir"])?;
    let lock = common.join(SETUP_MARK).with_extension("lock");
    let _alone = Lock::acquire(&lock, Access::Exclusive, config.network_timeout)?;
    let beside_git = common.parent().filter(|_| common.ends_with(".git"));
    let root = match beside_git {
        Some(root) => root.to_owned(),
        None => project.path(&["--show-toplevel"])?,
    };
    let known = project_store(directory).filter(|_| common.join(SETUP_MARK).exists());
    let store_dir = known.unwrap_or_else(|| root.join(project::STORE_NAME));
    if store_dir.is_symlink()
        || !Git::open(&root)?
            .text(&["ls-files", "--", ".debate"])
            .unwrap_or_default()
            .is_empty()
    {
        return Err(Error::refused(
            Code::FileInTheWay,
            format!("{} is part of the project's own files", store_dir.display()),
        )
        .hint("remove it from the project, or set AGENT_DEBATE_DIR to a store elsewhere"));
    }
    Repository::in_store(&store_dir).open()?;
    shield(&store_dir, &common)?;
    let mark = if beside_git.is_some() {
        "../.debate".to_owned()
    } else {
        store_dir.display().to_string()
    };
    let connected = connect(config, &project, &root, &store_dir, remote, offline);
    // The mark comes last, so that no other process takes the store for one without a remote.
    if !matches!(&connected, Err(error) if error.code != Code::RemoteFormat) {
        files::replace(&common.join(SETUP_MARK), mark.as_bytes(), files::ORDINARY)?;
    }
    Ok((store_dir, connected?))
}

fn connect(
    config: &Config,
    project: &Git,
    root: &Path,
    store_dir: &Path,
    remote: NewRemote,
    offline: bool,
) -> Result<Settings> {
    let mut config = config.clone();
    config.store_dir = store_dir.to_owned();
    // The team's list may not be written yet.
    config.store_owner = None;
    let app = App::new(config, offline)?;
    copy_access_settings(project, &app.store)?;
    let old = Settings::read(store_dir)?;
    let origin = match (&remote, &old.remote) {
        (NewRemote::Origin, None) => project.config("remote.origin.url"),
        _ => None,
    };
    let origin = origin.map(|url| absolute(&url, root));
    let has_no_remote = |error: Error| match error.code {
        Code::RemoteFormat => Error {
            message: format!(
                "{} is made, but has no remote: {error}",
                store_dir.display()
            ),
            ..error
        },
        _ => error,
    };
    // A project and its origin share a hash, so this needs no network.
    if let Some(url) = &origin
        && project.text(&["rev-parse", "--show-object-format"])? == "sha256"
    {
        let remote = Remote::on_trial(
            url,
            app.store.repo.git_dir(),
            app.store.config.network_timeout,
        );
        return Err(has_no_remote(remote.other_hash()));
    }
    let ends_a_wait = old.awaited_remote.is_some() && !matches!(remote, NewRemote::NotYet);
    let (url, shown) = match remote {
        // Once they have seen it, the user may have set another address for it, such as one for SSH.
        NewRemote::Teams(url) if old.remote.is_some() && old.knows(&url) => (None, Some(url)),
        NewRemote::Teams(url) => (Some(url.clone()), Some(url)),
        NewRemote::Origin | NewRemote::NotYet => (origin, None),
    };
    let choice = match url {
        None if ends_a_wait => Some(old.remote),
        url => url.map(Some),
    };
    set_remote(&app, choice, None, shown).map_err(has_no_remote)
}

/// How the project reaches its origin is often in its own config, which git would not read for the store.
fn copy_access_settings(project: &Git, store: &Store) -> Result<()> {
    let pattern = r"^(core\.sshcommand|credential\.|url\.|http\.(.*\.)?(proxy|ssl))";
    let listing = project
        .text(&[
            "config",
            "--local",
            "--includes",
            "--null",
            "--get-regexp",
            pattern,
        ])
        .unwrap_or_default();
    for (key, value) in listing
        .split('\0')
        .filter_map(|entry| entry.split_once('\n'))
    {
        Git::of_store(&store.repo.git_dir()).text(&[
            "config",
            "--fixed-value",
            "--replace-all",
            key,
            value,
            value,
        ])?;
    }
    Ok(())
}
