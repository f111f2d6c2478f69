//! GitHub, through `gh`.

use std::path::Path;

use super::api::{Forge, PullRequest};
use super::program;
use super::project::Project;
use crate::config::Config;
use crate::error::Result;

pub struct GitHub<'a> {
    pub project: Project,
    pub directory: &'a Path,
}

impl Forge for GitHub<'_> {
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
