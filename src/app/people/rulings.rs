//! What an answer and a steer share: the points that they may rule on, and the rounds that they add.

use crate::app::signing::request::Move;
use crate::app::{App, Snapshot};
use crate::error::{Error, Result};
use crate::protocol::ledger::{Ledger, Point};
use crate::protocol::point::PointStatus;
use crate::protocol::ruling::{self, Ruling};
use crate::protocol::{Attr, Format, Header};

/// In format 1 a ruling is final.
pub fn can_be_ruled(header: &Header, point: &Point) -> bool {
    match header.format {
        Format::V1 => point.status == PointStatus::Open,
        _ => point.status.can_be_ruled() && !header.is_revisable(),
    }
}

/// `spoken`, with the rounds that were asked for. To rule `discuss` on a point asks for one.
pub fn with_rounds(app: &App, debate: &Snapshot, spoken: Move, asked: Option<u32>) -> Result<Move> {
    match asked {
        Some(0) => {
            Err(Error::usage("the number of rounds must be at least 1")
                .hint("leave it out for none"))
        }
        Some(more) => Ok(spoken.with(Attr::Rounds, more)),
        None if asks_to_discuss(app, debate, &spoken.body)? => Ok(spoken.with(Attr::Rounds, 1)),
        None => Ok(spoken),
    }
}

fn asks_to_discuss(app: &App, debate: &Snapshot, text: &str) -> Result<bool> {
    let mut rulings = ruling::read(text, &debate.header().participants);
    rulings.retain(|(_, ruling)| *ruling == Ruling::Discuss);
    if rulings.is_empty() {
        return Ok(false);
    }
    let ledger = Ledger::of(&debate.history(&app.store)?);
    let mut points = rulings.iter().filter_map(|(id, _)| ledger.find(*id));
    Ok(points.any(|point| can_be_ruled(debate.header(), point)))
}
