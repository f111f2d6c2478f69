//! A project's files in the two places where a record can be: its default branch, and the work tree.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::default_branch;
use crate::config::project::USUAL_RECORDS;
use crate::config::records::{self, ProjectFiles};
use crate::error::{Code, Error, Result};
use crate::protocol::body;
use crate::store::repo::git::{CatFile, Git};
use crate::store::repo::objects::Objects;
use crate::system::files;

const SETTINGS_BYTES: usize = 256 << 10;

pub struct Checkout {
    pub root: PathBuf,
    pub repo: Git,
    /// The default branch's commit, as this machine last fetched it. A new project has none.
    pub merged: Option<String>,
    /// Otherwise `merged` is only what all its branches have.
    pub has_default_branch: bool,
    objects: OnceCell<Option<CatFile>>,
}

/// A project as its default branch has it.
struct Merged<'a>(&'a Checkout);

/// A file in a commit.
pub struct TreeEntry {
    pub path: String,
    pub blob: String,
    pub is_link: bool,
}

impl Checkout {
    pub fn open(root: &Path) -> Result<Self> {
        let repo = Git::perhaps_around(root);
        let branch = default_branch::find(&repo)?;
        Ok(Self {
            has_default_branch: branch.is_known,
            ..Self::at(root, repo, branch.commit)
        })
    }

    /// With what is in the commit `merged` taken for merged.
    pub fn at(root: &Path, repo: Git, merged: Option<String>) -> Self {
        Self {
            root: root.to_owned(),
            repo,
            merged,
            has_default_branch: true,
            objects: OnceCell::new(),
        }
    }

    pub fn objects(&self) -> Option<&CatFile> {
        (self.objects.get_or_init(|| self.repo.objects().ok())).as_ref()
    }

    /// The folder of the records, for a command that runs in `directory`.
    pub fn records_folder(&self, directory: &Path) -> Result<String> {
        records::folder(&self.root, self.start(directory), self)
    }

    /// The same by the default branch alone, so that a branch which names another folder hides no merged record.
    pub fn merged_folder(&self, directory: &Path) -> Option<String> {
        let folder = records::folder(&self.root, self.start(directory), &Merged(self));
        folder.ok().filter(|folder| Merged(self).is_folder(folder))
    }

    /// Every folder on the default branch that a command in some directory would take, or once took.
    pub fn merged_folders(&self) -> Result<Vec<String>> {
        let Some(commit) = &self.merged else {
            return Ok(Vec::new());
        };
        let list = ["ls-tree", "-r", "-z", "--name-only", "--full-tree", commit];
        let listing = self.repo.text(&list)?;
        let starts: BTreeSet<&str> = (listing.split('\0').filter_map(records::adr_tools_start))
            .chain([""])
            .collect();
        let mut folders: BTreeSet<String> = (starts.iter())
            .filter_map(|start| self.merged_folder(&self.root.join(start)))
            .collect();
        if Merged(self).is_folder(USUAL_RECORDS) {
            folders.insert(USUAL_RECORDS.to_owned());
        }
        Ok(folders.into_iter().collect())
    }

    fn start<'a>(&self, directory: &'a Path) -> &'a Path {
        directory.strip_prefix(&self.root).unwrap_or(Path::new(""))
    }

    /// A link could lead to a file that is none of the project's, and from there into a brief.
    fn is_reached_without_leaving(&self, path: &Path) -> bool {
        let [real, root] = [path, &self.root].map(files::canonical);
        real.is_ok_and(|real| root.is_ok_and(|root| real.starts_with(root)))
    }

    /// The paths below `folder` in the work tree, each with whether it is an ordinary file. No link is followed.
    pub fn checked_out(&self, folder: &str) -> Vec<(String, bool)> {
        let (mut found, mut folders) = (Vec::new(), vec![folder.to_owned()]);
        if !self.is_reached_without_leaving(&self.root.join(folder)) {
            return found;
        }
        while let Some(folder) = folders.pop() {
            let entries = fs::read_dir(self.root.join(&folder)).into_iter().flatten();
            for entry in entries.flatten() {
                let path = format!("{folder}/{}", entry.file_name().to_string_lossy());
                match entry.file_type() {
                    Ok(kind) if kind.is_dir() => folders.push(path),
                    kind => found.push((path, kind.is_ok_and(|kind| kind.is_file()))),
                }
            }
        }
        found.sort();
        found
    }
}

/// The files below `folder` in a commit or a tree.
pub fn committed(repo: &Git, commit: &str, folder: &str) -> Result<Vec<TreeEntry>> {
    let within = format!(":(top,literal){folder}/");
    let listing = repo.run(
        &["ls-tree", "-r", "-z", "--full-tree", commit, "--", &within],
        b"",
    )?;
    let entry = |line: &str| {
        let (facts, path) = line.split_once('\t')?;
        let (mode, blob) = facts.split_once(" blob ")?;
        Some(TreeEntry {
            path: path.to_owned(),
            blob: blob.to_owned(),
            is_link: mode == "120000",
        })
    };
    let listing = String::from_utf8_lossy(&listing.stdout);
    Ok(listing.split('\0').filter_map(entry).collect())
}

/// What the work tree lacks is taken from the default branch, so an older checkout finds the same folder.
impl ProjectFiles for Checkout {
    fn is_folder(&self, path: &str) -> bool {
        self.root.join(path).is_dir() || Merged(self).is_folder(path)
    }

    fn text(&self, path: &str) -> Result<Option<String>> {
        let file = self.root.join(path);
        match file.is_file() && self.is_reached_without_leaving(&file) {
            true => files::read_text(&file, SETTINGS_BYTES).map(Some),
            false => Merged(self).text(path),
        }
    }
}

impl Merged<'_> {
    /// The name of the object at `path`, if it is of that kind.
    fn object(&self, path: &str, kind: &str) -> Option<String> {
        let name = format!("{}:{path}", self.0.merged.as_ref()?);
        let (found, _) = self.0.objects()?.header(&name)?;
        Some(name).filter(|_| found == kind)
    }
}

impl ProjectFiles for Merged<'_> {
    fn is_folder(&self, path: &str) -> bool {
        self.object(path, "tree").is_some()
    }

    fn text(&self, path: &str) -> Result<Option<String>> {
        let bytes = (self.object(path, "blob")).and_then(|name| self.0.objects()?.content(&name));
        bytes.map(body::decode).transpose().map_err(|error| {
            let why = format!("{path}, on the default branch: {error}");
            Error::refused(Code::Encoding, why)
        })
    }
}
