//! The code that a new debate is about.

use std::path::{Path, PathBuf};

use super::change::{CodeChange, ReadChange};
use crate::error::{Error, Hint, Notices, Result};
use crate::protocol::source::{self, Base};
use crate::protocol::{Header, Mode};
use crate::store::repo::git::Git;
use crate::store::repo::range::commit_of;

#[derive(Debug, Clone)]
pub struct PinnedCode {
    /// A directory of the project.
    pub directory: PathBuf,
    pub base: Base,
    pub change: Option<CodeChange>,
    /// Nobody asked for it, so a debate that can have no citations starts without it.
    is_optional: bool,
}

impl PinnedCode {
    pub fn at(directory: &Path, revision: &str) -> Result<Self> {
        Ok(Self {
            directory: directory.to_owned(),
            base: Base::Commit(commit_of(&Git::around(directory)?, revision)?),
            change: None,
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

    pub fn of_change(request: &ReadChange, notices: &Notices) -> Result<Self> {
        let (base, change) = request.run(notices)?;
        Ok(Self {
            directory: request.directory.to_owned(),
            base,
            change: Some(change),
            is_optional: false,
        })
    }

    pub fn header_fields(&self, mode: Mode) -> Result<Vec<(String, String)>> {
        if mode.is_structured() {
            let of_diff = self
                .change
                .iter()
                .flat_map(|change| source::diff_fields(&change.identity, &change.paths));
            Ok([self.base.header_field()]
                .into_iter()
                .chain(of_diff)
                .collect())
        } else if self.is_optional {
            Ok(Vec::new())
        } else {
            Err(
                Error::usage("the free mode has no points, and so no citations")
                    .hint(Hint::ChooseStructuredMode),
            )
        }
    }

    /// Whether whoever asked for this code would be misled by joining that debate.
    pub fn differs_from(&self, header: &Header, brief: Option<&str>) -> bool {
        let (_, diff) = source::split_brief(header, brief.unwrap_or_default());
        let is_same = Base::of(header).as_ref() == Some(&self.base)
            && diff == self.change.as_ref().map(|change| change.diff.as_str());
        !self.is_optional && !is_same
    }
}
