//! Who a prompt is for, beyond the seat: how it replies, and what it can read.

use std::path::PathBuf;

/// Earlier blocks are given whole, from the latest back, while they fit in the first of these.
/// A prompt that is too long for the model is tried again with the next.
pub const HISTORY_BYTES: [usize; 4] = [256 << 10, 24 << 10, 4 << 10, 0];
/// For an agent that keeps a conversation. It has no cache to lose by a shorter history, and needs the room later.
pub const COMPRESSED_HISTORY_BYTES: &[usize] = HISTORY_BYTES.split_at(1).1;

/// How the seat's reply will reach the debate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    Shell,
    Mcp,
    Headless {
        has_tools: bool,
        enforces_schema: bool,
    },
}

#[derive(Debug, Clone)]
pub struct Briefing {
    pub channel: Channel,
    pub history_bytes: usize,
    pub web: bool,
    /// It starts in the project's directory.
    pub in_project: bool,
    /// That is a copy of the code under review.
    pub in_copy: bool,
    pub stand_in: bool,
    /// Somebody will answer a question to the user.
    pub may_ask: bool,
    pub files: Files,
    pub few_turns_left: bool,
    pub is_parallel: bool,
    /// A reply of the seat's that was paid for and could no longer be signed.
    pub overtaken: Option<String>,
    /// The grave points of its replies that were not signed.
    pub stated: Vec<crate::prose::stated::StatedPoint>,
    pub again: Option<Again>,
    pub proving: Option<super::proofs::Proving>,
}

#[derive(Debug, Clone)]
pub enum Files {
    Paths(Vec<PathBuf>),
    /// For a model that has no tool to read them with.
    Texts(Vec<(PathBuf, String)>),
}

/// The seat is asked a second time.
#[derive(Debug, Clone)]
pub struct Again {
    pub why: String,
    /// Its first reply, for an agent that does not remember it.
    pub reply: Option<String>,
}

impl Briefing {
    pub fn over(channel: Channel) -> Self {
        Self {
            channel,
            history_bytes: COMPRESSED_HISTORY_BYTES[0],
            web: false,
            in_project: false,
            in_copy: false,
            stand_in: false,
            may_ask: true,
            files: Files::Paths(Vec::new()),
            few_turns_left: false,
            is_parallel: false,
            overtaken: None,
            stated: Vec::new(),
            again: None,
            proving: None,
        }
    }
}
