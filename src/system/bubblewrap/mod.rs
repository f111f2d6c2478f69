//! Runs a stranger's script under bubblewrap, on files that exist only in the sandbox's memory.
//!
//! [`Bubblewrap::run`] starts an empty sandbox, and sends it the files as an archive, so no name or link among them
//! can touch the host. `kernel` has what bubblewrap cannot do: it gives up root and forbids some system calls. `meter`
//! measures the sandbox from outside, since no limit that an ordinary user can set covers several processes together.

mod kernel;
pub mod limits;
mod meter;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use self::limits::{DISK_BYTES, Limit, MEMORY_BYTES, NEW_FILES, OUTPUT_BYTES, PROCESSES};
use self::meter::Meter;
use super::platform;
use super::process::Child;

/// Where the archive's folder `code` is, and the script starts.
pub const CODE: &str = "/tmp/code";
const SYSTEM: [&str; 10] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/ld.so.conf",
];
/// Among those, the places for settings, sockets and people's own projects.
const NOT_PROGRAMS: [&str; 4] = [
    "/usr/src",
    "/usr/local/src",
    "/usr/local/etc",
    "/usr/local/var",
];
/// No namespace hides these: the names of the user's keys, and whatever the machine was started with.
const OF_THE_HOST: [&str; 3] = ["/proc/keys", "/proc/cmdline", "/proc/bootconfig"];
const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
/// In the place of the host's, which name its users and its network.
const ETC: [(&str, &str); 3] = [
    ("passwd", "proof:x:1000:1000::/tmp:/bin/sh\n"),
    ("group", "proof:x:1000:\n"),
    ("hosts", "127.0.0.1 localhost proof\n::1 localhost\n"),
];
const LONGEST_SETUP: Duration = Duration::from_secs(120);
const BETWEEN_MEASURES: Duration = Duration::from_millis(20);

#[derive(Debug, Clone)]
pub struct Bubblewrap {
    pub program: PathBuf,
    /// Beside the system's programs and libraries. Each is absolute, with no link in it.
    pub readable: Vec<PathBuf>,
    /// Shown as empty where they lie among the system's folders.
    pub hidden: Vec<PathBuf>,
    pub timeout: Duration,
}

pub struct Finished {
    /// The script's exit code, or the limit that it passed.
    pub exit: Result<i32, Limit>,
    /// Its standard output and error, in one.
    pub output: Vec<u8>,
}

/// The files that a script starts with.
pub struct Archive {
    tar: tar::Builder<Vec<u8>>,
    entries: u64,
}

impl Default for Archive {
    fn default() -> Self {
        Self {
            tar: tar::Builder::new(Vec::new()),
            entries: 0,
        }
    }
}

impl Archive {
    /// Adds a file of the code, with its mode as git gives it.
    pub fn add(&mut self, path: &str, mode: u32, content: &[u8]) -> io::Result<()> {
        self.put(&format!("code/{path}"), mode, content)
    }

    fn put(&mut self, path: &str, mode: u32, content: &[u8]) -> io::Result<()> {
        const LINK: u32 = 0o120000;
        let mut header = tar::Header::new_gnu();
        header.set_mode(mode & 0o777);
        // The same on every machine, and late enough for a zip file.
        header.set_mtime(1_600_000_000);
        self.entries += 1;
        if mode == LINK {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_size(0);
            return self
                .tar
                .append_link(&mut header, path, &*String::from_utf8_lossy(content));
        }
        header.set_size(content.len() as u64);
        self.tar.append_data(&mut header, path, content)
    }

    /// A file takes whole pages.
    fn room(&self) -> u64 {
        self.tar.get_ref().len() as u64 + self.entries * 4096
    }
}

impl Bubblewrap {
    /// Where a script finds programs: first in the folders that it may read.
    pub fn path(&self) -> Vec<PathBuf> {
        let programs = |folder: &PathBuf| match folder.ends_with("bin") {
            true => Some(folder.clone()),
            false => Some(folder.join("bin")).filter(|bin| bin.is_dir()),
        };
        let own = self.readable.iter().filter_map(programs);
        own.chain(SYSTEM_PATH.map(PathBuf::from)).collect()
    }

    /// An error means that the script was not started.
    pub fn run(&self, code: &Archive, script: &str) -> io::Result<Finished> {
        let mut own = Archive::default();
        own.put(".proof/script", 0o755, format!("{script}\n").as_bytes())?;
        for (name, content) in ETC {
            own.put(&format!(".proof/{name}"), 0o644, content.as_bytes())?;
        }
        let (mut child, input) = Child::converse(&mut self.command(code.room())?)?;
        expect_line(&mut child, "ready")?;
        let first = platform::descendants(child.id()).first().copied();
        let first = first.ok_or_else(|| io::Error::other("the sandbox ended at once"))?;
        // The script cannot start before its input ends, so it never runs unmeasured.
        let meter = Meter::of(first, 2 * code.entries + NEW_FILES)?;
        for bytes in [code.tar.get_ref().clone(), own.tar.into_inner()?] {
            // A sandbox that has ended is reported below.
            let _ = input.send(bytes);
        }
        drop(input);
        expect_line(&mut child, "started")?;
        let limit = self.watch(&mut child, &meter);
        if child.output.status.is_none() {
            // The kernel ends every process of a sandbox with its first, and only then does bubblewrap exit.
            platform::terminate(first, false, true);
        }
        let output = child.finish(LONGEST_SETUP);
        let exit = match limit {
            Some(limit) => Err(limit),
            None => Ok(output
                .status
                .and_then(|status| status.code())
                .ok_or_else(|| io::Error::other("bubblewrap was killed"))?),
        };
        Ok(Finished {
            exit,
            output: output.stdout,
        })
    }

