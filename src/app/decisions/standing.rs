//! How far each decision has come, and so which of its successors have displaced it.
//!
//! A successor displaces a decision once its own standing is at least as high. Until then it only challenges it. That
//! holds within one debate too: the seats cannot undo an approved or merged conclusion by reopening it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::folder::{Record, RecordFolder};
use super::merged::MergedRecords;
use crate::config::project;
use crate::record::status::Meaning;
use crate::render::terminal::decisions::DecisionStanding;
use crate::store::conclusions::Reached;
use crate::store::index::{Row, Successor};
use crate::store::{Store, projects};

/// Where one decision stands.
#[derive(Debug, Clone, Default)]
pub struct Position {
    pub standing: DecisionStanding,
    /// The conclusion that counts as the debate's decision. A record has none, and nor has a debate that is undecided.
    pub conclusion: Option<Reached>,
    /// A debate's merged record, or the record that is the decision.
    pub record: Option<Record>,
    /// That record is in the project that the command is about.
    pub is_recorded_here: bool,
    /// Those that have displaced it, and those that challenge it, by slug.
    pub successors: Vec<Successor>,
    /// The slugs or paths of the decisions that it is meant to replace, and that still stand.
    pub challenges: Vec<String>,
}

impl Position {
    pub fn stands(&self) -> bool {
        self.is_in_force() && self.successors.iter().all(|new| new.is_challenger)
    }

    fn is_in_force(&self) -> bool {
        self.record.iter().all(|record| record.adr.is_in_force())
    }

    /// The debate has been reopened since the conclusion that counts.
    pub fn is_reopened(&self) -> bool {
        self.conclusion.as_ref().is_some_and(|own| own.has_lapsed)
    }

    /// Its debate's latest conclusion is merged, and so needs nobody's approval.
    pub fn is_merged(&self) -> bool {
        self.standing == DecisionStanding::Merged && !self.is_reopened()
    }

    /// Its record's status, unless that only says that it is in force.
    pub fn notable_status(&self) -> Option<&str> {
        let adr = &self.record.as_ref()?.adr;
        let is_notable = !adr.is_in_force() || adr.meaning == Meaning::Unknown;
        adr.status.as_deref().filter(|_| is_notable)
    }

    /// Of a debate's conclusions the latest counts, unless an earlier one that is in force has the higher standing.
    fn of_debate(store: &Store, row: &Row, merged: &MergedRecords) -> Self {
        let delivered = delivered_blocks(store, row);
        let mut held = Self {
            standing: DecisionStanding::Concluded,
            ..Self::default()
        };
        for reached in row.conclusions.iter().filter(|own| own.at <= delivered) {
            let record = merged.of(&row.id, reached);
            let standing = match (record, reached.approved_at) {
                (Some(_), _) => DecisionStanding::Merged,
                (None, Some(approval)) if approval <= delivered => DecisionStanding::Approved,
                // What only the seats concluded, they may take back.
                _ if reached.has_lapsed => continue,
                _ => DecisionStanding::Concluded,
            };
            if standing >= held.standing || !held.is_in_force() {
                held = Self {
                    standing,
                    conclusion: Some(reached.clone()),
                    record: record.map(|merged| merged.record.clone()),
                    is_recorded_here: record.is_some_and(|merged| merged.is_of_this_project),
                    ..Self::default()
                };
            } else if !reached.has_lapsed {
                held.successors.push(Successor {
                    is_own: true,
                    ..successor(row, true)
                });
            }
        }
        held
    }

    fn of_record(record: &Record) -> Self {
        Self {
            standing: match record.file.is_merged {
                true => DecisionStanding::Merged,
                false => DecisionStanding::Unmerged,
            },
            record: Some(record.clone()),
            is_recorded_here: true,
            ..Self::default()
        }
    }
}

pub struct Standings {
    /// One for each row, in their order.
    pub debates: Vec<Position>,
    /// The records that no debate here accounts for, each by its place among the folder's.
    ///
    /// They are hand-written, or this store does not have the conclusion that they were written from.
    pub records: Vec<(usize, Position)>,
}

