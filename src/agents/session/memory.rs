//! What this machine remembers of a seat's conversation with its agent.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::agents::backends::usage::Usage;
use crate::agents::prompt::Recall;
use crate::agents::sandbox::permissions::Permissions;
use crate::agents::seating::seat::Occupant;
use crate::error::{AtPath, Result};
use crate::prose::stated::{self, StatedPoint};
use crate::protocol::{Attr, CommitId, Entry, Header, History, Kind, Slug};
use crate::store::repo::cache;
use crate::system::files;

/// A reply that was paid for and is not in the debate yet.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pending {
    /// The [`moment`] that it answers.
    pub moment: String,
    pub text: String,
    pub usage: Usage,
    /// Pieces of its prompt, by which an echo is known.
    pub tells: Vec<String>,
    /// The call gave no whole reply, for this reason.
    pub unfinished: Option<String>,
    /// The agent has been asked again already.
    pub is_second: bool,
    /// The first reply, if that could have been signed.
    pub first: Option<String>,
    /// How many replies of this seat's agent the debate held then. Once it holds more, this one was signed.
    pub signed_before: Option<usize>,
}

impl Pending {
    /// It repeats its prompt, and would only be echoed again if it were quoted.
    pub fn is_an_echo(&self) -> bool {
        self.tells.iter().any(|tell| self.text.contains(tell))
    }

    /// The block that it became, if it was signed and that block is still in the debate.
    fn block_in<'a>(&self, history: &'a History, seat: &'a str) -> Option<&'a Entry> {
        replies_of(history, seat).nth(self.signed_before?)
    }

