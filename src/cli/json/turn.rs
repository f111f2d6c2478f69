//! Taking part: what was written, and what to do next.

use schemars::JsonSchema;
use serde::Serialize;

use crate::app::Snapshot;
use crate::app::signing::sign::Written;
use crate::protocol::point::PointId;
use crate::protocol::{CommitId, Slug, Standing, Status};

#[derive(Serialize, JsonSchema)]
pub struct Started {
    pub path: String,
    pub slug: Slug,
    /// False if the debate was there, and was joined.
    pub created: bool,
    pub status: Status,
    pub turn: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct WrittenBlock {
    pub slug: Slug,
    pub n: u32,
    #[serde(rename = "type")]
    pub kind: String,
    /// The question that it asks or answers.
    pub id: Option<String>,
    pub commit: Option<CommitId>,
    /// It was there already, and nothing was written.
    pub retry: bool,
    /// The ids that it raised.
    pub points: Vec<PointId>,
}

impl WrittenBlock {
    pub fn of(written: &Written) -> Self {
        Self {
            slug: written.slug.clone(),
            n: written.n,
            kind: written.block.kind.word().to_lowercase(),
            id: written.question_id().map(str::to_owned),
            commit: written.commit.clone(),
            retry: written.retry,
            points: written
                .block
                .acts
                .with_ids(written.n)
                .map(|(id, _)| id)
                .collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct SeatPrompt {
    pub standing: Standing,
    /// Null at a timeout.
    pub seen: Option<u32>,
    /// Null at a timeout.
    pub prompt: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct WrittenAndPrompt {
    #[serde(flatten)]
    pub written: WrittenBlock,
    #[serde(flatten)]
    pub next: SeatPrompt,
}

#[derive(Serialize, JsonSchema)]
pub struct SeatTurn {
    pub standing: Standing,
    pub status: Status,
    pub turn: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct DebateStatus {
    pub status: Status,
    pub turn: Option<String>,
    pub last_msg_from: Option<String>,
    pub open_ask: Option<String>,
    pub file: String,
    pub undelivered: bool,
}

impl DebateStatus {
    pub fn of(debate: &Snapshot, file: String) -> Self {
        let state = debate.state();
        Self {
            status: state.status(),
            turn: state.turn().map(str::to_owned),
            last_msg_from: state.last_poster.clone(),
            open_ask: state.question.as_ref().map(|question| question.id.clone()),
            file,
            undelivered: debate.is_undelivered(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct TranscriptPath {
    pub path: String,
}
