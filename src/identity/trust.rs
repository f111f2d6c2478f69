//! A reader's trust list, in OpenSSH's `allowed_signers` format.

use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::Serialize;

use super::Keyring;
use crate::error::{Code, Error, Result};
use crate::protocol::rule_error::quoted;
use crate::protocol::state::Binding;
use crate::protocol::{PublicKey, Rule, RuleError, State};
use crate::system::{files, locked};

const FILE_BYTES: usize = 4 << 20;
/// `# revoked NAME KEY` cancels that entry, which a merge may bring back. To OpenSSH it is a comment.
pub const REVOKED: &str = "# revoked ";
/// `# admitted NAME KEY` keeps valid what that key signs, as if the name were not listed, and does not trust it.
pub const ADMITTED: &str = "# admitted ";
/// After a key, and before a member's name, it says whose machine the seat's key is on.
pub const SEAT_OF: &str = "seat of";

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum KeyStatus {
    Trusted,
    Pinned,
    FirstUse,
}

impl KeyStatus {
    pub fn word(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, Default)]
pub struct TrustList {
    pub entries: Vec<TrustEntry>,
    /// Refuses names that are not listed too, as a hook's list and `verify --trusted` do.
    pub exclusive: bool,
    /// Beside a team's list, which others edit, this machine's own keys are always admitted.
    pub own_keys: Option<Keyring>,
    pub admitted: Vec<TrustEntry>,
    pub revoked: Vec<TrustEntry>,
    /// The team's list as the other members have it.
    teammates: Vec<TrustEntry>,
    /// That list is on the default branch, and is not just the first one that is meant for it.
    pub is_merged: bool,
    /// The entries of a later reading, which a store takes in while it is open.
    learned: Arc<Mutex<Vec<TrustEntry>>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TrustEntry {
    /// Counted from 1.
    pub line: usize,
    pub principals: Vec<String>,
    /// `None` when the line lists a name but gives it no key that counts here, such as an expired one.
    pub key: Option<PublicKey>,
    /// It is from the list that the project names.
    pub is_teams: bool,
    /// The member who listed this key for a seat. Each of the others has one of their own.
    pub seat_of: Option<String>,
    /// It is from an [`ADMITTED`] line.
    pub is_only_admitted: bool,
}

impl TrustEntry {
    pub fn gives(&self, name: &str, key: &PublicKey) -> bool {
        self.key.as_ref() == Some(key) && covers(&self.principals, name)
    }

    fn gives_to_a_seat(&self, name: &str, key: &PublicKey) -> bool {
        self.seat_of.is_some() && self.gives(name, key)
    }

    /// Whether it shuts out the keys that are not given for `name`.
    pub fn lists(&self, name: &str) -> bool {
        !self.is_only_admitted && covers(&self.principals, name)
    }
}

/// Takes each revoked key away from the names that it was revoked for.
pub(super) fn revoke(entries: &mut Vec<TrustEntry>, revoked: &[TrustEntry]) {
    entries.retain_mut(|entry| {
        for gone in revoked.iter().filter(|gone| gone.key == entry.key) {
            (entry.principals).retain(|name| !gone.principals.contains(name));
        }
        !entry.principals.is_empty()
    });
}

impl TrustList {
    pub fn read(path: &Path) -> Result<Self> {
        Self::of_file(path, &Self::text_of(path)?)
    }

    pub fn of_file(path: &Path, text: &str) -> Result<Self> {
        Self::parse_now(text).map_err(|(line, why)| {
            let message = format!("{}, line {line}: {why}", path.display());
            Error::refused(Code::TrustList, message)
                .hint("each line is NAME [OPTIONS] KEYTYPE BASE64; fix or remove that line")
        })
    }

    /// With the entries that are valid today. The error is a line's number and its fault.
    pub fn parse_now(text: &str) -> Result<Self, (usize, String)> {
        Self::parse(text, &chrono::Utc::now().format("%Y%m%d%H%M%S").to_string())
    }

    pub fn read_if_there(path: &Path) -> Result<Self> {
        match path.symlink_metadata() {
            Ok(_) => Self::read(path),
            Err(_) => Ok(Self::default()),
        }
    }

