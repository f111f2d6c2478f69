//! The only place that reads environment variables.

use std::collections::BTreeMap;
use std::env;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use super::parsers;
use crate::agents::sandbox::confinement::{self, SandboxPaths};
use crate::agents::sandbox::credentials::{ApiKey, Credentials, KEY_PREFIX};
use crate::agents::seating::seat::Occupant;
use crate::app::admin::setup;
use crate::config::{Config, DEFAULT_NETWORK_TIMEOUT, project};
use crate::error::{AtPath, Error, Notices, Result};
use crate::forge::{ForgeAccess, ForgeKind};
use crate::system::files;

const HOME_STORE: &str = ".agent-debates";
const USUAL_INTERVAL: Duration = Duration::from_secs(5);
const LEAST_INTERVAL: Duration = Duration::from_millis(50);

static API_KEYS: OnceLock<BTreeMap<String, ApiKey>> = OnceLock::new();

/// Moves the seats' keys out of the environment, so that no child inherits one: no agent, and no hook of git's.
///
/// # Safety
///
/// No other thread may be running.
pub unsafe fn take_api_keys() {
    let mut keys = BTreeMap::new();
    for (name, value) in env::vars_os() {
        // Windows ignores the case of a variable's name.
        let upper = name.to_string_lossy().to_ascii_uppercase();
        if upper.starts_with(KEY_PREFIX) {
            keys.extend(ApiKey::new(&value.to_string_lossy()).map(|key| (upper, key)));
            // SAFETY: the caller has promised that no other thread reads the environment.
            unsafe { env::remove_var(name) };
        }
    }
    API_KEYS.get_or_init(|| keys);
}

/// The keys and the proxy for these seats.
pub fn access(seats: &[Occupant]) -> Result<Credentials> {
    let mut keys = API_KEYS.get().cloned().unwrap_or_default();
    let mut withheld = Vec::new();
    for seat in seats {
        let variables = seat.key_variables();
        for name in &variables {
            if let Some(key) = variable(name).as_deref().and_then(ApiKey::new) {
                keys.insert(name.clone(), key);
            }
        }
        if let Some(name) = &seat.key_env
            && !keys.contains_key(name)
            && !name.starts_with(KEY_PREFIX)
        {
            return Err(Error::usage(format!(
                "{name} is not set, and {}'s agent takes its key from it",
                seat.name
            ))
            .hint("set it, or remove `key-env` from that agent"));
        }
        if seat.agent.is_a_providers_model() {
            withheld.extend(variables);
        }
    }
    let has_server = |seat: &Occupant| seat.agent.backend().program().is_none();
    Ok(Credentials {
        keys,
        withheld,
        ollama_host: variable("OLLAMA_HOST").unwrap_or_default(),
        // A program reads these variables in its own way.
        proxy: if seats.iter().any(has_server) {
            proxy()?
        } else {
            None
        },
    })
}

