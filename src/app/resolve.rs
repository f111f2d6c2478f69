//! The user's rulings on the open points, as one answer.

use std::collections::HashSet;

use super::answer::Answer;
use super::points::require_structured;
use super::shown::{self, Pin};
use super::signing::sign::Written;
use super::unsent::keeping;
use super::{App, Freshness};
use crate::error::{Code, Error, Hint, Result};
use crate::protocol::ledger::Ledger;
use crate::protocol::point::{PointId, PointStatus};
use crate::protocol::ruling::Ruling;
use crate::protocol::text::count;
use crate::protocol::{History, Rule};

/// What the user chose.
#[derive(Debug, Clone, Default)]
pub struct Resolution {
    pub rulings: Vec<(PointId, Ruling)>,
    pub rounds: Option<u32>,
    pub remark: Option<String>,
    /// The question that they read.
    pub on: Option<Pin>,
}

pub struct Resolve<'a> {
    pub topic: &'a str,
    pub resolution: Resolution,
    pub signer: Option<&'a str>,
    pub force: bool,
}

impl Resolution {
    pub fn is_empty(&self) -> bool {
        self.rulings.is_empty() && self.rounds.is_none() && self.remark.is_none()
    }

    fn to_text(&self, history: &History) -> Result<String> {
        if self.is_empty() {
            return Err(Error::refused(Code::Ruling, "nothing was chosen").hint(Hint::ChooseRuling));
        }
        let mut parts = Vec::new();
        if !self.rulings.is_empty() {
            let hint = Hint::ListPoints {
                slug: history.header.slug.clone(),
            };
            parts.push(
                self.lines(history)
                    .map_err(|why| Error::refused(Code::Ruling, why).hint(hint))?,
            );
        }
        if let Some(more) = self.rounds {
            parts.push(format!("Go on for {}.", count(more as usize, "more round")));
        }
        parts.extend(self.remark.clone());
        Ok(parts.join("\n\n"))
    }

    fn lines(&self, history: &History) -> Result<String, String> {
        let ledger = Ledger::of(history);
        let mut rulings = self.rulings.clone();
        rulings.sort_by_key(|(id, _)| *id);
        let mut ruled = HashSet::new();
        let mut lines = Vec::new();
        for (id, ruling) in rulings {
            let Some(point) = ledger
                .find(id)
                .filter(|point| point.status == PointStatus::Open)
            else {
                return Err(format!("{id} is not an open point"));
            };
            if !ruled.insert(point.id) {
                return Err(format!("{id} is ruled on twice"));
            }
            if let Ruling::Side(seat) | Ruling::Delegate(seat) = &ruling
                && history.header.seat(seat).is_none()
            {
                let seats = history.header.participants.join(", ");
                return Err(format!("{seat} is not one of the seats, which are {seats}"));
            }
            lines.push(format!("- {id} {}", ruling.words()));
        }
        Ok(lines.join("\n"))
    }
}

impl Resolve<'_> {
    pub fn run(self, app: &App) -> Result<Written> {
        keeping(&app.store.config, self.resolution.remark.as_deref(), || {
            self.answer(app)
        })
    }

    fn answer(&self, app: &App) -> Result<Written> {
        let held = shown::held(app, self.topic);
        let mut history = app
            .open(self.topic, Freshness::Known)?
            .history(&app.store)?;
        if history.state.question.is_none() {
            history = app.read_history(self.topic)?;
        }
        require_question(&history)?;
        let open = history
            .state
            .question
            .as_ref()
            .map(|question| question.id.as_str());
        let text = self.resolution.to_text(&history)?;
        let answer = Answer {
            topic: self.topic,
            text: Some(&text),
            signer: self.signer,
            drop: None,
            rounds: self.resolution.rounds,
            force: self.force,
            on: self.resolution.on.clone(),
            shown: None,
        };
        answer.run_after(app, held, open)
    }
}

pub fn require_question(history: &History) -> Result<()> {
    require_structured(history)?;
    let slug = &history.header.slug;
    history.state.question.as_ref().map(drop).ok_or_else(|| {
        Error::refused(Rule::Answer, format!("no question is open in {slug}"))
            .hint(Hint::HavePointsAsked { slug: slug.clone() })
    })
}
