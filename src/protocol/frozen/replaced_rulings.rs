//! A ruling that a later one has replaced. Decision records have this wording, so it must not change.

use crate::protocol::ledger::Ledger;
use crate::protocol::point::PointId;
use crate::protocol::ruling::{self, Ruling};
use crate::protocol::{Format, Header};

/// A line of the user's, with a mark if it is a ruling and another one stands on its point.
pub fn marked(line: &str, ledger: &Ledger, header: &Header) -> String {
    let is_replaced = |(id, said): (PointId, Ruling)| {
        let stands = ledger.find(id).and_then(|point| point.ruling.as_ref());
        stands.is_some_and(|stands| *stands != said)
    };
    let mut rulings = ruling::read(line, &header.participants).into_iter();
    match header.format != Format::V1 && rulings.any(is_replaced) {
        true => format!("{line} (replaced by a later ruling)"),
        false => line.to_owned(),
    }
}
