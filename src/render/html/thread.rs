//! A point as a line from the round that raised it to the one that closed it.

use super::card::colour;
use super::markdown::phrase;
use crate::protocol::History;
use crate::protocol::frozen::text::printable;
use crate::protocol::ledger::{Ledger, Point};
use crate::protocol::point::PointStatus;
use crate::render::terminal::points;

pub struct Thread {
    pub id: String,
    pub by: String,
    pub colour: String,
    pub html: String,
    pub status: &'static str,
    pub span: String,
    pub ruling: Option<String>,
    /// The status in full, its fix, and what was said of it.
    pub notes: Vec<String>,
    /// In hundredths of the picture's width.
    pub from: u32,
    pub to: u32,
}

impl Thread {
    /// `place` says where a round is in the picture.
    pub fn of(
        history: &History,
        ledger: &Ledger,
        point: &Point,
        place: impl Fn(u32) -> u32,
    ) -> Self {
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
            html: phrase(if is_open { &point.title } else { &point.text }),
            status: point.status.word(),
            span: format!("raised in round {}, {end}", point.raised_in),
            ruling: point.ruling.as_ref().map(|ruling| ruling.describe()),
            notes: if is_open {
                Vec::new()
            } else {
                notes(history, ledger, point)
            },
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

fn notes(history: &History, ledger: &Ledger, point: &Point) -> Vec<String> {
    if history.state.typed.is_none() {
        return Vec::new();
    }
    let status = Some(points::status_words(point)).filter(|words| words != point.status.word());
    let fix = point.fix.iter().map(|fix| format!("Fix: {fix}"));
    let sides = points::sides(history, ledger, point)
        .into_iter()
        .map(|(who, words)| points::side_line(&who, &words));
    status
        .into_iter()
        .chain(fix)
        .chain(sides)
        .map(|note| printable(&note).into_owned())
        .collect()
}
