//! Sealed openings: to the agent an ordinary post, whose text the tool keeps and reveals when it is due.

use super::speak::Move;
use super::{Debate, Service};
use crate::error::Result;
use crate::protocol::state::Seal;
use crate::protocol::{Block, Header, Kind, Phase, block};
use crate::store::drafts::HeldOpening;
use crate::store::{DebateLock, Head};
use crate::system;

/// The seal that stands in for `post`, and what must be kept to reveal it.
pub fn seal(header: &Header, post: &Block) -> (Block, HeldOpening) {
    let opening = HeldOpening { salt: system::random_hex(16), text: post.body.clone() };
    let body = block::seal_of(&header.id, post.author().unwrap_or_default(), &opening.salt, &opening.text);
    let attrs = post.attrs.iter().filter(|(name, _)| name != "open").cloned().collect();
    (Block { kind: Kind::Seal, attrs, body }, opening)
}

impl Service {
    fn held_for(&self, head: &Head, seat: usize) -> Option<HeldOpening> {
        let Seal::Made(seal) = &head.state.seats[seat].seal else { return None };
        self.store.held_opening(seal).filter(|_| !head.state.has_ended())
    }

    /// The number of the seal, if `spoken` repeats an opening that is sealed and not yet revealed.
    pub(super) fn sealed_retry(&self, head: &Head, spoken: &Move) -> Option<u32> {
        let seat = head.state.seat(&spoken.name).filter(|_| spoken.kind == Kind::Post)?;
        self.held_for(head, seat).filter(|opening| opening.text == spoken.body)?;
        let record = self.store.record(head).ok()?;
        record
            .entries
            .iter()
            .rfind(|entry| entry.kind() == Kind::Seal && entry.author() == spoken.name)
            .map(|entry| entry.n)
    }

    fn due_opening(&self, head: &Head) -> Option<(String, HeldOpening)> {
        let state = &head.state;
        let Phase::Turn(seat) = state.phase else { return None };
        let opening = self.held_for(head, seat).filter(|_| !state.is_sealing() && state.question.is_none())?;
        Some((state.seats[seat].name.clone(), opening))
    }

    /// Posts each opening that is due and is held in this store.
    pub(super) fn reveal_due(&self, lock: &DebateLock, mut head: Head) -> Result<Head> {
        while let Some((name, opening)) = self.due_opening(&head) {
            let mut post = Block::new(Kind::Post, &name, &system::timestamp(), opening.text)
                .with("open", 0)
                .with("salt", opening.salt);
            // What the seal says of its author, a stand-in for one, holds for the opening too.
            let record = self.store.record(&head)?;
            let seal = record.entries.iter().rfind(|entry| entry.kind() == Kind::Seal && entry.author() == name);
            for (attribute, value) in
                seal.iter().flat_map(|seal| &seal.block.attrs).filter(|(attribute, _)| attribute != "ts")
            {
                post.set(attribute, value);
            }
            self.fit_template(&head, &mut post, false, true)?;
            head = self.store.append(lock, &head, &post, &self.store.signer(&head, &name)?)?;
        }
        Ok(head)
    }

    /// A failure leaves the opening held, for the next command to try again.
    pub(super) fn reveal_and_deliver(&self, debate: Debate) -> Debate {
        if !matches!(&debate, Debate::Signed(local) if self.due_opening(&local.head).is_some())
            || debate.damage().is_some()
        {
            return debate;
        }
        let slug = debate.slug();
        let reveal = || {
            let delivery = self.store.begin_delivery(slug)?;
            let lock = self.store.lock(slug)?;
            if let Some(local) = self.store.load_locked(slug, &lock)? {
                self.reveal_due(&lock, local.head)?;
            }
            drop(lock);
            self.deliver(delivery)
        };
        if let Err(error) = reveal() {
            self.store
                .notice(format!("a sealed opening is due, and has not reached the others: {}", error.full_text()));
        }
        self.local(slug).unwrap_or(debate)
    }
}
