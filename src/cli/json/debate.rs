//! One debate, and the views of it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use similar::ChangeTag;

use super::bill::BillJson;
use super::points::{FindingJson, PointJson};
use crate::agents::session::attend::Attended;
use crate::app::debate::document::Document;
use crate::identity::{KeyStatus, TrustList};
use crate::protocol::acts::{Act, Summary};
use crate::protocol::state::Binding;
use crate::protocol::{CommitId, Entry, History, Mode, Outcome, Slug, State, Status};
use crate::render::markdown::document;
use crate::render::terminal::decisions;
use crate::render::terminal::review;
use crate::report::bill::Bill;
use crate::report::rewrites::{self, Rewrite};
use crate::report::words;
use crate::report::{Report, ReportKind};

#[derive(Serialize, JsonSchema)]
pub struct Debate {
    pub title: String,
    pub slug: Slug,
    /// Null for a transcript that nobody has signed.
    pub id: Option<String>,
    pub mode: Mode,
    pub format: u32,
    pub participants: Vec<String>,
    /// The assigned roles, by seat.
    pub roles: BTreeMap<String, String>,
    pub parallel: bool,
    pub brief: Option<String>,
    pub status: Status,
    pub turn: Option<String>,
    pub outcome: Option<Outcome>,
    /// Only there if `run`, `log` or `export` finds that the code here is not what was reviewed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
    pub blocks: Vec<DebateBlock>,
}

