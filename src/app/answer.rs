//! The user's answer to the open question.

use super::names::optional_name;
use super::shown::{self, Pin};
use super::signing::sign::{Written, sign};
use super::signing::spoken::Move;
use super::{App, Freshness, Snapshot};
use crate::error::{Code, Error, Hint, Result};
use crate::protocol::ledger::Ledger;
use crate::protocol::point::PointStatus;
use crate::protocol::ruling::{self, Ruling};
use crate::protocol::{Attr, Kind, names};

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
    pub shown: Option<String>,
}

impl Answer<'_> {
    pub fn run(self, app: &App) -> Result<Written> {
        let held = shown::held(app, self.topic);
        self.run_after(app, held, None)
    }

    /// For a caller that may have fetched since the store `held` that commit, and wrote the text for question `to`.
    pub(super) fn run_after(
        self,
        app: &App,
        held: Option<String>,
        to: Option<&str>,
    ) -> Result<Written> {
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
        if self.rounds == Some(0) {
            return Err(Error::usage("the number of rounds must be at least 1")
                .hint("leave it out for none"));
        }
        let signer = optional_name(self.signer)?;
        let dropped = optional_name(self.drop)?;
        let debate = app.open(self.topic, Freshness::Known)?;
        spoken.name = match signer {
            Some(name) => name,
            None => relay(app, &debate, dropped.as_deref())?,
        };
        if let Some(seat) = dropped {
            spoken = spoken.with(Attr::Drop, seat);
        }
        if let Some(more) = self.rounds {
            spoken = spoken.with(Attr::Rounds, more);
        } else if asks_to_discuss(app, &debate, &spoken.body)? {
            spoken = spoken.with(Attr::Rounds, 1);
        }
        Ok(spoken)
    }
}

/// Whether a line of the answer rules `discuss` on an open point, which takes one more round.
fn asks_to_discuss(app: &App, debate: &Snapshot, answer: &str) -> Result<bool> {
    let mut rulings = ruling::read(answer, &debate.header().participants);
    rulings.retain(|(_, ruling)| *ruling == Ruling::Discuss);
    if rulings.is_empty() {
        return Ok(false);
    }
    let ledger = Ledger::of(&debate.history(&app.store)?);
    let mut points = rulings.iter().filter_map(|(id, _)| ledger.find(*id));
    Ok(points.any(|point| point.status == PointStatus::Open))
}

/// Someone in the debate whose key is on this machine, the asker first.
fn relay(app: &App, debate: &Snapshot, dropping: Option<&str>) -> Result<String> {
    if let Some(user) = &debate.header().user {
        return Ok(user.clone());
    }
    let state = debate.state();
    let history = debate.history(&app.store)?;
    let asker = history.open_question().map(|question| question.author());
    let mut names: Vec<&str> = state
        .active()
        .map(|seat| seat.name.as_str())
        .chain(state.guests.iter().map(String::as_str))
        .collect();
    names.sort_by_key(|name| {
        (
            Some(*name) == dropping,
            state.binding(name).is_none(),
            Some(*name) != asker,
        )
    });
    let has_key = |name: &&str| match state.binding(name) {
        Some(binding) => app.store.keys.find(name, &binding.key).is_some(),
        None => app.store.keys.has_key(name) || matches!(debate, Snapshot::Unsigned { .. }),
    };
    names
        .into_iter()
        .find(has_key)
        .map(str::to_owned)
        .ok_or_else(|| {
            Error::refused(
                Code::Key,
                format!(
                    "nobody in {} has a key on this machine, and an answer must be signed",
                    debate.slug()
                ),
            )
            .hint(Hint::NameSigner)
        })
}
