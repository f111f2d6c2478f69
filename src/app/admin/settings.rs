//! Reading and changing the user's and the project's settings, by dotted keys.

use std::path::PathBuf;

use toml_edit::{DocumentMut, Item, Key, Table, TableLike, Value};

use crate::config::Config;
use crate::config::file::SettingsFile;
use crate::config::project::ProjectSettings;
use crate::config::user::UserSettings;
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::rule_error::quoted;
use crate::system::files;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    User,
    Project,
}

pub struct Assignment {
    pub key: String,
    pub value: Option<String>,
    pub file: PathBuf,
}

impl Owner {
    /// `None` outside a project.
    fn file(self, config: &Config) -> Result<Option<SettingsFile>> {
        match self {
            Owner::User => config.user_file().map(Some),
            Owner::Project => config.project_file(),
        }
    }

    fn check(self, file: &SettingsFile) -> Result<()> {
        match self {
            Owner::User => UserSettings::of(file).map(drop),
            Owner::Project => ProjectSettings::of(file).map(drop),
        }
    }
}

/// In the order of `owners`, so the last of two with one key is the one that counts.
pub fn list(config: &Config, owners: &[Owner]) -> Result<Vec<Assignment>> {
    let mut settings = Vec::new();
    for owner in owners {
        let Some(file) = owner.file(config)? else {
            continue;
        };
        owner.check(&file)?;
        let mut pairs = Vec::new();
        flatten(document(&file)?.as_table(), "", &mut pairs);
        settings.extend(pairs.into_iter().map(|(key, value)| Assignment {
            key,
            value: Some(value),
            file: file.path.clone(),
        }));
    }
    Ok(settings)
}

pub fn get(config: &Config, owners: &[Owner], key: &str) -> Result<Assignment> {
    let mut settings = list(config, owners)?.into_iter();
    let found = settings.rfind(|setting| setting.key.eq_ignore_ascii_case(key));
    found.ok_or_else(|| not_set(key))
}

/// Changes one setting, or with no `value` removes it. The rest of the file stays as it was written.
pub fn set(config: &Config, owner: Owner, key: &str, value: Option<&str>) -> Result<Assignment> {
    let file = owner.file(config)?.ok_or_else(|| {
        Error::refused(Code::NotARepository, "this directory is in no project")
            .hint("run it inside a git repository")
    })?;
    let (before, key) = (document(&file)?, key.to_lowercase());
    let with = |value: Option<Value>| {
        let mut edited = before.clone();
        put(&mut edited, &key, value)?;
        Ok::<_, Error>(SettingsFile {
            path: file.path.clone(),
            text: edited.to_string(),
        })
    };
    let edited = match value {
        None => with(None)?,
        Some(typed) => {
            let checked = |value: Value| {
                let edited = with(Some(value))?;
                owner.check(&edited).map(|()| edited)
            };
            // A word is a string wherever the setting takes one, and otherwise a number, a truth or a list.
            let edited = checked(typed.into()).or_else(|error| match typed.parse() {
                Ok(value) => checked(value),
                Err(_) => Err(error),
            });
            edited.or_else(|error| owner.check(&file).and(Err(refused(&key, &error))))?
        }
    };
    files::replace_through_links(&file.path, edited.text.as_bytes())?;
    Ok(Assignment {
        key,
        value: value.map(str::to_owned),
        file: file.path,
    })
}

/// The fault is in what was typed, and not yet on any line.
fn refused(key: &str, error: &Error) -> Error {
    let after_place = error.message.split_once(", line ").map(|(_, rest)| rest);
    let why = after_place.and_then(|rest| rest.split_once(": "));
    let why = why.map_or(error.message.as_str(), |(_, why)| why);
    Error::refused(
        Code::Settings,
        format!("{} was not set: {why}", quoted(key)),
    )
    .hint(Remedy::ListSettings)
}

fn not_set(key: &str) -> Error {
    Error::refused(Code::NotFound, format!("{} is not set", quoted(key))).hint(
        "`debate config` lists the settings that are set, and `debate config KEY VALUE` sets one",
    )
}

fn document(file: &SettingsFile) -> Result<DocumentMut> {
    file.text.parse().map_err(|error: toml_edit::TomlError| {
        file.fault(error.span().map_or(0, |span| span.start), error.message())
    })
}

fn put(document: &mut DocumentMut, key: &str, value: Option<Value>) -> Result<()> {
    let unknown = || {
        Error::refused(Code::Settings, format!("{} is not a setting", quoted(key)))
            .hint(Remedy::ListSettings)
    };
    let parts = Key::parse(key).map_err(|_| unknown())?;
    let (last, sections) = parts.split_last().ok_or_else(unknown)?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for section in sections {
        let mut empty = Table::new();
        empty.set_implicit(true);
        let item = table.entry(section).or_insert(Item::Table(empty));
        table = item.as_table_like_mut().ok_or_else(unknown)?;
    }
    let Some(mut value) = value else {
        return table.remove(last).map(drop).ok_or_else(|| not_set(key));
    };
    let item = table.entry(last).or_insert(Item::None);
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
    Ok(())
}

fn flatten(table: &dyn TableLike, prefix: &str, pairs: &mut Vec<(String, String)>) {
    for (name, item) in table.iter() {
        let key = format!("{prefix}{}", Key::new(name));
        match (item.as_table_like(), item.clone().into_value()) {
            (Some(section), _) => flatten(section, &format!("{key}."), pairs),
            (_, Ok(Value::String(text))) => pairs.push((key, text.into_value())),
            (_, Ok(value)) => {
                let written = value.decorated("", "").to_string();
                pairs.push((key, crate::protocol::frozen::markdown::one_line(&written)));
            }
            (_, Err(_)) => {}
        }
    }
}
