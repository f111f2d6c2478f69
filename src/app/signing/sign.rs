//! Writing one block: judge it, sign it, deliver it, and keep its text if it is refused.

use std::borrow::Cow;

use super::build_block::{self, BuiltBlock};
use super::checks::check_body_within;
use super::request::Move;
use super::seen::{lost_race, with_seen};
use super::{citing, first_commit, next_step, proving, repeats, sealing, sending, sign_off};
use crate::app::names::slug_of;
use crate::app::people::guests;
use crate::app::{App, Snapshot, shown};
use crate::error::{Code, Error, ErrorCategory, Hint, Result};
use crate::protocol::point::PointId;
use crate::protocol::{
    Attr, Block, CommitId, Entry, Format, Header, History, Kind, Phase, PublicKey, Slug, State,
    rules,
};
use crate::store::drafts::HeldOpening;
use crate::store::sync::delivery::{self, Delivery};
use crate::store::{DebateLock, Head, Local, write};

#[derive(Debug, Clone)]
pub struct Written {
    pub slug: Slug,
    pub n: u32,
    pub block: Block,
    pub commit: Option<CommitId>,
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
            Kind::Question => self.block.attr(Attr::Id),
            Kind::Answer => self.block.attr(Attr::To),
            _ => None,
        }
    }
}

/// Each holds the debate as the writer saw it under its lock. Other processes may change it from then on.
enum Attempt {
    Appended {
        before: Box<Local>,
        head: Box<Head>,
        block: Block,
    },
    Retry {
        seen: Box<Local>,
        n: u32,
    },
}

/// A refused text is kept as a draft.
pub fn sign(app: &App, topic: &str, spoken: &Move) -> Result<Written> {
    let written = try_to_sign(app, topic, spoken).map_err(|error| {
        let error = with_replacement(app, topic, spoken, error);
        spoken.keep(&app.store.drafts, topic, error)
    })?;
    if let (Some(subject), Some(commit), false) = (
        sign_off::subject(spoken.kind),
        &written.commit,
        written.retry,
    ) {
        // These are written without reading the question that may be open.
        if !sign_off::is_on_points(spoken.kind) {
            app.store.shown.note_signed(&written.slug, subject, commit);
        }
    }
    Ok(written)
}

/// Whatever refused a sign-off, its author is shown what has arrived in the place of its subject.
fn with_replacement(app: &App, topic: &str, spoken: &Move, error: Error) -> Error {
    let replacement = shown::slug_here(app, topic)
        .and_then(|slug| app.store.load(&slug).ok()?)
        .and_then(|local| sign_off::replacement(app, &local.head, spoken).ok()?);
    match replacement {
        Some(replacement) if error.category == ErrorCategory::Refused => {
            replacement.show(app, spoken, error)
        }
        _ => error,
    }
}

fn try_to_sign(app: &App, topic: &str, spoken: &Move) -> Result<Written> {
    // The rules apply the limit of the debate's own format.
    check_body_within(
        &spoken.body,
        spoken.kind.body_limit(Format::V3),
        spoken.force,
    )?;
    let (debate, mut fetched) = match app.find(&slug_of(topic)?)? {
        Some(debate @ Snapshot::Signed(_)) => (debate, false),
        _ => (app.fetch_and_find(topic)?, true),
    };
    let slug = debate.slug();
    let spoken = &match &debate {
        Snapshot::Signed(local) => with_evidence(app, &local.head, spoken)?,
        Snapshot::Unsigned { .. } => Cow::Borrowed(spoken),
    };
    let delivery = delivery::begin(&app.store, slug)?;
    if let Snapshot::Unsigned { history, .. } = &debate {
        adopt(app, &debate, history, spoken)?;
    }
    // A move that got in while we waited for the lock is one that our author has not seen.
    let mut seen = spoken
        .moves_read
        .or(matches!(debate, Snapshot::Signed(_)).then(|| debate.state().moves));
    let mut unreached = None;
    let attempt = loop {
        let attempt = attempt(app, slug, spoken, seen);
        let may_be_stale = match &attempt {
            Ok(Attempt::Appended { .. }) => false,
            // A write that never learnt whether it had arrived is simply delivered.
            Ok(Attempt::Retry { seen, .. }) => !seen.is_undelivered(),
            Err(error) => !error.code.is_this_machines_fault(),
        };
        if !may_be_stale || fetched || !app.is_online() {
            break attempt;
        }
        (unreached, fetched, seen) = (app.fetch(slug).err(), true, spoken.moves_read);
    };
    match attempt {
        Ok(Attempt::Appended {
            before,
            head,
            block,
        }) => confirm(app, delivery, &before, &head, block),
        Ok(Attempt::Retry { seen, n }) => confirm_retry(app, delivery, &seen, n),
        Err(error) => Err(unreached.into_iter().fold(error, |error, why| {
            error.hint(format!("this goes by the local copy, since {why}"))
        })),
    }
}

