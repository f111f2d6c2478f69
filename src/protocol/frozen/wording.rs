//! The words that a block holds: its author's own text, and its acts as Markdown.
//!
//! Reviews name lines of a summary's Markdown, and decision records quote it, so its wording must not change.

use std::borrow::Cow;

use super::markdown::{fenced_as, inline};
use super::text::count;
use crate::protocol::acts::{Act, Agreement, Summary};
use crate::protocol::modes::Part;
use crate::protocol::{Block, Kind};

pub const BARE_ACCEPTANCE: &str = "Summary reviewed and accepted.";

/// The one-line body of a typed move that has no text.
pub fn filler(kind: Kind, acts: &[Act]) -> String {
    let tally = |noun: &str, is_one: fn(&Act) -> bool| {
        let number = acts.iter().filter(|act| is_one(act)).count();
        (number > 0).then(|| count(number, noun))
    };
    let parts = [
        tally("position", |act| matches!(act, Act::Position { .. })),
        tally("point", |act| matches!(act, Act::Point(_))),
        tally("verdict", |act| matches!(act, Act::Reply(_))),
    ];
    match kind {
        Kind::Acceptance => BARE_ACCEPTANCE.to_owned(),
        Kind::Summary => "Proposes the conclusion.".to_owned(),
        Kind::Decision => "Decides.".to_owned(),
        _ => format!(
            "Gives {}.",
            parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
        ),
    }
}

/// The body, unless the tool wrote it for want of a text.
pub fn own_text(block: &Block) -> Option<&str> {
    let may_be_filler = block.kind == Kind::Acceptance || block.typed_acts().is_some();
    (!may_be_filler || block.body != filler(block.kind, &block.acts)).then_some(block.body.as_str())
}

/// What a summary or a decision concludes: its body, or the Markdown of its typed summary.
pub fn conclusion_text(block: &Block) -> Cow<'_, str> {
    let Some(summary) = block.acts.summary() else {
        return Cow::Borrowed(&block.body);
    };
    let mut parts = vec![format!("**Decision:** {}", inline(&summary.decision))];
    parts.extend(own_text(block).map(crate::protocol::frozen::markdown::contained));
    parts.extend(reasons(summary, "###"));
    if Part::ALL
        .into_iter()
        .any(|part| summary.has(part) && !matches!(part, Part::Agreements | Part::Caveats))
    {
        parts.push("### Final Plan".to_owned());
    }
    for part in Part::ALL.into_iter().filter(|part| summary.has(*part)) {
        parts.push(match part {
            Part::Agreements => {
                let entry = |agreement: &Agreement| {
                    format!("#### {}\n{}", agreement.point, terms(agreement, ""))
                };
                let entries: Vec<String> = summary.agreements.iter().map(entry).collect();
                format!("### {}\n\n{}", part.heading(), entries.join("\n\n"))
            }
            Part::Caveats => format!("### {}\n{}", part.heading(), list(summary, part)),
            _ => format!("#### {}\n{}", part.heading(), list(summary, part)),
        });
    }
    if let Some(draft) = &summary.draft {
        parts.push(format!(
            "### Revised Draft\n\n{}",
            fenced_as("markdown", draft)
        ));
    }
    Cow::Owned(parts.join("\n\n"))
}

/// The reasons and the options rejected, each under a heading that starts with `level`.
pub fn reasons(summary: &Summary, level: &str) -> Vec<String> {
    let because = summary
        .because
        .iter()
        .map(|reason| format!("- {}", inline(reason)));
    let rejected = summary.rejected.iter().map(|rejected| match &rejected.why {
        Some(why) => format!(
            "- {}: {}",
            inline(rejected.option.trim_end_matches(['.', ':'])),
            inline(why)
        ),
        None => format!("- {}", inline(&rejected.option)),
    });
    let sections = [
        ("Reasons", because.collect::<Vec<_>>()),
        ("Options Rejected", rejected.collect()),
    ];
    let filled = sections
        .into_iter()
        .filter(|(_, bullets)| !bullets.is_empty());
    filled
        .map(|(heading, bullets)| format!("{level} {heading}\n{}", bullets.join("\n")))
        .collect()
}

/// One part of a summary as a Markdown list.
pub fn list(summary: &Summary, part: Part) -> String {
    let item = |(text, number): (&String, usize)| match part {
        Part::Milestones => format!("{number}. {}", inline(text)),
        _ => format!("- {}", inline(text)),
    };
    summary
        .list(part)
        .iter()
        .zip(1..)
        .map(item)
        .collect::<Vec<_>>()
        .join("\n")
}

/// An agreement's terms as bullets, each after `indent`.
pub fn terms(agreement: &Agreement, indent: &str) -> String {
    let terms = [
        ("What exactly", Some(&agreement.what)),
        ("How much / how often", agreement.how_much.as_ref()),
        ("When", agreement.when.as_ref()),
        ("Conditions", agreement.conditions.as_ref()),
        ("Signal it's working", agreement.signal.as_ref()),
    ];
    let bullet = |(label, text): (&str, Option<&String>)| {
        Some(format!("{indent}- {label}: {}", inline(text?)))
    };
    terms
        .into_iter()
        .filter_map(bullet)
        .collect::<Vec<_>>()
        .join("\n")
}
