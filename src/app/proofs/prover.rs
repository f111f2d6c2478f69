//! Runs scripts on a debate's code, side by side, and each only once.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::sandbox::{PrivatePaths, ProofSandbox};
use super::tree;
use crate::config::{Config, project};
use crate::error::{AtPath, Code, Error, Notice, Notices, Result};
use crate::protocol::frozen::text::{count, printable};
use crate::protocol::proof::{ProofResult, ProofRun};
use crate::protocol::source::{self, Base, Revision};
use crate::protocol::{Format, Header, History, limits, secrets};
use crate::review::proofs::{self, GivenProof};
use crate::store::projects;
use crate::store::repo::cache;
use crate::system::bubblewrap::Finished;
use crate::system::bubblewrap::limits::{
    DISK_BYTES, Limit, MEMORY_BYTES, NEW_FILES, OUTPUT_BYTES, PROCESSES,
};
use crate::system::files::{self, Access, Lock};
use crate::system::locked;

/// A script's result, and the end of its output.
pub type Outcome = (ProofResult, String);

#[derive(Debug)]
pub struct Prover {
    pub sandbox: ProofSandbox,
    store_dir: PathBuf,
    /// The clones that the user is in, or has named.
    clones: Vec<PathBuf>,
    /// What has been said already of proofs that could not be run.
    told: Mutex<Vec<String>>,
}

/// What this machine got for a proof that a history holds.
pub struct LocalRun<'a> {
    pub proof: GivenProof<'a>,
    pub run: ProofRun,
}

impl Prover {
    /// Fails unless a sandbox starts. `project` is a clone that the user has named.
    pub fn new(config: &Config, private: &PrivatePaths, project: Option<&Path>) -> Result<Self> {
        let named = project.map(|named| project::root_of(named).unwrap_or(named).to_owned());
        Ok(Self {
            sandbox: ProofSandbox::open(config, private)?,
            store_dir: config.store_dir.clone(),
            clones: named
                .into_iter()
                .chain(config.project_dir.clone())
                .collect(),
            told: Mutex::default(),
        })
    }

    /// Whether a debate has any code that a proof could be about.
    pub fn fits(header: &Header) -> bool {
        header.format >= Format::V3 && Base::of(header).is_some()
    }

