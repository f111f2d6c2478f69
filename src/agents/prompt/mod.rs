//! What a seat should do now. `prompt`, `run`, `attend`, the skill and the MCP server all get it from here.
//!
//! A [`Scene`] gathers the facts for one seat, and a [`Briefing`] says how that seat replies and what it can read.
//! [`build`] puts the parts in order: first what never changes (`standing`), then the blocks (`recap`), which only grow,
//! and last what is true of this turn alone. A model's server can then take most of a prompt from its cache.
//! To change a sentence, edit its file in `texts/`; `task` chooses which apply. Other people's text always goes through a `Fence`.

/// One of the files in `texts/`, with its `{names}` filled in.
macro_rules! text {
    ($file:literal $(, $name:ident = $value:expr)*) => {
        include_str!(concat!("texts/", $file, ".md")).trim_end().to_owned()$(.replace(concat!("{", stringify!($name), "}"), &$value.to_string()))*
    };
}

pub mod boilerplate;
mod briefing;
mod fence;
pub mod legal_moves;
mod lists;
pub mod project_context;
pub mod proofs;
mod recap;
mod review;
mod scene;
mod sending;
mod standing;
mod task;

pub use briefing::{Again, Briefing, COMPRESSED_HISTORY_BYTES, Channel, Files, HISTORY_BYTES};
pub use fence::Fence;
pub use scene::{Recall, Scene};

use crate::protocol::secrets::REDACTED;

pub struct Prompt {
    pub text: String,
    /// Where each part ends that the seat's next prompt will begin with too, in order.
    pub stable_ends: Vec<usize>,
    /// Pieces that show a reply to be an echo of it.
    pub tells: Vec<String>,
}

pub fn build(scene: &Scene, briefing: &Briefing, fence: &Fence) -> Prompt {
    let recap = recap::Recap::of(scene, briefing.history_bytes);
    let mut text = standing::parts(scene, briefing, fence).join("\n\n");
    let mut stable_ends = vec![text.len()];
    for part in recap.history(scene, fence) {
        text.extend(["\n\n", &part]);
        stable_ends.push(text.len());
    }
    let mut parts = recap.news(scene, fence);
    if let Some(changes) = &scene.changes {
        parts.extend([text!("changes"), fence.around(changes)]);
    }
    if let Some(changes) = &scene.draft_changes {
        let changes = if changes.is_empty() {
            "Nothing is changed."
        } else {
            changes
        };
        parts.extend([text!("draft-changes"), fence.around(changes)]);
    }
    parts.extend(lists::parts(scene, &recap, fence));
    parts.extend(proofs::results(briefing.proving.as_ref(), fence));
    let task = task::parts(scene, briefing, fence);
    if text.contains(REDACTED)
        || parts
            .iter()
            .chain(&task)
            .any(|part| part.contains(REDACTED))
    {
        parts.push(text!("redacted"));
    }
    for part in [parts, task, sending::parts(scene, briefing)].concat() {
        text.extend(["\n\n", &part]);
    }
    let greeting = format!(
        "You are {}, one of the seats in the debate {}",
        scene.seat, scene.header.slug
    );
    Prompt {
        text: text + "\n",
        stable_ends,
        tells: vec![format!("[{}]", fence.mark), greeting],
    }
}

/// Other people's text on its own, fenced and declared to be data.
pub fn as_data(text: &str) -> String {
    let fence = Fence::fresh();
    format!(
        "{}\n\n{}",
        text!("data", mark = fence.mark),
        fence.around(text)
    )
}
