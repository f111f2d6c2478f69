//! The type of a move. The comments on its fields are their descriptions in the schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::protocol::acts::{Act, Citation, Summary};
use crate::protocol::frozen::wording;
use crate::protocol::point::{Severity, Verdict};
use crate::protocol::{Block, Kind, Mode};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TypedMove {
    /// While a summary is under review: accept or object. ask goes to the user
    #[serde(rename = "move")]
    #[schemars(required)]
    pub verb: Option<Verb>,
    /// With post: your view, in one sentence
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<String>,
    /// Markdown, for what is not about one point. With accept, a reservation that the document shows
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// With post or object: new points, and amendments of your own
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub points: Vec<PointEntry>,
    /// Your verdicts on earlier points
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<ReplyEntry>,
    /// With summarize or decide
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Summary>,
    /// The last block that you were shown
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen: Option<u32>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PointEntry {
    /// Critical and major points stay open until they are settled
    #[schemars(required)]
    pub severity: Option<Severity>,
    #[schemars(required)]
    pub title: Option<String>,
    pub why: Option<String>,
    pub fix: Option<String>,
    /// The id of your own point that this rewords or re-rates
    pub amends: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cites: Vec<CiteEntry>,
    /// A shell script, run at the top of the code, that exits 10 if the point is true and 0 if not
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReplyEntry {
    /// An id, such as "3.1"
    #[schemars(required)]
    pub point: Option<String>,
    /// withdraw and duplicate are for your own points. fixed is for a revised change
    #[schemars(required)]
    pub verdict: Option<Verdict>,
    /// The reason. With agree, a condition that stays with the point
    pub note: Option<String>,
    /// With duplicate: the id of the point that it repeats
    pub of: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cites: Vec<CiteEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CiteEntry {
    /// From the top of the project
    #[schemars(required)]
    pub path: Option<String>,
    pub line: Option<u32>,
    /// The exact code on that line, which is looked up
    #[schemars(required)]
    pub quote: Option<String>,
}

impl CiteEntry {
    fn of(cite: Citation) -> Self {
        Self {
            path: Some(cite.path),
            line: cite.line,
            quote: cite.quote,
        }
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verb {
    Post,
    Summarize,
    Accept,
    Object,
    Ask,
    Decide,
}

impl Verb {
    pub const ALL: [Verb; 6] = [
        Verb::Post,
        Verb::Summarize,
        Verb::Accept,
        Verb::Object,
        Verb::Ask,
        Verb::Decide,
    ];

    pub fn word(self) -> &'static str {
        self.into()
    }

    pub fn parse(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|verb| verb.word() == word)
    }

    pub fn kind(self) -> Kind {
        match self {
            Verb::Post | Verb::Object => Kind::Post,
            Verb::Summarize => Kind::Summary,
            Verb::Accept => Kind::Acceptance,
            Verb::Ask => Kind::Question,
            Verb::Decide => Kind::Decision,
        }
    }

    /// The fields that it can carry besides `text`.
    pub fn fields(self, mode: Mode) -> &'static [&'static str] {
        match self {
            _ if !mode.is_structured() => &[],
            Verb::Post => &["position", "points", "replies"],
            Verb::Summarize => &["replies", "summary"],
            Verb::Accept => &["replies"],
            Verb::Object => &["points", "replies"],
            Verb::Ask => &[],
            Verb::Decide => &["summary"],
        }
    }
}

impl TypedMove {
    /// The fields besides `text` that it gives.
    pub fn given(&self) -> impl Iterator<Item = &'static str> + use<> {
        let fields = [
            ("position", self.position.is_some()),
            ("points", !self.points.is_empty()),
            ("replies", !self.replies.is_empty()),
            ("summary", self.summary.is_some()),
        ];
        fields
            .into_iter()
            .filter_map(|(field, is_given)| is_given.then_some(field))
    }

    /// The move that would make `block` again, to be kept as a draft.
    pub fn of_block(block: &Block, is_objection: bool) -> Self {
        let verb = Verb::ALL.into_iter().find(|verb| verb.kind() == block.kind);
        let mut spoken = Self {
            verb: if is_objection {
                Some(Verb::Object)
            } else {
                verb
            },
            text: wording::own_text(block).map(str::to_owned),
            position: block.acts.position().map(str::to_owned),
            summary: block.acts.summary().cloned(),
            ..Self::default()
        };
        for act in block.acts.iter().cloned() {
            match act {
                Act::Point(point) => spoken.points.push(PointEntry {
                    amends: point.amends.map(|id| id.to_string()),
                    severity: point.severity,
                    title: point.title,
                    why: point.why,
                    fix: point.fix,
                    cites: point.cites.into_iter().map(CiteEntry::of).collect(),
                    proof: point.proof.map(|proof| proof.script),
                }),
                Act::Reply(reply) => spoken.replies.push(ReplyEntry {
                    point: Some(reply.point.to_string()),
                    verdict: Some(reply.verdict),
                    note: reply.note,
                    of: reply.of.map(|id| id.to_string()),
                    cites: reply.cites.into_iter().map(CiteEntry::of).collect(),
                    proof: reply.proof.map(|proof| proof.script),
                }),
                _ => {}
            }
        }
        spoken
    }
}
