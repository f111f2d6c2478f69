//! Editing the list of other people's keys.

use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::error::{Code, Error, Remedy, Result};
use crate::identity::TrustList;
use crate::protocol::PublicKey;
use crate::system::files;

const GIVE_KEY: &str = "give what `debate key show NAME` prints";

pub struct Added {
    pub new: Vec<PublicKey>,
    /// This machine's keys of that name, which were listed with them so that what they signed stays valid.
    pub own: Vec<PublicKey>,
}

/// The user's own list, or the one that the project names.
pub fn list_path(config: &Config, of_project: bool) -> Result<PathBuf> {
    if !of_project {
        return Ok(config.trust_path());
    }
    config.team_trust_path()?.ok_or_else(|| {
        Error::refused(
            Code::TrustList,
            "no project names a trust list for this store",
        )
        .hint(Remedy::NameTeamTrustList)
    })
}

/// Lists every key in `text` for `name`.
pub fn add(config: &Config, list: &Path, name: &str, text: &str) -> Result<Added> {
    if text.contains("PRIVATE KEY") {
        return Err(Error::refused(
            Code::Key,
            "that is a private key, which must stay on its own machine",
        )
        .hint("give its .pub file, or what `debate key show NAME` prints"));
    }
    let lines = text
        .lines()
        .map(str::trim)
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    let parse = |(line, number): (&str, usize)| {
        PublicKey::parse(line).map_err(|why| {
            Error::refused(Code::Key, format!("line {number}: {why}")).hint(GIVE_KEY)
        })
    };
    let mut keys = lines.map(parse).collect::<Result<Vec<_>>>()?;
    if keys.is_empty() {
        return Err(Error::refused(Code::Key, "there is no key in it").hint(GIVE_KEY));
    }
    let _editing = lock_trust(config)?;
    let trust = TrustList::read_if_there(list)?;
    keys.dedup();
    keys.retain(|key| !trust.trusts(name, key));
    let mut own = Vec::new();
    // Only a name's first entry shuts other keys out. After that, one that is missing was left out on purpose.
    if !trust.lists(name) {
        for signer in config.keyring().all(name) {
            if !keys.contains(&signer.public) && !own.contains(&signer.public) {
                own.push(signer.public);
            }
        }
    }
    let mut lines = trust_lines(list)?;
    lines.extend(keys.iter().chain(&own).map(|key| format!("{name} {key}")));
    write_trust(list, &lines).map(|()| Added { new: keys, own })
}

/// Unlists `name`, or just its key with this fingerprint, and returns how many entries that was.
pub fn remove(
    config: &Config,
    list: &Path,
    name: &str,
    fingerprint: Option<&str>,
) -> Result<usize> {
    let _editing = lock_trust(config)?;
    let mut lines = trust_lines(list)?;
    let mut entries = TrustList::read_if_there(list)?.entries;
    entries.retain(|entry| entry.principals.iter().any(|principal| principal == name));
    entries.retain(|entry| {
        fingerprint.is_none()
            || entry.key.as_ref().map(PublicKey::fingerprint).as_deref() == fingerprint
    });
    if entries.is_empty() {
        return Err(Error::refused(
            Code::NotFound,
            format!("the trust list has no such entry for {name}"),
        )
        .hint("`debate trust list` shows it"));
    }
    // From the end, so that dropping a line moves none that is still to come.
    for entry in entries.iter().rev() {
        let mut others = entry.principals.clone();
        others.retain(|principal| principal != name);
        let old = lines.remove(entry.line - 1);
        let split = match old.trim_start().strip_prefix('"') {
            Some(quoted) => quoted.split_once('"'),
            None => old.trim_start().split_once(char::is_whitespace),
        };
        if let Some((_, rest)) = split
            && !others.is_empty()
        {
            let line = format!("{} {}", others.join(","), rest.trim_start());
            lines.insert(entry.line - 1, line);
        }
    }
    write_trust(list, &lines).map(|()| entries.len())
}

fn lock_trust(config: &Config) -> Result<files::Lock> {
    let lock = files::Lock::acquire(
        &config.trust_path().with_extension("lock"),
        files::Access::Exclusive,
        config.network_timeout,
    )?;
    lock.ok_or_else(|| {
        Error::refused(Code::Busy, "another process is editing the trust list").hint("try again")
    })
}

fn trust_lines(path: &Path) -> Result<Vec<String>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let text = TrustList::text_of(path)?;
    Ok(text.lines().map(str::to_owned).collect())
}

fn write_trust(path: &Path, lines: &[String]) -> Result<()> {
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    files::replace_through_links(path, text.as_bytes())
}
