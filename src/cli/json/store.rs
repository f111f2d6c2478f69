//! The store as a whole, its remote, its keys, and the set-up around it.

use chrono::{DateTime, SecondsFormat};
use schemars::JsonSchema;
use serde::Serialize;

use super::debate::BoundKey;
use crate::agents::listen::ListenerEventKind;
use crate::app::admin::doctor::{Diagnosis, Health};
use crate::app::admin::verify::Audit;
use crate::app::code::citation_check::{Rechecked, Rechecks};
use crate::app::decisions::record_check::CheckedRecord;
use crate::app::rows;
use crate::cli::hints;
use crate::error::Hint;
use crate::identity::TrustList;
use crate::protocol::{CommitId, Mode, Outcome, Rule, Slug, Status};
use crate::store::Store;
use crate::store::index::Row;
use crate::store::repair::remote::Repaired;
use crate::store::settings::Settings;

#[derive(Serialize, JsonSchema)]
pub struct DebateRow {
    pub slug: Slug,
    pub title: String,
    pub path: String,
    pub status: Status,
    pub outcome: Option<Outcome>,
    pub mode: Mode,
    pub participants: Vec<String>,
    pub stand_ins: Vec<String>,
    pub turn: Option<String>,
    pub blocks: u32,
    pub commit: Option<CommitId>,
    /// The last activity, in RFC 3339.
    pub active: Option<String>,
    /// The slugs of the debates that replaced its decision.
    pub superseded_by: Vec<Slug>,
    /// Those that will once they have reached its standing.
    pub challenged_by: Vec<Slug>,
    /// It is kept off the remote.
    pub local: bool,
    /// When it was started, in RFC 3339.
    pub started: Option<String>,
    /// The person on whose machine it began, or else the seat that signed its first commit.
    pub started_by: String,
    #[serde(flatten)]
    pub used: super::bill::Used,
}

impl DebateRow {
    pub fn of(store: &Store, row: &Row) -> Self {
        let path = rows::path_of(store, row).display().to_string();
        let active = DateTime::from_timestamp_micros(row.active_us);
        let row = row.clone();
        Self {
            superseded_by: row
                .superseded_by
                .iter()
                .map(|new| new.slug.clone())
                .collect(),
            challenged_by: row
                .challenged_by
                .iter()
                .map(|new| new.slug.clone())
                .collect(),
            local: store.is_local(&row.slug),
            started: row
                .started()
                .map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true)),
            used: super::bill::Used::of(&row.spending),
            started_by: row.started_by.clone(),
            slug: row.slug,
            title: row.title,
            path,
            status: row.status,
            outcome: row.outcome,
            mode: row.mode,
            participants: row.seats,
            stand_ins: row.stand_ins,
            turn: row.turn,
            blocks: row.blocks,
            commit: row.commit,
            active: active.map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true)),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct RemoteSettings {
    /// With any password hidden.
    pub remote: Option<String>,
    pub prefix: String,
}

