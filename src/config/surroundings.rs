//! Where things are, and how patient to be. Only the command line reads the environment to fill it in.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::default_branch::ProjectRepository;
use super::file::SettingsFile;
use super::project::{self, ProjectSettings};
use super::shown_keys::{self, ShownKeys};
use super::team::Team;
use super::user::{self, UserSettings};
use crate::error::{Notices, Result};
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

    pub fn repository_at(&self, root: &Path) -> ProjectRepository {
        ProjectRepository {
            root: root.to_owned(),
            may_prompt: self.may_prompt,
            patience: self.network_timeout,
        }
    }

    pub fn team_at(&self, root: &Path) -> Result<Team> {
        Team::read(self.repository_at(root))
    }

    /// The team of the store's project.
    pub fn team(&self) -> Result<Option<Team>> {
        let root = self.store_owner.as_ref();
        root.map(|root| self.team_at(root)).transpose()
    }

    /// Learns of the team's members, remote and merged records. A project that has no team's settings is not asked.
    pub fn fetch_default_branch(&self) -> Result<()> {
        match self.team()? {
            Some(team) if team.list_path.is_some() || team.merged_settings.is_some() => {
                team.repository.fetch()
            }
            _ => Ok(()),
        }
    }

    pub fn shown_keys(&self) -> ShownKeys {
        ShownKeys::in_store(&self.store_dir)
    }

    /// The user's list, and the team's.
    pub fn trust(&self) -> Result<TrustList> {
        self.trust_with(self.team()?.as_ref())
    }

    /// Every use of the team's keys starts here, so this is where the user is shown the new ones.
    pub fn trust_with(&self, team: Option<&Team>) -> Result<TrustList> {
        let own = TrustList::read_if_there(&self.trust_path())?;
        let Some(team) = team else {
            return Ok(own);
        };
        let (shown, keyring) = (self.shown_keys(), self.keyring());
        let Some(list) = team.list(&shown)? else {
            return Ok(own);
        };
        let new = list.entries().filter(|entry| !shown.has(entry));
        let heading = "these keys are new on the team's trust list, and count in this project";
        if let Some(news) = shown_keys::describe(heading, new, &keyring) {
            self.notices.tell(news);
        }
        // Where the store can only be read, they are shown again next time.
        let _ = shown.note(&list);
        let mut trust = own.with_team(list.entries(), list.as_others_see_it(), keyring);
        trust.is_merged = list.merged.is_some();
        Ok(trust)
    }

    pub fn keyring(&self) -> Keyring {
        Keyring::new(&self.config_dir, self.may_prompt)
    }
}