/// The move, with its citations looked up and its proofs run.
fn with_evidence<'a>(app: &App, head: &Head, spoken: &'a Move) -> Result<Cow<'a, Move>> {
    proving::proved(app, head, citing::checked(app, head, spoken)?)
}

/// Imports a transcript of the shell tool. A refused write must leave the file alone, so it is judged first.
fn adopt(app: &App, debate: &Snapshot, history: &History, spoken: &Move) -> Result<()> {
    let (header, mut state) = (&history.header, history.state.clone());
    let key_of = |name: &str| app.store.keys.current(name).map(|signer| signer.public);
    let invitation = guests::own_invitation(app, header, &state, spoken)?;
    let importer = match &invitation {
        Some(invitation) => {
            let seat = invitation.signer()?;
            state = rules::advance(header, state, invitation, &key_of(seat)?)?;
            seat
        }
        None => debate
            .require_member(&spoken.name)
            .map(|()| spoken.name.as_str())?,
    };
    let block = spoken.block(header, &state);
    if !state.is_retry(&block) {
        build_block::check_typed(header, &state, spoken, &block)?;
        judge(header, &state, &block, &key_of(&spoken.name)?, spoken)?;
    }
    first_commit::adopt_unsigned(app, history, importer)
}

/// Makes a person a guest, but only once it is certain that what they came to say can be signed.
fn let_in(
    app: &App,
    lock: &DebateLock,
    head: &Head,
    invitation: &Block,
    spoken: &Move,
) -> Result<Head> {
    let seat = write::signer(&app.store, head, invitation.signer()?)?;
    let mut trial = head.clone();
    trial.state = rules::advance(&head.header, trial.state, invitation, &seat.public)?;
    rehearse(app, &trial, spoken)?;
    if let Some(replacement) = sign_off::replacement(app, head, spoken)? {
        return Err(replacement.refusal());
    }
    let invited = write::append(&app.store, lock, head, invitation, &seat)?;
    app.store.notice(format!(
        "{} is now a guest in {}, since this machine holds {}'s key",
        spoken.name,
        head.slug(),
        seat.name
    ));
    Ok(invited)
}

fn attempt(app: &App, slug: &Slug, spoken: &Move, seen: Option<u32>) -> Result<Attempt> {
    let lock = app.store.locks.debate(slug)?;
    let local = Box::new(
        app.store
            .load_locked(slug, &lock)?
            .ok_or_else(|| app.not_found(slug))?,
    );
    let (head, debate) = (local.head.clone(), Snapshot::Signed(local.clone()));
    let invitation = guests::own_invitation(app, &head.header, &head.state, spoken)?;
    if invitation.is_none() {
        debate.require_member(&spoken.name)?;
    }
    let spoken = &with_seen(app, &head, spoken)?;
    if let Some(n) = repeats::retried(&head, spoken)
        .or_else(|| repeats::retried_note(app, &head, spoken))
        .or_else(|| sealing::sealed_retry(app, &head, spoken))
    {
        return Ok(Attempt::Retry { seen: local, n });
    }
    debate.require_undamaged()?;
    let is_overtaken = (spoken.kind.is_reply() || spoken.moves_read.is_some())
        && match (spoken.seen, &head.state.last_move) {
            // The move says what it has seen, and the rules judge that.
            (Some(_), _) if head.state.typed.is_some() && spoken.moves_read.is_none() => false,
            (Some(block), Some(last)) if head.state.typed.is_none() && block < last.n => true,
            _ => seen.is_some_and(|seen| seen != head.state.moves),
        };
    let mut head = sealing::reveal_due(app, &lock, head)?;
    if let Some(invitation) = &invitation {
        head = let_in(app, &lock, &head, invitation, spoken)?;
    }
    let (head, block) = write_move(app, &lock, &head, spoken, is_overtaken)?;
    Ok(Attempt::Appended {
        before: local,
        head: Box::new(head),
        block,
    })
}

/// What signing `spoken` after `head` would do, or why it would be refused.
pub fn rehearse(app: &App, head: &Head, spoken: &Move) -> Result<BuiltBlock> {
    let spoken = &with_evidence(app, head, spoken)?;
    let built = build_block::build(app, head, spoken)?;
    judge_as_sent(
        head,
        spoken,
        built.block.clone(),
        &write::signer(&app.store, head, &spoken.name)?.public,
    )?;
    Ok(built)
}

