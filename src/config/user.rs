//! The user's `config.toml`.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU64};
use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

use super::file::{Name, SettingsFile};
use super::panels::{self, Defaults, Panels};
use crate::error::Result;

pub const FILE_NAME: &str = "config.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserSettings {
    /// The person on this machine.
    pub user: Option<Name>,
    pub agents: BTreeMap<Name, NamedAgent>,
    pub defaults: Defaults<bool>,
    pub panels: Panels,
    pub prove: ProveSettings,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProveSettings {
    /// The folders that a proof may read, beside the system's programs and libraries.
    pub read: Vec<Spanned<PathBuf>>,
    /// The seconds that one may take.
    pub timeout: Option<NonZeroU16>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct NamedAgent {
    pub agent: Spanned<String>,
    pub model: Option<Spanned<String>>,
    pub effort: Option<Spanned<String>>,
    /// The variable that holds its key.
    pub key_env: Option<Spanned<String>>,
    /// Its server's address, in place of the provider's.
    pub base_url: Option<Spanned<String>>,
    /// The most tokens in one reply, reasoning included.
    pub max_tokens: Option<Spanned<NonZeroU64>>,
}

impl UserSettings {
    pub fn of(file: &SettingsFile) -> Result<Self> {
        let settings: Self = file.parse()?;
        panels::check(file, &settings.panels)?;
        for variable in settings.agents.values().flat_map(|agent| &agent.key_env) {
            let name = variable.get_ref();
            // The text is not repeated, since it may be the key itself.
            if name.is_empty()
                || !name
                    .chars()
                    .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
            {
                let why = "`key-env` is the name of a variable, in capitals, and not the key";
                return Err(file.fault(variable.span().start, why));
            }
        }
        Ok(settings)
    }
}
