//! Letting a person in as a guest.

use super::guests;
use crate::app::drafts::keeping;
use crate::app::names::name_of;
use crate::app::signing::request::{BARE_INVITATION, Move};
use crate::app::signing::sign::{Written, sign};
use crate::app::{App, Freshness};
use crate::error::{Code, Error, Result};
use crate::protocol::{Attr, Kind, SeatName};

/// The guest's key is pinned if the trust list has it.
pub struct Invite<'a> {
    pub topic: &'a str,
    /// By default one whose key is here.
    pub seat: Option<&'a str>,
    pub guest: &'a str,
    pub text: Option<&'a str>,
}

impl Invite<'_> {
    pub fn run(self, app: &App) -> Result<Written> {
        let names = || Ok((self.seat(app)?, name_of(self.guest)?));
        let (seat, guest) = keeping(&app.store.config, self.text, names)?;
        let body = self
            .text
            .map_or_else(|| format!("{guest} {BARE_INVITATION}"), str::to_owned);
        let mut spoken = Move::new(Kind::Invitation, &seat, body).with(Attr::Guest, &guest);
        let mut trust = app.store.trust.clone();
        // The guest may have joined the team since the project was last fetched.
        if trust.has_team() && !trust.lists(&guest) && !app.offline {
            trust = app.store.catch_up_with_team()?;
        }
        match trust.sole_key(&guest, &[]) {
            Some(key) => spoken = spoken.with(Attr::Key, key.to_attribute()),
            None => app.store.notice(format!(
                "the trust list gives no single key for {guest}, so whoever first signs as {guest} gets that name"
            )),
        }
        sign(app, self.topic, &spoken)
    }

    fn seat(&self, app: &App) -> Result<SeatName> {
        if let Some(seat) = self.seat {
            return name_of(seat);
        }
        let debate = app.open(self.topic, Freshness::Known)?;
        let seat = guests::host(app, debate.header(), debate.state());
        seat.map(SeatName::new).ok_or_else(|| {
            let why = format!(
                "only a seat can invite someone, and no seat of {} has its key on this machine",
                debate.slug()
            );
            Error::refused(Code::Key, why).hint("invite from a machine that has one")
        })
    }
}
