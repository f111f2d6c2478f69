//! What the status of a record means, in the words that teams use for it.

use serde::{Deserialize, Serialize};

/// adr-tools writes "Superceded".
const RETIRED: [&str; 12] = [
    "superseded",
    "superceded",
    "replaced",
    "deprecated",
    "obsolete",
    "obsoleted",
    "outdated",
    "retired",
    "revoked",
    "reverted",
    "archived",
    "expired",
];
const REJECTED: [&str; 7] = [
    "rejected",
    "declined",
    "withdrawn",
    "abandoned",
    "cancelled",
    "canceled",
    "not accepted",
];
const ACCEPTED: [&str; 7] = [
    "accepted",
    "approved",
    "adopted",
    "agreed",
    "decided",
    "active",
    "implemented",
];
const PENDING: [&str; 14] = [
    "proposed",
    "proposal",
    "draft",
    "pending",
    "open",
    "wip",
    "rfc",
    "deferred",
    "postponed",
    "on hold",
    "in review",
    "in progress",
    "under review",
    "under discussion",
];
const IN_PART: [&str; 3] = ["partly", "partially", "in part"];

/// Of several statuses in one record, the later of these holds: a record is proposed, then accepted, then retired.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Meaning {
    /// There is no status, or it has words of the team's own. The record counts.
    Unknown,
    Pending,
    Accepted,
    /// It never came into force.
    Rejected,
    /// It was in force once.
    Retired,
}

impl Meaning {
    /// Of one line of plain text.
    pub fn of(status: &str) -> Self {
        let lower = status.to_lowercase();
        let words = lower.split(|c: char| !c.is_alphabetic());
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let padded = format!(" {} ", words.join(" "));
        let find = |phrase: &str| padded.find(&format!(" {phrase} "));
        let starts_with = |phrases: &[&str]| phrases.iter().any(|phrase| find(phrase) == Some(0));
        // "ADR-3 is superseded by this one" is about another record.
        let is_replaced =
            find("superseded by").or(find("superceded by")).is_some() && find("by this").is_none();
        // What follows "by" is another record's title.
        let own_end = find("by").unwrap_or(padded.len());
        let is_partial = (IN_PART.iter().filter_map(|phrase| find(phrase))).any(|at| at < own_end);
        if (starts_with(&RETIRED) || is_replaced) && !is_partial {
            Self::Retired
        } else if starts_with(&REJECTED) {
            Self::Rejected
        } else if starts_with(&ACCEPTED) {
            Self::Accepted
        } else if starts_with(&PENDING) || starts_with(&["not", "never", "unapproved", "undecided"])
        {
            Self::Pending
        } else {
            Self::Unknown
        }
    }

    pub fn has_ended(self) -> bool {
        self >= Self::Rejected
    }
}
