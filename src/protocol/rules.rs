//! The table of rules. The writer, the reader, `verify` and the hooks all come through [`apply`].

use super::state::{Binding, Question, Review, Seal};
use super::violation::{Rule, Violation, quoted};
use super::{Block, Header, Kind, Outcome, Phase, PublicKey, State, block, body, imported, limits, names};

type Verdict = Result<(), Violation>;

/// The state after a first commit of `bytes` bytes, signed with `key`.
pub fn begin(header: &Header, blocks: &[Block], bytes: usize, key: &PublicKey) -> Result<State, Violation> {
    let founder = header.founder();
    Rule::WrongKey.require(header.pinned(founder) == Some(key), || {
        format!("the first commit is not signed with the key pinned for {founder}")
    })?;
    let mut state = if header.importer.is_some() {
        imported::replay(header, blocks).0
    } else {
        let own_brief = |block: &Block| block.kind == Kind::Brief && block.author().is_none_or(|name| name == founder);
        Rule::Format.require(
            blocks.len() <= 1 && blocks.iter().all(own_brief),
            || "the first commit holds only the header and the initiator's brief",
        )?;
        State { subject_fixed: !blocks.is_empty(), ..State::new(header) }
    };
    state.bytes = bytes;
    check_size(&state)?;
    Ok(state)
}

/// The state after `block`, signed with `key`, or the rule that forbids it.
pub fn apply(header: &Header, state: &State, block: &Block, key: &PublicKey) -> Result<State, Violation> {
    body::check(&block.body)?;
    block.required("ts")?;
    let name = block.signer()?;
    let mut step = Step { header, block, name, n: state.blocks + 1, state: state.clone() };
    step.identify(key)?;
    match block.kind {
        Kind::Brief => step.brief(),
        Kind::Post => step.post(),
        Kind::Summary => step.summary(),
        Kind::Acceptance => step.acceptance(),
        Kind::Decision => step.decision(),
        Kind::Question => step.question(),
        Kind::Answer => step.answer(),
        Kind::Seal => step.seal(),
        Kind::Closing => step.closing(),
        Kind::Invitation => step.invitation(),
        Kind::Review => step.review(),
        Kind::KeyChange => step.key_change(),
        Kind::Note => block.required("kind").map(drop),
    }?;
    let mut next = step.state;
    next.count(block);
    next.bytes += block.to_text().len();
    if block.kind != Kind::Closing {
        check_size(&next)?;
    }
    Ok(next)
}

/// Whether `seat` could summarize on its turn.
pub fn check_summary(header: &Header, state: &State, seat: usize) -> Verdict {
    Rule::Summary.require(!state.is_alone(), || "a seat that is left alone cannot summarize; it can decide")?;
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
    Rule::Summary.require(holding.is_empty() || state.ruling.is_some() || state.is_at_cap(), || {
        format!("points are still held open by {holding}, and neither the cap nor the user has ended the rounds")
    })
}

