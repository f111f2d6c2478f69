//! `debate points`: every point with what was said of it, the rounds, and the seats' positions.

use anstyle::Style;

use super::look::{self, BOLD, CAUTION, DIM, GOOD, Look};
use super::wrap;
use crate::protocol::acts::Citation;
use crate::protocol::frozen::markdown::one_line;
use crate::protocol::point::PointStatus;
use crate::render::markdown::{citations, document};
use crate::report::{PointReport, Report, ReportKind, RoundReport};

pub fn round(round: &RoundReport, look: Look) -> String {
    let mut text = look.paint(BOLD, &format!("── {}", round.label)) + "\n";
    for (part, style) in round.parts.iter().zip([GOOD, CAUTION, CAUTION]) {
        let style = if part.ends_with(": nothing") {
            DIM
        } else {
            style
        };
        text += &indented(vec![(style, part.clone())], look, 3);
    }
    text
}

fn indented(spans: Vec<(Style, String)>, look: Look, indent: usize) -> String {
    let mut text = String::new();
    for line in wrap::wrapped(spans, look, indent) {
        text.reserve(indent + line.len() + 1);
        text.extend(std::iter::repeat_n(' ', indent));
        text.extend([&line, "\n"]);
    }
    text
}

/// One point as indented lines.
pub fn entry(whole: &Report, report: &PointReport, look: Look) -> String {
    let point = &report.point;
    let style = match point.status {
        PointStatus::Fixed if report.stands() => CAUTION,
        PointStatus::Open => CAUTION,
        PointStatus::Agreed | PointStatus::Ruled | PointStatus::Fixed => GOOD,
        _ => DIM,
    };
    let rounds = match point.closed_in {
        _ if point.course.is_some() => format!(
            "raised on revision {}",
            whole.history.revision_number(point.id.block)
        ),
        Some(closed) => format!("rounds {} to {closed}", point.raised_in),
        None => format!("since round {}", point.raised_in),
    };
    let mut spans = vec![(Style::new(), point.title.clone())];
    let mut add = |style: Style, line: String| spans.push((style, format!("\n{line}")));
    for evidence in &report.evidence {
        add(BOLD, evidence.sentence());
    }
    for (label, text) in [("Why", report.why), ("Fix", report.fix)] {
        if let Some(text) = text {
            let gap = if text.contains('\n') { "\n" } else { " " };
            add(Style::new(), format!("{label}:{gap}{text}"));
        }
    }
    let cited = |cite: &Citation| format!("cites {}", citations::in_a_line(cite));
    for cite in &report.cites {
        add(DIM, cited(cite));
    }
    for cite in &report.earlier_cites {
        add(DIM, format!("cites {}", citations::earlier_label(cite)));
    }
    if let Some((what, reason)) = report.triage() {
        add(CAUTION, format!("{what}: {}", one_line(reason)));
    }
    if let Some(retreat) = &report.retreat {
        add(CAUTION, retreat.clone());
    }
    for (id, text) in &point.earlier {
        add(DIM, format!("as {id}: {text}"));
    }
    if let Some(ruling) = &point.ruling {
        add(GOOD, format!("Ruling: {}.", ruling.describe()));
    }
    for comment in &report.comments {
        add(DIM, one_line(&comment.sentence()));
        for cite in &comment.cites {
            add(DIM, format!("{} {}", comment.seat, cited(cite)));
        }
    }
    let label = look.paint(
        look::speaker(&whole.history.header, &point.by).bold(),
        &report.label(),
    );
    let (status, rounds) = (
        look.paint(style, &report.status()),
        look.paint(DIM, &rounds),
    );
    [
        &label,
        " ",
        &status,
        "  ",
        &rounds,
        "\n",
        &indented(spans, look, 4),
    ]
    .concat()
}

pub fn all(report: &Report, look: Look) -> String {
    let mut parts = Vec::new();
    if report.kind == ReportKind::Review && report.summary.is_some() {
        parts.push(wrap::markdown(&document::head(report).join("\n\n"), look, 0).join("\n") + "\n");
    }
    let listed: String = report
        .points
        .iter()
        .map(|point| entry(report, point, look))
        .collect();
    parts.push(if listed.is_empty() {
        "No point has been raised.\n".to_owned()
    } else {
        listed
    });
    parts.push(report.rounds.iter().map(|line| round(line, look)).collect());
    // A computed verdict has the positions under it.
    if report.history.state.typed.is_some()
        && !report
            .summary
            .as_ref()
            .is_some_and(|summary| summary.is_computed)
    {
        let mut lines = String::new();
        for (who, words) in report.positions().iter().flat_map(|held| held.lines()) {
            let line = format!("{who}: {}", one_line(&words));
            lines += &indented(vec![(Style::new(), line)], look, 0);
        }
        parts.push(lines);
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}
