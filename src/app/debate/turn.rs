//! Where a debate stands for one of its seats or guests.

use crate::app::names::name_of;
use crate::app::signing::sealing;
use crate::app::{App, Freshness, Snapshot};
use crate::error::Result;
use crate::protocol::{SeatName, Standing};

/// Any sealed opening that is due is revealed first.
pub struct ReadTurn<'a> {
    pub topic: &'a str,
    pub name: &'a str,
}

pub struct TurnInfo {
    pub debate: Snapshot,
    pub name: SeatName,
    pub standing: Standing,
}

impl TurnInfo {
    pub fn of(debate: Snapshot, name: SeatName) -> Self {
        Self {
            standing: debate.standing(&name),
            debate,
            name,
        }
    }
}

impl ReadTurn<'_> {
    pub fn run(self, app: &App) -> Result<TurnInfo> {
        let name = name_of(self.name)?;
        let debate = app.open(self.topic, Freshness::Fetched)?;
        debate.require_member(&name)?;
        Ok(TurnInfo::of(sealing::reveal_and_deliver(app, debate), name))
    }
}
