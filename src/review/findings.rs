//! The ledger's points as findings: what became of each, and who found it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::proofs::{self, GivenProof};
use super::retreats::Retreats;
use crate::protocol::History;
use crate::protocol::acts::{Check, Citation};
use crate::protocol::format::v2::turn::Turn;
use crate::protocol::ledger::Point;
use crate::protocol::point::{PointId, PointStatus, Severity};
use crate::protocol::proof::ProofResult;
use crate::protocol::ruling::Ruling;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    Agreed,
    /// By the user's ruling.
    Upheld,
    Disputed,
    /// Not yet agreed, and disputed by nobody.
    Unconfirmed,
    /// It does not stand: withdrawn, merged, overruled, fixed, dismissed or deferred.
    Dropped,
}

impl Fate {
    pub fn of(point: &Point) -> Self {
        let is_for_it = |seat: &str| point.by == seat || point.is_agreed_by(seat);
        match (point.status, &point.ruling) {
            (PointStatus::Agreed, _) => Fate::Agreed,
            (PointStatus::Open | PointStatus::Noted, _) if point.is_disputed() => Fate::Disputed,
            (PointStatus::Open | PointStatus::Noted, _) => Fate::Unconfirmed,
            (PointStatus::Ruled, Some(Ruling::Side(seat) | Ruling::Delegate(seat)))
                if is_for_it(seat) =>
            {
                Fate::Upheld
            }
            // It was left to a seat that has said nothing, so nobody has dismissed it.
            (PointStatus::Ruled, Some(Ruling::Delegate(seat)))
                if !point.replies.contains_key(seat) =>
            {
                Fate::Unconfirmed
            }
            _ => Fate::Dropped,
        }
    }

    pub fn word(self) -> &'static str {
        self.into()
    }
}

/// A point, with those that were merged into it if it stands.
pub struct Finding<'a> {
    pub point: &'a Point,
    pub merged: Vec<&'a Point>,
    pub fate: Fate,
    /// The gravest rating that a seat still holds. `None` for a challenge in Markdown that nobody rated.
    pub severity: Option<Severity>,
    /// Why it stands although seats have backed away: another has not followed, or a proof still shows it.
    pub retreat: Option<String>,
    /// Its own, and those of the points that were merged into it.
    pub proofs: Vec<GivenProof<'a>>,
    /// Each seat that raised it.
    pub finders: Vec<&'a str>,
    /// Those that raised it before they had seen anyone else do so, if there are several.
    pub independent: Vec<&'a str>,
}

impl<'a> Finding<'a> {
    /// One for each point, in the order in which they were raised.
    pub fn all(history: &'a History) -> impl Iterator<Item = Self> {
        let (ledger, retreats) = (history.ledger(), Retreats::of(history));
        let mut proofs: BTreeMap<PointId, Vec<GivenProof>> = BTreeMap::new();
        for proof in proofs::all(history) {
            proofs.entry(proof.point).or_default().push(proof);
        }
        let kept = kept_by_proofs(history, &proofs);
        let mut merged: BTreeMap<PointId, Vec<&Point>> = BTreeMap::new();
        for point in ledger.with_status(PointStatus::Merged) {
            if retreats.held(point).is_none() && !kept.contains_key(&point.id) {
                let survivor = ledger.survivor(point);
                merged.entry(survivor.id).or_default().push(point);
            }
        }
        let mut first_ids = BTreeMap::new();
        if !merged.is_empty() {
            for (id, place) in &ledger.by_id {
                first_ids.entry(ledger.points[*place].id).or_insert(*id);
            }
        }
        // The block that first raised a point, and the last block that its author had seen.
        let raising = move |point: &Point| {
            let entry = history.entry(first_ids.get(&point.id)?.block)?;
            let turn = Turn::of(&history.header, entry.n, &entry.block, entry.role);
            Some((entry.n, turn.seen))
        };
        ledger.points.iter().map(move |point| {
            let held = retreats.held(point);
            let mut fate = held.map_or(Fate::of(point), |held| match point.status {
                PointStatus::Ruled => Fate::Upheld,
                _ if held.is_disputed => Fate::Disputed,
                _ => Fate::Unconfirmed,
            });
            let mut retreat = held.map(|held| held.story.clone());
            if let Some(story) = kept.get(&point.id) {
                (fate, retreat) = (Fate::Disputed, Some(story.clone()));
            }
            let merged = merged
                .remove(&point.id)
                .filter(|_| fate != Fate::Dropped || point.status.is_settled());
            let merged = merged.unwrap_or_default();
            let raised = || [point].into_iter().chain(merged.iter().copied());
            let first = raised().filter_map(&raising).map(|(n, _)| n).min();
            let was_blind =
                |point: &&Point| raising(point).is_some_and(|(_, seen)| Some(seen) < first);
            let mut independent = authors(raised().filter(was_blind));
            if independent.len() < 2 {
                independent.clear();
            }
            Self {
                point,
                fate,
                severity: held.map(|held| held.severity).or(point.severity),
                retreat,
                proofs: raised()
                    .filter_map(|point| proofs.get(&point.id))
                    .flatten()
                    .cloned()
                    .collect(),
                finders: authors(raised()),
                independent,
                merged,
            }
        })
    }