    /// Until the script has ended, or passed a limit.
    fn watch(&self, child: &mut Child, meter: &Meter) -> Option<Limit> {
        let (started, mut measured) = (Instant::now(), Instant::now());
        loop {
            child.pump(BETWEEN_MEASURES);
            if child.output.stdout.len() + child.output.stderr.len() > OUTPUT_BYTES {
                return Some(Limit::Output);
            }
            if child.is_done() {
                return meter.is_disk_full().then_some(Limit::Disk);
            }
            if started.elapsed() >= self.timeout {
                return Some(Limit::Time);
            }
            if measured.elapsed() >= BETWEEN_MEASURES {
                if let Some(limit) = meter.passed() {
                    return Some(limit);
                }
                measured = Instant::now();
            }
        }
    }

    /// Each path at which the system's folders would show something private. None lies in another.
    fn private_among_system(&self) -> Vec<PathBuf> {
        let not_programs = NOT_PROGRAMS.map(PathBuf::from);
        let private = self.hidden.iter().chain(&not_programs);
        let private: Vec<PathBuf> = private.flat_map(|path| path.canonicalize()).collect();
        let mut found = Vec::new();
        for place in SYSTEM.map(Path::new) {
            // Where `/lib` is a link to `/usr/lib`, the sandbox has two ways to one folder.
            let Ok(real) = place.canonicalize() else {
                continue;
            };
            let inside = private.iter().flat_map(|path| path.strip_prefix(&real));
            found.extend(inside.map(|inside| place.iter().chain(inside).collect::<PathBuf>()));
        }
        found.sort();
        found.dedup_by(|inner, outer| inner.starts_with(outer));
        found
    }

    fn command(&self, code_bytes: u64) -> io::Result<Command> {
        let mut command = Command::new(&self.program);
        let sources = kernel::restrict(&mut command, &self.readable)?;
        command.env_clear().current_dir("/");
        command.args(["--unshare-all", "--unshare-user", "--disable-userns"]);
        command.args(["--uid", "1000", "--gid", "1000", "--hostname", "proof"]);
        command.args(["--die-with-parent", "--new-session", "--as-pid-1"]);
        for place in SYSTEM.map(PathBuf::from).into_iter().chain(java_policies()) {
            command.arg("--ro-bind-try").args([&place, &place]);
        }
        let mut empty = Vec::new();
        for private in self.private_among_system() {
            if private.is_dir() {
                command.arg("--tmpfs").arg(&private);
                empty.push(private);
            } else {
                command.args(["--ro-bind", "/dev/null"]).arg(private);
            }
        }
        command.args(["--proc", "/proc", "--dev", "/dev"]);
        for file in OF_THE_HOST
            .into_iter()
            .filter(|file| Path::new(file).exists())
        {
            command.args(["--ro-bind", "/dev/null", file]);
        }
        for (folder, bytes) in [
            ("/tmp", code_bytes + DISK_BYTES),
            ("/dev/shm", DISK_BYTES / 8),
        ] {
            command.args(["--size", &bytes.to_string(), "--tmpfs", folder]);
        }
        for (source, folder) in sources.iter().zip(&self.readable) {
            command.arg("--ro-bind").args([source, folder]);
        }
        for (name, _) in ETC {
            command.args([
                "--symlink",
                &format!("/tmp/.proof/{name}"),
                &format!("/etc/{name}"),
            ]);
        }
        // These are in memory too, with no limit on their size.
        for folder in empty.into_iter().chain(["/dev", "/"].map(PathBuf::from)) {
            command.arg("--remount-ro").arg(folder);
        }
        // Through it, a script could write to the first process's memory.
        command.args(["--remount-ro", "/proc"]);
        let path: OsString = std::env::join_paths(self.path()).map_err(io::Error::other)?;
        command.args(["--setenv", "PATH"]).arg(path);
        command.args(["--setenv", "HOME", "/tmp", "--setenv", "LANG", "C.UTF-8"]);
        command.args([
            "--dir",
            CODE,
            "--chdir",
            CODE,
            "--",
            "/bin/sh",
            "-c",
            &starter(),
        ]);
        Ok(command)
    }
}

/// Debian moves this part of each Java to `/etc`, and Java does not start without it.
fn java_policies() -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir("/etc").into_iter().flatten().flatten();
    let javas = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"java-"));
    let policies = javas.map(|java| java.path().join("security"));
    policies.filter(|folder| folder.is_dir())
}

/// The sandbox's first process. Its limits lie beyond the meter's, and hold while that has yet to look.
///
/// They are set in here, since outside they would count all the user's processes. Shells differ on the letter for those.
fn starter() -> String {
    let (processes, kibibytes) = (2 * PROCESSES, 2 * MEMORY_BYTES / 1024);
    format!(
        "set -e
        ulimit -u {processes} 2>/dev/null || ulimit -p {processes}
        ulimit -d {kibibytes}
        ulimit -c 0
        echo ready
        tar -xf - -C /tmp
        echo started
        /tmp/.proof/script </dev/null 2>&1
        exit"
    )
}

/// Takes the line with which the starter says that a step is done.
fn expect_line(child: &mut Child, word: &str) -> io::Result<()> {
    let (line, started) = (format!("{word}\n"), Instant::now());
    while !child.output.stdout.starts_with(line.as_bytes()) {
        if child.is_done() || started.elapsed() > LONGEST_SETUP {
            let said = child.output.stderr_text();
            let why = said
                .lines()
                .next()
                .unwrap_or("the sandbox did not start, and gave no reason");
            return Err(io::Error::other(why));
        }
        child.pump(BETWEEN_MEASURES);
    }
    child.output.stdout.drain(..line.len());
    Ok(())
}
