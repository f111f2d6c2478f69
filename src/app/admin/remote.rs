//! Setting the store's remote.

use std::fs;
use std::path::Path;

use crate::app::App;
use crate::error::{AtPath, Error, Result};
use crate::store::settings::{self, Settings};
use crate::store::sync::remote::Remote;
use crate::store::sync::url::{self, Address};
use crate::system::files;

/// `Some(None)` removes the remote. Nothing is published by this.
pub struct SetRemote<'a> {
    pub url: Option<Option<String>>,
    pub prefix: Option<&'a str>,
}

impl SetRemote<'_> {
    pub fn run(self, app: &App) -> Result<Settings> {
        let Self { url, prefix } = self;
        let old = Settings::read(app.store.dir())?;
        if url.iter().flatten().any(|url| {
            url.trim().is_empty() || url.starts_with('-') || url.contains(char::is_control)
        }) {
            return Err(Error::usage("that is not a URL or a path")
                .hint("give what you would give to `git clone`"));
        }
        let prefix = prefix.map_or(Ok(old.prefix.clone()), settings::check_prefix)?;
        if let Some(Some(url)) = &url {
            check_hash(app, url)?;
        }
        let new = Settings {
            remote: url.unwrap_or(old.remote.clone()),
            prefix,
        };
        if new != old {
            fs::create_dir_all(app.store.dir()).at(app.store.dir())?;
            app.store.sharing.forget_remote(&app.store.undelivered()?)?;
            new.write(app.store.dir())?;
        }
        Ok(new)
    }
}

fn check_hash(app: &App, url: &str) -> Result<()> {
    if app.offline {
        return Ok(());
    }
    let store = &app.store;
    store.repo.open()?;
    Remote::on_trial(url, store.repo.git_dir(), store.config.network_timeout).check_hash()
}

/// A path must mean the same from every directory.
pub fn absolute(url: &str, base: &Path) -> String {
    match url::parse(url) {
        Address::Local(path) if path.is_relative() && !url.contains("://") => {
            let joined = base.join(path);
            files::canonical(&joined)
                .unwrap_or(joined)
                .display()
                .to_string()
        }
        _ => url.to_owned(),
    }
}
