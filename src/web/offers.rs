//! The forms that a debate offers a person now, each with what they have typed in it.

use super::hints;
use super::rulings::{self, Outdated};
use super::site::Site;
use super::typing::{self, Fields, FormKind, Kept, KeptForms};
use crate::app::people::{guests, resolve};
use crate::app::{App, shown};
use crate::error::{Notice, Result};
use crate::protocol::frozen::wording;
use crate::protocol::point::PointId;
use crate::protocol::{Entry, Format, History, Kind, Slug};

/// A form that was sent, and not signed.
pub struct Refusal {
    pub kind: FormKind,
    pub why: String,
    /// The lines whose comments were signed before the rest was refused.
    pub signed_lines: Vec<usize>,
    pub fields: Fields,
}

pub struct Offer {
    pub kind: FormKind,
    /// The debate takes this form now, from someone.
    pub is_due: bool,
    /// Why it does not take it from this person.
    pub obstacle: Option<String>,
    /// Names the question or conclusion that the form is on. Empty if it is on none.
    pub about: String,
    /// The form was begun for something that has been replaced since.
    pub is_carried: bool,
    pub refusal: Option<String>,
    /// The lines whose comments were signed before that refusal.
    pub signed_lines: Vec<usize>,
    /// What was typed in the same form in other tabs.
    pub other_texts: Vec<String>,
    fields: Fields,
}

pub struct Offers {
    pub answer: Offer,
    pub resolve: Offer,
    pub steer: Offer,
    pub review: Offer,
    pub rulable: Vec<PointId>,
    /// The chosen rulings whose points have changed since.
    pub outdated: Vec<Outdated>,
    /// The rulings are signed as the answer to the open question.
    pub rulings_answer: bool,
    /// The cap on rounds, if it is reached and can be raised.
    pub reached_cap: Option<u32>,
}

impl Offers {
    pub fn of(
        app: &App,
        site: &Site,
        history: &History,
        refusal: Option<&Refusal>,
    ) -> Result<Self> {
        let slug = &history.header.slug;
        let typing = site
            .name
            .as_ref()
            .map(|_| KeptForms::of(&app.store.config, site, slug));
        let typing = typing.transpose()?;
        let offer = |kind, is_due, subject: Option<&Entry>| {
            let refusal = refusal.filter(|refusal| refusal.kind == kind);
            let kept = typing
                .as_ref()
                .map_or_else(Kept::default, |typing| typing.get(kind));
            let mut offer = Offer {
                kind,
                is_due,
                obstacle: obstacle(app, site, history, kind),
                about: subject.map(identity).unwrap_or_default(),
                is_carried: false,
                refusal: refusal.map(|refusal| refusal.why.clone()),
                signed_lines: refusal.map_or_else(Vec::new, |refusal| refusal.signed_lines.clone()),
                other_texts: kept.others.iter().map(typing::as_text).collect(),
                fields: refusal.map_or(kept.fields, |refusal| refusal.fields.clone()),
            };
            offer.carry_over(app, slug);
            offer
        };
        let question = history.open_question();
        let asks_for_rulings = history.header.mode.is_structured()
            && question.is_some_and(|question| question.block.asks_for_rulings());
        let rulable = resolve::rulable(history);
        let conclusion = history.state.standing_conclusion();
        let conclusion = conclusion.and_then(|conclusion| history.entry(conclusion.n));
        // A question in words has a form of its own, and rulings leave it open. Only format 1 cannot do that.
        let rulings_answer =
            asks_for_rulings || question.is_some() && history.header.format == Format::V1;
        let can_raise_cap = history.state.is_at_cap() && resolve::require_rulable(history).is_ok();
        let mut resolve = offer(
            FormKind::Resolve,
            asks_for_rulings || can_raise_cap || !rulable.is_empty(),
            question.filter(|_| rulings_answer),
        );
        Ok(Self {
            outdated: rulings::bring_up_to_date(app, history, &rulable, &mut resolve.fields),
            rulings_answer,
            reached_cap: can_raise_cap.then_some(history.state.cap),
            answer: offer(
                FormKind::Answer,
                question.is_some() && !asks_for_rulings,
                question,
            ),
            resolve,
            steer: offer(FormKind::Steer, !history.state.has_ended(), None),
            review: offer(FormKind::Review, conclusion.is_some(), conclusion),
            rulable,
        })
    }

    /// Those that hold a text or a refusal, and have no form to show it in.
    pub fn left_over(&self) -> Vec<&Offer> {
        let is_left =
            |offer: &&Offer| !offer.is_open() && (offer.has_input() || offer.refusal.is_some());
        let all = [&self.answer, &self.resolve, &self.steer, &self.review];
        all.into_iter().filter(is_left).collect()
    }
}

/// Another block can take a number, and a block that loses a race gets another commit.
fn identity(entry: &Entry) -> String {
    format!("{}-{}", entry.n, &entry.block.digest()[..12])
}

fn obstacle(app: &App, site: &Site, history: &History, form: FormKind) -> Option<String> {
    let kind = match form {
        FormKind::Answer | FormKind::Resolve => Kind::Answer,
        FormKind::Steer => Kind::Steer,
        FormKind::Review => Kind::Review,
    };
    let error = match site.signer() {
        Ok(name) => guests::obstacle(app, &history.header, &history.state, name, kind)?,
        Err(error) => error,
    };
    let why = Notice::from(&error).worded(hints::word);
    Some(format!("You cannot sign here: {why}"))
}

impl Offer {
    pub fn is_open(&self) -> bool {
        self.is_due && self.obstacle.is_none()
    }

    pub fn has_input(&self) -> bool {
        typing::has_input(&self.fields)
    }

    pub fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    pub fn comment(&self, line: usize) -> &str {
        self.field(&typing::line_field(line))
    }

    pub fn choice(&self, point: &str) -> &str {
        self.field(&format!("point-{point}"))
    }

    /// Each point that has a choice, and the choice.
    pub fn choices(&self) -> Vec<(&str, &str)> {
        let chosen = self.fields.iter().filter(|(_, choice)| !choice.is_empty());
        chosen
            .filter_map(|(name, choice)| Some((name.strip_prefix("point-")?, choice.as_str())))
            .collect()
    }

    fn carry_over(&mut self, app: &App, slug: &Slug) {
        if !self.has_input() {
            return;
        }
        let is_replaced = self.field("about") != self.about;
        self.is_carried = is_replaced || self.fields.contains_key("carried");
        if is_replaced || !self.is_open() {
            self.quote_comments(app, slug);
        }
    }

    /// A line's number means nothing in another text, so each comment joins the main one, under its line's words.
    fn quote_comments(&mut self, app: &App, slug: &Slug) {
        let lines = typing::commented_lines(&self.fields);
        if lines.is_empty() {
            return;
        }
        let then = shown::history_at(app, slug, self.field("shown"));
        let concluded = then.as_ref().and_then(History::conclusion);
        let concluded = concluded.map(|(_, entry)| wording::conclusion_text(&entry.block));
        let concluded = concluded.unwrap_or_default();
        let mut parts = vec![self.field("text").trim().to_owned()];
        for line in lines {
            let comment = self
                .fields
                .remove(&typing::line_field(line))
                .unwrap_or_default();
            parts.push(match concluded.lines().nth(line.wrapping_sub(1)) {
                Some(words) => format!("> {words}\n\n{comment}"),
                None => format!("On line {line} of the earlier text: {comment}"),
            });
        }
        self.fields.insert(
            "text".to_owned(),
            parts.join("\n\n").trim_start().to_owned(),
        );
    }
}
