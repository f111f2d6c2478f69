//! The words for a point in any format: its id, how grave it is, what is said of it, and where it stands.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::names::decimal;

/// `3.2`: block 3's second point.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, schemars::JsonSchema)]
#[schemars(with = "String")]
pub struct PointId {
    pub block: u32,
    pub index: u32,
}

impl PointId {
    pub fn parse(text: &str) -> Option<Self> {
        let (block, index) = text.split_once('.')?;
        Some(Self {
            block: decimal(block)?,
            index: decimal(index)?,
        })
    }

    /// The id that `text` starts with, and what follows it.
    pub fn at_start(text: &str) -> Option<(Self, &str)> {
        let text = text.trim_start_matches(['#', '[', '(']);
        let end = text
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len());
        Some((
            Self::parse(text[..end].trim_end_matches('.'))?,
            &text[end..],
        ))
    }

    /// `3.2, 4.1`.
    pub fn list(ids: impl IntoIterator<Item = Self>) -> String {
        ids.into_iter()
            .map(|id| id.to_string())
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl fmt::Display for PointId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.block, self.index)
    }
}

/// A string in JSON, and two numbers in a cache, which holds thousands.
impl Serialize for PointId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            (self.block, self.index).serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for PointId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return Deserialize::deserialize(deserializer)
                .map(|(block, index)| Self { block, index });
        }
        let text = String::deserialize(deserializer)?;
        Self::parse(&text)
            .ok_or_else(|| serde::de::Error::custom("a point's id looks like \"3.2\""))
    }
}

/// The gravest comes first.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Critical,
    Major,
    Minor,
    Suggestion,
}

impl Severity {
    pub const ALL: [Severity; 4] = [
        Severity::Critical,
        Severity::Major,
        Severity::Minor,
        Severity::Suggestion,
    ];

    pub fn word(self) -> &'static str {
        self.into()
    }

    pub fn parse(word: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|severity| severity.word().eq_ignore_ascii_case(word.trim()))
    }

    pub fn is_argued(self) -> bool {
        self <= Severity::Major
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Agree,
    Dispute,
    Ask,
    Comment,
    Withdraw,
    Duplicate,
    Fixed,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        self.into()
    }

    /// Whether it gives way rather than holds on.
    pub fn closes(self) -> bool {
        matches!(
            self,
            Verdict::Agree | Verdict::Withdraw | Verdict::Duplicate | Verdict::Fixed
        )
    }

    /// A question or a comment moves no point.
    pub fn is_remark(self) -> bool {
        matches!(self, Verdict::Ask | Verdict::Comment)
    }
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
pub enum PointStatus {
    Open,
    Agreed,
    Withdrawn,
    Ruled,
    /// Minor, and not agreed. It blocks nothing.
    Noted,
    Merged,
    /// Every seat has said that a later revision no longer has it.
    Fixed,
    /// A person has said that it is wrong, or does not matter.
    Dismissed,
    /// A person has said that it will be dealt with elsewhere.
    Deferred,
}

impl PointStatus {
    /// In format 2, where a later ruling replaces an earlier one.
    pub fn can_be_ruled(self) -> bool {
        matches!(self, PointStatus::Open | PointStatus::Ruled)
    }

    pub fn word(self) -> &'static str {
        self.into()
    }

    /// A person has taken it out of the gate, and can restore it.
    pub fn is_set_aside(self) -> bool {
        matches!(self, PointStatus::Dismissed | PointStatus::Deferred)
    }

    /// It is fixed or set aside, so that nothing a seat says moves it.
    pub fn is_settled(self) -> bool {
        self == PointStatus::Fixed || self.is_set_aside()
    }

    /// Verdicts can still move it.
    pub fn is_live(self) -> bool {
        matches!(
            self,
            PointStatus::Open | PointStatus::Agreed | PointStatus::Noted
        )
    }
}
