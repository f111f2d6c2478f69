//! The grave points in a reply that cannot be signed, and whether a later reply keeps them.
//!
//! Such a reply may be broken in any way, so this reads more leniently than anything that is signed.

use serde::{Deserialize, Serialize};

use super::{findings, reply, terminal, words};
use crate::protocol::frozen::text::cut;
use crate::protocol::point::Severity;
use crate::protocol::{limits, secrets};

/// The fields that may name a point, the best first. Models that miss the schema use the later ones.
const NAMING_FIELDS: [&str; 7] = [
    "title",
    "amends",
    "claim",
    "issue",
    "message",
    "description",
    "why",
];
const RATING_FIELDS: [&str; 6] = ["severity", "priority", "level", "rating", "impact", "risk"];
const TITLE_COLUMNS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StatedPoint {
    pub severity: Severity,
    /// Empty if the reply gave it no words.
    pub title: String,
}

/// Its critical and major points, in JSON or in Markdown.
pub fn grave_points(output: &str) -> Vec<StatedPoint> {
    let shown = terminal::shown(output).unwrap_or_else(|| output.into());
    let text = reply::without_reasoning(&shown).unwrap_or(&shown);
    let mut rated = in_json(text);
    if rated.is_empty() && !text.contains("\"move\"") {
        rated = findings::rated(&text[..text.floor_char_boundary(limits::BODY_BYTES)]);
    }
    let grave = rated
        .into_iter()
        .filter(|(severity, _)| severity.is_argued());
    let stated = |(severity, title): (Severity, String)| StatedPoint {
        severity,
        title: cut(&secrets::redact(&title), TITLE_COLUMNS),
    };
    grave.take(limits::POINTS_IN_A_MOVE).map(stated).collect()
}

/// Each object with a severity, even in JSON that is cut off or malformed.
fn in_json(text: &str) -> Vec<(Severity, String)> {
    let mut objects: Vec<Vec<(String, String)>> = Vec::new();
    let (mut closed, mut key, mut rest) = (Vec::new(), None, text);
    while let Some(at) = rest.find(['{', '}', '"']) {
        rest = &rest[at..];
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let string = if rest.starts_with('"') {
            strings.next().and_then(Result::ok)
        } else {
            None
        };
        let after = &rest[string.as_ref().map_or(1, |_| strings.byte_offset())..];
        match (string, objects.last_mut()) {
            (Some(name), _) if after.trim_start().starts_with(':') => {
                key = Some(name.to_lowercase())
            }
            (Some(value), Some(fields)) => fields.extend(key.take().map(|name| (name, value))),
            (None, _) if rest.starts_with('{') => objects.push(Vec::new()),
            (None, _) if rest.starts_with('}') => closed.extend(objects.pop()),
            _ => {}
        }
        rest = after;
    }
    let rated = |fields: Vec<(String, String)>| {
        let field = |name: &str| {
            fields
                .iter()
                .find(|(key, _)| key == name)
                .map(|(_, value)| value.clone())
        };
        let rate = |name| words::rating(&field(name)?, true);
        let rating = RATING_FIELDS.into_iter().find_map(rate)?;
        let title = NAMING_FIELDS.into_iter().find_map(field);
        Some((rating.severity, title.unwrap_or_default()))
    };
    closed
        .into_iter()
        .chain(objects)
        .filter_map(rated)
        .collect()
}

/// Those of `stated` that are not among `kept`, at least as grave, and that `body` does not retract with a reason.
pub fn not_kept(stated: &[StatedPoint], kept: &[StatedPoint], body: &str) -> Vec<StatedPoint> {
    let mut kept: Vec<(Severity, String)> = kept
        .iter()
        .map(|point| (point.severity, letters(&point.title)))
        .collect();
    let retractions: Vec<String> = crate::protocol::block::retractions(body)
        .map(letters)
        .collect();
    let is_lost = |point: &&StatedPoint| {
        let title = letters(&point.title);
        let is_it = |(severity, other): &(Severity, String)| {
            *severity <= point.severity
                && (other.contains(&title) || strsim::sorensen_dice(&title, other) > 0.85)
        };
        // One point of the later reply keeps only one of the earlier.
        let place = kept.iter().position(is_it);
        let is_retracted = |line: &String| line.contains(&title) && line.len() > title.len();
        place.map(|place| kept.remove(place)).is_none() && !retractions.iter().any(is_retracted)
    };
    stated.iter().filter(is_lost).cloned().collect()
}

fn letters(text: &str) -> String {
    text.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// One line for each.
pub fn list(points: &[StatedPoint]) -> String {
    let lines: Vec<String> = points
        .iter()
        .map(|point| format!("- [{}] {}", point.severity.word(), point.title))
        .collect();
    lines.join("\n")
}
