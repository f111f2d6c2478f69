//! The project's `debate.toml` and trust list on its default branch, whatever is checked out.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::project::{self, ProjectSettings};
use crate::error::{Code, Error, Result};
use crate::protocol::{body, secrets};
use crate::system::process::Child;
use crate::system::{git, platform};

/// Where [`ProjectRepository::fetch`] puts origin's default branch. `git push --force-with-lease` relies on the
/// user's own remote-tracking branch, so that is left alone.
pub const FETCHED: &str = "refs/debate/default-branch";
/// A project that was pushed, and not cloned, may lack the first. The others are guesses.
const OF_ORIGIN: [&str; 3] = [
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
];
const LOCAL: [&str; 2] = ["refs/heads/main", "refs/heads/master"];

pub struct ProjectRepository {
    pub root: PathBuf,
    pub may_prompt: bool,
    pub patience: Duration,
}

/// Its files are undecoded, and `None` where the branch does not have them.
#[derive(Debug, Clone)]
pub struct DefaultBranchFiles {
    pub commit: String,
    pub settings: Option<Vec<u8>>,
    pub list_path: String,
    pub list: Option<Vec<u8>>,
}

struct Object {
    id: String,
    content: Vec<u8>,
}

impl ProjectRepository {
    /// Every command asks, so it takes one process as long as `list_path`, the work tree's, is the branch's too.
    pub fn default_branch(&self, list_path: &str) -> Result<Option<DefaultBranchFiles>> {
        let refs = [&OF_ORIGIN[..], &[FETCHED], &LOCAL].concat();
        let mut branches = self.exact_branches(&refs, list_path)?;
        let local = branches.split_off(OF_ORIGIN.len() + 1);
        let fetched = branches.pop().flatten();
        let is_a_guess = branches[0].is_none();
        let newest = match (branches.into_iter().flatten().next(), fetched) {
            (Some(tracked), Some(fetched)) if is_a_guess || self.is_ahead(&fetched, &tracked) => {
                Some(fetched)
            }
            (tracked, fetched) => tracked.or(fetched),
        };
        let Some(mut branch) = newest.or_else(|| local.into_iter().flatten().next()) else {
            return Ok(None);
        };
        let settings = branch.settings.clone().map(body::decode);
        match settings.and_then(|text| ProjectSettings::trust_in(&text.ok()?)) {
            Some(path) if path == list_path => {}
            Some(path) if !path.contains(char::is_control) => {
                return Ok(self.branches(&[&branch.commit], &path)?.pop().flatten());
            }
            _ => branch.list = None,
        }
        Ok(Some(branch))
    }

    /// For a ref that is missing, git takes a tag or a branch of that whole name, and anyone who can push can make one.
    fn exact_branches(
        &self,
        refs: &[&str],
        list_path: &str,
    ) -> Result<Vec<Option<DefaultBranchFiles>>> {
        let lookalikes = |name| ["tags", "heads"].map(|kind| format!("refs/{kind}/{name}"));
        let lookalikes: Vec<String> = refs.iter().flat_map(lookalikes).collect();
        let mut revisions = refs.to_vec();
        revisions.extend(lookalikes.iter().map(String::as_str));
        let mut branches = self.branches(&revisions, list_path)?;
        if branches.split_off(refs.len()).iter().any(Option::is_some) {
            for (name, branch) in refs.iter().zip(&mut branches) {
                branch.take_if(|_| !self.has_ref(name));
            }
        }
        Ok(branches)
    }

    fn has_ref(&self, name: &str) -> bool {
        self.run(&["show-ref", "--verify", "--quiet", name], "")
            .is_ok()
    }

    fn is_ahead(&self, branch: &DefaultBranchFiles, other: &DefaultBranchFiles) -> bool {
        let is_ancestor = ["merge-base", "--is-ancestor", &other.commit, &branch.commit];
        branch.commit != other.commit && self.run(&is_ancestor, "").is_ok()
    }

