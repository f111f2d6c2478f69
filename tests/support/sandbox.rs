//! A machine whose store can only be read, as in an agent's sandbox.

use std::os::unix::process::CommandExt;
use std::path::Path;

use super::{Machine, Ran, Running, World, text};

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
