//! The question that puts the open points to the user.

use super::point;
use crate::protocol::frozen::markdown::literal;
use crate::protocol::frozen::text::cut;
use crate::report::Report;

/// These keep the question far below the limit on a body.
const MOST_POINTS: usize = 100;
const COLUMNS: usize = 600;

pub fn about_points(report: &Report, preface: Option<&str>) -> String {
    let objection = point::objection(report, 10 * COLUMNS);
    let has_open = report.open_points().next().is_some();
    let why = match () {
        _ if objection.is_some() => "The summary is still contested.",
        _ if !has_open => "No point is open.",
        _ if report.history.state.is_at_cap() => {
            "The cap on rounds is reached, and points are still open."
        }
        _ if report.ledger.is_stalled() => "The same points have been open for three rounds.",
        _ => "These points are open.",
    };
    let list = |lines: Vec<String>| {
        if lines.is_empty() {
            "None.".to_owned()
        } else {
            lines.join("\n")
        }
    };
    let agreed = report.ledger.agreements.iter().take(MOST_POINTS);
    let agreed = list(
        agreed
            .map(|text| format!("- {}", literal(&cut(text, COLUMNS))))
            .collect(),
    );
    let open = report
        .open_points()
        .take(MOST_POINTS)
        .map(|open| point::bullet_within(open, COLUMNS));
    let open = list(open.chain(objection).collect());
    let slug = &report.history.header.slug;
    let how = match has_open {
        false => format!("Say how to go on, with `debate answer {slug}`."),
        true => format!(
            "For each point you can side with a seat, leave it to a seat, or ask for one more round on it; \
             or ask for another full cycle. `debate resolve {slug}` takes you through them."
        ),
    };
    format!(
        "{} How should it be settled?\n\n### Agreed\n{agreed}\n\n### Open\n{open}\n\n{how}",
        preface.unwrap_or(why)
    )
}
