//! Keeps the store packed as it grows, in a process of its own so that no turn waits for it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::Store;
use super::repo::git::Git;
use super::repo::loose;
use crate::error::Result;
use crate::protocol::CommitId;
use crate::system::files::{self, Access};
use crate::system::platform;

/// The hidden subcommand that runs [`pack`].
pub const SUBCOMMAND: &str = "pack";
/// Loose objects spread evenly over 256 directories, so this many in one means about 3,000 in all.
const CROWDED_DIRECTORY: usize = 12;
const CROWDED_PACKS: usize = 50;

/// Looks on one commit in sixteen.
pub(super) fn pack_now_and_then(store: &Store, commit: &CommitId) {
    if commit.starts_with('0') {
        pack_if_crowded(store);
    }
}

pub(super) fn pack_if_crowded(store: &Store) {
    let count = |directory: &str| {
        files::names_in(&store.repo.git_dir().join("objects").join(directory))
            .map_or(0, |names| names.len())
    };
    if count("17") + count("c4") >= 2 * CROWDED_DIRECTORY || count("pack") >= 3 * CROWDED_PACKS {
        // Packing only saves space and time, and the next crowded look tries again.
        let _ = start_packer(store.dir());
    }
}

/// Returns false if another process is packing already.
pub fn pack(store: &Store) -> Result<bool> {
    let Some(_packing) = store
        .locks
        .named("pack", Access::Exclusive, Duration::ZERO)?
    else {
        return Ok(false);
    };
    store.repo.open()?;
    loose::set_aside_corrupt_objects(&store.repo)?;
    let git = |args: &[&str]| Git::of_store(&store.repo.git_dir()).run_past_broken_refs(args);
    // Writers and fetches clear ref locks that they take for dead, so they must be out while refs are packed.
    let patience = Duration::from_secs(10);
    if let Some(_fetches) = store.locks.named("fetch", Access::Exclusive, patience)?
        && let Some(_writers) = store.locks.named("refs", Access::Exclusive, patience)?
    {
        store.repo.clear_ref_lock("packed-refs")?;
        files::remove(&store.repo.git_dir().join("packed-refs.new"))?;
        git(&["pack-refs", "--all"])?;
    }
    let repack = [
        "repack",
        "-d",
        "-q",
        "-n",
        "--depth=10",
        "--threads=1",
        "--no-write-bitmap-index",
    ];
    // The first pass goes by history, so it knows which blobs are versions of one page. The second keeps packs few.
    git(&repack)?;
    git(&[&repack[..], &["--geometric=2"]].concat())?;
    Ok(true)
}

fn start_packer(store_dir: &Path) -> std::io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(SUBCOMMAND).env("AGENT_DEBATE_DIR", store_dir);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    platform::isolate(&mut command, false);
    let mut child = command.spawn()?;
    std::thread::spawn(move || child.wait());
    Ok(())
}
