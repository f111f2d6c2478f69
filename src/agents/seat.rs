//! Who sits in a seat, and what this machine remembers of its conversation.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::backends::{Agent, check_model};
use super::reach::Reach;
use super::usage::Usage;
use crate::error::{Error, Result};
use crate::protocol::violation::quoted;
use crate::protocol::{Header, Record};
use crate::service::name_of;
use crate::store::cache;
use crate::system::files;

pub const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seat {
    pub name: String,
    pub agent: Agent,
    pub model: Option<String>,
    pub effort: Option<String>,
    /// The program that this agent stands in for.
    pub stands_in_for: Option<String>,
}

impl Seat {
    pub fn new(name: &str, agent: Agent) -> Self {
        Self { name: name.to_owned(), agent, model: None, effort: None, stands_in_for: None }
    }

    /// `NAME=AGENT`, or a program's name for both.
    pub fn parse(spec: &str) -> Result<Self> {
        let (name, agent) = spec.split_once('=').unwrap_or((spec, spec));
        // No name has a colon, so the whole of it is an agent.
        if name.contains(':') {
            let agent = Agent::parse(spec)?;
            return Err(Error::usage(format!("a `{}:` agent needs a name for its seat", agent.label()))
                .hint(format!("write it as `--seat NAME={}`", agent.form())));
        }
        let agent = Agent::parse(agent)?;
        Ok(Self::new(&name_of(name)?, agent))
    }

    pub fn set_model(&mut self, model: &str) -> Result<()> {
        check_model(model)?;
        self.model = Some(model.to_owned());
        Ok(())
    }

    pub fn set_effort(&mut self, effort: &str) -> Result<()> {
        if !EFFORTS.contains(&effort) {
            return Err(Error::usage(format!("{} is not an effort", quoted(effort)))
                .hint(format!("use one of {}", EFFORTS.join(", "))));
        }
        self.effort = Some(effort.to_owned());
        Ok(())
    }

    /// The model that is asked for. One that the agent names itself, as `ollama:MODEL` does, comes first.
    pub fn model(&self) -> Option<&str> {
        self.agent.backend().model().or(self.model.as_deref())
    }

    /// The seat's name, and who takes it.
    pub fn describe(&self) -> (String, String) {
        let stand_in = self.stands_in_for.as_ref().map(|absent| format!("a stand-in for {absent}"));
        let model = self.model().map(str::to_owned);
        let parts = [Some(self.agent.label().to_owned()), model, self.effort.clone(), stand_in];
        (self.name.clone(), parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }

    /// A stand-in takes over the seat's model only if it has none of its own.
    pub fn with_stand_in(&self, agent: Agent) -> Self {
        let model = if agent.abilities().needs_model { self.model.clone() } else { None };
        Self { model, stands_in_for: Some(self.agent.label().to_owned()), ..Self::new(&self.name, agent) }
    }
}

/// A reply that was paid for and is not in the debate yet.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pending {
    /// The [`moment`] that it answers.
    pub moment: String,
    pub text: String,
    pub usage: Usage,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Memory {
    pub debate_id: String,
    pub seat: Seat,
    pub reach: Reach,
    pub session: Option<String>,
    /// The last block that the session was sent.
    pub seen: Option<u32>,
    /// Some programs report totals over the session, so the last ones are kept.
    pub totals: Usage,
    pub pending: Option<Pending>,
    /// The conversation had expired, and the debate has not been told yet.
    pub restarted: bool,
}

/// Equal for two states exactly when a reply written for one still fits the other.
pub fn moment(record: &Record) -> String {
    let state = &record.state;
    let answers = record.entries.iter().filter(|entry| entry.kind() == crate::protocol::Kind::Answer).count();
    if state.is_sealing() {
        format!("sealing {} {answers}", state.subject_fixed)
    } else {
        format!("move {}", state.moves)
    }
}

impl Memory {
    fn path(store_dir: &Path, slug: &str, name: &str) -> PathBuf {
        store_dir.join("seats").join(slug).join(format!("{name}.json"))
    }

    pub fn find(store_dir: &Path, header: &Header, name: &str) -> Option<Self> {
        let memory: Self = serde_json::from_slice(&fs::read(Self::path(store_dir, &header.slug, name)).ok()?).ok()?;
        (memory.debate_id == header.id).then_some(memory)
    }

    /// What was remembered, as far as it holds for this agent.
    pub fn recall(store_dir: &Path, header: &Header, seat: &Seat, reach: &Reach) -> Self {
        let fresh = Self {
            debate_id: header.id.clone(),
            seat: seat.clone(),
            reach: reach.clone(),
            session: None,
            seen: None,
            totals: Usage::default(),
            pending: None,
            restarted: false,
        };
        match Self::find(store_dir, header, &seat.name) {
            Some(known) if known.seat.agent == seat.agent => Self { seat: fresh.seat, reach: fresh.reach, ..known },
            Some(known) => Self { pending: known.pending, ..fresh },
            None => {
                // An imported log's session belongs to the seat that is named after the program, if there is one.
                let label = seat.agent.label();
                let is_its_session = seat.name == label || header.seat(label).is_none();
                let session = if is_its_session { seat.agent.backend().imported_session(header) } else { None };
                Self { session, ..fresh }
            }
        }
    }

    pub fn save(&self, store_dir: &Path, slug: &str) -> Result<()> {
        files::replace_durably(&Self::path(store_dir, slug, &self.seat.name), &cache::json(self), files::PRIVATE)
    }
}

/// The Codex conversation that this machine keeps for the debate, if any.
pub fn codex_thread(store_dir: &Path, header: &Header) -> Option<String> {
    let memories = header.participants.iter().filter_map(|name| Memory::find(store_dir, header, name));
    memories.filter(|memory| memory.seat.agent.label() == "codex").find_map(|memory| memory.session)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_releases_memory_files_load_and_are_written_back_the_same() {
        for (agent, label) in [(r#""claude""#, "claude"), (r#"{"cmd":["/bin/my agent","Cargo.toml"]}"#, "cmd")] {
            let stored = format!(
                r#"{{"debate_id":"1f","seat":{{"name":"a","agent":{agent},"model":"opus","effort":null,"stands_in_for":null}},"reach":{{"web":true,"dir":null,"attachments":["/a.md"]}},"session":"s","seen":2,"totals":{{"model":null,"tokens_in":1,"tokens_out":2,"cost":0.5,"denied":[]}},"pending":null,"restarted":false}}"#
            );
            let memory: Memory = serde_json::from_str(&stored).unwrap();
            assert_eq!((memory.seat.agent.label(), memory.seen), (label, Some(2)));
            assert_eq!(serde_json::to_string(&memory.seat.agent).unwrap(), agent);
        }
    }

    #[test]
    fn a_damaged_agent_does_not_load() {
        for agent in [r#""cmd""#, r#"{"cmd":[]}"#, r#""gpt""#, r#"{"api":["nowhere"]}"#, "{}"] {
            assert!(serde_json::from_str::<Agent>(agent).is_err(), "{agent}");
        }
    }
}
