//! Tables of many debates: the list, the inbox, and search results.

use anstyle::Style;

use super::look::{self, BOLD, CAUTION, DIM, GOOD, Look};
use super::words;
use crate::protocol::text::cut;
use crate::service::inbox::Item;
use crate::service::search::Hit;
use crate::store::index::Row;

const PLAIN: Style = Style::new();

pub fn state_of(row: &Row) -> String {
    row.outcome.map_or(row.status.word().to_owned(), |outcome| format!("converged ({})", outcome.word()))
}

/// A long list is cut, unless that could hide a stand-in.
fn seats_of(row: &Row) -> String {
    let seats = row.labelled_seats().join(",");
    if row.stand_ins.is_empty() { cut(&seats, 32) } else { seats }
}

pub fn debates(rows: &[Row], now_us: i64, look: Look) -> String {
    let heading = ["TOPIC", "STATE", "MODE", "SEATS", "TURN", "BLOCKS", "AGE", "TITLE"]
        .map(|name| (DIM, name.to_owned()))
        .to_vec();
    let line = |row: &Row| {
        vec![
            (BOLD, row.slug.clone()),
            (look::status(row.status), state_of(row)),
            (PLAIN, row.mode.word().to_owned()),
            (PLAIN, seats_of(row)),
            (PLAIN, row.turn.clone().unwrap_or_else(|| "-".to_owned())),
            (PLAIN, row.blocks.to_string()),
            (PLAIN, words::age((now_us - row.active_us) / 1_000_000)),
            (PLAIN, cut(&row.title, 50)),
        ]
    };
    look.table(&[heading].into_iter().chain(rows.iter().map(line)).collect::<Vec<_>>())
}

pub fn inbox_item(item: &Item, look: Look) -> String {
    let (kind, slug, title) =
        (look.paint(CAUTION, item.kind), look.paint(BOLD, &item.slug), look.paint(DIM, &item.title));
    format!(
        "{kind}  {slug}  {title}\n  │ {}\n  next: {}\n",
        look.paint(PLAIN, &item.text),
        look.paint(PLAIN, &item.next)
    )
}

pub fn hit(hit: &Hit, look: Look) -> String {
    let number = if hit.n == 0 { String::new() } else { format!(" #{}", hit.n) };
    let what = format!(
        "{}{} {}{}",
        hit.from,
        if hit.stand_in { " (stand-in)" } else { "" },
        hit.kind,
        if hit.imported { " [imported]" } else { "" }
    );
    let conclusion = if hit.conclusion { look.paint(GOOD, " [conclusion]") } else { String::new() };
    format!(
        "{}{number} {}{conclusion}: {}\n",
        look.paint(BOLD, &hit.slug),
        look.paint(DIM, &what),
        look.paint(PLAIN, &hit.excerpt)
    )
}
