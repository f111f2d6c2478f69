//! A project's `debate.toml`. It comes with a clone, so it may reach nothing outside the project.

use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::file::SettingsFile;
use super::panels::{self, Defaults, Panels};
use crate::error::Result;
use crate::protocol::frozen::text;
use crate::protocol::{names, secrets};
use crate::system::files;

pub const FILE_NAME: &str = "debate.toml";
/// The folder of a project's own store, at its top.
pub const STORE_NAME: &str = ".debate";
const LIMITED: &str = "a project's file may come from anyone, so it cannot run a program, pick a server, read a key or widen what agents reach; \
    its seats name claude, codex, gemini or an agent from your own config.toml";
pub const USUAL_RECORDS: &str = "docs/decisions";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectSettings {
    /// The team's trust list, from the project's root.
    trust: Option<Spanned<PathBuf>>,
    /// The team's repository for debates.
    remote: Option<Spanned<String>>,
    pub defaults: Defaults,
    pub panels: Panels,
    pub review: ReviewSettings,
    /// The folder of the decision records, from the project's root.
    records: Option<Spanned<PathBuf>>,
    user: Option<Spanned<toml::Value>>,
    agents: Option<Spanned<toml::Value>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReviewSettings {
    /// Pathspecs of the files that a review names and does not show.
    pub exclude: Vec<String>,
}

impl ReviewSettings {
    /// From the text of a `debate.toml` in some commit, whose other settings may be another version's.
    pub fn in_file(text: &str) -> Result<Self, toml::de::Error> {
        #[derive(Deserialize)]
        struct File {
            #[serde(default)]
            review: ReviewSettings,
        }
        toml::from_str::<File>(text).map(|file| file.review)
    }
}

impl ProjectSettings {
    pub fn of(file: &SettingsFile) -> Result<Self> {
        let settings: Self =
            file.parse()
                .map_err(|error| match error.message.contains("unknown setting") {
                    true => error.hint(LIMITED),
                    false => error,
                })?;
        panels::check(file, &settings.panels)?;
        if let Some(agents) = &settings.agents {
            return Err(file
                .fault(agents.span().start, "a project cannot define agents")
                .hint(LIMITED));
        }
        let seats = settings
            .panels
            .values()
            .flat_map(|panel| panel.seats.get_ref());
        for agent in seats.flat_map(|seat| &seat.agent) {
            if !names::is_name(&agent.get_ref().to_lowercase()) {
                return Err(file
                    .fault(
                        agent.span().start,
                        "a project can give an agent only by its name",
                    )
                    .hint(LIMITED));
            }
        }
        if let Some(user) = &settings.user {
            let why = "a project cannot say who you are; `debate config user NAME` does";
            return Err(file.fault(user.span().start, why));
        }
        if let Some(trust) = &settings.trust
            && !stays_within(file.path.parent().unwrap_or(&file.path), trust.get_ref())
        {
            let why = "`trust` must be a file within the project, as a path from its root";
            return Err(file.fault(trust.span().start, why));
        }
        if let Some(remote) = &settings.remote {
            check_remote(file, remote)?;
        }
        if let Some(records) = &settings.records
            && (records
                .get_ref()
                .to_string_lossy()
                .contains(char::is_control)
                || !stays_within(file.path.parent().unwrap_or(&file.path), records.get_ref()))
        {
            let why = "`records` must be a folder within the project, as a path from its root";
            return Err(file.fault(records.span().start, why));
        }
        Ok(settings)
    }

    /// The path of the team's trust list, from the text of a `debate.toml` in some commit.
    pub fn trust_in(text: &str) -> Option<String> {
        let settings: toml::Table = text.parse().ok()?;
        Some(settings.get("trust")?.as_str()?.to_owned())
    }

    /// The team's repository, from a `debate.toml` whose other settings may be another version's.
    pub fn remote_in(file: &SettingsFile) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct File {
            remote: Option<Spanned<String>>,
        }
        let Some(remote) = file.parse::<File>()?.remote else {
            return Ok(None);
        };
        check_remote(file, &remote)?;
        Ok(Some(remote.into_inner()))
    }

    pub fn remote(&self) -> Option<&str> {
        self.remote.as_ref().map(|url| url.get_ref().as_str())
    }

    /// As git names it: with `/` between its parts, and no other separator.
    pub fn records(&self) -> String {
        let Some(folder) = &self.records else {
            return USUAL_RECORDS.to_owned();
        };
        let parts = folder
            .get_ref()
            .components()
            .filter(|part| *part != Component::CurDir);
        parts
            .map(|part| part.as_os_str().to_string_lossy())
            .collect::<Vec<_>>()
            .join("/")
    }

    pub fn trust(&self) -> Option<&Path> {
        self.trust.as_ref().map(|path| path.get_ref().as_path())
    }
}

