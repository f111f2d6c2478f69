//! A block as Markdown for people and models: its author's text, with its typed acts in words.

use std::borrow::Cow;

use super::text::{labelled, nested};
use super::{citations, proofs};
use crate::protocol::Entry;
use crate::protocol::acts::{Act, Acts, Reply, Wording};
use crate::protocol::frozen::markdown::inline;
use crate::protocol::frozen::wording;
use crate::protocol::point::PointId;

/// The text comes last, so that nothing in it can swallow an act.
pub fn block(entry: &Entry) -> Cow<'_, str> {
    let Some(acts) = entry.block.typed_acts() else {
        return Cow::Borrowed(&entry.block.body);
    };
    let bullets: Vec<String> = acts
        .replies()
        .map(reply)
        .chain(points(entry.n, acts))
        .chain(acts.iter().filter_map(by_a_person))
        .collect();
    let mut parts = lead(entry, acts);
    if !bullets.is_empty() {
        parts.extend(acts.summary().map(|_| "### Verdicts".to_owned()));
        parts.push(bullets.join("\n"));
    }
    if acts.summary().is_none() {
        parts.extend(wording::own_text(&entry.block).map(str::to_owned));
    }
    Cow::Owned(parts.join("\n\n"))
}

/// What comes before a typed block's verdicts: its position and its summary.
pub fn lead(entry: &Entry, acts: &Acts) -> Vec<String> {
    let mut parts = Vec::from_iter(
        acts.position()
            .map(|text| format!("**Position:** {}", inline(text))),
    );
    parts.extend(
        acts.summary()
            .map(|_| wording::conclusion_text(&entry.block).into_owned()),
    );
    parts
}

/// A bullet for each point that block `n` raises or amends.
pub fn points(n: u32, acts: &Acts) -> Vec<String> {
    let bullet = |(id, act): (PointId, &Act)| match act {
        Act::Point(wording) => Some(point(id, wording)),
        _ => None,
    };
    acts.with_ids(n).filter_map(bullet).collect()
}

/// The acts that were read from a body in Markdown, in short. They are what counts, whatever the body says.
pub fn reading(entry: &Entry) -> Option<String> {
    if !entry.block.is_read_from_markdown() {
        return None;
    }
    let acts = &entry.block.acts;
    let mut told: Vec<String> = acts
        .replies()
        .map(|reply| format!("{} {}", reply.point, reply.verdict.word()))
        .collect();
    told.extend(acts.with_ids(entry.n).map(|(id, act)| match act {
        Act::Restate { point } => format!("{id} restates {point}"),
        Act::Point(Wording {
            amends: Some(old), ..
        }) => format!("{id} amends {old}"),
        _ => format!("{id} raised"),
    }));
    told.extend(acts.iter().filter_map(|act| match act {
        Act::Lapse { point } => Some(format!("{point} no longer raised")),
        Act::Ruling { point, choice, .. } => Some(format!("{point} ruled: {}", choice.word())),
        _ => None,
    }));
    (!told.is_empty()).then(|| format!("read as: {}", told.join(" · ")))
}

fn point(id: PointId, wording: &Wording) -> String {
    let facts = [
        wording.severity.map(|severity| severity.word().to_owned()),
        wording.amends.map(|old| format!("amends {old}")),
    ];
    let mut text = format!(
        "- **{id}** ({})",
        facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    );
    text.extend(
        wording
            .title
            .iter()
            .map(|title| format!(" {}", inline(title))),
    );
    text.extend(wording.why.iter().map(|why| nested(&labelled("Why:", why))));
    text.extend(wording.fix.iter().map(|fix| nested(&labelled("Fix:", fix))));
    text + &citations::bullets(&wording.cites) + &proofs::bullet(wording.proof.as_ref())
}

fn reply(reply: &Reply) -> String {
    let mut text = format!("- **{}** {}", reply.point, reply.verdict.word());
    text.extend(reply.of.map(|of| format!(" of {of}")));
    text.extend(reply.note.iter().map(|note| format!(": {}", inline(note))));
    text + &citations::bullets(&reply.cites) + &proofs::bullet(reply.proof.as_ref())
}

fn by_a_person(act: &Act) -> Option<String> {
    match act {
        Act::Ruling {
            point,
            choice,
            seat,
        } => {
            let seat = inline(seat.as_deref().unwrap_or_default());
            Some(format!("- **{point}** {} {seat}", choice.word()))
        }
        Act::Triage { point, choice } => Some(format!("- **{point}** {}", choice.past_tense())),
        _ => None,
    }
}
