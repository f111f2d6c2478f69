//! The user's rulings, as lines of an answer: `- 3.2 side codex`.

use serde::Serialize;

use super::frozen::markdown::Source;
use super::frozen::sections::without_list_marker;
use super::point::PointId;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(tag = "choice", content = "seat", rename_all = "lowercase")]
pub enum Ruling {
    Side(String),
    Delegate(String),
    Discuss,
}

impl Ruling {
    /// The words after the id in an answer's line.
    pub fn words(&self) -> String {
        match self {
            Ruling::Side(seat) => format!("side {seat}"),
            Ruling::Delegate(seat) => format!("delegate {seat}"),
            Ruling::Discuss => "discuss".to_owned(),
        }
    }

    pub fn parse(words: &str, seats: &[String]) -> Option<Self> {
        // A reason may follow a colon. Any other words may be a condition, and then it is no ruling.
        let words = words
            .split(':')
            .next()
            .unwrap_or_default()
            .trim()
            .trim_end_matches('.')
            .to_lowercase();
        let seat = |name: &str| seats.iter().find(|seat| *seat == name).cloned();
        match words.split_whitespace().collect::<Vec<_>>()[..] {
            ["side", name] | ["side", "with", name] => seat(name).map(Ruling::Side),
            ["delegate", name] | ["delegate", "to", name] => seat(name).map(Ruling::Delegate),
            ["discuss"] => Some(Ruling::Discuss),
            _ => None,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Ruling::Side(seat) => format!("the user sided with {seat}"),
            Ruling::Delegate(seat) => format!("the user left it to {seat}"),
            Ruling::Discuss => "the user asked for one more round on it".to_owned(),
        }
    }
}

pub fn read(answer: &str, seats: &[String]) -> Vec<(PointId, Ruling)> {
    let ruling = |(line, is_quoted): (&str, bool)| {
        if is_quoted {
            return None;
        }
        let (id, words) = PointId::at_start(without_list_marker(line.trim()))?;
        Some((id, Ruling::parse(words, seats)?))
    };
    Source::new(answer)
        .lines()
        .into_iter()
        .filter_map(ruling)
        .collect()
}
