//! What a user can do, as plain functions with typed results. Nothing here prints.

pub mod audit;
pub mod doctor;
pub mod fitting;
pub mod forge;
pub mod gate;
pub mod hooks;
pub mod import;
pub mod inbox;
pub mod join;
pub mod keys;
pub mod listing;
mod next_step;
pub mod people;
pub mod propose;
pub mod record_check;
mod sealing;
pub mod search;
pub mod share;
pub mod speak;
mod spoken;
mod topic;
pub mod wait;

use std::path::PathBuf;
use std::time::Duration;

use crate::config::Config;
use crate::error::{Code, Error, Failure, Hint, Notice, Result};
use crate::protocol::violation::quoted;
use crate::protocol::{Header, Record, Rule, Standing, State, names};
use crate::store::replicator::fetch;
use crate::store::{Damage, Local, Store};
pub use topic::slug_of;

pub struct Service {
    pub store: Store,
    /// Never touches the network.
    pub offline: bool,
}

/// A debate in the store, or a transcript of the shell tool that is read where it lies.
#[derive(Debug, Clone)]
pub enum Debate {
    Signed(Box<Local>),
    Unsigned { path: PathBuf, record: Box<Record> },
}

impl Debate {
    pub fn header(&self) -> &Header {
        match self {
            Debate::Signed(local) => &local.head.header,
            Debate::Unsigned { record, .. } => &record.header,
        }
    }

    pub fn state(&self) -> &State {
        match self {
            Debate::Signed(local) => &local.head.state,
            Debate::Unsigned { record, .. } => &record.state,
        }
    }

    pub fn slug(&self) -> &str {
        &self.header().slug
    }

    pub fn commit(&self) -> Option<&str> {
        let Debate::Signed(local) = self else { return None };
        Some(&local.head.commit)
    }

    pub fn is_undelivered(&self) -> bool {
        matches!(self, Debate::Signed(local) if local.is_undelivered())
    }

    /// Why this reader is not following the branch, here or on the remote.
    pub fn damage(&self) -> Option<&Damage> {
        let Debate::Signed(local) = self else { return None };
        local.damage()
    }

    pub fn require_undamaged(&self) -> Result<()> {
        self.damage().map_or(Ok(()), |damage| Err(damage.to_error(self.slug())))
    }

    pub fn require_member(&self, name: &str) -> Result<()> {
        if self.state().knows(name) {
            return Ok(());
        }
        let seats = self.header().participants.join(", ");
        Err(Error::refused(Rule::Outsider, format!("{name} is not in {}, whose seats are {seats}", self.slug()))
            .hint(Hint::Invite { slug: self.slug().to_owned(), guest: name.to_owned() }))
    }
}

impl Service {
    pub fn open(config: Config, offline: bool) -> Result<Self> {
        Ok(Self { store: Store::open(config)?, offline })
    }

    pub fn is_online(&self) -> bool {
        self.store.remote.is_some() && !self.offline
    }

    /// The debate after a fetch. With the remote out of reach or damaged, the local copy and a notice.
    pub fn read(&self, topic: &str) -> Result<Debate> {
        let debate = self.fetch_and_find(topic)?;
        if let Some(damage) = debate.damage() {
            self.store.notice(Notice::about("staying at the last valid commit. ", &damage.to_error(debate.slug())));
        }
        Ok(debate)
    }

    pub fn read_record(&self, topic: &str) -> Result<Record> {
        self.record(&self.read(topic)?)
    }

    fn fetch_and_find(&self, topic: &str) -> Result<Debate> {
        let slug = slug_of(topic)?;
        let fetched = self.fetch(&slug);
        match (self.find(&slug)?, fetched) {
            (Some(debate), Ok(())) if self.offline => Ok(debate),
            (Some(debate), Ok(())) => self.settled(debate, self.store.config.network_timeout),
            (Some(debate), Err(error)) => {
                self.store.notice(format!("answering from the local copy: {error}"));
                // A sandbox that cannot fetch can still see another process's push end.
                if error.code == Code::ReadOnly {
                    self.settled(debate, self.store.config.network_timeout)
                } else {
                    Ok(debate)
                }
            }
            (None, fetched) => match (self.slug_by_title(topic), fetched) {
                (Some(other), _) if other != slug => self.fetch_and_find(&other),
                (_, Err(error)) => Err(error),
                (_, Ok(())) => Err(self.not_found(&slug)),
            },
        }
    }

