//! From what an agent printed to the move that it asks to have signed.

use super::memory::Pending;
use crate::agents::seating::seat::Occupant;
use crate::app::signing::request::Move;
use crate::error::{Error, Result};
use crate::moves::{ReadMove, Secrets, Verb};
use crate::prose::reply::{self, Asked, Understood};
use crate::protocol::block::attribute_value;
use crate::protocol::{Attr, History, Rule};

/// `text` is the pending reply, or the one before it.
pub fn read(text: &str, pending: &Pending, seat: &Occupant, history: &History) -> Result<Move> {
    let asked = Asked {
        tells: &pending.tells,
        is_review: history.state.review().is_some(),
        needs_json: history.state.typed.is_some() && history.header.mode.is_structured(),
    };
    let spoken = match reply::read(text, &asked).map_err(|why| Error::refused(Rule::Format, why))? {
        Understood::Typed(value) => {
            let read = ReadMove::of_value(value, Secrets::Redact)?;
            let json = serde_json::json!(read.spoken).to_string();
            Move::typed(&seat.name, read, &json)
        }
        Understood::Markdown {
            kind,
            concede,
            body,
        } => Move {
            concede,
            force: true,
            ..Move::new(kind, &seat.name, body)
        },
    };
    // The tool knows what it showed, whatever the agent says.
    Ok(Move {
        by_agent: true,
        // It is asked again first.
        keeps_unfound: true,
        seen: Some(history.state.blocks),
        shown: history.tip.clone(),
        attrs: attributes(seat, pending),
        ..spoken
    })
}

/// The move that a reply names, even if it has faults.
pub fn verb(pending: &Pending) -> Option<Verb> {
    match reply::read(
        &pending.text,
        &Asked {
            tells: &pending.tells,
            is_review: false,
            needs_json: false,
        },
    ) {
        Ok(Understood::Typed(value)) => Verb::parse(value["move"].as_str()?),
        _ => None,
    }
}

fn attributes(seat: &Occupant, pending: &Pending) -> Vec<(Attr, String)> {
    let usage = &pending.usage;
    let speaker = [
        (Attr::Agent, Some(seat.agent.label().to_owned())),
        (
            Attr::Model,
            usage
                .model
                .as_deref()
                .map(attribute_value)
                .filter(|model| !model.is_empty()),
        ),
        (Attr::Effort, seat.effort.clone()),
    ];
    let remarks = [
        (
            Attr::Denied,
            (!usage.denied.is_empty()).then(|| usage.denied.len().to_string()),
        ),
        (Attr::StandIn, seat.stands_in_for.clone()),
    ];
    let known = |(name, value): (Attr, Option<String>)| Some((name, value?));
    (speaker.into_iter().filter_map(known))
        .chain(usage.attributes(true))
        .chain(remarks.into_iter().filter_map(known))
        .collect()
}
