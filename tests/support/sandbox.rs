//! A machine whose store can only be read, as in an agent's sandbox, and one whose kernel confines nothing.

use std::os::unix::process::CommandExt;
use std::path::Path;

use super::{DEBATE, Machine, Ran, Running, World, text};

const NOBODY: u32 = 65534;

/// The store can be written again once this is dropped.
pub struct Sandbox(Machine);

impl Sandbox {
    pub fn around(world: &World, machine: &Machine) -> Self {
        // Another user may not be able to reach the build directory.
        let program = world.path("debate");
        machine
            .tool("cp", &[text(&machine.program), text(&program)])
            .exits(0);
        let sandbox = Self(Machine {
            program,
            ..machine.clone()
        });
        sandbox.set_modes("a+rwX", &world.path("")).exits(0);
        sandbox.set_modes("a-w", &machine.store()).exits(0);
        sandbox
    }

    pub fn start(&self, args: &[&str]) -> Running {
        let mut command = self.0.command(&self.0.program, args);
        // SAFETY: it only reads our own id. File modes do not bind root.
        if unsafe { libc::geteuid() } == 0 {
            command.uid(NOBODY).gid(NOBODY);
        }
        Running::start(&mut command, b"")
    }

    fn set_modes(&self, modes: &str, path: &Path) -> Ran {
        self.0
            .with_real_path()
            .tool("chmod", &["-R", modes, text(path)])
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.set_modes("u+w", &self.0.store());
    }
}

/// Runs `debate` where the system call answers as it does on a kernel without Landlock.
pub fn without_landlock(machine: &Machine, args: &[&str]) -> Running {
    let step = |code: u32, k: u32, jf: u8| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let mut filter = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(
            libc::BPF_JMP | libc::BPF_JEQ,
            libc::SYS_landlock_create_ruleset as u32,
            1,
        ),
        step(
            libc::BPF_RET,
            libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32,
            0,
        ),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let mut command = machine.command(DEBATE, args);
    // SAFETY: the closure makes only system calls, with a filter that outlives them.
    unsafe {
        command.pre_exec(move || {
            let program = libc::sock_fprog {
                len: 4,
                filter: filter.as_mut_ptr(),
            };
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            match libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            }
        })
    };
    Running::start(&mut command, b"")
}
