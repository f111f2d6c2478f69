//! The git program: how the tool reaches the network, and every repository that is not its own.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::objects::Objects;
use crate::error::{Code, Error, Result};
use crate::system::git::command_in_hook;
pub use crate::system::git::{command, forget_repository, not_started};
use crate::system::process::{self, Output};

const LOCAL_PATIENCE: Duration = Duration::from_secs(120);

/// Lets the user's `includeIf "hasconfig:remote.*.url:…"` rules match a remote that is only given by its URL.
pub fn name_remote(git: &mut Command, url: &str) {
    git.arg("-c").arg(format!("remote.debate-store.url={url}"));
}

/// Only for a command that prunes no object: a debate's broken ref is passed over, where git would give up on all.
pub fn pass_over_broken_refs(git: &mut Command) {
    git.env("GIT_REF_PARANOIA", "0");
}

/// The user's global hooks are for the user's own repositories.
fn no_hooks() -> String {
    format!("core.hooksPath={}", crate::system::platform::NULL_DEVICE)
}

/// A repository of the user's, whatever its ref storage or hash.
#[derive(Debug, Clone)]
pub struct Git(Place);

#[derive(Debug, Clone)]
enum Place {
    /// A directory that the user named, which may be a bare repository.
    Within(PathBuf),
    /// A directory of a checkout. A bare repository that was committed into it must not pass for the project.
    Around(PathBuf),
    Store(PathBuf),
    /// The environment names the repository and its quarantined objects.
    Hook,
}

impl Git {
    pub fn open(directory: &Path) -> Result<Self> {
        Self(Place::Within(directory.to_owned())).checked(directory)
    }

    pub fn around(directory: &Path) -> Result<Self> {
        Self::perhaps_around(directory).checked(directory)
    }

    /// Costs no process. Each command fails if the directory is in no repository.
    pub fn perhaps_around(directory: &Path) -> Self {
        Self(Place::Around(directory.to_owned()))
    }

    fn checked(self, directory: &Path) -> Result<Self> {
        self.text(&["rev-parse", "--git-dir"]).map_err(|cause| {
            Error::refused(
                Code::NotARepository,
                format!("{} cannot be read as a git repository", directory.display()),
            )
            .hint(cause.message)
        })?;
        Ok(self)
    }

    pub fn of_this_hook() -> Self {
        Self(Place::Hook)
    }

    pub fn of_store(git_dir: &Path) -> Self {
        Self(Place::Store(git_dir.to_owned()))
    }

    pub fn command(&self) -> Command {
        let mut git = command();
        match &self.0 {
            Place::Within(directory) => git
                .arg("-C")
                .arg(directory)
                .args(["-c", "safe.bareRepository=all"]),
            Place::Around(directory) => git
                .arg("-C")
                .arg(directory)
                .args(["-c", "safe.bareRepository=explicit"]),
            Place::Store(git_dir) => git.arg("--git-dir").arg(git_dir).args(["-c", &no_hooks()]),
            Place::Hook => return command_in_hook(),
        };
        git
    }

    pub(super) fn command_without_hooks(&self) -> Command {
        let mut git = self.command();
        git.args(["-c", &no_hooks()]);
        git
    }

    pub fn run(&self, args: &[&str], input: &[u8]) -> Result<Output> {
        Self::finish(self.command(), args, input)
    }

    /// See [`pass_over_broken_refs`].
    pub fn run_past_broken_refs(&self, args: &[&str]) -> Result<Output> {
        let mut git = self.command();
        pass_over_broken_refs(&mut git);
        Self::finish(git, args, b"")
    }

    pub(super) fn finish(mut git: Command, args: &[&str], input: &[u8]) -> Result<Output> {
        let child =
            process::Child::start(git.args(args), input.to_vec(), false).map_err(not_started)?;
        let output = child.finish(LOCAL_PATIENCE);
        if output.succeeded() {
            return Ok(output);
        }
        Err(Error::refused(
            Code::Git,
            format!("git {} failed: {}", args[0], output.stderr_text()),
        ))
    }

    pub fn text(&self, args: &[&str]) -> Result<String> {
        Ok(self.run(args, b"")?.stdout_text())
    }

    /// The commit or object that `revision` names, if it names one.
    pub fn resolve(&self, revision: &str) -> Option<String> {
        self.text(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            revision,
        ])
        .ok()
    }

    /// Where exactly this ref points. A revision would also match a tag that is named like it.
    pub fn reference(&self, name: &str) -> Option<String> {
        self.text(&["show-ref", "--verify", "--hash", "--", name])
            .ok()
    }

    pub fn config(&self, key: &str) -> Option<String> {
        self.text(&["config", "--get", key]).ok()
    }

    /// An absolute path from `git rev-parse`.
    pub fn path(&self, args: &[&str]) -> Result<PathBuf> {
        self.text(&[&["rev-parse", "--path-format=absolute"], args].concat())
            .map(PathBuf::from)
    }

    /// Every ref as `(name, id)`.
    pub fn refs(&self) -> Result<Vec<(String, String)>> {
        let listing = self.text(&["for-each-ref", "--format=%(objectname) %(refname)"])?;
        Ok(listing
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(id, name)| (name.into(), id.into()))
            .collect())
    }

    pub fn objects(&self) -> Result<CatFile> {
        let start = |mode: &str| {
            let mut git = self.command();
            git.args(["cat-file", mode])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null());
            let mut child = git.spawn().map_err(not_started)?;
            let replies = child.stdout.take().map(BufReader::new);
            Ok::<_, Error>(RefCell::new(Batch { child, replies }))
        };
        Ok(CatFile {
            headers: start("--batch-check")?,
            contents: start("--batch")?,
        })
    }
}

/// Objects through `git cat-file`.
pub struct CatFile {
    headers: RefCell<Batch>,
    contents: RefCell<Batch>,
}

struct Batch {
    child: Child,
    replies: Option<BufReader<std::process::ChildStdout>>,
}

impl Batch {
    /// The type and size of an object. In `--batch` mode, its content is the next thing to read.
    fn ask(&mut self, id: &str) -> Option<(String, usize)> {
        let questions = self.child.stdin.as_mut()?;
        questions.write_all(format!("{id}\n").as_bytes()).ok()?;
        let mut reply = String::new();
        self.replies.as_mut()?.read_line(&mut reply).ok()?;
        let mut words = reply.split_whitespace().skip(1);
        Some((words.next()?.to_owned(), words.next()?.parse().ok()?))
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.replies = None;
        // Waiting closes its input, and then it exits.
        let _ = self.child.wait();
    }
}

impl Objects for CatFile {
    fn header(&self, id: &str) -> Option<(String, usize)> {
        self.headers.borrow_mut().ask(id)
    }

    fn content(&self, id: &str) -> Option<Vec<u8>> {
        let mut batch = self.contents.borrow_mut();
        let (_, size) = batch.ask(id)?;
        let mut content = vec![0; size + 1];
        batch.replies.as_mut()?.read_exact(&mut content).ok()?;
        content.pop();
        Some(content)
    }
}
