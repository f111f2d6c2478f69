//! What a range changes in the user's repository. Only plumbing is run, so no setting shapes the diff and nothing is written.

use std::collections::HashMap;

use super::git::Git;
use super::range::{CodeRange, empty_tree};
use crate::error::Result;
use crate::evidence::lines;
use crate::protocol::source::Base;

/// A reviewer with no tools sees no other code.
const CONTEXT: &str = "--unified=10";

/// The diff of the files that match `paths`. `None` if it is too large even to read.
pub fn diff(git: &Git, range: &CodeRange, paths: &[&str]) -> Result<Option<String>> {
    let base = match &range.base {
        Base::Commit(commit) => commit.clone(),
        Base::Empty => empty_tree(git)?,
    };
    let mut command = git.command();
    command
        .args([
            "-c",
            "core.quotePath=false",
            "-c",
            "diff.suppressBlankEmpty=false",
        ])
        .env_remove("GIT_DIFF_OPTS");
    let mut args = vec![if range.end.is_some() {
        "diff-tree"
    } else {
        "diff-index"
    }];
    args.extend([
        "--patch",
        CONTEXT,
        "--find-renames",
        "--ignore-submodules=dirty",
        &base,
    ]);
    args.extend(range.end.as_deref());
    let output = Git::finish(command, &[&args, &["--"][..], paths].concat(), b"")?;
    Ok((!output.is_stdout_full()).then(|| lines::as_text(&output.stdout).into_owned()))
}

/// The files and folders that are neither tracked nor ignored.
pub fn untracked(git: &Git, paths: &[&str]) -> Result<Vec<String>> {
    let args = [
        "ls-files",
        "-z",
        "--others",
        "--exclude-standard",
        "--directory",
        "--no-empty-directory",
        "--",
    ];
    let listed = git.text(&[&args, paths].concat())?;
    Ok(listed.split_terminator('\0').map(str::to_owned).collect())
}

/// One attribute of each of these paths, which go from the top of the project.
pub fn attribute(git: &Git, name: &str, paths: &[&str]) -> Result<HashMap<String, String>> {
    let top = Git::perhaps_around(&git.path(&["--show-toplevel"])?);
    let input: String = paths.iter().map(|path| format!("{path}\0")).collect();
    let listed = top
        .run(&["check-attr", "-z", "--stdin", name], input.as_bytes())?
        .stdout_text();
    let fields: Vec<&str> = listed.split('\0').collect();
    let values = fields
        .chunks_exact(3)
        .map(|row| (row[0].to_owned(), row[2].to_owned()));
    Ok(values.collect())
}
