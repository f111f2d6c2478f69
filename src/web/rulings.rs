//! Rulings that were chosen and not signed yet, on points that the seats have changed since.

use sha2::{Digest, Sha256};

use super::typing::Fields;
use crate::app::signing::sign_off::ruled_words;
use crate::app::{App, shown};
use crate::protocol::History;
use crate::protocol::point::PointId;
use crate::protocol::ruling::Ruling;

/// The form is not signed until the person has confirmed each of these.
pub struct Outdated {
    /// The point's id now.
    pub point: PointId,
    pub choice: String,
    /// The point's status, if it takes no ruling any more.
    pub closed_as: Option<&'static str>,
    /// Differs after each further change, so that the page asks again.
    pub version: String,
}

/// Moves each choice in `fields` to the id that its point has now, and gives those that need another look.
pub fn bring_up_to_date(
    app: &App,
    history: &History,
    rulable: &[PointId],
    fields: &mut Fields,
) -> Vec<Outdated> {
    let chosen = |(name, choice): (&String, &String)| {
        let id = PointId::parse(name.strip_prefix("point-")?)?;
        (!choice.is_empty()).then(|| (id, choice.clone()))
    };
    let choices: Vec<(PointId, String)> = fields.iter().filter_map(chosen).collect();
    if choices.is_empty() {
        return Vec::new();
    }
    let then = match fields.get("shown").map(String::as_str) {
        Some(commit) if Some(commit) != history.tip.as_deref() => {
            shown::history_at(app, &history.header.slug, commit)
        }
        _ => None,
    };
    let mut outdated = Vec::new();
    for (id, choice) in choices {
        let ruling = Ruling::parse(&choice, &history.header.participants);
        let words_in =
            |history: &History| Some(ruled_words(history.ledger().find(id)?, ruling.as_ref()));
        let (point, words) = (history.ledger().find(id), words_in(history));
        let id_now = point.map_or(id, |point| point.id);
        let status = point.map_or("gone", |point| point.status.word());
        let closed_as = (!rulable.contains(&id_now)).then_some(status);
        // Once the form is saved again it names the new commit, and only its own mark tells of the change.
        let has_changed = id_now != id
            || fields.contains_key(&format!("changed-{id}"))
            || then.as_ref().is_some_and(|then| words_in(then) != words);
        if closed_as.is_none() && !has_changed {
            continue;
        }
        fields.remove(&format!("point-{id}"));
        fields.insert(format!("point-{id_now}"), choice.clone());
        let digest = Sha256::digest(format!("{status} {}", words.unwrap_or_default()));
        outdated.push(Outdated {
            point: id_now,
            choice,
            closed_as,
            version: hex::encode(&digest[..4]),
        });
    }
    outdated
}
