//! A table of many debates.

use anstyle::Style;

use super::decisions;
use super::look::{self, BOLD, DIM, Look};
use crate::protocol::frozen::text::{count, cut};
use crate::protocol::spending::Spending;
use crate::report::{bill, words};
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

fn state_and_challengers(row: &Row) -> String {
    match decisions::superseded(&row.challenged_by) {
        Some(challenged) => format!("{}, {challenged}", state_of(row)),
        None => state_of(row),
    }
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
        "TOPIC", "STATE", "MODE", "SEATS", "TURN", "BLOCKS", "AGE", "DATE", "BY", "TOKENS", "COST",
        "TITLE",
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
            (tone, state_and_challengers(row)),
            (PLAIN, row.mode.word().to_owned()),
            (PLAIN, seats_of(row)),
            (PLAIN, or_dash(row.turn.clone())),
            (PLAIN, row.blocks.to_string()),
            (PLAIN, words::age((now_us - row.active_us) / 1_000_000)),
            (
                PLAIN,
                or_dash(row.started().map(|time| time.date_naive().to_string())),
            ),
            (PLAIN, row.started_by.clone()),
            (PLAIN, or_dash(row.spending.tokens().map(bill::with_commas))),
            (PLAIN, or_dash(row.spending.dollars().map(bill::dollars))),
            (PLAIN, cut(&row.title, 50)),
        ]
    };
    let lines = [heading].into_iter().chain(rows.iter().map(line));
    let mut text = look.table(&lines.collect::<Vec<_>>());
    let total: Spending = rows.iter().map(|row| row.spending).sum();
    if total.calls > 0 {
        let debates = count(rows.len(), "debate");
        text += &format!("\nTotal for {debates}: {}\n", bill::in_words(&total));
    }
    text
}

fn or_dash(cell: Option<String>) -> String {
    cell.unwrap_or_else(|| "-".to_owned())
}
