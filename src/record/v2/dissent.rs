//! What was not agreed, and what the user said.

use super::text::{Element, bullets, code, literal, phrase};
use crate::protocol::acts::{Act, Check};
use crate::protocol::frozen::{replaced_rulings, wording};
use crate::protocol::ledger::{Contribution, Ledger, Point};
use crate::protocol::point::{PointId, PointStatus, Verdict};
use crate::protocol::ruling::Ruling;
use crate::protocol::{Entry, History, Kind};

/// A heading and its blocks, or nothing if there are none.
pub fn section(level: usize, heading: &str, mut blocks: Vec<Element>) -> Vec<Element> {
    if !blocks.is_empty() {
        blocks.insert(0, Element::Heading(level, heading.to_owned()));
    }
    blocks
}

fn item(words: String, details: Vec<String>) -> Vec<Element> {
    let details = details
        .into_iter()
        .map(|words| vec![Element::Paragraph(words)]);
    let first = [Element::Paragraph(words)].into_iter();
    first.chain(bullets(details.collect())).collect()
}

fn seat(name: &str, is_stand_in: bool) -> String {
    match is_stand_in {
        true => format!("{}, a stand-in", literal(name)),
        false => literal(name),
    }
}

/// A point after `lead`, with its fix and what each other seat holds against it. Of one that is agreed, that is
/// only a condition.
pub fn point_item(ledger: &Ledger, lead: &str, point: &Point) -> Vec<Element> {
    let mut facts = vec![point.id.to_string()];
    facts.extend(point.severity.map(|severity| severity.word().to_owned()));
    facts.push(format!("by {}", seat(&point.by, point.by_stand_in)));
    let mut details = Vec::from_iter(point.fix.iter().map(|fix| format!("Fix: {}", phrase(fix))));
    let places: Vec<String> = (point.cites.iter())
        .map(|cite| {
            let line = cite.line.map(|line| format!(":{line}"));
            let place = code(&format!("{}{}", cite.path, line.unwrap_or_default()));
            match cite.check {
                Some(Check::Found) => place,
                Some(Check::NotFound) => format!("{place} (not found)"),
                _ => format!("{place} (unchecked)"),
            }
        })
        .collect();
    if !places.is_empty() {
        details.push(format!("Cites {}", places.join(", ")));
    }
    let said = |name: &str, verb: &str, words: &str| {
        let is_stand_in = ledger.stand_ins.contains(name);
        let comma = if is_stand_in { "," } else { "" };
        let start = format!("{}{comma} {verb}", seat(name, is_stand_in));
        match words {
            "" => format!("{start}."),
            _ => format!("{start}: {}", phrase(words)),
        }
    };
    let is_agreed = point.status == PointStatus::Agreed;
    for part in point.exchange() {
        details.push(match part {
            Contribution::Stance(name, stance) => {
                let verb = match stance.verdict {
                    Verdict::Dispute if stance.on_earlier_wording => "disputed its earlier wording",
                    Verdict::Dispute => "disputes it",
                    Verdict::Agree if is_agreed && stance.reason.is_empty() => continue,
                    Verdict::Agree => "agrees",
                    _ => "comments",
                };
                said(name, verb, &stance.reason)
            }
            Contribution::Remark(remark) if is_agreed || remark.note.is_empty() => continue,
            Contribution::Remark(remark) if remark.verdict == Verdict::Ask => {
                said(&remark.by, "asks", &remark.note)
            }
            Contribution::Remark(remark) => said(&remark.by, "comments", &remark.note),
        });
    }
    let words = format!("{lead}{} ({})", phrase(&point.text), facts.join(", "));
    item(words, details)
}

pub fn dissent(history: &History, ledger: &Ledger, summary: &Entry) -> Vec<Element> {
    let open = ledger.open_points();
    let mut items: Vec<_> = open
        .map(|point| point_item(ledger, "Open: ", point))
        .collect();
    if !items.is_empty() {
        let held = ledger.positions.iter().map(|(name, held)| {
            let who = seat(name, ledger.stand_ins.contains(name));
            item(
                format!("Last position of {who}: {}", phrase(&held.last)),
                Vec::new(),
            )
        });
        items.extend(held);
    }
    items.extend(history.standing_objection().map(objection));
    let minor = ledger.with_status(PointStatus::Noted);
    let disputed = minor.filter(|point| point.is_disputed());
    items.extend(disputed.map(|point| point_item(ledger, "Disputed: ", point)));
    items.extend(history.reservations(summary).map(|entry| {
        let (who, words) = (literal(entry.author()), phrase(&entry.block.body));
        item(format!("Reservation of {who}: {words}"), Vec::new())
    }));
    section(3, "Dissent", Vec::from_iter(bullets(items)))
}

fn objection(entry: &Entry) -> Vec<Element> {
    let told = |act: &Act| match act {
        Act::Point(point) => Some(phrase(point.title.as_deref()?)),
        Act::Reply(reply) => Some(format!(
            "On {}: {}",
            reply.point,
            phrase(reply.note.as_deref()?)
        )),
        _ => None,
    };
    let own = wording::own_text(&entry.block).map(phrase);
    let words = format!(
        "Objection of {} in block {}, which no revision has met:",
        literal(entry.author()),
        entry.n
    );
    item(
        words,
        entry
            .block
            .acts
            .iter()
            .filter_map(told)
            .chain(own)
            .collect(),
    )
}

pub fn rulings(history: &History, ledger: &Ledger) -> Vec<Element> {
    let ruled = ledger.with_status(PointStatus::Ruled).map(|point| {
        let lead = match &point.ruling {
            Some(Ruling::Side(name)) => format!("The user sided with {} on: ", literal(name)),
            Some(Ruling::Delegate(name)) => format!("The user left to {}: ", literal(name)),
            Some(Ruling::Discuss) => "The user asked for one more round on: ".to_owned(),
            None => "The user ruled on: ".to_owned(),
        };
        point_item(ledger, &lead, point)
    });
    let mut items: Vec<_> = ruled.collect();
    let mut question = None;
    for entry in &history.entries {
        let lead = match entry.kind() {
            Kind::Question => {
                question = (!entry.block.asks_for_rulings()).then_some(entry);
                continue;
            }
            Kind::Answer => match question.take() {
                Some(asked) => {
                    let first = asked.block.body.split("\n\n").next().unwrap_or_default();
                    format!("Asked \"{}\", the user answered", phrase(first))
                }
                None => "The user answered".to_owned(),
            },
            _ if history.header.is_steer(&entry.block) => "The user steered".to_owned(),
            _ => continue,
        };
        let lines = entry.block.body.lines();
        let lines: Vec<String> = lines
            .filter(|line| !is_told_above(ledger, line))
            .map(|line| replaced_rulings::marked(line, ledger, &history.header))
            .collect();
        let words = phrase(&lines.join(" "));
        if !words.is_empty() {
            items.push(item(
                format!("{lead} (block {}): {words}", entry.n),
                Vec::new(),
            ));
        }
    }
    section(3, "Rulings", Vec::from_iter(bullets(items)))
}

/// A line of an answer that says no more than the ruling which stands.
fn is_told_above(ledger: &Ledger, line: &str) -> bool {
    let Some((id, words)) = line.strip_prefix("- ").and_then(PointId::at_start) else {
        return false;
    };
    let point = ledger
        .find(id)
        .filter(|point| point.status == PointStatus::Ruled);
    let ruling = point.and_then(|point| point.ruling.as_ref());
    ruling.is_some_and(|ruling| ruling.words() == words.trim())
}
