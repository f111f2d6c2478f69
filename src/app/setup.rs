//! A project's own store.

use std::fs;
use std::path::{Path, PathBuf};

use super::App;
use super::remote::{SetRemote, absolute};
use crate::config::Config;
use crate::error::{Code, Error, Result};
use crate::store::Store;
use crate::store::replicator::remote::Remote;
use crate::store::repo::git::Git;
use crate::store::settings::Settings;
use crate::system::files;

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

/// Gives the project around `directory` a store of its own, with its `origin` as the remote.
pub fn setup(config: &Config, directory: &Path, offline: bool) -> Result<(PathBuf, Settings)> {
    let project = Git::open(directory).map_err(|error| {
        error.hint("run `debate setup` inside a project, or set a remote with `debate remote URL`")
    })?;
    let common = project.path(&["--git-common-dir"])?;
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
    files::replace(&common.join(SETUP_MARK), mark.as_bytes(), files::ORDINARY)?;

    let app = App::new(
        Config {
            store_dir: store_dir.clone(),
            ..config.clone()
        },
        offline,
    )?;
    app.store.repo.open()?;
    copy_access_settings(&project, &app.store)?;
    let origin = if app.store.remote.is_none() {
        project.config("remote.origin.url")
    } else {
        None
    };
    let origin = origin.map(|url| absolute(&url, &root));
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
    let settings = set.run(&app).map_err(has_no_remote)?;
    Ok((store_dir, settings))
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
