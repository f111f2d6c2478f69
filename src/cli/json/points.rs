//! Points as programs read them. These types are the door's own, so that no rename inside the tool reaches a user.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::protocol::Slug;
use crate::protocol::acts::{Check, Citation, Triage};
use crate::protocol::point::{PointId, PointStatus, Severity, Verdict};
use crate::protocol::proof::ProofResult;
use crate::protocol::ruling::Ruling;
use crate::report::{Evidence, PointReport, Report};
use crate::review::findings::Fate;
use crate::review::omissions::Omission;

#[derive(Serialize, JsonSchema)]
pub struct PointList {
    slug: Slug,
    points: Vec<PointJson>,
    rounds: Vec<RoundJson>,
    positions: BTreeMap<String, PositionJson>,
    stalled: bool,
    at_cap: bool,
    /// What the seats of a review were not shown.
    not_reviewed: Vec<Omission>,
    /// Why `--fail-on` cannot pass a review, whatever its findings are.
    incomplete: Vec<String>,
    /// The code here has changed since it was reviewed.
    stale: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct PointJson {
    /// Where it was first stated. Before format 3, where it was last stated.
    id: PointId,
    by: String,
    /// The title and the reason on one line.
    text: String,
    /// How it was worded in earlier rounds.
    earlier: Vec<(PointId, String)>,
    by_stand_in: bool,
    /// Its author has an assigned role.
    by_role: bool,
    /// The gravest rating that a seat still holds.
    severity: Option<Severity>,
    status: PointStatus,
    /// What `--fail-on` makes of it. Any but `dropped` counts.
    fate: Fate,
    /// Why it counts although its author has backed away, or the seats call it fixed.
    retreat: Option<String>,
    /// Rounds are counted on across reopenings.
    raised_in: u32,
    closed_in: Option<u32>,
    rounds_held: u32,
    replies: BTreeMap<String, ReplyJson>,
    ruling: Option<Ruling>,
    title: String,
    why: Option<String>,
    fix: Option<String>,
    cites: Vec<Citation>,
    merged_into: Option<PointId>,
    /// Questions, comments, and what its author said on withdrawing or merging it.
    remarks: Vec<RemarkJson>,
    /// It is withdrawn only because its author left it out of a later turn in Markdown.
    no_longer_raised: bool,
    agreed_after_summary: bool,
    /// The seats that say that the latest revision has fixed it.
    fixed_by: Vec<String>,
    /// What a person last did to it.
    triage: Option<TriageJson>,
    #[serde(flatten)]
    proofs: ProofsJson,
}

/// A point with no proof has neither field.
#[derive(Serialize, JsonSchema)]
struct ProofsJson {
    /// One that shows the point, or else its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    proof: Option<ProofJson>,
    /// From replies, earlier wordings, and the points that were merged into it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    other_proofs: Vec<ProofJson>,
}

#[derive(Serialize, JsonSchema)]
struct ProofJson {
    /// Run it from the top of the project. It exits 10 while the point is true, and 0 once it is not.
    script: String,
    /// On the latest revision. It is `shown` if any machine showed it there.
    result: ProofResult,
    /// On the base of the change.
    before: Option<ProofResult>,
    output: String,
    /// How many machines got `result`.
    machines: usize,
    runs: Vec<RunJson>,
}

#[derive(Serialize, JsonSchema)]
struct RunJson {
    by: String,
    /// From 1.
    revision: usize,
    result: ProofResult,
}

impl ProofsJson {
    fn of(report: &PointReport) -> Self {
        let one = |evidence: &Evidence| {
            let runs = evidence.proof.runs.iter().map(|signed| RunJson {
                by: signed.by.to_owned(),
                revision: signed.revision,
                result: signed.run.result,
            });
            ProofJson {
                script: evidence.proof.script.to_owned(),
                result: evidence.result,
                before: evidence.before,
                output: evidence.output.to_owned(),
                machines: evidence.machines,
                runs: runs
                    .filter(|run| run.result != ProofResult::Unrun)
                    .collect(),
            }
        };
        let mut all = report.evidence.iter().map(one);
        Self {
            proof: all.next(),
            other_proofs: all.collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct TriageJson {
    choice: Triage,
    by: String,
    reason: String,
}

/// A finding that stands, for whoever fixes it.
#[derive(Serialize, JsonSchema)]
pub struct FindingJson {
    id: PointId,
    severity: Severity,
    /// Bring a `disputed` one to the user.
    fate: Fate,
    title: String,
    /// From the top of the project. Null if it cites nothing.
    path: Option<String>,
    /// In the latest revision. Null if the change removes the cited code, or that code has changed since it was cited.
    line: Option<u32>,
    /// The cited code.
    quote: Option<String>,
    why: Option<String>,
    fix: Option<String>,
    /// What the seats have said of it since, a sentence each.
    comments: Vec<String>,
    #[serde(flatten)]
    proofs: ProofsJson,
}

impl FindingJson {
    pub fn of(report: &PointReport) -> Self {
        let is_a_place = |cite: &&Citation| cite.check != Some(Check::NotFound);
        let present = report.cites.iter().find(is_a_place);
        let cite = present.or(report
            .earlier_cites
            .iter()
            .map(|(_, cite)| cite)
            .find(is_a_place));
        let comments = report.telling_comments().map(|comment| comment.sentence());
        Self {
            id: report.point.id,
            severity: report.gravity(),
            fate: report.fate,
            title: report.point.title.clone(),
            path: cite.map(|cite| cite.path.clone()),
            line: present.and_then(|cite| cite.line),
            quote: cite.and_then(|cite| cite.quote.clone()),
            why: report.why.map(str::to_owned),
            fix: report.fix.map(str::to_owned),
            comments: report.retreat.iter().cloned().chain(comments).collect(),
            proofs: ProofsJson::of(report),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct ReplyJson {
    verdict: Verdict,
    /// With `agree`, a condition.
    reason: String,
    on_earlier_wording: bool,
    cites: Vec<Citation>,
}

#[derive(Serialize, JsonSchema)]
struct RemarkJson {
    n: u32,
    by: String,
    verdict: Verdict,
    note: String,
    cites: Vec<Citation>,
}

/// Where things stood when a round was complete.
#[derive(Serialize, JsonSchema)]
struct RoundJson {
    round: u32,
    /// The block that completed it.
    after: u32,
    agreed: usize,
    disputed: usize,
    /// The first few of each, in their authors' words.
    agreed_on: Vec<String>,
    disputed_on: Vec<String>,
    /// Open points that nobody has disputed. Format 1 counts them as disputed.
    unanswered: usize,
    unanswered_on: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct PositionJson {
    first: String,
    last: String,
    /// The seat has since written or accepted the conclusion, and holds nothing against it.
    stands_by_conclusion: bool,
}

impl PointList {
    pub fn of(report: &Report) -> Self {
        let mut positions = BTreeMap::new();
        for held in report.positions() {
            let (first, last) = (held.first.to_owned(), held.last.to_owned());
            positions.insert(
                held.seat.to_owned(),
                PositionJson {
                    first,
                    last,
                    stands_by_conclusion: held.sign_off.is_some(),
                },
            );
        }
        let rounds = report.ledger.rounds.iter().cloned().map(|line| RoundJson {
            round: line.round,
            after: line.after,
            agreed: line.agreed,
            disputed: line.disputed,
            agreed_on: line.agreed_on,
            disputed_on: line.disputed_on,
            unanswered: line.unanswered,
            unanswered_on: line.unanswered_on,
        });
        Self {
            slug: report.history.header.slug.clone(),
            points: report.points.iter().map(PointJson::of).collect(),
            rounds: rounds.collect(),
            positions,
            stalled: report.ledger.is_stalled(),
            at_cap: report.history.state.is_at_cap(),
            not_reviewed: report
                .scope
                .iter()
                .flat_map(|scope| scope.omissions.clone())
                .collect(),
            incomplete: report.gaps.clone(),
            stale: report.history.drift.is_some(),
        }
    }
}

impl PointJson {
    /// The words and citations are the point's own, as signed, with nothing from the points that were merged into it.
    /// So a citation's line is that of the revision that it was made on.
    pub fn of(report: &PointReport) -> Self {
        let point = report.point.clone();
        let replies = point.replies.into_iter().map(|(seat, stance)| {
            let reply = ReplyJson {
                verdict: stance.verdict,
                reason: stance.reason,
                on_earlier_wording: stance.on_earlier_wording,
                cites: stance.cites,
            };
            (seat, reply)
        });
        let remarks = (point.remarks.into_iter()).map(|remark| RemarkJson {
            n: remark.n,
            by: remark.by,
            verdict: remark.verdict,
            note: remark.note,
            cites: remark.cites,
        });
        let course = point.course.unwrap_or_default();
        Self {
            proofs: ProofsJson::of(report),
            fixed_by: course.fixed_by,
            triage: course.triage.map(|triage| TriageJson {
                choice: triage.choice,
                by: triage.by,
                reason: triage.reason,
            }),
            id: point.id,
            by: point.by,
            text: point.text,
            earlier: point.earlier,
            by_stand_in: point.by_stand_in,
            by_role: point.by_role,
            severity: report.severity,
            status: point.status,
            fate: report.fate,
            retreat: report.retreat.clone(),
            raised_in: point.raised_in,
            closed_in: point.closed_in,
            rounds_held: point.rounds_held,
            replies: replies.collect(),
            ruling: point.ruling,
            title: point.title,
            why: point.why,
            fix: point.fix,
            cites: point.cites,
            merged_into: point.merged_into,
            remarks: remarks.collect(),
            no_longer_raised: point.no_longer_raised,
            agreed_after_summary: point.agreed_after_summary,
        }
    }
}
