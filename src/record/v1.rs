//! Record format 1, which was only ever written for debates in format 1.
//!
//! Frozen: `verify --record` renders a record again and compares the words. So this module shares no wording with the
//! views, which are free to change theirs.

use chrono::{DateTime, Utc};

use crate::protocol::block::attribute_value;
use crate::protocol::frozen::markdown::{contained, literal};
use crate::protocol::frozen::text::printable;
use crate::protocol::frozen::text::yaml_string;
use crate::protocol::ledger::{Ledger, Point};
use crate::protocol::point::{PointId, PointStatus, Verdict};
use crate::protocol::ruling::Ruling;
use crate::protocol::{Attr, Conclusion, Format, History, Kind, Outcome};

/// What the record's `debate-record` field says.
pub const FORMAT: &str = "1";

/// The day on which the conclusion was reached.
pub fn date(history: &History) -> String {
    let reached = history
        .state
        .conclusion
        .as_ref()
        .and_then(|conclusion| history.entry(conclusion.reached_at));
    let time = reached
        .and_then(|entry| time(entry.ts()))
        .or_else(|| time(&history.header.created));
    time.unwrap_or_default().format("%Y-%m-%d").to_string()
}

/// `None` for a debate in a later format, whose dissent this format could not hold.
pub fn render(history: &History, branch: &str) -> Option<String> {
    let header = &history.header;
    if header.format != Format::V1 {
        return None;
    }
    let list = |names: &[String]| {
        format!(
            "[{}]",
            names
                .iter()
                .map(|name| yaml_string(name))
                .collect::<Vec<_>>()
                .join(", ")
        )
    };
    let outcome = history
        .state
        .conclusion
        .as_ref()
        .map_or("none", |conclusion| match conclusion.spent_answer_by {
            Some(_) => Outcome::UserResolved.word(),
            None => conclusion.outcome.word(),
        });
    let fields = [
        ("title", yaml_string(&header.title)),
        ("status", "accepted".to_owned()),
        ("date", date(history)),
        ("decision-makers", list(&header.participants)),
        ("consulted", list(&history.state.guests)),
        ("debate-record", FORMAT.to_owned()),
        ("debate-outcome", outcome.to_owned()),
        ("debate-id", yaml_string(&header.id)),
        ("debate-slug", yaml_string(&header.slug)),
        ("debate-branch", yaml_string(branch)),
        (
            "debate-commit",
            yaml_string(history.tip.as_deref().unwrap_or_default()),
        ),
    ];
    let front: String = fields
        .iter()
        .map(|(name, value)| format!("{name}: {value}\n"))
        .collect();
    let mut parts = vec![
        format!("---\n{front}---"),
        format!("# {}", literal(&header.title)),
    ];
    parts.extend(history.brief_text().into_iter().flat_map(|brief| {
        [
            "## Context and Problem Statement".to_owned(),
            contained(brief),
        ]
    }));
    parts.extend(outcome_and_dissent(history));
    parts.push("## More Information".to_owned());
    parts.push(format!("Every turn is a signed commit on the branch `{branch}`. `debate verify --record` checks this file against them."));
    Some(printable(&(parts.join("\n\n") + "\n")).into_owned())
}

fn outcome_and_dissent(history: &History) -> Vec<String> {
    let Some((conclusion, entry)) = history.conclusion() else {
        return Vec::new();
    };
    let ledger = Ledger::of(history);
    let mut parts = vec![
        "## Decision Outcome".to_owned(),
        contained(&entry.block.body),
    ];
    parts.push("## Confirmation".to_owned());
    let facts = [format!(
        "Written by {} in block {}.",
        conclusion.author, conclusion.n
    )]
    .into_iter()
    .chain(provenance(history, conclusion));
    parts.push(
        facts
            .map(|fact| format!("- {}", literal(&fact)))
            .collect::<Vec<_>>()
            .join("\n"),
    );
    parts.extend(section("## Open Points", open_points(history, &ledger)));
    parts.extend(section("## Rulings", rulings(history, &ledger)));
    let objections: Vec<_> = history
        .entries
        .iter()
        .filter(|entry| entry.role.objection || entry.block.requests_changes())
        .collect();
    if !objections.is_empty() {
        parts.push("## Objections to Earlier Revisions".to_owned());
    }
    for objection in objections {
        let origin = if objection.imported {
            " (imported)"
        } else {
            ""
        };
        parts.extend([
            format!(
                "{}, in block {}{origin}:",
                literal(objection.author()),
                objection.n
            ),
            quoted(&objection.block.body),
        ]);
    }
    parts
}

fn time(ts: &str) -> Option<DateTime<Utc>> {
    Some(DateTime::parse_from_rfc3339(ts).ok()?.to_utc())
}

fn section(heading: &str, bullets: Vec<String>) -> Option<String> {
    (!bullets.is_empty()).then(|| format!("{heading}\n\n{}", bullets.join("\n")))
}

fn quoted(text: &str) -> String {
    let quote_line = |line: &str| format!("> {line}").trim_end_matches(' ').to_owned();
    contained(text)
        .lines()
        .map(quote_line)
        .collect::<Vec<_>>()
        .join("\n")
}

