//! The merged records that `propose` wrote, wherever this machine can see them.
//!
//! A decision must not lose its standing because a command runs in another folder, or outside the project.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::folder::{self, Record, RecordFolder};
use crate::config::project;
use crate::error::Result;
use crate::store::conclusions::Reached;
use crate::store::{Store, projects};
use crate::system::files;

/// Below the store's `projects`, the folders that such records were proposed into or seen in.
const FOLDERS: &str = "records";

pub struct MergedRecord {
    pub record: Record,
    /// It is in the project that the command is about.
    pub is_of_this_project: bool,
}

/// By their debates' ids.
pub struct MergedRecords(HashMap<String, Vec<MergedRecord>>);

impl MergedRecords {
    pub fn find(store: &Store, here: &RecordFolder) -> Self {
        let elsewhere = other_folders(store, here);
        let this_project = here.root().map(project::identity);
        let mut by_id: HashMap<String, Vec<MergedRecord>> = HashMap::new();
        for folder in [here].into_iter().chain(&elsewhere) {
            let is_of_this_project = folder.root().map(project::identity) == this_project;
            if is_of_this_project {
                remember_if_signed(store, folder);
            }
            for record in &folder.records {
                if let Some(claim) = &record.adr.debate {
                    by_id
                        .entry(claim.id.clone())
                        .or_default()
                        .push(MergedRecord {
                            record: record.clone(),
                            is_of_this_project,
                        });
                }
            }
        }
        Self(by_id)
    }

    /// The record that was written from this very conclusion of the debate.
    pub fn of(&self, id: &str, conclusion: &Reached) -> Option<&MergedRecord> {
        self.0.get(id)?.iter().find(|merged| {
            (merged.record.adr.debate.iter())
                .any(|claim| conclusion.commits.contains(&claim.commit))
        })
    }
}

/// So that its merged records are still seen from outside the project.
pub fn remember_folder(store: &Store, root: &Path, folder: &str) -> Result<()> {
    let key = format!("{FOLDERS}/{}", folder::key_of(root, folder));
    // A linked work tree may be gone by tomorrow.
    let identity = project::identity(root);
    let main = identity.parent().filter(|_| identity.ends_with(".git"));
    let path = main.unwrap_or(root).join(folder);
    if projects::find(store.dir(), &key).as_ref() == Some(&path) {
        return Ok(());
    }
    projects::remember(store.dir(), &key, &path)
}

fn remember_if_signed(store: &Store, folder: &RecordFolder) {
    let has_signed = folder
        .records
        .iter()
        .any(|record| record.adr.debate.is_some());
    if let Some(root) = folder.root().filter(|_| has_signed) {
        for path in &folder.paths {
            // A store that cannot be written to can still be read.
            let _ = remember_folder(store, root, path);
        }
    }
}

fn remembered_folders(store: &Store) -> Vec<(PathBuf, String)> {
    let keys = files::names_in(&store.dir().join("projects").join(FOLDERS)).unwrap_or_default();
    let find = |key: &String| {
        let path = projects::find(store.dir(), &format!("{FOLDERS}/{key}"))?;
        let root = project::root_of(&path)?;
        let folder = path.strip_prefix(root).ok()?.to_str()?.replace('\\', "/");
        Some((root.to_owned(), folder))
    };
    keys.iter().filter_map(find).collect()
}

fn other_folders(store: &Store, here: &RecordFolder) -> Vec<RecordFolder> {
    let (mut places, mut seen) = (Vec::new(), HashSet::new());
    if let Some(root) = here.root() {
        seen.extend(here.paths.iter().map(|path| folder::key_of(root, path)));
        let others = here.other_paths(store).into_iter();
        places.extend(others.map(|path| (root.to_owned(), path)));
    }
    places.extend(remembered_folders(store));
    places.retain(|(root, path)| seen.insert(folder::key_of(root, path)));
    let read = |(root, path): &(PathBuf, String)| RecordFolder::at(store, root, path);
    places.iter().map(read).collect()
}
