//! What was typed or chosen in a form, and is not signed yet.
//!
//! The store keeps it. A browser's own storage is tied to the port, which changes with each start.
//!
//! Each visit writes a draft of its own, so two tabs never write over each other. A new visit starts from a copy of
//! the newest draft. The original is then left to its own tab, and ends when the copy is signed or discarded.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use sha2::{Digest, Sha256};

use super::site::Site;
use crate::app::names::slug_of;
use crate::config::Config;
use crate::error::Result;
use crate::protocol::point::PointId;
use crate::system::files;

pub type Fields = BTreeMap<String, String>;

/// The field with the version of the draft that a form was copied from.
pub const SOURCE: &str = "source";
/// A draft that was found to be empty must not get text before it is removed.
static WRITING: Mutex<()> = Mutex::new(());

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum FormKind {
    Answer,
    Resolve,
    Steer,
    Review,
}

/// Tells a form from the others of its debate. A finding's form goes by the finding's id.
pub trait FormName: Display + Copy {}

impl FormName for FormKind {}
impl FormName for PointId {}

/// One person's forms in one debate, as one visit sees them.
pub struct KeptForms {
    dir: PathBuf,
    stem: String,
    visit: String,
}

/// What a form is to show.
#[derive(Default)]
pub struct Kept {
    pub fields: Fields,
    /// What other visits have typed in the same form, newest first.
    pub others: Vec<Fields>,
}

/// One form, as one visit left it.
struct Draft {
    path: PathBuf,
    fields: Fields,
    /// Changes with each edit.
    version: String,
}

impl KeptForms {
    pub fn of(config: &Config, site: &Site, topic: &str) -> Result<Self> {
        let name = site.signer()?;
        Ok(Self {
            dir: directory(config),
            stem: format!("{}.{name}", slug_of(topic)?),
            visit: site.visit.clone(),
        })
    }

    /// This visit's own draft, or else a copy of the newest.
    pub fn get(&self, kind: impl FormName) -> Kept {
        let (own, mut drafts) = (self.path(kind), self.drafts(kind));
        let copied: Vec<String> = drafts.iter().filter_map(Draft::source).cloned().collect();
        let is_current =
            |draft: &Draft| has_input(&draft.fields) && !copied.contains(&draft.version);
        drafts.retain(|draft| draft.path == own || is_current(draft));
        drafts.sort_by_key(|draft| draft.path != own);
        let mut drafts = drafts.into_iter();
        let Some(mut shown) = drafts.next() else {
            return Kept::default();
        };
        if shown.path != own {
            shown.fields.insert(SOURCE.to_owned(), shown.version);
        }
        Kept {
            fields: shown.fields,
            others: drafts.map(|draft| draft.fields).collect(),
        }
    }

    /// A form with no input also ends the drafts that it was copied from.
    pub fn keep(&self, kind: impl FormName, fields: &Fields) -> Result<()> {
        let _alone = WRITING.lock();
        // An empty draft is written too, so that another tab's text does not move into a box that was just cleared.
        let json = serde_json::to_vec(fields).expect("strings can always be written");
        files::replace(&self.path(kind), &json, files::PRIVATE)?;
        if has_input(fields) {
            return Ok(());
        }
        let mut drafts = self.drafts(kind);
        let mut source = fields.get(SOURCE).cloned();
        while let Some(place) =
            (drafts.iter()).position(|draft| Some(&draft.version) == source.as_ref())
        {
            let ended = drafts.remove(place);
            files::remove(&ended.path)?;
            source = ended.source().cloned();
        }
        if drafts.iter().any(|draft| has_input(&draft.fields)) {
            return Ok(());
        }
        drafts
            .iter()
            .try_for_each(|draft| files::remove(&draft.path))
    }

    /// Newest first.
    fn drafts(&self, kind: impl FormName) -> Vec<Draft> {
        let start = format!("{}.{kind}.", self.stem);
        let mut names = files::names_in(&self.dir).unwrap_or_default();
        names.retain(|name| name.starts_with(&start));
        let mut paths: Vec<PathBuf> = names.iter().map(|name| self.dir.join(name)).collect();
        let written = |path: &PathBuf| fs::metadata(path).and_then(|file| file.modified()).ok();
        paths.sort_by_cached_key(|path| Reverse(written(path)));
        paths.into_iter().filter_map(Draft::read).collect()
    }

    fn path(&self, kind: impl FormName) -> PathBuf {
        self.dir
            .join(format!("{}.{kind}.{}.json", self.stem, self.visit))
    }
}

impl Draft {
    fn read(path: PathBuf) -> Option<Self> {
        let stored = fs::read(&path).ok()?;
        Some(Self {
            path,
            fields: serde_json::from_slice(&stored).ok()?,
            version: hex::encode(&Sha256::digest(&stored)[..8]),
        })
    }

    fn source(&self) -> Option<&String> {
        self.fields.get(SOURCE)
    }
}

/// `debate forget` removes the files in it that start with a debate's slug and a dot.
pub fn directory(config: &Config) -> PathBuf {
    config.store_dir.join("typing")
}

/// Whether the person fills in this field. The others are the page's.
fn is_input(name: &str) -> bool {
    ["text", "rounds"].contains(&name) || name.starts_with("point-") || name.starts_with("line-")
}

pub fn has_input(fields: &Fields) -> bool {
    fields
        .iter()
        .any(|(name, value)| is_input(name) && !value.trim().is_empty())
}

pub fn clear_input(fields: &mut Fields) {
    fields.retain(|name, _| !is_input(name));
}

/// All the input as one text, for reading.
pub fn as_text(fields: &Fields) -> String {
    let mut parts = Vec::new();
    for (name, value) in fields {
        if !is_input(name) || value.trim().is_empty() {
            continue;
        }
        parts.push(match name.as_str() {
            "text" => value.clone(),
            _ => format!("{}: {value}", name.replacen('-', " ", 1)),
        });
    }
    parts.join("\n")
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