    pub fn gravity(&self) -> Severity {
        self.severity.unwrap_or(Severity::Major)
    }

    fn points(&self) -> impl Iterator<Item = &'a Point> {
        [self.point].into_iter().chain(self.merged.iter().copied())
    }

    pub fn why(&self) -> Option<&'a str> {
        self.points().find_map(|point| point.why.as_deref())
    }

    pub fn fix(&self) -> Option<&'a str> {
        self.points().find_map(|point| point.fix.as_deref())
    }

    /// Each place once, those that were found first, and each with the block that cites it.
    pub fn cites(&self) -> Vec<(u32, &'a Citation)> {
        let of_point = |point: &'a Point| point.cites.iter().map(|cite| (point.cited_in, cite));
        let mut cites: Vec<(u32, &Citation)> = self.points().flat_map(of_point).collect();
        cites.sort_by_key(|(_, cite)| match cite.check {
            Some(Check::Found) => 0,
            Some(Check::Unchecked) | None => 1,
            Some(Check::NotFound) => 2,
        });
        let mut places = std::collections::HashSet::new();
        cites.retain(|(_, cite)| places.insert((&cite.path, cite.line)));
        cites
    }
}

/// The findings of a review that the seats have let go, and that a proof still shows, each with why it stands.
fn kept_by_proofs(
    history: &History,
    proofs: &BTreeMap<PointId, Vec<GivenProof>>,
) -> BTreeMap<PointId, String> {
    let (ledger, latest) = (history.ledger(), history.latest_revision_number());
    let keep = |proof: &GivenProof| {
        let last_run =
            (1..=latest).rfind(|&revision| proof.result_on(revision) != ProofResult::Unrun);
        let shown_on =
            last_run.filter(|&revision| proof.result_on(revision) == ProofResult::Shown)?;
        let point = ledger.find(proof.point)?;
        let survivor = ledger.survivor(point);
        let status_at = |point: &Point| Some(point.course.as_ref()?.status_at);
        // A person who set a finding aside did not judge what was merged into it afterwards.
        let is_merged_late = status_at(survivor)? < status_at(point)?;
        let (kept, what) = match survivor.status {
            PointStatus::Fixed => (survivor, "The seats call it fixed".to_owned()),
            PointStatus::Withdrawn => (survivor, format!("{} withdrew it", survivor.by)),
            status if status.is_set_aside() && is_merged_late => (
                point,
                format!(
                    "{} merged it into {}, which is {}",
                    point.by,
                    survivor.id,
                    status.word()
                ),
            ),
            _ => return None,
        };
        let why = if shown_on == latest {
            "a proof still shows it".to_owned()
        } else if shown_on >= history.revision_number(status_at(kept)?) {
            // No seat is asked about it again, so a revision with no run must not clear it.
            format!("a proof showed it on revision {shown_on} and has not been run since")
        } else {
            return None;
        };
        Some((
            kept.id,
            format!("{what}, but {why}, so it stands until a person dismisses or defers it."),
        ))
    };
    proofs.values().flatten().filter_map(keep).collect()
}

fn authors<'a>(points: impl Iterator<Item = &'a Point>) -> Vec<&'a str> {
    let mut names = Vec::new();
    for point in points {
        if !names.contains(&point.by.as_str()) {
            names.push(point.by.as_str());
        }
    }
    names
}
