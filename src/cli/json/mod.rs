//! What `--json` prints. Programs depend on these names, and `debate schema NAME` prints each type's schema.

mod bill;
mod debate;
mod failure;
mod import;
mod points;
mod store;
mod turn;

pub use self::points::PointList;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Serialize;

pub use self::debate::*;
pub use self::failure::*;
pub use self::import::*;
pub use self::store::*;
pub use self::turn::*;
use crate::app::admin::forget::Forgotten;
use crate::app::debate::search::Hit;
use crate::app::decisions::propose::Proposal;
use crate::app::people::inbox::Item;
pub use crate::render::sarif::Sarif;
use crate::render::terminal::decisions::ListedDecision;

/// Only what is listed below can be printed, so nothing lacks a schema.
pub trait Output: Serialize + JsonSchema {}

pub struct Listed {
    pub name: &'static str,
    /// The commands that print it.
    pub commands: &'static str,
    pub schema: fn() -> Schema,
}

fn schema_of<T: Output>() -> Schema {
    SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<T>()
}

macro_rules! outputs {
    ($($name:literal: $output:ty, $commands:literal;)*) => {
        $(impl Output for $output {})*
        pub const OUTPUTS: &[Listed] = &[$(Listed { name: $name, commands: $commands, schema: schema_of::<$output> }),*];
    };
}

outputs! {
    "error": Failed, "any command that fails";
    "debate": Debate, "show, log TOPIC, wait, export --format json";
    "attended": RunResult, "run, attend";
    "listen-event": ListenEvent, "listen";
    "started": Started, "init, import, fork";
    "import-dry-run": ImportPreview, "import --dry-run";
    "written": WrittenBlock, "speak, post and the other moves, answer, steer, resolve, a review";
    "written-prompt": WrittenAndPrompt, "speak --wait";
    "prompt": SeatPrompt, "prompt, wait --prompt";
    "turn": SeatTurn, "turn";
    "status": DebateStatus, "status";
    "path": TranscriptPath, "path";
    "points": PointList, "points";
    "doc": Doc, "doc";
    "review": Overview, "review TOPIC";
    "export": Exported, "export";
    "sarif": Sarif, "export --format sarif";
    "activity": Vec<RecentBlock>, "log";
    "list": Vec<DebateRow>, "list";
    "decisions": Vec<ListedDecision>, "decisions";
    "latest": DebateRow, "latest";
    "search": Vec<Hit>, "search";
    "inbox": Vec<Item>, "inbox";
    "inbox-item": Item, "inbox --watch";
    "propose": Proposal, "propose";
    "serve": Serving, "serve";
    "remote": RemoteSettings, "remote";
    "config": Vec<Setting>, "config";
    "config-key": Setting, "config KEY, config KEY VALUE";
    "setup": ProjectStore, "setup";
    "sync": Partly<Delivered>, "sync";
    "sync-topic": Synced, "sync TOPIC";
    "sync-withdraw": Withdrawn, "sync --withdraw";
    "archive": Partly<Archived>, "archive";
    "forget": Forgotten, "forget";
    "verify": Partly<Verified>, "verify";
    "verify-record": VerifiedRecord, "verify --record";
    "repair": RepairResult, "repair";
    "doctor": Checkup, "doctor";
    "key": OwnKey, "key show, key use, key rotate";
    "trust-add": TrustAdded, "trust add";
    "trust-remove": TrustRemoved, "trust remove";
    "trust-list": Vec<TrustedKey>, "trust list";
    "hooks-install": HookInstalled, "hooks install";
    "hooks-uninstall": HookRemoved, "hooks uninstall";
    "hooks-show": HookScript, "hooks show";
    "skill": SkillFiles, "skill install, skill uninstall";
    "text": Generated, "completions, man";
    "man-dir": ManPages, "man --dir";
    "help": Help, "--help, --version";
    "schemas": Vec<SchemaName>, "schema";
    "schema": Schema, "schema NAME";
}
