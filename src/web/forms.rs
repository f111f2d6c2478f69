//! From the pages' forms to requests. Each names the question or revision that was on the screen.

use std::collections::HashMap;
use std::str::FromStr;

use crate::app::answer::Answer;
use crate::app::resolve::{Resolution, Resolve};
use crate::app::review::Review;
use crate::app::shown::Pin;
use crate::app::signing::sign::Written;
use crate::app::{App, Freshness};
use crate::error::{Error, Result};
use crate::protocol::body;
use crate::protocol::point::PointId;
use crate::protocol::ruling::Ruling;

pub type Fields = HashMap<String, String>;

/// Signs a form's fields in the debate with this slug, under this name.
pub type Submit = fn(&App, &str, &str, &Fields) -> Result<Written>;

fn text(fields: &Fields) -> Option<String> {
    body::tidy(fields.get("text")?.as_bytes())
        .ok()
        .filter(|text| !text.trim().is_empty())
}

fn optional<T: FromStr>(fields: &Fields, name: &str) -> Result<Option<T>> {
    let given = fields.get(name).filter(|value| !value.is_empty());
    given
        .map(|value| value.parse().map_err(|_| unreadable(name)))
        .transpose()
}

fn required<T: FromStr>(fields: &Fields, name: &str) -> Result<T> {
    optional(fields, name)?.ok_or_else(|| unreadable(name))
}

/// The commit that the page showed. A transcript that was never signed has only the `block` field.
fn pin(fields: &Fields, block: &str) -> Result<Pin> {
    optional(fields, "shown")?.map_or_else(|| required(fields, block).map(Pin::Block), Ok)
}

fn unreadable(name: &str) -> Error {
    Error::usage(format!("the form's `{name}` cannot be read")).hint("load the page again")
}

pub fn answer(app: &App, topic: &str, name: &str, fields: &Fields) -> Result<Written> {
    let text = text(fields);
    Answer {
        topic,
        text: text.as_deref(),
        signer: Some(name),
        on: Some(pin(fields, "to")?),
        ..Answer::default()
    }
    .run(app)
}

pub fn resolve(app: &App, topic: &str, name: &str, fields: &Fields) -> Result<Written> {
    let debate = app.open(topic, Freshness::Known)?;
    let mut rulings = Vec::new();
    for (field, choice) in fields.iter().filter(|(_, choice)| !choice.is_empty()) {
        let Some(id) = field.strip_prefix("point-") else {
            continue;
        };
        let ruling = PointId::parse(id).zip(Ruling::parse(choice, &debate.header().participants));
        rulings.push(ruling.ok_or_else(|| unreadable("point"))?);
    }
    let resolution = Resolution {
        rulings,
        rounds: optional(fields, "rounds")?,
        remark: text(fields),
        on: Some(pin(fields, "to")?),
    };
    Resolve {
        topic,
        resolution,
        signer: Some(name),
        force: false,
    }
    .run(app)
}

pub fn review(app: &App, topic: &str, name: &str, fields: &Fields) -> Result<Written> {
    let text = text(fields);
    let review = Review {
        topic,
        name,
        judgement: required(fields, "verdict")?,
        text: text.as_deref(),
        line: optional(fields, "line")?,
        on: Some(pin(fields, "on")?),
        force: false,
    };
    review.run(app)
}
