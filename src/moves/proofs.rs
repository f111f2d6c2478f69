//! The proofs of a move: their scripts, and which results send it back.

use super::read::ReadMove;
use crate::error::FieldError;
use crate::protocol::acts::{Act, Acts};
use crate::protocol::limits;
use crate::protocol::point::Verdict;
use crate::protocol::proof::{ProofResult, ProofRun};

impl ReadMove {
    /// In order. Empty if there are more or larger ones than the rules take, so that the refusal is quick.
    pub fn scripts(&self) -> Vec<&str> {
        let proofs: Vec<_> = self.acts.iter().filter_map(Act::proof).collect();
        if proofs.len() > limits::PROOFS_IN_A_MOVE
            || proofs.iter().any(|proof| !proof.is_within_limits())
        {
            return Vec::new();
        }
        proofs.iter().map(|proof| proof.script.as_str()).collect()
    }

    /// Takes a run for each of [`Self::scripts`].
    pub fn take_runs(&mut self, runs: impl Iterator<Item = ProofRun>) {
        let mut acts = self.acts.to_vec();
        for (proof, run) in acts.iter_mut().filter_map(Act::proof_mut).zip(runs) {
            proof.run = run;
        }
        let fault = |(act, owner): (&Act, &String)| {
            let path = format!("{owner}.proof");
            Some(FieldError {
                point: self.point_at(&path),
                ..FieldError::at(path, complaint(act)?)
            })
        };
        self.unproved = acts.iter().zip(&self.paths).filter_map(fault).collect();
        self.acts = Acts::of(acts);
    }
}

/// Its own proof says the opposite of what the act says. A question or a comment takes no side.
pub fn is_refuted(act: &Act) -> bool {
    let verdict = match act {
        Act::Reply(reply) => reply.verdict,
        _ => Verdict::Agree,
    };
    let opposite = match verdict {
        Verdict::Agree | Verdict::Duplicate => ProofResult::NotShown,
        Verdict::Dispute | Verdict::Withdraw | Verdict::Fixed => ProofResult::Shown,
        Verdict::Ask | Verdict::Comment => return false,
    };
    act.proof()
        .is_some_and(|proof| proof.run.result == opposite)
}

/// Why the act's proof does not bear it out, with its output.
fn complaint(act: &Act) -> Option<String> {
    let run = &act.proof()?.run;
    let what = match run.result {
        ProofResult::Undecided => {
            "is undecided: it exited with neither 10 nor 0, or passed a limit"
        }
        ProofResult::NotShown if is_refuted(act) => {
            "does not show the point: it exited 0, which says that the code behaves rightly"
        }
        ProofResult::Shown if is_refuted(act) => {
            "goes against your verdict: it exited 10, which says that the point is true"
        }
        _ => return None,
    };
    let output: String = run
        .output
        .lines()
        .map(|line| format!("\n    │ {line}"))
        .collect();
    Some(match output.is_empty() {
        true => format!("the proof {what}. It printed nothing"),
        false => format!("the proof {what}. Its output, as data:{output}"),
    })
}
