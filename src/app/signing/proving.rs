//! Running a move's proofs, and those of the debate so far, before it is judged.

use std::borrow::Cow;
use std::collections::HashSet;

use super::request::Move;
use super::seen::lost_race;
use crate::app::App;
use crate::app::proofs::Prover;
use crate::error::Result;
use crate::protocol::acts::Act;
use crate::protocol::frozen::text::count;
use crate::protocol::proof::ProofResult;
use crate::protocol::{Block, Format, Kind};
use crate::store::Head;

/// The move, with the result of each of its proofs, and with each run that its seat has yet to sign.
pub fn proved<'a>(app: &App, head: &Head, spoken: Cow<'a, Move>) -> Result<Cow<'a, Move>> {
    let carries_runs = matches!(spoken.kind, Kind::Post | Kind::Summary | Kind::Acceptance);
    let Some(prover) = spoken
        .prover
        .clone()
        .filter(|_| carries_runs && Prover::fits(&head.header))
    else {
        return Ok(spoken);
    };
    let (history, notices) = (app.store.repo.history(head)?, &app.store.config.notices);
    let (mut spoken, latest) = (spoken.into_owned(), history.latest_revision_number());
    let mut signed = HashSet::new();
    if let Some((read, _)) = &mut spoken.typed {
        let runs = prover.run(&history, &read.scripts(), notices);
        read.take_runs(runs.into_iter());
        signed.extend(
            read.acts
                .iter()
                .filter_map(Act::proof)
                .map(|proof| proof.id()),
        );
    }
    for local in prover.check_all(&history, notices) {
        let last = local
            .proof
            .runs_on(latest)
            .rfind(|run| run.by == spoken.name.as_str());
        let is_news = last.is_none_or(|last| last.run.result != local.run.result);
        if is_news && signed.insert(local.proof.id.clone()) {
            spoken.runs.push(Act::Run {
                proof: local.proof.id,
                run: local.run,
            });
        }
    }
    spoken.proved_on = Some(latest);
    Ok(Cow::Owned(spoken))
}

/// A result counts for the revision that its block follows, so none may have arrived since it was got.
pub fn require_same_revision(head: &Head, spoken: &Move) -> Result<()> {
    let latest = head
        .state
        .typed
        .as_ref()
        .map(|typed| 1 + typed.sight.revisions.len());
    match spoken.proved_on {
        Some(revision) if Some(revision) != latest => Err(lost_race(head.slug(), &spoken.name)),
        _ => Ok(()),
    }
}

/// What the writer should know of the proofs in a block that is being signed.
pub fn warning(head: &Head, spoken: &Move, block: &Block) -> Option<String> {
    let proofs = block.acts.iter().filter_map(Act::proof);
    let unrun = proofs
        .filter(|proof| proof.run.result == ProofResult::Unrun)
        .count();
    let why = match spoken.prover {
        _ if unrun == 0 || head.header.format < Format::V3 => return None,
        _ if !Prover::fits(&head.header) => "this debate pins no commit",
        Some(_) => "this machine could not run it",
        None => "only `--prove` lets this machine run one",
    };
    Some(format!(
        "{} is recorded as unrun, since {why}",
        match unrun {
            1 => "a proof".to_owned(),
            _ => format!("each of {}", count(unrun, "proof")),
        }
    ))
}
