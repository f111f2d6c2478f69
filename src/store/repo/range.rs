//! From a range as someone typed it to its two ends, in the user's repository.

use super::git::Git;
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::frozen::markdown::code_span;
use crate::protocol::rule_error::quoted;
use crate::protocol::source::Base;

/// The folder of refs into which pull requests are fetched.
pub const PULL_REFS: &str = "refs/debate/pull";

pub struct CodeRange {
    pub base: Base,
    /// `None` for the work tree.
    pub end: Option<String>,
    /// What it is, in Markdown.
    pub name: String,
    /// The commit at `end`, or the one that the work tree has checked out.
    pub head: Option<String>,
    /// The full name of the ref that leads to `head`, if one was named or is checked out.
    pub reference: Option<String>,
    /// The branch that it was compared with, without the name of any remote.
    pub against: Option<String>,
}

impl CodeRange {
    /// `A..B` and `A...B` are what B has added since it left A, and `C^!` is one commit.
    /// One revision is the work tree since it left that, and none is the default branch.
    pub fn resolve(git: &Git, typed: Option<&str>) -> Result<Self> {
        let Some(typed) = typed else {
            return match git.resolve("HEAD") {
                Some(_) => Self::up_to_work_tree(git, &default_branch(git)?),
                None => Ok(Self {
                    base: Base::Empty,
                    end: None,
                    name: "the files of the first commit".to_owned(),
                    head: None,
                    reference: checked_out(git),
                    against: None,
                }),
            };
        };
        if let Some(revision) = typed.strip_suffix("^!") {
            let commit = commit_of(git, revision)?;
            return Ok(Self {
                base: parent_of(git, &commit)?,
                name: format!("commit {}", &commit[..12]),
                head: Some(commit.clone()),
                end: Some(commit),
                reference: None,
                against: None,
            });
        }
        let Some((from, to)) = typed.split_once("...").or(typed.split_once("..")) else {
            return Self::up_to_work_tree(git, &or_its_upstream(git, typed, "HEAD"));
        };
        let [from, to] = [from, to].map(|side| if side.is_empty() { "HEAD" } else { side });
        let end = commit_of(git, to)?;
        Ok(Self {
            base: fork_point(git, &or_its_upstream(git, from, &end), &end)?,
            head: Some(end.clone()),
            end: Some(end),
            reference: full_name(git, to),
            against: branch_name(git, from),
            name: code_span(typed),
        })
    }

    fn up_to_work_tree(git: &Git, from: &str) -> Result<Self> {
        let reference = checked_out(git);
        let branch = reference
            .as_deref()
            .map_or("the work tree".to_owned(), |name| {
                code_span(short_name(name))
            });
        let (head, other) = (commit_of(git, "HEAD")?, code_span(from));
        let base = fork_point(git, from, &head)?;
        Ok(Self {
            name: if base.word() == head {
                format!("the uncommitted changes on {branch}")
            } else {
                format!("{branch} against {other}")
            },
            base,
            end: None,
            head: Some(head),
            reference,
            against: branch_name(git, from),
        })
    }

    /// The subjects of its latest commits, oldest first.
    pub fn subjects(&self, git: &Git, most: usize) -> Vec<String> {
        let (most, since) = (
            format!("--max-count={most}"),
            format!("^{}", self.base.word()),
        );
        let mut args = vec![
            "rev-list",
            "--no-commit-header",
            "--format=%s",
            "--encoding=UTF-8",
            "--reverse",
            "--no-merges",
            &most,
        ];
        args.push(self.end.as_deref().unwrap_or("HEAD"));
        if self.base != Base::Empty {
            args.push(since.as_str());
        }
        args.push("--");
        let listed = git.text(&args).unwrap_or_default();
        listed.lines().map(str::to_owned).collect()
    }
}

/// The full name of the branch that the work tree is on.
pub fn checked_out(git: &Git) -> Option<String> {
    git.text(&["symbolic-ref", "--quiet", "HEAD"]).ok()
}

pub fn short_name(reference: &str) -> &str {
    let short = ["refs/heads/", "refs/remotes/", "refs/tags/"]
        .iter()
        .find_map(|start| reference.strip_prefix(start));
    short.unwrap_or(reference)
}

/// `None` for a revision that is no ref, such as `HEAD~2`.
fn full_name(git: &Git, revision: &str) -> Option<String> {
    let args = [
        "rev-parse",
        "--verify",
        "--quiet",
        "--symbolic-full-name",
        "--end-of-options",
        revision,
    ];
    git.text(&args)
        .ok()
        .filter(|name| name.starts_with("refs/"))
}

/// The same for `main` and `origin/main`. `HEAD` is no branch to merge into, whichever it is on.
pub fn branch_name(git: &Git, revision: &str) -> Option<String> {
    let full = full_name(git, revision).filter(|_| !["HEAD", "@"].contains(&revision))?;
    let on_a_remote = full
        .strip_prefix("refs/remotes/")
        .and_then(|name| name.split_once('/'));
    Some(
        on_a_remote
            .map_or(short_name(&full), |(_, name)| name)
            .to_owned(),
    )
}

pub fn has_commit(git: &Git, commit: &str) -> bool {
    git.resolve(&format!("{commit}^{{commit}}")).is_some()
}

pub fn contains(git: &Git, branch: &str, commit: &str) -> bool {
    git.run(
        &[
            "merge-base",
            "--is-ancestor",
            "--end-of-options",
            commit,
            branch,
        ],
        b"",
    )
    .is_ok()
}

