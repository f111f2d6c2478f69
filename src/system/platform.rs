//! All code that differs between platforms.

use std::time::Duration;

pub use imp::*;
pub use linux::*;

/// Linux frees watches in the background. Closing the watcher meanwhile can hold up the exit for over 10 ms.
pub const PAUSE_AFTER_UNWATCHING: Duration =
    Duration::from_micros(if cfg!(target_os = "linux") { 150 } else { 0 });

/// Whether the names that [`super::windows::reserves`] cannot be those of files here.
pub const RESERVES_NAMES: bool = cfg!(windows);

/// Makes what libgit2 has synced reach the disk. On macOS its `fsync` stops at the drive's cache, and the
/// `F_FULLFSYNC` of `sync_all` empties that cache for every file.
pub fn flush_drive(directory: &std::path::Path) -> std::io::Result<()> {
    if cfg!(target_vendor = "apple") {
        sync_directory(directory)?;
    }
    Ok(())
}

/// Windows will not rename over a read-only file, nor always remove one.
pub fn allow_replacing(path: &std::path::Path) {
    if cfg!(windows) {
        // There may be no file yet, and any other failure shows in the step that follows.
        let _ = set_mode(path, 0o600);
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::{self, File};
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::path::PathBuf;
    use std::process::Command;

    use landlock::{
        ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset,
        RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
    };
    use rustix::fs::{Mode, OFlags};

    /// Before this, a confined program could still empty any file.
    const LEAST_ABI: ABI = ABI::V3;
    /// What it adds is held where the kernel has it: signals, and Unix sockets.
    const BEST_ABI: ABI = ABI::V9;

    fn ruleset() -> Result<RulesetCreated, RulesetError> {
        Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_all(LEAST_ABI))?
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(AccessFs::from_all(BEST_ABI))?
            .scope(Scope::from_all(BEST_ABI))?
            .create()
    }

    pub fn why_not_confining() -> Option<&'static str> {
        ruleset()
            .err()
            .map(|_| "it takes Linux 6.2 or later, with Landlock turned on")
    }

    /// Lets the child list any folder, and otherwise use only these paths. Links among them are left out.
    pub fn confine(
        command: &mut Command,
        readable: &[PathBuf],
        writable: &[PathBuf],
    ) -> io::Result<()> {
        let mut rules = ruleset().map_err(io::Error::other)?;
        let mut allow = |path: &PathBuf, mut access: BitFlags<AccessFs>| {
            let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
            // What has gone, or is closed to us too, needs no rule.
            let Ok(file) = rustix::fs::open(path, flags, Mode::empty()).map(File::from) else {
                return Ok(());
            };
            match file.metadata() {
                Ok(found) if found.is_dir() => {}
                Ok(found) if !found.is_symlink() => access &= AccessFs::from_file(BEST_ABI),
                _ => return Ok(()),
            }
            let added = (&mut rules).add_rule(PathBeneath::new(file, access));
            added.map(drop).map_err(io::Error::other)
        };
        allow(&"/".into(), AccessFs::ReadDir.into())?;
        for path in readable {
            allow(path, AccessFs::ReadFile | AccessFs::Execute)?;
        }
        let devices = AccessFs::MakeBlock | AccessFs::MakeChar;
        for path in writable {
            allow(path, AccessFs::from_all(BEST_ABI) & !devices)?;
        }
        let mut rules = Some(rules);
        let restrict = move || match rules.take().map(RulesetCreated::restrict_self) {
            Some(Ok(status)) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
            _ => Err(io::ErrorKind::Unsupported.into()),
        };
        // SAFETY: the rules are made already, so the closure only makes system calls, and allocates nothing.
        unsafe { command.pre_exec(restrict) };
        Ok(())
    }

    /// While the child lives, whatever it starts stays among its [`descendants`], even a daemon.
    pub fn keep_orphans(command: &mut Command) {
        let adopt = || {
            Ok(rustix::process::set_child_subreaper(Some(
                rustix::process::getpid(),
            ))?)
        };
        // SAFETY: the closure makes only system calls that are safe between fork and exec.
        unsafe { command.pre_exec(adopt) };
    }

    /// Those too that have left its process group.
    pub fn descendants(pid: u32) -> Vec<u32> {
        let with_parent = |entry: fs::DirEntry| -> Option<(u32, u32)> {
            let pid = entry.file_name().to_str()?.parse().ok()?;
            let stat = fs::read(entry.path().join("stat")).ok()?;
            // The name before it may hold anything.
            let stat = String::from_utf8_lossy(&stat);
            let parent = stat.rsplit_once(") ")?.1.split(' ').nth(1)?;
            Some((pid, parent.parse().ok()?))
        };
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let mut others: Vec<(u32, u32)> = entries.filter_map(with_parent).collect();
        let (mut found, mut next) = (vec![pid], 0);
        while let Some(&parent) = found.get(next) {
            let children = others.extract_if(.., |(_, of)| *of == parent);
            found.extend(children.map(|(child, _)| child));
            next += 1;
        }
        found.split_off(1)
    }
}

#[cfg(not(target_os = "linux"))]
mod linux {
    use std::io;
    use std::path::PathBuf;
    use std::process::Command;

