//! Which entries of the team's trust list the user has been shown. No key counts before that.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::identity::trust::{SEAT_OF, TrustEntry};
use crate::identity::{Keyring, TeamList};
use crate::protocol::PublicKey;
use crate::system::files;

const FILE_NAME: &str = "team-keys.json";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ShownKeys {
    /// Entries of the list that the whole team goes by.
    announced: BTreeSet<String>,
    /// Entries that the user took before they were merged. Once they are, only the default branch keeps them.
    accepted: BTreeSet<String>,
    #[serde(skip)]
    path: PathBuf,
}

impl ShownKeys {
    /// If the file is lost or damaged, the keys are shown again.
    pub fn in_store(store_dir: &Path) -> Self {
        let path = store_dir.join(FILE_NAME);
        let bytes = fs::read(&path).unwrap_or_default();
        Self {
            path,
            ..serde_json::from_slice(&bytes).unwrap_or_default()
        }
    }

    pub fn has(&self, entry: &TrustEntry) -> bool {
        self.has_accepted(entry) || self.announced.contains(&id(entry))
    }

    pub fn has_accepted(&self, entry: &TrustEntry) -> bool {
        self.accepted.contains(&id(entry))
    }

    pub fn accept<'a>(mut self, entries: impl IntoIterator<Item = &'a TrustEntry>) -> Result<()> {
        self.accepted.extend(entries.into_iter().map(id));
        self.save()
    }

    /// Notes that all which counts in `list` has been shown.
    pub fn note(mut self, list: &TeamList) -> Result<()> {
        let mut is_changed = false;
        for entry in list.entries() {
            is_changed |= self.announced.insert(id(entry));
        }
        for entry in list.merged.iter().flatten() {
            is_changed |= self.accepted.remove(&id(entry));
        }
        if is_changed { self.save() } else { Ok(()) }
    }

    fn save(&self) -> Result<()> {
        let text = serde_json::to_vec(self).expect("plain data has a JSON form");
        files::replace(&self.path, &text, files::ORDINARY)
    }
}

fn id(entry: &TrustEntry) -> String {
    let key = entry.key.as_ref().map(PublicKey::to_string);
    let kind = if entry.is_only_admitted {
        "admitted"
    } else {
        "trusted"
    };
    format!(
        "{kind} {} {}",
        entry.principals.join(","),
        key.unwrap_or_default()
    )
}

/// `heading`, and under it a line for each entry. `None` if they are all this machine's own.
pub fn describe<'a>(
    heading: &str,
    entries: impl IntoIterator<Item = &'a TrustEntry>,
    own_keys: &Keyring,
) -> Option<String> {
    let own_names = || own_keys.names().unwrap_or_default();
    let mut lines = String::new();
    for entry in entries {
        let names = entry.principals.join(",");
        let key = match &entry.key {
            // The names are someone else's text, so they are not taken for a file's.
            Some(key) if own_names().contains(&names) && own_keys.find(&names, key).is_some() => {
                continue;
            }
            Some(key) => key.fingerprint(),
            None => "no key that counts now".to_owned(),
        };
        lines += &format!("\n  {key}  {names}");
        if entry.is_only_admitted {
            lines += ", admitted but not trusted";
        } else if let Some(member) = &entry.seat_of {
            lines += &format!(", {SEAT_OF} {member}");
        }
    }
    if lines.is_empty() {
        return None;
    }
    Some(format!("{heading}:{lines}"))
}
