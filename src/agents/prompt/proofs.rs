//! What a prompt says of proofs, on a machine that runs them.

use super::fence::Fence;
use crate::app::proofs::{LocalRun, Prover};
use crate::app::{App, Snapshot};
use crate::error::{Notices, Result};
use crate::protocol::point::PointStatus;
use crate::protocol::proof::ProofResult;
use crate::protocol::{History, Standing};

/// Of each output. The first run's is in its block, whole.
const OUTPUT_BYTES: usize = 600;

/// This machine's sandbox, and what it got for the debate's proofs.
#[derive(Debug, Clone)]
pub struct Proving {
    tools: String,
    readable: Vec<String>,
    seconds: u64,
    is_review: bool,
    /// A heading and a text for each proof that the seat has signed no run of, on this code.
    results: Vec<(String, String)>,
}

impl Proving {
    /// Runs whatever has not been run here. `None` if the debate can have no proofs.
    pub fn of(prover: &Prover, history: &History, seat: &str, notices: &Notices) -> Option<Self> {
        if !Prover::fits(&history.header) {
            return None;
        }
        let latest = history.latest_revision_number();
        let is_news =
            |local: &LocalRun| !local.proof.runs_on(latest).any(|signed| signed.by == seat);
        let runs = prover
            .check_all(history, notices)
            .into_iter()
            .filter(is_news);
        let sandbox = &prover.sandbox;
        Some(Self {
            tools: ["sh"]
                .into_iter()
                .chain(sandbox.tools.iter().map(String::as_str))
                .collect::<Vec<_>>()
                .join(", "),
            readable: sandbox
                .readable()
                .iter()
                .map(|folder| folder.display().to_string())
                .collect(),
            seconds: sandbox.timeout().as_secs(),
            is_review: history.header.is_revisable(),
            results: runs.filter_map(|local| told(history, &local)).collect(),
        })
    }

    /// For an agent that keeps its own seat. Nothing is run unless it is to move.
    pub fn for_a_turn(
        prover: Option<&Prover>,
        app: &App,
        debate: &Snapshot,
        seat: &str,
    ) -> Result<Option<Self>> {
        let is_due = matches!(
            debate.standing(seat),
            Standing::YourTurn | Standing::ReviewSummary
        );
        let Some(prover) = prover.filter(|_| is_due && Prover::fits(debate.header())) else {
            return Ok(None);
        };
        Ok(Self::of(
            prover,
            &debate.history(&app.store)?,
            seat,
            &app.store.config.notices,
        ))
    }
}

/// `None` for a point that is closed, unless its proof would have a seat think again.
fn told(history: &History, LocalRun { proof, run }: &LocalRun) -> Option<(String, String)> {
    let ledger = history.ledger();
    let point = ledger.survivor(ledger.find(proof.point)?);
    let is_closed = matches!(point.status, PointStatus::Fixed | PointStatus::Withdrawn);
    if point.status.is_set_aside() || is_closed && run.result != ProofResult::Shown {
        return None;
    }
    let mut heading = format!(
        "{}, by {}'s proof in block {}, is {}",
        point.id,
        proof.by,
        proof.n,
        run.result.word()
    );
    if let Some(before) = run.before {
        heading += &format!(" (on the base, {})", before.word());
    }
    let start = run
        .output
        .ceil_char_boundary(run.output.len().saturating_sub(OUTPUT_BYTES));
    Some((
        heading,
        match &run.output[start..] {
            "" => "It printed nothing.".to_owned(),
            output => output.to_owned(),
        },
    ))
}

/// The same on every call of one debate.
pub fn instructions(proving: Option<&Proving>) -> Vec<String> {
    let Some(proving) = proving else {
        return Vec::new();
    };
    let mut sandbox = text!(
        "proof-sandbox",
        tools = proving.tools,
        seconds = proving.seconds
    );
    if !proving.readable.is_empty() {
        sandbox += &format!(" It can also read {}.", proving.readable.join(", "));
    }
    let mut parts = vec!["## Proofs".to_owned(), text!("prove"), sandbox];
    if proving.is_review {
        parts.push(text!("prove-findings"));
    }
    parts
}

/// What this machine got, for this turn.
pub fn results(proving: Option<&Proving>, fence: &Fence) -> Vec<String> {
    match proving {
        Some(Proving { results, .. }) if !results.is_empty() => vec![
            "## Results of the proofs".to_owned(),
            text!("proof-results"),
            fence.around_each(results.iter().cloned()),
        ],
        _ => Vec::new(),
    }
}
