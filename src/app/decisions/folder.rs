//! The records in a project's folder: those on its default branch, and hand-written ones that only the work tree has.
//!
//! What is worked out from a record is cached by its blob's id, so a folder that has not changed costs one listing.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::project_files::{Checkout, committed};
use super::typed_path::from_root;
use crate::config::project;
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::body;
use crate::protocol::frozen::text::printable_line;
use crate::record::adr::Adr;
use crate::record::naming;
use crate::store::Store;
use crate::store::repo::cache;
use crate::store::repo::objects::{self, Objects};
use crate::system::files;

const RECORD_BYTES: usize = 1 << 20;
const NOT_A_FILE: &str = "it is a link, or no ordinary file";

#[derive(Debug, Clone)]
pub struct Record {
    pub file: FolderFile,
    pub adr: Adr,
}

#[derive(Debug, Clone)]
pub struct FolderFile {
    /// From the project's root.
    pub path: String,
    /// It is on the default branch, and that is the text that counts.
    pub is_merged: bool,
    blob: String,
}

impl Record {
    pub fn title(&self) -> &str {
        (self.adr.title.as_deref()).unwrap_or(naming::stem(&self.file.path))
    }

    pub fn statement(&self) -> &str {
        self.adr.decision.as_deref().unwrap_or(self.title())
    }

    pub fn date(&self) -> Option<String> {
        (self.adr.date.clone()).or_else(|| naming::date_of(&self.file.path))
    }

    /// What its reader must know of where it comes from.
    pub fn caveat(&self) -> &'static str {
        match self.adr.debate {
            Some(_) => "not verified",
            None => "not signed",
        }
    }
}

/// Outside a project it is empty.
#[derive(Default)]
pub struct RecordFolder {
    /// From the project's root. The default branch's comes second, where the work tree points to another.
    pub paths: Vec<String>,
    pub records: Vec<Record>,
    /// The path of each file that could not be read, and why.
    pub unread: Vec<(String, String)>,
    /// Why a whole folder could not be read.
    failure: Option<String>,
    project: Option<Checkout>,
}

impl RecordFolder {
    /// That of the project that the command runs in, or else of the one that owns the store.
    pub fn here(store: &Store) -> Self {
        let config = &store.config;
        let root = config.project_dir.as_ref().or(config.store_owner.as_ref());
        root.map_or_else(Self::default, |root| Self::of(store, root))
    }

    /// That of the project with this [`project::identity`].
    pub fn of_project(store: &Store, identity: &Path) -> Self {
        let here = store.config.project_dir.as_deref();
        let here = here.filter(|root| project::identity(root) == identity);
        let root = here.or_else(|| project::root_of(identity));
        root.map_or_else(Self::default, |root| Self::of(store, root))
    }

    /// The one that the project's settings and files point to.
    fn of(store: &Store, root: &Path) -> Self {
        let directory = &store.config.working_dir;
        Self::read(store, root, |project| {
            let (mut paths, failure) = match project.records_folder(directory) {
                Ok(path) => (vec![path], None),
                Err(error) => (Vec::new(), Some(error.message)),
            };
            paths.extend(project.merged_folder(directory));
            paths.dedup();
            (paths, failure)
        })
    }

    pub fn at(store: &Store, root: &Path, path: &str) -> Self {
        Self::read(store, root, |_| (vec![path.to_owned()], None))
    }

    /// `choose` gives the folders, and why one is missing.
    fn read(
        store: &Store,
        root: &Path,
        choose: impl Fn(&Checkout) -> (Vec<String>, Option<String>),
    ) -> Self {
        let read = || {
            let project = Checkout::open(root)?;
            let (paths, failure) = choose(&project);
            let Listing { files, unread } = list(&project, &paths)?;
            let mut folder = Self {
                paths,
                records: Vec::new(),
                unread,
                failure,
                project: Some(project),
            };
            folder.parse(store, files);
            Result::Ok(folder)
        };
        read().unwrap_or_else(|error: Error| Self {
            failure: Some(error.message),
            ..Self::default()
        })
    }

    /// [`Checkout::merged_folders`], which walks the whole tree, and so is cached for the commit.
    pub fn other_paths(&self, store: &Store) -> Vec<String> {
        let Some(project) = &self.project else {
            return Vec::new();
        };
        let path = cache_path(store, "record-folders", &project.root, "");
        match cache::read::<(Option<String>, Vec<String>)>(&path) {
            Some((commit, folders)) if commit == project.merged => folders,
            _ => (project.merged_folders())
                .inspect(|folders| cache::write(&path, &(&project.merged, folders)))
                .unwrap_or_default(),
        }
    }

    pub fn root(&self) -> Option<&Path> {
        Some(&self.project.as_ref()?.root)
    }

