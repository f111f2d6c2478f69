//! The trait that each forge implements, and what it is given.

use serde_json::Value;

use super::rest::text;
use crate::config::Config;
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::review::diff::DiffLine;
use crate::system::http::escaped_path;

pub trait Forge {
    /// The page on which a person can open the pull request.
    fn compare_link(&self, request: &PullRequest) -> String;

    /// Returns the pull request's address. One that is open already is fine.
    fn open_pull_request(&self, config: &Config, request: &PullRequest) -> Result<String>;

    /// The last commit of each merged pull request from `branch` into `base`. `None` if the forge could not be asked.
    fn merged_heads(&self, config: &Config, branch: &str, base: &str) -> Option<Vec<String>>;

    /// The project's own page.
    fn url(&self, config: &Config) -> String;

    fn pull(&self, config: &Config, number: u64) -> Result<Pull>;

    /// Those that were written with this very login, since anyone can copy a marker into a comment of their own.
    fn own_comments(&self, config: &Config, pull: &Pull) -> Result<Vec<PostedComment>>;

    fn add_comment(&self, config: &Config, pull: &Pull, body: &str) -> Result<()>;

    /// False if the forge takes no comment at that line.
    fn add_inline_comment(
        &self,
        config: &Config,
        pull: &Pull,
        place: &DiffLine,
        body: &str,
    ) -> Result<bool>;

    fn edit_comment(
        &self,
        config: &Config,
        pull: &Pull,
        comment: &PostedComment,
        body: &str,
    ) -> Result<()>;
}

/// A pull request that exists.
#[derive(Debug, Clone)]
pub struct Pull {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub description: String,
    /// `None` while it is open, and otherwise the forge's word, such as `closed`.
    pub ended: Option<String>,
    /// The branch that it is to be merged into.
    pub base_branch: String,
    pub head: String,
    /// The ref under which `origin` has its commits.
    pub head_ref: String,
    /// What GitLab wants to be told of the diff that a comment is on.
    pub(super) diff_refs: Value,
}

impl Pull {
    /// From the JSON that GitHub and Gitea give alike.
    pub(super) fn of(number: u64, json: &Value) -> Self {
        let ended = if json["merged"] == true {
            "merged".to_owned()
        } else {
            text(&json["state"])
        };
        Self {
            number,
            url: text(&json["html_url"]),
            title: text(&json["title"]),
            description: text(&json["body"]),
            ended: Some(ended).filter(|word| word != "open"),
            base_branch: text(&json["base"]["ref"]),
            head: text(&json["head"]["sha"]),
            head_ref: format!("refs/pull/{number}/head"),
            diff_refs: Value::Null,
        }
    }
}

pub struct PostedComment {
    pub(super) id: u64,
    pub body: String,
    pub(super) is_inline: bool,
}

impl PostedComment {
    pub(super) fn of(json: &Value, is_inline: bool) -> Self {
        Self {
            id: json["id"].as_u64().unwrap_or_default(),
            body: text(&json["body"]),
            is_inline,
        }
    }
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
    /// A company's own GitHub or GitLab, as its program has been told of it.
    pub own_hosts: Vec<(ForgeKind, String)>,
    pub gitea_site: Option<String>,
    pub gitea_token: Option<String>,
    pub proxy: Option<ureq::Proxy>,
}
