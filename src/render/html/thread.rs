//! A point as a line from the round that raised it to the one that closed it.

use super::card::colour;
use super::markdown::{phrase, run_on};
use crate::protocol::History;
use crate::protocol::ledger::Point;
use crate::protocol::point::PointStatus;
use crate::report::PointReport;

pub struct Thread {
    pub id: String,
    pub by: String,
    pub colour: String,
    pub html: String,
    pub status: &'static str,
    pub span: String,
    pub ruling: Option<String>,
    /// The status in full, and what was said of it, as HTML.
    pub notes: Vec<String>,
    /// In hundredths of the picture's width.
    pub from: u32,
    pub to: u32,
}

impl Thread {
    /// `place` says where a round is in the picture.
    pub fn of(history: &History, report: &PointReport, place: impl Fn(u32) -> u32) -> Self {
        let point = &report.point;
        let end = match point.closed_in {
            Some(round) => format!("{} in round {round}", point.status.word()),
            None => "still open".to_owned(),
        };
        // An open point is told in full where the debate stands.
        let is_open = point.status == PointStatus::Open;
        Self {
            id: point.id.to_string(),
            by: author(point),
            colour: colour(history, &point.by),
            html: phrase(&point.title),
            status: point.status.word(),
            span: format!("raised in round {}, {end}", point.raised_in),
            ruling: point.ruling.as_ref().map(|ruling| ruling.describe()),
            notes: if is_open { Vec::new() } else { notes(report) },
            from: place(point.raised_in),
            to: point.closed_in.map_or(97, place),
        }
    }
}

pub fn author(point: &Point) -> String {
    if point.by_stand_in {
        format!("{} (stand-in)", point.by)
    } else {
        point.by.clone()
    }
}

fn notes(report: &PointReport) -> Vec<String> {
    // The words are read by themselves, since a heading, a list or a fence is one only at the start of a line.
    let said = |who: &str, words: &str| match words.is_empty() {
        true => format!("{}.", phrase(who)),
        false => format!("{}: {}", phrase(who), run_on(words)),
    };
    let mut notes = Vec::from_iter(
        report
            .evidence
            .iter()
            .map(|evidence| phrase(&evidence.sentence())),
    );
    let status = report.status();
    if status != report.point.status.word() {
        notes.push(phrase(&status));
    }
    if let Some((what, reason)) = report.triage() {
        notes.push(said(&what, reason));
    }
    for comment in &report.comments {
        notes.push(said(&comment.who, &comment.words));
    }
    notes
}
