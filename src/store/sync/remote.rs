//! Fetching and pushing through the git program, and telling its failures apart.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::git_errors::{self, Rejection, explanation};
use super::url;
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::{CommitId, Slug, secrets};
use crate::store::repo::git;
use crate::store::repo::refs::{archive_start, branches_start};
use crate::system::process::{Child, Output};
use crate::system::{platform, windows};

/// The largest valid object and some room. Git gives up on a larger one from its header, without inflating it.
const ALLOCATION_LIMIT: &str = "72m";
/// With a person at the terminal, silence may be a password being typed.
const PROMPT_PATIENCE: Duration = Duration::from_secs(120);

/// Setting a remote should not wait long for one that is down.
const PROBE_PATIENCE: Duration = Duration::from_secs(5);

const PAUSES_AFTER_A_REF_RACE: [Duration; 4] = [
    Duration::ZERO,
    Duration::from_millis(20),
    Duration::from_millis(100),
    Duration::from_millis(500),
];

/// The user's settings stay in force, except those that would change what is sent or kept.
const FIXED_SETTINGS: [&str; 10] = [
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.writeCommitGraph=false",
    "fetch.fsckObjects=false",
    "fetch.pruneTags=false",
    "push.gpgSign=false",
    "push.followTags=false",
    "push.negotiate=false",
    "core.fsync=objects,pack-metadata,reference",
    "core.fsyncMethod=batch",
];