    /// Runs every proof of `history` on its latest revision.
    pub fn check_all<'a>(&self, history: &'a History, notices: &Notices) -> Vec<LocalRun<'a>> {
        let given = proofs::all(history);
        let scripts: Vec<&str> = given.iter().map(|proof| proof.script).collect();
        let runs = self.run(history, &scripts, notices);
        let all = given
            .into_iter()
            .zip(runs)
            .map(|(proof, run)| LocalRun { proof, run });
        all.filter(|local| local.run.result != ProofResult::Unrun)
            .collect()
    }

    /// A run for each script, on the latest revision and its base. If this machine cannot, they are `unrun`, and it says why.
    pub fn run(&self, history: &History, scripts: &[&str], notices: &Notices) -> Vec<ProofRun> {
        self.try_to_run(history, scripts, notices)
            .unwrap_or_else(|error| {
                let mut told = locked(&self.told);
                if !told.contains(&error.message) {
                    notices.tell(Notice::about("no proof was run, since ", &error));
                    told.push(error.message);
                }
                vec![ProofRun::default(); scripts.len()]
            })
    }

    fn try_to_run(
        &self,
        history: &History,
        scripts: &[&str],
        notices: &Notices,
    ) -> Result<Vec<ProofRun>> {
        if scripts.is_empty() {
            return Ok(Vec::new());
        }
        let header = &history.header;
        let revision = history.revision().filter(|_| Self::fits(header));
        let revision = revision.ok_or_else(|| {
            Error::refused(Code::Revision, "this debate pins no code in format 3")
        })?;
        let base = base_of(&revision);
        let codes: Vec<&Revision> = [&revision].into_iter().chain(&base).collect();
        let jobs: Vec<(&Revision, &str)> = codes
            .iter()
            .flat_map(|code| scripts.iter().map(|script| (*code, *script)))
            .collect();
        let outcomes = self.outcomes(header, &jobs, true, notices)?;
        let machine = self.machine(header)?;
        let run = |(place, (result, output)): (usize, &Outcome)| ProofRun {
            result: *result,
            before: outcomes
                .get(scripts.len() + place)
                .map(|(before, _)| *before),
            output: output.clone(),
            machine: machine.clone(),
        };
        Ok(outcomes[..scripts.len()]
            .iter()
            .enumerate()
            .map(run)
            .collect())
    }

    /// An outcome for each script on its code. Without `recalls`, none is taken from an earlier command.
    pub(super) fn outcomes(
        &self,
        header: &Header,
        jobs: &[(&Revision, &str)],
        recalls: bool,
        notices: &Notices,
    ) -> Result<Vec<Outcome>> {
        let path = self
            .store_dir
            .join("cache")
            .join(format!(".proofs-{}", digest(&[&header.id])));
        let mut code_keys = HashMap::new();
        let mut key_of = |(code, script): &(&Revision, &str)| {
            let code_key = code_keys
                .entry((code.n, code.diff.is_some()))
                .or_insert_with(|| self.key_of(code));
            digest(&[code_key, script])
        };
        let keys: Vec<String> = jobs.iter().map(&mut key_of).collect();
        let remembered = || cache::read::<HashMap<String, Outcome>>(&path).unwrap_or_default();
        let mut known = remembered();
        if !recalls || keys.iter().any(|key| !known.contains_key(key)) {
            // Another process may be running these very ones, and all share the cores.
            let _alone = Lock::acquire(
                &self.store_dir.join("locks/.proofs"),
                Access::Exclusive,
                Duration::MAX,
            )?;
            known = remembered();
            let mut wanted: HashMap<&String, (&Revision, &str)> =
                keys.iter().zip(jobs.iter().copied()).collect();
            wanted.retain(|key, _| !recalls || !known.contains_key(*key));
            let (keys, jobs): (Vec<&String>, Vec<_>) = wanted.into_iter().unzip();
            known.extend(
                keys.into_iter()
                    .cloned()
                    .zip(self.execute(header, &jobs, notices)?),
            );
            cache::write(&path, &known);
        }
        Ok(keys.iter().map(|key| known[key].clone()).collect())
    }

    /// Names the code, and all else that a result depends on.
    fn key_of(&self, code: &Revision) -> String {
        let content = code
            .identity
            .as_ref()
            .map_or("", |identity| &identity.content);
        let sandbox = &self.sandbox;
        let setup = format!(
            "{:?}",
            (sandbox.readable(), &sandbox.tools, sandbox.timeout())
        );
        digest(&[
            code.base.word(),
            content,
            code.diff.unwrap_or_default(),
            &setup,
        ])
    }

    fn execute(
        &self,
        header: &Header,
        jobs: &[(&Revision, &str)],
        notices: &Notices,
    ) -> Result<Vec<Outcome>> {
        let mut clones = self.clones.clone();
        // Not any clone that has the commit: another seat could name one of some other project here, and print its files.
        for key in [projects::work_tree_key(&header.id), header.id.clone()] {
            let found = projects::find(&self.store_dir, &key);
            let top = found
                .as_deref()
                .map(|found| project::root_of(found).unwrap_or(found).to_owned());
            clones.extend(top.filter(|top| !clones.contains(top)));
        }
        let (sandbox, paths) = (self.sandbox.hiding(&clones)?, source::paths(header));
        let name = |code: &Revision| (code.n, code.diff.is_some());
        let mut archives = HashMap::new();
        for (code, _) in jobs {
            if let Entry::Vacant(place) = archives.entry(name(code)) {
                place.insert(tree::archive(&clones, code, &paths)?);
            }
        }
        let scripts: HashSet<&str> = jobs.iter().map(|(_, script)| *script).collect();
        if !scripts.is_empty() {
            notices.tell(format!("running {}", count(scripts.len(), "proof")));
        }
        let (waiting, done) = (Mutex::new(jobs.iter().enumerate()), Mutex::new(Vec::new()));
        let next = || locked(&waiting).next();
        let work = || {
            while let Some((place, (code, script))) = next() {
                let finished = sandbox.run(&archives[&name(code)], script);
                locked(&done).push((
                    place,
                    finished.map(|finished| outcome(&finished, sandbox.timeout)),
                ));
            }
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        thread::scope(|scope| (0..cores.min(jobs.len())).for_each(|_| drop(scope.spawn(work))));
        let mut done = std::mem::take(&mut *locked(&done));
        done.sort_by_key(|(place, _)| *place);
        let failed = |error| Error::refused(Code::Sandbox, format!("the sandbox failed: {error}"));
        done.into_iter()
            .map(|(_, outcome)| outcome.map_err(failed))
            .collect()
    }

    /// It differs from one debate to the next, so that it tells nothing else of this machine.
    fn machine(&self, header: &Header) -> Result<String> {
        let path = self.store_dir.join("machine");
        let secret = files::lasting_secret(&path, 16).at(&path)?;
        Ok(digest(&[&String::from_utf8_lossy(&secret), &header.id])[..12].to_owned())
    }
}

/// The code before a change. `None` if there is no change, or nothing came before it.
pub(super) fn base_of<'a>(revision: &Revision<'a>) -> Option<Revision<'a>> {
    (revision.diff.is_some() && revision.base != Base::Empty).then(|| Revision {
        identity: None,
        diff: None,
        ..revision.clone()
    })
}

fn digest(parts: &[&str]) -> String {
    hex::encode(Sha256::digest(parts.join("\0")))
}

fn outcome(finished: &Finished, timeout: Duration) -> Outcome {
    let result = ProofResult::of_exit(finished.exit.ok());
    // It is redacted before it is cut, since the end of a key does not look like one.
    let text = String::from_utf8_lossy(&finished.output).replace("\r\n", "\n");
    let mut text = printable(&secrets::redact(&text)).trim_end().to_owned();
    match finished.exit {
        Ok(code) if result == ProofResult::Undecided => text += &format!("\n[it exited {code}]"),
        Ok(_) => {}
        Err(limit) => text += &format!("\n[it passed the limit of {}]", in_words(limit, timeout)),
    }
    let start = text.ceil_char_boundary(text.len().saturating_sub(limits::PROOF_OUTPUT_BYTES));
    (result, text[start..].trim_start_matches('\n').to_owned())
}

fn in_words(limit: Limit, timeout: Duration) -> String {
    match limit {
        Limit::Time => count(timeout.as_secs() as usize, "second"),
        Limit::Memory => format!("{} GiB of memory", MEMORY_BYTES >> 30),
        Limit::Disk => format!("{} MiB of disk in {} files", DISK_BYTES >> 20, NEW_FILES),
        Limit::Processes => format!("{PROCESSES} processes and threads"),
        Limit::Output => format!("{} MiB of output", OUTPUT_BYTES >> 20),
    }
}
