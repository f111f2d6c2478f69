//! Has the kernel hold a child, and all that it starts, to a few paths. Only Linux can, with Landlock.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::platform;

/// All that a program needs of `/dev`. The rest has the disks, and the user's terminals.
const DEVICES: [&str; 5] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
];

/// A child reads whatever is not hidden, and writes nothing but what is listed.
#[derive(Debug, Default)]
pub struct Sandbox {
    pub hidden: Vec<PathBuf>,
    /// Read even inside a hidden folder. What is hidden inside them stays so.
    pub readable: Vec<PathBuf>,
    /// Read and written whole.
    pub writable: Vec<PathBuf>,
}

impl Sandbox {
    /// The command then starts inside the sandbox, or not at all.
    pub fn hold(&self, command: &mut Command) -> io::Result<()> {
        let mut hidden: Vec<PathBuf> = self.hidden.iter().map(|path| resolved(path)).collect();
        hidden.push("/dev".into());
        let mut readable = Vec::new();
        collect_around(Path::new("/"), &hidden, &mut readable);
        for path in self.readable.iter().map(|path| resolved(path)) {
            let mut inside = hidden.clone();
            inside.retain(|hidden| *hidden != path);
            collect_around(&path, &inside, &mut readable);
        }
        let writable = self.writable.iter().map(|path| resolved(path));
        let writable: Vec<PathBuf> = writable.chain(DEVICES.map(PathBuf::from)).collect();
        platform::confine(command, &readable, &writable)
    }
}

/// With its links followed, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (Err(_), Some(parent), Some(name)) => resolved(parent).join(name),
        _ => path.to_owned(),
    }
}

/// Landlock can only allow, so a path is hidden by allowing all that lies beside the way to it.
fn collect_around(path: &Path, hidden: &[PathBuf], found: &mut Vec<PathBuf>) {
    if hidden.iter().any(|hidden| hidden == path) {
        return;
    }
    if !hidden.iter().any(|hidden| hidden.starts_with(path)) {
        found.push(path.to_owned());
        return;
    }
    for entry in path.read_dir().into_iter().flatten().flatten() {
        collect_around(&entry.path(), hidden, found);
    }
}