/// It must read as what it is when it is shown, and must make git run no program of the project's choosing.
fn check_remote(file: &SettingsFile, remote: &Spanned<String>) -> Result<()> {
    let url = remote.get_ref();
    let is_an_address = match (url.split_once("://"), url.split_once(':')) {
        (Some((scheme, _)), _) => ["https", "http", "ssh"].contains(&scheme),
        _ if Path::new(url).is_absolute() => true,
        (_, Some((host, path))) => !host.contains('/') && !path.starts_with(':'),
        _ => false,
    };
    let is_hidden = |c: char| c.is_control() || text::is_unprintable(c);
    let why = if !is_an_address || url.starts_with('-') || url.contains(is_hidden) {
        "`remote` must be an HTTPS or SSH address, or an absolute path"
    } else if secrets::without_passwords(url) != *url {
        "`remote` must hold no password or token, since everyone can read this file"
    } else {
        return Ok(());
    };
    Err(file.fault(remote.span().start, why))
}

/// Neither its words nor a link on the way leads out of the work tree. It need not be there yet.
fn stays_within(root: &Path, path: &Path) -> bool {
    let is_plain = |part: Component| match part {
        Component::Normal(name) => !name.eq_ignore_ascii_case(".git"),
        other => other == Component::CurDir,
    };
    let whole = root.join(path);
    let mut present = whole
        .ancestors()
        .filter(|part| part.symlink_metadata().is_ok());
    let real = present.next().and_then(|part| files::canonical(part).ok());
    let real_root = files::canonical(root).ok();
    let inside =
        (real.as_ref().zip(real_root)).and_then(|(real, root)| real.strip_prefix(root).ok());
    path.file_name().is_some()
        && !path.to_string_lossy().contains(char::is_control)
        && path.components().all(is_plain)
        && inside.is_some_and(|inside| inside.components().all(is_plain))
}

/// The top of the work tree that holds `directory`. A store in it looks like one to git, but is not.
pub fn root_of(directory: &Path) -> Option<&Path> {
    let is_a_store = |root: &Path| root.ends_with(STORE_NAME) && root.join("repo.git").is_dir();
    directory
        .ancestors()
        .find(|root| root.join(".git").exists() && !is_a_store(root))
}

/// The git directory that all the worktrees of the project at `root` share. It runs no git, since every command asks.
pub fn common_git_dir(root: &Path) -> PathBuf {
    let dot_git = root.join(".git");
    let pointer = fs::read_to_string(&dot_git).unwrap_or_default();
    let git_dir = pointer
        .strip_prefix("gitdir:")
        .map_or(dot_git, |path| root.join(path.trim()));
    fs::read_to_string(git_dir.join("commondir"))
        .map_or(git_dir.clone(), |path| git_dir.join(path.trim()))
}

/// The same for all directories of one project. Outside any repository, a directory is a project by itself.
pub fn identity(directory: &Path) -> PathBuf {
    let path = root_of(directory).map_or(directory.to_owned(), common_git_dir);
    files::canonical(&path).unwrap_or(path)
}
