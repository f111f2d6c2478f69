//! Mending the store's copy of a debate, and restoring its branch on the remote.

use crate::app::App;
use crate::app::names::slug_of;
use crate::error::Result;
use crate::store::repair::remote::{self, Repaired};

/// `None` if there was nothing to repair.
pub fn repair(app: &App, topic: &str) -> Result<Option<Repaired>> {
    app.require_online()?;
    let slug = slug_of(topic)?;
    let repaired = remote::repair(&app.store, &slug)?;
    app.local(&slug).map(|_| repaired)
}
