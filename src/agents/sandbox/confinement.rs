//! What a confined program may write, and what is hidden from it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::permissions::Permissions;
use crate::agents::backends::error::AgentError;
use crate::app::proofs::sandbox::PrivatePaths;
use crate::error::{Error, Result};
use crate::identity::Keyring;
use crate::system::platform;
use crate::system::sandbox::{Sandbox, resolved};

/// A folder with a program's sessions, and perhaps its login.
#[derive(Debug, Clone)]
pub struct StateFolder {
    program: &'static str,
    folder: PathBuf,
}

/// Where the known programs keep their state. `variable` reads the environment.
pub fn states(home: &Path, variable: impl Fn(&str) -> Option<PathBuf>) -> Vec<StateFolder> {
    let base = |name, usual| {
        let given = variable(name).filter(|path| path.is_absolute());
        given.unwrap_or_else(|| home.join(usual))
    };
    let opencode = |name, usual| ("opencode", base(name, usual).join("opencode"));
    let states = [
        ("claude", base("CLAUDE_CONFIG_DIR", ".claude")),
        ("codex", base("CODEX_HOME", ".codex")),
        ("gemini", base("GEMINI_CLI_HOME", "").join(".gemini")),
        opencode("XDG_DATA_HOME", ".local/share"),
        opencode("XDG_STATE_HOME", ".local/state"),
        opencode("XDG_CACHE_HOME", ".cache"),
        opencode("XDG_CONFIG_HOME", ".config"),
    ];
    states
        .map(|(program, folder)| StateFolder { program, folder })
        .to_vec()
}

/// The places on this machine that confinement is about.
#[derive(Debug, Clone)]
pub struct SandboxPaths {
    pub home: PathBuf,
    /// Has the signing keys.
    pub config_dir: PathBuf,
    /// They have the sealed openings, and the replies that are not signed yet.
    pub stores: Vec<PathBuf>,
    /// Has each seat's private folders.
    pub private_root: PathBuf,
    pub states: Vec<StateFolder>,
}

impl SandboxPaths {
    /// Found again for each call, since a key may be adopted while a seat is kept.
    fn secrets(&self) -> Vec<PathBuf> {
        let mut secrets = vec![
            self.config_dir.clone(),
            self.private_root.clone(),
            self.home.join(".ssh"),
        ];
        secrets.extend(self.stores.iter().cloned());
        for key in Keyring::new(&self.config_dir, false).files() {
            let key = resolved(&key);
            if key.extension().is_some_and(|ending| ending == "pub") {
                secrets.push(key.with_extension(""));
            }
            secrets.push(key);
        }
        secrets
    }

    pub fn private_to_proofs(self) -> PrivatePaths {
        let mut secrets = self.secrets();
        secrets.extend(self.states.into_iter().map(|state| state.folder));
        PrivatePaths {
            home: self.home,
            secrets,
        }
    }

    /// An adapter such as `codex-acp` has the state of the program in its name.
    fn own_folders(&self, program: &str) -> impl Iterator<Item = PathBuf> {
        let name = program.rsplit('/').next().unwrap_or(program);
        let is_own = |state: &&StateFolder| {
            name.split(['-', '_', '.'])
                .any(|word| word == state.program)
        };
        let own = self.states.iter().filter(is_own);
        own.map(|state| state.folder.clone())
    }

    /// Where `program` keeps its state. A folder is open whole, so none may hold what it is kept from.
    pub fn writable(&self, program: &str, permissions: &Permissions) -> Result<Vec<PathBuf>> {
        let named = permissions.state_dirs.iter().cloned();
        let folders = self.own_folders(program).chain(named);
        let folders: Vec<PathBuf> = folders.map(|folder| resolved(&folder)).collect();
        let secrets: Vec<PathBuf> = self.secrets().iter().map(|path| resolved(path)).collect();
        for folder in &folders {
            let mut kept = secrets.iter().chain(&permissions.dir);
            let held = kept.find(|kept| kept.starts_with(folder));
            let around = || secrets.iter().find(|secret| folder.starts_with(secret));
            if let Some(kept) = held.or_else(around) {
                return Err(Error::usage(format!(
                    "{program} cannot be confined: its state is in {}, which would let it write to {}",
                    folder.display(),
                    kept.display()
                ))
                .hint("keep its state apart from the project, the keys and the store"));
            }
        }
        Ok(folders)
    }

    /// For one call of `program`, which starts in `start`.
    pub fn cell(
        &self,
        program: &str,
        permissions: &Permissions,
        start: &Path,
    ) -> Result<Cell, AgentError> {
        let mut writable = self
            .writable(program, permissions)
            .map_err(|error| AgentError::other(error.message))?;
        // It could not make them itself.
        for folder in writable.iter().chain([&self.private_root]) {
            if !folder.exists() {
                let made = fs::create_dir_all(folder);
                made.and_then(|()| platform::set_mode(folder, 0o700))
                    .map_err(not_confined)?;
            }
        }
        let scratch = TempDir::with_prefix_in("tmp-", &self.private_root).map_err(not_confined)?;
        platform::set_mode(scratch.path(), 0o700).map_err(not_confined)?;
        writable.push(scratch.path().to_owned());
        // Another program's sessions have its sealed opening too.
        let mut hidden = self.secrets();
        hidden.extend(self.states.iter().map(|state| state.folder.clone()));
        let mut readable = permissions.attachments.clone();
        readable.push(start.to_owned());
        let sandbox = Sandbox {
            hidden,
            readable,
            writable,
        };
        Ok(Cell { sandbox, scratch })
    }
}

/// One call's sandbox, and the temporary folder that goes when it does.
pub struct Cell {
    sandbox: Sandbox,
    scratch: TempDir,
}

impl Cell {
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn hold(&self, command: &mut Command) -> Result<(), AgentError> {
        command.env("TMPDIR", self.scratch());
        // An ssh-agent would sign with a key that cannot be read.
        command.env_remove("SSH_AUTH_SOCK");
        self.sandbox.hold(command).map_err(not_confined)
    }
}

fn not_confined(error: io::Error) -> AgentError {
    let cause = format!("it could not be confined, so it was not started: {error}");
    AgentError::other(cause)
}

/// Whether a program's message tells of the kernel's refusal.
pub fn tells_of_denial(message: &str) -> bool {
    let message = message.to_lowercase();
    ["permission denied", "permissiondenied", "eacces"]
        .iter()
        .any(|words| message.contains(words))
}

/// A confined program's fault, with the way out if its confinement may be the cause.
pub fn explained(fault: AgentError) -> AgentError {
    if fault.remedy.is_none() && tells_of_denial(&fault.cause) {
        return fault.with_remedy(
            "it is confined; if it needs a folder for its own state, name that with `--state-dir DIR`",
        );
    }
    fault
}
