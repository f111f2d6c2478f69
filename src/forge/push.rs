//! Pushes one of the project's branches to its `origin`.

use std::path::Path;

use crate::config::Config;
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::store::repo::git::{self, Git};
use crate::store::sync::git_errors;
use crate::system::process::Child;

/// An ordinary push from the project, with its own settings and hooks.
pub fn push(config: &Config, directory: &Path, branch: &str) -> Result<()> {
    let mut git = Git::open(directory)?.command();
    let refspec = format!("refs/heads/{branch}:refs/heads/{branch}");
    git.args([
        "push",
        "--progress",
        "--no-follow-tags",
        "--",
        "origin",
        &refspec,
    ]);
    if !config.may_prompt {
        git.env("GIT_TERMINAL_PROMPT", "0");
    }
    let child = Child::start(&mut git, Vec::new(), !config.may_prompt).map_err(git::not_started)?;
    let output = child.finish(config.network_timeout * 4);
    if output.succeeded() {
        return Ok(());
    }
    let message = format!(
        "{branch} is made, but was not pushed: {}",
        git_errors::explanation(&output)
    );
    Err(Error::new(ErrorCategory::Remote, Code::Remote, message)
        .hint(format!("try `git push origin {branch}`")))
}
