//! What a sandbox needs of Linux beside bubblewrap.

pub use imp::{disk_usage, restrict};

pub struct DiskUsage {
    pub is_full: bool,
    pub files: u64,
}

#[cfg(target_os = "linux")]
mod imp {
    use std::collections::BTreeMap;
    use std::ffi::{CStr, CString};
    use std::fs::File;
    use std::io;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::process::CommandExt;
    use std::path::{Path, PathBuf};
    use std::process::Command;
    use std::ptr::null;

    use rustix::fs::{Mode, OFlags};
    use seccompiler::{
        BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
        SeccompRule,
    };

    use crate::system::bubblewrap::kernel::DiskUsage;

    const NOBODY: u32 = 65534;
    /// Every system has it, and no folder that a sandbox may read lies in it.
    const STAGE: &CStr = c"/dev/shm";

    pub fn disk_usage(folder: &File) -> Option<DiskUsage> {
        let disk = rustix::fs::fstatvfs(folder).ok()?;
        Some(DiskUsage {
            is_full: disk.f_bavail == 0,
            files: disk.f_files - disk.f_ffree,
        })
    }

    /// Prepares the command that starts bubblewrap. Returns the paths at which that finds the `readable` folders.
    pub fn restrict(command: &mut Command, readable: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
        // SAFETY: it only makes system calls, and allocates nothing.
        unsafe { command.pre_exec(be_the_first_to_go) };
        let sources =
            match rustix::process::getuid().is_root() || rustix::process::geteuid().is_root() {
                true => leave_root(command, readable)?,
                false => readable.to_vec(),
            };
        let filter = filter().map_err(io::Error::other)?;
        let setup = move || {
            // Bubblewrap would pass on any file or socket that we were started with.
            // SAFETY: it only sets a flag on descriptors.
            done(unsafe {
                libc::syscall(
                    libc::SYS_close_range,
                    3,
                    u32::MAX,
                    libc::CLOSE_RANGE_CLOEXEC,
                )
            } as i32)?;
            seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error())
        };
        // SAFETY: the filter is made already, so the closure only makes system calls, and allocates nothing.
        unsafe { command.pre_exec(setup) };
        Ok(sources)
    }

    /// If the machine runs out of memory. The sandbox cannot write to its `/proc`, so it cannot take this back.
    fn be_the_first_to_go() -> io::Result<()> {
        let score = rustix::fs::open(c"/proc/self/oom_score_adj", OFlags::WRONLY, Mode::empty())?;
        rustix::io::write(&score, b"1000")?;
        Ok(())
    }

    /// No limit on processes binds root, even in a user namespace, so root's sandbox runs as nobody.
    ///
    /// That user may not get to a folder in root's home. So each is first mounted in a place that only the child sees.
    fn leave_root(command: &mut Command, readable: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
        let stage = Path::new(std::ffi::OsStr::from_bytes(STAGE.to_bytes()));
        let staged: Vec<PathBuf> = (0..readable.len())
            .map(|n| stage.join(n.to_string()))
            .collect();
        let in_c = |paths: &[PathBuf]| -> Result<Vec<CString>, _> {
            paths
                .iter()
                .map(|path| CString::new(path.as_os_str().as_bytes()))
                .collect()
        };
        let (sources, targets) = (in_c(readable)?, in_c(&staged)?);
        let mount = |source: &CStr, target: &CStr, flags| {
            // SAFETY: the strings end in NUL, and outlive the call.
            done(unsafe {
                libc::mount(
                    source.as_ptr(),
                    target.as_ptr(),
                    c"tmpfs".as_ptr(),
                    flags,
                    null(),
                )
            })
        };
        // SAFETY, of each call: it takes only numbers, or a string that ends in NUL.
        let setup = move || unsafe {
            if !sources.is_empty() {
                done(libc::unshare(libc::CLONE_NEWNS))?;
                mount(c"none", c"/", libc::MS_REC | libc::MS_SLAVE)?;
                mount(c"none", STAGE, 0)?;
            }
            for (source, target) in sources.iter().zip(&targets) {
                done(libc::mkdir(target.as_ptr(), 0o755))?;
                mount(source, target, libc::MS_REC | libc::MS_BIND)?;
            }
            // Only a pipe's owner can open it again, as `echo >/dev/stderr` does.
            done(libc::fchown(libc::STDOUT_FILENO, NOBODY, NOBODY))?;
            done(libc::setgroups(0, null()))?;
            done(libc::setgid(NOBODY))?;
            done(libc::setuid(NOBODY))
        };
        // SAFETY: the paths are made already, so the closure only makes system calls, and allocates nothing.
        unsafe { command.pre_exec(setup) };
        Ok(staged)
    }

    fn done(returned: i32) -> io::Result<()> {
        match returned {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// Takes away the system calls that no namespace holds. A program is told that the kernel lacks them.
    fn filter() -> Result<BpfProgram, seccompiler::BackendError> {
        let forbidden = [
            // The user's keyrings are inherited.
            libc::SYS_keyctl,
            libc::SYS_add_key,
            libc::SYS_request_key,
            // These hold memory that belongs to no process and no disk, so the meter would miss it.
            libc::SYS_memfd_create,
            libc::SYS_memfd_secret,
            libc::SYS_shmget,
            libc::SYS_msgget,
            libc::SYS_semget,
            // It makes system calls that no filter sees.
            libc::SYS_io_uring_setup,
            // The host's log, and much of the kernel that no proof needs.
            libc::SYS_syslog,
            libc::SYS_bpf,
            libc::SYS_perf_event_open,
            libc::SYS_userfaultfd,
        ];
        let mut rules = BTreeMap::from(forbidden.map(|call| (call, Vec::new())));
        // Other families, such as a virtual machine's line to its host, may reach past a network namespace.
        let families = [
            libc::AF_UNIX,
            libc::AF_INET,
            libc::AF_INET6,
            libc::AF_NETLINK,
        ];
        let is_not = |family: i32| {
            SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family as u64)
        };
        let is_of_another = families.into_iter().map(is_not).collect::<Result<_, _>>()?;
        rules.insert(libc::SYS_socket, vec![SeccompRule::new(is_of_another)?]);
        // Whoever steers the first process could have it outlive us. Sanitizers need to trace the others.
        for (call, argument) in [(libc::SYS_ptrace, 1), (libc::SYS_process_vm_writev, 0)] {
            let is_the_first =
                SeccompCondition::new(argument, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, 1)?;
            rules.insert(call, vec![SeccompRule::new(vec![is_the_first])?]);
        }
        if cfg!(target_arch = "x86_64") {
            // The x32 interface has the same calls under other numbers.
            rules.extend(
                rules
                    .clone()
                    .into_iter()
                    .map(|(call, rule)| (call | 0x4000_0000, rule)),
            );
        }
        let (refusal, machine) = (
            SeccompAction::Errno(libc::ENOSYS as u32),
            std::env::consts::ARCH.try_into()?,
        );
        let rules = rules
            .into_iter()
            .map(|(call, rule)| (call as _, rule))
            .collect();
        SeccompFilter::new(rules, SeccompAction::Allow, refusal, machine)?.try_into()
    }
}

#[cfg(not(target_os = "linux"))]
mod imp {
    use std::fs::File;
    use std::io;
    use std::path::PathBuf;
    use std::process::Command;

    use crate::system::bubblewrap::kernel::DiskUsage;

    pub fn disk_usage(_: &File) -> Option<DiskUsage> {
        None
    }

    pub fn restrict(_: &mut Command, _: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
        Err(io::Error::other("only Linux has bubblewrap"))
    }
}
