//! The operating system: files, locks, child processes and HTTP.
//!
//! All code that differs between platforms is in `platform`, `keyboard` and `bubblewrap::kernel`. A child process is
//! started through `process`, so that it cannot deadlock, hang for ever, or outlive us.

pub mod bubblewrap;
pub mod files;
pub mod git;
pub mod http;
pub mod keyboard;
pub mod platform;
pub mod process;
pub mod sandbox;
pub mod windows;

use std::sync::{Mutex, MutexGuard, PoisonError};

use chrono::{SecondsFormat, Utc};

/// A panic in another thread does not close the mutex to this one.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `bytes` random bytes from the operating system, in hex.
pub fn random_hex(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    fill_random(&mut random);
    hex::encode(random)
}

pub fn fill_random(buffer: &mut [u8]) {
    getrandom::fill(buffer).expect("the operating system gives random bytes");
}

/// The time as a marker holds it.
pub fn timestamp() -> String {
    Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true)
}
