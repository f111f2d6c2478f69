//! The table of rules. The writer, the reader, `verify` and the hooks all come through [`apply`].

use super::action::{Action, Judgement, Open};
use super::format::v2;
use super::format::v2::turn::ActError;
use super::format::v3::draft;
use super::role::{Opening, Role};
use super::rule_error::{Rule, RuleError, quoted};
use super::state::{Binding, PendingSummary, Question, Seal};
use super::{
    Attr, Block, Header, Kind, Outcome, Phase, PublicKey, State, block, body, imported, limits,
    names, source,
};

type Verdict = Result<(), RuleError>;

/// The state after a first commit of `bytes` bytes, signed with `key`.
pub fn begin(
    header: &Header,
    blocks: &[Block],
    bytes: usize,
    key: &PublicKey,
) -> Result<State, RuleError> {
    let founder = header.founder();
    Rule::WrongKey.require(header.pinned(founder) == Some(key), || {
        format!("the first commit is not signed with the key pinned for {founder}")
    })?;
    if header.importer.is_none() {
        let own_brief = |block: &Block| {
            block.kind == Kind::Brief
                && block.acts.is_empty()
                && block.author().is_none_or(|name| name == founder)
        };
        Rule::Format.require(
            blocks.len() <= 1 && blocks.iter().all(own_brief),
            || "the first commit holds only the header and the initiator's brief",
        )?;
    }
    let mut state = imported::replay(header, blocks, bytes).state;
    if header.importer.is_none() {
        // The first brief is part of the opening, and no move.
        (state.moves, state.last_move) = (0, None);
    }
    check_size(&state)?;
    Ok(state)
}

/// The state after `block`, signed with `key`, or the rule that forbids it.
pub fn apply(
    header: &Header,
    state: &State,
    block: &Block,
    key: &PublicKey,
) -> Result<State, RuleError> {
    advance(header, state.clone(), block, key)
}

/// Like [`apply`], for a caller that has no more use for the old state.
pub fn advance(
    header: &Header,
    mut state: State,
    block: &Block,
    key: &PublicKey,
) -> Result<State, RuleError> {
    body::check(&block.body, block.kind.body_limit(header.format))?;
    block.acts.check_size()?;
    block.required(Attr::Ts)?;
    let (name, role, start) = (block.signer()?, state.role_of(header, block), state.bytes);
    // These wait for the rules of order, whose complaints are the more useful ones.
    let seen = v2::check_seen(header, &state, block, role);
    let faults = v2::take(header, &mut state, block, role);
    let mut step = Step {
        header,
        block,
        name,
        role,
        n: state.blocks + 1,
        state,
    };
    step.identify(key)?;
    step.take(Action::of(block)?)?;
    seen?;
    require_no_faults(&faults)?;
    draft::check(header, block)?;
    let mut next = step.state;
    next.count(block);
    next.bytes += block.to_text().len();
    v2::finish(header, &mut next, block, role, start);
    next.call_next_seat(block);
    if block.kind != Kind::Closing {
        check_size(&next)?;
    }
    Ok(next)
}

fn require_no_faults(faults: &[ActError]) -> Verdict {
    const TOLD: usize = 5;
    Rule::Acts.require(faults.is_empty(), || {
        faults
            .iter()
            .take(TOLD)
            .map(ActError::to_string)
            .collect::<Vec<_>>()
            .join("; ")
    })
}

/// Whether `seat` could summarize on its turn.
pub fn check_summary(
    header: &Header,
    state: &State,
    seat: usize,
    leaves_nothing_open: bool,
) -> Verdict {
    Rule::Summary.require(
        !state.is_alone(),
        || "a seat that is left alone cannot summarize; it can decide",
    )?;
    if !header.mode.is_structured() {
        return Ok(());
    }
    Rule::Summary.require(
        state.objections < limits::FREE_OBJECTIONS || state.answered_since_summary,
        || "after five objections, each further summary needs an answer from the user first",
    )?;
    if state.reviser == Some(seat) {
        return Ok(());
    }
    let rounds = state.complete_rounds();
    Rule::Rounds.require(rounds >= limits::LEAST_ROUNDS, || {
        format!("a summary needs two complete rounds, and this debate has {rounds}")
    })?;
    let holding = others(state, seat, |other| state.seats[other].open > 0);
    Rule::Summary
        .require(holding.is_empty() || leaves_nothing_open || state.ruling.is_some() || state.is_at_cap(), || {
            format!("while there are rounds left, a summary must leave no point open, and {holding} still holds or disputes one")
        })
}

