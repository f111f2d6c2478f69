//! The JSON forms. Programs depend on these names.

use serde_json::{Map, Value, json};

use super::{decision, document, words};
use crate::identity::TrustList;
use crate::protocol::ledger::Ledger;
use crate::protocol::{Entry, Record, State};

/// The debate, with the blocks that `shown` admits.
pub fn debate(record: &Record, trust: &TrustList, shown: impl Fn(&Entry) -> bool) -> Value {
    let state = &record.state;
    let blocks: Vec<Value> =
        record.entries.iter().filter(|entry| shown(entry)).map(|entry| block(record, entry, trust)).collect();
    json!({
        "title": record.header.title,
        "slug": record.header.slug,
        "id": Some(&record.header.id).filter(|id| !id.is_empty()),
        "mode": record.header.mode,
        "format": record.header.format.number(),
        "participants": record.header.participants,
        "brief": record.brief_text(),
        "status": state.status(),
        "turn": state.turn(),
        "outcome": state.standing_conclusion().map(|conclusion| conclusion.outcome),
        "blocks": blocks,
    })
}

pub fn block(record: &Record, entry: &Entry, trust: &TrustList) -> Value {
    let attrs: Map<String, Value> =
        entry.block.attrs.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
    json!({
        "n": entry.n,
        "type": entry.kind().word().to_lowercase(),
        "from": entry.author(),
        "ts": entry.ts(),
        "body": entry.block.body,
        "attrs": attrs,
        "acts": *entry.block.acts,
        "commit": entry.signed.as_ref().map(|signed| &signed.commit),
        "key": entry.signed.as_ref().map(|signed| signed.key.to_string()),
        "trust": words::trust_of(record, entry, trust),
        "marks": words::marks(entry),
    })
}

pub fn keys(state: &State, trust: &TrustList) -> Value {
    let key = |binding: &crate::protocol::state::Binding| json!({"name": binding.name, "key": binding.key, "fingerprint": binding.key.fingerprint(), "trust": trust.status(binding)});
    state.keys.iter().map(key).collect()
}

pub fn conclusion(record: &Record) -> Value {
    let Some((conclusion, entry)) = record.conclusion() else { return Value::Null };
    json!({
        "n": conclusion.n,
        "author": conclusion.author,
        "body": document::summary_text(record, entry),
        "decision": decision::statement(&entry.block),
        "summary": entry.block.acts.summary(),
        "outcome": conclusion.outcome,
        "accepted_by": conclusion.accepted_by,
        "approved_by": conclusion.approved_by,
        "provenance": words::provenance(record, conclusion),
        "reopened": record.state.standing_conclusion().is_none(),
    })
}

pub fn points(record: &Record, ledger: &Ledger) -> Value {
    json!({
        "slug": record.header.slug,
        "points": ledger.points,
        "rounds": ledger.rounds,
        "positions": ledger.positions,
        "stalled": ledger.is_stalled(),
        "at_cap": record.state.is_at_cap(),
    })
}