    /// `entries` are the team's as this checkout has them, and `teammates` as the others do.
    pub fn with_team<'a>(
        mut self,
        entries: impl Iterator<Item = &'a TrustEntry>,
        teammates: &[TrustEntry],
        own_keys: Keyring,
    ) -> Self {
        for entry in entries {
            let list = match entry.is_only_admitted {
                true => &mut self.admitted,
                false => &mut self.entries,
            };
            list.push(TrustEntry {
                is_teams: true,
                ..entry.clone()
            });
        }
        self.teammates = teammates.to_vec();
        self.own_keys = Some(own_keys);
        self
    }

    pub fn has_team(&self) -> bool {
        self.own_keys.is_some()
    }

    /// From now on, the keys that `newer` gives count too.
    pub fn learn_from(&self, newer: &Self) {
        *locked(&self.learned) = [&newer.entries[..], &newer.admitted].concat();
    }

    /// Whether the default branch's list, as it was last fetched, gives that key.
    pub fn team_gives(&self, name: &str, key: &PublicKey) -> bool {
        self.is_merged && self.teammates.iter().any(|entry| entry.gives(name, key))
    }

    /// Whether a teammate who has only the team's list would stop before a block that `name` signs with `key`.
    pub fn stops_the_team(&self, name: &str, key: &PublicKey) -> bool {
        let mut entries = self.teammates.iter();
        entries.clone().any(|entry| entry.lists(name))
            && !entries.any(|entry| entry.gives(name, key))
    }

    pub fn text_of(path: &Path) -> Result<String> {
        files::read_text(path, FILE_BYTES)
    }

    /// `now` is `YYYYMMDDHHMMSS`: a commit's own date is its signer's claim, so validity windows go by the reader's clock.
    pub fn parse(text: &str, now: &str) -> Result<Self, (usize, String)> {
        let mut list = Self::default();
        for (text, line) in text.lines().map(str::trim).zip(1..) {
            // Other words after such a start make it a plain comment.
            let after = |start: &str| {
                let entry = parse_entry(text.strip_prefix(start)?, line, now).ok();
                entry.filter(|entry| entry.key.is_some())
            };
            if let Some(entry) = after(REVOKED) {
                list.revoked.push(entry);
            } else if let Some(entry) = after(ADMITTED) {
                list.admitted.push(TrustEntry {
                    is_only_admitted: true,
                    ..entry
                });
            } else if !text.is_empty() && !text.starts_with('#') {
                let entry = parse_entry(text, line, now).map_err(|why| (line, why))?;
                list.entries.push(entry);
            }
        }
        revoke(&mut list.entries, &list.revoked);
        revoke(&mut list.admitted, &list.revoked);
        Ok(list)
    }

    fn keys_of(&self, name: &str) -> impl Iterator<Item = &PublicKey> {
        self.entries
            .iter()
            .filter(move |entry| covers(&entry.principals, name))
            .filter_map(|entry| entry.key.as_ref())
    }

    pub fn lists(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry.lists(name))
    }

    pub fn trusts(&self, name: &str, key: &PublicKey) -> bool {
        let gives = |entry: &TrustEntry| !entry.is_only_admitted && entry.gives(name, key);
        self.entries.iter().any(gives) || locked(&self.learned).iter().any(gives)
    }

    /// A key that a member listed for a seat is an agent's, so its approval is no person's.
    pub fn is_a_seats(&self, name: &str, key: &PublicKey) -> bool {
        let says_so = |entry: &TrustEntry| entry.gives_to_a_seat(name, key);
        self.entries.iter().any(says_so) || locked(&self.learned).iter().any(says_so)
    }

    fn has_admitted(&self, name: &str, key: &PublicKey) -> bool {
        let gives = |entry: &TrustEntry| entry.gives(name, key);
        self.admitted.iter().any(gives) || locked(&self.learned).iter().any(gives)
    }

    /// The key to pin for `name`: its only listed one, if none of `others` has it too.
    ///
    /// A member's key for a seat is never that: it is the only one just until the next member joins.
    pub fn sole_key(&self, name: &str, others: &[String]) -> Option<PublicKey> {
        let key = self.keys_of(name).next()?;
        let shared = others
            .iter()
            .any(|other| other != name && self.trusts(other, key));
        let has_another_here =
            |keys: &Keyring| keys.has_key(name) && keys.find(name, key).is_none();
        let is_only = self.keys_of(name).all(|listed| listed == key)
            && !self.own_keys.iter().any(has_another_here);
        let is_a_seats = |entry: &TrustEntry| entry.gives_to_a_seat(name, key);
        let has_admitted_another = (self.admitted.iter())
            .any(|entry| covers(&entry.principals, name) && !entry.gives(name, key));
        if shared || !is_only || has_admitted_another || self.entries.iter().any(is_a_seats) {
            return None;
        }
        Some(key.clone())
    }

    pub fn status(&self, binding: &Binding) -> KeyStatus {
        if self.trusts(&binding.name, &binding.key) {
            KeyStatus::Trusted
        } else if binding.pinned {
            KeyStatus::Pinned
        } else {
            KeyStatus::FirstUse
        }
    }

    pub fn admit(&self, name: &str, key: &PublicKey) -> Result<(), RuleError> {
        let is_own = || (self.own_keys.iter()).any(|keys| keys.find(name, key).is_some());
        Rule::Untrusted.require(
            self.trusts(name, key)
                || !self.exclusive
                    && (!self.lists(name) || self.has_admitted(name, key) || is_own()),
            || {
                format!(
                    "{name} signs with {}, which the trust list does not give for that name",
                    key.fingerprint()
                )
            },
        )
    }

    /// Whether every key that has signed so far is admitted.
    pub fn admits_all(&self, state: &State) -> bool {
        state
            .keys
            .iter()
            .all(|binding| !binding.has_signed || self.admit(&binding.name, &binding.key).is_ok())
    }
}

