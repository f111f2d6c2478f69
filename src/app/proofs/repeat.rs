//! Running a debate's proofs again, in anyone's clone of the project.

use schemars::JsonSchema;
use serde::Serialize;

use super::prover::{Prover, base_of};
use crate::error::{Code, Error, Notices, Result};
use crate::protocol::point::PointId;
use crate::protocol::proof::ProofResult;
use crate::protocol::source::Revision;
use crate::protocol::{History, Slug};
use crate::review::proofs::{self, GivenProof};

/// One proof on one revision.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Repeated {
    pub point: PointId,
    /// The block that holds the proof.
    pub n: u32,
    /// From 1.
    pub revision: usize,
    /// It is about that revision's base.
    pub on_base: bool,
    /// As it was signed, and the seats that signed that.
    pub result: ProofResult,
    pub by: Vec<String>,
    /// What this run got, and printed.
    pub now: ProofResult,
    pub output: String,
}

impl Repeated {
    pub fn is_false(&self) -> bool {
        self.result == ProofResult::Shown && self.now == ProofResult::NotShown
    }

    /// Such as `the base of revision 2`.
    pub fn code(&self) -> String {
        let base = if self.on_base { "the base of " } else { "" };
        format!("{base}revision {}", self.revision)
    }

    pub fn problem(&self, slug: &Slug) -> Option<Error> {
        let (by, point, code) = (self.by.join(" and "), self.point, self.code());
        let why = format!(
            "{slug}: {by} signed that a proof shows {point} on {code}, but here it is not-shown"
        );
        let hint =
            format!("do not trust that result; `debate points {slug} --json` has the script");
        self.is_false()
            .then(|| Error::invalid(Code::Proof, why).hint(hint))
    }
}

/// Runs each proof on every revision for which a result is signed, and on the latest. No earlier run of this machine counts.
pub fn repeat(prover: &Prover, history: &History, notices: &Notices) -> Result<Vec<Repeated>> {
    let (given, latest) = (proofs::all(history), history.latest_revision_number());
    let mut repeated = Vec::new();
    let blocks = [0].iter().chain(history.revision_blocks());
    for (&block, number) in blocks.zip(1..) {
        let Some(revision) = history.revision_at(block) else {
            continue;
        };
        let base = base_of(&revision);
        let (mut claims, mut jobs): (Vec<Repeated>, Vec<(&Revision, &str)>) = Default::default();
        for proof in &given {
            if number == latest || proof.runs.iter().any(|signed| signed.revision == number) {
                claims.push(claim(proof, number, false));
                jobs.push((&revision, proof.script));
            }
            if let (
                Some(base),
                on_base @ Repeated {
                    result: ProofResult::Shown,
                    ..
                },
            ) = (&base, claim(proof, number, true))
            {
                claims.push(on_base);
                jobs.push((base, proof.script));
            }
        }
        if jobs.is_empty() {
            continue;
        }
        let outcomes = prover
            .outcomes(&history.header, &jobs, false, notices)
            .map_err(|error| Error {
                message: format!(
                    "the proofs of {} were not repeated, since {error}",
                    history.header.slug
                ),
                ..error
            })?;
        let both = claims.into_iter().zip(outcomes);
        repeated.extend(both.map(|(claim, (now, output))| Repeated {
            now,
            output,
            ..claim
        }));
    }
    Ok(repeated)
}

/// What is signed of a proof on that revision. Of its base, only `shown` is a claim that can fail.
fn claim(proof: &GivenProof, revision: usize, on_base: bool) -> Repeated {
    let signed = if on_base {
        ProofResult::Shown
    } else {
        proof.result_on(revision)
    };
    let mut by = Vec::new();
    for run in proof.runs_on(revision) {
        let got = if on_base {
            run.run.before
        } else {
            Some(run.run.result)
        };
        if got == Some(signed) && !by.iter().any(|seat| seat == run.by) {
            by.push(run.by.to_owned());
        }
    }
    Repeated {
        point: proof.point,
        n: proof.n,
        revision,
        on_base,
        result: if by.is_empty() {
            ProofResult::Unrun
        } else {
            signed
        },
        by,
        now: ProofResult::Unrun,
        output: String::new(),
    }
}