/// How a debate's header names what it supersedes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target<'a> {
    Debate {
        slug: &'a str,
        id: &'a str,
    },
    /// The record of the debate with this id.
    RecordOf(&'a str),
    File(&'a str),
}

impl Standings {
    /// `rows` are all the debates, the archived too.
    pub fn of(store: &Store, rows: &[&Row], folder: &RecordFolder) -> Self {
        let merged = MergedRecords::find(store, folder);
        let debates: Vec<Position> = (rows.iter())
            .map(|row| Position::of_debate(store, row, &merged))
            .collect();
        let accounted_for: HashSet<&str> = (debates.iter())
            .filter(|position| position.is_recorded_here)
            .filter_map(|position| position.record.as_ref())
            .map(|record| record.file.path.as_str())
            .collect();
        let records = (folder.records.iter().enumerate())
            .filter(|(_, record)| !accounted_for.contains(record.file.path.as_str()))
            .map(|(place, record)| (place, Position::of_record(record)))
            .collect();
        let mut standings = Self { debates, records };
        standings.link(store, rows, folder);
        standings.settle_challenges(rows, folder);
        standings
    }

    /// Only direct successors count, so a loop is no trouble.
    fn link(&mut self, store: &Store, rows: &[&Row], folder: &RecordFolder) {
        let named = self.successors_by_target(store, rows, folder);
        if named.is_empty() {
            return;
        }
        let successors_of = |old: &Position, debate: Option<Target>| {
            let file = old.record.as_ref().filter(|_| old.is_recorded_here);
            let file = file.map(|record| Target::File(&record.file.path));
            let mut found: Vec<(&Row, DecisionStanding)> = Vec::new();
            for target in [debate, file].iter().flatten() {
                found.extend(named.get(target).into_iter().flatten().copied());
            }
            // Where an archived debate shares its slug with a later one, the higher standing tells.
            found.sort_by_key(|(new, standing)| (&new.slug, std::cmp::Reverse(*standing)));
            found.dedup_by_key(|(new, _)| &new.slug);
            let told = |(new, standing): (&Row, DecisionStanding)| {
                successor(new, old.is_in_force() && standing < old.standing)
            };
            Vec::from_iter(found.into_iter().map(told))
        };
        for (row, old) in rows.iter().zip(&mut self.debates) {
            let (slug, id) = (row.slug.as_str(), row.id.as_str());
            let successors = successors_of(old, Some(Target::Debate { slug, id }));
            old.successors.extend(successors);
        }
        for (place, old) in &mut self.records {
            let claim = folder.records[*place].adr.debate.as_ref();
            old.successors = successors_of(old, claim.map(|claim| Target::RecordOf(&claim.id)));
        }
    }

    fn successors_by_target<'a>(
        &self,
        store: &Store,
        rows: &[&'a Row],
        folder: &RecordFolder,
    ) -> HashMap<Target<'a>, Vec<(&'a Row, DecisionStanding)>> {
        let this_project = folder.root().map(project::identity);
        let mut named: HashMap<Target, Vec<_>> = HashMap::new();
        for (row, new) in rows.iter().zip(&self.debates) {
            let was_rejected = (new.record.iter()).any(|own| own.adr.meaning == Meaning::Rejected);
            if new.conclusion.is_none() || row.is_review || was_rejected {
                continue;
            }
            let mut targets = Vec::new();
            for old in &row.supersedes {
                let (slug, id) = (old.slug.as_str(), old.id.as_str());
                targets.extend([Target::Debate { slug, id }, Target::RecordOf(id)]);
            }
            if !row.supersedes_files.is_empty()
                && is_about(store, row, new, this_project.as_deref())
            {
                targets.extend(row.supersedes_files.iter().map(|path| Target::File(path)));
            }
            for target in targets {
                named.entry(target).or_default().push((*row, new.standing));
            }
        }
        named
    }

    /// A challenge lasts only while both sides stand. Each challenger then learns what it is up against.
    fn settle_challenges(&mut self, rows: &[&Row], folder: &RecordFolder) {
        let standing: HashMap<&str, usize> = (rows.iter().zip(&self.debates).enumerate())
            .filter(|(_, (_, position))| position.conclusion.is_some() && position.stands())
            .map(|(place, (row, _))| (row.slug.as_str(), place))
            .collect();
        let debates = (rows.iter().map(|row| row.slug.as_str())).zip(&mut self.debates);
        let records = (self.records.iter_mut())
            .map(|(place, position)| (folder.records[*place].file.path.as_str(), position));
        let mut challenges = Vec::new();
        for (name, old) in debates.chain(records) {
            let stands = old.stands();
            old.successors.retain(|new| {
                !new.is_challenger || stands && standing.contains_key(new.slug.as_str())
            });
            let others = old
                .successors
                .iter()
                .filter(|new| new.is_challenger && !new.is_own);
            challenges.extend(others.map(|new| (standing[new.slug.as_str()], name)));
        }
        for (new, old) in challenges {
            self.debates[new].challenges.push(old.to_owned());
        }
    }
}

fn successor(row: &Row, is_challenger: bool) -> Successor {
    Successor {
        slug: row.slug.clone(),
        title: row.title.clone(),
        by: row.founder.iter().map(|(name, _)| name.clone()).collect(),
        is_challenger,
        is_own: false,
    }
}

/// Two projects that share a store may each have a record at the same path.
fn is_about(store: &Store, row: &Row, position: &Position, project: Option<&Path>) -> bool {
    if position.record.is_some() {
        return position.is_recorded_here;
    }
    let started_in = projects::find(store.dir(), &row.id);
    started_in.is_none_or(|path| Some(path.as_path()) == project || !path.exists())
}

/// How many of its blocks count: one that the remote has not accepted may yet lose a race.
fn delivered_blocks(store: &Store, row: &Row) -> u32 {
    if row.commit.is_none() || row.conclusions.is_empty() {
        return 0;
    }
    if is_delivered(store, row) {
        return row.blocks;
    }
    let local = store.load(&row.slug).ok().flatten();
    local.map_or(0, |local| {
        local
            .head
            .state
            .blocks
            .saturating_sub(local.undelivered_commits)
    })
}

pub fn is_delivered(store: &Store, row: &Row) -> bool {
    let known = store.sharing.get(&row.slug);
    known.is_none_or(|known| known.delivered == row.commit)
}
