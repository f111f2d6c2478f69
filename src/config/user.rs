//! The user's `config.toml`.

use serde::Deserialize;

use super::file::Name;

pub const FILE_NAME: &str = "config.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserSettings {
    /// The person on this machine.
    pub user: Option<Name>,
}
