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
pub fn set_remote(
    app: &App,
    url: Option<Option<String>>,
    prefix: Option<&str>,
) -> Result<Settings> {
    let old = Settings::read(app.store.dir())?;
    if let Some(Some(url)) = &url
        && (url.trim().is_empty() || url.starts_with('-') || url.contains(char::is_control))
    {
        return Err(Error::usage("that is not a URL or a path")
            .hint("give what you would give to `git clone`"));
    }
    let prefix = prefix.map_or(Ok(old.prefix.clone()), settings::check_prefix)?;
    if let Some(Some(url)) = &url
        && !app.offline
    {
        let store = &app.store;
        store.repo.open()?;
        Remote::on_trial(url, store.repo.git_dir(), store.config.network_timeout).check_hash()?;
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
