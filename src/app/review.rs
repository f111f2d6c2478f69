//! A guest's review of the conclusion.

use super::names::name_of;
use super::shown::{self, Pin};
use super::signing::sign::{Written, sign};
use super::signing::spoken::{BARE_APPROVAL, Move};
use super::unsent::keeping;
use super::{App, Freshness};
use crate::error::{Error, Hint, Result};
use crate::protocol::action::Judgement;
use crate::protocol::{Attr, Kind, wording};

pub struct Review<'a> {
    pub topic: &'a str,
    pub name: &'a str,
    pub judgement: Judgement,
    pub text: Option<&'a str>,
    pub line: Option<usize>,
    /// The revision that the person read; by default the one that this machine has.
    pub on: Option<Pin>,
    pub force: bool,
}

impl Review<'_> {
    pub fn run(self, app: &App) -> Result<Written> {
        let name = keeping(&app.store.config, self.text, || name_of(self.name))?;
        let body = match (self.text, self.judgement) {
            (Some(text), _) => text,
            (None, Judgement::Approve) => BARE_APPROVAL,
            (None, _) => {
                return Err(Error::usage("this review needs a text").hint(Hint::GiveReviewText));
            }
        };
        let loose = Move {
            force: self.force,
            pin: self.on.clone(),
            held: shown::held(app, self.topic),
            ..Move::new(Kind::Review, &name, body)
        };
        let pinned = self.pinned(
            app,
            loose.clone().with(Attr::Verdict, self.judgement.word()),
        );
        sign(
            app,
            self.topic,
            &pinned.map_err(|error| loose.keep(&app.store.drafts, self.topic, error))?,
        )
    }

    /// Ties it to the revision that this machine showed, so that a fetch cannot move it to one that nobody read.
    fn pinned(&self, app: &App, spoken: Move) -> Result<Move> {
        let mut known = app
            .open(self.topic, Freshness::Known)?
            .history(&app.store)?;
        let is_unknown = matches!(&self.on, Some(Pin::Commit(commit))
            if shown::history_at(app, &known.header.slug, commit).is_none());
        if known.state.conclusion.is_none() || is_unknown {
            known = app.read_history(self.topic)?;
        }
        let standing = known
            .state
            .conclusion
            .as_ref()
            .map(|conclusion| conclusion.n);
        let named = match &self.on {
            Some(Pin::Block(number)) => number.parse().ok(),
            _ => None,
        };
        let Some(on) = named.or(standing) else {
            return Ok(spoken);
        };
        let spoken = spoken.with(Attr::On, on);
        let (Some(line), Some(entry)) = (self.line, known.entry(on)) else {
            return Ok(spoken);
        };
        let lines = wording::conclusion_text(&entry.block).lines().count();
        if !(1..=lines).contains(&line) {
            return Err(Error::usage(format!(
                "the conclusion has lines 1 to {lines}, and no line {line}"
            ))
            .hint(format!(
                "`debate review {}` shows it with line numbers",
                known.header.slug
            )));
        }
        Ok(spoken.with(Attr::Line, line))
    }
}
