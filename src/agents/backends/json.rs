//! Reads an agent's JSON, in which anything may be missing or of another type.

use serde_json::Value;

pub fn string(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

/// Empty for anything but a string.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The last of the `events` that has this type.
pub fn last<'a>(events: &'a [Value], kind: &str) -> Option<&'a Value> {
    events.iter().rfind(|event| event["type"] == kind)
}
