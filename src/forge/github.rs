//! GitHub, through `gh`.

use std::path::Path;

use serde_json::{Value, json};

use super::api::{Forge, PostedComment, Pull, PullRequest};
use super::program;
use super::project::Project;
use super::rest::{Rest, RestReply};
use crate::config::Config;
use crate::error::Result;
use crate::review::diff::DiffLine;

pub struct GitHub<'a> {
    pub project: Project,
    pub directory: &'a Path,
}

impl GitHub<'_> {
    fn path(&self, config: &Config, rest: &str) -> String {
        format!(
            "repos/{}/{rest}",
            self.project.resolved_name(config, self.directory)
        )
    }
}

impl Rest for GitHub<'_> {
    fn name(&self) -> &'static str {
        "GitHub"
    }

    fn how_to_log_in(&self) -> String {
        "install `gh` and run `gh auth login`, or set GH_TOKEN".to_owned()
    }

    fn send(
        &self,
        config: &Config,
        method: &str,
        path: &str,
        body: Option<&Value>,
    ) -> Result<RestReply, String> {
        program::api(
            config,
            self.directory,
            "gh",
            &self.url(config),
            (method, path, body),
        )
    }
}

impl Forge for GitHub<'_> {
    fn url(&self, config: &Config) -> String {
        self.project.resolved_url(config, self.directory).to_owned()
    }

    fn pull(&self, config: &Config, number: u64) -> Result<Pull> {
        let (path, what) = (
            self.path(config, &format!("pulls/{number}")),
            format!("read pull request {number}"),
        );
        Ok(Pull::of(
            number,
            &self.call(config, "GET", &path, None, &what)?,
        ))
    }

    fn own_comments(&self, config: &Config, pull: &Pull) -> Result<Vec<PostedComment>> {
        // The token of a workflow or an app is no user, and writes as a bot.
        let user = match self.ask(config, "GET", "user", None)? {
            reply if reply.status == 403 => None,
            reply => Some(self.accepted(reply, "tell who is logged in")?),
        };
        let is_own = |comment: &&Value| match &user {
            Some(user) => comment["user"]["id"] == user["id"],
            None => comment["user"]["type"] == "Bot",
        };
        let mut own = Vec::new();
        for (kind, is_inline) in [("issues", false), ("pulls", true)] {
            let listed = self.list(
                config,
                &self.path(config, &format!("{kind}/{}/comments", pull.number)),
                "read the comments",
            )?;
            own.extend(
                listed
                    .iter()
                    .filter(is_own)
                    .map(|comment| PostedComment::of(comment, is_inline)),
            );
        }
        Ok(own)
    }

    fn add_comment(&self, config: &Config, pull: &Pull, body: &str) -> Result<()> {
        let path = self.path(config, &format!("issues/{}/comments", pull.number));
        self.post_comment(config, &path, body)
    }

    fn add_inline_comment(
        &self,
        config: &Config,
        pull: &Pull,
        place: &DiffLine,
        body: &str,
    ) -> Result<bool> {
        let path = self.path(config, &format!("pulls/{}/comments", pull.number));
        let comment = json!({"body": body, "commit_id": pull.head, "path": place.path, "line": place.line, "side": "RIGHT"});
        self.post_at_line(config, &path, &comment, 422)
    }

    fn edit_comment(
        &self,
        config: &Config,
        _: &Pull,
        comment: &PostedComment,
        body: &str,
    ) -> Result<()> {
        let kind = if comment.is_inline { "pulls" } else { "issues" };
        let path = self.path(config, &format!("{kind}/comments/{}", comment.id));
        self.rewrite_comment(config, "PATCH", &path, body)
    }

    fn compare_link(&self, request: &PullRequest) -> String {
        format!("{}/compare/{}", self.project.url(), request.range())
    }

    fn merged_heads(&self, config: &Config, branch: &str, base: &str) -> Option<Vec<String>> {
        let repository = format!(
            "--repo={}",
            self.project.resolved_url(config, self.directory)
        );
        let (head, base) = (format!("--head={branch}"), format!("--base={base}"));
        let args = [
            "pr",
            "list",
            &repository,
            &head,
            &base,
            "--state=merged",
            "--json=headRefOid",
        ];
        program::list(config, self.directory, "gh", &args, "headRefOid")
    }

    fn open_pull_request(&self, config: &Config, request: &PullRequest) -> Result<String> {
        let address = self.project.resolved_url(config, self.directory);
        let args = [
            "pr",
            "create",
            &format!("--repo={address}"),
            &format!("--base={}", request.base),
            &format!("--head={}", request.branch),
            &format!("--body={}", request.description),
            &format!("--title={}", request.title),
        ];
        let existing = |_: &str| self.compare_link(request);
        program::open(config, self.directory, "gh", &args, existing)
            .map_err(|cause| request.not_opened(self, &cause))
    }
}