    /// The local copy if there is one, and whether it took a fetch to get it.
    fn find_or_fetch(&self, topic: &str) -> Result<(Debate, bool)> {
        match self.find(&slug_of(topic)?)? {
            Some(debate @ Debate::Signed(_)) => Ok((debate, false)),
            _ => Ok((self.fetch_and_find(topic)?, true)),
        }
    }

    fn fetch(&self, slug: &str) -> Result<()> {
        if self.offline { Ok(()) } else { fetch::pull(&self.store, slug) }
    }

    /// The debate as this machine has it now.
    pub fn find(&self, slug: &str) -> Result<Option<Debate>> {
        match self.store.load(slug)? {
            Some(local) => Ok(Some(Debate::Signed(Box::new(local)))),
            None => self.find_unsigned(slug),
        }
    }

    pub fn local(&self, slug: &str) -> Result<Debate> {
        self.find(slug)?.ok_or_else(|| self.not_found(slug))
    }

    /// Blocks that another process is pushing just now are not reported as undelivered: the result is waited for.
    pub fn settled(&self, debate: Debate, patience: Duration) -> Result<Debate> {
        if !debate.is_undelivered() {
            return Ok(debate);
        }
        let settled = self.store.load_settled(debate.slug(), patience)?;
        Ok(settled.map_or(debate, |local| Debate::Signed(Box::new(local))))
    }

    /// An end that the remote has not accepted may yet lose a race, so it is not reported.
    pub fn has_undelivered_end(&self, debate: &Debate) -> bool {
        let state = debate.state();
        let last_move = state.last_move.as_ref().map_or(0, |last| last.n);
        state.has_ended()
            && self.is_block_undelivered(debate, state.standing_conclusion().map_or(last_move, |done| done.reached_at))
    }

    fn is_block_undelivered(&self, debate: &Debate, n: u32) -> bool {
        let Debate::Signed(local) = debate else { return false };
        local.is_undelivered() && n + self.store.undelivered_commits(local) > debate.state().blocks
    }

    pub fn standing(&self, debate: &Debate, name: &str) -> Standing {
        if self.has_undelivered_end(debate) { Standing::PeerTurn } else { debate.state().standing(name) }
    }

    /// The debate, with any sealed opening that is due revealed, as seat or guest `name` should see it.
    pub fn read_as(&self, topic: &str, name: &str) -> Result<Debate> {
        let debate = self.read(topic)?;
        debate.require_member(name)?;
        Ok(self.reveal_and_deliver(debate))
    }

    pub fn record(&self, debate: &Debate) -> Result<Record> {
        match debate {
            Debate::Signed(local) => self.store.repo.record(&local.head),
            Debate::Unsigned { record, .. } => Ok(Record::clone(record)),
        }
    }

    /// The record of a debate whose latest conclusion the remote has accepted.
    pub fn concluded_record(&self, debate: &Debate) -> Result<Record> {
        let (slug, state) = (debate.slug(), debate.state());
        if state.conclusion.is_none() {
            let error = Error::refused(
                Code::NoConclusion,
                format!("{slug} has no conclusion: it is {}", crate::render::state_in_words(state)),
            );
            return Err(match state.review() {
                Some(_) => error.hint(Hint::ReadDraft { slug: slug.to_owned() }),
                None => error.hint(Hint::ReadLog { slug: slug.to_owned() }),
            });
        }
        if state.conclusion.as_ref().is_some_and(|done| self.is_block_undelivered(debate, done.reached_at)) {
            return Err(Error::new(
                Failure::Remote,
                Code::Undelivered,
                format!("the conclusion of {slug} has not reached the remote, so it does not count yet"),
            )
            .hint(format!("`debate sync {slug}` delivers it")));
        }
        self.record(debate)
    }

    pub fn transcript(&self, debate: &Debate) -> Result<String> {
        match debate {
            Debate::Signed(local) => self.store.repo.transcript(&local.head),
            Debate::Unsigned { record, .. } => Ok(record.transcript.clone()),
        }
    }

    pub fn path(&self, debate: &Debate) -> Result<PathBuf> {
        match debate {
            Debate::Signed(local) => self.store.views.current_path(&local.head),
            Debate::Unsigned { path, .. } => Ok(path.clone()),
        }
    }
}

/// A name as typed, in lower case and checked.
pub fn name_of(typed: &str) -> Result<String> {
    let name = typed.trim().to_lowercase();
    if names::is_name(&name) {
        return Ok(name);
    }
    let why =
        if name == names::USER { "is reserved for the human who answers questions" } else { "is not a valid name" };
    Err(Error::refused(Code::Name, format!("{} {why}", quoted(typed)))
        .hint("a name is 1 to 32 of a-z, 0-9, `.`, `_` and `-`, and starts with a letter or digit"))
}
