//! A block's typed part: what its author does, as data. It is stored after the body, one JSON object to a line.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::limits;
use super::modes::Part;
use super::point::{PointId, Severity, Verdict};
use super::proof::{self, Proof, ProofRun};
use super::rule_error::{Rule, RuleError, quoted};

/// Stands between a body and its acts. No body can hold it, since it looks like a marker.
pub const MARKER: &str = "<!--ACTS-->";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(tag = "act", rename_all = "lowercase", deny_unknown_fields)]
pub enum Act {
    Position {
        text: String,
    },
    /// Raises a point, or amends one. It takes the block's next id.
    Point(Wording),
    Reply(Reply),
    /// The author said one of its points again in Markdown. It takes the next id, and changes nothing else.
    Restate {
        point: PointId,
    },
    /// The author left one of its challenges out of a turn in Markdown.
    Lapse {
        point: PointId,
    },
    Summary(Box<Summary>),
    Ruling {
        point: PointId,
        choice: Choice,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        seat: Option<String>,
    },
    /// A person takes a finding out of the gate, or puts it back. The block's body is the reason.
    Triage {
        point: PointId,
        choice: Triage,
    },
    /// The author's machine ran a proof from an earlier block.
    Run {
        /// The SHA-256 of its script.
        proof: String,
        run: ProofRun,
    },
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Triage {
    /// It is wrong, or does not matter.
    Dismiss,
    /// It is real, and will be dealt with elsewhere.
    Defer,
    Restore,
}

impl Triage {
    pub fn word(self) -> &'static str {
        self.into()
    }

    pub fn past_tense(self) -> &'static str {
        match self {
            Triage::Dismiss => "dismissed",
            Triage::Defer => "deferred",
            Triage::Restore => "restored",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Wording {
    /// Only a challenge that was read from Markdown can be unrated. It is argued like a major point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// In an amendment, a title replaces all the old words. With none, only the fields that are given change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amends: Option<PointId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cites: Vec<Citation>,
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "proof::not_null"
    )]
    pub proof: Option<Proof>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    pub point: PointId,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The point that a duplicate is merged into.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<PointId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cites: Vec<Citation>,
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "proof::not_null"
    )]
    pub proof: Option<Proof>,
}

impl Reply {
    pub fn bare(point: PointId, verdict: Verdict) -> Self {
        Self {
            point,
            verdict,
            note: None,
            of: None,
            cites: Vec::new(),
            proof: None,
        }
    }
}

/// A line of a file that a point or a reply rests on. No rule reads it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Citation {
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// What its writer found there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
}

