//! Mending the store's copy of a debate, and restoring its branch on the remote.

use crate::app::App;
use crate::app::names::slug_of;
use crate::error::Result;
use crate::store::repair::remote::{self, Repaired};

pub struct Repair<'a> {
    pub topic: &'a str,
}

impl Repair<'_> {
    pub fn run(self, app: &App) -> Result<Option<Repaired>> {
        let Self { topic } = self;
        app.require_online()?;
        let slug = slug_of(topic)?;
        let repaired = remote::repair(&app.store, &slug)?;
        app.local(&slug).map(|_| repaired)
    }
}