    pub fn why_not_confining() -> Option<&'static str> {
        Some("only Linux has Landlock")
    }

    pub fn confine(_: &mut Command, _: &[PathBuf], _: &[PathBuf]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn keep_orphans(_: &mut Command) {}

    pub fn descendants(_: u32) -> Vec<u32> {
        Vec::new()
    }
}

#[cfg(unix)]
mod imp {
    use std::fs::{self, File, Metadata, Permissions};
    use std::io::{self, Read};
    use std::os::fd::AsFd;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::Command;
    use std::time::Duration;

    use rustix::event::{PollFd, PollFlags, Timespec};
    use rustix::process::{Pid, Signal};

    pub const NULL_DEVICE: &str = "/dev/null";
    pub const SHARES_SSH_CONNECTIONS: bool = true;
    pub const USUAL_EDITOR: &str = "vi";
    /// How long after a child's exit its pipes are given up. Here no read blocks, so they never are.
    pub const LONGEST_BLOCKED_READ: Duration = Duration::MAX;

    pub trait Pipe: Read + AsFd {}
    impl<T: Read + AsFd> Pipe for T {}

    /// `None` if nothing came within `patience`.
    pub fn read_within(
        pipe: &mut impl Pipe,
        buffer: &mut [u8],
        patience: Duration,
    ) -> io::Result<Option<usize>> {
        let patience = Timespec::try_from(patience).ok();
        let ready =
            rustix::event::poll(&mut [PollFd::new(pipe, PollFlags::IN)], patience.as_ref())?;
        (ready > 0).then(|| pipe.read(buffer)).transpose()
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        fs::set_permissions(path, Permissions::from_mode(mode))
    }

    /// The permission bits, where the platform has them.
    pub fn mode(metadata: &Metadata) -> Option<u32> {
        Some(metadata.mode() & 0o777)
    }

    pub fn link(original: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(original, link)
    }

    pub fn sync_directory(directory: &Path) -> io::Result<()> {
        File::open(directory)?.sync_all()
    }

    /// Gives the child a session of its own: it cannot prompt on the terminal, and can be ended with its children.
    pub fn isolate(command: &mut Command, ends_with_us: bool) {
        let setup = move || {
            rustix::process::setsid()?;
            #[cfg(target_os = "linux")]
            rustix::process::set_parent_process_death_signal(ends_with_us.then_some(Signal::TERM))?;
            #[cfg(not(target_os = "linux"))]
            let _ = ends_with_us;
            Ok(())
        };
        // SAFETY: the closure makes only system calls that are safe between fork and exec.
        unsafe { command.pre_exec(setup) };
    }

    /// Ends a child, and its descendants if it was isolated. Without `force` it may clean up first.
    pub fn terminate(pid: u32, isolated: bool, force: bool) {
        let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) else {
            return;
        };
        let signal = if force { Signal::KILL } else { Signal::TERM };
        // The only failure is that it has already gone.
        let _ = if isolated {
            rustix::process::kill_process_group(pid, signal)
        } else {
            rustix::process::kill_process(pid, signal)
        };
    }

    /// Calls `handler` at Ctrl-C, a termination or a hang-up. Under `nohup`, hang-ups stay ignored.
    pub fn on_interrupt(handler: impl FnMut() + Send + 'static) -> Result<(), ctrlc::Error> {
        // SAFETY: ignoring a signal runs no code of ours.
        let ignore_hang_ups = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
        let were_ignored = ignore_hang_ups() == libc::SIG_IGN;
        ctrlc::set_handler(handler)?;
        if were_ignored {
            ignore_hang_ups();
        }
        Ok(())
    }

    /// Runs a command line from the user's own settings, such as `$PAGER`.
    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("{line} \"$@\"")).arg("sh");
        command
    }
}

#[cfg(windows)]
mod imp {
    use std::fs::{self, Metadata};
    use std::io;
    use std::os::windows::process::CommandExt;
    use std::path::Path;
    use std::process::Command;
    use std::time::Duration;

    pub const NULL_DEVICE: &str = "NUL";
    pub const SHARES_SSH_CONNECTIONS: bool = false;
    pub const USUAL_EDITOR: &str = "notepad";
    pub const LONGEST_BLOCKED_READ: Duration = Duration::from_secs(3);

    pub use std::io::Read as Pipe;

    /// An anonymous pipe cannot be polled here, so this blocks.
    pub fn read_within(
        pipe: &mut impl Pipe,
        buffer: &mut [u8],
        _patience: Duration,
    ) -> io::Result<Option<usize>> {
        pipe.read(buffer).map(Some)
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        fs::set_permissions(path, permissions)
    }

    pub fn mode(_: &Metadata) -> Option<u32> {
        None
    }

    /// Symbolic links need a privilege on Windows.
    pub fn link(original: &Path, link: &Path) -> io::Result<()> {
        fs::hard_link(original, link)
    }

    pub fn sync_directory(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn isolate(command: &mut Command, _ends_with_us: bool) {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
    }

    pub fn terminate(pid: u32, _isolated: bool, _force: bool) {
        let _ = Command::new("taskkill")
            .args(["/T", "/F", "/PID", &pid.to_string()])
            .output();
    }

    pub fn on_interrupt(handler: impl FnMut() + Send + 'static) -> Result<(), ctrlc::Error> {
        ctrlc::set_handler(handler)
    }

    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("cmd");
        command.arg("/C").raw_arg(line);
        command
    }
}
