//! Writing one block: judge it, sign it, deliver it, and keep its text if it is refused.

use super::{Debate, Service, next_step};
use crate::error::{Error, Failure, Result};
use crate::protocol::format::v1::ledger::Reading;
use crate::protocol::format::v1::template::deliberate::{self, Turn};
use crate::protocol::format::v1::template::{self, Misfit, discuss};
use crate::protocol::{Block, Entry, Header, Kind, Mode, Phase, PublicKey, Record, State, body, rules, secrets};
use crate::store::{DebateLock, Delivery, Head, Local, drafts};
use crate::system;

pub const BARE_ACCEPTANCE: &str = "Summary reviewed and accepted.";
pub const BARE_APPROVAL: &str = "Approved.";
pub const BARE_CLOSING: &str = "Closed with no conclusion.";

#[derive(Debug, Clone)]
pub struct Move {
    pub kind: Kind,
    /// Who signs it.
    pub name: String,
    pub body: String,
    pub attrs: Vec<(String, String)>,
    /// Gives up the seat's open points.
    pub concede: bool,
    /// Allows a post after a closing.
    pub reopen: bool,
    /// Allows a body that looks as if it holds a secret.
    pub force: bool,
    /// The state's count of moves when the author last read the debate.
    pub seen: Option<u32>,
}

impl Move {
    pub fn new(kind: Kind, name: &str, body: impl Into<String>) -> Self {
        let (name, body) = (name.to_owned(), body.into());
        Self { kind, name, body, attrs: Vec::new(), concede: false, reopen: false, force: false, seen: None }
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.attrs.push((name.to_owned(), value.to_string()));
        self
    }

    /// The block as it would stand after `state`, with the attributes that follow from the state filled in.
    fn block(&self, header: &Header, state: &State) -> Block {
        let mut block = Block::new(self.kind, &self.name, &system::timestamp(), &self.body);
        match self.kind {
            Kind::Question => block.set("id", format!("q{}", state.blocks + 1)),
            Kind::Answer => block.set("to", state.question.as_ref().map_or("", |question| &question.id)),
            Kind::Acceptance => block.set("summary", state.review().map_or(0, |review| review.summary)),
            Kind::Review => block.set("on", state.conclusion.as_ref().map_or(0, |conclusion| conclusion.n)),
            _ => {}
        }
        let is_objection = self.kind == Kind::Post && state.review().is_some();
        if header.mode.is_structured()
            && matches!(self.kind, Kind::Post | Kind::Summary | Kind::Acceptance)
            && !is_objection
        {
            block.set("open", 0);
        }
        self.attrs.iter().for_each(|(name, value)| block.set(name, value));
        block
    }

    fn draft_label(&self, slug: &str) -> String {
        let author = if self.kind == Kind::Answer { crate::protocol::names::USER } else { &self.name };
        format!("{slug}-{author}-{}", self.kind.noun())
    }
}

#[derive(Debug, Clone)]
pub struct Written {
    pub slug: String,
    pub n: u32,
    pub block: Block,
    pub commit: Option<String>,
    /// The block was there already, and nothing was written.
    pub retry: bool,
    /// The block is safe here, but has not reached the remote.
    pub undelivered: Option<Error>,
}

impl Written {
    /// Fails unless the block reached the remote.
    pub fn delivered(self) -> Result<Self> {
        self.undelivered.clone().map_or(Ok(self), Err)
    }

    /// The id of the question that the block asks or answers.
    pub fn question_id(&self) -> Option<&str> {
        match self.block.kind {
            Kind::Question => self.block.attr("id"),
            Kind::Answer => self.block.attr("to"),
            _ => None,
        }
    }
}

/// Each holds the debate as the writer saw it under its lock. Other processes may change it from then on.
enum Attempt {
    Appended { before: Box<Local>, head: Box<Head>, block: Block },
    Retry { seen: Box<Local>, n: u32 },
}

impl Service {
    pub fn speak(&self, topic: &str, spoken: &Move) -> Result<Written> {
        self.try_to_speak(topic, spoken).map_err(|error| self.keep_draft(topic, spoken, error))
    }

    pub(super) fn keep_draft(&self, topic: &str, spoken: &Move, error: Error) -> Error {
        let is_ours = matches!(spoken.kind, Kind::Invitation | Kind::KeyChange)
            || [BARE_ACCEPTANCE, BARE_APPROVAL, BARE_CLOSING].contains(&spoken.body.as_str());
        let label = spoken.draft_label(&super::slug_of(topic).unwrap_or_default());
        if is_ours { error } else { drafts::keep(self.store.dir(), &label, spoken.body.as_bytes(), error) }
    }

