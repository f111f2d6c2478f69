//! Sealed openings: to the agent an ordinary post, whose text the tool keeps and reveals when it is due.

use super::request::Move;
use super::{build_block, sending};
use crate::app::{App, Snapshot};
use crate::error::{Notice, Result};
use crate::protocol::{Attr, Block, Entry, Header, Kind, Phase, block};
use crate::store::drafts::{Held, HeldOpening};
use crate::store::repair::corruption::Corruption;
use crate::store::sync::delivery;
use crate::store::{DebateLock, Head, write};
use crate::system;

/// The seal that stands in for `post`, and what must be kept to reveal it.
pub fn seal(header: &Header, post: &Block) -> (Block, HeldOpening) {
    let opening = HeldOpening {
        salt: system::random_hex(16),
        text: post.sealed_text(header.format),
    };
    let body = block::seal_of(
        &header.id,
        post.author().unwrap_or_default(),
        &opening.salt,
        &opening.text,
    );
    let attrs = post
        .attrs
        .iter()
        .filter(|(name, _)| name != "open")
        .cloned()
        .collect();
    (
        Block {
            kind: Kind::Seal,
            attrs,
            ..Block::bare(Kind::Seal, body)
        },
        opening,
    )
}

/// A damaged opening counts as one on a lost machine: the seat posts it again, and it is not as sealed.
fn held_for(app: &App, head: &Head, seat: usize) -> Option<HeldOpening> {
    match app.store.drafts.held_for(head, seat) {
        Held::Opening(opening) => Some(opening),
        Held::Damaged(path) if app.store.drafts.is_news(&path) => {
            let (slug, seat) = (head.slug(), head.state.seats[seat].name.clone());
            app.store.notice(format!(
                "{}, so a new post takes its place, and is not as sealed; `debate repair {slug}` keeps what is left as a draft",
                Corruption::Opening { seat, path }
            ));
            None
        }
        Held::Damaged(_) | Held::Nothing => None,
    }
}

/// The number of the seal, if `spoken` repeats an opening that is sealed and not yet revealed.
pub fn sealed_retry(app: &App, head: &Head, spoken: &Move) -> Option<u32> {
    if spoken.kind != Kind::Post {
        return None;
    }
    let seat = head.state.seat(&spoken.name)?;
    let (held, seal) = (
        held_for(app, head, seat)?,
        seal_of(app, head, &spoken.name).ok()??,
    );
    let opening = held.post(head.header.format, &seal.block).ok()?;
    (opening.digest() == spoken.block(&head.header, &head.state).digest()).then_some(seal.n)
}

fn seal_of(app: &App, head: &Head, name: &str) -> Result<Option<Entry>> {
    let is_its_seal = |entry: &Entry| entry.kind() == Kind::Seal && entry.author() == name;
    Ok(app
        .store
        .repo
        .history(head)?
        .entries
        .into_iter()
        .rfind(is_its_seal))
}

fn due_opening(app: &App, head: &Head) -> Option<(String, HeldOpening)> {
    let state = &head.state;
    let Phase::Turn(seat) = state.phase else {
        return None;
    };
    if state.is_sealing() || state.question.is_some() {
        return None;
    }
    let opening = held_for(app, head, seat)?;
    Some((state.seats[seat].name.clone(), opening))
}

/// Posts each opening that is due and is held in this store.
pub fn reveal_due(app: &App, lock: &DebateLock, mut head: Head) -> Result<Head> {
    while let Some((name, opening)) = due_opening(app, &head) {
        let Some(seal) = seal_of(app, &head, &name)? else {
            break;
        };
        let mut post = Block::new(Kind::Post, &name, &system::timestamp(), "");
        if !head.header.is_revisable() {
            post.set(Attr::Open, 0);
        }
        post.set(Attr::Salt, &opening.salt);
        let held = opening.post(head.header.format, &seal.block)?;
        held.attrs
            .iter()
            .filter(|(attribute, _)| attribute != "ts")
            .for_each(|(attribute, value)| post.set_named(attribute, value));
        (post.body, post.acts) = (held.body, held.acts);
        build_block::count_opening(app, &head, &mut post)?;
        head = write::append(
            &app.store,
            lock,
            &head,
            &post,
            &write::signer(&app.store, &head, &name)?,
        )?;
    }
    Ok(head)
}

/// A failure leaves the opening held, for the next command to try again.
pub fn reveal_and_deliver(app: &App, debate: Snapshot) -> Snapshot {
    if !matches!(&debate, Snapshot::Signed(local) if due_opening(app, &local.head).is_some())
        || debate.damage().is_some()
    {
        return debate;
    }
    let slug = debate.slug();
    let reveal = || {
        let delivery = delivery::begin(&app.store, slug)?;
        let lock = app.store.locks.debate(slug)?;
        if let Some(local) = app.store.load_locked(slug, &lock)? {
            reveal_due(app, &lock, local.head)?;
        }
        drop(lock);
        sending::send(app, delivery)
    };
    if let Err(error) = reveal() {
        app.store.notice(Notice::about(
            "a sealed opening is due, and has not reached the others: ",
            &error,
        ));
    }
    app.local(slug).unwrap_or(debate)
}
