//! The trait that each forge implements, and what it is given.

use crate::config::Config;
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::system::http::escaped_path;

pub trait Forge {
    /// The page on which a person can open the pull request.
    fn compare_link(&self, request: &PullRequest) -> String;

    /// Returns the pull request's address. One that is open already is fine.
    fn open_pull_request(&self, config: &Config, request: &PullRequest) -> Result<String>;

    /// The last commit of each merged pull request from `branch` into `base`. `None` if the forge could not be asked.
    fn merged_heads(&self, config: &Config, branch: &str, base: &str) -> Option<Vec<String>>;
}

pub struct PullRequest<'a> {
    pub title: &'a str,
    pub description: &'a str,
    pub branch: &'a str,
    /// The branch that it is to be merged into.
    pub base: &'a str,
}

impl PullRequest<'_> {
    /// `BASE...BRANCH`, as it stands at the end of a compare link.
    pub(super) fn range(&self) -> String {
        format!(
            "{}...{}",
            escaped_path(self.base),
            escaped_path(self.branch)
        )
    }

    pub(super) fn not_opened(&self, forge: &dyn Forge, cause: &str) -> Error {
        let message = format!(
            "{} is pushed, but no pull request was opened: {cause}",
            self.branch
        );
        Error::new(ErrorCategory::Remote, Code::Forge, message)
            .hint(format!("open it at {}", forge.compare_link(self)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum ForgeKind {
    GitHub,
    GitLab,
    Gitea,
}

impl ForgeKind {
    pub const ALL: [ForgeKind; 3] = [ForgeKind::GitHub, ForgeKind::GitLab, ForgeKind::Gitea];

    pub fn word(self) -> &'static str {
        self.into()
    }
}

/// What the user has said about the forge.
pub struct ForgeAccess {
    /// Needed when the host's name does not show which forge it is.
    pub kind: Option<ForgeKind>,
    pub gitea_site: Option<String>,
    pub gitea_token: Option<String>,
    pub proxy: Option<ureq::Proxy>,
}
