//! Which folder of a project holds its decision records.

use std::path::{Component, Path};

use super::file::SettingsFile;
use super::project::{self, ProjectSettings, USUAL_RECORDS};
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::rule_error::quoted;

/// adr-tools keeps the name of its folder in this file, unless that is [`ADR_TOOLS_FOLDER`].
const ADR_TOOLS_FILE: &str = ".adr-dir";
const ADR_TOOLS_FOLDER: &str = "doc/adr";

/// A project's files, by their paths from its root, with `/` between the parts.
pub trait ProjectFiles {
    fn is_folder(&self, path: &str) -> bool;
    fn text(&self, path: &str) -> Result<Option<String>>;
}

/// The folder, from the project's root. `start` is the directory that the search begins in, also from the root.
pub fn folder(root: &Path, start: &Path, files: &dyn ProjectFiles) -> Result<String> {
    let file = SettingsFile {
        path: root.join(project::FILE_NAME),
        text: files.text(project::FILE_NAME)?.unwrap_or_default(),
    };
    if file.parse::<toml::Table>()?.contains_key("records") {
        return Ok(ProjectSettings::of(&file)?.records());
    }
    if files.is_folder(USUAL_RECORDS) {
        return Ok(USUAL_RECORDS.to_owned());
    }
    for directory in start.ancestors() {
        let inside = |name: &str| within_project(&directory.join(name));
        let (Some(pointer), Some(usual)) = (inside(ADR_TOOLS_FILE), inside(ADR_TOOLS_FOLDER))
        else {
            continue;
        };
        if let Some(named) = files.text(&pointer)? {
            return inside(&named.trim().replace('\\', "/")).ok_or_else(|| {
                let why = format!(
                    "{pointer} must name a folder within the project, and it says {}",
                    quoted(named.trim())
                );
                Error::refused(Code::Settings, why).hint(Remedy::NameRecordFolder)
            });
        }
        if files.is_folder(&usual) {
            return Ok(usual);
        }
    }
    Ok(USUAL_RECORDS.to_owned())
}

/// The directory that a file marks as a project of adr-tools, both from the root. For the root itself it gives none.
pub fn adr_tools_start(path: &str) -> Option<&str> {
    let holder_of = |name: &str| {
        let mut places = path.match_indices(name);
        places.find_map(|(at, _)| path[..at].strip_suffix('/'))
    };
    holder_of(ADR_TOOLS_FILE).or_else(|| holder_of(ADR_TOOLS_FOLDER))
}

/// The path as git names it, unless it is the root, leaves the project or enters `.git`.
fn within_project(path: &Path) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(parts.pop()?),
            Component::Normal(name) if !name.eq_ignore_ascii_case(".git") => {
                parts.push(name.to_str()?)
            }
            _ => return None,
        }
    }
    Some(parts.join("/")).filter(|path| !path.is_empty() && !path.contains(char::is_control))
}