impl RemoteSettings {
    pub fn of(settings: Settings) -> Self {
        Self {
            remote: settings.shown_remote(),
            prefix: settings.prefix,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ProjectStore {
    pub store: String,
    #[serde(flatten)]
    pub settings: RemoteSettings,
    /// Only with `--team`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<TeamMember>,
}

#[derive(Serialize, JsonSchema)]
pub struct TeamMember {
    pub user: String,
    /// The team's trust list, from the project's root.
    pub trust: String,
    /// The names whose keys were added to it just now.
    pub added: Vec<String>,
    /// The files to commit, from the project's root.
    pub commit: Vec<String>,
    /// The default branch lists all of this machine's keys.
    pub accepted: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Delivered {
    pub delivered: Vec<Slug>,
}

#[derive(Serialize, JsonSchema)]
pub struct Synced {
    pub slug: Slug,
    pub status: Status,
    pub turn: Option<String>,
    pub blocks: u32,
}

#[derive(Serialize, JsonSchema)]
pub struct Withdrawn {
    /// How many blocks.
    pub withdrawn: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Archived {
    pub archived: Vec<Slug>,
    pub dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct RepairResult {
    /// Null if nothing needed repair.
    pub repaired: Option<Repaired>,
}

#[derive(Serialize, JsonSchema)]
pub struct Verified {
    pub valid: bool,
    pub debates: Vec<VerifiedDebate>,
}

#[derive(Serialize, JsonSchema)]
pub struct VerifiedDebate {
    pub slug: Slug,
    /// In a repository other than the store.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub valid: bool,
    /// The last valid one.
    pub commit: Option<CommitId>,
    pub blocks: Option<u32>,
    pub status: Option<Status>,
    pub keys: Option<Vec<BoundKey>>,
    pub problem: Option<BrokenRule>,
    /// Null unless they were looked up again.
    pub citations: Option<Vec<Rechecked>>,
    /// Null unless they were run again.
    pub proofs: Option<Vec<crate::app::proofs::repeat::Repeated>>,
}

#[derive(Serialize, JsonSchema)]
pub struct BrokenRule {
    pub commit: Option<CommitId>,
    pub rule: Rule,
    pub message: String,
}

impl VerifiedDebate {
    pub fn of(audit: &Audit, rechecks: &Rechecks, trust: &TrustList) -> Self {
        let head = audit.head.as_ref();
        Self {
            citations: rechecks.citations.clone(),
            proofs: rechecks.proofs.clone(),
            slug: audit.slug.clone(),
            reference: audit.reference.clone(),
            valid: audit.damage.is_none() && rechecks.false_kind().is_none(),
            commit: head.map(|head| head.commit.clone()),
            blocks: head.map(|head| head.state.blocks),
            status: head.map(|head| head.state.status()),
            keys: head.map(|head| BoundKey::all(&head.state, trust)),
            problem: audit.damage.clone().map(|damage| BrokenRule {
                commit: damage.commit,
                rule: damage.violation.rule,
                message: damage.violation.detail,
            }),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct VerifiedRecord {
    pub valid: bool,
    #[serde(rename = "record")]
    pub checked: CheckedRecord,
}

#[derive(Serialize, JsonSchema)]
pub struct Checkup {
    pub healthy: bool,
    pub checks: Vec<Examined>,
}

#[derive(Serialize, JsonSchema)]
pub struct Examined {
    pub check: String,
    pub health: Health,
    pub detail: String,
    pub fix: Option<String>,
}

impl Examined {
    pub fn of(found: Diagnosis) -> Self {
        let fix = Hint::all_worded(&found.fix, hints::word);
        Self {
            check: found.check,
            health: found.health,
            detail: found.detail,
            fix,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct OwnKey {
    pub name: String,
    pub key: String,
    pub fingerprint: String,
}

#[derive(Serialize, JsonSchema)]
pub struct TrustAdded {
    pub name: String,
    /// The fingerprints of the keys that were new.
    pub added: Vec<String>,
    /// This machine's own keys of that name, which were listed too.
    pub own: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct TrustRemoved {
    pub name: String,
    pub removed: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct TrustedKey {
    pub name: String,
    /// Null if the line gives no key that counts now.
    pub key: Option<String>,
    pub fingerprint: Option<String>,
    /// It is from the project's list.
    pub project: bool,
    /// The member whose machine has this key for a seat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seat_of: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct HookInstalled {
    pub hook: &'static str,
    pub path: String,
    /// Where the hook that was there is kept.
    pub earlier: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct HookRemoved {
    pub removed: bool,
    pub path: String,
}

#[derive(Serialize, JsonSchema)]
pub struct HookScript {
    pub script: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SkillFiles {
    Installed(Vec<String>),
    Removed(Vec<String>),
}

#[derive(Serialize, JsonSchema)]
pub struct Serving {
    pub url: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Generated {
    pub text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct ManPages {
    pub dir: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Help {
    pub help: String,
}

#[derive(Serialize, JsonSchema)]
pub struct SchemaName {
    pub name: &'static str,
    /// The commands that print it, or take it.
    pub commands: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct Setting {
    pub key: String,
    /// Null once it is unset.
    pub value: Option<String>,
    pub file: String,
}

#[derive(Serialize, JsonSchema)]
pub struct ListenEvent {
    pub event: ListenerEventKind,
    pub slug: Slug,
    pub text: String,
    pub hint: Option<String>,
}
