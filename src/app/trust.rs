//! Editing the list of other people's keys.

use crate::config::Config;
use crate::error::{AtPath, Code, Error, Result};
use crate::protocol::PublicKey;
use crate::system::files;

/// Lists every key in `text` for `name`, and returns those that were new.
pub fn add(config: &Config, name: &str, text: &str) -> Result<Vec<PublicKey>> {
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
            Error::refused(Code::Key, format!("line {number}: {why}"))
                .hint("give what `debate key show NAME` prints")
        })
    };
    let mut keys = lines.map(parse).collect::<Result<Vec<_>>>()?;
    if keys.is_empty() {
        return Err(Error::refused(Code::Key, "there is no key in it")
            .hint("give what `debate key show NAME` prints"));
    }
    let _editing = lock_trust(config)?;
    let trust = config.trust()?;
    keys.dedup();
    keys.retain(|key| !trust.trusts(name, key));
    let mut lines = trust_lines(config)?;
    lines.extend(keys.iter().map(|key| format!("{name} {key}")));
    write_trust(config, &lines).map(|()| keys)
}

/// Unlists `name`, or just its key with this fingerprint, and returns how many entries that was.
pub fn remove(config: &Config, name: &str, fingerprint: Option<&str>) -> Result<usize> {
    let _editing = lock_trust(config)?;
    let mut lines: Vec<Option<String>> = trust_lines(config)?.into_iter().map(Some).collect();
    let mut entries = config.trust()?.entries;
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
    for entry in &entries {
        let others: Vec<&str> = entry
            .principals
            .iter()
            .map(String::as_str)
            .filter(|principal| *principal != name)
            .collect();
        let line = &mut lines[entry.line - 1];
        let after_names = |line: &str| {
            let line = line.trim_start();
            let split = line.strip_prefix('"').map_or_else(
                || line.split_once(char::is_whitespace),
                |quoted| quoted.split_once('"'),
            );
            split.map(|(_, rest)| format!("{} {}", others.join(","), rest.trim_start()))
        };
        *line = if others.is_empty() {
            None
        } else {
            line.as_deref().and_then(after_names)
        };
    }
    write_trust(config, &lines.into_iter().flatten().collect::<Vec<_>>()).map(|()| entries.len())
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

fn trust_lines(config: &Config) -> Result<Vec<String>> {
    let path = config.trust_path();
    let text = if path.exists() {
        crate::identity::TrustList::text_of(&path)?
    } else {
        String::new()
    };
    Ok(text.lines().map(str::to_owned).collect())
}

fn write_trust(config: &Config, lines: &[String]) -> Result<()> {
    // The list may be a link into a team's repository.
    let path = config.trust_path();
    let path = files::if_present(path.canonicalize())
        .at(&path)?
        .unwrap_or(path);
    files::replace_durably(
        &path,
        lines
            .iter()
            .map(|line| format!("{line}\n"))
            .collect::<String>()
            .as_bytes(),
        files::ORDINARY,
    )
}
