//! A project's own store.

use std::fs;
use std::path::{Path, PathBuf};

use super::App;
use super::remote::{SetRemote, absolute};
use crate::config::{Config, project};
use crate::error::{Code, Error, Result};
use crate::store::Store;
use crate::store::replicator::remote::Remote;
use crate::store::repo::git::Git;
use crate::store::settings::Settings;
use crate::system::files::{self, Access, Lock};

/// In the project's git directory, where no clone can put it: a `.debate/` that came with a checkout is not a store.
const SETUP_MARK: &str = "debate-store";

/// The store that `setup` made for the project around `directory`. It runs no git, since every command asks.
pub fn project_store(directory: &Path) -> Option<PathBuf> {
    directory.ancestors().find_map(|root| {
        let dot_git = root.join(".git");
        let git_dir = match fs::read_to_string(&dot_git) {
            Ok(pointer) => root.join(pointer.strip_prefix("gitdir:")?.trim()),
            Err(_) => dot_git,
        };
        let common = fs::read_to_string(git_dir.join("commondir"))
            .map_or(git_dir.clone(), |path| git_dir.join(path.trim()));
        let relative = fs::read_to_string(common.join(SETUP_MARK)).ok()?;
        files::canonical(&common.join(relative)).ok()
    })
}

/// Sets up a project that has a `debate.toml` and no store yet. Returns whether it did.
pub fn on_first_use(config: &Config, offline: bool) -> Result<bool> {
    let is_due =
        |root: &&PathBuf| root.join(project::FILE_NAME).is_file() && project_store(root).is_none();
    let Some(root) = config.project_dir.as_ref().filter(is_due) else {
        return Ok(false);
    };
    let start = format!("this project has a {}, so its debates", project::FILE_NAME);
    match setup(config, root, offline) {
        Ok((store, settings)) => {
            let shared = settings.shown_remote();
            let shared = shared.map(|url| format!(", and shared through {url}"));
            config.notices.tell(format!(
                "{start} are kept in {}{}",
                store.display(),
                shared.unwrap_or_default()
            ));
        }
        Err(error) if error.code == Code::RemoteFormat => config.notices.tell(&error),
        Err(error) => return Err(error.hint(format!("{start} need a store in it"))),
    }
    Ok(true)
}

/// Gives the project around `directory` a store of its own, with its `origin` as the remote.
pub fn setup(config: &Config, directory: &Path, offline: bool) -> Result<(PathBuf, Settings)> {
    let project = Git::open(directory).map_err(|error| {
        error.hint("run `debate setup` inside a project, or set a remote with `debate remote URL`")
    })?;
    let common = project.path(&["--git-common-dir"])?;
    let lock = common.join(SETUP_MARK).with_extension("lock");
    let _alone = Lock::acquire(&lock, Access::Exclusive, config.network_timeout)?;
    let beside_git = if common.ends_with(".git") {
        common.parent().map(Path::to_owned)
    } else {
        None
    };
    let root = beside_git
        .clone()
        .map_or_else(|| project.path(&["--show-toplevel"]), Ok)?;
    let known = if common.join(SETUP_MARK).exists() {
        project_store(directory)
    } else {
        None
    };
    let store_dir = known.unwrap_or_else(|| root.join(".debate"));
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
    files::replace(&store_dir.join(".gitignore"), b"*\n", files::ORDINARY)?;
    let mark = if beside_git.is_some() {
        "../.debate".to_owned()
    } else {
        store_dir.display().to_string()
    };
    let connected = connect(config, &project, &root, &store_dir, offline);
    // The mark comes last, so that no other process takes the store for one without a remote.
    if connected
        .as_ref()
        .err()
        .is_none_or(|error| error.code == Code::RemoteFormat)
    {
        files::replace(&common.join(SETUP_MARK), mark.as_bytes(), files::ORDINARY)?;
    }
    Ok((store_dir, connected?))
}

/// Makes the store, with the project's origin as its remote unless it has one.
fn connect(
    config: &Config,
    project: &Git,
    root: &Path,
    store_dir: &Path,
    offline: bool,
) -> Result<Settings> {
    let app = App::new(
        Config {
            store_dir: store_dir.to_owned(),
            ..config.clone()
        },
        offline,
    )?;
    app.store.repo.open()?;
    copy_access_settings(project, &app.store)?;
    let origin = if app.store.remote.is_none() {
        project.config("remote.origin.url")
    } else {
        None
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
        let remote = Remote::on_trial(url, app.store.repo.git_dir(), config.network_timeout);
        return Err(has_no_remote(remote.other_hash()));
    }
    let set = SetRemote {
        url: origin.map(Some),
        prefix: None,
    };
    set.run(&app).map_err(has_no_remote)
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
