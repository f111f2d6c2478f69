//! What someone asks to have signed, before it is judged.

use std::path::PathBuf;
use std::sync::Arc;

use crate::app::names::slug_of;
use crate::app::proofs::Prover;
use crate::app::shown::Pin;
use crate::error::{Code, Error, Hint, Result};
use crate::moves::{ReadMove, Secrets};
use crate::protocol::acts::{Act, Acts};
use crate::protocol::block::STEER_NOTE;
use crate::protocol::frozen::wording::BARE_ACCEPTANCE;
use crate::protocol::{Attr, Block, CommitId, Format, Header, Kind, SeatName, State, names};
use crate::store::drafts::Drafts;
use crate::system;

pub const BARE_APPROVAL: &str = "Approved.";
/// It follows the guest's name.
pub const BARE_INVITATION: &str = "is asked to review the conclusion.";
pub const BARE_CLOSING: &str = "Closed with no conclusion.";

#[derive(Debug, Clone)]
pub struct Move {
    pub kind: Kind,
    /// Who signs it.
    pub name: SeatName,
    pub body: String,
    /// A typed move, and its JSON as it was sent. With none, the body is Markdown.
    pub typed: Option<(ReadMove, String)>,
    pub attrs: Vec<(Attr, String)>,
    /// Those of a block that is neither a typed move nor read from Markdown.
    pub acts: Acts,
    /// Gives up the seat's open points.
    pub concede: bool,
    /// Allows a post after a closing.
    pub reopen: bool,
    /// Allows a body that looks as if it holds a secret.
    pub force: bool,
    /// A citation that is not found, or a proof that does not bear its author out, is recorded as such rather than refused.
    pub keeps_unfound: bool,
    /// With none, no proof is run.
    pub prover: Option<Arc<Prover>>,
    /// What this machine got for the debate's earlier proofs.
    pub runs: Vec<Act>,
    /// The number of the revision that its proofs were run on.
    pub proved_on: Option<usize>,
    /// The directory that its author reads, which may have the pinned commit.
    pub project: Option<PathBuf>,
    /// An agent wrote it, so Markdown that leaves a doubt is refused rather than warned of.
    pub by_agent: bool,
    /// The last block that the author was shown. With none, it counts as having seen all.
    pub seen: Option<u32>,
    /// The same by its commit, for a caller that remembers what it showed.
    pub shown: Option<CommitId>,
    /// The state's count of moves when the author last read the debate.
    pub moves_read: Option<u32>,
    /// What the author says that they are signing off.
    pub pin: Option<Pin>,
    /// The commit that the store held before this command fetched anything.
    pub held: Option<CommitId>,
}

impl Move {
    pub fn new(kind: Kind, name: &str, body: impl Into<String>) -> Self {
        Self {
            kind,
            name: SeatName::new(name),
            body: body.into(),
            typed: None,
            attrs: Vec::new(),
            acts: Acts::default(),
            concede: false,
            reopen: false,
            force: false,
            keeps_unfound: false,
            prover: None,
            runs: Vec::new(),
            proved_on: None,
            project: None,
            by_agent: false,
            seen: None,
            shown: None,
            moves_read: None,
            pin: None,
            held: None,
        }
    }

    pub fn of_json(name: &str, json: &str, secrets: Secrets) -> Result<Self> {
        let read = ReadMove::parse(json, secrets).map_err(|error| match error.code {
            Code::Move => error.hint(Hint::LookUpFields),
            _ => error,
        })?;
        Ok(Self::typed(name, read, json))
    }

    /// Its strings were checked for secrets as it was read.
    pub fn typed(name: &str, read: ReadMove, json: &str) -> Self {
        let plain = Self::new(read.verb().kind(), name, read.body());
        Self {
            force: true,
            seen: read.spoken.seen,
            typed: Some((read, json.to_owned())),
            ..plain
        }
    }

    pub fn with(mut self, name: Attr, value: impl ToString) -> Self {
        self.attrs.push((name, value.to_string()));
        self
    }

    pub fn is_a_steer(&self) -> bool {
        let marks_it = |(name, value): &(Attr, String)| *name == Attr::Kind && value == STEER_NOTE;
        self.kind == Kind::Steer || self.kind == Kind::Note && self.attrs.iter().any(marks_it)
    }

    /// It is what a person says, and no seat's move.
    pub fn is_a_persons(&self) -> bool {
        matches!(self.kind, Kind::Answer | Kind::Review | Kind::Triage) || self.is_a_steer()
    }

    /// The block as it would stand after `state`, with the attributes that follow from the state filled in.
    pub fn block(&self, header: &Header, state: &State) -> Block {
        let mut block = Block::new(self.kind, &self.name, &system::timestamp(), &self.body);
        match self.kind {
            Kind::Question => block.set(Attr::Id, format!("q{}", state.blocks + 1)),
            Kind::Answer => block.set(
                Attr::To,
                state.question.as_ref().map_or("", |question| &question.id),
            ),
            Kind::Acceptance => block.set(
                Attr::Summary,
                state.review().map_or(0, |review| review.summary),
            ),
            Kind::Review => block.set(
                Attr::On,
                state
                    .conclusion
                    .as_ref()
                    .map_or(0, |conclusion| conclusion.n),
            ),
            _ => {}
        }
        let is_objection = self.kind == Kind::Post && state.review().is_some();
        let counts_points =
            matches!(self.kind, Kind::Post | Kind::Summary | Kind::Acceptance) && !is_objection;
        if header.mode.is_structured() && counts_points && !header.is_revisable() {
            block.set(Attr::Open, 0);
        }
        if header.format == Format::V1 {
            // Format 1 documents leave an acceptance's text out, unless it is marked like this.
            let means_a_reservation = self.by_agent || self.typed.is_some();
            if self.kind == Kind::Acceptance && means_a_reservation && self.body != BARE_ACCEPTANCE
            {
                block.set(Attr::Reservation, true);
            }
        } else if self.kind.is_reply() || matches!(self.kind, Kind::Question | Kind::Triage) {
            block.set(Attr::Seen, self.seen.unwrap_or(state.blocks));
            block.acts = self
                .typed
                .as_ref()
                .map_or(&self.acts, |(read, _)| &read.acts)
                .clone();
        }
        self.attrs
            .iter()
            .for_each(|(name, value)| block.set(*name, value));
        if self.concede
            && header.mode.is_structured()
            && matches!(self.kind, Kind::Summary | Kind::Acceptance)
        {
            block.set(Attr::Concede, true);
        }
        block
    }

    /// Keeps a refused move's text, unless the tool wrote it, and adds to `error` where it is.
    pub fn keep(&self, drafts: &Drafts, topic: &str, error: Error) -> Error {
        let text = match &self.typed {
            Some((_, json)) => json,
            // A reason is given on the command line or in a form, and neither loses it.
            None if matches!(self.kind, Kind::KeyChange | Kind::Revision | Kind::Triage)
                || self.is_bare() =>
            {
                return error;
            }
            None => &self.body,
        };
        let author = if self.kind == Kind::Answer || self.is_a_steer() {
            names::USER
        } else {
            &self.name
        };
        let label = format!(
            "{}-{author}-{}",
            slug_of(topic).unwrap_or_default(),
            self.kind.noun()
        );
        drafts.keep(&label, text.as_bytes(), error)
    }

    fn is_bare(&self) -> bool {
        let is_bare_invitation =
            self.kind == Kind::Invitation && self.body.ends_with(BARE_INVITATION);
        is_bare_invitation
            || [BARE_ACCEPTANCE, BARE_APPROVAL, BARE_CLOSING].contains(&self.body.as_str())
    }
}