impl Citation {
    /// It was found among the lines that the change removes, so it has no line in the code as it is now.
    pub fn is_of_removed_code(&self) -> bool {
        self.check == Some(Check::Found) && self.line.is_none()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    Found,
    NotFound,
    Unchecked,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Choice {
    Side,
    Delegate,
    Discuss,
}

impl Choice {
    pub fn word(self) -> &'static str {
        self.into()
    }
}

// The comments on the fields of these three types are also their descriptions in the schema of a move.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Summary {
    /// One sentence
    pub decision: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub because: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rejected: Vec<Rejected>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub milestones: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub success_criteria: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub risks: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub next_steps: Vec<String>,
    /// One for each agreed critical or major point
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub agreements: Vec<Agreement>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
    /// The whole text under discussion, rewritten as the seats agreed
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "string")]
    #[schemars(with = "Option<String>")]
    pub draft: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rejected {
    pub option: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Agreement {
    /// One id or several: "3.1, 4.2"
    pub point: String,
    pub what: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub how_much: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conditions: Option<String>,
    /// What will show that it works
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
}

/// Format 2 has no such field, so it must not take one that is null.
fn string<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<String>, D::Error> {
    String::deserialize(field).map(Some)
}

impl Agreement {
    /// `None` unless `point` holds only ids, with commas or spaces between.
    pub fn points(&self) -> Option<Vec<PointId>> {
        let ids = self
            .point
            .split([',', ' '])
            .filter(|id| !id.is_empty())
            .map(PointId::parse);
        ids.collect::<Option<Vec<_>>>()
            .filter(|ids| !ids.is_empty())
    }
}

impl Summary {
    /// The strings of one part. Agreements have fields of their own, so they give none.
    pub fn list(&self, part: Part) -> &[String] {
        match part {
            Part::Assumptions => &self.assumptions,
            Part::Milestones => &self.milestones,
            Part::SuccessCriteria => &self.success_criteria,
            Part::Risks => &self.risks,
            Part::NextSteps => &self.next_steps,
            Part::Agreements => &[],
            Part::Caveats => &self.caveats,
        }
    }

    pub fn has(&self, part: Part) -> bool {
        match part {
            Part::Agreements => !self.agreements.is_empty(),
            _ => !self.list(part).is_empty(),
        }
    }
}

impl Act {
    pub fn takes_an_id(&self) -> bool {
        matches!(self, Act::Point(_) | Act::Restate { .. })
    }

    pub fn cites(&self) -> &[Citation] {
        match self {
            Act::Point(Wording { cites, .. }) | Act::Reply(Reply { cites, .. }) => cites,
            _ => &[],
        }
    }

    pub fn cites_mut(&mut self) -> &mut [Citation] {
        match self {
            Act::Point(Wording { cites, .. }) | Act::Reply(Reply { cites, .. }) => cites,
            _ => &mut [],
        }
    }

    pub fn proof(&self) -> Option<&Proof> {
        match self {
            Act::Point(Wording { proof, .. }) | Act::Reply(Reply { proof, .. }) => proof.as_ref(),
            _ => None,
        }
    }

    pub fn proof_mut(&mut self) -> Option<&mut Proof> {
        match self {
            Act::Point(Wording { proof, .. }) | Act::Reply(Reply { proof, .. }) => proof.as_mut(),
            _ => None,
        }
    }

    /// Its proof, with the point that it is about. `own` is the id that the act takes, if it takes one.
    pub fn proof_for(&self, own: PointId) -> Option<(PointId, &Proof)> {
        match self {
            Act::Reply(reply) => Some((reply.point, reply.proof.as_ref()?)),
            _ => Some((own, self.proof()?)),
        }
    }

    /// The tool adds these to a move, so they are none of its author's words.
    pub fn is_a_run(&self) -> bool {
        matches!(self, Act::Run { .. })
    }

    /// Serde also takes an array for an object, and an object for a word. Another verifier would not.
    fn is_spelt_plainly(&self, line: &str) -> bool {
        if serde_json::to_string(self).is_ok_and(|own| own == line) {
            return true;
        }
        serde_json::from_str(line).is_ok_and(|given| has_types_of(&given, &serde_json::json!(self)))
    }

    fn renumber(&mut self, block: &impl Fn(u32) -> u32) {
        let moved = |id: PointId| PointId {
            block: block(id.block),
            ..id
        };
        match self {
            Act::Position { .. } | Act::Run { .. } => {}
            Act::Point(wording) => wording.amends = wording.amends.map(moved),
            Act::Reply(reply) => {
                (reply.point, reply.of) = (moved(reply.point), reply.of.map(moved))
            }
            Act::Restate { point }
            | Act::Lapse { point }
            | Act::Ruling { point, .. }
            | Act::Triage { point, .. } => *point = moved(*point),
            Act::Summary(summary) => {
                for agreement in &mut summary.agreements {
                    agreement.point =
                        PointId::list(agreement.points().into_iter().flatten().map(moved));
                }
            }
        }
    }
}

/// A block's acts, with the exact lines that were signed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Acts {
    list: Vec<Act>,
    lines: String,
}

impl Acts {
    pub fn of(list: Vec<Act>) -> Self {
        let line = |act: &Act| serde_json::to_string(act).expect("an act has a JSON form") + "\n";
        Self {
            lines: list.iter().map(line).collect(),
            list,
        }
    }

