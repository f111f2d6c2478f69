//! The parts that the documents of both formats share.

use crate::protocol::frozen::markdown::{contained, literal};
use crate::protocol::frozen::replaced_rulings;
use crate::protocol::ledger::Ledger;
use crate::protocol::point::{PointId, PointStatus};
use crate::protocol::{Entry, History, Kind};
use crate::render::terminal::points;
use crate::report::words;

/// Why `summary` is not a conclusion that stands, if it is not.
pub fn notice(history: &History, summary: &Entry) -> Option<String> {
    let state = words::state_in_words(&history.state);
    if history
        .state
        .review()
        .is_some_and(|review| review.summary == summary.n)
    {
        let origin = if summary.imported {
            "imported summary"
        } else {
            "summary"
        };
        return Some(format!(
            "> DRAFT: this {origin} by {} has not been accepted. The debate is {state}.",
            summary.author()
        ));
    }
    let is_reopened = history.state.standing_conclusion().is_none();
    is_reopened.then(|| {
        format!("> This debate was reopened after the conclusion below. It is now {state}.")
    })
}

pub fn reservations(history: &History, summary: &Entry) -> Vec<String> {
    let told = |entry: &Entry| {
        format!(
            "{} accepted, and said:\n\n{}",
            literal(entry.author()),
            quoted(&entry.block.body)
        )
    };
    let told: Vec<String> = history.reservations(summary).map(told).collect();
    (!told.is_empty())
        .then(|| "## Reservations".to_owned())
        .into_iter()
        .chain(told)
        .collect()
}

/// The grave points that a seat stated in a reply and took back before it was signed.
pub fn retractions(history: &History) -> Vec<String> {
    let mut parts = Vec::new();
    for entry in history
        .entries
        .iter()
        .filter(|entry| entry.kind().is_reply())
    {
        for words in crate::protocol::frozen::wording::retractions(&entry.block.body) {
            parts.push(format!(
                "**Retracted by {}:** {}",
                literal(entry.author()),
                crate::protocol::frozen::markdown::inline(words)
            ));
        }
    }
    parts
}

pub fn roles(history: &History) -> Vec<String> {
    let bullet = |(seat, role)| format!("- **{}**: {}", literal(seat), literal(role));
    section(
        "## Assigned Roles",
        history.header.roles().map(bullet).collect(),
    )
}

pub fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().collect::<Vec<_>>().join("\n\n") + "\n"
}

/// A heading and its bullets, or nothing if there are none.
pub fn section(heading: &str, bullets: Vec<String>) -> Vec<String> {
    if bullets.is_empty() {
        Vec::new()
    } else {
        vec![heading.to_owned(), bullets.join("\n")]
    }
}

/// The ledger's open points, and an objection that no revision has met.
pub fn open_points(history: &History, ledger: &Ledger) -> Vec<String> {
    let points = ledger
        .open_points()
        .map(|point| points::bullet_with_sides(history, ledger, point, usize::MAX));
    points
        .chain(points::standing_objection(history, usize::MAX))
        .collect()
}

/// A steer rules on nothing, so it must not stand under that word alone.
pub fn rulings_section(history: &History, ledger: &Ledger) -> Vec<String> {
    let is_guidance =
        |entry: &Entry| history.header.is_steer(&entry.block) && entry.block.acts.is_empty();
    let heading = match history.entries.iter().any(is_guidance) {
        true => "## Rulings and Guidance",
        false => "## Rulings",
    };
    section(heading, rulings(history, ledger))
}

/// The points that the user ruled on, and all else that the user said.
pub fn rulings(history: &History, ledger: &Ledger) -> Vec<String> {
    let ruled = ledger
        .with_status(PointStatus::Ruled)
        .map(|point| match history.state.typed {
            Some(_) => points::bullet_with_sides(history, ledger, point, usize::MAX),
            None => points::bullet(point),
        });
    ruled.chain(users_words(history, ledger)).collect()
}

/// The user's answers and steers, less the rulings that the ledger has.
pub fn users_words(history: &History, ledger: &Ledger) -> Vec<String> {
    let is_the_users = |entry: &&Entry| {
        history.header.is_steer(&entry.block)
            || entry.kind() == Kind::Answer && history.header.mode.is_structured()
    };
    let answers = history.entries.iter().filter(is_the_users);
    let is_shown_already = |line: &&str| {
        let said = line.strip_prefix("- ").and_then(PointId::at_start);
        said.is_some_and(|(id, words)| {
            ledger
                .find(id)
                .and_then(|point| point.ruling.as_ref())
                .is_some_and(|ruling| ruling.words() == words.trim())
        })
    };
    let said = answers.filter_map(|answer| {
        let words = literal(
            &answer
                .block
                .body
                .lines()
                .filter(|line| !is_shown_already(line))
                .map(|line| replaced_rulings::marked(line, ledger, &history.header))
                .collect::<Vec<_>>()
                .join(" "),
        );
        let verb = if answer.kind() == Kind::Answer {
            "answered"
        } else {
            "steered"
        };
        (!words.is_empty()).then(|| format!("- The user {verb}, in block {}: {words}", answer.n))
    });
    said.collect()
}

/// Someone's text as a quotation, so that its headings cannot pass for the document's.
pub fn quoted(text: &str) -> String {
    let lines: Vec<String> = contained(text)
        .lines()
        .map(|line| format!("> {line}").trim_end_matches(' ').to_owned())
        .collect();
    lines.join("\n")
}
