//! What a process used, with the children that it waited for.

use std::process::Child;

pub struct Usage {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub user_seconds: f64,
    pub system_seconds: f64,
    pub peak_megabytes: f64,
}

impl Usage {
    /// Waits for `child` to end.
    pub fn of(child: Child) -> Self {
        let pid = child.id() as i32;
        // SAFETY: wait4 fills in plain data about our own child.
        let (status, usage) = unsafe {
            let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
            assert_eq!(libc::wait4(pid, &mut status, 0, &mut usage), pid);
            (status, usage)
        };
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        Self {
            code: libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status)),
            user_seconds: seconds(usage.ru_utime),
            system_seconds: seconds(usage.ru_stime),
            peak_megabytes: usage.ru_maxrss as f64
                / if cfg!(target_os = "macos") { 1e6 } else { 1e3 },
        }
    }
}
