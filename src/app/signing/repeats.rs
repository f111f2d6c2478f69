//! Telling a command that is run again from a new move.

use super::request::Move;
use crate::app::App;
use crate::error::{Code, Error, Hint, Result, SeatStep};
use crate::protocol::{Block, Kind};
use crate::store::Head;

/// The number of the block that `spoken` repeats, if it does.
pub fn retried(head: &Head, spoken: &Move) -> Option<u32> {
    let (state, block) = (&head.state, spoken.block(&head.header, &head.state));
    if state.is_retry(&block) {
        return state.last_move.as_ref().map(|last| last.n);
    }
    // Others may have moved since. A move that had not seen its seat's last one, and says the same, is that one.
    let own = &state.typed.as_ref()?.sight.seats[state.seat(&spoken.name)?];
    (spoken.seen? < own.last && own.last_digest == block.digest()).then_some(own.last)
}

/// The same for a steer in format 1, which is an aside, and so is not the state's last move.
pub fn retried_note(app: &App, head: &Head, spoken: &Move) -> Option<u32> {
    if spoken.kind != Kind::Note || !spoken.is_a_steer() {
        return None;
    }
    let last = app.store.repo.history(head).ok()?.entries.pop()?;
    let digest = spoken.block(&head.header, &head.state).digest();
    (last.block.digest() == digest).then_some(last.n)
}

/// Refuses an earlier post of the seat that would now do something else: reopen the debate, or object.
pub fn require_same_meaning(app: &App, head: &Head, spoken: &Move, block: &Block) -> Result<()> {
    let role = head.state.role_of(&head.header, block);
    let changes_course = role.reopens && !spoken.reopen || role.objection;
    // An author who says what they saw has been judged by that.
    if block.kind != Kind::Post || !changes_course || spoken.seen.is_some() {
        return Ok(());
    }
    let (history, digest) = (app.store.repo.history(head)?, block.digest());
    let mut entries = history.entries.iter();
    let Some(first) = entries.rfind(|entry| entry.block.digest() == digest) else {
        return Ok(());
    };
    let (slug, name) = (head.slug(), &spoken.name);
    let has_fetched_news = spoken.held.as_ref() != Some(&head.commit);
    let repeated = |since: &str| {
        Error::refused(
            Code::Repeat,
            format!(
                "{name} posted this already, as block {}, and {since}; it was not posted again",
                first.n
            ),
        )
    };
    let mut later = history.entries[first.n as usize..].iter();
    let has_moved_since =
        later.any(|entry| entry.author() == name.as_str() && !entry.kind().is_aside());
    if role.reopens && (has_fetched_news || !has_moved_since && !first.role.reopens) {
        Err(repeated(&format!("{slug} has ended since")).hint(Hint::Reopen))
    } else if role.objection && has_fetched_news && !first.role.objection {
        Err(repeated("it would now object to a summary")
            .hint(SeatStep::ReadNews.for_seat(slug, name, false)))
    } else {
        Ok(())
    }
}