    /// Tells the user of each record that is left out.
    pub fn report_problems(&self, store: &Store) {
        if let Some(why) = &self.failure {
            store.notice(format!("a folder of decision records is left out: {why}"));
        }
        if self
            .project
            .iter()
            .any(|project| !project.has_default_branch)
            && !self.records.is_empty()
        {
            store.notice(
                "the project's default branch is not known, so only a record that all its branches have counts as merged; \
                `git remote set-head origin --auto` or `git config init.defaultBranch NAME` names it",
            );
        }
        for (path, why) in &self.unread {
            store.notice(printable_line(&format!("{path} is left out: {why}")));
        }
    }

    /// The place of the record that was typed in `directory`: as its path, or as its file's name.
    ///
    /// `None` if that is no file of this folder, and so may be a debate's topic.
    pub fn find(&self, typed: &str, directory: &Path) -> Result<Option<usize>> {
        if !naming::is_markdown(typed) {
            return Ok(None);
        }
        let typed_here = from_root(Path::new(typed), directory, self.root());
        let typed_here = typed_here
            .map(|path| path.replace('\\', "/"))
            .unwrap_or_default();
        let is_meant = |path: &str| path == typed_here || path == typed;
        let paths = || self.records.iter().map(|record| record.file.path.as_str());
        if let Some(place) = paths().position(is_meant) {
            return Ok(Some(place));
        }
        let is_named = |path: &str| naming::file_name(path) == typed;
        let mut unread = self.unread.iter();
        if let Some((path, why)) = unread.find(|(path, _)| is_meant(path) || is_named(path)) {
            let why = format!("{path} cannot be read as a record: {why}");
            return Err(Error::refused(Code::Record, printable_line(&why))
                .hint("correct that file, then start the debate again"));
        }
        let is_inside = |path: &str| {
            self.paths
                .iter()
                .any(|own| Path::new(path).starts_with(own))
        };
        match paths().filter(|path| is_named(path)).collect::<Vec<_>>()[..] {
            [] if is_inside(typed) || is_inside(&typed_here) => Err(self.no_such_record(typed)),
            [] | [_] => Ok(paths().position(is_named)),
            ref several => {
                let why = format!("{typed} may be {}", several.join(" or "));
                Err(Error::usage(printable_line(&why)).hint("give the record's whole path"))
            }
        }
    }

    pub fn no_such_record(&self, typed: &str) -> Error {
        let why = match (&self.failure, self.root()) {
            (Some(why), _) => format!("the project's decision records cannot be read: {why}"),
            (None, Some(_)) => format!(
                "{typed} is none of the records in {}",
                self.paths.join(" or ")
            ),
            (None, None) => {
                format!("{typed} is no debate, and records are read only inside their project")
            }
        };
        Error::refused(Code::NotFound, printable_line(&why)).hint(Remedy::ListRecords)
    }

    fn parse(&mut self, store: &Store, files: Vec<FolderFile>) {
        let parse = |file: &FolderFile| match self.bytes(file) {
            // That may pass, so it is not cached.
            Ok(None) => None,
            Ok(Some(bytes)) => Some(decode(bytes).and_then(|text| Adr::read(&text))),
            Err(why) => Some(Err(why)),
        };
        let parsed = self.cached(store, "records", &Vec::from_iter(&files), parse);
        for (file, parsed) in files.into_iter().zip(parsed) {
            let why = match parsed {
                // A copy of a signed record counts only once it is merged. Until then its debate speaks for it.
                Some(Ok(Some(adr))) if adr.debate.is_some() && !file.is_merged => continue,
                Some(Ok(Some(adr))) => {
                    self.records.push(Record { file, adr });
                    continue;
                }
                Some(Ok(None)) if !naming::is_named_as_a_record(&file.path) => continue,
                Some(Ok(None)) => "it has neither a status nor a heading `Decision`".to_owned(),
                Some(Err(why)) => why,
                None => "it could not be read".to_owned(),
            };
            self.unread.push((file.path, why));
        }
    }

    /// `None` if the file or the blob cannot be had just now.
    fn bytes(&self, file: &FolderFile) -> Result<Option<Vec<u8>>, String> {
        let Some(project) = &self.project else {
            return Ok(None);
        };
        if !file.is_merged {
            return Ok(read_file(&project.root.join(&file.path)).ok());
        }
        let Some(objects) = project.objects() else {
            return Ok(None);
        };
        match objects.header(&file.blob) {
            Some((_, size)) if size > RECORD_BYTES => Err(too_large()),
            _ => Ok(objects.content(&file.blob)),
        }
    }

    pub fn text(&self, record: &Record) -> Option<String> {
        decode(self.bytes(&record.file).ok()??).ok()
    }

