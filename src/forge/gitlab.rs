//! GitLab, through `glab`.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::api::{Forge, PostedComment, Pull, PullRequest};
use super::program;
use super::project::Project;
use super::rest::{Rest, RestReply, text};
use crate::config::Config;
use crate::error::Result;
use crate::review::diff::DiffLine;

pub struct GitLab<'a> {
    pub project: Project,
    pub directory: &'a Path,
}

impl GitLab<'_> {
    fn path(&self, config: &Config, number: u64, rest: &str) -> String {
        let name = self.project.resolved_name(config, self.directory);
        format!(
            "projects/{}/merge_requests/{number}{rest}",
            utf8_percent_encode(&name, NON_ALPHANUMERIC)
        )
    }
}

impl Rest for GitLab<'_> {
    fn name(&self) -> &'static str {
        "GitLab"
    }

    fn how_to_log_in(&self) -> String {
        "install `glab` and run `glab auth login`, or set GITLAB_TOKEN".to_owned()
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
            "glab",
            &self.url(config),
            (method, path, body),
        )
    }
}

impl Forge for GitLab<'_> {
    fn url(&self, config: &Config) -> String {
        self.project.resolved_url(config, self.directory).to_owned()
    }

    fn pull(&self, config: &Config, number: u64) -> Result<Pull> {
        let json = self.call(
            config,
            "GET",
            &self.path(config, number, ""),
            None,
            &format!("read merge request {number}"),
        )?;
        Ok(Pull {
            number,
            url: text(&json["web_url"]),
            title: text(&json["title"]),
            description: text(&json["description"]),
            ended: Some(text(&json["state"])).filter(|word| word != "opened"),
            base_branch: text(&json["target_branch"]),
            head: text(&json["sha"]),
            head_ref: format!("refs/merge-requests/{number}/head"),
            diff_refs: json["diff_refs"].clone(),
        })
    }

    fn own_comments(&self, config: &Config, pull: &Pull) -> Result<Vec<PostedComment>> {
        let user = self.call(config, "GET", "user", None, "tell who is logged in")?;
        let notes = self.list(
            config,
            &self.path(config, pull.number, "/notes"),
            "read the comments",
        )?;
        let own = notes
            .iter()
            .filter(|note| note["author"]["id"] == user["id"]);
        Ok(own
            .map(|note| PostedComment::of(note, note["type"] == "DiffNote"))
            .collect())
    }

    fn add_comment(&self, config: &Config, pull: &Pull, body: &str) -> Result<()> {
        let path = self.path(config, pull.number, "/notes");
        self.post_comment(config, &path, body)
    }

    fn add_inline_comment(
        &self,
        config: &Config,
        pull: &Pull,
        place: &DiffLine,
        body: &str,
    ) -> Result<bool> {
        let refs = &pull.diff_refs;
        let mut position = json!({
            "position_type": "text", "base_sha": refs["base_sha"], "start_sha": refs["start_sha"], "head_sha": refs["head_sha"],
            "old_path": place.old_path, "new_path": place.path, "new_line": place.line,
        });
        if let Some(line) = place.old_line {
            position["old_line"] = line.into();
        }
        let path = self.path(config, pull.number, "/discussions");
        self.post_at_line(
            config,
            &path,
            &json!({"body": body, "position": position}),
            400,
        )
    }

    fn edit_comment(
        &self,
        config: &Config,
        pull: &Pull,
        comment: &PostedComment,
        body: &str,
    ) -> Result<()> {
        let path = self.path(config, pull.number, &format!("/notes/{}", comment.id));
        self.rewrite_comment(config, "PUT", &path, body)
    }

    fn compare_link(&self, request: &PullRequest) -> String {
        format!("{}/-/compare/{}", self.project.url(), request.range())
    }

    fn merged_heads(&self, config: &Config, branch: &str, base: &str) -> Option<Vec<String>> {
        let repository = format!(
            "--repo={}",
            self.project.resolved_url(config, self.directory)
        );
        let (source, target) = (
            format!("--source-branch={branch}"),
            format!("--target-branch={base}"),
        );
        let args = [
            "mr",
            "list",
            &repository,
            &source,
            &target,
            "--merged",
            "--output=json",
        ];
        program::list(config, self.directory, "glab", &args, "sha")
    }

    fn open_pull_request(&self, config: &Config, request: &PullRequest) -> Result<String> {
        let address = self.project.resolved_url(config, self.directory);
        let args = [
            "mr",
            "create",
            "--yes",
            &format!("--repo={address}"),
            &format!("--head={address}"),
            &format!("--target-branch={}", request.base),
            &format!("--source-branch={}", request.branch),
            &format!("--description={}", request.description),
            &format!("--title={}", request.title),
        ];
        let existing = |said: &str| match said.split_whitespace().find_map(request_number) {
            Some(number) => format!("{}/-/merge_requests/{number}", self.project.url()),
            None => self.compare_link(request),
        };
        program::open(config, self.directory, "glab", &args, existing)
            .map_err(|cause| request.not_opened(self, &cause))
    }
}

/// GitLab names a merge request that is open already only by its number, as `!7`.
fn request_number(word: &str) -> Option<u64> {
    word.strip_prefix('!')?
        .trim_end_matches(|c: char| !c.is_ascii_digit())
        .parse()
        .ok()
}
