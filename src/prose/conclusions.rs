//! Summaries, acceptances and the user's answers.

use std::collections::HashSet;

use super::line::{Line, own_lines};
use super::reading::{Reading, Situation};
use super::verdicts;
use crate::protocol::Block;
use crate::protocol::acts::{Act, Choice};
use crate::protocol::format::v1::template::{TemplateError, deliberate, discuss};
use crate::protocol::frozen::markdown::Source;
use crate::protocol::modes::Layout;
use crate::protocol::point::{PointId, PointStatus, Verdict};
use crate::protocol::ruling::{self, Ruling};

/// An objection in Markdown has no acts, so a finding in it would pass unrecorded.
pub fn read_objection(block: &Block, reading: &mut Reading) {
    if own_lines(&Source::new(&block.body)).any(|line| Line::of(line, false).finding().is_some()) {
        reading
            .warnings
            .push("an objection in Markdown raises no point; the typed move `object` can".into());
    }
}

/// A summary reports on points, so a line in it such as `3.1 agreed` is no verdict.
pub fn read_summary(
    context: &Situation,
    block: &Block,
    layout: Layout,
    concede: bool,
    reading: &mut Reading,
) -> Result<(), TemplateError> {
    if concede {
        reading.concede(context, block);
    }
    match layout {
        Layout::Plan => return deliberate::read_summary(&block.body).map(drop),
        // The findings bring their own fixes.
        Layout::Findings => return Ok(()),
        Layout::Report => {}
    }
    let Some((after, _)) = reading.rehearse(context, block) else {
        return Ok(());
    };
    let argued = after
        .tally
        .with_status(PointStatus::Agreed)
        .filter(|mark| mark.gravity().is_argued());
    let agreed: Vec<PointId> = argued.map(|mark| mark.id).collect();
    // One agreement may cover several findings, if it names them.
    let ids = block
        .body
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .filter_map(PointId::at_start);
    let named: HashSet<PointId> = ids
        .filter_map(|(id, _)| after.tally.find(id))
        .map(|mark| mark.id)
        .collect();
    let are_joined = |one: &[PointId]| {
        agreed.iter().all(|id| named.contains(id))
            && discuss::check_summary(&block.body, one).is_ok()
    };
    if agreed.get(..1).is_some_and(are_joined) {
        Ok(())
    } else {
        discuss::check_summary(&block.body, &agreed)
    }
}

pub fn read_acceptance(context: &Situation, block: &Block, concede: bool, reading: &mut Reading) {
    let mut said: Vec<_> = own_lines(&Source::new(&block.body))
        .filter_map(|line| {
            verdicts::read(&Line::of(line, false).text, context.header.is_revisable())
        })
        .collect();
    // To repeat an agreement changes nothing, and its words reach the document as a reservation.
    let is_agreed = |id| context.point_is(id, |mark| mark.status == PointStatus::Agreed);
    for said in &mut said {
        if said.verdict == Verdict::Agree {
            said.points.retain(|id| !is_agreed(*id));
        }
    }
    verdicts::add_leniently(said, context, block, reading);
    if concede {
        reading.concede(context, block);
    }
}

pub fn read_rulings(context: &Situation, block: &Block, reading: &mut Reading) {
    for (point, ruling) in ruling::read(&block.body, &context.header.participants) {
        if !context.point_is(point, |mark| mark.status.can_be_ruled()) {
            reading.warnings.push(format!(
                "{point} is not an open point, so the line about it is no ruling"
            ));
            continue;
        }
        let (choice, seat) = match ruling {
            Ruling::Side(seat) => (Choice::Side, Some(seat)),
            Ruling::Delegate(seat) => (Choice::Delegate, Some(seat)),
            Ruling::Discuss => (Choice::Discuss, None),
        };
        reading.acts.push(Act::Ruling {
            point,
            choice,
            seat,
        });
    }
}
