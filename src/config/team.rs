//! What a team has agreed on in its project: the repository for its debates, and whose keys count.
//!
//! The default branch decides, so that the answer is the same on an older branch. The work tree adds what is not
//! merged yet, once the user has accepted it.

use std::path::{Path, PathBuf};

use super::default_branch::{DefaultBranchFiles, ProjectRepository};
use super::file::SettingsFile;
use super::project::{self, ProjectSettings};
use super::shown_keys::ShownKeys;
use crate::error::{Code, Error, Remedy, Result};
use crate::identity::trust::TrustEntry;
use crate::identity::{TeamList, TrustList};
use crate::protocol::body;

pub const USUAL_LIST: &str = ".github/allowed_signers";

pub struct Team {
    pub repository: ProjectRepository,
    /// The repository for debates. Nothing may be sent there until the user has been shown it.
    pub remote: Option<String>,
    /// The list that the work tree's `debate.toml` names, from the project's root.
    pub list_path: Option<String>,
    /// The default branch's `debate.toml`.
    pub merged_settings: Option<String>,
    /// Why the default branch could not be read, as in a sandbox. Only what the work tree has counts then.
    pub unread: Option<Error>,
    branch: Option<DefaultBranchFiles>,
}

impl Team {
    pub fn read(repository: ProjectRepository) -> Result<Self> {
        let file = SettingsFile::read(&repository.root.join(project::FILE_NAME))?;
        let own = ProjectSettings::of(&file)?;
        let list_path = own.trust().map(|path| path.to_string_lossy().into_owned());
        let (branch, unread) =
            match repository.default_branch(list_path.as_deref().unwrap_or(USUAL_LIST)) {
                Ok(branch) => (branch, None),
                Err(error) => (None, Some(error)),
            };
        let merged = branch.as_ref().and_then(|branch| branch.settings.as_ref());
        let merged = merged.map(|bytes| on_default_branch(project::FILE_NAME, bytes));
        let merged = merged.transpose()?;
        let merged_remote = merged.as_ref().map(ProjectSettings::remote_in).transpose();
        let merged_remote = merged_remote.map_err(to_be_fixed_there)?.flatten();
        Ok(Self {
            remote: merged_remote.or(own.remote().map(str::to_owned)),
            merged_settings: merged.map(|file| file.text),
            repository,
            list_path,
            unread,
            branch,
        })
    }

    /// `None` if the project names no list.
    pub fn list(&self, shown: &ShownKeys) -> Result<Option<TeamList>> {
        let merged = self.merged_list()?;
        let in_work_tree = match self.list_path.as_ref().map(|path| self.in_root(path)) {
            Some(path) if merged.is_some() => Some(TrustList::read_if_there(&path)?),
            Some(path) => Some(TrustList::read(&path).map_err(|error| {
                error
                    .hint(format!("{} names that trust list", project::FILE_NAME))
                    .hint(Remedy::StartTeamTrustList)
            })?),
            None => None,
        };
        let has_merged = merged.is_some();
        if !has_merged && in_work_tree.is_none() {
            let named = (self.merged_settings.as_deref()).and_then(ProjectSettings::trust_in);
            // With no list, every key would be admitted.
            return named.map_or(Ok(None), |path| {
                let why = format!("the default branch lacks the trust list that it names, {path}");
                Err(to_be_fixed_there(Error::refused(Code::TrustList, why)))
            });
        }
        let counts = |entry: &TrustEntry| match self.unread {
            Some(_) => shown.has(entry),
            None => !has_merged || shown.has_accepted(entry),
        };
        Ok(Some(TeamList::new(
            merged,
            in_work_tree.unwrap_or_default(),
            counts,
        )))
    }

    /// The entries of `list` that wait for the user to accept them. An older branch also has some that the team has
    /// removed since, and those are left out.
    pub fn unaccepted(&self, mut list: TeamList) -> Result<Vec<TrustEntry>> {
        if let (Some(path), Some(branch)) = (&self.list_path, &self.branch)
            && !list.held_back.is_empty()
        {
            let paths = [path.as_str(), &branch.list_path];
            for line in self.repository.removed_lines(branch, paths)? {
                list.drop_removed(&TrustList::parse_now(&line).unwrap_or_default());
            }
        }
        Ok(list.held_back)
    }

    pub fn in_root(&self, path: &str) -> PathBuf {
        self.repository.root.join(path)
    }

    /// Where the default branch has its list, if it has one.
    pub fn merged_list_path(&self) -> Option<&str> {
        let branch = self.branch.as_ref()?;
        branch.list.as_ref().map(|_| branch.list_path.as_str())
    }

    fn merged_list(&self) -> Result<Option<TrustList>> {
        let Some(DefaultBranchFiles {
            list_path,
            list: Some(bytes),
            ..
        }) = &self.branch
        else {
            return Ok(None);
        };
        let file = on_default_branch(list_path, bytes)?;
        let list = TrustList::of_file(&file.path, &file.text);
        list.map(Some).map_err(to_be_fixed_there)
    }
}

fn on_default_branch(path: &str, bytes: &[u8]) -> Result<SettingsFile> {
    let path = format!("{path} on the default branch");
    let text = body::decode(bytes).map_err(|why| {
        to_be_fixed_there(Error::refused(Code::Encoding, format!("{path}: {why}")))
    })?;
    Ok(SettingsFile {
        path: Path::new(&path).to_owned(),
        text,
    })
}

fn to_be_fixed_there(error: Error) -> Error {
    error.hint("that branch counts whatever is checked out, so get the fix merged, and fetch it")
}
