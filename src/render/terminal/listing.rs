//! A table of many debates.

use anstyle::Style;

use super::decisions;
use super::look::{self, BOLD, DIM, Look};
use crate::protocol::frozen::text::cut;
use crate::report::words;
use crate::store::index::Row;

const PLAIN: Style = Style::new();

pub fn state_of(row: &Row) -> String {
    if let Some(superseded) = decisions::superseded(&row.superseded_by) {
        return superseded;
    }
    row.outcome.map_or(row.status.word().to_owned(), |outcome| {
        format!("converged ({})", outcome.word())
    })
}

/// A long list is cut, unless that could hide a stand-in or a role.
fn seats_of(row: &Row) -> String {
    let seats = row.labelled_seats().join(",");
    if row.stand_ins.is_empty() && row.assigned.is_empty() {
        cut(&seats, 32)
    } else {
        seats
    }
}

pub fn debates(rows: &[Row], now_us: i64, look: Look) -> String {
    let heading = [
        "TOPIC", "STATE", "MODE", "SEATS", "TURN", "BLOCKS", "AGE", "TITLE",
    ]
    .map(|name| (DIM, name.to_owned()))
    .to_vec();
    let line = |row: &Row| {
        let tone = if row.is_unsettled || !row.superseded_by.is_empty() {
            look::CAUTION
        } else {
            look::status(row.status)
        };
        vec![
            (BOLD, row.slug.to_string()),
            (tone, state_of(row)),
            (PLAIN, row.mode.word().to_owned()),
            (PLAIN, seats_of(row)),
            (PLAIN, row.turn.clone().unwrap_or_else(|| "-".to_owned())),
            (PLAIN, row.blocks.to_string()),
            (PLAIN, words::age((now_us - row.active_us) / 1_000_000)),
            (PLAIN, cut(&row.title, 50)),
        ]
    };
    let rows = [heading].into_iter().chain(rows.iter().map(line));
    look.table(&rows.collect::<Vec<_>>())
}
