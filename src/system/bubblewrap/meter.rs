//! Measures a running sandbox from outside.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use super::kernel;
use super::limits::{Limit, MEMORY_BYTES, PROCESSES};

pub struct Meter {
    /// The sandbox's own `/proc`, which lists only its processes.
    processes: PathBuf,
    /// All that it can write to. They are held open, so that they can be measured after it has ended.
    disks: [File; 2],
    most_files: u64,
}

impl Meter {
    /// `first` is the sandbox's first process, by its id outside.
    pub fn of(first: u32, most_files: u64) -> io::Result<Self> {
        let root = PathBuf::from(format!("/proc/{first}/root"));
        Ok(Self {
            disks: [
                File::open(root.join("tmp"))?,
                File::open(root.join("dev/shm"))?,
            ],
            processes: root.join("proc"),
            most_files,
        })
    }

    pub fn is_disk_full(&self) -> bool {
        let mut usages = self.disks.iter().filter_map(kernel::disk_usage);
        usages.any(|usage| usage.is_full || usage.files > self.most_files)
    }

    pub fn passed(&self) -> Option<Limit> {
        let entries = fs::read_dir(&self.processes)
            .into_iter()
            .flatten()
            .flatten();
        let is_a_process = |entry: &fs::DirEntry| {
            entry
                .file_name()
                .as_encoded_bytes()
                .iter()
                .all(u8::is_ascii_digit)
        };
        let (mut threads, mut kibibytes) = (0, 0);
        for process in entries.filter(is_a_process) {
            // A process whose first thread has ended tells its memory only through the others.
            let tasks = fs::read_dir(process.path().join("task"))
                .into_iter()
                .flatten()
                .flatten();
            let tasks: Vec<PathBuf> = tasks.map(|task| task.path().join("status")).collect();
            threads += tasks.len() as u64;
            kibibytes += tasks
                .iter()
                .find_map(|status| kibibytes_in(&fs::read(status).ok()?))
                .unwrap_or(0);
        }
        if threads > PROCESSES {
            Some(Limit::Processes)
        } else if kibibytes * 1024 > MEMORY_BYTES {
            Some(Limit::Memory)
        } else {
            self.is_disk_full().then_some(Limit::Disk)
        }
    }
}

/// The memory that the kernel cannot simply take back, by a `status` file.
fn kibibytes_in(status: &[u8]) -> Option<u64> {
    let status = String::from_utf8_lossy(status);
    let field = |name: &str| {
        let value = status.lines().find_map(|line| line.strip_prefix(name))?;
        value.trim_end_matches("kB").trim().parse::<u64>().ok()
    };
    ["RssAnon:", "RssShmem:", "VmSwap:", "VmPTE:"]
        .into_iter()
        .map(field)
        .sum()
}