/// Whether a branch or a pull request of some remote had the commit when it was last fetched or pushed.
pub fn is_pushed(git: &Git, commit: &str) -> bool {
    let args = [
        "for-each-ref",
        "--count=1",
        "--contains",
        commit,
        "refs/remotes",
        PULL_REFS,
    ];
    git.text(&args).is_ok_and(|found| !found.is_empty())
}

pub fn commit_of(git: &Git, revision: &str) -> Result<String> {
    // In two steps, since some revisions, such as `:/words`, take no suffix.
    let object = git.resolve(revision).filter(|id| !id.starts_with('^'));
    let commit = object.and_then(|id| git.resolve(&format!("{id}^{{commit}}")));
    commit.ok_or_else(|| {
        Error::refused(
            Code::Revision,
            format!("{} is not a commit of this repository", quoted(revision)),
        )
        .hint("check its spelling, or fetch it first")
    })
}

pub fn empty_tree(git: &Git) -> Result<String> {
    git.text(&["hash-object", "-t", "tree", "--stdin"])
}

/// Read from the commit itself, so that the edge of a shallow clone does not pass for a first commit.
fn parent_of(git: &Git, commit: &str) -> Result<Base> {
    let text = git.text(&["cat-file", "commit", commit])?;
    let second_line = text.lines().nth(1).unwrap_or_default();
    match second_line.strip_prefix("parent ") {
        Some(parent) => commit_of(git, parent)
            .map(Base::Commit)
            .map_err(|_| too_shallow("its parent")),
        None => Ok(Base::Empty),
    }
}

fn fork_point(git: &Git, from: &str, end: &str) -> Result<Base> {
    let start = match commit_of(git, from) {
        Ok(start) => start,
        Err(_) if names_the_start_of_history(git, from) => return Ok(Base::Empty),
        Err(error) => return Err(error),
    };
    git.text(&["merge-base", &start, end])
        .map(Base::Commit)
        .map_err(|_| {
            too_shallow(&format!(
                "a commit that the change shares with {}",
                quoted(from)
            ))
        })
}

/// The parent of a first commit, or the empty tree.
fn names_the_start_of_history(git: &Git, revision: &str) -> bool {
    let child = ["^", "^1", "~", "~1"]
        .iter()
        .find_map(|ending| revision.strip_suffix(ending));
    match child {
        Some(child) => commit_of(git, child)
            .and_then(|commit| parent_of(git, &commit))
            .is_ok_and(|parent| parent == Base::Empty),
        None => empty_tree(git).is_ok_and(|empty| empty == revision),
    }
}

fn too_shallow(what: &str) -> Error {
    Error::refused(
        Code::Revision,
        format!("this repository does not have {what}"),
    )
    .hint("if it is a shallow clone, fetch the rest of its history")
}

/// A local branch often lags behind the remote one that it follows, and then the change would seem to hold other
/// people's merged work.
fn or_its_upstream(git: &Git, from: &str, end: &str) -> String {
    let is_a_branch = git.reference(&format!("refs/heads/{from}")).is_some();
    let upstream = is_a_branch.then(|| upstream_of(git, from)).flatten();
    let names = [from.to_owned()].into_iter().chain(upstream);
    nearest(git, names, end).unwrap_or_else(|| from.to_owned())
}

fn upstream_of(git: &Git, branch: &str) -> Option<String> {
    git.text(&[
        "rev-parse",
        "--abbrev-ref",
        &format!("{branch}@{{upstream}}"),
    ])
    .ok()
}

/// The first of those branches that lack the fewest of the commits of `end`.
fn nearest(git: &Git, names: impl Iterator<Item = String>, end: &str) -> Option<String> {
    let with_distance = |name: String| {
        let count = git.text(&["rev-list", "--count", end, &format!("^{name}"), "--"]);
        Some((count.ok()?.parse::<u64>().ok()?, name))
    };
    let nearest = names
        .filter_map(with_distance)
        .min_by_key(|(distance, _)| *distance);
    nearest.map(|(_, name)| name)
}

/// The default branch of `origin`, of `upstream`, or of the remote that the branch follows: whichever has most of
/// its commits, since a fork's copy lags. With no such remote, the local one.
pub fn default_branch(git: &Git) -> Result<String> {
    let mut usual = vec!["main".to_owned(), "master".to_owned()];
    usual.extend(git.config("init.defaultBranch"));
    let followed = upstream_of(git, "HEAD");
    let mut remotes = vec!["origin", "upstream"];
    remotes.extend(
        followed
            .iter()
            .filter_map(|name| Some(name.split_once('/')?.0)),
    );
    let is_there = |name: &String| git.resolve(name).is_some();
    let default_of = |remote: &str| {
        let named = git.text(&[
            "symbolic-ref",
            "--quiet",
            "--short",
            &format!("refs/remotes/{remote}/HEAD"),
        ]);
        let guessed = usual.iter().map(|name| format!("{remote}/{name}"));
        named.into_iter().chain(guessed).find(is_there)
    };
    let on_a_remote = nearest(git, remotes.into_iter().filter_map(default_of), "HEAD");
    on_a_remote.or_else(|| usual.iter().find(|name| is_there(name)).cloned()).ok_or_else(|| {
        Error::refused(Code::Base, "this repository has no origin/HEAD, main or master, so its default branch is not known")
            .hint(Remedy::NameDiffBranch)
    })
}
