//! A proof: a script that a point or a reply carries, and what machines got by running it.
//!
//! A result is its signer's claim. No rule reads one, so the validity of a history never depends on it.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use sha2::{Digest, Sha256};

use super::limits;

/// An uncaught error exits 1, so a broken script does not pass for a demonstration.
const EXIT_IF_TRUE: i32 = 10;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    /// For a shell, at the top of the pinned code.
    pub script: String,
    /// By its author's machine.
    pub run: ProofRun,
}

/// What one machine got, on the revision that stood when its block was signed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProofRun {
    pub result: ProofResult,
    /// On the base of the change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<ProofResult>,
    /// The end of what it printed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// The same for all runs by one store in one debate, since two seats may share a machine.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub machine: String,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ProofResult {
    /// It exited 10: the point is true.
    Shown,
    /// It exited 0: the code behaves rightly.
    NotShown,
    /// It exited otherwise, or passed a limit.
    Undecided,
    #[default]
    Unrun,
}

impl ProofResult {
    /// `None` is for a script that was ended.
    pub fn of_exit(code: Option<i32>) -> Self {
        match code {
            Some(EXIT_IF_TRUE) => ProofResult::Shown,
            Some(0) => ProofResult::NotShown,
            _ => ProofResult::Undecided,
        }
    }

    pub fn word(self) -> &'static str {
        self.into()
    }
}

impl Proof {
    pub fn unrun(script: String) -> Self {
        Self {
            script,
            run: ProofRun::default(),
        }
    }

    /// What a later run names it by.
    pub fn id(&self) -> String {
        hex::encode(Sha256::digest(&self.script))
    }

    pub fn is_within_limits(&self) -> bool {
        self.script.len() <= limits::SCRIPT_BYTES && self.run.is_within_limits()
    }
}

impl ProofRun {
    pub fn is_within_limits(&self) -> bool {
        self.output.len() <= limits::PROOF_OUTPUT_BYTES
    }
}

/// Refuses `null`, as a reader of format 2 refuses the field whatever it holds.
pub(super) fn not_null<'de, D: Deserializer<'de>>(given: D) -> Result<Option<Proof>, D::Error> {
    Proof::deserialize(given).map(Some)
}
