//! A settings file in TOML. Every fault names the file and the line.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::{Code, Error, Result};
use crate::protocol::rule_error::quoted;
use crate::protocol::{body, names};
use crate::system::files;

const FILE_BYTES: usize = 256 << 10;

pub struct SettingsFile {
    pub path: PathBuf,
    pub text: String,
}

impl SettingsFile {
    /// One that is not there is empty.
    pub fn read(path: &Path) -> Result<Self> {
        let text = match path.symlink_metadata() {
            Ok(_) => files::read_text(path, FILE_BYTES)?,
            Err(_) => String::new(),
        };
        Ok(Self {
            path: path.to_owned(),
            text,
        })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let why = error.message().replace("unknown field", "unknown setting");
            self.fault(error.span().map_or(0, |span| span.start), &why)
        })
    }

    /// What is wrong at this byte of the file.
    pub fn fault(&self, at: usize, why: &str) -> Error {
        let line = body::line_at(self.text.as_bytes(), at);
        let place = format!("{}, line {line}", self.path.display());
        Error::refused(Code::Settings, format!("{place}: {}", why.trim_end()))
            .hint("fix or remove that line")
    }
}

/// The name of a person, a seat, an agent or a panel, in any letter case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        let name = typed.trim().to_lowercase();
        match names::is_name(&name) {
            true => Ok(Self(name)),
            false => Err(format!(
                "{} cannot be a name, which is 1 to 32 of a-z, 0-9, `.`, `_` and `-`, and is not `user`",
                quoted(&typed)
            )),
        }
    }
}
