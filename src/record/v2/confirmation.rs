//! How the conclusion came about, and who stands behind it.

use super::dissent::section;
use super::text::{Element, literal};
use crate::protocol::ledger::Ledger;
use crate::protocol::point::{PointId, PointStatus};
use crate::protocol::{Attr, Conclusion, History, Outcome};

const CHECK: &str =
    "`debate verify --record` checks all of this file but the Notes, which are unsigned.";

pub fn of(history: &History, ledger: &Ledger, conclusion: &Conclusion) -> Vec<Element> {
    let facts = [
        outcome(history, ledger, conclusion),
        seats(history, conclusion),
        reviews(history, conclusion),
    ];
    let told = Element::Paragraph(literal(&facts.concat().join(" ")));
    section(
        3,
        "Confirmation",
        vec![told, Element::Paragraph(CHECK.to_owned())],
    )
}

fn points(number: usize) -> String {
    format!("{number} point{}", if number == 1 { "" } else { "s" })
}

fn outcome(history: &History, ledger: &Ledger, conclusion: &Conclusion) -> Vec<String> {
    let (author, open) = (&conclusion.author, ledger.open_points().count());
    let mut facts = vec![match open {
        0 => format!("Outcome: {}.", conclusion.outcome.word()),
        _ => format!(
            "Outcome: {}, with {} open.",
            conclusion.outcome.word(),
            points(open)
        ),
    }];
    facts.push(match &conclusion.accepted_by[..] {
        [] => format!("Decided by {author}, and reviewed by no other seat."),
        seats => format!("Written by {author}, and accepted by {}.", seats.join(", ")),
    });
    if let Some(relay) = &conclusion.relayed_by {
        let how = if history.state.is_guest(relay) {
            "signed"
        } else {
            "relayed"
        };
        let ruled = PointId::list(ledger.with_status(PointStatus::Ruled).map(|point| point.id));
        facts.push(match (open, ruled.is_empty()) {
            (0, _) => format!("Settled by the user, as {how} by {relay}."),
            (_, true) => format!("The user answered, as {how} by {relay}, but ruled on no point."),
            (_, false) => {
                format!("The user ruled on {ruled}, as {how} by {relay}, and left the rest open.")
            }
        });
    }
    if conclusion.spent_answer_by.is_some() {
        facts.push("The debate was reopened after the user's last answer.".to_owned());
    }
    if !conclusion.without.is_empty() {
        facts.push(format!(
            "Reached without {}.",
            conclusion.without.join(", ")
        ));
    }
    let is_imported = conclusion.outcome == Outcome::Imported;
    if is_imported
        || history
            .entry(conclusion.n)
            .is_some_and(|entry| entry.imported)
    {
        let founder = history.header.founder();
        facts.push(format!(
            "This was imported: {founder} vouches for it, and its authors did not sign it."
        ));
    }
    let stated = history.header.extra("imported_status").unwrap_or_default();
    for status in ["User-Resolved", "Unresolved"] {
        if is_imported && stated.eq_ignore_ascii_case(status) {
            facts.push(format!("The log gave its status as {status}."));
        }
    }
    facts
}

/// Why a seat's words may not be its own view.
fn seats(history: &History, conclusion: &Conclusion) -> Vec<String> {
    let mut facts = Vec::new();
    for seat in &history.header.participants {
        let role = history.header.extra(&format!("role.{seat}"));
        facts.extend(
            role.map(|role| format!("The seat {seat} argued an assigned role (\"{role}\").")),
        );
        let blocks = history.entries.iter().take(conclusion.reached_at as usize);
        let mut own = blocks.filter(|entry| entry.author() == seat);
        if let Some(entry) = own.find(|entry| entry.block.attr(Attr::StandIn).is_some()) {
            let agent = entry.block.attr(Attr::Agent).unwrap_or("unknown");
            facts.push(format!(
                "The seat {seat} was taken by a stand-in ({agent})."
            ));
        }
    }
    facts
}

fn reviews(history: &History, conclusion: &Conclusion) -> Vec<String> {
    let mut objectors: Vec<&str> = Vec::new();
    let last_summary = history
        .standing_objection()
        .map_or(conclusion.n, |unmet| unmet.n);
    for entry in history
        .entries
        .iter()
        .filter(|entry| entry.n < last_summary)
    {
        let objects = entry.role.objection || entry.block.requests_changes();
        if objects && !objectors.contains(&entry.author()) {
            objectors.push(entry.author());
        }
    }
    let approved = &conclusion.approved_by;
    let guests = history.state.guests.iter();
    let awaited: Vec<&str> = guests
        .filter(|guest| !approved.contains(guest))
        .map(String::as_str)
        .collect();
    [
        ("An earlier revision was sent back by", objectors.join(", ")),
        ("Approved by", approved.join(", ")),
        ("Not yet approved by", awaited.join(", ")),
    ]
    .into_iter()
    .filter(|(_, names)| !names.is_empty())
    .map(|(lead, names)| format!("{lead} {names}."))
    .collect()
}
