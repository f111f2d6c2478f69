//! This machine's sandbox for proofs: what it may read, whether it starts, and which tools it has.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::app::admin::doctor::Diagnosis;
use crate::config::Config;
use crate::config::user::UserSettings;
use crate::error::{Code, Error, Result};
use crate::system::bubblewrap::{Archive, Bubblewrap, CODE};
use crate::system::sandbox::resolved;

const USUAL_SECONDS: u64 = 60;
/// Prompts name those of these that a script finds.
const TOOLS: &str = "bash python3 python pytest node deno bun ruby perl php lua go cargo rustc java javac dotnet \
    cc c++ make cmake git sqlite3 jq curl awk";
/// The host's sockets, devices and other programs' files, and the place of the sandbox's own.
const NEVER_READ: [&str; 6] = ["/dev", "/proc", "/sys", "/run", "/etc/ssh", CODE];
const INSTALL: &str = "install bubblewrap 0.8 or later, such as with `apt install bubblewrap`; it needs Linux 5.14, with user namespaces allowed";

/// What no proof may see.
pub struct PrivatePaths {
    pub home: PathBuf,
    /// Keys, stores, and the agent programs' logins.
    pub secrets: Vec<PathBuf>,
}

/// A sandbox that has been seen to start.
#[derive(Debug)]
pub struct ProofSandbox {
    bubblewrap: Bubblewrap,
    pub tools: Vec<String>,
}

impl ProofSandbox {
    pub fn open(config: &Config, private: &PrivatePaths) -> Result<Self> {
        let file = config.user_file()?;
        let settings = UserSettings::of(&file)?.prove;
        let secrets: Vec<PathBuf> = private.secrets.iter().map(|path| resolved(path)).collect();
        let own = [&private.home].into_iter().chain(&config.project_dir);
        let hidden: Vec<PathBuf> = own
            .map(|path| resolved(path))
            .chain(secrets.clone())
            .collect();
        let mut readable = Vec::new();
        for listed in &settings.read {
            let folder = checked_folder(listed.get_ref(), &private.home, &hidden, &secrets);
            readable.push(folder.map_err(|why| file.fault(listed.span().start, &why))?);
        }
        let refusal = |why: String| {
            Error::refused(
                Code::Sandbox,
                format!("proofs cannot be run here, since {why}"),
            )
            .hint(INSTALL)
        };
        let bubblewrap = Bubblewrap {
            program: which::which("bwrap")
                .map_err(|_| refusal("bubblewrap is not installed".to_owned()))?,
            readable,
            hidden,
            timeout: Duration::from_secs(
                settings
                    .timeout
                    .map_or(USUAL_SECONDS, |seconds| seconds.get().into()),
            ),
        };
        let listing = format!(
            "for tool in {TOOLS}; do command -v $tool >/dev/null && echo $tool; done; exit 0"
        );
        let listed = bubblewrap
            .run(&Archive::default(), &listing)
            .map_err(|error| refusal(format!("the sandbox does not start: {error}")))?;
        let output = String::from_utf8_lossy(&listed.output);
        if listed.exit != Ok(0) {
            return Err(refusal(format!(
                "the sandbox runs no script: {}",
                output.trim()
            )));
        }
        Ok(Self {
            tools: output.lines().map(str::to_owned).collect(),
            bubblewrap,
        })
    }

    pub fn readable(&self) -> &[PathBuf] {
        &self.bubblewrap.readable
    }

    pub fn timeout(&self) -> Duration {
        self.bubblewrap.timeout
    }

    /// For the code from one of these checkouts, which need not be the one that the command runs in.
    pub(super) fn hiding(&self, checkouts: &[PathBuf]) -> Result<Bubblewrap> {
        let mut bubblewrap = self.bubblewrap.clone();
        for checkout in checkouts.iter().map(|checkout| resolved(checkout)) {
            if let Some(folder) = self
                .readable()
                .iter()
                .find(|folder| checkout.starts_with(folder))
            {
                let why = would_show(folder, &checkout);
                return Err(Error::refused(Code::Settings, why)
                    .hint("narrow `read` under `[prove]` in config.toml"));
            }
            if !bubblewrap.hidden.contains(&checkout) {
                bubblewrap.hidden.push(checkout);
            }
        }
        Ok(bubblewrap)
    }
}

fn would_show(folder: &Path, private: &Path) -> String {
    format!(
        "a proof may not read {}, which would show it {}",
        folder.display(),
        private.display()
    )
}

/// A folder inside the home folder or the checkout is fine, such as a virtual environment.
fn checked_folder(
    listed: &Path,
    home: &Path,
    hidden: &[PathBuf],
    secrets: &[PathBuf],
) -> Result<PathBuf, String> {
    let path = listed
        .strip_prefix("~")
        .map_or(listed.to_owned(), |rest| home.join(rest));
    if !path.is_absolute() {
        return Err(format!("{} must start with `/` or `~/`", listed.display()));
    }
    let folder = resolved(&path);
    let never = NEVER_READ.map(PathBuf::from);
    let held = hidden
        .iter()
        .chain(&never)
        .find(|private| private.starts_with(&folder));
    let around = || {
        secrets
            .iter()
            .chain(&never)
            .find(|secret| folder.starts_with(secret))
    };
    if let Some(private) = held.or_else(around) {
        return Err(would_show(&folder, private));
    }
    fs::read_dir(&folder)
        .map_err(|error| format!("{} cannot be read as a folder: {error}", path.display()))?;
    match socket_in(&folder) {
        Some(socket) => Err(would_show(&folder, &socket) + ", a socket or a pipe"),
        None => Ok(folder),
    }
}

/// A mount that is only for reading still lets a program talk through these.
fn socket_in(folder: &Path) -> Option<PathBuf> {
    fs::read_dir(folder)
        .ok()?
        .flatten()
        .find_map(|entry| match entry.file_type().ok()? {
            kind if kind.is_dir() => socket_in(&entry.path()),
            kind => (!kind.is_file() && !kind.is_symlink()).then(|| entry.path()),
        })
}

/// For `doctor`. Only someone who has made proofs their default cannot do without them.
pub fn examine(config: &Config, private: &PrivatePaths) -> Diagnosis {
    match ProofSandbox::open(config, private) {
        Ok(sandbox) if sandbox.tools.is_empty() => Diagnosis::ok("proofs", "the sandbox starts"),
        Ok(sandbox) => Diagnosis::ok(
            "proofs",
            format!("the sandbox starts, and has {}", sandbox.tools.join(", ")),
        ),
        Err(error) if is_the_default(config).unwrap_or(false) => Diagnosis::fail("proofs", error),
        Err(error) => Diagnosis::warn_of("proofs", error),
    }
}

/// Only the user's own file is read.
pub fn is_the_default(config: &Config) -> Result<bool> {
    Ok(UserSettings::of(&config.user_file()?)?.defaults.prove == Some(true))
}
