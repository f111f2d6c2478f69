//! What people do in a debate: answer, rule on points, and review.

use super::speak::{BARE_APPROVAL, Move, Written};
use super::{Debate, Service};
use crate::error::{Code, Error, Hint, Result};
use crate::protocol::ledger::Ledger;
use crate::protocol::point::{PointId, PointStatus};
use crate::protocol::ruling::Ruling;
use crate::protocol::{Kind, Record, Rule, names, wording};
use crate::render;

#[derive(Debug, Clone, Default)]
pub struct Answer {
    pub body: String,
    /// Who signs; by default someone in the debate whose key is here.
    pub via: Option<String>,
    pub drop: Option<String>,
    pub rounds: Option<u32>,
    pub force: bool,
    /// The question that the person read, so that the answer cannot go to a later one.
    pub to: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Resolution {
    pub rulings: Vec<(PointId, Ruling)>,
    pub rounds: Option<u32>,
    pub remark: Option<String>,
    pub force: bool,
    pub via: Option<String>,
    pub to: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Approve,
    Changes,
    Comment,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Verdict::Approve => "approve",
            Verdict::Changes => "changes",
            Verdict::Comment => "comment",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Review {
    pub name: String,
    pub verdict: Verdict,
    pub body: Option<String>,
    pub line: Option<usize>,
    /// The revision that the person read; by default the one that this machine has.
    pub on: Option<u32>,
    pub force: bool,
}

impl Service {
    pub fn answer(&self, topic: &str, answer: &Answer) -> Result<Written> {
        let mut spoken = Move { force: answer.force, ..Move::new(Kind::Answer, names::USER, &answer.body) };
        let optional = [
            ("drop", answer.drop.clone()),
            ("rounds", answer.rounds.map(|more| more.to_string())),
            ("to", answer.to.clone()),
        ];
        spoken.attrs.extend(optional.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        let relay = || self.relay(&self.find_or_fetch(topic)?.0, answer.drop.as_deref());
        spoken.name =
            answer.via.clone().map_or_else(relay, Ok).map_err(|error| self.keep_draft(topic, &spoken, error))?;
        self.speak(topic, &spoken)
    }

    /// Someone in the debate whose key is on this machine, the asker first.
    fn relay(&self, debate: &Debate, dropping: Option<&str>) -> Result<String> {
        if let Some(user) = &debate.header().user {
            return Ok(user.clone());
        }
        let state = debate.state();
        let record = self.record(debate)?;
        let asker = record.open_question().map(|question| question.author());
        let mut names: Vec<&str> =
            state.active().map(|seat| seat.name.as_str()).chain(state.guests.iter().map(String::as_str)).collect();
        names.sort_by_key(|name| (Some(*name) == dropping, state.binding(name).is_none(), Some(*name) != asker));
        let has_key = |name: &&str| match state.binding(name) {
            Some(binding) => self.store.keys.find(name, &binding.key).is_some(),
            None => self.store.keys.has_key(name) || matches!(debate, Debate::Unsigned { .. }),
        };
        names.into_iter().find(has_key).map(str::to_owned).ok_or_else(|| {
            Error::refused(
                Code::Key,
                format!("nobody in {} has a key on this machine, and an answer must be signed", debate.slug()),
            )
            .hint(Hint::NameSigner)
        })
    }

    /// Puts what is agreed and each open point, with both sides, to the user.
    pub fn ask_points(&self, topic: &str, name: &str, preface: Option<&str>, force: bool) -> Result<Written> {
        let record = self.read_record(topic)?;
        require_structured(&record)?;
        let ledger = Ledger::of(&record);
        let question = render::points::question(&record, &ledger, preface);
        preface.iter().try_for_each(|preface| super::speak::check_body(preface, force))?;
        self.speak(
            topic,
            &Move { force: true, ..Move::new(Kind::Question, name, question) }
                .with("points", ledger.open_points().count()),
        )
    }

    /// Records the user's rulings as one answer.
    pub fn resolve(&self, topic: &str, resolution: &Resolution) -> Result<Written> {
        let record = self.record(&self.find_or_fetch(topic)?.0)?;
        let record = if record.state.question.is_some() { record } else { self.read_record(topic)? };
        require_question(&record)?;
        let (slug, ledger) = (&record.header.slug, Ledger::of(&record));
        let refuse = |why: String| Err(Error::refused(Code::Ruling, why).hint(Hint::ListPoints { slug: slug.clone() }));
        let mut lines = Vec::new();
        for (index, (id, ruling)) in resolution.rulings.iter().enumerate() {
            let Some(point) = ledger.find(*id).filter(|point| point.status == PointStatus::Open) else {
                return refuse(format!("{id} is not an open point"));
            };
            if resolution.rulings[..index]
                .iter()
                .any(|(other, _)| ledger.find(*other).is_some_and(|other| other.id == point.id))
            {
                return refuse(format!("{id} is ruled on twice"));
            }
            if let Ruling::Side(seat) | Ruling::Delegate(seat) = ruling
                && record.header.seat(seat).is_none()
            {
                return refuse(format!(
                    "{seat} is not one of the seats, which are {}",
                    record.header.participants.join(", ")
                ));
            }
            lines.push(format!("- {id} {}", ruling.words()));
        }
        let discusses = resolution.rulings.iter().any(|(_, ruling)| *ruling == Ruling::Discuss);
        let rounds = resolution.rounds.or(discusses.then_some(1));
        let more = resolution
            .rounds
            .map(|more| format!("Go on for {}.", crate::protocol::text::count(more as usize, "more round")));
        let parts: Vec<String> = [(!lines.is_empty()).then(|| lines.join("\n")), more, resolution.remark.clone()]
            .into_iter()
            .flatten()
            .collect();
        if parts.is_empty() {
            return Err(Error::refused(Code::Ruling, "nothing was chosen").hint(Hint::ChooseRuling));
        }
        let to = resolution.to.clone().or(record.state.question.map(|question| question.id));
        self.answer(
            topic,
            &Answer {
                body: parts.join("\n\n"),
                via: resolution.via.clone(),
                rounds,
                to,
                force: resolution.force,
                drop: None,
            },
        )
    }

    /// Lets a person in as a guest, with their key pinned if the trust list has it.
    pub fn invite(&self, topic: &str, seat: &str, guest: &str, message: Option<String>) -> Result<Written> {
        let body = message.unwrap_or_else(|| format!("{guest} is asked to review the conclusion."));
        let mut spoken = Move::new(Kind::Invitation, seat, body).with("guest", guest);
        match self.store.trust.sole_key(guest, &[]) {
            Some(key) => spoken = spoken.with("key", key.to_attribute()),
            None => self.store.notice(format!(
                "the trust list gives no single key for {guest}, so the first key to sign under that name gets it"
            )),
        }
        self.speak(topic, &spoken)
    }

    pub fn review(&self, topic: &str, review: &Review) -> Result<Written> {
        let body = review.body.clone().or((review.verdict == Verdict::Approve).then(|| BARE_APPROVAL.to_owned()));
        let body = body.ok_or_else(|| Error::usage("this review needs a text").hint(Hint::GiveReviewText))?;
        let mut spoken = Move { force: review.force, ..Move::new(Kind::Review, &review.name, body) }
            .with("verdict", review.verdict.word());
        // Pinned to the revision that this machine showed, so that a fetch cannot move it to one that nobody read.
        let known = self
            .find_or_fetch(topic)
            .and_then(|(debate, _)| self.record(&debate))
            .map_err(|error| self.keep_draft(topic, &spoken, error))?;
        let known = if known.state.conclusion.is_some() { known } else { self.read_record(topic)? };
        let on = review.on.or(known.state.conclusion.as_ref().map(|conclusion| conclusion.n));
        spoken.attrs.extend(on.map(|on| ("on".to_owned(), on.to_string())));
        if let (Some(line), Some(entry)) = (review.line, on.and_then(|on| known.entry(on))) {
            let lines = wording::conclusion_text(&entry.block).lines().count();
            if !(1..=lines).contains(&line) {
                let error = Error::usage(format!("the conclusion has lines 1 to {lines}, and no line {line}"))
                    .hint(format!("`debate review {}` shows it with line numbers", known.header.slug));
                return Err(self.keep_draft(topic, &spoken, error));
            }
            spoken = spoken.with("line", line);
        }
        self.speak(topic, &spoken)
    }
}

pub fn require_structured(record: &Record) -> Result<()> {
    if record.header.mode.is_structured() {
        return Ok(());
    }
    Err(Error::refused(Code::Mode, format!("{} is a free debate, which has no points", record.header.slug))
        .flag_hint("points belong to `--mode deliberate` and `--mode discuss`"))
}

pub fn require_question(record: &Record) -> Result<()> {
    require_structured(record)?;
    let slug = &record.header.slug;
    record.state.question.as_ref().map(drop).ok_or_else(|| {
        Error::refused(Rule::Answer, format!("no question is open in {slug}"))
            .hint(Hint::HavePointsAsked { slug: slug.clone() })
    })
}