    fn try_to_speak(&self, topic: &str, spoken: &Move) -> Result<Written> {
        check_body(&spoken.body, spoken.force)?;
        let (debate, mut fetched) = self.find_or_fetch(topic)?;
        let slug = debate.slug();
        let delivery = self.store.begin_delivery(slug)?;
        if let Debate::Unsigned { record, .. } = &debate {
            debate.require_member(&spoken.name)?;
            // A refused write must leave the file alone, so it is judged before the import.
            let block = spoken.block(&record.header, &record.state);
            if !record.state.is_retry(&block) {
                judge(&record.header, &record.state, &block, &self.store.keys.current(&spoken.name)?.public)?;
            }
            self.adopt_unsigned(record, &spoken.name)?;
        }
        // A move that got in while we waited for the lock is one that our author has not seen.
        let mut seen = spoken.seen.or(matches!(debate, Debate::Signed(_)).then(|| debate.state().moves));
        let mut unreached = None;
        let attempt = loop {
            let attempt = self.attempt(slug, spoken, seen);
            let may_be_stale = match &attempt {
                Ok(Attempt::Appended { .. }) => false,
                // A write that never learnt whether it had arrived is simply delivered.
                Ok(Attempt::Retry { seen, .. }) => !seen.is_undelivered(),
                Err(error) => !["read-only", "disk-full", "busy", "signing", "io"].contains(&error.code),
            };
            if !may_be_stale || fetched || !self.is_online() {
                break attempt;
            }
            (unreached, fetched, seen) = (self.fetch(slug).err(), true, spoken.seen);
        };
        match attempt {
            Ok(Attempt::Appended { before, head, block }) => self.confirm(delivery, &before, &head, block),
            Ok(Attempt::Retry { seen, n }) => self.confirm_retry(delivery, &seen, n),
            Err(error) => Err(unreached
                .into_iter()
                .fold(error, |error, why| error.hint(format!("this goes by the local copy, since {why}")))),
        }
    }

    fn attempt(&self, slug: &str, spoken: &Move, seen: Option<u32>) -> Result<Attempt> {
        let lock = self.store.lock(slug)?;
        let local = Box::new(self.store.load_locked(slug, &lock)?.ok_or_else(|| self.not_found(slug))?);
        let (head, debate) = (local.head.clone(), Debate::Signed(local.clone()));
        debate.require_member(&spoken.name)?;
        let retried =
            head.state.last_move.as_ref().filter(|_| head.state.is_retry(&spoken.block(&head.header, &head.state)));
        if let Some(n) = retried.map(|last| last.n).or_else(|| self.sealed_retry(&head, spoken)) {
            return Ok(Attempt::Retry { seen: local, n });
        }
        debate.require_undamaged()?;
        let is_overtaken = spoken.kind.is_reply() && seen.is_some_and(|seen| seen != head.state.moves);
        let head = self.reveal_due(&lock, head)?;
        let (head, block) = self.write_move(&lock, &head, spoken, is_overtaken)?;
        Ok(Attempt::Appended { before: local, head: Box::new(head), block })
    }

    fn write_move(&self, lock: &DebateLock, head: &Head, spoken: &Move, is_overtaken: bool) -> Result<(Head, Block)> {
        let (header, state, slug) = (&head.header, &head.state, head.slug());
        let signer = self.store.signer(head, &spoken.name)?;
        let mut block = spoken.block(header, state);
        let seals = spoken.kind == Kind::Post
            && state.is_sealing()
            && state.seat(&spoken.name).is_some_and(|seat| state.must_seal(seat));
        if seals {
            let (seal, opening) = super::sealing::seal(header, &block);
            judge(header, state, &seal, &signer.public)?;
            self.fit_template(head, &mut block, false, true)?;
            self.store.hold_opening(&seal.body, &opening)?;
            block = seal;
        } else {
            judge(header, state, &block, &signer.public)?;
            if spoken.kind == Kind::Post && state.phase == Phase::Closed && !spoken.reopen {
                return Err(Error::refused("closed", format!("{slug} was closed, and this post may just be late"))
                    .hint("add `--reopen` if you mean to reopen it"));
            }
            if is_overtaken {
                return Err(lost_race(slug, &spoken.name));
            }
            self.fit_template(head, &mut block, spoken.concede, false)?;
        }
        Ok((self.store.append(lock, head, &block, &signer)?, block))
    }

    /// Checks a structured block against its template, and works out its `open` count.
    pub(super) fn fit_template(&self, head: &Head, block: &mut Block, concede: bool, sealed: bool) -> Result<()> {
        if block.attr("open").is_none() {
            return Ok(());
        }
        let (mode, kind, name) = (head.header.mode, block.kind, block.signer()?.to_owned());
        let ledger = || self.store.record(head).map(|record| Reading::of(&record));
        let judged = match (mode, kind) {
            (Mode::Deliberate, Kind::Post) => Turn::read(&block.body).map(|turn| (turn.open(), turn.warnings)),
            (_, Kind::Post) => ledger()?.judge_post(&name, head.state.blocks + 1, &block.body, sealed),
            _ => {
                let mut ledger = ledger()?;
                if concede {
                    ledger.concede(&name);
                    block.set("concede", true);
                }
                let fits = match (mode, kind) {
                    (Mode::Deliberate, Kind::Summary) => deliberate::read_summary(&block.body).map(drop),
                    (_, Kind::Summary) => discuss::check_summary(&block.body, &ledger.agreed_findings()),
                    _ => Ok(()),
                };
                fits.map(|()| (ledger.held_by(&name), Vec::new()))
            }
        };
        let (open, warnings) = judged.map_err(|Misfit(why)| {
            let template = template::text(mode, kind).unwrap_or_default();
            Error::refused("template", format!("the {} does not fit the {} template: {why}", kind.noun(), mode.word()))
                .hint(format!("write it like this:\n\n{template}"))
        })?;
        warnings.iter().filter(|_| block.attr("salt").is_none()).for_each(|warning| self.store.notice(warning));
        block.set("open", open);
        Ok(())
    }

