//! What a range changes in the user's repository. Only plumbing is run, so no setting shapes the diff and nothing is written.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::git::Git;
use super::range::empty_tree;
use crate::error::{AtPath, Error, Remedy, Result};
use crate::protocol::Rule;
use crate::protocol::source::Base;
use crate::review::exemptions::BaseAttributes;
use crate::system::files;
use crate::system::process::Output;

/// More lines of context than any file has.
const WHOLE_FILES: &str = "--unified=100000000";

pub struct Changes<'a> {
    git: &'a Git,
    /// The base as a tree or a commit.
    base: String,
    end: Option<&'a str>,
    /// Stands in for the user's index, once untracked files are brought in.
    index: Option<ScratchIndex>,
}

impl<'a> Changes<'a> {
    /// With no `end`, up to the work tree.
    pub fn of(git: &'a Git, base: &Base, end: Option<&'a str>) -> Result<Self> {
        let base = match base {
            Base::Commit(commit) => commit.clone(),
            Base::Empty => empty_tree(git)?,
        };
        Ok(Self {
            git,
            base,
            end,
            index: None,
        })
    }

    /// Has these untracked files count as new ones. Their paths go from `top`, the top of the project.
    pub fn bring_in(&mut self, top: &Git, paths: &[String]) -> Result<()> {
        let index = ScratchIndex::new()?;
        let own = self.git.path(&["--git-path", "index"])?;
        files::if_present(fs::copy(&own, index.path())).at(&own)?;
        // An entry with no dates makes git read the file from the work tree, so no object is written.
        let empty = self.git.text(&["hash-object", "--stdin"])?;
        let entries: String = paths
            .iter()
            .map(|path| format!("100644 {empty}\t{path}\0"))
            .collect();
        index.run(
            top,
            &["update-index", "-z", "--index-info"],
            entries.as_bytes(),
        )?;
        self.index = Some(index);
        Ok(())
    }

    /// Every line of each changed file that matches `paths`. `None` if that is too large even to read.
    pub fn patch(&self, paths: &[&str], forces_text: bool) -> Result<Option<Vec<u8>>> {
        let mut options = vec!["--patch", WHOLE_FILES, "--submodule=short"];
        if forces_text {
            options.push("--text");
        }
        let output = self.diff(&options, paths)?;
        Ok((!output.is_stdout_full()).then_some(output.stdout))
    }

    /// A digest of the base, and of the name, mode and content of each changed file that matches `paths`.
    ///
    /// It is the same for a work tree as for a commit of the same files.
    pub fn digest(&self, paths: &[&str]) -> Result<String> {
        // Only a patch has the id of a file in the work tree.
        let options = [
            "--patch",
            "--unified=0",
            "--full-index",
            "--no-renames",
            "--submodule=short",
        ];
        let output = self.diff(&options, paths)?;
        if output.is_stdout_full() {
            return Err(
                Error::refused(Rule::Limit, "the change is larger than 32 MiB")
                    .hint(Remedy::ReviewInParts),
            );
        }
        let starts = [
            "diff --git ",
            "index ",
            "new ",
            "old ",
            "deleted ",
            "+Subproject commit ",
        ];
        let mut digest = Sha256::new_with_prefix(&self.base);
        for line in output.stdout.split_inclusive(|byte| *byte == b'\n') {
            if starts
                .iter()
                .any(|start| line.starts_with(start.as_bytes()))
            {
                digest.update(line);
            }
        }
        Ok(hex::encode(digest.finalize()))
    }

    /// The path of each changed file, from the top of the project.
    pub fn names(&self, paths: &[&str]) -> Result<Vec<String>> {
        // `--name-only` would also list a file that was only touched.
        let listed = self
            .diff(&["--numstat", "-z", "--no-renames"], paths)?
            .stdout_text();
        let name = |row: &str| Some(row.splitn(3, '\t').nth(2)?.to_owned());
        Ok(listed.split_terminator('\0').filter_map(name).collect())
    }

    fn diff(&self, options: &[&str], paths: &[&str]) -> Result<Output> {
        let mut command = self
            .index
            .as_ref()
            .map_or_else(|| self.git.command(), |index| index.command(self.git));
        command.args([
            "-c",
            "core.quotePath=false",
            "-c",
            "diff.suppressBlankEmpty=false",
        ]);
        command
            .env_remove("GIT_DIFF_OPTS")
            .env("GIT_OPTIONAL_LOCKS", "0");
        let mut args = vec![if self.end.is_some() {
            "diff-tree"
        } else {
            "diff-index"
        }];
        args.extend(["--find-renames", "--ignore-submodules=none"]);
        args.extend(options);
        args.push(&self.base);
        args.extend(self.end);
        args.push("--");
        args.extend(paths);
        Git::finish(command, &args, b"")
    }

    /// Whether the base has any file that matches `paths`.
    pub fn base_has(&self, paths: &[&str]) -> Result<bool> {
        let args = [
            "diff-tree",
            "-r",
            "--name-only",
            &empty_tree(self.git)?,
            &self.base,
            "--",
        ];
        Ok(!self.git.text(&[&args, paths].concat())?.is_empty())
    }

    /// The files that are neither tracked nor ignored, from the top of the project.
    pub fn untracked(&self, paths: &[&str]) -> Result<Vec<String>> {
        if self.end.is_some() {
            return Ok(Vec::new());
        }
        let args = [
            "ls-files",
            "-z",
            "--others",
            "--exclude-standard",
            "--full-name",
            "--",
        ];
        let listed = self.git.text(&[&args, paths].concat())?;
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    /// What the base commit's `.gitattributes` say of each of these paths, which go from `top`.
    pub fn attributes_in_base(
        &self,
        top: &Git,
        paths: &[&str],
    ) -> Result<HashMap<String, BaseAttributes>> {
        // `check-attr --source` would do this, but needs git 2.40.
        let index = ScratchIndex::new()?;
        index.run(top, &["read-tree", &self.base], b"")?;
        let input: String = paths.iter().map(|path| format!("{path}\0")).collect();
        let args = [
            "check-attr",
            "--cached",
            "-z",
            "--stdin",
            "linguist-generated",
            "linguist-vendored",
        ];
        let listed = index.run(top, &args, input.as_bytes())?.stdout_text();
        let fields: Vec<&str> = listed.split('\0').collect();
        let value =
            |word: &str| (word != "unspecified").then(|| !["unset", "false"].contains(&word));
        let of_path = |row: &[&str]| {
            let (generated, vendored) = (value(row[2]), value(row[5]));
            (
                row[0].to_owned(),
                BaseAttributes {
                    generated,
                    vendored,
                },
            )
        };
        Ok(fields.chunks_exact(6).map(of_path).collect())
    }
}

/// An index in a temporary folder, so that the user's own is never written.
struct ScratchIndex(TempDir);

impl ScratchIndex {
    fn new() -> Result<Self> {
        tempfile::tempdir()
            .map(Self)
            .at(Path::new("a temporary folder"))
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("index")
    }

    fn command(&self, git: &Git) -> std::process::Command {
        let mut command = git.command_without_hooks();
        command.env("GIT_INDEX_FILE", self.path());
        command.args(["-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"]);
        command
    }

    fn run(&self, git: &Git, args: &[&str], input: &[u8]) -> Result<Output> {
        Git::finish(self.command(git), args, input)
    }
}
