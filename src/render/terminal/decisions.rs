//! Decisions in a list.

use anstyle::Style;

use super::look::{BOLD, CAUTION, DIM, Look};
use crate::protocol::frozen::text::cut;
use crate::protocol::{Mode, Outcome, Slug};
use crate::store::index::Successor;

const PLAIN: Style = Style::new();
const STATEMENT_COLUMNS: usize = 100;

/// How far a decision has come. Only a successor that has come as far displaces it.
#[derive(
    Debug,
    Default,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    schemars::JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DecisionStanding {
    /// A hand-written record that only the work tree has.
    #[default]
    Unmerged,
    /// By the seats.
    Concluded,
    /// By a person.
    Approved,
    /// As a record on the project's default branch.
    Merged,
}

impl DecisionStanding {
    pub fn word(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Default, Clone, serde::Serialize, schemars::JsonSchema)]
pub struct ListedDecision {
    /// What `--supersedes` takes: the debate's slug or, where `signed` is false, the record's path.
    pub slug: String,
    pub title: String,
    /// The day on which it was reached. A hand-written record may not say.
    pub date: Option<String>,
    /// Plain text, on one line.
    pub decision: String,
    /// It comes from a signed debate in the store, and not from a record's file.
    pub signed: bool,
    pub standing: DecisionStanding,
    /// Nothing has displaced it, and its record's status leaves it in force.
    pub stands: bool,
    /// Its debate has been reopened since, and has no later conclusion of the same standing.
    pub reopened: bool,
    /// The path of its merged or hand-written record, from the project's root.
    pub record: Option<String>,
    /// That record's status, in its own words.
    pub status: Option<String>,
    /// Null where `signed` is false.
    pub outcome: Option<Outcome>,
    /// Null where `signed` is false.
    pub mode: Option<Mode>,
    /// The people who approved it.
    pub approvals: Vec<String>,
    /// The people in the debate who have not. A merged decision waits for nobody.
    pub awaited: Vec<String>,
    /// The slugs of the debates that replaced it, or else the paths that its record's status links to. Empty while it stands.
    pub superseded_by: Vec<String>,
    /// The same debates, with who started each.
    pub successors: Vec<Successor>,
    /// The slugs of the debates that will replace it once they have reached its standing. Its own is among them if it has concluded anew.
    pub challenged_by: Vec<String>,
    /// The slugs and paths of what it is meant to replace.
    pub supersedes: Vec<String>,
    /// Those of them that still stand, since it has not reached their standing.
    pub challenges: Vec<String>,
    /// The files that it cites or changed.
    pub paths: Vec<String>,
    #[serde(skip)]
    pub challengers: Vec<Successor>,
    /// In place of an outcome: that it is not signed.
    #[serde(skip)]
    pub caveat: Option<&'static str>,
    /// The status, unless it only says that the record is in force.
    #[serde(skip)]
    pub notable_status: Option<String>,
}

impl ListedDecision {
    /// How it ended, or else that no signature backs it.
    pub fn origin(&self) -> &'static str {
        self.outcome
            .map(Outcome::word)
            .or(self.caveat)
            .unwrap_or_default()
    }

    /// What its status says, where no successor says it already, and what it has yet to displace.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        if let Some(status) = self
            .notable_status
            .as_ref()
            .filter(|_| self.successors.is_empty())
        {
            remarks.push(format!("status: {}", cut(status, STATEMENT_COLUMNS)));
        }
        if !self.challenges.is_empty() {
            remarks.push(format!("challenges {}", self.challenges.join(", ")));
        }
        if self.reopened && self.challengers.iter().all(|new| !new.is_own) {
            remarks.push("reopened since".to_owned());
        }
        remarks
    }

    pub fn reviews(&self) -> String {
        match (self.approvals.join(", "), self.awaited.join(", ")) {
            (given, due) if due.is_empty() && given.is_empty() => "-".to_owned(),
            (given, due) if due.is_empty() => given,
            (given, due) if given.is_empty() => format!("awaits {due}"),
            (given, due) => format!("{given}; awaits {due}"),
        }
    }
}

pub fn successor_slugs(successors: &[Successor], is_challenger: bool) -> Vec<Slug> {
    let chosen = successors
        .iter()
        .filter(|new| new.is_challenger == is_challenger);
    chosen.map(|new| new.slug.clone()).collect()
}

/// `superseded by NEW (claude)` or `challenged by NEW (claude)`, with who started each.
pub fn superseded(successors: &[Successor]) -> Option<String> {
    // Whatever has been displaced has no challengers, so all are of one kind.
    let verb = successors.first()?.verb();
    let names: Vec<String> = successors.iter().map(Successor::name).collect();
    Some(format!("{verb} by {}", names.join(", ")))
}

pub fn table(decisions: &[ListedDecision], look: Look) -> String {
    let heading = [
        "DATE",
        "TOPIC",
        "DECISION",
        "STANDING",
        "OUTCOME",
        "APPROVALS",
    ];
    let heading = heading.map(|name| (DIM, name.to_owned())).to_vec();
    let line = |listed: &ListedDecision| {
        let statement = match listed.decision.len() <= STATEMENT_COLUMNS {
            true => listed.decision.clone(),
            false => cut(&listed.decision, STATEMENT_COLUMNS),
        };
        let mut cells = vec![
            (DIM, listed.date.as_deref().unwrap_or("-").to_owned()),
            (BOLD, listed.slug.clone()),
            (PLAIN, statement),
            (PLAIN, listed.standing.word().to_owned()),
            (PLAIN, listed.origin().to_owned()),
            (PLAIN, listed.reviews()),
        ];
        let successors = superseded(&listed.successors).or_else(|| superseded(&listed.challengers));
        let remarks: Vec<String> = successors.into_iter().chain(listed.remarks()).collect();
        if !remarks.is_empty() {
            cells.push((CAUTION, remarks.join("; ")));
        }
        cells
    };
    let rows = [heading].into_iter().chain(decisions.iter().map(line));
    look.table(&rows.collect::<Vec<_>>())
}