impl Debate {
    /// With the blocks that `is_shown` admits.
    pub fn of(history: &History, trust: &TrustList, is_shown: impl Fn(&Entry) -> bool) -> Self {
        let header = history.header.clone();
        let shown = history.entries.iter().filter(|entry| is_shown(entry));
        Self {
            roles: (header.roles())
                .map(|(seat, role)| (seat.to_owned(), role.to_owned()))
                .collect(),
            parallel: header.is_parallel(),
            stale: history.drift.is_some(),
            title: header.title,
            slug: header.slug,
            id: Some(header.id).filter(|id| !id.is_empty()),
            mode: header.mode,
            format: header.format.number(),
            participants: header.participants,
            brief: history.brief_text().map(str::to_owned),
            status: history.state.status(),
            turn: history.state.turn().map(str::to_owned),
            outcome: history
                .state
                .standing_conclusion()
                .map(|conclusion| conclusion.outcome),
            blocks: shown
                .map(|entry| DebateBlock::of(history, entry, trust))
                .collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct DebateBlock {
    pub n: u32,
    /// The marker's word, in lower case.
    #[serde(rename = "type")]
    pub kind: String,
    pub from: String,
    pub ts: String,
    pub body: String,
    pub attrs: Attributes,
    pub acts: Vec<Act>,
    pub commit: Option<CommitId>,
    pub key: Option<String>,
    /// trusted, pinned, first-use or imported.
    pub trust: &'static str,
    pub marks: Vec<String>,
}

/// A marker's attributes, in the order in which they are stored.
#[derive(JsonSchema)]
#[schemars(transparent)]
pub struct Attributes(#[schemars(with = "BTreeMap<String, String>")] Vec<(String, String)>);

impl Serialize for Attributes {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl DebateBlock {
    pub fn of(history: &History, entry: &Entry, trust: &TrustList) -> Self {
        Self {
            n: entry.n,
            kind: entry.kind().word().to_lowercase(),
            from: entry.author().to_owned(),
            ts: entry.ts().to_owned(),
            body: entry.block.body.clone(),
            attrs: Attributes(entry.block.attrs.clone()),
            acts: entry.block.acts.to_vec(),
            commit: entry.signed.as_ref().map(|signed| signed.commit.clone()),
            key: entry.signed.as_ref().map(|signed| signed.key.to_string()),
            trust: words::trust_of(history, entry, trust),
            marks: words::marks(entry),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct RecentBlock {
    #[serde(flatten)]
    pub block: DebateBlock,
    pub slug: Slug,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum RunResult {
    Attended(Box<AttendedDebate>),
    /// All of the change is left out, so no debate was started.
    NothingToReview {
        not_reviewed: Vec<crate::review::omissions::Omission>,
        markdown: String,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct AttendedDebate {
    #[serde(flatten)]
    pub debate: Debate,
    /// Of this command alone.
    pub usage: RunUsage,
}

#[derive(Serialize, JsonSchema)]
pub struct RunUsage {
    pub turns: u32,
    pub calls: u32,
    /// The cached ones included.
    pub tokens_in: Option<u64>,
    pub tokens_cached: Option<u64>,
    pub tokens_out: Option<u64>,
    /// In dollars.
    pub cost: Option<f64>,
}

impl AttendedDebate {
    pub fn of(attended: &Attended, trust: &TrustList) -> Self {
        let used = &attended.usage;
        Self {
            debate: Debate::of(&attended.history, trust, |_| true),
            usage: RunUsage {
                turns: attended.turns,
                calls: used.calls,
                tokens_in: used.tokens_in,
                tokens_cached: used.tokens_cached,
                tokens_out: used.tokens_out,
                cost: used.cost,
            },
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct BoundKey {
    pub name: String,
    pub key: String,
    pub fingerprint: String,
    pub trust: KeyStatus,
}

impl BoundKey {
    pub fn all(state: &State, trust: &TrustList) -> Vec<Self> {
        let key = |binding: &Binding| Self {
            name: binding.name.clone(),
            key: binding.key.to_string(),
            fingerprint: binding.key.fingerprint(),
            trust: trust.status(binding),
        };
        state.keys.iter().map(key).collect()
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Concluded {
    pub n: u32,
    pub author: String,
    pub body: String,
    pub decision: String,
    pub summary: Option<Summary>,
    pub outcome: Outcome,
    pub accepted_by: Vec<String>,
    pub approved_by: Vec<String>,
    pub provenance: Vec<String>,
    pub reopened: bool,
}

impl Concluded {
    fn of(report: &Report) -> Option<Self> {
        let history = report.history;
        let summary = report.summary.as_ref()?;
        let (conclusion, entry) = (summary.conclusion?, summary.entry);
        Some(Self {
            n: conclusion.n,
            author: conclusion.author.clone(),
            body: document::summary_text(report, entry),
            decision: summary.statement.clone(),
            summary: entry.block.acts.summary().cloned(),
            outcome: conclusion.outcome,
            accepted_by: conclusion.accepted_by.clone(),
            approved_by: conclusion.approved_by.clone(),
            provenance: summary.provenance.clone(),
            reopened: history.state.standing_conclusion().is_none(),
        })
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Doc {
    pub title: String,
    pub slug: Slug,
    /// Those of a review that stand, the gravest first.
    pub findings: Vec<FindingJson>,
    pub brief: Option<String>,
    pub draft: bool,
    /// Null for a draft.
    pub conclusion: Option<Concluded>,
    pub markdown: String,
    /// The slugs of the debates that replaced it.
    pub superseded_by: Vec<Slug>,
    /// Those that will once they have reached its standing.
    pub challenged_by: Vec<Slug>,
    /// The number of a review's latest revision. The first diff is 1.
    pub revision: Option<usize>,
    /// The code here has changed since it was reviewed.
    pub stale: bool,
    /// Why `--fail-on` cannot pass a review, whatever its findings are.
    pub incomplete: Vec<String>,
    /// Null if the tool called no agent.
    pub bill: Option<BillJson>,
}

impl Doc {
    pub fn of(document: &Document) -> Self {
        let (history, report) = (&document.history, Report::of_conclusion(&document.history));
        let findings = report
            .findings()
            .into_iter()
            .filter(|_| report.kind == ReportKind::Review);
        Self {
            findings: findings.map(FindingJson::of).collect(),
            revision: report.scope.as_ref().map(|scope| scope.revision),
            stale: history.drift.is_some(),
            incomplete: report.gaps.clone(),
            bill: Bill::of(&report).as_ref().map(BillJson::of),
            title: history.header.title.clone(),
            slug: history.header.slug.clone(),
            brief: history.brief_text().map(str::to_owned),
            draft: document.is_draft,
            conclusion: if document.is_draft {
                None
            } else {
                Concluded::of(&report)
            },
            markdown: document.markdown.clone(),
            superseded_by: decisions::successor_slugs(&document.superseded_by, false),
            challenged_by: decisions::successor_slugs(&document.superseded_by, true),
        }
    }
}

/// What a reviewer reads.
#[derive(Serialize, JsonSchema)]
pub struct Overview {
    pub title: String,
    pub slug: Slug,
    pub status: Status,
    /// The status in words.
    pub state: String,
    /// The code here has changed since it was reviewed.
    pub stale: bool,
    pub conclusion: Option<Concluded>,
    pub points: Vec<PointJson>,
    pub revisions: Vec<Revised>,
    pub keys: Vec<BoundKey>,
    pub reviews: Vec<DebateBlock>,
}

#[derive(Serialize, JsonSchema)]
pub struct Revised {
    pub from: u32,
    pub to: u32,
    /// The objections and requests for changes between the two.
    pub causes: Vec<u32>,
    pub changes: Vec<WordRun>,
}

#[derive(Serialize, JsonSchema)]
pub struct WordRun {
    /// equal, delete or insert.
    pub op: &'static str,
    pub text: String,
}

impl Overview {
    pub fn of(history: &History, trust: &TrustList) -> Self {
        let report = Report::of(history);
        Self {
            title: history.header.title.clone(),
            slug: history.header.slug.clone(),
            status: history.state.status(),
            state: words::state_in_words(&history.state),
            stale: history.drift.is_some(),
            conclusion: Concluded::of(&Report::of_conclusion(history)),
            points: report.points.iter().map(PointJson::of).collect(),
            revisions: rewrites::of(history).into_iter().map(Revised::of).collect(),
            keys: BoundKey::all(&history.state, trust),
            reviews: review::reviews(history)
                .map(|entry| DebateBlock::of(history, entry, trust))
                .collect(),
        }
    }
}

impl Revised {
    fn of(revision: Rewrite) -> Self {
        let run = |(tag, text)| {
            let op = match tag {
                ChangeTag::Equal => "equal",
                ChangeTag::Delete => "delete",
                ChangeTag::Insert => "insert",
            };
            WordRun { op, text }
        };
        Self {
            from: revision.before.n,
            to: revision.after.n,
            causes: revision.causes.iter().map(|cause| cause.n).collect(),
            changes: revision.changes.into_iter().map(run).collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Exported {
    pub slug: Slug,
    pub text: String,
}
