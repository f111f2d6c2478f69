//! The user's rulings on points: one answer, or in format 2 with no question open, one steer.

use std::collections::HashSet;

use super::answer::Answer;
use super::rulings;
use super::steer::{Steer, Terms};
use crate::app::debate::points::require_structured;
use crate::app::drafts::keeping;
use crate::app::shown::{self, Pin};
use crate::app::signing::sign::Written;
use crate::app::{App, Freshness};
use crate::error::{Code, Error, Hint, Remedy, Result};
use crate::protocol::frozen::text::count;
use crate::protocol::point::PointId;
use crate::protocol::ruling::Ruling;
use crate::protocol::{Format, History, Kind, Rule, rules};

/// What the user chose.
#[derive(Debug, Clone, Default)]
pub struct Resolution {
    pub rulings: Vec<(PointId, Ruling)>,
    pub rounds: Option<u32>,
    pub remark: Option<String>,
    /// The question or the points that they read.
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
        let ledger = history.ledger();
        let mut rulings = self.rulings.clone();
        rulings.sort_by_key(|(id, _)| *id);
        let mut ruled = HashSet::new();
        let mut lines = Vec::new();
        for (id, ruling) in rulings {
            let Some(point) = ledger.find(id) else {
                return Err(format!(
                    "{id} is not an open point: there is none with that id"
                ));
            };
            if !rulings::can_be_ruled(&history.header, point) {
                let status = point.status.word();
                return Err(format!(
                    "{id} is not an open point: it is {status}, so steer the seats if they should change that"
                ));
            }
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
            self.sign(app, true)
        })
    }

    /// Leaves open any question that is. Format 1 has no such rulings, and takes them as the answer.
    pub fn run_as_steer(self, app: &App) -> Result<Written> {
        keeping(&app.store.config, self.resolution.remark.as_deref(), || {
            self.sign(app, false)
        })
    }

    fn sign(&self, app: &App, may_answer: bool) -> Result<Written> {
        let held = shown::held(app, self.topic);
        let mut history = app
            .open(self.topic, Freshness::Known)?
            .history(&app.store)?;
        if history.state.question.is_none() {
            history = app.read_history(self.topic)?;
        }
        // More rounds, or a remark, are a steer in any debate.
        if !history.header.is_revisable()
            || !self.resolution.rulings.is_empty()
            || self.resolution.is_empty()
        {
            require_rulable(&history)?;
        }
        let text = self.resolution.to_text(&history)?;
        let is_an_answer = history.header.format == Format::V1
            || may_answer && self.is_an_answer(app, &history, &text);
        if !is_an_answer {
            let steer = Steer {
                topic: self.topic,
                text: &text,
                signer: self.signer,
                force: self.force,
            };
            let terms = Terms {
                rounds: self.resolution.rounds,
                on: self.resolution.on.clone(),
                held,
            };
            return steer.run_on(app, terms);
        }
        let open = history
            .state
            .question
            .as_ref()
            .map(|question| question.id.as_str());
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

    /// Words that were written for a question go to that question or nowhere, and so does their repetition.
    fn is_an_answer(&self, app: &App, history: &History, text: &str) -> bool {
        let last_move = history
            .entries
            .iter()
            .rfind(|entry| !entry.kind().is_aside());
        let is_repeated =
            last_move.is_some_and(|last| last.kind() == Kind::Answer && last.block.body == text);
        match &self.resolution.on {
            _ if is_repeated => true,
            Some(Pin::Block(_)) => true,
            Some(Pin::Commit(commit)) => shown::history_at(app, &history.header.slug, commit)
                .is_none_or(|then| {
                    then.state.question.is_some() || history.state.question.is_some()
                }),
            None => history.state.question.is_some(),
        }
    }
}

/// Format 1 takes rulings only as the answer to a question.
pub fn require_rulable(history: &History) -> Result<()> {
    require_structured(&history.header)?;
    let slug = history.header.slug.clone();
    if history.header.is_revisable() {
        let why = format!(
            "{slug} is a code review, whose findings are dismissed or deferred, and not ruled on"
        );
        return Err(Error::refused(Code::Ruling, why).hint(Remedy::TriageFindings(slug)));
    }
    if history.header.format == Format::V1 && history.state.question.is_none() {
        return Err(
            Error::refused(Rule::Answer, format!("no question is open in {slug}"))
                .hint(Hint::HavePointsAsked { slug }),
        );
    }
    rules::check_goes_on(&history.state)
        .map_err(|violation| Error::from(violation).hint(Hint::RequestChanges { slug }))
}

/// The points that the user can rule on now.
pub fn rulable(history: &History) -> Vec<PointId> {
    if require_rulable(history).is_err() {
        return Vec::new();
    }
    let points = history.ledger().points.iter();
    points
        .filter(|point| rulings::can_be_ruled(&history.header, point))
        .map(|point| point.id)
        .collect()
}
