//! How much of the debate a move's author had seen.

use super::build_block;
use super::request::Move;
use crate::app::{App, shown};
use crate::error::{Code, Error, Result, SeatStep};
use crate::protocol::{CommitId, Kind, Slug};
use crate::store::Head;
use crate::store::repo::verify;

/// `spoken`, with the number of the last block in the commit that its author was shown.
pub fn with_seen(app: &App, head: &Head, spoken: &Move) -> Result<Move> {
    let is_a_seats = spoken.kind.is_reply() || spoken.kind == Kind::Question;
    let Some(commit) = spoken.shown.as_ref().filter(|_| is_a_seats) else {
        return Ok(spoken.clone());
    };
    let seen = last_block_shown(app, head, spoken, commit)?
        .ok_or_else(|| lost_race(head.slug(), &spoken.name))?;
    let mut spoken = spoken.clone();
    if head.state.typed.is_some() {
        spoken.seen = Some(spoken.seen.map_or(seen, |said| said.min(seen)));
    }
    Ok(spoken)
}

/// `None` if the move answers something that is no longer so.
fn last_block_shown(
    app: &App,
    head: &Head,
    spoken: &Move,
    commit: &CommitId,
) -> Result<Option<u32>> {
    let is_sealed = build_block::is_sealed(&head.state, spoken);
    match verify::walk(&app.store.repo.objects()?, &head.commit, Some(commit)) {
        Ok((later, true)) if later.is_empty() || !is_sealed => {
            return Ok(Some(head.state.blocks.saturating_sub(later.len() as u32)));
        }
        _ => {}
    }
    let Some(then) = shown::history_at(app, head.slug(), commit) else {
        return Ok(None);
    };
    let now = app.store.repo.history(head)?;
    Ok(match shown::last_move_now(&then, &now) {
        _ if then.brief_text() != now.brief_text() => None,
        // An opening does not depend on the seals of others.
        last if is_sealed => last.or(Some(0)),
        last => last,
    })
}

pub fn lost_race(slug: &Slug, name: &str) -> Error {
    Error::refused(
        Code::Race,
        format!("another move reached {slug} first, so this one was not recorded"),
    )
    .hint(SeatStep::ReadNews.for_seat(slug, name, false))
}