#[derive(Clone)]
pub struct Remote {
    pub url: String,
    pub prefix: String,
    git_dir: PathBuf,
    may_prompt: bool,
    pub patience: Cell<Duration>,
    /// Replaces the SSH command while a waiter shares one connection.
    pub ssh_command: RefCell<Option<String>>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Fetched {
    Done,
    NoSuchRef,
    /// It holds an object that is past every limit.
    Oversized,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Pushed {
    Accepted,
    /// The ref is not where we last saw it, or another push held it.
    Raced(String),
    Declined(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// A few new commits.
    Small,
    /// Possibly long, so progress counts as a sign of life.
    Large,
    /// Takes objects of any size, in bounded memory, so that `repair` can find the valid commits beneath them.
    Unlimited,
}

impl Remote {
    pub fn new(
        url: &str,
        prefix: &str,
        git_dir: PathBuf,
        may_prompt: bool,
        patience: Duration,
    ) -> Self {
        let (url, prefix) = (url.to_owned(), prefix.to_owned());
        Self {
            url,
            prefix,
            git_dir,
            may_prompt,
            patience: Cell::new(patience),
            ssh_command: RefCell::default(),
        }
    }

    /// The same remote, as another repository of ours reaches it.
    pub fn for_repository(&self, git_dir: PathBuf) -> Self {
        Self {
            git_dir,
            ssh_command: RefCell::default(),
            ..self.clone()
        }
    }

    pub fn shown(&self) -> String {
        secrets::without_passwords(&self.url)
    }

    pub fn branches_start(&self) -> String {
        branches_start(&self.prefix)
    }

    pub fn archive_start(&self) -> String {
        archive_start(&self.prefix)
    }

    pub fn branch(&self, slug: &Slug) -> String {
        self.branches_start() + slug
    }

    pub fn archive(&self, slug: &Slug) -> String {
        self.archive_start() + slug
    }

    /// The URL after the user's `insteadOf` rules.
    pub fn effective_url(&self) -> String {
        self.ask(&["ls-remote", "--get-url", "--", &self.url])
            .unwrap_or_else(|_| self.url.clone())
    }

    pub fn config(&self, key: &str) -> Option<String> {
        self.ask(&["config", "--get", key]).ok()
    }

    /// Copies `source`, a ref or a pattern, to `destination`. A pattern does not match the slugs in `except`.
    pub fn fetch(
        &self,
        source: &str,
        destination: &str,
        scope: Scope,
        except: &[Slug],
    ) -> Result<Fetched> {
        let fetch = || self.run(&mut self.fetch_command(source, destination, scope, except));
        let mut output = fetch()?;
        // The fetch of a command that was killed holds none of our locks, and may move the same ref meanwhile.
        for pause in PAUSES_AFTER_A_REF_RACE {
            if output.succeeded() || !git_errors::is_local_ref_race(&output.stderr_text()) {
                break;
            }
            std::thread::sleep(pause);
            output = fetch()?;
        }
        match output.stderr_text() {
            text if text.contains("shallow roots") => Err(self.error(
                Code::Remote,
                "is a shallow clone, so its history is incomplete",
            )),
            _ if output.succeeded() => Ok(Fetched::Done),
            text if text.contains("couldn't find remote ref") => Ok(Fetched::NoSuchRef),
            text if text.contains("over limit") => Ok(Fetched::Oversized),
            _ => Err(self.failure(&output)),
        }
    }

    fn fetch_command(
        &self,
        source: &str,
        destination: &str,
        scope: Scope,
        except: &[Slug],
    ) -> Command {
        let mut git = self.git();
        git::pass_over_broken_refs(&mut git);
        if scope == Scope::Unlimited {
            git.args([
                "-c",
                "core.bigFileThreshold=8m",
                "-c",
                "fetch.unpackLimit=1",
            ]);
        } else {
            // Streaming a big object would get round the allocation limit.
            git.env("GIT_ALLOC_LIMIT", ALLOCATION_LIMIT)
                .args(["-c", "core.bigFileThreshold=1024g"]);
        }
        git.args([
            "fetch",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-gc",
        ]);
        git.arg(match scope {
            Scope::Small => "--quiet",
            Scope::Large | Scope::Unlimited => "--progress",
        });
        let refspec = format!("+{source}:{destination}");
        let Some(start) = source.strip_suffix('*') else {
            git.args(["--no-prune", "--", &self.url, &refspec]);
            return git;
        };
        git.args(["--prune", "--", &self.url, &refspec]);
        git.args(except.iter().map(|slug| format!("^{start}{slug}")));
        if platform::RESERVES_NAMES {
            // One ref that cannot be stored would fail the fetch of all.
            git.args(windows::device_names().map(|name| format!("^{start}{name}")));
        }
        git
    }

    /// The refs that start with `start`, by the rest of their names.
    pub fn list(&self, start: &str) -> Result<BTreeMap<String, CommitId>> {
        let text = self.ask(&["ls-remote", "--refs", "--", &self.url, &format!("{start}*")])?;
        let entry = |line: &str| {
            let (id, name) = line.split_once('\t')?;
            Some((name.strip_prefix(start)?.to_owned(), CommitId::new(id)))
        };
        Ok(text.lines().filter_map(entry).collect())
    }

    /// The full name of the branch that its HEAD names, if it tells.
    pub fn default_branch(&self) -> Option<String> {
        let text = self.ask(&["ls-remote", "--symref", "--", &self.url, "HEAD"]);
        text.ok()?.lines().find_map(|line| {
            let target = line.strip_prefix("ref: ")?.strip_suffix("\tHEAD")?;
            Some(target.to_owned())
        })
    }

    /// Fails if the remote is known to use SHA-256. One that is not reached passes.
    pub fn check_hash(&self) -> Result<()> {
        // An empty repository has no id to tell by, and git shows what a server announces only in its trace.
        let mut git = self.git();
        git.env("GIT_TRACE_PACKET", "1")
            .args(["ls-remote", "--", &self.url, "HEAD"]);
        let trace = self.run(&mut git).unwrap_or_default().stderr_text();
        match trace.split_once("object-format=") {
            Some((_, format)) if format.starts_with("sha256") => Err(self.other_hash()),
            _ => Ok(()),
        }
    }

    /// A remote that is only asked in passing: briefly, and with no prompt.
    pub fn on_trial(url: &str, git_dir: PathBuf, patience: Duration) -> Self {
        Self::new(url, "", git_dir, false, patience.min(PROBE_PATIENCE))
    }

    pub fn other_hash(&self) -> Error {
        self.error(Code::RemoteFormat, "is a SHA-256 repository, and a store keeps its debates in SHA-1")
            .terminal_hint("make a SHA-1 repository for the debates, on your forge or with `git init --bare --object-format=sha1 PATH`")
            .hint("`debate remote URL` then sets it; the project itself can stay as it is")
    }

    /// Moves one ref to `commit` (`None` deletes it), but only from `expected` (`None`: it must not exist).
    pub fn push(
        &self,
        name: &str,
        commit: Option<&CommitId>,
        expected: Option<&CommitId>,
    ) -> Result<Pushed> {
        let update = Update {
            name: name.to_owned(),
            commit,
            expected,
        };
        Ok(self.push_all(&[update])?.remove(0))
    }

    /// One result for each update, in order.
    pub fn push_all(&self, updates: &[Update]) -> Result<Vec<Pushed>> {
        let mut git = self.git();
        let goes_on = updates.iter().all(|update| update.expected.is_some());
        let is_local = matches!(url::parse(&self.url), url::Address::Local(_));
        // A few turns need no threads, and on one disk a delta costs more to find than it saves.
        if goes_on {
            git.args(["-c", "pack.threads=1"]);
        }
        if goes_on && is_local {
            git.args(["-c", "pack.window=0"]);
        }
        git.args([
            "push",
            "--porcelain",
            "--no-verify",
            "--recurse-submodules=no",
        ]);
        // After each push, git starts another process to ask whether the remote needs packing. It does only after
        // thousands of objects, and a turn has three, so asking on one push in sixteen is enough.
        let skips_upkeep = |update: &Update| update.commit.is_some_and(|id| !id.starts_with('0'));
        if goes_on && is_local && updates.iter().all(skips_upkeep) {
            git.arg("--receive-pack=exec git -c receive.autogc=false receive-pack");
        }
        for Update { name, expected, .. } in updates {
            let expected = expected.map_or("", CommitId::as_str);
            git.arg(format!("--force-with-lease={name}:{expected}"));
        }
        git.args(["--", &self.url]);
        for Update { name, commit, .. } in updates {
            git.arg(format!("{}:{name}", commit.map_or("", CommitId::as_str)));
        }
        let output = self.run(&mut git)?;
        let results = updates.iter().map(|update| pushed(&output, &update.name));
        results
            .collect::<Option<_>>()
            .ok_or_else(|| self.failure(&output))
    }

    /// `None` unless the same push may be taken later.
    pub fn busy(&self, reason: &str) -> Option<Error> {
        (Rejection::of(reason) == Rejection::Passing).then(|| {
            self.error(
                Code::RemoteBusy,
                &format!("cannot take a push just now: {reason}"),
            )
            .hint("try again in a while")
        })
    }

    pub fn declined(&self, slug: &Slug, reason: &str) -> Error {
        if let Some(busy) = self.busy(reason) {
            return busy;
        }
        let error = self.error(Code::RemotePolicy, &format!("refused the push: {reason}"));
        let error = match Rejection::of(reason) {
            Rejection::OlderHook => error
                .hint("the remote's hook runs an older release, so have it upgraded")
                ,
            Rejection::OurHook => {
                error.hint("that message comes from the hook on the remote, so ask the remote's administrator")
            }
            Rejection::Secret => error.hint(
                "the host found a secret in a turn: withdraw it and send it again without, or allow it as the host says",
            ),
            Rejection::Email => error
                .hint("the host has a rule for e-mail addresses, and a name's commits are by NAME@debate.invalid unless it is given another")
                .hint(Remedy::SetEmail),
            Rejection::Signature => error.hint(format!(
                "the host takes only keys that it knows: lift that rule for {}*, or sign with your account's key (`debate key use NAME FILE`)",
                self.prefix
            )),
            Rejection::Passing | Rejection::Other => error.hint(Remedy::ChangePrefix(self.prefix.trim_end_matches('/').to_owned())),
        };
        error.hint(Remedy::Withdraw(slug.clone()))
    }

    fn git(&self) -> Command {
        let mut git = git::Git::of_store(&self.git_dir).command();
        git.args(FIXED_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        git::name_remote(&mut git, &self.url);
        if !self.may_prompt {
            crate::system::git::forbid_prompts(&mut git);
        }
        if let Some(ssh) = &*self.ssh_command.borrow() {
            git.env("GIT_SSH_COMMAND", ssh);
        }
        git
    }

    /// What a git command prints, if it succeeds.
    fn ask(&self, args: &[&str]) -> Result<String> {
        let output = self.run(self.git().args(args))?;
        match output.succeeded() {
            true => Ok(output.stdout_text()),
            false => Err(self.failure(&output)),
        }
    }

    fn run(&self, git: &mut Command) -> Result<Output> {
        let mut patience = self.patience.get();
        if self.may_prompt && patience >= crate::config::DEFAULT_NETWORK_TIMEOUT {
            patience = patience.max(PROMPT_PATIENCE);
        }
        Ok(Child::start(git, Vec::new(), !self.may_prompt)
            .map_err(git::not_started)?
            .finish(patience))
    }

    fn error(&self, code: Code, what: &str) -> Error {
        Error::remote(code, format!("the remote {} {what}", self.shown()))
    }

    fn failure(&self, output: &Output) -> Error {
        let cause = explanation(output);
        if output.status.is_none() {
            self.error(Code::RemoteTimeout, "did not answer in time")
                .hint("AGENT_DEBATE_NETWORK_TIMEOUT sets how many seconds of silence are allowed")
        } else if git_errors::is_other_hash(&cause) {
            self.other_hash()
        } else if git_errors::is_login_refused(&cause) {
            self.error(Code::RemoteAuth, &format!("did not let us in: {cause}"))
                .hint("set up a credential helper or an SSH key, so that `git ls-remote URL` works with no prompt")
        } else {
            let cause = match output.status {
                Some(status) if cause.is_empty() => format!("git ended with {status}"),
                _ => cause,
            };
            self.error(
                Code::RemoteUnreachable,
                &format!("was not reached: {cause}"),
            )
            .hint(
                "try again; if it lasts, check the network and the URL that `debate remote` shows",
            )
        }
    }
}

pub struct Update<'a> {
    pub name: String,
    pub commit: Option<&'a CommitId>,
    pub expected: Option<&'a CommitId>,
}

/// What became of one ref. `None` if the push failed as a whole.
fn pushed(output: &Output, name: &str) -> Option<Pushed> {
    let (report, target) = (output.stdout_text(), format!(":{name}\t"));
    let line = report.lines().find(|line| line.contains(&target))?;
    if !line.starts_with('!') {
        return Some(Pushed::Accepted);
    }
    let summary = line.rsplit('\t').next()?;
    let reason = format!("{} {summary}", explanation(output));
    let reason = reason.trim().to_owned();
    let is_damage = summary.contains("unpacker error") && git_errors::is_of_damage(&reason);
    if is_damage || summary.contains("remote failure") {
        None
    } else if git_errors::is_race(summary) {
        Some(Pushed::Raced(reason))
    } else {
        Some(Pushed::Declined(reason))
    }
}
