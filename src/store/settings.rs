//! A store's settings: its remote, and the prefix of debate branches there.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::repo::refs::DEFAULT_PREFIX;
use crate::error::{AtPath, Code, Error, Result};
use crate::protocol::secrets;
use crate::system::files;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub remote: Option<String>,
    pub prefix: String,
    /// The `remote` of the project's `debate.toml` that the user was last shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team_remote: Option<String>,
    /// One that was still unshown when a debate was started. That debate must not go to the old remote just because
    /// another branch is checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub awaited_remote: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            remote: None,
            prefix: DEFAULT_PREFIX.to_owned(),
            team_remote: None,
            awaited_remote: None,
        }
    }
}

impl Settings {
    fn path(store_dir: &Path) -> PathBuf {
        store_dir.join("settings.json")
    }

    pub fn read(store_dir: &Path) -> Result<Self> {
        let path = Self::path(store_dir);
        let Some(bytes) = files::if_present(fs::read(&path)).at(&path)? else {
            return Ok(Self::default());
        };
        serde_json::from_slice(&bytes).map_err(|error| {
            Error::refused(
                Code::Settings,
                format!("{} cannot be read: {error}", path.display()),
            )
            .hint("fix or remove the file, then set the remote again with `debate remote URL`")
        })
    }

    /// Whether the user has been shown this `remote` of the project's, or has it already.
    pub fn knows(&self, team_remote: &str) -> bool {
        let is_it = |url: &Option<String>| url.as_deref() == Some(team_remote);
        is_it(&self.team_remote) || is_it(&self.remote)
    }

    /// The remote, with any password hidden.
    pub fn shown_remote(&self) -> Option<String> {
        self.remote.as_deref().map(secrets::without_passwords)
    }

    /// Private, since the URL may hold a password.
    pub fn write(&self, store_dir: &Path) -> Result<()> {
        files::replace_durably(
            &Self::path(store_dir),
            &crate::store::repo::cache::json(self),
            files::PRIVATE,
        )
    }
}

/// A prefix as typed, with the `/` that people leave off.
pub fn check_prefix(typed: &str) -> Result<String> {
    let prefix = if typed.ends_with(['/', '-', '_']) {
        typed.to_owned()
    } else {
        format!("{typed}/")
    };
    let is_plain = !prefix.starts_with('-')
        && prefix
            .chars()
            .all(|c| c.is_alphanumeric() || "/-_.".contains(c));
    if is_plain && git2::Reference::is_valid_name(&format!("refs/heads/{prefix}x")) {
        return Ok(prefix);
    }
    Err(
        Error::usage(format!("{typed:?} cannot start a branch name"))
            .hint("a prefix looks like `debate/` or `team/debates/`"),
    )
}
