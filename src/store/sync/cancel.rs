//! What ends a sleep: a change here, a change on the remote, or the caller's change of mind.

use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wake {
    Store,
    /// Time to fetch.
    Remote,
}

/// Ends one wait from another thread. Its copies are all the same switch.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<Mutex<Switch>>);

#[derive(Debug, Default)]
struct Switch {
    is_cancelled: bool,
    sleeper: Option<Sender<Wake>>,
}

impl Cancel {
    pub fn cancel(&self) {
        let mut switch = self.switch();
        switch.is_cancelled = true;
        if let Some(sleeper) = switch.sleeper.take() {
            // The wait may have ended already.
            let _ = sleeper.send(Wake::Store);
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.switch().is_cancelled
    }

    /// The sleeper must look at the switch again after this, and before it sleeps.
    pub fn wakes(&self, sleeper: Sender<Wake>) {
        self.switch().sleeper = Some(sleeper);
    }

    fn switch(&self) -> MutexGuard<'_, Switch> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
