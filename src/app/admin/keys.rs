//! This machine's keys.

use std::path::Path;

use super::trust;
use crate::app::signing::request::Move;
use crate::app::signing::sign::{Written, sign};
use crate::app::{App, Freshness, Snapshot};
use crate::config::Config;
use crate::error::{Code, Error, Result};
use crate::identity::{Signer, TrustList};
use crate::protocol::{Kind, PublicKey, SeatName};
use crate::store::repo::git;
use crate::store::settings::Settings;
use crate::store::write;
use crate::system::process;

/// Makes a person's own key the one for `name`. A forge needs the commit's email to be the account's.
pub fn use_key(config: &Config, name: &str, file: &Path, email: Option<&str>) -> Result<Signer> {
    let remote = Settings::read(&config.store_dir).unwrap_or_default().remote;
    let configured = |options: &[&str]| {
        let mut git = git::command();
        // A bare repository that came with a checkout must not name a program.
        git.args(["-c", "safe.bareRepository=explicit"]);
        if let Some(url) = &remote {
            git::name_remote(&mut git, url);
        }
        let output = process::run(git.arg("config").args(options), config.network_timeout).ok()?;
        output.succeeded().then(|| output.stdout_text())
    };
    let email = email
        .map(str::to_owned)
        .or_else(|| configured(&["--get", "user.email"]));
    let program = configured(&["--type=path", "--get", "gpg.ssh.program"]);
    config
        .keyring()
        .adopt(name, file, email.as_deref(), program)
}

/// Moves `name` in this debate to its current key, which is made anew if the debate has that one already.
pub fn rotate(app: &App, topic: &str, name: &SeatName) -> Result<(Written, PublicKey)> {
    let debate = app.open(topic, Freshness::Fetched)?;
    debate.require_member(name)?;
    let (Snapshot::Signed(local), Some(binding)) = (&debate, debate.state().binding(name)) else {
        return Err(Error::refused(
            Code::Key,
            format!("{name} has no key in {} yet", debate.slug()),
        )
        .hint("it will get its current key when it first signs there"));
    };
    write::signer(&app.store, &local.head, name)?;
    let mut new = app.store.keys.current(name)?.public;
    if new == binding.key {
        new = app.store.keys.renew(name)?.public;
    }
    let config = &app.store.config;
    if TrustList::read_if_there(&config.trust_path())?.lists(name) {
        trust::add(config, &config.trust_path(), name, &new.to_string())?;
    }
    let written = sign(
        app,
        topic,
        &Move::new(Kind::KeyChange, name, new.to_string()),
    )?;
    Ok((written, new))
}
