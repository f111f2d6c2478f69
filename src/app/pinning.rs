//! The code that a new debate is about.

use std::path::{Path, PathBuf};

use crate::error::{Code, Error, Hint, Result};
use crate::protocol::source::Base;
use crate::protocol::violation::quoted;
use crate::protocol::{Format, Header, Mode};
use crate::store::repo::git::Git;

#[derive(Debug, Clone)]
pub struct PinnedCode {
    /// A directory of the project.
    pub directory: PathBuf,
    pub base: Base,
    /// Nobody asked for it, so a debate that can have no citations starts without it.
    pub is_optional: bool,
}

impl PinnedCode {
    pub fn at(directory: &Path, revision: &str) -> Result<Self> {
        Ok(Self {
            directory: directory.to_owned(),
            base: Base::Commit(commit_of(&Git::around(directory)?, revision)?),
            is_optional: false,
        })
    }

    /// The commit that is checked out, if the directory has one.
    pub fn if_any(directory: &Path) -> Option<Self> {
        Some(Self {
            is_optional: true,
            ..Self::at(directory, "HEAD").ok()?
        })
    }

    pub(super) fn header_fields(
        &self,
        mode: Mode,
        format: Format,
    ) -> Result<Vec<(String, String)>> {
        match format {
            Format::V2 => Ok(self.base.header_fields(false)),
            Format::V1 if self.is_optional => Ok(Vec::new()),
            Format::V1 if mode.is_structured() => {
                Err(Error::usage("format 1 has no citations").flag_hint("leave out --format"))
            }
            Format::V1 => Err(
                Error::usage("the free mode has no points, and so no citations")
                    .hint(Hint::ChooseStructuredMode),
            ),
        }
    }

    /// Whether whoever asked for this code would be misled by joining that debate.
    pub(super) fn differs_from(&self, header: &Header) -> bool {
        !self.is_optional && Base::of(header).as_ref() != Some(&self.base)
    }
}

pub fn commit_of(git: &Git, revision: &str) -> Result<String> {
    // In two steps, since some revisions, such as `:/words`, take no suffix.
    let object = git.resolve(revision);
    let commit = object.and_then(|id| git.resolve(&format!("{id}^{{commit}}")));
    commit.filter(|id| !id.starts_with('^')).ok_or_else(|| {
        Error::refused(
            Code::Revision,
            format!("{} is not a commit of this repository", quoted(revision)),
        )
        .hint("check its spelling, or fetch it first")
    })
}