/// The outcome that a decision by `seat`, on its turn, would have.
pub fn decision_outcome(header: &Header, state: &State, seat: usize) -> Result<Outcome, RuleError> {
    if state.is_alone() {
        return Ok(Outcome::Unresolved);
    }
    if state.fresh_answer.is_some() {
        return Ok(match state.is_answer_spent {
            true => Outcome::Decided,
            false => Outcome::UserResolved,
        });
    }
    Rule::Decision.require(
        !header.mode.is_structured(),
        || "in a structured debate, a decision needs the user's answer just before it",
    )?;
    let unheard = others(state, seat, |other| !state.seats[other].heard);
    Rule::Decision.require(unheard.is_empty(), || {
        format!(
            "a decision needs a post from {unheard} since the opening and the last summary (objections do not count)"
        )
    })?;
    Ok(Outcome::Decided)
}

/// What a valid history may hold, and the tool still does not write.
pub fn check_as_writer(header: &Header, state: &State, block: &Block) -> Verdict {
    if block.kind == Kind::Note && block.attr(Attr::Kind) == Some(block::STEER_NOTE) {
        check_goes_on(state)?;
        check_is_user(header, block.signer()?)?;
    }
    match block.kind {
        Kind::Decision => check_answer_is_unspent(state),
        _ => Ok(()),
    }
}

pub fn check_goes_on(state: &State) -> Verdict {
    Rule::Ended.require(!state.has_ended(), || "the debate has ended".to_owned())
}

/// Whether `name` may speak for the user.
pub fn check_is_user(header: &Header, name: &str) -> Verdict {
    match &header.user {
        Some(user) => Rule::Answer.require(user == name, || {
            format!("only {user} may answer in this debate")
        }),
        None => Ok(()),
    }
}

pub fn check_answer_is_unspent(state: &State) -> Verdict {
    let leans_on_spent_answer =
        state.fresh_answer.is_some() && state.is_answer_spent && !state.is_alone();
    Rule::Decision.require(
        !leans_on_spent_answer,
        || "the debate was reopened after the user's answer, so that answer allows no second decision",
    )
}

fn others(state: &State, seat: usize, matches: impl Fn(usize) -> bool) -> String {
    let seats = state
        .order_from(seat)
        .filter(|&other| other != seat && matches(other));
    seats
        .map(|other| state.seats[other].name.as_str())
        .collect::<Vec<_>>()
        .join(", ")
}

fn check_size(state: &State) -> Verdict {
    Rule::Limit.require(
        state.blocks <= limits::BLOCKS,
        || "a debate holds at most 10,000 blocks and a closing",
    )?;
    Rule::Limit.require(
        state.bytes <= limits::TRANSCRIPT_BYTES,
        || "a transcript holds at most 64 MiB and a closing",
    )
}

/// Block `n` by `name`, being judged against a copy of the state.
struct Step<'a> {
    header: &'a Header,
    block: &'a Block,
    name: &'a str,
    role: Role,
    n: u32,
    state: State,
}

