//! What the pages' forms sign. Each names the question or revision that was on the screen.

use std::str::FromStr;

use super::Fields;
use crate::error::{Error, Result};
use crate::protocol::point::PointId;
use crate::protocol::ruling::Ruling;
use crate::service::Service;
use crate::service::people::{Answer, Resolution, Review, Verdict};
use crate::service::speak::Written;

pub type Action = fn(&Service, &str, &str, &Fields) -> Result<Written>;

fn text(fields: &Fields) -> Option<String> {
    crate::protocol::body::tidy(fields.get("text")?.as_bytes()).ok().filter(|text| !text.trim().is_empty())
}

fn optional<T: FromStr>(fields: &Fields, name: &str) -> Result<Option<T>> {
    let given = fields.get(name).filter(|value| !value.is_empty());
    given.map(|value| value.parse().map_err(|_| unreadable(name))).transpose()
}

fn required<T: FromStr>(fields: &Fields, name: &str) -> Result<Option<T>> {
    optional(fields, name)?.ok_or_else(|| unreadable(name)).map(Some)
}

fn unreadable(name: &str) -> Error {
    Error::usage(format!("the form's `{name}` cannot be read")).hint("load the page again")
}

pub fn answer(service: &Service, slug: &str, name: &str, fields: &Fields) -> Result<Written> {
    let body = text(fields).unwrap_or_default();
    service.answer(slug, &Answer { body, via: Some(name.to_owned()), to: required(fields, "to")?, ..Answer::default() })
}

pub fn resolve(service: &Service, slug: &str, name: &str, fields: &Fields) -> Result<Written> {
    let debate = service.local(&crate::service::slug_of(slug)?)?;
    let chosen = fields
        .iter()
        .filter(|(_, choice)| !choice.is_empty())
        .filter_map(|(field, choice)| Some((field.strip_prefix("point-")?, choice)));
    let read = |(id, choice): (&str, &String)| {
        PointId::parse(id).zip(Ruling::parse(choice, &debate.header().participants)).ok_or_else(|| unreadable("point"))
    };
    let mut rulings = chosen.map(read).collect::<Result<Vec<_>>>()?;
    rulings.sort_by_key(|(id, _)| *id);
    let (rounds, to) = (optional(fields, "rounds")?, required(fields, "to")?);
    service.resolve(
        slug,
        &Resolution { rulings, rounds, remark: text(fields), force: false, via: Some(name.to_owned()), to },
    )
}

pub fn review(service: &Service, slug: &str, name: &str, fields: &Fields) -> Result<Written> {
    let is_chosen = |verdict: &Verdict| fields.get("verdict").is_some_and(|word| word == verdict.word());
    let verdict = [Verdict::Approve, Verdict::Changes, Verdict::Comment]
        .into_iter()
        .find(is_chosen)
        .ok_or_else(|| unreadable("verdict"))?;
    let (line, on) = (optional(fields, "line")?, required(fields, "on")?);
    service.review(slug, &Review { name: name.to_owned(), verdict, body: text(fields), line, on, force: false })
}