    /// One value for each record. `derive` must go by the record's text alone, since that is what the cache goes by.
    pub fn derived<T>(
        &self,
        store: &Store,
        name: &str,
        derive: impl Fn(&Adr, &str) -> T,
    ) -> Vec<Option<T>>
    where
        T: Clone + Serialize + DeserializeOwned,
    {
        let by_path: HashMap<&str, &Record> = (self.records.iter())
            .map(|record| (record.file.path.as_str(), record))
            .collect();
        let files: Vec<&FolderFile> = self.records.iter().map(|record| &record.file).collect();
        self.cached(store, name, &files, |file| {
            let record = by_path[file.path.as_str()];
            Some(derive(&record.adr, &self.text(record)?))
        })
    }

    fn cached<T>(
        &self,
        store: &Store,
        name: &str,
        files: &[&FolderFile],
        derive: impl Fn(&FolderFile) -> Option<T>,
    ) -> Vec<Option<T>>
    where
        T: Clone + Serialize + DeserializeOwned,
    {
        let Some(root) = self.root().filter(|_| !files.is_empty()) else {
            return Vec::new();
        };
        let path = cache_path(store, name, root, &self.paths.join("\n"));
        let known: HashMap<String, T> = cache::read(&path).unwrap_or_default();
        let values: Vec<Option<T>> = (files.iter())
            .map(|file| known.get(&file.blob).cloned().or_else(|| derive(file)))
            .collect();
        let current: HashMap<&String, &T> = (files.iter().zip(&values))
            .filter_map(|(file, value)| Some((&file.blob, value.as_ref()?)))
            .collect();
        if current.len() != known.len() || current.keys().any(|blob| !known.contains_key(*blob)) {
            cache::write(&path, &current);
        }
        values
    }
}

/// A name for one folder of one project, the same in all its work trees.
pub fn key_of(root: &Path, folder: &str) -> String {
    let place = project::identity(root).join(folder);
    objects::hash("folder", place.as_os_str().as_encoded_bytes(), 40)
}

fn cache_path(store: &Store, name: &str, root: &Path, folder: &str) -> PathBuf {
    let key = key_of(root, folder);
    store.dir().join("cache").join(format!(".{name}-{key}"))
}

#[derive(Default)]
struct Listing {
    /// Those that may be records.
    files: Vec<FolderFile>,
    unread: Vec<(String, String)>,
}

fn list(project: &Checkout, folders: &[String]) -> Result<Listing> {
    // One folder may lie within the other.
    let (mut listing, mut seen) = (Listing::default(), HashSet::new());
    for folder in folders {
        add_folder(project, folder, &mut listing, &mut seen)?;
    }
    Ok(listing)
}

fn add_folder(
    project: &Checkout,
    folder: &str,
    Listing { files, unread }: &mut Listing,
    seen: &mut HashSet<String>,
) -> Result<()> {
    let is_wanted = |path: &str| naming::may_be_a_record(&path[folder.len() + 1..]);
    let merged = project.merged.as_ref();
    let entries = merged.map(|commit| committed(&project.repo, commit, folder));
    for entry in entries.transpose()?.unwrap_or_default() {
        if !seen.insert(entry.path.clone()) || !is_wanted(&entry.path) {
            continue;
        }
        match entry.is_link {
            true => unread.push((entry.path, NOT_A_FILE.to_owned())),
            false => files.push(FolderFile {
                path: entry.path,
                blob: entry.blob,
                is_merged: true,
            }),
        }
    }
    let mut others = project.checked_out(folder);
    others.retain(|(path, _)| seen.insert(path.clone()) && is_wanted(path));
    // An older checkout still has what the default branch has renamed or removed since.
    if let Some(merged) = merged.filter(|_| !others.is_empty())
        && let Ok(fork) = project.repo.text(&["merge-base", "HEAD", merged])
    {
        let then = committed(&project.repo, &fork, folder)?;
        let then: HashSet<String> = then.into_iter().map(|entry| entry.path).collect();
        others.retain(|(path, _)| !then.contains(path));
    }
    for (path, is_file) in others {
        let bytes = match is_file {
            true => read_file(&project.root.join(&path)),
            false => Err(NOT_A_FILE.to_owned()),
        };
        match bytes {
            Ok(bytes) => files.push(FolderFile {
                path,
                blob: objects::hash("blob", &bytes, 40),
                is_merged: false,
            }),
            Err(why) => unread.push((path, why)),
        }
    }
    Ok(())
}

fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    let bytes = File::open(path).and_then(|file| files::read_up_to(file, RECORD_BYTES));
    match bytes.map_err(|error| error.to_string())? {
        bytes if bytes.len() > RECORD_BYTES => Err(too_large()),
        bytes => Ok(bytes),
    }
}

fn too_large() -> String {
    format!("it is larger than {} MiB", RECORD_BYTES >> 20)
}

fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let text = body::decode(bytes).map_err(|error| error.to_string())?;
    match text.contains('\0') {
        true => Err("it has NUL bytes, as UTF-16 without a byte order mark does".to_owned()),
        false => Ok(text),
    }
}
