//! All that the tool takes from its surroundings. Only the command line reads the environment to fill it in.

use std::path::PathBuf;
use std::time::Duration;

use crate::error::{Notices, Result};
use crate::identity::{Keyring, TrustList};

pub const DEFAULT_NETWORK_TIMEOUT: Duration = Duration::from_secs(30);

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
        if path.symlink_metadata().is_ok() {
            TrustList::read(&path)
        } else {
            Ok(TrustList::default())
        }
    }

    pub fn keyring(&self) -> Keyring {
        Keyring::new(&self.config_dir, self.may_prompt)
    }
}