fn write_move(
    app: &App,
    lock: &DebateLock,
    head: &Head,
    spoken: &Move,
    is_overtaken: bool,
) -> Result<(Head, Block)> {
    let (header, state, slug) = (&head.header, &head.state, head.slug());
    let signer = write::signer(&app.store, head, &spoken.name)?;
    let built = build_block::build(app, head, spoken);
    let block = match &built {
        Ok(built) => built.block.clone(),
        Err(error) if spoken.typed.is_some() => return Err(error.clone()),
        // Whether Markdown may be sent at all is told before how it is written.
        Err(_) => spoken.block(header, state),
    };
    let (block, opening) = judge_as_sent(head, spoken, block, &signer.public)?;
    if block.kind == Kind::Post && state.phase == Phase::Closed && !spoken.reopen {
        return Err(Error::refused(
            Code::Closed,
            format!("{slug} was closed, and this post may just be late"),
        )
        .hint(Hint::Reopen));
    }
    if is_overtaken && opening.is_none() {
        return Err(lost_race(slug, &spoken.name));
    }
    if let Some(replacement) = sign_off::replacement(app, head, spoken)? {
        return Err(replacement.refusal());
    }
    let built = built?;
    proving::require_same_revision(head, spoken)?;
    repeats::require_same_meaning(app, head, spoken, &block)?;
    built
        .warnings
        .iter()
        .chain(&citing::warning(header, &built.block))
        .chain(&proving::warning(head, spoken, &built.block))
        .for_each(|warning| app.store.notice(warning));
    if spoken.typed.is_some() && !built.unanswered.is_empty() {
        app.store.notice(format!(
            "with no verdict from {}, still open: {}",
            spoken.name,
            PointId::list(built.unanswered)
        ));
    }
    if let Some(opening) = opening {
        app.store.drafts.hold_opening(&block.body, &opening)?;
    }
    Ok((
        write::append(&app.store, lock, head, &block, &signer)?,
        block,
    ))
}

/// Delivers a new block, and finds out where a lost race left it.
fn confirm(
    app: &App,
    delivery: Delivery,
    before: &Local,
    head: &Head,
    block: Block,
) -> Result<Written> {
    let (slug, n) = (
        head.slug(),
        if block.kind == Kind::Brief {
            0
        } else {
            head.state.blocks
        },
    );
    let undelivered = sending::send(app, delivery.of(&block)).err();
    let mut written = Written {
        slug: slug.to_owned(),
        n,
        block,
        commit: Some(head.commit.clone()),
        retry: false,
        undelivered,
    };
    if app.store.remote.is_some() && app.store.repo.tip(slug)?.as_ref() != Some(&head.commit) {
        written = Written {
            undelivered: written.undelivered,
            ..landed(app, &app.store.repo.history(head)?, n, before.delivered())?
        };
    }
    if head.header.sealed && written.undelivered.is_none() {
        sealing::reveal_and_deliver(app, app.local(slug)?);
    }
    Ok(written)
}

fn confirm_retry(app: &App, delivery: Delivery, seen: &Local, n: u32) -> Result<Written> {
    let undelivered = seen
        .sharing
        .as_ref()
        .and_then(|_| sending::send(app, delivery).err());
    Ok(Written {
        retry: true,
        undelivered,
        ..landed(
            app,
            &app.store.repo.history(&seen.head)?,
            n,
            seen.delivered(),
        )?
    })
}

/// Where block `n` of `before` is now. If it was moved, it is somewhere after the `shared` commit.
fn landed(app: &App, before: &History, n: u32, shared: Option<&CommitId>) -> Result<Written> {
    let slug = &before.header.slug;
    let entry = before
        .entry(n)
        .or(before.brief.as_ref())
        .ok_or_else(|| app.not_found(slug))?;
    let now = app.local(slug)?.history(&app.store)?;
    let commit = |entry: &Entry| entry.signed.as_ref().map(|signed| signed.commit.clone());
    let unmoved = now
        .in_order()
        .find(|other| other.n == entry.n && other.signed == entry.signed);
    let mut newer = now
        .in_order()
        .rev()
        .take_while(|other| commit(other).as_ref() != shared);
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

fn judge(
    header: &Header,
    state: &State,
    block: &Block,
    key: &PublicKey,
    spoken: &Move,
) -> Result<()> {
    let judged = rules::apply(header, state, block, key)
        .and_then(|_| rules::check_as_writer(header, state, block));
    judged.map_err(|violation| next_step::explain(violation, header, state, spoken))
}

/// Judges `block`, or the seal that goes in its place. A seal comes with the opening that must be kept for it.
fn judge_as_sent(
    head: &Head,
    spoken: &Move,
    block: Block,
    key: &PublicKey,
) -> Result<(Block, Option<HeldOpening>)> {
    let (seal, opening) = build_block::is_sealed(&head.state, spoken)
        .then(|| sealing::seal(&head.header, &block))
        .unzip();
    let sent = seal.unwrap_or(block);
    judge(&head.header, &head.state, &sent, key, spoken).map(|()| (sent, opening))
}
