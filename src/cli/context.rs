//! What every command is given.

use super::environment;
use super::ui::{self, Ui};
use crate::app::App;
use crate::app::unsent::keeping;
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

    pub fn app(&self) -> Result<App> {
        App::new(config()?, self.offline)
    }

    /// For a command that has read a text, which is kept if the store cannot be opened.
    pub fn app_for(&self, text: Option<&str>) -> Result<App> {
        keeping(&config()?, text, || self.app())
    }
}