    /// Reads the lines after the marker, each of which ends in LF.
    pub fn parse(lines: &str) -> Result<Self, RuleError> {
        check_size(lines.len(), lines.lines().take(limits::ACTS + 1).count())?;
        Rule::Format.require(
            !lines.is_empty(),
            || "no act follows the marker of the acts",
        )?;
        Rule::Format.require(!lines.contains('\r'), || "the acts have a CR character")?;
        let read = |(line, number): (&str, usize)| {
            let unreadable = |why: &str| {
                Rule::Acts.broken(format!("act {number} cannot be read: {}", quoted(why)))
            };
            if !line.starts_with('{') {
                return Err(unreadable("it is not a JSON object"));
            }
            let act: Act =
                serde_json::from_str(line).map_err(|error| unreadable(&error.to_string()))?;
            if act.is_spelt_plainly(line) {
                Ok(act)
            } else {
                Err(unreadable("a field has the wrong JSON type"))
            }
        };
        let list = lines.lines().zip(1..).map(read).collect::<Result<_, _>>()?;
        Ok(Self {
            list,
            lines: lines.to_owned(),
        })
    }

    pub fn check_size(&self) -> Result<(), RuleError> {
        check_size(self.lines.len(), self.list.len())
    }

    pub fn lines(&self) -> &str {
        &self.lines
    }

    /// The lines with no result of any proof, which a move that is sent again need not repeat.
    pub fn lines_as_sent(&self) -> Cow<'_, str> {
        if !self
            .iter()
            .any(|act| act.is_a_run() || act.proof().is_some())
        {
            return Cow::Borrowed(&self.lines);
        }
        let mut sent = self.list.clone();
        sent.retain(|act| !act.is_a_run());
        for proof in sent.iter_mut().filter_map(Act::proof_mut) {
            proof.run = ProofRun::default();
        }
        Cow::Owned(Self::of(sent).lines)
    }

    pub fn position(&self) -> Option<&str> {
        self.list.iter().find_map(|act| {
            if let Act::Position { text } = act {
                Some(text.as_str())
            } else {
                None
            }
        })
    }

    pub fn summary(&self) -> Option<&Summary> {
        self.list.iter().find_map(|act| {
            if let Act::Summary(summary) = act {
                Some(summary.as_ref())
            } else {
                None
            }
        })
    }

    pub fn replies(&self) -> impl Iterator<Item = &Reply> {
        self.list.iter().filter_map(|act| {
            if let Act::Reply(reply) = act {
                Some(reply)
            } else {
                None
            }
        })
    }

    pub fn citations(&self) -> impl Iterator<Item = &Citation> {
        self.list.iter().flat_map(Act::cites)
    }

    /// The acts that take an id, each with the id that it has in block `n`.
    pub fn with_ids(&self, n: u32) -> impl Iterator<Item = (PointId, &Act)> {
        let ids = (1..).map(move |index| PointId { block: n, index });
        ids.zip(self.list.iter().filter(|act| act.takes_an_id()))
    }

    /// The same acts, after the blocks that they name got other numbers.
    pub fn renumbered(&self, block: impl Fn(u32) -> u32) -> Self {
        let mut list = self.list.clone();
        list.iter_mut().for_each(|act| act.renumber(&block));
        Self::of(list)
    }
}

impl std::ops::Deref for Acts {
    type Target = [Act];

    fn deref(&self) -> &[Act] {
        &self.list
    }
}

fn has_types_of(given: &Value, own: &Value) -> bool {
    match (given, own) {
        (Value::Object(given), Value::Object(own)) => own
            .iter()
            .all(|(name, own)| given.get(name).is_none_or(|given| has_types_of(given, own))),
        (Value::Array(given), Value::Array(own)) => given
            .iter()
            .zip(own)
            .all(|(given, own)| has_types_of(given, own)),
        _ => given == own,
    }
}

fn check_size(bytes: usize, acts: usize) -> Result<(), RuleError> {
    Rule::Limit.require(
        bytes <= limits::ACTS_BYTES,
        || "a block's acts are larger than the limit of 4 MiB",
    )?;
    Rule::Limit.require(acts <= limits::ACTS, || "a block holds at most 25,000 acts")
}
