//! Who sits in a seat, and what this machine remembers of its conversation.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::backends::Agent;
use super::call::Usage;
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
        if spec.starts_with("cmd:") {
            return Err(
                Error::usage("a `cmd:` agent needs a name for its seat").hint("write it as `--seat NAME=cmd:PROGRAM`")
            );
        }
        let (name, agent) = spec.split_once('=').unwrap_or((spec, spec));
        let agent = Agent::parse(agent)?;
        Ok(Self::new(&name_of(name)?, agent))
    }

    pub fn set_model(&mut self, model: &str) -> Result<()> {
        let is_plain = model.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        if model.is_empty() || model.starts_with('-') || !is_plain {
            return Err(Error::usage(format!("{} is not a model's name", quoted(model)))
                .hint("use letters, digits, `.`, `_` and `-`, and no `-` at the start"));
        }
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

    /// The seat's name, and who takes it.
    pub fn describe(&self) -> (String, String) {
        let stand_in = self.stands_in_for.as_ref().map(|absent| format!("a stand-in for {absent}"));
        let parts = [Some(self.agent.label().to_owned()), self.model.clone(), self.effort.clone(), stand_in];
        (self.name.clone(), parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }

    pub fn with_stand_in(&self, agent: Agent) -> Self {
        Self { stands_in_for: Some(self.agent.label().to_owned()), ..Self::new(&self.name, agent) }
    }
}

/// What the agents may read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reach {
    pub web: bool,
    /// By default, an empty private directory.
    pub dir: Option<PathBuf>,
    pub attachments: Vec<PathBuf>,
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
                let is_its_thread =
                    seat.agent == Agent::Codex && (seat.name == "codex" || header.seat("codex").is_none());
                let thread = header.extra("codex_thread_id").filter(|id| is_its_thread && super::backends::is_uuid(id));
                Self { session: thread.map(str::to_owned), ..fresh }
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
    memories.filter(|memory| memory.seat.agent == Agent::Codex).find_map(|memory| memory.session)
}
