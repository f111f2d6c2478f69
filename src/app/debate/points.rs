//! The ledger of points: reading it, and putting it to the user.

use crate::app::code::drift;
use crate::app::drafts::keeping;
use crate::app::names::name_of;
use crate::app::signing::checks::check_body;
use crate::app::signing::request::Move;
use crate::app::signing::sign::{Written, sign};
use crate::app::{App, shown};
use crate::error::{Code, Error, Remedy, Result};
use crate::protocol::{Attr, Header, History, Kind};
use crate::render;

pub struct ReadPoints<'a> {
    pub topic: &'a str,
}

impl ReadPoints<'_> {
    /// The history of a debate that has points, for a door that is about to show them.
    pub fn run(self, app: &App) -> Result<History> {
        let debate = shown::look(app, self.topic, shown::POINTS)?;
        require_structured(debate.header())?;
        Ok(drift::checked(app, debate.history(&app.store)?))
    }
}

/// Puts what is agreed and each open point, with both sides, to the user.
pub struct AskPoints<'a> {
    pub topic: &'a str,
    pub name: &'a str,
    pub preface: Option<&'a str>,
    pub force: bool,
}

impl AskPoints<'_> {
    pub fn run(self, app: &App) -> Result<Written> {
        let spoken = keeping(&app.store.config, self.preface, || self.to_move(app))?;
        sign(app, self.topic, &spoken)
    }

    fn to_move(&self, app: &App) -> Result<Move> {
        let name = name_of(self.name)?;
        let history = app.read_history(self.topic)?;
        require_structured(&history.header)?;
        if history.header.is_revisable() {
            let why = "a code review never stops for a tie: it ends, and a person can then dismiss a finding";
            return Err(Error::refused(Code::Mode, why)
                .hint("post your verdicts, or ask a question in your own words"));
        }
        let report = crate::report::Report::of(&history);
        if let Some(preface) = self.preface {
            check_body(preface, self.force)?;
        }
        let question = render::markdown::question::about_points(&report, self.preface);
        // The rest of its words are signed already.
        let spoken = Move {
            force: true,
            moves_read: Some(history.state.moves),
            ..Move::new(Kind::Question, &name, question)
        };
        Ok(spoken.with(Attr::Points, report.open_points().count()))
    }
}

pub fn require_structured(header: &Header) -> Result<()> {
    if header.mode.is_structured() {
        return Ok(());
    }
    Err(Error::refused(
        Code::Mode,
        format!("{} is a free debate, which has no points", header.slug),
    )
    .hint(Remedy::SeeModesWithPoints))
}