    pub fn still_fits(&self, history: &History) -> bool {
        self.moment == moment(history)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Memory {
    pub debate_id: String,
    pub seat: Occupant,
    #[serde(rename = "reach")]
    pub permissions: Permissions,
    pub session: Option<String>,
    /// The last commit that the session was sent. A number would not do: a block that lost a race gives up its own.
    #[serde(default)]
    pub shown: Option<CommitId>,
    /// Some programs report totals over the session, so the last ones are kept.
    pub totals: Usage,
    pub pending: Option<Pending>,
    /// Replies that are signed but not delivered. They may yet lose a race, and are then quoted back.
    #[serde(default)]
    pub undelivered: Vec<Pending>,
    /// The grave points of replies that were not signed. A later reply must keep or retract each.
    #[serde(default)]
    pub stated: Vec<StatedPoint>,
    /// The last reply that the debate moved past, until a prompt has quoted it.
    #[serde(default)]
    pub overtaken: Option<String>,
    /// What calls have used that led to no block. The seat's next block records it.
    #[serde(default)]
    pub unrecorded: Usage,
    /// The conversation had expired, and the debate has not been told yet.
    pub restarted: bool,
}

/// Equal for two states exactly when a reply written for one still fits the other.
pub fn moment(history: &History) -> String {
    let state = &history.state;
    if state.is_sealing() {
        let from_the_user = history
            .entries
            .iter()
            .filter(|entry| matches!(entry.kind(), Kind::Answer | Kind::Steer));
        return format!("sealing {} {}", state.subject_fixed, from_the_user.count());
    }
    let last_move = history.in_order().rfind(|entry| !entry.kind().is_aside());
    format!(
        "after {}",
        last_move.and_then(commit_of).unwrap_or_default()
    )
}

/// The blocks that the tool signed for a seat's agent. A sealed opening counts as its seal.
pub fn replies_of<'a>(history: &'a History, seat: &'a str) -> impl Iterator<Item = &'a Entry> {
    history.entries.iter().filter(move |entry| {
        entry.author() == seat
            && entry.block.attr(Attr::Agent).is_some()
            && entry.block.attr(Attr::Salt).is_none()
    })
}

/// Removes the directories under `root` in which the debate's agents were started.
pub fn remove_private_dirs(root: &Path, header: &Header) -> Result<()> {
    for seat in &header.participants {
        let dir = private_dir(root, header, seat);
        files::if_present(fs::remove_dir_all(&dir)).at(&dir)?;
    }
    Ok(())
}

pub fn private_dir(root: &Path, header: &Header, seat: &str) -> PathBuf {
    root.join(format!("{}-{seat}", header.id))
}

fn commit_of(entry: &Entry) -> Option<&str> {
    entry.signed.as_ref().map(|signed| signed.commit.as_str())
}

impl Memory {
    fn path(store_dir: &Path, slug: &Slug, name: &str) -> PathBuf {
        store_dir
            .join("seats")
            .join(slug)
            .join(format!("{name}.json"))
    }

    pub fn find(store_dir: &Path, header: &Header, name: &str) -> Option<Self> {
        let memory: Self =
            serde_json::from_slice(&fs::read(Self::path(store_dir, &header.slug, name)).ok()?)
                .ok()?;
        (memory.debate_id == header.id).then_some(memory)
    }

    /// What was remembered, as far as it holds for this agent.
    pub fn recall(
        store_dir: &Path,
        header: &Header,
        seat: &Occupant,
        permissions: &Permissions,
    ) -> Self {
        let fresh = Self {
            debate_id: header.id.clone(),
            seat: seat.clone(),
            permissions: permissions.clone(),
            session: None,
            shown: None,
            totals: Usage::default(),
            pending: None,
            undelivered: Vec::new(),
            stated: Vec::new(),
            overtaken: None,
            unrecorded: Usage::default(),
            restarted: false,
        };
        // Attached text is sent when a session starts, so other files need a new one.
        let has_the_files = |known: &Self| {
            let opens = |permissions| seat.agent.backend().opens_attachments(permissions);
            let was_sent = !opens(&known.permissions)
                && known.permissions.attachments == permissions.attachments;
            opens(permissions) || was_sent || permissions.attachments.is_empty()
        };
        match Self::find(store_dir, header, &seat.name) {
            Some(known) if known.seat.agent == seat.agent && has_the_files(&known) => Self {
                seat: fresh.seat,
                permissions: fresh.permissions,
                ..known
            },
            Some(known) => Self {
                pending: known.pending,
                undelivered: known.undelivered,
                stated: known.stated,
                overtaken: known.overtaken,
                unrecorded: known.unrecorded,
                ..fresh
            },
            None => {
                // An imported log's session belongs to the seat that is named after the program, if there is one.
                let label = seat.agent.label();
                let is_its_session = seat.name == *label || header.seat(label).is_none();
                let session = if is_its_session {
                    seat.agent.backend().imported_session(header)
                } else {
                    None
                };
                Self { session, ..fresh }
            }
        }
    }

    /// How much of the debate the session holds. If what it was sent is no longer in the debate, it is told all again.
    pub fn recall_of(&self, history: &History) -> Recall {
        let shown = self.shown.as_deref();
        let last = shown.and_then(|shown| {
            history
                .in_order()
                .rfind(|entry| commit_of(entry) == Some(shown))
        });
        match last {
            Some(entry) if self.session.is_some() => Recall::UpTo(entry.n),
            _ => Recall::Nothing,
        }
    }

    /// Brings what is remembered into line with the debate. Returns whether a reply turned out to be overtaken.
    ///
    /// `basis` is the history that a new reply would be written for.
    pub fn catch_up(&mut self, history: &History, basis: &History) -> bool {
        let name = self.seat.name.clone();
        // A command that was interrupted while it pushed has signed its reply, and not yet noted that.
        if self
            .pending
            .as_ref()
            .is_some_and(|reply| reply.block_in(history, &name).is_some())
        {
            self.note_signed();
        }
        let mut lost = Vec::new();
        for reply in std::mem::take(&mut self.undelivered) {
            match reply.block_in(history, &name) {
                Some(entry) if history.is_delivered(entry.n) => {}
                Some(_) => self.undelivered.push(reply),
                None => lost.push(reply),
            }
        }
        lost.extend(self.pending.take_if(|reply| !reply.still_fits(basis)));
        let is_overtaken = !lost.is_empty();
        lost.into_iter().for_each(|reply| self.set_aside(reply));
        is_overtaken
    }

    pub fn note_signed(&mut self) {
        self.undelivered.extend(self.pending.take());
        self.stated.clear();
    }

    /// Keeps a reply for the next prompt, in place of signing it.
    pub fn set_aside(&mut self, reply: Pending) {
        self.unrecorded.add(&reply.usage);
        if !reply.is_an_echo() && !reply.text.is_empty() {
            self.note_stated(&reply.text);
            let texts: Vec<String> = self
                .overtaken
                .take()
                .into_iter()
                .chain([reply.text])
                .collect();
            self.overtaken = Some(texts.join("\n\n"));
        }
    }

    /// Remembers the grave points of a reply that will not be signed as it is.
    pub fn note_stated(&mut self, reply: &str) {
        let new = stated::not_kept(&stated::grave_points(reply), &self.stated, "");
        self.stated.extend(new);
    }

    pub fn forget_session(&mut self) {
        (self.session, self.shown, self.totals) = (None, None, Usage::default());
    }

    pub fn save(&self, store_dir: &Path, slug: &Slug) -> Result<()> {
        files::replace_durably(
            &Self::path(store_dir, slug, &self.seat.name),
            &cache::json(self),
            files::PRIVATE,
        )
    }
}

/// The Codex conversation that this machine keeps for the debate, if any.
pub fn codex_thread(store_dir: &Path, header: &Header) -> Option<String> {
    let memories = header
        .participants
        .iter()
        .filter_map(|name| Memory::find(store_dir, header, name));
    memories
        .filter(|memory| memory.seat.agent.label() == "codex")
        .find_map(|memory| memory.session)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::backends::Agent;

    #[test]
    fn a_memory_file_with_fields_missing_or_left_over_loads() {
        for (agent, label) in [
            (r#""claude""#, "claude"),
            (r#"{"cmd":["/bin/my agent","Cargo.toml"]}"#, "cmd"),
        ] {
            let stored = format!(
                r#"{{"debate_id":"1f","seat":{{"name":"a","agent":{agent},"model":"opus","effort":null,"stands_in_for":null}},"reach":{{"web":true,"dir":null,"attachments":["/a.md"]}},"session":"s","seen":2,"totals":{{"model":null,"tokens_in":1,"tokens_out":2,"cost":0.5,"denied":[]}},"pending":null,"restarted":false}}"#
            );
            let memory: Memory = serde_json::from_str(&stored).unwrap();
            assert_eq!(
                (memory.seat.agent.label(), memory.session.as_deref()),
                (label, Some("s"))
            );
            assert_eq!(serde_json::to_string(&memory.seat.agent).unwrap(), agent);
        }
    }

    #[test]
    fn a_damaged_agent_does_not_load() {
        for agent in [
            r#""cmd""#,
            r#"{"cmd":[]}"#,
            r#""gpt""#,
            r#"{"api":["nowhere"]}"#,
            "{}",
        ] {
            assert!(serde_json::from_str::<Agent>(agent).is_err(), "{agent}");
        }
    }
}
