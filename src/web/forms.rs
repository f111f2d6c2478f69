//! From the pages' forms to requests. Each names the question or revision that was on the screen.

use std::str::FromStr;

use super::typing::{self, Fields, FormKind};
use crate::app::people::answer::Answer;
use crate::app::people::resolve::{Resolution, Resolve};
use crate::app::people::review::Review;
use crate::app::people::steer::Steer;
use crate::app::shown::Pin;
use crate::app::signing::checks::check_body;
use crate::app::signing::sign::Written;
use crate::app::{App, Freshness};
use crate::error::{Error, Result};
use crate::protocol::action::Judgement;
use crate::protocol::body;
use crate::protocol::point::PointId;
use crate::protocol::ruling::Ruling;

/// Signs a form under `name`, and takes out of `fields` what was signed. Of several blocks, it gives the last.
pub fn sign(
    app: &App,
    kind: FormKind,
    topic: &str,
    name: &str,
    fields: &mut Fields,
) -> Result<Written> {
    let written = match kind {
        FormKind::Answer => answer(app, topic, name, fields),
        FormKind::Resolve => resolve(app, topic, name, fields),
        FormKind::Steer => steer(app, topic, name, fields),
        FormKind::Review => return review(app, topic, name, fields),
    }?;
    typing::clear_input(fields);
    Ok(written)
}

fn text_in(fields: &Fields, name: &str) -> Option<String> {
    body::tidy(fields.get(name)?.as_bytes())
        .ok()
        .filter(|text| !text.trim().is_empty())
}

pub fn text(fields: &Fields) -> Option<String> {
    text_in(fields, "text")
}

fn optional<T: FromStr>(fields: &Fields, name: &str) -> Result<Option<T>> {
    let given = fields.get(name).filter(|value| !value.is_empty());
    given
        .map(|value| value.parse().map_err(|_| unreadable(name)))
        .transpose()
}

pub fn required<T: FromStr>(fields: &Fields, name: &str) -> Result<T> {
    optional(fields, name)?.ok_or_else(|| unreadable(name))
}

/// The commit that the page showed. A transcript that was never signed has only the `block` field.
fn pin(fields: &Fields, block: &str) -> Result<Pin> {
    optional(fields, "shown")?.map_or_else(|| required(fields, block).map(Pin::Block), Ok)
}

pub fn unreadable(name: &str) -> Error {
    Error::usage(format!("the form's `{name}` cannot be read")).hint("load the page again")
}

fn answer(app: &App, topic: &str, name: &str, fields: &Fields) -> Result<Written> {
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

fn resolve(app: &App, topic: &str, name: &str, fields: &Fields) -> Result<Written> {
    let debate = app.open(topic, Freshness::Known)?;
    let mut rulings = Vec::new();
    for (field, choice) in fields.iter().filter(|(_, choice)| !choice.is_empty()) {
        let Some(id) = field.strip_prefix("point-") else {
            continue;
        };
        if fields.contains_key(&format!("without-{id}")) {
            continue;
        }
        let ruling = PointId::parse(id).zip(Ruling::parse(choice, &debate.header().participants));
        rulings.push(ruling.ok_or_else(|| unreadable("point"))?);
    }
    let resolution = Resolution {
        rulings,
        rounds: optional(fields, "rounds")?,
        remark: text(fields),
        on: Some(pin(fields, "to")?),
    };
    let request = Resolve {
        topic,
        resolution,
        signer: Some(name),
        force: false,
    };
    // A page names the question only where it says that the rulings answer it.
    if fields.contains_key("form") && !fields.contains_key("to") {
        return request.run_as_steer(app);
    }
    request.run(app)
}

fn steer(app: &App, topic: &str, name: &str, fields: &Fields) -> Result<Written> {
    Steer {
        topic,
        text: &text(fields).unwrap_or_default(),
        signer: Some(name),
        force: false,
    }
    .run(app)
}

/// A review is several blocks, and none may be signed if the text of a later one would be refused.
fn check_review_texts(fields: &Fields) -> Result<()> {
    for line in typing::commented_lines(fields) {
        let comment = text_in(fields, &typing::line_field(line)).unwrap_or_default();
        check_body(&comment, false)
            .map_err(|error| error.hint(format!("this is about your comment on line {line}")))?;
    }
    text(fields).map_or(Ok(()), |text| check_body(&text, false))
}

/// The comments on lines, and then the verdict. A line's own button sends `only` its comment.
fn review(app: &App, topic: &str, name: &str, fields: &mut Fields) -> Result<Written> {
    let on = pin(fields, "on")?;
    let send = |judgement, text: Option<String>, line| {
        Review {
            topic,
            name,
            judgement,
            text: text.as_deref(),
            line,
            on: Some(on.clone()),
            force: false,
        }
        .run(app)
    };
    let comment_on = |line: usize, fields: &mut Fields| {
        let field = typing::line_field(line);
        let written = send(Judgement::Comment, text_in(fields, &field), Some(line))?;
        fields.remove(&field);
        Ok::<_, Error>(written)
    };
    if let Some(line) = optional(fields, "only")? {
        return comment_on(line, fields);
    }
    let (judgement, line) = (required(fields, "verdict")?, optional(fields, "line")?);
    check_review_texts(fields)?;
    let mut last_comment = None;
    for line in typing::commented_lines(fields) {
        last_comment = Some(comment_on(line, fields)?);
    }
    let written = match (last_comment, judgement, text(fields)) {
        (Some(written), Judgement::Comment, None) => written,
        (_, _, text) => send(judgement, text, line)?,
    };
    typing::clear_input(fields);
    Ok(written)
}