    fn branches(
        &self,
        revisions: &[&str],
        list_path: &str,
    ) -> Result<Vec<Option<DefaultBranchFiles>>> {
        let settings = project::FILE_NAME;
        let names: String = revisions
            .iter()
            .map(|at| format!("{at}^{{commit}}\n{at}:{settings}\n{at}:{list_path}\n"))
            .collect();
        let output = self.run(&["cat-file", "--batch", "--follow-symlinks"], &names)?;
        let mut rest = &output[..];
        let branch = |_| {
            let [commit, settings, list] = [(); 3].map(|()| next_object(&mut rest));
            Some(DefaultBranchFiles {
                commit: commit?.id,
                settings: settings.map(|file| file.content),
                list_path: list_path.to_owned(),
                list: list.map(|file| file.content),
            })
        };
        Ok(revisions.iter().map(branch).collect())
    }

    /// The lines that the branch has taken out of these files, in the commits that the work tree lacks.
    pub fn removed_lines(
        &self,
        branch: &DefaultBranchFiles,
        paths: [&str; 2],
    ) -> Result<Vec<String>> {
        let options = "--literal-pathspecs log --patch --diff-merges=separate --full-history --format= --unified=0 \
            --text --no-renames --no-ext-diff --no-textconv --no-color --no-show-signature --ignore-missing";
        let mut args: Vec<&str> = options.split_whitespace().collect();
        args.extend([&branch.commit, "^HEAD", "--"]);
        args.extend(paths);
        let patches = self.run(&args, "")?;
        let patches = String::from_utf8_lossy(&patches);
        let removed = patches.lines().filter_map(|line| line.strip_prefix('-'));
        Ok(removed
            .map(|line| line.trim_start_matches('\u{feff}').to_owned())
            .collect())
    }

    /// Learns what origin's default branch holds now. It moves none of the user's branches.
    pub fn fetch(&self) -> Result<()> {
        // Git would take the word for the name of a folder.
        if self.run(&["config", "remote.origin.url"], "").is_err() {
            return Ok(());
        }
        let options = "fetch --quiet --no-tags --no-prune --no-write-fetch-head --no-recurse-submodules --no-auto-gc \
            --refmap= origin";
        let refspec = format!("+HEAD:{FETCHED}");
        let mut args: Vec<&str> = options.split_whitespace().collect();
        args.push(&refspec);
        match self.run(&args, "") {
            // Origin is empty.
            Err(error) if error.message.contains("couldn't find remote ref") => return Ok(()),
            fetched => fetched?,
        };
        // From now on the user's own fetches count too. It fails in a clone that does not track that branch.
        if !self.has_ref(OF_ORIGIN[0]) {
            let _ = self.run(&["remote", "set-head", "origin", "--auto"], "");
        }
        Ok(())
    }

    fn run(&self, args: &[&str], input: &str) -> Result<Vec<u8>> {
        let mut git = command_in(&self.root);
        if !self.may_prompt {
            git::forbid_prompts(&mut git);
        }
        let child = Child::start(git.args(args), input.into(), !self.may_prompt);
        let output = child.map_err(git::not_started)?.finish(self.patience);
        if output.succeeded() && !output.is_stdout_full() {
            return Ok(output.stdout);
        }
        let said = secrets::without_passwords(&output.stderr_text());
        let cause = said.lines().next().unwrap_or("git gave no whole answer");
        let why = format!("the project's default branch could not be read: {cause}");
        Err(Error::refused(Code::Git, why))
    }
}

fn command_in(root: &Path) -> Command {
    let mut git = git::command();
    git.arg("-C")
        .arg(root)
        .args(["-c", "safe.bareRepository=explicit", "-c"])
        .arg(format!("core.hooksPath={}", platform::NULL_DEVICE));
    git
}

/// Takes one answer of `git cat-file --batch` off the start of its output. Only a commit or a file is an object here.
fn next_object(output: &mut &[u8]) -> Option<Object> {
    let end = output.iter().position(|&byte| byte == b'\n')?;
    let header = String::from_utf8_lossy(output.split_off(..=end)?).into_owned();
    let words: Vec<&str> = header.split_whitespace().collect();
    // The answer for a missing object ends in a word, and has no content.
    let size: usize = words.last()?.parse().ok()?;
    let content = output.split_off(..=size)?[..size].to_vec();
    match words[..] {
        [id, "commit" | "blob", _] => Some(Object {
            id: id.to_owned(),
            content,
        }),
        _ => None,
    }
}