    /// Delivers a new block, and finds out where a lost race left it.
    fn confirm(&self, delivery: Delivery, before: &Local, head: &Head, block: Block) -> Result<Written> {
        let (slug, n) = (head.slug(), if block.kind == Kind::Brief { 0 } else { head.state.blocks });
        let undelivered = self.deliver(delivery.of(&block)).err();
        let mut written =
            Written { slug: slug.to_owned(), n, block, commit: Some(head.commit.clone()), retry: false, undelivered };
        if self.store.remote.is_some() && self.store.tip(slug)?.as_ref() != Some(&head.commit) {
            written = Written {
                undelivered: written.undelivered,
                ..self.landed(&self.store.record(head)?, n, before.delivered())?
            };
        }
        if head.header.sealed && written.undelivered.is_none() {
            self.reveal_and_deliver(self.local(slug)?);
        }
        Ok(written)
    }

    fn confirm_retry(&self, delivery: Delivery, seen: &Local, n: u32) -> Result<Written> {
        let undelivered = seen.sharing.as_ref().and_then(|_| self.deliver(delivery).err());
        Ok(Written { retry: true, undelivered, ..self.landed(&self.store.record(&seen.head)?, n, seen.delivered())? })
    }

    /// Where block `n` of `before` is now. If it was moved, it is somewhere after the `shared` commit.
    fn landed(&self, before: &Record, n: u32, shared: Option<&str>) -> Result<Written> {
        let slug = &before.header.slug;
        let entry = before.entry(n).or(before.brief.as_ref()).ok_or_else(|| self.not_found(slug))?;
        let now = self.record(&self.local(slug)?)?;
        let commit = |entry: &Entry| entry.signed.as_ref().map(|signed| signed.commit.clone());
        let unmoved = now.in_order().find(|other| other.n == entry.n && other.signed == entry.signed);
        let mut newer = now.in_order().rev().take_while(|other| commit(other).as_deref() != shared);
        let found = unmoved.or_else(|| newer.find(|other| before.is_same_move(entry, &now, other)));
        let found = found.ok_or_else(|| lost_race(slug, before.signer(entry)))?;
        Ok(Written {
            slug: slug.clone(),
            n: found.n,
            block: found.block.clone(),
            commit: commit(found),
            retry: false,
            undelivered: None,
        })
    }

    /// Pushes, or says how the block will get there.
    pub(super) fn deliver(&self, delivery: Delivery) -> Result<()> {
        let slug = delivery.slug().to_owned();
        let delivered = match &self.store.remote {
            None => Ok(()),
            Some(_) if self.offline => {
                Err(Error::new(Failure::Remote, "offline", "nothing was pushed, because of --offline"))
            }
            Some(_) => self.store.deliver(delivery),
        };
        delivered.map_err(|error| not_delivered(&slug, error))
    }
}

pub(super) fn not_delivered(slug: &str, mut error: Error) -> Error {
    // Exit 2 would say that nothing was written.
    if error.failure == Failure::Refused {
        error.failure = Failure::Remote;
    }
    error.hint(format!("what you wrote is safe here, and `debate sync {slug}` or `debate wait` delivers it"))
}

fn judge(header: &Header, state: &State, block: &Block, key: &PublicKey) -> Result<()> {
    let judged = rules::apply(header, state, block, key).map(drop);
    judged.map_err(|violation| {
        next_step::explain(violation, header, state, block.signer().unwrap_or_default(), block.kind)
    })
}

fn lost_race(slug: &str, name: &str) -> Error {
    Error::refused("race", format!("another move reached {slug} first, so this one was not recorded"))
        .hint(format!("read what is new with `debate wait {slug} {name} --new`"))
}

pub(super) fn check_body(text: &str, force: bool) -> Result<()> {
    body::check(text).map_err(|violation| {
        let is_long = text.len() > crate::protocol::limits::BODY_BYTES;
        Error::from(violation).hint(if is_long {
            "shorten it"
        } else {
            "give UTF-8 text as an argument, with -m, with -F FILE, or on standard input"
        })
    })?;
    check_secrets(text, force)
}

pub(super) fn check_secrets(text: &str, force: bool) -> Result<()> {
    match secrets::find(text).first().filter(|_| !force) {
        None => Ok(()),
        Some(secret) => {
            let line = body::line_at(text.as_bytes(), secret.range.start);
            Err(Error::refused(
                "secret",
                format!("line {line} seems to hold {}, and this history is permanent and shared", secret.what),
            )
            .hint("take it out, or add `--force` if it is no secret"))
        }
    }
}
