//! What a script may use. Its time is the user's to set.

pub const MEMORY_BYTES: u64 = 2 << 30;
/// Beside the files that it is given.
pub const DISK_BYTES: u64 = 512 << 20;
pub const NEW_FILES: u64 = 100_000;
/// Threads count too.
pub const PROCESSES: u64 = 512;
pub const OUTPUT_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Time,
    Memory,
    Disk,
    Processes,
    Output,
}