fn provenance(history: &History, conclusion: &Conclusion) -> Vec<String> {
    let mut facts = Vec::new();
    if conclusion.accepted_by.is_empty() {
        facts.push(format!("Decided by {}, not reviewed.", conclusion.author));
    } else {
        facts.push(format!(
            "Reviewed and accepted by {}.",
            conclusion.accepted_by.join(", ")
        ));
    }
    if let Some(relay) = conclusion
        .relayed_by
        .as_ref()
        .or(conclusion.spent_answer_by.as_ref())
    {
        let how = if history.state.is_guest(relay) {
            "signed"
        } else {
            "relayed"
        };
        facts.push(format!("Settled by the user, as {how} by {relay}."));
    }
    if !conclusion.without.is_empty() {
        facts.push(format!(
            "Reached without {}.",
            conclusion.without.join(", ")
        ));
    } else if conclusion.outcome == Outcome::Unresolved {
        facts.push("Unresolved: the seats agree on where they disagree.".to_owned());
    }
    facts.extend(origin(history, conclusion));
    for seat in &history.header.participants {
        let mut blocks = history.entries.iter().take(conclusion.reached_at as usize);
        if let Some(entry) =
            blocks.find(|entry| entry.author() == seat && entry.block.attr(Attr::StandIn).is_some())
        {
            let agent = attribute_value(entry.block.attr(Attr::Agent).unwrap_or("unknown"));
            facts.push(format!(
                "The seat {seat} was taken by a stand-in ({agent})."
            ));
        }
    }
    if !conclusion.approved_by.is_empty() {
        facts.push(format!(
            "Approved by {}.",
            conclusion.approved_by.join(", ")
        ));
    }
    facts
}

/// What must be known of a conclusion that its authors did not sign.
fn origin(history: &History, conclusion: &Conclusion) -> Vec<String> {
    let has_imported_outcome = conclusion.outcome == Outcome::Imported;
    if !has_imported_outcome
        && !history
            .entry(conclusion.n)
            .is_some_and(|entry| entry.imported)
    {
        return Vec::new();
    }
    let founder = history.header.founder();
    let mut facts = vec![format!(
        "This was imported: {founder} vouches for it, and its authors did not sign it."
    )];
    let stated = history.header.extra("imported_status").unwrap_or_default();
    for status in ["User-Resolved", "Unresolved"] {
        if has_imported_outcome && stated.eq_ignore_ascii_case(status) {
            facts.push(format!("The log gave its status as {status}."));
        }
    }
    facts
}

fn bullet(point: &Point) -> String {
    let mut label = point.by.clone();
    if point.by_stand_in {
        label.push_str(", a stand-in");
    }
    if let Some(severity) = point.severity {
        label.extend([", ", severity.word()]);
    }
    let ruling = match &point.ruling {
        None => String::new(),
        Some(Ruling::Side(seat)) => format!(" **Ruling: the user sided with {seat}.**"),
        Some(Ruling::Delegate(seat)) => format!(" **Ruling: the user left it to {seat}.**"),
        Some(Ruling::Discuss) => " **Ruling: the user asked for one more round on it.**".to_owned(),
    };
    format!(
        "- **{} ({})**: {}{ruling}",
        point.id,
        literal(&label),
        literal(&point.text)
    )
}

/// What the other seats said of a point, and where they stand.
fn sides(ledger: &Ledger, point: &Point) -> String {
    let side = |seat: &str, verb: &str, words: &str| {
        let mark = if ledger.stand_ins.contains(seat) {
            ", a stand-in,"
        } else {
            ""
        };
        format!("\n  - {}{mark} {verb}: {}", literal(seat), literal(words))
    };
    let mut text = String::new();
    for (seat, stance) in &point.replies {
        let verb = match stance.verdict {
            Verdict::Agree => "agrees",
            Verdict::Dispute => "disputes",
            Verdict::Ask => "asks",
            _ => "comments",
        };
        text += &side(seat, verb, &stance.reason);
    }
    for (seat, positions) in ledger
        .positions
        .iter()
        .filter(|(seat, _)| **seat != point.by)
    {
        text += &side(seat, "holds", &positions.last);
    }
    text
}

fn open_points(history: &History, ledger: &Ledger) -> Vec<String> {
    let with_sides = |point: &Point| bullet(point) + &sides(ledger, point);
    let mut bullets: Vec<String> = ledger.open_points().map(with_sides).collect();
    if let Some(objection) = history.standing_objection() {
        let (author, words) = (literal(objection.author()), literal(&objection.block.body));
        bullets.push(format!(
            "- **{author}'s objection in block {}**, which no revision has met: {words}",
            objection.n
        ));
    }
    bullets
}

fn rulings(history: &History, ledger: &Ledger) -> Vec<String> {
    let mut bullets: Vec<String> = ledger.with_status(PointStatus::Ruled).map(bullet).collect();
    if !history.header.mode.is_structured() {
        return bullets;
    }
    let is_a_ruling_above = |line: &str| {
        let Some((id, words)) = line.strip_prefix("- ").and_then(PointId::at_start) else {
            return false;
        };
        ledger
            .find(id)
            .and_then(|point| point.ruling.as_ref())
            .is_some_and(|ruling| ruling.words() == words.trim())
    };
    for answer in history
        .entries
        .iter()
        .filter(|entry| matches!(entry.kind(), Kind::Answer | Kind::Steer))
    {
        let lines: Vec<&str> = answer
            .block
            .body
            .lines()
            .filter(|line| !is_a_ruling_above(line))
            .collect();
        let words = literal(&lines.join(" "));
        if !words.is_empty() {
            let verb = if answer.kind() == Kind::Steer {
                "steered"
            } else {
                "answered"
            };
            bullets.push(format!("- The user {verb}, in block {}: {words}", answer.n));
        }
    }
    bullets
}