/// The outcome that a decision by `seat`, on its turn, would have.
pub fn decision_outcome(header: &Header, state: &State, seat: usize) -> Result<Outcome, Violation> {
    if state.is_alone() {
        return Ok(Outcome::Unresolved);
    }
    if state.fresh_answer.is_some() {
        return Ok(Outcome::UserResolved);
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

fn others(state: &State, seat: usize, matches: impl Fn(usize) -> bool) -> String {
    let seats = state.order_from(seat).filter(|&other| other != seat && matches(other));
    seats.map(|other| state.seats[other].name.as_str()).collect::<Vec<_>>().join(", ")
}

fn check_size(state: &State) -> Verdict {
    Rule::Limit.require(state.blocks <= limits::BLOCKS, || "a debate holds at most 10,000 blocks and a closing")?;
    Rule::Limit.require(state.bytes <= limits::TRANSCRIPT_BYTES, || "a transcript holds at most 64 MiB and a closing")
}

/// Block `n` by `name`, being judged against a copy of the state.
struct Step<'a> {
    header: &'a Header,
    block: &'a Block,
    name: &'a str,
    n: u32,
    state: State,
}

impl Step<'_> {
    fn identify(&mut self, key: &PublicKey) -> Verdict {
        let name = self.name;
        Rule::Outsider.require(self.state.knows(name), || {
            format!("{} is not in this debate, whose seats are {}", quoted(name), self.header.participants.join(", "))
        })?;
        match self.state.keys.iter_mut().rfind(|binding| binding.name == name) {
            Some(binding) => {
                binding.has_signed = true;
                Rule::WrongKey.require(binding.key == *key, || {
                    format!("{name} signs with {}, not {}", binding.key.fingerprint(), key.fingerprint())
                })
            }
            None => self.bind(Binding { name: name.to_owned(), key: key.clone(), pinned: false, has_signed: true }),
        }
    }

    fn bind(&mut self, new: Binding) -> Verdict {
        if let Some(owner) = self.state.keys.iter().find(|old| old.key == new.key && old.name != new.name) {
            let detail = format!("that key speaks for {}, so it cannot speak for {}", owner.name, new.name);
            return Err(Rule::WrongKey.broken(detail));
        }
        self.state.keys.push(new);
        Ok(())
    }

    fn seat(&self) -> Result<usize, Violation> {
        self.state.seat(self.name).ok_or_else(|| {
            Rule::Outsider.broken(format!("{} is a guest, and a {} needs a seat", self.name, self.block.kind.noun()))
        })
    }

    /// The debate goes on, and the author, seat or guest, has not been dropped from it.
    fn require_live(&self) -> Verdict {
        Rule::Ended.require(!self.state.has_ended(), || format!("the debate is {}", self.state.status().word()))?;
        let dropped = self.state.seat(self.name).is_some_and(|seat| self.state.seats[seat].dropped);
        Rule::Dropped.require(!dropped, || format!("{} was dropped, and the debate goes on without it", self.name))
    }

    fn live_seat(&self) -> Result<usize, Violation> {
        self.require_live()?;
        self.seat()
    }

    fn unpaused_seat(&self) -> Result<usize, Violation> {
        let seat = self.live_seat()?;
        match &self.state.question {
            Some(open) => Err(Rule::QuestionOpen.broken(format!("question {} waits for the user's answer", open.id))),
            None => Ok(seat),
        }
    }

    /// The author's seat, if it is the one to speak or review.
    fn seat_with_the_floor(&self) -> Result<usize, Violation> {
        let seat = self.unpaused_seat()?;
        let due = self.state.turn().unwrap_or_default();
        Rule::Seal.require(!self.state.is_sealing(), || format!("{due} has not sealed its opening yet"))?;
        Rule::OutOfTurn.require(due == self.name, || match self.state.review() {
            Some(review) => format!("it is {due}'s turn to review summary {}, not {}'s", review.summary, self.name),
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

    fn open_points(&self) -> Result<u32, Violation> {
        if self.header.mode.is_structured() { self.block.required_number("open") } else { Ok(0) }
    }

    fn brief(&mut self) -> Verdict {
        let seat = self.live_seat()?;
        Rule::Brief.require(!self.state.subject_fixed, || "the debate already has a brief, a post or a summary")?;
        for voided in self.state.seats.iter_mut().filter(|seat| matches!(seat.seal, Seal::Made(_))) {
            voided.seal = Seal::Due;
        }
        self.state.give_turn(seat);
        Ok(())
    }

    fn post(&mut self) -> Verdict {
        let seat = if self.state.has_ended() {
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
        Rule::Rounds.require(!self.state.is_at_cap(), || format!("the cap of {} rounds is reached", self.state.cap))?;
        if let (Seal::Made(seal), Some(salt)) = (&self.state.seats[seat].seal, self.block.attr("salt")) {
            let opened = block::seal_of(&self.header.id, self.name, salt, &self.block.body);
            Rule::Seal.require(names::is_hex(salt, 32) && opened == *seal, || "the opening does not match its seal")?;
        }
        self.state.note_post_in_round(seat, self.open_points()?);
        self.state.give_turn(seat + 1);
        Ok(())
    }

    fn summary(&mut self) -> Verdict {
        let author = self.seat_with_the_floor()?;
        self.require_no_review(Rule::Summary)?;
        check_summary(self.header, &self.state, author)?;
        let dissent = self.open_points()? > 0;
        self.state.pass_review_on(Review { summary: self.n, author, reviewer: author, accepted: Vec::new(), dissent });
        Ok(())
    }

    fn acceptance(&mut self) -> Verdict {
        let seat = self.unpaused_seat()?;
        let mut review =
            self.state.review().cloned().ok_or_else(|| Rule::Acceptance.broken("no summary is under review"))?;
        Rule::Acceptance.require(review.author != seat, || format!("{} cannot accept its own summary", self.name))?;
        self.seat_with_the_floor()?;
        let named = self.block.required_number("summary")?;
        Rule::Acceptance.require(named == review.summary, || {
            format!("it accepts block {named}, but summary {} is under review", review.summary)
        })?;
        review.dissent |= self.open_points()? > 0;
        review.accepted.push(seat);
        if let Some(done) = self.state.pass_review_on(review) {
            let outcome = if self.header.mode.is_structured() && self.state.ruling.is_some() {
                Outcome::UserResolved
            } else if done.dissent || self.state.seats.iter().any(|seat| seat.dropped) {
                Outcome::Unresolved
            } else {
                Outcome::Consensus
            };
            self.state.converge(done.summary, self.n, &self.header.participants[done.author], outcome, &done.accepted);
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

    fn question(&mut self) -> Verdict {
        self.unpaused_seat()?;
        let id = format!("q{}", self.n);
        Rule::Question.require(self.block.required("to")? == names::USER, || "a question goes `to=user`")?;
        Rule::Question.require(self.block.required("id")? == id, || format!("this question's id must be {id}"))?;
        self.state.question = Some(Question { id, n: self.n });
        Ok(())
    }

    fn answer(&mut self) -> Verdict {
        self.require_live()?;
        let open = self.state.question.as_ref().ok_or_else(|| Rule::Answer.broken("no question is open"))?;
        Rule::Answer.require(self.block.required("to")? == open.id, || format!("the open question is {}", open.id))?;
        Rule::Answer.require(self.block.required("from")? == names::USER, || "an answer is `from=user`")?;
        if let Some(user) = &self.header.user {
            Rule::Answer.require(user == self.name, || format!("only {user} may answer in this debate"))?;
        }
        if self.block.attr("rounds").is_some() {
            let more = self.block.required_number("rounds")?;
            if self.header.mode.is_structured() {
                self.state.cap = self.state.cap.saturating_add(more);
            }
        }
        if let Some(name) = self.block.attr("drop") {
            self.drop_seat(name)?;
        }
        self.state.note_answer(self.block, self.name);
        Ok(())
    }

    fn drop_seat(&mut self, name: &str) -> Verdict {
        let seat = self.state.seat(name).filter(|&seat| !self.state.seats[seat].dropped).ok_or_else(|| {
            Rule::Answer.broken(format!("{} is not a seat that is still in the debate", quoted(name)))
        })?;
        Rule::Answer.require(!self.state.is_alone(), || "the last seat cannot be dropped")?;
        self.state.seats[seat].dropped = true;
        if let Phase::Turn(due) | Phase::Review(Review { author: due, .. }) = self.state.phase {
            self.state.give_turn(due);
        }
        Ok(())
    }

    fn seal(&mut self) -> Verdict {
        let seat = self.unpaused_seat()?;
        Rule::Seal.require(self.state.must_seal(seat), || format!("no seal is due from {}", self.name))?;
        let seal = &self.block.body;
        Rule::Seal.require(
            names::is_hex(seal, 64) && *seal == seal.to_lowercase(),
            || "a seal is a SHA-256 in lower-case hex",
        )?;
        self.state.seats[seat].seal = Seal::Made(seal.clone());
        Ok(())
    }

    fn closing(&mut self) -> Verdict {
        self.require_live()?;
        (self.state.phase, self.state.question) = (Phase::Closed, None);
        Ok(())
    }

    fn invitation(&mut self) -> Verdict {
        self.seat()?;
        let guest = self.block.required("guest")?;
        Rule::Invitation.require(names::is_name(guest), || format!("{} is not a valid name", quoted(guest)))?;
        Rule::Invitation.require(!self.state.knows(guest), || format!("{guest} is already in the debate"))?;
        if let Some(key) = self.block.attr("key") {
            let key = PublicKey::from_attribute(key)?;
            self.bind(Binding { name: guest.to_owned(), key, pinned: true, has_signed: false })?;
        }
        self.state.guests.push(guest.to_owned());
        Ok(())
    }

    fn review(&mut self) -> Verdict {
        let name = self.name;
        Rule::Review.require(self.state.is_guest(name), || format!("{name} is a seat, and only a guest reviews"))?;
        let converged = self.state.phase == Phase::Converged;
        let conclusion = self.state.conclusion.as_mut().filter(|_| converged);
        let conclusion = conclusion.ok_or_else(|| Rule::Review.broken("there is no standing conclusion to review"))?;
        let on = self.block.required_number("on")?;
        Rule::Review.require(on == conclusion.n, || {
            format!("it reviews block {on}, but the conclusion is block {}", conclusion.n)
        })?;
        match self.block.required("verdict")? {
            "comment" => {}
            "approve" => {
                conclusion.approved_by.retain(|guest| guest != name);
                conclusion.approved_by.push(name.to_owned());
            }
            "changes" => {
                conclusion.approved_by.retain(|guest| guest != name);
                // An imported decision can be an outsider's.
                let author = self.header.seat(&conclusion.author).unwrap_or(0);
                self.state.reopen(self.header);
                self.state.reviser = Some(author);
                self.state.give_turn(author);
            }
            _ => return Err(Rule::Review.broken("a verdict is approve, changes or comment")),
        }
        Ok(())
    }

    fn key_change(&mut self) -> Verdict {
        Rule::Format.require(!self.block.body.contains('\n'), || "a key change holds one public key line")?;
        let key = PublicKey::parse(&self.block.body)?;
        let pinned = self.state.binding(self.name).is_some_and(|old| old.pinned);
        self.bind(Binding { name: self.name.to_owned(), key, pinned, has_signed: false })
    }
}
