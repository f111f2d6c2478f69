//! Fetches and pushes one of the project's own branches.

use std::path::Path;

use crate::config::Config;
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::store::repo::git::{self, Git};
use crate::store::sync::git_errors;
use crate::system::process::{Child, Output};

/// Brings `origin/BRANCH` up to date, so that a new commit builds on what a reviewer pushed there.
///
/// A failure is passed over: the branch may not exist yet, and any other cause stops the push too.
pub fn fetch(config: &Config, directory: &Path, branch: &str) -> Result<()> {
    let repo = Git::open(directory)?;
    if let Ok(url) = repo.text(&["remote", "get-url", "--push", "origin"]) {
        let refspec = format!("+refs/heads/{branch}:refs/remotes/origin/{branch}");
        let quietly = [
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-gc",
        ];
        run(
            config,
            &repo,
            &[&["fetch"], &quietly[..], &["--", &url, &refspec]].concat(),
        )?;
    }
    Ok(())
}

/// An ordinary push from the project, with its own settings and hooks.
pub fn push(config: &Config, directory: &Path, branch: &str) -> Result<()> {
    let refspec = format!("refs/heads/{branch}:refs/heads/{branch}");
    let output = run(
        config,
        &Git::open(directory)?,
        &[
            "push",
            "--progress",
            "--no-follow-tags",
            "--",
            "origin",
            &refspec,
        ],
    )?;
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

fn run(config: &Config, repo: &Git, args: &[&str]) -> Result<Output> {
    let mut git = repo.command();
    git.args(args);
    if !config.may_prompt {
        git.env("GIT_TERMINAL_PROMPT", "0");
    }
    let child = Child::start(&mut git, Vec::new(), !config.may_prompt).map_err(git::not_started)?;
    Ok(child.finish(config.network_timeout * 4))
}
