//! The proofs of a debate, each with every run that a seat has signed.

use std::collections::{HashMap, HashSet};

use crate::protocol::acts::Act;
use crate::protocol::point::PointId;
use crate::protocol::proof::{ProofResult, ProofRun};
use crate::protocol::{Format, History};

#[derive(Clone)]
pub struct GivenProof<'a> {
    /// The point that it is about, by the id that it is shown under.
    pub point: PointId,
    /// The block that has it.
    pub n: u32,
    pub by: &'a str,
    /// It came with a verdict, and not with the point.
    pub is_in_reply: bool,
    pub id: String,
    pub script: &'a str,
    /// In order. A script that is given twice has the same runs in both places.
    pub runs: Vec<SignedRun<'a>>,
}

#[derive(Clone, Copy)]
pub struct SignedRun<'a> {
    pub by: &'a str,
    /// From 1.
    pub revision: usize,
    pub run: &'a ProofRun,
}

/// In the order in which they were given, and each script once for a point.
pub fn all(history: &History) -> Vec<GivenProof<'_>> {
    // An imported block may hold acts that the rules would refuse.
    if history.header.format < Format::V3 {
        return Vec::new();
    }
    let (mut proofs, mut known) = (Vec::new(), HashSet::new());
    let mut runs: HashMap<String, Vec<SignedRun>> = HashMap::new();
    for entry in &history.entries {
        let (n, by, acts) = (entry.n, entry.author(), &entry.block.acts);
        let mut sign = |proof: &str, run| {
            let revision = history.revision_number(n);
            let signed = SignedRun { by, revision, run };
            runs.entry(proof.to_owned()).or_default().push(signed);
        };
        let mut id = PointId { block: n, index: 0 };
        for act in acts.iter() {
            id.index += u32::from(act.takes_an_id());
            if let Act::Run { proof, run } = act {
                sign(proof, run);
            }
            let given = act
                .proof_for(id)
                .filter(|(_, proof)| proof.is_within_limits());
            let Some((point, proof)) = given else {
                continue;
            };
            let Some(point) = history.ledger().find(point) else {
                continue;
            };
            let proof_id = proof.id();
            sign(&proof_id, &proof.run);
            if known.insert((point.id, proof_id.clone())) {
                proofs.push(GivenProof {
                    point: point.id,
                    n,
                    by,
                    is_in_reply: matches!(act, Act::Reply(_)),
                    id: proof_id,
                    script: &proof.script,
                    runs: Vec::new(),
                });
            }
        }
    }
    for proof in &mut proofs {
        proof.runs = runs[&proof.id].clone();
    }
    proofs
}

impl<'a> GivenProof<'a> {
    /// Those on one revision that took place.
    pub fn runs_on(&self, revision: usize) -> impl DoubleEndedIterator<Item = SignedRun<'a>> {
        self.runs.iter().copied().filter(move |signed| {
            signed.revision == revision && signed.run.result != ProofResult::Unrun
        })
    }

    /// The latest of the most telling runs on that revision, so that no machine can undo what another has shown.
    pub fn deciding_run(&self, revision: usize) -> Option<&'a ProofRun> {
        let with = |result| {
            self.runs_on(revision)
                .rfind(|signed| signed.run.result == result)
        };
        [
            ProofResult::Shown,
            ProofResult::NotShown,
            ProofResult::Undecided,
        ]
        .into_iter()
        .find_map(with)
        .map(|signed| signed.run)
    }

    pub fn result_on(&self, revision: usize) -> ProofResult {
        self.deciding_run(revision)
            .map_or(ProofResult::Unrun, |run| run.result)
    }

    /// How many machines got `result` on that revision.
    pub fn machines(&self, revision: usize, result: ProofResult) -> usize {
        let same = self
            .runs_on(revision)
            .filter(|signed| signed.run.result == result);
        // A seat counts once, whatever machines it names.
        let of_seats: HashMap<&str, &str> = same
            .map(|signed| (signed.by, signed.run.machine.as_str()))
            .collect();
        of_seats.into_values().collect::<HashSet<_>>().len()
    }
}
