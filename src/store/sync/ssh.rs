//! A waiter's SSH session: one shared connection, and a wake-up from the host where it has `debate`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::Sender;
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

use super::cancel::Wake;
use super::remote::Remote;
use super::url::Address;
use crate::protocol::Slug;
use crate::store::Store;
use crate::system::{platform, process};

/// The hidden subcommand that a host runs for a waiter, and the line that it prints on each change.
pub const SUBCOMMAND: &str = "watch-refs";
pub const SIGNAL: &str = "debate: changed";
/// Outlasts the gap between two fetches, and the post that follows a wait.
const KEEP_OPEN_SECONDS: u32 = 15;

pub struct SshSession<'a> {
    remote: &'a Remote,
    /// The user's SSH command, with our defaults behind their own settings.
    command: String,
    target: Vec<String>,
    directory: TempDir,
    listener: Option<Child>,
}

impl<'a> SshSession<'a> {
    /// `None` unless the remote is reached by OpenSSH.
    pub fn start(
        store: &Store,
        remote: &'a Remote,
        address: &Address,
        slug: Option<&Slug>,
        wakes: &Sender<Wake>,
    ) -> Option<Self> {
        let Address::Ssh {
            destination,
            port,
            path,
        } = address
        else {
            return None;
        };
        if !platform::SHARES_SSH_CONNECTIONS || destination.starts_with('-') {
            return None;
        }
        let line = store
            .config
            .ssh_command
            .clone()
            .or_else(|| remote.config("core.sshCommand"));
        let directory = tempfile::Builder::new().prefix("debate-").tempdir().ok()?;
        let command = with_shared_connection(line.as_deref().unwrap_or("ssh"), directory.path())?;
        let port = port.iter().flat_map(|port| ["-p", port]);
        let target = port.chain([*destination]).map(str::to_owned).collect();
        remote.ssh_command.replace(Some(command.clone()));
        let mut session = Self {
            remote,
            command,
            target,
            directory,
            listener: None,
        };
        session.listener = session.listen(path, slug, wakes.clone());
        Some(session)
    }

    /// A host that allows only git refuses the command, and then the waiter simply polls.
    fn listen(&self, path: &str, slug: Option<&Slug>, wakes: Sender<Wake>) -> Option<Child> {
        let path = path.strip_prefix("~/").unwrap_or(path);
        let mut words = vec!["debate", SUBCOMMAND, "--", path];
        words.extend(slug.map(Slug::as_str));
        let mut ssh = platform::shell(&format!("exec {}", self.command));
        ssh.args(["-T", "-o", "BatchMode=yes"])
            .args(&self.target)
            .arg(shlex::try_join(words).ok()?);
        platform::isolate(
            ssh.stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null()),
            true,
        );
        let mut child = ssh.spawn().ok()?;
        let lines = BufReader::new(std::io::Read::take(child.stdout.take()?, 1 << 20)).lines();
        thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .filter(|line| line == SIGNAL)
                .try_for_each(|_| wakes.send(Wake::Remote))
        });
        Some(child)
    }
}

impl Drop for SshSession<'_> {
    fn drop(&mut self) {
        self.remote.ssh_command.replace(None);
        if let Some(mut listener) = self.listener.take() {
            let _ = listener.kill();
            let _ = listener.wait();
        }
        // Only a connection of our own making is closed; if this fails, it times out by itself.
        let socket = self.directory.path().join("socket");
        if socket.exists() {
            let mut ssh = platform::shell(&self.command);
            let _ = process::run(
                ssh.arg("-S")
                    .arg(socket)
                    .args(["-O", "exit"])
                    .args(&self.target),
                Duration::from_secs(1),
            );
        }
    }
}

/// SSH takes the first value that it finds, so defaults placed after the user's files never override them.
fn with_shared_connection(line: &str, directory: &Path) -> Option<String> {
    if line.contains(['$', '`', '~', ';', '|', '&', '<', '>']) {
        return None;
    }
    let mut words = shlex::split(line)?;
    let socket = directory.join("socket");
    // Socket paths are limited to about a hundred bytes.
    if Path::new(words.first()?).file_name()? != "ssh" || socket.as_os_str().len() > 80 {
        return None;
    }
    let own_files = match words.iter().position(|word| word.starts_with("-F")) {
        None => vec!["~/.ssh/config".to_owned(), "/etc/ssh/ssh_config".to_owned()],
        Some(at) => {
            let attached = words.remove(at)[2..].to_owned();
            let file = if attached.is_empty() && at < words.len() {
                words.remove(at)
            } else {
                attached
            };
            vec![std::path::absolute(file).ok()?.display().to_string()]
        }
    };
    let includes: String = own_files
        .iter()
        .map(|file| format!("Include \"{file}\"\n"))
        .collect();
    let defaults = format!(
        "Host *\nControlMaster auto\nControlPath \"{}\"\nControlPersist {KEEP_OPEN_SECONDS}\nServerAliveInterval 10\n",
        socket.display()
    );
    let config = directory.join("config");
    fs::write(&config, includes + &defaults).ok()?;
    words.extend(["-F".to_owned(), config.display().to_string()]);
    shlex::try_join(words.iter().map(String::as_str)).ok()
}
