//! Letting a person in as a guest.

use super::App;
use super::names::name_of;
use super::signing::sign::{Written, sign};
use super::signing::spoken::{BARE_INVITATION, Move};
use super::unsent::keeping;
use crate::error::Result;
use crate::protocol::{Attr, Kind};

/// The guest's key is pinned if the trust list has it.
pub struct Invite<'a> {
    pub topic: &'a str,
    pub seat: &'a str,
    pub guest: &'a str,
    pub text: Option<&'a str>,
}

impl Invite<'_> {
    pub fn run(self, app: &App) -> Result<Written> {
        let names = || Ok((name_of(self.seat)?, name_of(self.guest)?));
        let (seat, guest) = keeping(&app.store.config, self.text, names)?;
        let body = self
            .text
            .map_or_else(|| format!("{guest} {BARE_INVITATION}"), str::to_owned);
        let mut spoken = Move::new(Kind::Invitation, &seat, body).with(Attr::Guest, &guest);
        match app.store.trust.sole_key(&guest, &[]) {
            Some(key) => spoken = spoken.with(Attr::Key, key.to_attribute()),
            None => app.store.notice(format!(
                "the trust list gives no single key for {guest}, so the first key to sign under that name gets it"
            )),
        }
        sign(app, self.topic, &spoken)
    }
}
