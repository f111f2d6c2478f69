//! The user's guidance, given unasked. It takes no turn.

use super::{guests, rulings};
use crate::app::names::optional_name;
use crate::app::shown::{self, Pin};
use crate::app::signing::request::Move;
use crate::app::signing::sign::{Written, sign};
use crate::app::{App, Freshness};
use crate::error::Result;
use crate::protocol::block::STEER_NOTE;
use crate::protocol::{Attr, CommitId, Format, Kind, names};

pub struct Steer<'a> {
    pub topic: &'a str,
    pub text: &'a str,
    /// By default someone in the debate whose key is here.
    pub signer: Option<&'a str>,
    pub force: bool,
}

/// What a steer with rulings needs besides.
#[derive(Default)]
pub struct Terms {
    pub rounds: Option<u32>,
    /// The commit at which the person read the points.
    pub on: Option<Pin>,
    /// The commit that the store held before anything was fetched.
    pub held: Option<CommitId>,
}

impl Steer<'_> {
    pub fn run(self, app: &App) -> Result<Written> {
        let terms = Terms {
            held: shown::held(app, self.topic),
            ..Terms::default()
        };
        self.run_on(app, terms)
    }

    pub fn run_on(self, app: &App, terms: Terms) -> Result<Written> {
        let unsigned = Move {
            force: self.force,
            pin: terms.on,
            held: terms.held,
            ..Move::new(Kind::Steer, names::USER, self.text)
        };
        let spoken = self
            .addressed(app, unsigned.clone(), terms.rounds)
            .map_err(|error| unsigned.keep(&app.store.drafts, self.topic, error))?;
        let written = sign(app, self.topic, &spoken)?;
        if let Some(open) = &app.local(&written.slug)?.state().question {
            app.store.notice(format!(
                "the seats still wait for the answer to question {}, which a steer does not give",
                open.id
            ));
        }
        Ok(written)
    }

    fn addressed(&self, app: &App, mut spoken: Move, rounds: Option<u32>) -> Result<Move> {
        let signer = optional_name(self.signer)?;
        let debate = app.open(self.topic, Freshness::Known)?;
        spoken.name = signer.map_or_else(|| guests::relay(app, &debate, None), Ok)?;
        if debate.header().format == Format::V1 {
            spoken.kind = Kind::Note;
            return Ok(spoken.with(Attr::Kind, STEER_NOTE));
        }
        rulings::with_rounds(app, &debate, spoken, rounds)
    }
}
