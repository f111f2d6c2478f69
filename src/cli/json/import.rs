//! What an import would sign.

use schemars::JsonSchema;
use serde::Serialize;

use crate::import::{Foreign, NOBODY};
use crate::protocol::{Block, Kind, Mode, Slug, Status, imported};

#[derive(Serialize, JsonSchema)]
pub struct ImportPreview {
    pub slug: Slug,
    pub title: String,
    pub mode: Mode,
    pub status: Status,
    pub participants: Vec<String>,
    /// In the file's order, with the brief.
    pub blocks: Vec<PreviewedBlock>,
    /// The conclusion that stands at the end.
    pub conclusion: Option<PreviewedBlock>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct PreviewedBlock {
    /// Where it starts in the file.
    pub line: usize,
    /// As in `show`: `msg`, `answer`, `decision`, `note` and so on, or `brief`.
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(skip)]
    pub noun: &'static str,
    /// Null for text that the file gives to nobody, which is never a turn.
    pub from: Option<String>,
    pub body: String,
}

impl ImportPreview {
    pub fn of(foreign: Foreign) -> Self {
        let header = foreign.header;
        let state = imported::replay(&header, &foreign.blocks, 0).state;
        let previewed = |(block, line): (&Block, &usize)| {
            let is_someone = |name: &&str| *name != NOBODY || header.seat(name).is_some();
            PreviewedBlock {
                line: *line,
                kind: block.kind.word().to_lowercase(),
                noun: block.kind.noun(),
                from: block.author().filter(is_someone).map(str::to_owned),
                body: block.body.clone(),
            }
        };
        let placed = foreign.blocks.iter().zip(&foreign.lines);
        let mut numbered = placed
            .clone()
            .filter(|(block, _)| block.kind != Kind::Brief);
        let conclusion = state
            .standing_conclusion()
            .and_then(|conclusion| numbered.nth(conclusion.n as usize - 1));
        Self {
            blocks: placed.map(previewed).collect(),
            conclusion: conclusion.map(previewed),
            status: state.status(),
            warnings: foreign.warnings,
            slug: header.slug,
            title: header.title,
            mode: header.mode,
            participants: header.participants,
        }
    }
}
