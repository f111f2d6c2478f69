//! GitLab, through `glab`.

use std::path::Path;

use super::api::{Forge, PullRequest};
use super::program;
use super::project::Project;
use crate::config::Config;
use crate::error::Result;

pub struct GitLab<'a> {
    pub project: Project,
    pub directory: &'a Path,
}

impl Forge for GitLab<'_> {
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
