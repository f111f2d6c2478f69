//! Keys as they are typed, unechoed, for a program that draws over its own last lines.

use std::time::Duration;

pub use imp::{has_input_within, restore};

/// The terminal is as usual again once this is dropped.
pub struct Keyboard(());

impl Keyboard {
    pub fn take() -> Option<Self> {
        imp::stop_echoing().map(Self)
    }

    /// What is typed within `patience`. `None` once the terminal is gone, or no longer ours.
    pub fn read(&self, patience: Duration) -> Option<Vec<u8>> {
        match has_input_within(patience) {
            true => imp::read(),
            false => Some(Vec::new()),
        }
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        restore();
    }
}

#[cfg(unix)]
mod imp {
    use std::io::{self, Stdin};
    use std::sync::Mutex;
    use std::time::Duration;

    use rustix::event::{PollFd, PollFlags, Timespec};
    use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

    use crate::system::locked;

    static USUAL_MODES: Mutex<Option<Termios>> = Mutex::new(None);

    /// A job in the background would be stopped for touching the terminal.
    fn is_ours(terminal: &Stdin) -> bool {
        !termios::tcgetpgrp(terminal).is_ok_and(|group| group != rustix::process::getpgrp())
    }

    /// Whether a read of standard input would return. Too long a `patience` is for ever.
    pub fn has_input_within(patience: Duration) -> bool {
        let (terminal, patience) = (io::stdin(), Timespec::try_from(patience).ok());
        let polled = &mut [PollFd::new(&terminal, PollFlags::IN)];
        rustix::io::retry_on_intr(|| rustix::event::poll(polled, patience.as_ref())) != Ok(0)
    }

    pub fn stop_echoing() -> Option<()> {
        let terminal = Some(io::stdin()).filter(is_ours)?;
        let mut modes = termios::tcgetattr(&terminal).ok()?;
        *locked(&USUAL_MODES) = Some(modes.clone());
        modes.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
        modes.special_codes[SpecialCodeIndex::VMIN] = 1;
        modes.special_codes[SpecialCodeIndex::VTIME] = 0;
        termios::tcsetattr(&terminal, OptionalActions::Now, &modes).ok()
    }

    pub fn read() -> Option<Vec<u8>> {
        let mut typed = [0; 4096];
        let length = rustix::io::read(Some(io::stdin()).filter(is_ours)?, &mut typed).ok()?;
        (length > 0).then(|| typed[..length].to_vec())
    }

    /// For an exit that drops nothing.
    pub fn restore() {
        let usual = locked(&USUAL_MODES).take();
        if let Some(modes) = usual.filter(|_| is_ours(&io::stdin())) {
            // A terminal that has gone needs no restoring.
            let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &modes);
        }
    }
}

#[cfg(windows)]
mod imp {
    use std::time::Duration;

    /// The console is not read key by key here.
    pub fn stop_echoing() -> Option<()> {
        None
    }

    pub fn read() -> Option<Vec<u8>> {
        None
    }

    /// A read then simply waits.
    pub fn has_input_within(_patience: Duration) -> bool {
        true
    }

    pub fn restore() {}
}
