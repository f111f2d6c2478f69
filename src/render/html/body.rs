//! A block's words as HTML. Each verdict names its point by title, which the Markdown of a block does not.

use askama::Template;

use super::markdown::{markdown, phrase};
use crate::protocol::acts::Act;
use crate::protocol::frozen::markdown::plain;
use crate::protocol::frozen::text::printable;
use crate::protocol::frozen::wording;
use crate::protocol::point::PointId;
use crate::protocol::{Attr, Entry, History};
use crate::render::markdown::{block, citations, proofs};

#[derive(Template)]
#[template(path = "verdicts.html")]
struct Verdicts {
    verdicts: Vec<Verdict>,
    is_linked: bool,
}

/// What a seat or a person did to a point.
struct Verdict {
    point: PointId,
    title: String,
    action: String,
    /// HTML. It may be empty.
    words: String,
}

/// With `is_linked`, each verdict leads to the block that stated its point, so the page must have every turn.
pub fn html(history: &History, entry: &Entry, is_linked: bool) -> String {
    let acts = entry.block.acts.iter();
    let verdicts: Vec<Verdict> = acts
        .filter_map(|act| verdict(history, entry, act))
        .collect();
    if verdicts.is_empty() {
        return markdown(&block::block(entry));
    }
    let list = Verdicts {
        verdicts,
        is_linked,
    }
    .to_string();
    let Some(acts) = entry.block.typed_acts() else {
        return markdown(&entry.block.body) + "<p class=\"aside\">Read as:</p>\n" + &list;
    };
    let (mut before, mut after) = (
        block::lead(entry, acts),
        block::points(entry.n, acts).join("\n"),
    );
    if acts.summary().is_some() {
        before.push("### Verdicts".to_owned());
    } else if let Some(text) = wording::own_text(&entry.block) {
        after += &format!("\n\n{text}");
    }
    markdown(&before.join("\n\n")) + &list + &markdown(&after)
}

/// A body in Markdown has its author's words already, so only a typed act gives them.
fn verdict(history: &History, entry: &Entry, act: &Act) -> Option<Verdict> {
    let mut words = String::new();
    let (point, action) = match act {
        Act::Reply(reply) => {
            if entry.block.typed_acts().is_some() {
                words = note(reply.note.as_deref().unwrap_or_default());
                let evidence =
                    citations::bullets(&reply.cites) + &proofs::bullet(reply.proof.as_ref());
                words += &markdown(&evidence);
            }
            let of = reply.of.map(|of| format!(" of {of}")).unwrap_or_default();
            (reply.point, format!("{}{of}", reply.verdict.word()))
        }
        Act::Ruling {
            point,
            choice,
            seat,
        } => {
            let seat = seat.as_ref().map(|seat| format!(" {}", printable(seat)));
            (
                *point,
                format!("{}{}", choice.word(), seat.unwrap_or_default()),
            )
        }
        Act::Triage { point, choice } => (*point, choice.past_tense().to_owned()),
        _ => return None,
    };
    Some(Verdict {
        point,
        title: printable(&plain(title(history, entry, point))).into_owned(),
        action,
        words,
    })
}

fn note(text: &str) -> String {
    match text.trim() {
        "" => String::new(),
        text if text.contains('\n') => format!(":{}", markdown(text)),
        text => format!(": {}", phrase(text)),
    }
}

/// The title that a point had when `entry` was written, since a verdict is on those words.
fn title<'a>(history: &'a History, entry: &Entry, id: PointId) -> &'a str {
    let ledger = history.ledger();
    let Some(point) = ledger.find(id) else {
        return "";
    };
    if point.earlier.is_empty() {
        return &point.title;
    }
    let stated_in = |earlier: &'a Entry| {
        let mut acts = earlier.block.acts.with_ids(earlier.n);
        acts.find_map(|(other, act)| match act {
            Act::Point(wording) if ledger.find(other)?.id == point.id => wording.title.as_deref(),
            _ => None,
        })
    };
    let seen = entry.block.number(Attr::Seen).unwrap_or(entry.n);
    let mut read = (1..=seen).rev().filter_map(|n| history.entry(n));
    read.find_map(stated_in).unwrap_or(&point.title)
}
