//! The user's answer to the open question.

use super::{guests, rulings};
use crate::app::names::optional_name;
use crate::app::shown::{self, Pin};
use crate::app::signing::request::Move;
use crate::app::signing::sign::{Written, sign};
use crate::app::{App, Freshness};
use crate::error::Result;
use crate::protocol::{Attr, CommitId, Kind, names};

#[derive(Debug, Clone, Default)]
pub struct Answer<'a> {
    pub topic: &'a str,
    /// It may be left out with `drop` or `rounds`.
    pub text: Option<&'a str>,
    /// By default someone in the debate whose key is here.
    pub signer: Option<&'a str>,
    pub drop: Option<&'a str>,
    pub rounds: Option<u32>,
    pub force: bool,
    /// The question that the person read, so that the answer cannot go to a later one.
    pub on: Option<Pin>,
    /// The commit that they were last shown, where the door remembers that.
    pub shown: Option<CommitId>,
}

impl Answer<'_> {
    pub fn run(self, app: &App) -> Result<Written> {
        let held = shown::held(app, self.topic);
        self.run_after(app, held, None)
    }

    /// For a caller that may have fetched since the store `held` that commit, and wrote the text for question `to`.
    pub fn run_after(self, app: &App, held: Option<CommitId>, to: Option<&str>) -> Result<Written> {
        let body = match (self.text, self.drop, self.rounds) {
            (Some(text), ..) => text.to_owned(),
            (None, Some(seat), _) => format!("Go on without {seat}."),
            (None, None, Some(more)) => format!("Go on for {more} more round(s)."),
            (None, None, None) => String::new(),
        };
        let unsigned = Move {
            force: self.force,
            pin: self.on.clone(),
            shown: self.shown.clone(),
            held,
            attrs: Vec::from_iter(to.map(|id| (Attr::To, id.to_owned()))),
            ..Move::new(Kind::Answer, names::USER, body)
        };
        let spoken = self.addressed(app, unsigned.clone());
        sign(
            app,
            self.topic,
            &spoken.map_err(|error| unsigned.keep(&app.store.drafts, self.topic, error))?,
        )
    }

    fn addressed(&self, app: &App, mut spoken: Move) -> Result<Move> {
        let signer = optional_name(self.signer)?;
        let dropped = optional_name(self.drop)?;
        let debate = app.open(self.topic, Freshness::Known)?;
        spoken.name = match signer {
            Some(name) => name,
            None => guests::relay(app, &debate, dropped.as_deref())?,
        };
        if let Some(seat) = dropped {
            spoken = spoken.with(Attr::Drop, seat);
        }
        rulings::with_rounds(app, &debate, spoken, self.rounds)
    }
}