fn parse_entry(text: &str, line: usize, now: &str) -> Result<TrustEntry, String> {
    let words = split_outside_quotes(text, char::is_whitespace);
    let is_key_type = |word: &&str| {
        ["ssh-", "ecdsa-", "sk-"]
            .iter()
            .any(|start| word.starts_with(start))
    };
    let (options, key) = match &words[..] {
        [_, kind, data, ..] if is_key_type(kind) => ("", format!("{kind} {data}")),
        [_, options, kind, data, ..] if is_key_type(kind) => (*options, format!("{kind} {data}")),
        _ => return Err("there is no name with a public key after it".into()),
    };
    let mut key = match PublicKey::parse(&key) {
        Ok(key) => Some(key),
        Err(violation) if violation.rule == Rule::Signature => None,
        Err(violation) => return Err(violation.detail),
    };
    for option in split_outside_quotes(options, |c| c == ',') {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let value = value.trim_matches('"');
        let time = || {
            let digits = value.trim_end_matches(['Z', 'z']);
            let is_time = [8, 12, 14].contains(&digits.len())
                && digits.bytes().all(|byte| byte.is_ascii_digit());
            is_time
                .then(|| format!("{digits:0<14}"))
                .ok_or(format!("{name} needs YYYYMMDD[HHMM[SS]]"))
        };
        let counts = match name.to_ascii_lowercase().as_str() {
            "cert-authority" => false,
            "namespaces" => covers(&patterns(value), super::NAMESPACE),
            "valid-after" => now >= time()?.as_str(),
            "valid-before" => now <= time()?.as_str(),
            _ => {
                return Err(format!("unknown option {}", quoted(name)));
            }
        };
        if !counts {
            key = None;
        }
    }
    // A stray invisible character would otherwise unlist the name without a word.
    if words[0].contains(|c: char| !c.is_ascii() && !c.is_alphanumeric()) {
        return Err("the name has a character that no name can hold".into());
    }
    Ok(TrustEntry {
        line,
        principals: patterns(words[0]),
        key,
        is_teams: false,
        is_only_admitted: false,
        seat_of: (words.split_last())
            .filter(|(_, before)| before.join(" ").ends_with(SEAT_OF))
            .map(|(member, _)| member.to_lowercase()),
    })
}

fn patterns(list: &str) -> Vec<String> {
    list.trim_matches('"')
        .split(',')
        .map(|pattern| pattern.trim().to_lowercase())
        .collect()
}

fn split_outside_quotes(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let mut quoted = false;
    let splits_here = |c: char| {
        quoted ^= c == '"';
        !quoted && is_separator(c)
    };
    text.split(splits_here)
        .filter(|word| !word.is_empty())
        .collect()
}

/// OpenSSH's patterns: `*` is any run of characters, `?` any one, and a first `!` excludes.
fn covers(patterns: &[String], name: &str) -> bool {
    let matches = |pattern: &str| wildmatch::WildMatch::new(pattern).matches(name);
    let mut excluded = patterns.iter().filter_map(|p| p.strip_prefix('!'));
    !excluded.any(matches) && patterns.iter().any(|pattern| matches(pattern))
}