impl Step<'_> {
    fn take(&mut self, action: Action) -> Verdict {
        match action {
            Action::Summary { .. } | Action::Acceptance { .. } | Action::Decision
                if self.header.is_revisable() =>
            {
                check_goes_on(&self.state)?;
                Err(Rule::Summary.broken("a code review has no summary, acceptance or decision: it ends when no seat is due"))
            }
            Action::Revision => self.revision(),
            Action::Triage => self.triage(),
            Action::Brief => self.brief(),
            Action::Post { open, salt } => self.post(open, salt),
            Action::Summary { open } => self.summary(open),
            Action::Acceptance { summary, open } => self.acceptance(summary, open),
            Action::Decision => self.decision(),
            Action::Question { id } => self.question(id),
            Action::Answer {
                to,
                more_rounds,
                drop,
            } => self.answer(to, more_rounds, drop),
            Action::Steer { more_rounds } => self.steer(more_rounds),
            Action::Seal(seal) => self.seal(seal),
            Action::Closing => self.closing(),
            Action::Invitation { guest, key } => self.invitation(guest, key),
            Action::Review { on, judgement } => self.review(on, judgement),
            Action::KeyChange(key) => self.key_change(key),
            Action::Note => Ok(()),
        }
    }

    fn identify(&mut self, key: &PublicKey) -> Verdict {
        let name = self.name;
        Rule::Outsider.require(self.state.knows(name), || {
            format!(
                "{} is not in this debate, whose seats are {}",
                quoted(name),
                self.header.participants.join(", ")
            )
        })?;
        match self
            .state
            .keys
            .iter_mut()
            .rfind(|binding| binding.name == name)
        {
            Some(binding) => {
                binding.has_signed = true;
                Rule::WrongKey.require(binding.key == *key, || {
                    format!(
                        "{name} signs with {}, not {}",
                        binding.key.fingerprint(),
                        key.fingerprint()
                    )
                })
            }
            None => self.bind(Binding {
                name: name.to_owned(),
                key: key.clone(),
                pinned: false,
                has_signed: true,
            }),
        }
    }

    fn bind(&mut self, new: Binding) -> Verdict {
        if let Some(owner) = self
            .state
            .keys
            .iter()
            .find(|old| old.key == new.key && old.name != new.name)
        {
            let detail = format!(
                "that key already belongs to {} in this debate, so it cannot sign for {}",
                owner.name, new.name
            );
            return Err(Rule::WrongKey.broken(detail));
        }
        self.state.keys.push(new);
        Ok(())
    }

    fn seat(&self) -> Result<usize, RuleError> {
        self.state.seat(self.name).ok_or_else(|| {
            Rule::Outsider.broken(format!(
                "{} is a guest, and a {} needs a seat",
                self.name,
                self.block.kind.noun()
            ))
        })
    }

    /// The debate goes on, and the author, seat or guest, has not been dropped from it.
    fn require_live(&self) -> Verdict {
        check_goes_on(&self.state)?;
        let dropped = self
            .state
            .seat(self.name)
            .is_some_and(|seat| self.state.seats[seat].dropped);
        Rule::Dropped.require(!dropped, || {
            format!(
                "{} was dropped, and the debate goes on without it",
                self.name
            )
        })
    }

    fn live_seat(&self) -> Result<usize, RuleError> {
        self.require_live()?;
        self.seat()
    }

    fn unpaused_seat(&self) -> Result<usize, RuleError> {
        let seat = self.live_seat()?;
        match &self.state.question {
            Some(open) => Err(Rule::QuestionOpen
                .broken(format!("question {} waits for the user's answer", open.id))),
            None => Ok(seat),
        }
    }

    /// The author's seat, if it is the one to speak or review.
    fn seat_with_the_floor(&self) -> Result<usize, RuleError> {
        let seat = self.unpaused_seat()?;
        let due = self.state.turn().unwrap_or_default();
        Rule::Seal.require(!self.state.is_sealing(), || {
            format!("{due} has not sealed its opening yet")
        })?;
        Rule::OutOfTurn.require(due == self.name, || match self.state.review() {
            Some(review) => format!(
                "it is {due}'s turn to review summary {}, not {}'s",
                review.summary, self.name
            ),
            None => format!("it is {due}'s turn, not {}'s", self.name),
        })?;
        Ok(seat)
    }

    fn require_no_review(&self, rule: Rule) -> Verdict {
        match self.state.review() {
            Some(review) => Err(rule.broken(format!("summary {} is under review", review.summary))),
            None => Ok(()),
        }
    }

    fn open_points(&self, open: Open) -> Open {
        if self.header.mode.is_structured() && !self.header.is_revisable() {
            open
        } else {
            Ok(0)
        }
    }

    /// Whether a point is open after this block's acts. Format 1 cannot tell without reading Markdown.
    fn has_open_point(&self) -> Option<bool> {
        self.state
            .typed
            .as_ref()
            .map(|typed| typed.tally.open().next().is_some())
    }

    fn require_user(&self) -> Verdict {
        check_is_user(self.header, self.name)
    }

    fn brief(&mut self) -> Verdict {
        let seat = self.live_seat()?;
        Rule::Brief.require(
            !self.state.subject_fixed,
            || "the debate already has a brief, a post or a summary",
        )?;
        for voided in self
            .state
            .seats
            .iter_mut()
            .filter(|seat| matches!(seat.seal, Seal::Made(_)))
        {
            voided.seal = Seal::Due;
        }
        self.state.give_turn(seat);
        Ok(())
    }

    fn post(&mut self, open: Open, salt: Option<&str>) -> Verdict {
        let seat = if self.state.has_ended() && !self.header.is_revisable() {
            self.state.reopen(self.header);
            self.seat()?
        } else {
            self.seat_with_the_floor()?
        };
        if let Some(author) = self.state.review().map(|review| review.author) {
            self.state.objections += 1;
            self.state.reviser = Some(author);
            self.state.give_turn(author);
            return Ok(());
        }
        Rule::Rounds.require(!self.state.is_at_cap(), || {
            format!("the cap of {} rounds is reached", self.state.cap)
        })?;
        if let (Seal::Made(seal), Some(salt)) = (&self.state.seats[seat].seal, salt) {
            let opened = block::seal_of(
                &self.header.id,
                self.name,
                salt,
                &self.block.sealed_text(self.header.format),
            );
            Rule::Seal.require(
                names::is_hex(salt, 32) && opened == *seal,
                || "the opening does not match its seal",
            )?;
        }
        if self.role.opening == Some(Opening::AsSealed) && self.state.typed.is_some() {
            let has_seen_nothing = self.block.attr(Attr::Seen).is_none_or(|seen| seen == "0");
            Rule::Unseen.require(
                has_seen_nothing,
                || "a sealed opening has seen only the brief, so it has `seen=0`",
            )?;
        }
        self.state.note_post_in_round(seat, self.open_points(open)?);
        self.state.give_turn(seat + 1);
        Ok(())
    }

    fn summary(&mut self, open: Open) -> Verdict {
        let author = self.seat_with_the_floor()?;
        self.require_no_review(Rule::Summary)?;
        check_summary(
            self.header,
            &self.state,
            author,
            self.has_open_point() == Some(false),
        )?;
        let dissent = self.open_points(open)? > 0;
        self.state.pass_review_on(PendingSummary {
            summary: self.n,
            author,
            reviewer: author,
            accepted: Vec::new(),
            dissent,
        });
        Ok(())
    }

    fn acceptance(&mut self, named: u32, open: Open) -> Verdict {
        let seat = self.unpaused_seat()?;
        let mut review = self
            .state
            .review()
            .cloned()
            .ok_or_else(|| Rule::Acceptance.broken("no summary is under review"))?;
        Rule::Acceptance.require(review.author != seat, || {
            format!("{} cannot accept its own summary", self.name)
        })?;
        self.seat_with_the_floor()?;
        Rule::Acceptance.require(named == review.summary, || {
            format!(
                "it accepts block {named}, but summary {} is under review",
                review.summary
            )
        })?;
        review.dissent |= self.open_points(open)? > 0;
        review.accepted.push(seat);
        if let Some(done) = self.state.pass_review_on(review) {
            let outcome = if self.header.mode.is_structured() && self.state.ruling.is_some() {
                Outcome::UserResolved
            } else if self.has_open_point().unwrap_or(done.dissent)
                || self.state.seats.iter().any(|seat| seat.dropped)
            {
                Outcome::Unresolved
            } else {
                Outcome::Consensus
            };
            self.state.converge(
                done.summary,
                self.n,
                &self.header.participants[done.author],
                outcome,
                &done.accepted,
            );
        }
        Ok(())
    }

    fn decision(&mut self) -> Verdict {
        let seat = self.seat_with_the_floor()?;
        self.require_no_review(Rule::Decision)?;
        let outcome = decision_outcome(self.header, &self.state, seat)?;
        self.state.converge(self.n, self.n, self.name, outcome, &[]);
        Ok(())
    }

    fn question(&mut self, named: &str) -> Verdict {
        self.unpaused_seat()?;
        let id = format!("q{}", self.n);
        Rule::Question.require(named == id, || format!("this question's id must be {id}"))?;
        self.state.question = Some(Question { id, n: self.n });
        Ok(())
    }

    fn answer(&mut self, to: &str, more_rounds: u32, drop: Option<&str>) -> Verdict {
        self.require_live()?;
        let open = self
            .state
            .question
            .as_ref()
            .ok_or_else(|| Rule::Answer.broken("no question is open"))?;
        Rule::Answer.require(to == open.id, || {
            format!("the open question is {}", open.id)
        })?;
        self.require_user()?;
        if self.header.mode.is_structured() {
            self.state.cap = self.state.cap.saturating_add(more_rounds);
        }
        if let Some(name) = drop {
            self.drop_seat(name)?;
        }
        self.state.note_answer(self.block, self.name);
        Ok(())
    }

    fn steer(&mut self, more_rounds: u32) -> Verdict {
        self.require_live()?;
        self.require_user()?;
        self.state.cap = self.state.cap.saturating_add(more_rounds);
        self.state.note_steer(self.block, self.name);
        Ok(())
    }

    fn drop_seat(&mut self, name: &str) -> Verdict {
        let seat = self
            .state
            .seat(name)
            .filter(|&seat| !self.state.seats[seat].dropped)
            .ok_or_else(|| {
                Rule::Answer.broken(format!(
                    "{} is not a seat that is still in the debate",
                    quoted(name)
                ))
            })?;
        Rule::Answer.require(!self.state.is_alone(), || "the last seat cannot be dropped")?;
        self.state.drop_seat(seat);
        Ok(())
    }

    fn seal(&mut self, seal: &str) -> Verdict {
        let seat = self.unpaused_seat()?;
        Rule::Seal.require(self.state.must_seal(seat), || {
            format!("no seal is due from {}", self.name)
        })?;
        Rule::Seal.require(
            names::is_hex(seal, 64) && seal == seal.to_lowercase(),
            || "a seal is a SHA-256 in lower-case hex",
        )?;
        self.state.seats[seat].seal = Seal::Made(seal.to_owned());
        Ok(())
    }

    fn closing(&mut self) -> Verdict {
        self.require_live()?;
        (self.state.phase, self.state.question) = (Phase::Closed, None);
        Ok(())
    }

    fn invitation(&mut self, guest: &str, key: Option<PublicKey>) -> Verdict {
        self.seat()?;
        Rule::Invitation.require(!self.state.knows(guest), || {
            format!("{guest} is already in the debate")
        })?;
        if let Some(key) = key {
            self.bind(Binding {
                name: guest.to_owned(),
                key,
                pinned: true,
                has_signed: false,
            })?;
        }
        self.state.guests.push(guest.to_owned());
        Ok(())
    }

    fn review(&mut self, on: u32, judgement: Judgement) -> Verdict {
        let name = self.name;
        Rule::Review.require(self.state.is_guest(name), || {
            format!("{name} is a seat, and only a guest reviews")
        })?;
        let converged = self.state.phase == Phase::Converged;
        let conclusion = if converged {
            self.state.conclusion.as_mut()
        } else {
            None
        };
        let conclusion = conclusion
            .ok_or_else(|| Rule::Review.broken("there is no standing conclusion to review"))?;
        Rule::Review.require(on == conclusion.n, || {
            format!(
                "it reviews block {on}, but the conclusion is block {}",
                conclusion.n
            )
        })?;
        match judgement {
            Judgement::Comment => {}
            Judgement::Approve => {
                conclusion.approved_by.retain(|guest| guest != name);
                conclusion.approved_by.push(name.to_owned());
            }
            Judgement::Changes => {
                conclusion.approved_by.retain(|guest| guest != name);
                // An imported decision can be an outsider's.
                let author = self.header.seat(&conclusion.author).unwrap_or(0);
                self.state.reopen(self.header);
                if self.header.is_revisable() {
                    self.state.give_turn(0);
                } else {
                    self.state.reviser = Some(author);
                    self.state.give_turn(author);
                }
            }
        }
        Ok(())
    }

    fn revision(&mut self) -> Verdict {
        self.seat()?;
        Rule::Revise.require(
            self.header.is_revisable(),
            || "only a code review takes a revision",
        )?;
        Rule::Revise.require(
            self.state.has_openings(),
            || "a revision must wait until every seat has made its opening",
        )?;
        Rule::Revise.require(
            source::Revision::of_block(self.n, self.block).is_some(),
            || "a revision needs its `base` and its `content`, and a diff at the end of its body",
        )?;
        self.state.reopen(self.header);
        self.state.give_turn(0);
        Ok(())
    }

    fn triage(&mut self) -> Verdict {
        let name = self.name;
        Rule::Triage.require(
            self.header.is_revisable(),
            || "only a code review has findings to dismiss, defer or restore",
        )?;
        Rule::Triage.require(self.state.is_guest(name), || {
            format!("{name} is a seat, and only a person can dismiss, defer or restore a finding")
        })?;
        self.require_user()?;
        Rule::Triage.require(
            !self.block.acts.is_empty(),
            || "a triage names at least one finding",
        )
    }

    fn key_change(&mut self, key: PublicKey) -> Verdict {
        let pinned = self.state.binding(self.name).is_some_and(|old| old.pinned);
        self.bind(Binding {
            name: self.name.to_owned(),
            key,
            pinned,
            has_signed: false,
        })
    }
}