/// A setting that cannot be read is refused, since the HTTP client would pass over it and connect directly.
fn proxy() -> Result<Option<ureq::Proxy>> {
    let proxy = ureq::Proxy::try_from_env();
    let names = ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY"];
    let mut names = names
        .into_iter()
        .flat_map(|name| [name.to_owned(), name.to_lowercase()]);
    match names.find(|name| variable(name).is_some()) {
        // The value is not repeated, since it may hold a password.
        Some(name) if proxy.is_none() => Err(Error::usage(format!(
            "{name} is not the address of a proxy"
        ))
        .hint("set it to http://HOST:PORT or socks5h://HOST:PORT, or unset it")),
        _ => Ok(proxy),
    }
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

pub fn seconds(name: &str) -> Result<Option<Duration>> {
    let unreadable = |why| {
        Error::usage(format!("{name}: {why}"))
            .hint("set it to a number such as 30 or 0.5, or unset it")
    };
    variable(name)
        .map(|value| parsers::seconds(&value).map_err(unreadable))
        .transpose()
}

/// This very command, to be typed again.
pub fn command_line() -> String {
    let words: Vec<String> = env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let line = shlex::try_join(words.iter().map(String::as_str));
    format!("debate {}", line.unwrap_or_default())
}

pub fn home() -> Result<PathBuf> {
    env::home_dir()
        .filter(|home| home.is_absolute())
        .ok_or_else(|| Error::usage("there is no home directory").hint("set HOME"))
}

pub fn current_dir() -> Result<PathBuf> {
    env::current_dir().reading(".".as_ref())
}

fn base_dir(name: &str, usual: &str) -> Result<PathBuf> {
    let base = path_variable(name)
        .filter(|path| path.is_absolute())
        .map_or_else(|| home().map(|home| home.join(usual)), Ok)?;
    Ok(base.join("debate"))
}

/// `project` is where the agents start, which may have a store of its own.
pub fn sandbox_paths(project: Option<&Path>) -> Result<SandboxPaths> {
    let home = home()?;
    let mut stores = vec![store_dir()?, home.join(HOME_STORE)];
    stores.extend(project.and_then(setup::project_store));
    Ok(SandboxPaths {
        config_dir: base_dir("XDG_CONFIG_HOME", ".config")?,
        stores,
        private_root: cache_dir()?.join("seats"),
        states: confinement::states(&home, path_variable),
        home,
    })
}

pub fn cache_dir() -> Result<PathBuf> {
    base_dir("XDG_CACHE_HOME", ".cache")
}

/// The user has said which store to use, whatever the project says.
pub fn names_a_store() -> bool {
    path_variable("AGENT_DEBATE_DIR").is_some()
}

/// The work tree whose own store this is: the one that we are in, or the one that holds it.
fn store_owner(store_dir: &Path, project_dir: Option<&Path>) -> Option<PathBuf> {
    let store = files::canonical(store_dir).ok()?;
    let owns = |root: &&Path| setup::project_store(root).as_ref() == Some(&store);
    let holder = store.parent().filter(|root| root.join(".git").exists());
    project_dir
        .into_iter()
        .chain(holder)
        .find(owns)
        .map(Path::to_owned)
}

fn store_dir() -> Result<PathBuf> {
    if let Some(path) = path_variable("AGENT_DEBATE_DIR") {
        return std::path::absolute(&path)
            .reading(&path)
            .map(|path| path.components().collect());
    }
    let of_project = env::current_dir()
        .ok()
        .and_then(|directory| setup::project_store(&directory));
    of_project.map_or_else(|| home().map(|home| home.join(HOME_STORE)), Ok)
}

pub fn config(notices: Notices) -> Result<Config> {
    let quoted = |program: String| shlex::try_quote(&program).ok().map(Into::into);
    let (store_dir, here) = (store_dir()?, env::current_dir().ok());
    let project_dir = here.as_deref().and_then(project::root_of);
    Ok(Config {
        store_owner: store_owner(&store_dir, project_dir),
        project_dir: project_dir.map(Path::to_owned),
        working_dir: here.clone().unwrap_or_default(),
        store_dir,
        config_dir: base_dir("XDG_CONFIG_HOME", ".config")?,
        // Standard input may carry a body, so it does not count.
        may_prompt: std::io::stderr().is_terminal(),
        network_timeout: seconds("AGENT_DEBATE_NETWORK_TIMEOUT")?
            .filter(|timeout| !timeout.is_zero())
            .unwrap_or(DEFAULT_NETWORK_TIMEOUT),
        poll_interval: seconds("AGENT_DEBATE_INTERVAL")?
            .unwrap_or(USUAL_INTERVAL)
            .max(LEAST_INTERVAL),
        ssh_command: variable("GIT_SSH_COMMAND").or_else(|| variable("GIT_SSH").and_then(quoted)),
        notices,
    })
}

pub fn forge_access(kind: Option<ForgeKind>) -> Result<ForgeAccess> {
    Ok(ForgeAccess {
        kind,
        own_hosts: [
            (ForgeKind::GitHub, "GH_HOST"),
            (ForgeKind::GitLab, "GITLAB_HOST"),
        ]
        .into_iter()
        .filter_map(|(kind, name)| Some((kind, variable(name)?)))
        .collect(),
        gitea_site: variable("GITEA_URL"),
        gitea_token: variable("GITEA_TOKEN"),
        proxy: proxy()?,
    })
}
