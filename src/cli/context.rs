//! What every command is given.

use super::environment;
use super::ui::{self, Ui};
use crate::app::App;
use crate::app::admin::setup;
use crate::app::debate::destination;
use crate::app::drafts::keeping;
use crate::config::Config;
use crate::error::{Notices, Result};

pub struct Context<'a> {
    pub ui: &'a Ui,
    pub offline: bool,
    /// All the commands, for those that describe them.
    pub definition: fn() -> clap::Command,
}

pub fn config() -> Result<Config> {
    environment::config(Notices::heard_by(ui::notice))
}

impl Context<'_> {
    pub fn config(&self) -> Result<Config> {
        config()
    }

    /// For a command that uses the store, which a project with settings gets on first use.
    pub fn store_config(&self) -> Result<Config> {
        let before = config()?;
        if !environment::names_a_store() && setup::on_first_use(&before, self.offline)? {
            return config();
        }
        Ok(before)
    }

    pub fn app(&self) -> Result<App> {
        let app = App::new(self.store_config()?, self.offline)?;
        if let Some(paused) = destination::why_paused(&app) {
            ui::notice(&paused);
        }
        Ok(app)
    }

    /// For a command that has read a text, which is kept if the store cannot be opened.
    pub fn app_for(&self, text: Option<&str>) -> Result<App> {
        keeping(&config()?, text, || self.app())
    }
}
