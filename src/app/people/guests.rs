//! Who may sign as a person. Whoever has a seat's key on their machine needs no invitation.

use crate::app::signing::request::Move;
use crate::app::{App, Snapshot};
use crate::error::{Code, Error, Hint, Result};
use crate::protocol::{Attr, Block, Header, Kind, Rule, SeatName, State, rules};

/// Whether this machine can sign for `name`. One that has not signed yet needs a key of that name here.
fn has_key(app: &App, state: &State, name: &str) -> bool {
    match state.binding(name) {
        Some(binding) => app.store.keys.find(name, &binding.key).is_some(),
        None => app.store.keys.has_key(name),
    }
}

/// A seat whose own key, as the debate has it, is on this machine. In a transcript that nobody signed, the first.
pub fn host<'a>(app: &App, header: &'a Header, state: &State) -> Option<&'a str> {
    let is_here = |seat: &&str| {
        state.keys.is_empty() || state.binding(seat).is_some() && has_key(app, state, seat)
    };
    let mut seats = header.participants.iter().map(String::as_str);
    seats.find(is_here)
}

/// Why `name` could not sign an answer, a steer or a review here, whatever it said.
pub fn obstacle(
    app: &App,
    header: &Header,
    state: &State,
    name: &str,
    kind: Kind,
) -> Option<Error> {
    let slug = &header.slug;
    if kind != Kind::Review
        && let Err(violation) = rules::check_is_user(header, name)
    {
        return Some(violation.into());
    }
    if kind == Kind::Review && state.seat(name).is_some() {
        let why = format!("{name} is a seat, and only a guest reviews");
        return Some(Error::refused(Rule::Review, why));
    }
    if state.binding(name).is_some() && !has_key(app, state, name) {
        let why = format!("in {slug}, {name} signs with a key that is not on this machine");
        return Some(Error::refused(Rule::WrongKey, why).hint("use the machine that has it"));
    }
    let is_let_in =
        state.knows(name) || header.user.is_none() && host(app, header, state).is_some();
    (!is_let_in).then(|| Snapshot::outsider(header, name))
}

/// The invitation that must come before `spoken`, if its author is new to the debate and may let themselves in.
pub fn own_invitation(
    app: &App,
    header: &Header,
    state: &State,
    spoken: &Move,
) -> Result<Option<Block>> {
    let guest = &spoken.name;
    if state.knows(guest) || !spoken.is_a_persons() || header.user.is_some() {
        return Ok(None);
    }
    let Some(seat) = host(app, header, state) else {
        return Ok(None);
    };
    let key = app.store.keys.current(guest)?.public;
    app.store.trust.admit(guest, &key).map_err(|violation| {
        Error::from(violation).hint(format!(
            "if this machine is {guest}'s, list its key: `debate key show {guest} | debate trust add {guest} -`"
        ))
    })?;
    let words = format!(
        "{guest} joins as a guest, from the machine that holds {seat}'s key. The tool wrote this, and not {seat}."
    );
    let invitation = Move::new(Kind::Invitation, seat, words)
        .with(Attr::Guest, guest)
        .with(Attr::Key, key.to_attribute());
    Ok(Some(invitation.block(header, state)))
}

/// Who signs the user's words when nobody is named: someone in the debate whose key is here, the asker first.
pub fn relay(app: &App, debate: &Snapshot, dropping: Option<&str>) -> Result<SeatName> {
    if let Some(user) = &debate.header().user {
        return Ok(SeatName::new(user));
    }
    let state = debate.state();
    let history = debate.history(&app.store)?;
    let asker = history.open_question().map(|question| question.author());
    let mut names: Vec<&str> = state.active().map(|seat| seat.name.as_str()).collect();
    names.extend(state.guests.iter().map(String::as_str));
    names.sort_by_key(|name| {
        (
            Some(*name) == dropping,
            state.binding(name).is_none(),
            Some(*name) != asker,
        )
    });
    let can_sign =
        |name: &&str| has_key(app, state, name) || matches!(debate, Snapshot::Unsigned { .. });
    let nobody = || {
        let why = format!(
            "nobody in {} has a key on this machine, and the user's words must be signed",
            debate.slug()
        );
        Error::refused(Code::Key, why).hint(Hint::NameSigner)
    };
    names
        .into_iter()
        .find(can_sign)
        .map(SeatName::new)
        .ok_or_else(nobody)
}
