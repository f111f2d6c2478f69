//! Where a debate stands: all that the rules need to judge the next block.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::format::v2::mark::{Mark, SeatSet};
use super::format::v2::typed::{RoundEnd, Typed};
use super::format::v3::due::Calls;
use super::role::{Opening, Role};
use super::{Attr, Block, Format, Header, Kind, PublicKey};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    pub seats: Vec<Seat>,
    pub guests: Vec<String>,
    /// Every key that ever spoke for a name, or was pinned to, in order of binding.
    pub keys: Vec<Binding>,
    pub phase: Phase,
    pub question: Option<Question>,
    /// The latest conclusion. It stands only while the phase is `Converged`.
    pub conclusion: Option<Conclusion>,
    /// At any time, so there may have been other conclusions. No rule reads it.
    pub was_reopened: bool,
    pub blocks: u32,
    pub bytes: usize,
    /// How many blocks were not asides, a late brief included.
    pub moves: u32,
    pub last_move: Option<LastMove>,
    pub last_poster: Option<String>,
    /// Set by the first brief, post or summary.
    pub subject_fixed: bool,
    pub cap: u32,
    pub objections: u32,
    /// The seat that may revise its summary without meeting the conditions again.
    pub reviser: Option<usize>,
    /// Who relayed a plain answer that no post or summary has followed.
    pub fresh_answer: Option<String>,
    /// That answer came before the debate was reopened. Format 1 still lets a decision follow it.
    pub is_answer_spent: bool,
    /// Who relayed a plain answer that no post in a round has followed.
    pub ruling: Option<String>,
    pub answered_since_summary: bool,
    /// What formats 2 and 3 add. It is shared between copies of a state, since it grows with the debate.
    pub typed: Option<Arc<Typed>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seat {
    pub name: String,
    pub dropped: bool,
    /// Has posted since the opening and since the last summary, objections aside.
    pub heard: bool,
    /// Its posts in rounds since the opening.
    pub posts: u32,
    /// The `open` count of its latest post in a round.
    pub open: u32,
    pub seal: Seal,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Seal {
    Due,
    Made(String),
    Over,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub name: String,
    pub key: PublicKey,
    /// The name's first key was pinned, not taken from its first block.
    pub pinned: bool,
    pub has_signed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Turn(usize),
    Review(PendingSummary),
    Converged,
    Closed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PendingSummary {
    pub summary: u32,
    pub author: usize,
    pub reviewer: usize,
    pub accepted: Vec<usize>,
    /// The summary or an acceptance still held points.
    pub dissent: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub id: String,
    pub n: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastMove {
    pub n: u32,
    pub digest: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conclusion {
    /// The summary or decision.
    pub n: u32,
    /// The block that made it final.
    pub reached_at: u32,
    pub author: String,
    pub outcome: Outcome,
    pub accepted_by: Vec<String>,
    pub relayed_by: Option<String>,
    /// Who relayed the answer that let this decision through, though it came before a reopening.
    pub spent_answer_by: Option<String>,
    pub without: Vec<String>,
    /// The guests who approved this very conclusion.
    pub approved_by: Vec<String>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Consensus,
    Decided,
    UserResolved,
    Unresolved,
    Imported,
}

impl Outcome {
    pub fn word(self) -> &'static str {
        self.into()
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Open,
    AwaitingUser,
    Converged,
    Closed,
}

impl Status {
    pub const ALL: [Status; 4] = [
        Status::Open,
        Status::AwaitingUser,
        Status::Converged,
        Status::Closed,
    ];

    pub fn word(self) -> &'static str {
        self.into()
    }
}

/// The debate as one seat sees it.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Standing {
    YourTurn,
    PeerTurn,
    UserNeeded,
    Converged,
    ReviewSummary,
}

impl Standing {
    pub fn word(self) -> &'static str {
        self.into()
    }
}

impl State {
    /// The state after a header alone.
    pub fn new(header: &Header) -> Self {
        let seal = if header.sealed { Seal::Due } else { Seal::Over };
        let seat = |name: &String| Seat {
            name: name.clone(),
            dropped: false,
            heard: false,
            posts: 0,
            open: 0,
            seal: seal.clone(),
        };
        let binding = |(name, key): &(String, PublicKey)| Binding {
            name: name.clone(),
            key: key.clone(),
            pinned: true,
            has_signed: name == header.founder(),
        };
        Self {
            seats: header.participants.iter().map(seat).collect(),
            guests: header.user.iter().cloned().collect(),
            keys: header.keys.iter().map(binding).collect(),
            phase: Phase::Turn(header.seat(&header.initiator).unwrap_or(0)),
            question: None,
            conclusion: None,
            was_reopened: false,
            blocks: 0,
            bytes: 0,
            moves: 0,
            last_move: None,
            last_poster: None,
            subject_fixed: false,
            cap: header.rounds,
            objections: 0,
            reviser: None,
            fresh_answer: None,
            is_answer_spent: false,
            ruling: None,
            answered_since_summary: false,
            typed: (header.format != Format::V1).then(|| Arc::new(Typed::new(header))),
        }
    }

    pub fn status(&self) -> Status {
        match self.phase {
            Phase::Converged => Status::Converged,
            Phase::Closed => Status::Closed,
            _ if self.question.is_some() => Status::AwaitingUser,
            _ => Status::Open,
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.phase, Phase::Converged | Phase::Closed)
    }

    /// The conclusion, unless the debate was reopened or closed since.
    pub fn standing_conclusion(&self) -> Option<&Conclusion> {
        if self.phase == Phase::Converged {
            self.conclusion.as_ref()
        } else {
            None
        }
    }

    pub fn review(&self) -> Option<&PendingSummary> {
        match &self.phase {
            Phase::Review(review) => Some(review),
            _ => None,
        }
    }

    /// The seat that must act next.
    pub fn turn(&self) -> Option<&str> {
        let seat = match &self.phase {
            Phase::Turn(opener) => self
                .order_from(*opener)
                .find(|&seat| self.must_seal(seat))
                .unwrap_or(*opener),
            Phase::Review(review) => review.reviewer,
            Phase::Converged | Phase::Closed => return None,
        };
        Some(&self.seats[seat].name)
    }

    pub fn standing(&self, name: &str) -> Standing {
        let due_to_seal = self.seat(name).is_some_and(|seat| self.must_seal(seat));
        match self.phase {
            Phase::Converged | Phase::Closed => Standing::Converged,
            _ if self.question.is_some() => Standing::UserNeeded,
            _ if self.turn() != Some(name) && !due_to_seal => Standing::PeerTurn,
            Phase::Review(_) => Standing::ReviewSummary,
            Phase::Turn(_) => Standing::YourTurn,
        }
    }

    pub fn seat(&self, name: &str) -> Option<usize> {
        self.seats.iter().position(|seat| seat.name == name)
    }

    pub fn is_guest(&self, name: &str) -> bool {
        self.guests.iter().any(|guest| guest == name)
    }

    pub fn knows(&self, name: &str) -> bool {
        self.seat(name).is_some() || self.is_guest(name)
    }

    /// The one key that speaks for `name` now.
    pub fn binding(&self, name: &str) -> Option<&Binding> {
        self.keys.iter().rfind(|binding| binding.name == name)
    }

    pub fn active(&self) -> impl Iterator<Item = &Seat> {
        self.seats.iter().filter(|seat| !seat.dropped)
    }

    pub fn is_alone(&self) -> bool {
        self.active().count() == 1
    }

    /// The seats that were not dropped, going round from `first`.
    pub fn order_from(&self, first: usize) -> impl Iterator<Item = usize> {
        let count = self.seats.len();
        (first..first + count)
            .map(move |seat| seat % count)
            .filter(|&seat| !self.seats[seat].dropped)
    }

    pub fn must_seal(&self, seat: usize) -> bool {
        !self.seats[seat].dropped && self.seats[seat].seal == Seal::Due
    }

    pub fn is_sealing(&self) -> bool {
        !self.has_ended() && self.active().any(|seat| seat.seal == Seal::Due)
    }

    pub fn complete_rounds(&self) -> u32 {
        self.active().map(|seat| seat.posts).min().unwrap_or(0)
    }

    /// `None` unless it is a review that calls a seat only when it is due.
    pub fn calls(&self) -> Option<&Calls> {
        self.typed.as_ref()?.calls.as_ref()
    }

    /// Whether every seat that is not dropped has made its first post in a review.
    pub fn has_openings(&self) -> bool {
        let has_opened = |seat| self.calls().is_some_and(|calls| calls.seen(seat).is_some());
        self.order_from(0).all(has_opened)
    }

    /// Only a structured debate has a cap. A review never waits at it, but ends.
    pub fn is_at_cap(&self) -> bool {
        self.calls().is_none() && self.cap > 0 && self.complete_rounds() >= self.cap
    }

    /// The round that a post by `seat` would belong to.
    pub fn next_round(&self, seat: usize) -> u32 {
        if self.has_ended() {
            1
        } else {
            self.seats[seat].posts + 1
        }
    }

    /// The part that `block` would play if it came next.
    pub fn role_of(&self, header: &Header, block: &Block) -> Role {
        if block.kind != Kind::Post {
            return Role {
                reopens: block.requests_changes() || block.kind == Kind::Revision,
                ..Role::default()
            };
        }
        let objection = self.review().is_some();
        let reopens = self.has_ended();
        let seat = if objection {
            None
        } else {
            block.author().and_then(|name| header.seat(name))
        };
        let was_sealed =
            !reopens && seat.is_some_and(|seat| matches!(self.seats[seat].seal, Seal::Made(_)));
        let opening = if block.attr(Attr::Salt).is_some() {
            Opening::AsSealed
        } else {
            Opening::NotAsSealed
        };
        let round = if header.mode.is_structured() {
            seat.map(|seat| self.next_round(seat))
        } else {
            None
        };
        Role {
            round,
            objection,
            reopens,
            opening: was_sealed.then_some(opening),
        }
    }

    /// Whether the seats are stuck on a point that `name` cannot settle by agreeing to it.
    pub fn is_contested(&self, name: Option<&str>) -> bool {
        let is_held = self
            .active()
            .any(|seat| Some(seat.name.as_str()) != name && seat.open > 0);
        is_held
            && self
                .typed
                .as_ref()
                .is_none_or(|typed| typed.tally.open().any(Mark::is_contested))
    }

    /// The round that `last`, the latest block, completed. Only format 2 keeps track.
    pub fn round_just_ended(&self, last: &Block) -> Option<&RoundEnd> {
        let end = self.typed.as_ref()?.round_end.as_ref()?;
        (end.after == self.blocks && last.kind != Kind::Brief).then_some(end)
    }

    pub fn dropped(&self) -> SeatSet {
        (0..self.seats.len())
            .filter(|&seat| self.seats[seat].dropped)
            .collect()
    }

    pub fn is_retry(&self, block: &Block) -> bool {
        !block.kind.is_aside()
            && self
                .last_move
                .as_ref()
                .is_some_and(|last| last.digest == block.digest())
    }

    pub(super) fn give_turn(&mut self, seat: usize) {
        let next = self.order_from(seat).next().unwrap_or(0);
        self.phase = Phase::Turn(next);
    }

    /// In a review, after `block` is counted: gives the turn to the next seat that is due, or ends the review.
    pub(super) fn call_next_seat(&mut self, block: &Block) {
        let Some((typed, calls)) = self.typed.as_ref().zip(self.calls()) else {
            return;
        };
        let tally = &typed.tally;
        let is_held_as_grave = |place| {
            tally
                .held_ratings(place)
                .any(|(rating, _)| rating.is_argued())
        };
        let is_unresolved = !self.dropped().is_empty()
            || tally.open().next().is_some()
            || (0..tally.marks().len()).any(is_held_as_grave);
        let outcome = if is_unresolved {
            Outcome::Unresolved
        } else {
            Outcome::Consensus
        };
        match self.phase {
            // A person may dismiss or restore a finding after the end.
            Phase::Converged if block.kind == Kind::Triage => {
                let signed = self
                    .conclusion
                    .iter_mut()
                    .filter(|done| done.outcome != Outcome::Imported);
                signed.for_each(|done| done.outcome = outcome);
            }
            // An aside moves no turn, so the reply that a seat is composing stays good.
            Phase::Turn(next) if !block.kind.is_aside() && self.question.is_none() => {
                let is_due = |seat: &usize| calls.is_due(&typed.tally, *seat, self.cap);
                let due = self.order_from(next).find(is_due);
                match due {
                    Some(seat) => self.phase = Phase::Turn(seat),
                    None => self.converge(
                        self.blocks,
                        self.blocks,
                        block.author().unwrap_or_default(),
                        outcome,
                        &[],
                    ),
                }
            }
            _ => {}
        }
    }

    /// Starts a new opening. The caller says whose turn it is.
    pub(super) fn reopen(&mut self, header: &Header) {
        for seat in &mut self.seats {
            (seat.dropped, seat.heard, seat.posts, seat.seal) = (false, false, 0, Seal::Over);
        }
        (self.cap, self.objections, self.reviser) = (header.rounds, 0, None);
        (self.is_answer_spent, self.was_reopened) = (true, true);
        if header.format != Format::V1 {
            (self.fresh_answer, self.ruling, self.answered_since_summary) = (None, None, false);
        }
    }

    pub(super) fn note_post_in_round(&mut self, seat: usize, open: u32) {
        let poster = &mut self.seats[seat];
        (poster.heard, poster.posts, poster.open, poster.seal) =
            (true, poster.posts + 1, open, Seal::Over);
        (self.ruling, self.reviser) = (None, None);
    }

    pub(super) fn note_answer(&mut self, block: &Block, relayed_by: &str) {
        self.question = None;
        self.answered_since_summary = true;
        if block.is_plain_answer() {
            (self.fresh_answer, self.is_answer_spent) = (Some(relayed_by.to_owned()), false);
            self.ruling = Some(relayed_by.to_owned());
        }
    }

    /// A steer voids the summary under review. With rulings and no more rounds, it counts as a plain answer.
    pub(super) fn note_steer(&mut self, block: &Block, relayed_by: &str) {
        if let Some(author) = self.review().map(|review| review.author) {
            self.reviser = Some(author);
            self.give_turn(author);
        }
        let asks_for_more = block.attr(Attr::Rounds).is_some();
        self.answered_since_summary |= asks_for_more || !block.acts.is_empty();
        if !block.acts.is_empty() && !asks_for_more {
            (self.fresh_answer, self.is_answer_spent) = (Some(relayed_by.to_owned()), false);
            self.ruling = Some(relayed_by.to_owned());
        }
    }

    /// The turn stays where it was, unless it was the dropped seat's. A review under way is void.
    pub(super) fn drop_seat(&mut self, seat: usize) {
        self.seats[seat].dropped = true;
        if let Phase::Turn(due) | Phase::Review(PendingSummary { author: due, .. }) = self.phase {
            self.give_turn(due);
        }
    }

    /// The bookkeeping that is the same for signed and imported blocks.
    pub(super) fn count(&mut self, block: &Block) {
        self.blocks += u32::from(block.kind != Kind::Brief);
        if !block.kind.is_aside() {
            self.moves += 1;
            self.last_move = Some(LastMove {
                n: self.blocks,
                digest: block.digest(),
            });
        }
        match block.kind {
            Kind::Brief => self.subject_fixed = true,
            Kind::Post => {
                (self.subject_fixed, self.fresh_answer) = (true, None);
                self.last_poster = block.author().map(str::to_owned);
            }
            Kind::Summary => {
                (
                    self.subject_fixed,
                    self.fresh_answer,
                    self.answered_since_summary,
                ) = (true, None, false);
                self.seats.iter_mut().for_each(|seat| seat.heard = false);
            }
            _ => {}
        }
    }

    /// Hands `review` to the next seat that has not accepted, or gives it back if all have.
    pub(super) fn pass_review_on(&mut self, mut review: PendingSummary) -> Option<PendingSummary> {
        let pending = |seat: &usize| *seat != review.author && !review.accepted.contains(seat);
        let Some(reviewer) = self.order_from(review.author).find(pending) else {
            return Some(review);
        };
        review.reviewer = reviewer;
        self.phase = Phase::Review(review);
        None
    }

    /// Ends the debate with block `n` as its conclusion, made final by block `reached_at`.
    pub(super) fn converge(
        &mut self,
        n: u32,
        reached_at: u32,
        author: &str,
        outcome: Outcome,
        accepted: &[usize],
    ) {
        let is_on_spent_answer = outcome == Outcome::Decided && self.fresh_answer.is_some();
        self.conclusion = Some(Conclusion {
            spent_answer_by: self.fresh_answer.clone().filter(|_| is_on_spent_answer),
            n,
            reached_at,
            author: author.to_owned(),
            outcome,
            accepted_by: accepted
                .iter()
                .map(|&seat| self.seats[seat].name.clone())
                .collect(),
            relayed_by: if outcome == Outcome::UserResolved {
                self.ruling.clone()
            } else {
                None
            },
            without: self
                .seats
                .iter()
                .filter(|seat| seat.dropped)
                .map(|seat| seat.name.clone())
                .collect(),
            approved_by: Vec::new(),
        });
        self.phase = Phase::Converged;
    }
}
