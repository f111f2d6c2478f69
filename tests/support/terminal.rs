//! A command on a pseudo-terminal, with a person at the keyboard.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Machine, PATIENCE};

pub struct Terminal {
    child: Child,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
    /// How much of the screen earlier expectations have used.
    read: usize,
}

impl Terminal {
    pub fn start(machine: &Machine, args: &[&str]) -> Self {
        let (mut ours, mut theirs, size) = (
            0,
            0,
            libc::winsize {
                ws_row: 24,
                ws_col: 100,
                ws_xpixel: 0,
                ws_ypixel: 0,
            },
        );
        // SAFETY: openpty fills in two descriptors, which nothing else owns.
        let (keyboard, theirs) = unsafe {
            assert_eq!(
                libc::openpty(
                    &mut ours,
                    &mut theirs,
                    std::ptr::null_mut(),
                    std::ptr::null_mut(),
                    (&raw const size).cast_mut()
                ),
                0
            );
            (
                File::from_raw_fd(ours).try_clone().unwrap(),
                File::from_raw_fd(theirs).try_clone().unwrap(),
            )
        };
        let mut command = machine
            .with("TERM", "xterm")
            .command(&machine.program, args);
        let child = command
            .stdin(theirs.try_clone().unwrap())
            .stdout(theirs.try_clone().unwrap())
            .stderr(theirs)
            .spawn()
            .unwrap();
        let screen = Arc::new(Mutex::new(Vec::new()));
        let (mut display, shown) = (keyboard.try_clone().unwrap(), Arc::clone(&screen));
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = display.read(&mut buffer) {
                shown.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Self {
            child,
            keyboard,
            screen,
            read: 0,
        }
    }

    pub fn screen(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned()
    }

    #[track_caller]
    pub fn sees(&mut self, part: &str) -> &mut Self {
        let started = Instant::now();
        loop {
            if let Some(at) = self.screen()[self.read..].find(part) {
                self.read += at + part.len();
                return self;
            }
            assert!(
                started.elapsed() < PATIENCE,
                "{part:?} never appeared:\n{}",
                self.screen()
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn types(&mut self, line: &str) -> &mut Self {
        writeln!(self.keyboard, "{line}").unwrap();
        self
    }

    /// With no Enter.
    pub fn presses(&mut self, keys: &str) -> &mut Self {
        write!(self.keyboard, "{keys}").unwrap();
        self
    }

    /// Whether typed keys are echoed and gathered into lines, as a shell expects.
    pub fn is_as_usual(&self) -> bool {
        let modes = rustix::termios::tcgetattr(&self.keyboard).unwrap();
        let usual = rustix::termios::LocalModes::ECHO | rustix::termios::LocalModes::ICANON;
        modes.local_modes.contains(usual)
    }

    pub fn interrupt(&mut self) -> &mut Self {
        // SAFETY: it signals our own child, which has not been waited for.
        unsafe { libc::kill(self.child.id() as i32, libc::SIGINT) };
        self
    }

    #[track_caller]
    pub fn exits(&mut self, code: i32) -> &mut Self {
        super::eventually("the command ended", || {
            self.child.try_wait().unwrap().is_some()
        });
        assert_eq!(
            self.child.wait().unwrap().code(),
            Some(code),
            "{}",
            self.screen()
        );
        self
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
