//! What the proofs of a point amount to, in the words that every view leads it with.

use crate::protocol::frozen::text::count;
use crate::protocol::point::PointId;
use crate::protocol::proof::ProofResult;
use crate::review::proofs::GivenProof;

pub struct Evidence<'a> {
    pub proof: GivenProof<'a>,
    /// On the latest revision.
    pub result: ProofResult,
    /// On its base.
    pub before: Option<ProofResult>,
    /// Of the run that gave `result`.
    pub output: &'a str,
    /// How many machines got `result`.
    pub machines: usize,
    /// Such as `Shown on 2 machines`.
    pub headline: String,
    /// What qualifies that, in sentences. It may be empty.
    pub details: String,
}

impl<'a> Evidence<'a> {
    /// For the point `point`, the most telling first: one that shows it, and then its own.
    pub(super) fn all(proofs: Vec<GivenProof<'a>>, point: PointId, latest: usize) -> Vec<Self> {
        let mut all: Vec<Self> = (proofs.into_iter().rev())
            .map(|proof| Self::of(proof, point, latest))
            .collect();
        all.sort_by_key(|evidence| {
            let proof = &evidence.proof;
            (
                evidence.result != ProofResult::Shown,
                proof.is_in_reply,
                proof.point != point,
            )
        });
        // A script that tests several cases is shown on the base if one of them is old.
        if let [first, others @ ..] = &mut all[..]
            && first.is_in_the_base()
            && others.iter().any(|other| {
                (other.result, other.before) == (ProofResult::Shown, Some(ProofResult::NotShown))
            })
        {
            first.details += " Another proof shows a case that the base does not have.";
        }
        all
    }

    fn is_in_the_base(&self) -> bool {
        (self.result, self.before) == (ProofResult::Shown, Some(ProofResult::Shown))
    }

    fn of(proof: GivenProof<'a>, point: PointId, latest: usize) -> Self {
        use ProofResult::{NotShown, Shown, Undecided, Unrun};
        let (result, run) = (proof.result_on(latest), proof.deciding_run(latest));
        let (machines, before) = (
            proof.machines(latest, result),
            run.and_then(|run| run.before),
        );
        let last_shown = (1..latest).rfind(|&revision| proof.result_on(revision) == Shown);
        let on = count(machines, "machine");
        let headline = match result {
            Shown => format!("Shown on {on}"),
            NotShown if last_shown.is_some() => format!("No longer shown, on {on}"),
            NotShown => format!("Not shown on {on}"),
            Undecided => format!("Undecided on {on}"),
            Unrun if latest > 1 => format!("Proof not run on revision {latest}"),
            Unrun => "Proof not run".to_owned(),
        };
        let mut details = Vec::new();
        let meaning = match (result, before) {
            (Shown, Some(Shown)) => Some("The base has it too."),
            (Shown, Some(NotShown)) => Some("The base does not have it."),
            (Shown, Some(Undecided)) => Some("On the base, the proof is undecided."),
            (NotShown, _) => Some("The proof found that the code behaves rightly."),
            (Undecided, _) => Some("The proof failed, or passed a limit."),
            _ => None,
        };
        details.extend(meaning.map(str::to_owned));
        for (other, label) in [(NotShown, "Not shown"), (Undecided, "Undecided")] {
            if let (others @ 1.., true) = (proof.machines(latest, other), other != result) {
                details.push(format!("{label} on {}.", count(others, "other machine")));
            }
        }
        if let Some(revision) = last_shown.filter(|_| result != Shown) {
            details.push(format!("It was shown on revision {revision}."));
        }
        if proof.is_in_reply {
            details.push(format!(
                "It came with {}'s reply in block {}.",
                proof.by, proof.n
            ));
        } else if proof.point != point {
            details.push(format!("It came with {}.", proof.point));
        }
        Self {
            result,
            before,
            output: run.map_or("", |run| &run.output),
            machines,
            headline,
            details: details.join(" "),
            proof,
        }
    }

    pub fn sentence(&self) -> String {
        format!("{}. {}", self.headline, self.details)
            .trim_end()
            .to_owned()
    }

    /// For a list, such as `shown on 2 machines, and in the base too`.
    pub fn in_short(&self) -> String {
        let in_base = if self.is_in_the_base() {
            ", and in the base too"
        } else {
            ""
        };
        format!("{}{in_base}", self.headline.to_lowercase())
    }
}

/// Such as `1 shown (3.1), 1 not shown (4.1), 2 with no proof`, of points with their evidence. `None` if none has any.
pub fn overview<'a>(points: impl Iterator<Item = (PointId, &'a [Evidence<'a>])>) -> Option<String> {
    let results: Vec<(PointId, Option<ProofResult>)> = points
        .map(|(id, evidence)| (id, evidence.first().map(|first| first.result)))
        .collect();
    results.iter().find_map(|(_, result)| *result)?;
    let groups = [
        (Some(ProofResult::Shown), "shown"),
        (Some(ProofResult::NotShown), "not shown"),
        (Some(ProofResult::Undecided), "undecided"),
        (Some(ProofResult::Unrun), "not run"),
        (None, "with no proof"),
    ];
    let told = groups.into_iter().filter_map(|(result, words)| {
        let group = results.iter().filter(|(_, got)| *got == result);
        let ids: Vec<PointId> = group.map(|(id, _)| *id).collect();
        (!ids.is_empty()).then(|| format!("{} {words} ({})", ids.len(), PointId::list(ids)))
    });
    Some(told.collect::<Vec<_>>().join(", "))
}
