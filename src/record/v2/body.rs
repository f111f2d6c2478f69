//! The question, the options, the decision and what follows from it.

use super::dissent::{point_item, section};
use super::text::{Element, bullets, code, literal, passages, phrase};
use crate::protocol::acts::Agreement;
use crate::protocol::frozen::markdown::{fenced_as, one_line, plain};
use crate::protocol::frozen::{lineage, wording};
use crate::protocol::ledger::Ledger;
use crate::protocol::point::PointStatus;
use crate::protocol::{Entry, History};

fn line(words: String) -> Vec<Element> {
    vec![Element::Paragraph(words)]
}

/// Someone's words as a sentence, so that another can follow.
fn sentence(text: &str) -> String {
    let words = phrase(text);
    let words = words.trim_end_matches(':');
    match words.ends_with(['.', '!', '?', '…', '。']) {
        true => words.to_owned(),
        false => format!("{words}."),
    }
}

/// The decision of a typed summary. Of one in Markdown, its first statement.
pub fn statement(summary: &Entry) -> String {
    if let Some(typed) = summary.block.acts.summary() {
        return phrase(&typed.decision);
    }
    let lines = summary.block.body.lines();
    let unheaded: Vec<&str> = lines
        .map(|line| if line.starts_with('#') { "" } else { line })
        .collect();
    first_statement(&passages(&unheaded.join("\n"))).unwrap_or_default()
}

fn first_statement(blocks: &[Element]) -> Option<String> {
    blocks.iter().find_map(|block| match block {
        Element::Paragraph(words) => {
            let words = words.strip_prefix("Decision: ").unwrap_or(words);
            let is_label = words.ends_with(':') || words.eq_ignore_ascii_case("summary");
            (!is_label).then(|| words.to_owned())
        }
        Element::List(_, items) => items.iter().find_map(|item| first_statement(item)),
        _ => None,
    })
}

pub fn context(history: &History, title: &str) -> Vec<Element> {
    let header = &history.header;
    let words = lineage::own_words(header, history.brief_text().unwrap_or_default());
    let topic = one_line(&header.title);
    let start = plain(topic.trim_end_matches('…'));
    let mut blocks = Vec::new();
    let is_told = topic == *header.slug
        || topic.trim_end_matches('.') == title
        || plain(words).contains(&start);
    if !is_told {
        blocks.push(Element::Paragraph(literal(&topic)));
    }
    blocks.extend(passages(words));
    section(2, "Context and Problem Statement", blocks)
}

/// A summary in Markdown, in format 1, lists these itself.
pub fn drivers(history: &History, ledger: &Ledger) -> Vec<Element> {
    if history.state.typed.is_none() {
        return Vec::new();
    }
    let agreed = ledger.with_status(PointStatus::Agreed);
    let items = agreed.map(|point| point_item(ledger, "", point)).collect();
    section(2, "Decision Drivers", Vec::from_iter(bullets(items)))
}

/// Where the summary rejects nothing by name, the seats' openings are what was considered.
pub fn options(ledger: &Ledger, summary: &Entry) -> Vec<Element> {
    let typed = summary.block.acts.summary();
    let rejected = typed.iter().flat_map(|typed| &typed.rejected);
    let mut others: Vec<_> = rejected
        .map(|rejected| match &rejected.why {
            Some(why) => format!("Rejected: {} {}", sentence(&rejected.option), phrase(why)),
            None => format!("Rejected: {}", phrase(&rejected.option)),
        })
        .collect();
    if others.is_empty() {
        let openings = ledger.positions.iter();
        others.extend(openings.map(|(seat, held)| {
            format!(
                "First proposed by {}: {}",
                literal(seat),
                phrase(&held.first)
            )
        }));
    }
    let chosen = typed.map(|typed| format!("Chosen: {}", phrase(&typed.decision)));
    let items = chosen.into_iter().chain(others).map(line).collect();
    section(2, "Considered Options", Vec::from_iter(bullets(items)))
}

pub fn outcome(history: &History, summary: &Entry) -> Vec<Element> {
    let typed = summary.block.acts.summary();
    let mut blocks = Vec::from_iter(
        typed.map(|typed| Element::Paragraph(format!("Decision: {}", phrase(&typed.decision)))),
    );
    let reasons = typed.iter().flat_map(|typed| &typed.because);
    let reasons = reasons.map(|reason| line(format!("Reason: {}", phrase(reason))));
    blocks.extend(bullets(reasons.collect()));
    blocks.extend(
        wording::own_text(&summary.block)
            .into_iter()
            .flat_map(passages),
    );
    if let Some(draft) = typed.and_then(|typed| typed.draft.as_ref()) {
        blocks.push(Element::Paragraph(
            "The text, as the seats revised it:".to_owned(),
        ));
        blocks.extend(passages(&fenced_as("markdown", draft)));
    }
    let replaced = lineage::superseded(&history.header).into_iter();
    let replaced: Vec<String> = replaced.map(|old| code(&old.slug)).collect();
    if !replaced.is_empty() {
        let words = format!("This supersedes {}.", replaced.join(", "));
        blocks.push(Element::Paragraph(words));
    }
    section(2, "Decision Outcome", blocks)
}

pub fn consequences(ledger: &Ledger, summary: &Entry) -> Vec<Element> {
    let Some(typed) = summary.block.acts.summary() else {
        return Vec::new();
    };
    let agreements = typed.agreements.iter();
    let mut items: Vec<_> = agreements.map(|terms| agreement(ledger, terms)).collect();
    for (label, texts) in [
        ("Next step", &typed.next_steps),
        ("Milestone", &typed.milestones),
        ("Success", &typed.success_criteria),
        ("Assumption", &typed.assumptions),
        ("Risk", &typed.risks),
        ("Caveat", &typed.caveats),
    ] {
        let labelled = |text: &String| line(format!("{label}: {}", phrase(text)));
        items.extend(texts.iter().map(labelled));
    }
    section(3, "Consequences", Vec::from_iter(bullets(items)))
}

/// It says so if a point that it rests on is not agreed after all.
fn agreement(ledger: &Ledger, agreement: &Agreement) -> Vec<Element> {
    let mut words = format!("Agreement: {}", sentence(&agreement.what));
    for (label, term) in [
        ("How much", &agreement.how_much),
        ("When", &agreement.when),
        ("Conditions", &agreement.conditions),
        ("Sign that it works", &agreement.signal),
    ] {
        words.extend(
            term.iter()
                .map(|term| format!(" {label}: {}", sentence(term))),
        );
    }
    let ids = agreement.points().into_iter().flatten();
    for mut point in ids.filter_map(|id| ledger.find(id)) {
        while let Some(survivor) = point.merged_into.and_then(|id| ledger.find(id)) {
            point = survivor;
        }
        if point.status != PointStatus::Agreed {
            words += &format!(" It rests on point {}, which is not agreed.", point.id);
        }
    }
    line(words)
}
