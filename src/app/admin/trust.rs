//! Editing the list of other people's keys.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::error::{Code, Error, Remedy, Result};
use crate::identity::TrustList;
use crate::identity::trust::{ADMITTED, REVOKED, TrustEntry};
use crate::protocol::PublicKey;
use crate::system::files;

const GIVE_KEY: &str = "give what `debate key show NAME` prints";
const TEAM_HEADING: [&str; 2] = [
    "# Whose keys count in this project's debates, in OpenSSH's allowed_signers format.",
    "# `debate setup --team` adds yours. `debate trust remove NAME FINGERPRINT --project` revokes one.",
];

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
    let _editing = lock(config)?;
    let trust = TrustList::read_if_there(list)?;
    keys.dedup();
    let given = keys.clone();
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
    for entry in trust.revoked.iter().rev() {
        if keys.iter().chain(&own).any(|key| entry.gives(name, key)) {
            lines.remove(entry.line - 1);
        }
    }
    lines.extend(keys.iter().chain(&own).map(|key| format!("{name} {key}")));
    write_trust(list, &lines)?;
    if list != config.trust_path() {
        // The user has handed these over, so they count here before they are merged.
        let mut entries = TrustList::read(list)?.entries;
        let is_named = |entry: &TrustEntry| entry.principals == [name];
        entries.retain(|entry| {
            is_named(entry) && given.iter().chain(&own).any(|key| entry.gives(name, key))
        });
        config.shown_keys().accept(&entries)?;
    }
    Ok(Added { new: keys, own })
}

/// Adds one member's entries to the team's list, which is started if it is not there.
pub(super) fn append_for_team(list: &Path, entries: Vec<String>) -> Result<()> {
    let mut lines = trust_lines(list)?;
    if lines.is_empty() {
        lines.extend(TEAM_HEADING.map(str::to_owned));
    }
    lines.extend(entries);
    // A union merge undoes a deletion that touches another member's addition, so a line keeps the two apart.
    lines.push("#".to_owned());
    write_trust(list, &lines)
}

/// Unlists `name`, or just its key with this fingerprint, and returns how many entries that was.
pub fn remove(
    config: &Config,
    list: &Path,
    name: &str,
    fingerprint: Option<&str>,
) -> Result<usize> {
    let _editing = lock(config)?;
    let mut lines = trust_lines(list)?;
    let trust = TrustList::read_if_there(list)?;
    let mut entries = [trust.entries, trust.admitted].concat();
    entries.sort_by_key(|entry| entry.line);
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
        if let Some(key) = entry.key.as_ref().filter(|_| list != config.trust_path()) {
            lines.insert(entry.line - 1, format!("{REVOKED}{name} {key}"));
        }
        let start = if entry.is_only_admitted { ADMITTED } else { "" };
        let old = old.trim_start()[start.len()..].trim_start();
        let split = match old.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"'),
            None => old.split_once(char::is_whitespace),
        };
        if let Some((_, rest)) = split
            && !others.is_empty()
        {
            let line = format!("{start}{} {}", others.join(","), rest.trim_start());
            lines.insert(entry.line - 1, line);
        }
    }
    write_trust(list, &lines).map(|()| entries.len())
}

pub(super) fn lock(config: &Config) -> Result<files::Lock> {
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
    // With other line endings, every line would be a change for git to merge.
    let has_crlf = fs::read(path).is_ok_and(|old| old.windows(2).any(|pair| pair == b"\r\n"));
    let end = if has_crlf { "\r\n" } else { "\n" };
    let text: String = lines.iter().map(|line| format!("{line}{end}")).collect();
    files::replace_through_links(path, text.as_bytes())
}
