//! How an attended debate begins and ends on the screen.

use crate::report::Report;
use std::path::Path;

use super::look::{self, BOLD, DIM, Look};
use super::wrap;
use crate::protocol::format::v3::draft;
use crate::protocol::frozen::text::printable;
use crate::protocol::spending::Spending;
use crate::protocol::{Header, History, State};
use crate::render::markdown::document;
use crate::report::{bill, words};

/// `attended` has the name and the agent of each seat that is kept here.
pub fn banner(
    header: &Header,
    state: &State,
    attended: &[(String, String)],
    transcript: &Path,
    look: Look,
) -> String {
    let seat = |name: &String| {
        let agent = attended
            .iter()
            .find(|(seat, _)| seat == name)
            .map_or("elsewhere", |(_, agent)| agent);
        format!(
            "{} {}",
            look.paint(look::speaker(header, name).bold(), name),
            look.paint(DIM, &format!("({agent})"))
        )
    };
    let rounds = if header.mode.is_structured() {
        format!(", at most {} rounds", state.cap)
    } else {
        String::new()
    };
    format!(
        "{}\n  topic       {}\n  seats       {}\n  mode        {}{rounds}{}{}\n  transcript  {}\n{}\n",
        look.paint(BOLD, &header.title),
        header.slug,
        header
            .participants
            .iter()
            .map(seat)
            .collect::<Vec<_>>()
            .join(", "),
        header.mode.word(),
        if header.sealed {
            ", sealed openings"
        } else {
            ""
        },
        if header.is_parallel() {
            ", in parallel"
        } else {
            ""
        },
        look.paint(DIM, &transcript.display().to_string()),
        look::roles(header, look),
    )
}

/// The document, if there is one.
pub fn report(history: &History, is_terminal: bool, look: Look) -> String {
    if history.state.standing_conclusion().is_none() {
        return String::new();
    }
    let report = Report::of_conclusion(history);
    match is_terminal {
        true => wrap::markdown(&document::without_log(&report), look, 0).join("\n") + "\n",
        false => printable(&document::whole(&report)).into_owned(),
    }
}

/// Where the debate stands, what it cost, and the next step.
pub fn ending(history: &History, look: Look) -> String {
    let concluded = history.state.standing_conclusion();
    let state = format!("The debate is {}.", words::state_in_words(&history.state));
    // A review of a change leads to no decision record.
    let is_a_decision = !history.header.is_review();
    let slug = &history.header.slug;
    let next = match concluded {
        Some(_) if draft::is_required(&history.header) => {
            format!("Next: debate export {slug} --format draft, which prints the new text\n")
        }
        Some(_) if is_a_decision => {
            format!("Next: debate review {slug}, or debate propose {slug}\n")
        }
        _ => String::new(),
    };
    format!(
        "\n{}{}\n{next}",
        look.paint(look::tone(history).bold(), &state),
        look.paint(DIM, &cost(history))
    )
}

/// Empty after a report, which ends with the bill.
fn cost(history: &History) -> String {
    let spending = Spending::of_entries(&history.entries);
    if history.state.standing_conclusion().is_some() || spending.calls == 0 {
        return String::new();
    }
    format!(" So far: {}", bill::in_words(&spending))
}
