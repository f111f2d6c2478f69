//! Where things are, and how patient to be. Only the command line reads the environment to fill it in.

use std::path::PathBuf;
use std::time::Duration;

use super::file::SettingsFile;
use super::project::{self, ProjectSettings};
use super::user::{self, UserSettings};
use crate::error::{Notices, Remedy, Result};
use crate::identity::{Keyring, TrustList};

pub const DEFAULT_NETWORK_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Config {
    pub store_dir: PathBuf,
    pub config_dir: PathBuf,
    pub working_dir: PathBuf,
    /// The work tree that the command runs in.
    pub project_dir: Option<PathBuf>,
    /// The work tree of the project that the store belongs to.
    pub store_owner: Option<PathBuf>,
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

    pub fn user_file(&self) -> Result<SettingsFile> {
        SettingsFile::read(&self.config_dir.join(user::FILE_NAME))
    }

    pub fn project_file(&self) -> Result<Option<SettingsFile>> {
        let read = |root: &PathBuf| SettingsFile::read(&root.join(project::FILE_NAME));
        self.project_dir.as_ref().map(read).transpose()
    }

    /// The person on this machine, if they have said who they are.
    pub fn user(&self) -> Result<Option<String>> {
        let settings = UserSettings::of(&self.user_file()?)?;
        Ok(settings.user.map(|name| name.0))
    }

    /// The list that the store's project names.
    pub fn team_trust_path(&self) -> Result<Option<PathBuf>> {
        let Some(root) = &self.store_owner else {
            return Ok(None);
        };
        let settings = ProjectSettings::of(&SettingsFile::read(&root.join(project::FILE_NAME))?)?;
        Ok(settings.trust().map(|path| root.join(path)))
    }

    /// The user's list, and the team's.
    pub fn trust(&self) -> Result<TrustList> {
        let own = TrustList::read_if_there(&self.trust_path())?;
        let Some(path) = self.team_trust_path()? else {
            return Ok(own);
        };
        let team = TrustList::read(&path).map_err(|error| {
            error
                .hint(format!("{} names that trust list", project::FILE_NAME))
                .hint(Remedy::StartTeamTrustList)
        })?;
        Ok(own.with_team(team, self.keyring()))
    }

    pub fn keyring(&self) -> Keyring {
        Keyring::new(&self.config_dir, self.may_prompt)
    }
}
