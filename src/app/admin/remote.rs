//! Setting the store's remote.

use std::fs;
use std::path::Path;

use crate::app::App;
use crate::error::{AtPath, Error, Result};
use crate::store::Store;
use crate::store::settings::{self, Settings};
use crate::store::sync::remote::Remote;
use crate::store::sync::url::{self, Address};
use crate::system::files;

/// `Some(None)` removes the remote. Nothing is published by this.
///
/// `team_remote` is the project's own choice, which the user has been shown, and has taken or overruled with `url`.
pub fn set_remote(
    app: &App,
    url: Option<Option<String>>,
    prefix: Option<&str>,
    team_remote: Option<String>,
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
        awaited_remote: old.awaited_remote.clone().filter(|_| url.is_none()),
        remote: url.unwrap_or(old.remote.clone()),
        prefix,
        team_remote: team_remote.or(old.team_remote.clone()),
    };
    if new != old {
        fs::create_dir_all(app.store.dir()).at(app.store.dir())?;
        if (&new.remote, &new.prefix) != (&old.remote, &old.prefix) {
            // A store that waits for the team's remote to be shown hides its old one, and what it owed that.
            let store = Store::open_without_team(app.store.config.clone())?;
            store.sharing.forget_remote(&store.undelivered()?)?;
        }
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
