//! What was typed or chosen in a form, and is not signed yet.
//!
//! The store keeps it. A browser's own storage is tied to the port, which changes with each start.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::app::names::slug_of;
use crate::config::Config;
use crate::error::Result;
use crate::system::files;

pub type Fields = BTreeMap<String, String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum FormKind {
    Answer,
    Resolve,
    Steer,
    Review,
}

/// One person's forms in one debate.
pub struct KeptForms {
    dir: PathBuf,
    stem: String,
}

impl KeptForms {
    pub fn of(config: &Config, name: &str, topic: &str) -> Result<Self> {
        Ok(Self {
            dir: config.store_dir.join("typing"),
            stem: format!("{}.{name}", slug_of(topic)?),
        })
    }

    /// Empty if nothing is kept.
    pub fn get(&self, kind: FormKind) -> Fields {
        let stored = fs::read(self.path(kind)).unwrap_or_default();
        serde_json::from_slice(&stored).unwrap_or_default()
    }

    /// A form with no input leaves no file.
    pub fn keep(&self, kind: FormKind, fields: &Fields) -> Result<()> {
        if !has_input(fields) {
            return files::remove(&self.path(kind));
        }
        let json = serde_json::to_vec(fields).expect("strings can always be written");
        files::replace(&self.path(kind), &json, files::PRIVATE)
    }

    fn path(&self, kind: FormKind) -> PathBuf {
        self.dir.join(format!("{}.{kind}.json", self.stem))
    }
}

/// Whether the person has filled in anything. The other fields are the page's.
pub fn has_input(fields: &Fields) -> bool {
    fields.iter().any(|(name, value)| {
        let is_input = ["text", "rounds"].contains(&name.as_str())
            || name.starts_with("point-")
            || name.starts_with("line-");
        is_input && !value.trim().is_empty()
    })
}

pub fn line_field(line: usize) -> String {
    format!("line-{line}")
}

/// The lines that have a comment, in order.
pub fn commented_lines(fields: &Fields) -> Vec<usize> {
    let filled = fields.iter().filter(|(_, text)| !text.trim().is_empty());
    let mut lines: Vec<usize> = filled
        .filter_map(|(name, _)| name.strip_prefix("line-")?.parse().ok())
        .collect();
    lines.sort_unstable();
    lines
}
