//! Fetches and pushes one of the project's own branches, and fetches a pull request.

use std::path::Path;

use super::api::Pull;
use crate::config::Config;
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::store::repo::git::{self, Git};
use crate::store::repo::range::PULL_REFS;
use crate::store::sync::git_errors;
use crate::system::process::{Child, Output};
use std::time::Duration;

/// Brings `origin/BASE` and the decisions' branches up to date, so that a new commit builds on what a reviewer pushed,
/// and a new record takes no number that a teammate's has.
///
/// A failure is passed over: the base may not be there yet, and any other cause stops the push too.
pub fn fetch(config: &Config, directory: &Path, base: &str) -> Result<()> {
    let repo = Git::open(directory)?;
    let Ok(pushed_to) = repo.text(&["remote", "get-url", "--push", "origin"]) else {
        return Ok(());
    };
    for (source, branches) in [(pushed_to.as_str(), "decision/*"), ("origin", base)] {
        let refspec = format!("+refs/heads/{branches}:refs/remotes/origin/{branches}");
        let args = [
            "fetch",
            "--no-tags",
            "--no-prune",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-gc",
            "--",
            source,
            &refspec,
        ];
        run(config, &repo, &args)?;
    }
    Ok(())
}

/// Where a pull request's commits and its base branch are kept in the project. Nothing is checked out.
pub fn pull_refs(number: u64) -> [String; 2] {
    ["base", "head"].map(|end| format!("{PULL_REFS}/{number}/{end}"))
}

/// Brings the refs of [`pull_refs`] up to date. The base is the branch as it is now, since the commit that a forge names can be stale.
pub fn fetch_pull(config: &Config, repo: &Git, pull: &Pull) -> Result<()> {
    const TRIES: usize = 10;
    let [base, head] = pull_refs(pull.number);
    let refspecs = [
        format!("+refs/heads/{}:{base}", pull.base_branch),
        format!("+{}:{head}", pull.head_ref),
    ];
    let mut args = vec![
        "fetch",
        "--no-tags",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
        "--no-auto-gc",
        "--refmap=",
    ];
    if repo.text(&["rev-parse", "--is-shallow-repository"])? == "true" {
        args.push("--unshallow");
    }
    for tried in 0..TRIES {
        let output = run(
            config,
            repo,
            &[&args[..], &["--", "origin", &refspecs[0], &refspecs[1]]].concat(),
        )?;
        if !output.succeeded() {
            let why = format!(
                "pull request {} could not be fetched from origin: {}",
                pull.number,
                git_errors::explanation(&output)
            );
            return Err(Error::new(ErrorCategory::Remote, Code::Remote, why)
                .hint("check that `git fetch origin` works here"));
        }
        if repo.reference(&head).as_ref() == Some(&pull.head) {
            return Ok(());
        }
        // A forge moves that ref a moment after a push.
        args.retain(|arg| *arg != "--unshallow");
        std::thread::sleep(Duration::from_millis(100 << tried.min(4)));
    }
    let why = format!(
        "pull request {} has moved while it was being fetched",
        pull.number
    );
    Err(Error::new(ErrorCategory::Remote, Code::Forge, why).hint("run the same command again"))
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
