//! A seat's move, typed or in Markdown.

use std::sync::Arc;

use crate::app::App;
use crate::app::drafts::keeping;
use crate::app::names::name_of;
use crate::app::proofs::Prover;
use crate::app::shown::{self, Pin};
use crate::app::signing::request::{BARE_CLOSING, Move};
use crate::app::signing::sign::{Written, sign};
use crate::error::Result;
use crate::moves::Secrets;
use crate::protocol::frozen::wording::BARE_ACCEPTANCE;
use crate::protocol::{CommitId, Kind};

pub struct Speak<'a> {
    pub topic: &'a str,
    pub name: &'a str,
    pub words: Words<'a>,
    /// Allows a post after a closing.
    pub reopen: bool,
    /// Allows a text that looks as if it holds a secret, a citation that is not found, and a proof that fails.
    pub force: bool,
    /// The commit that the author was last shown, where the door remembers that.
    pub shown: Option<CommitId>,
    /// The summary that an acceptance or an objection is on.
    pub on: Option<Pin>,
    /// With none, no proof is run.
    pub prover: Option<Arc<Prover>>,
}

#[derive(Clone, Copy)]
pub enum Words<'a> {
    Json(&'a str),
    /// After a refusal for its citations or proofs. Those that still fail are recorded as such.
    JsonAgain(&'a str),
    Markdown {
        kind: Kind,
        text: Option<&'a str>,
        concede: bool,
    },
}

/// What a move of this kind says when it is given no text. `None` if it needs one.
pub fn bare_text(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Acceptance => Some(BARE_ACCEPTANCE),
        Kind::Closing => Some(BARE_CLOSING),
        _ => None,
    }
}

impl Speak<'_> {
    pub fn run(self, app: &App) -> Result<Written> {
        let text = match self.words {
            Words::Json(json) | Words::JsonAgain(json) => Some(json),
            Words::Markdown { text, .. } => text,
        };
        let spoken = keeping(&app.store.config, text, || self.to_move())?;
        sign(
            app,
            self.topic,
            &Move {
                reopen: self.reopen,
                shown: self.shown,
                pin: self.on,
                prover: self.prover,
                held: shown::held(app, self.topic),
                ..spoken
            },
        )
    }

    fn to_move(&self) -> Result<Move> {
        let name = name_of(self.name)?;
        match self.words {
            Words::Json(json) | Words::JsonAgain(json) => {
                let secrets = if self.force {
                    Secrets::Allow
                } else {
                    Secrets::Refuse
                };
                Ok(Move {
                    keeps_unfound: self.force || matches!(self.words, Words::JsonAgain(_)),
                    ..Move::of_json(&name, json, secrets)?
                })
            }
            Words::Markdown {
                kind,
                text,
                concede,
            } => {
                let given = text.filter(|text| !text.trim().is_empty());
                let body = given.or(bare_text(kind)).unwrap_or_default();
                Ok(Move {
                    concede,
                    force: self.force,
                    ..Move::new(kind, &name, body)
                })
            }
        }
    }
}
