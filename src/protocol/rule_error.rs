//! A broken rule, named so that people and programs can tell which.

use serde::{Deserialize, Serialize};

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
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    Parents,
    Tree,
    AppendOnly,
    Signature,
    Incomplete,
    Format,
    Header,
    Newer,
    Limit,
    Outsider,
    WrongKey,
    Untrusted,
    OutOfTurn,
    QuestionOpen,
    Ended,
    Dropped,
    Brief,
    Summary,
    Acceptance,
    Decision,
    Question,
    Answer,
    Seal,
    Rounds,
    Invitation,
    Review,
    Rewound,
    Deleted,
    Conflict,
    Acts,
    Unseen,
    Revise,
    Triage,
}

impl Rule {
    pub fn word(self) -> &'static str {
        self.into()
    }

    pub fn broken(self, detail: impl Into<String>) -> RuleError {
        RuleError {
            rule: self,
            detail: detail.into(),
        }
    }

    /// Passes when `holds`; the detail is built only on failure.
    pub fn require<D: Into<String>>(
        self,
        holds: bool,
        detail: impl FnOnce() -> D,
    ) -> Result<(), RuleError> {
        if holds {
            Ok(())
        } else {
            Err(self.broken(detail()))
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{detail}")]
pub struct RuleError {
    pub rule: Rule,
    pub detail: String,
}

/// Other people's text inside a message: short, quoted, and with no control characters.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    let mut start: String = text.chars().take(SHOWN).collect();
    if start.len() < text.len() {
        start.push('…');
    }
    format!("{start:?}")
}
