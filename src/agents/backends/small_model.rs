//! A tighter schema for a model so small that it would ramble until its context is full.
//!
//! Strings are bounded in sentences. A bound in characters would close them in the middle of a word.

use serde_json::Value;

use super::call::{AgentReply, Call};
use super::error::AgentError;
use super::json::items;
use crate::prose::reply::any_string;

const LEAST_PARAMETERS_OF_A_LARGE_MODEL: u64 = 2_000_000_000;
const MOST_SENTENCES: usize = 3;
const MOST_ITEMS: u64 = 3;
/// Ends a sentence that never does, and a reply that has no schema.
const MOST_TOKENS: u64 = 1536;
/// The pattern is matched against a string's JSON, so it must rule out what JSON escapes. The dot in `2.1` ends nothing.
const SENTENCE: &str = r#"([^.!?\["\\\x00-\x1f]|[.][0-9a-z])+"#;
/// No string is blank, or only the `…` of the prompt's example. None has a `[`, with which it would copy a fence's mark.
const START: &str = r#"[^ …,:;.!?\["\\\x00-\x1f]"#;

pub fn is_small(parameters: u64) -> bool {
    (1..LEAST_PARAMETERS_OF_A_LARGE_MODEL).contains(&parameters)
}

/// Makes the call through `send`, within a small model's bounds.
pub fn ask(
    call: &Call,
    send: impl FnOnce(&Call) -> Result<AgentReply, AgentError>,
) -> Result<AgentReply, AgentError> {
    let schema = call
        .schema
        .map(|schema| bounded(call.small_schema.unwrap_or(schema)));
    let answer = send(&Call {
        schema: schema.as_ref(),
        max_tokens: call.max_tokens.or(Some(MOST_TOKENS)),
        ..call.clone()
    })?;
    if schema.is_some() && was_stopped_short(&answer.text) {
        let fault = AgentError::cut_off("the limit on a small model's sentences");
        return Err(fault.with_usage(answer.usage));
    }
    Ok(answer)
}

fn bounded(schema: &Value) -> Value {
    let mut schema = schema.clone();
    bound(&mut schema);
    schema
}

fn bound(schema: &mut Value) {
    let Some(fields) = schema.as_object_mut() else {
        return;
    };
    let types = fields.get("type").cloned().unwrap_or_default();
    let allows = |kind: &str| types == kind || items(&types).contains(&kind.into());
    let is_bound = ["enum", "const", "pattern"]
        .iter()
        .any(|word| fields.contains_key(*word));
    if allows("string") && !is_bound {
        let pattern = format!(
            "^{START}({SENTENCE}[.!?] ){{0,{}}}{SENTENCE}[.!?]?$",
            MOST_SENTENCES - 1
        );
        fields.insert("pattern".to_owned(), pattern.into());
    }
    if allows("array") && !fields.contains_key("prefixItems") {
        fields.entry("maxItems").or_insert(MOST_ITEMS.into());
    }
    for (word, inner) in fields {
        match (word.as_str(), inner) {
            ("properties", Value::Object(properties)) => {
                // A draft that was cut to a few sentences would pass for the whole text.
                let short = properties.iter_mut().filter(|(name, _)| *name != "draft");
                short.for_each(|(_, property)| bound(property))
            }
            ("anyOf" | "prefixItems", Value::Array(choices)) => choices.iter_mut().for_each(bound),
            ("items", items) => bound(items),
            _ => {}
        }
    }
}

/// Whether the bound closed some string of the reply at a dot that ended no sentence, as in `e.g.` or `steps: 1.`
fn was_stopped_short(reply: &str) -> bool {
    serde_json::from_str(reply).is_ok_and(|reply| any_string(&reply, is_short))
}

fn is_short(text: &str) -> bool {
    let mut sentences = text
        .split(". ")
        .flat_map(|part| part.split("! "))
        .flat_map(|part| part.split("? "));
    let last = sentences.nth(MOST_SENTENCES - 1).unwrap_or_default();
    let Some(last) = last.strip_suffix('.') else {
        return false;
    };
    let (before, word) = last.rsplit_once([' ', '(']).unwrap_or(("", last));
    let starts_a_list_item =
        word.parse::<u8>().is_ok() && (before.is_empty() || before.ends_with(':'));
    starts_a_list_item || ["e.g", "i.e", "vs", "cf"].contains(&word)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_string_that_had_to_end_counts_as_stopped_short() {
        for (text, expected) in [
            ("One. Two. Use a lock, e.g.", true),
            ("Do this: 1. Lock. 2.", true),
            ("One. Two. I agree with 2.1.", false),
            ("One. Two. The limit is 5.", false),
            ("2.", false),
        ] {
            assert_eq!(
                was_stopped_short(&json!({"points": [{"why": text}]}).to_string()),
                expected,
                "{text}"
            );
        }
    }
}
