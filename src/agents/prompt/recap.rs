//! The blocks that a prompt shows: what is new, and for a reader with no memory, what came before.

use super::fence::Fence;
use super::scene::{Scene, Shown};
use crate::protocol::frozen::markdown;
use crate::protocol::frozen::text::cut;
use crate::protocol::role::Opening;
use crate::protocol::{Attr, Entry, Kind, names, secrets};

const SHORTENED_COLUMNS: usize = 300;
/// A shortened block takes about this much, and as many of them as would fill the budget are kept.
const SHORTENED_BYTES: usize = 240;

pub struct Recap<'a> {
    left_out: usize,
    shortened: &'a [Shown],
    whole: &'a [Shown],
    new: &'a [Shown],
}

impl<'a> Recap<'a> {
    pub fn of(scene: &'a Scene, budget: usize) -> Self {
        let mut bytes = 0;
        let fits = |shown: &&Shown| {
            bytes += shown.text.len();
            bytes <= budget
        };
        let (old, whole) = scene
            .earlier
            .split_at(scene.earlier.len() - scene.earlier.iter().rev().take_while(fits).count());
        let left_out = old.len().saturating_sub(budget / SHORTENED_BYTES);
        Self {
            left_out,
            shortened: &old[left_out..],
            whole,
            new: &scene.new,
        }
    }

    /// The prompt shows block `n` whole, with the ids of its points.
    pub fn tells_points_of(&self, n: u32) -> bool {
        self.whole
            .iter()
            .chain(self.new)
            .any(|shown| shown.entry.n == n && shown.entry.block.typed_acts().is_some())
    }

    pub fn is_cut(&self) -> bool {
        self.left_out + self.shortened.len() > 0
    }

    /// For a reader with no memory, every block in order. Each has its own fence, so that the next prompt only adds to them.
    pub fn history(&self, scene: &Scene, fence: &Fence) -> Vec<String> {
        if scene.remembers {
            return Vec::new();
        }
        let start = |shown: &Shown| {
            (
                heading(scene, &shown.entry) + ", shortened",
                cut(
                    &markdown::plain(&secrets::redact(&shown.text)),
                    SHORTENED_COLUMNS,
                ),
            )
        };
        let mut parts = Vec::new();
        if self.left_out > 0 {
            parts.push(format!("The oldest {} are left out.", self.left_out));
        }
        if !self.shortened.is_empty() {
            parts.push(fence.around_each(self.shortened.iter().map(start)));
        }
        let mut blocks: Vec<&Shown> = self.whole.iter().chain(self.new).collect();
        blocks.sort_by_key(|shown| shown.entry.n);
        for shown in blocks {
            parts.push(fence.around_each([whole(scene, shown)].into_iter()));
        }
        if let Some(first) = parts.first_mut() {
            first.insert_str(0, "## The debate so far\n\n");
        }
        parts
    }

    /// What the seat has not answered yet, and the user's guidance.
    pub fn news(&self, scene: &Scene, fence: &Fence) -> Vec<String> {
        let mut parts = Vec::new();
        if scene.remembers && !self.new.is_empty() {
            let blocks = self.new.iter().map(|shown| whole(scene, shown));
            parts.extend(["## New".to_owned(), fence.around_each(blocks)]);
        }
        let by_others = self
            .new
            .iter()
            .filter(|shown| shown.entry.author() != scene.seat);
        let numbers: Vec<String> = by_others.map(|shown| shown.entry.n.to_string()).collect();
        if !scene.remembers && !numbers.is_empty() {
            let noun = if numbers.len() == 1 {
                "block"
            } else {
                "blocks"
            };
            parts.push(format!("New to you: {noun} {}.", numbers.join(", ")));
        }
        if !scene.guidance.is_empty() {
            let steer = |shown: &Shown| {
                (
                    format!("Block {}, steer by the user", shown.entry.n),
                    shown.text.clone(),
                )
            };
            parts.extend([
                text!("guidance"),
                fence.around_each(scene.guidance.iter().map(steer)),
            ]);
        }
        parts
    }
}

fn whole(scene: &Scene, shown: &Shown) -> (String, String) {
    (heading(scene, &shown.entry), shown.text.clone())
}

/// Only checked names and numbers stand in a heading: an attribute is someone's text too.
fn heading(scene: &Scene, entry: &Entry) -> String {
    let noun = match entry.kind() {
        Kind::Post if entry.role.objection => "objection",
        Kind::Review if entry.block.requests_changes() => "request for changes",
        kind => kind.noun(),
    };
    let facts = [
        (entry.role.round.filter(|_| !scene.header.is_revisable()))
            .map(|round| format!(", round {round}")),
        (scene.state.typed.as_ref())
            .filter(|typed| typed.tally.revised_at > entry.n)
            .map(|_| ", on an earlier revision".to_owned()),
        entry
            .block
            .number(Attr::Line)
            .map(|line| format!(", on line {line}")),
        (entry.role.opening == Some(Opening::NotAsSealed)).then(|| ", not as sealed".to_owned()),
        entry
            .block
            .attr(Attr::StandIn)
            .map(|_| ", by a stand-in".to_owned()),
        entry.imported.then(|| ", imported".to_owned()),
    ];
    let is_known = entry.author() == names::USER || scene.state.knows(entry.author());
    let author = if is_known {
        entry.author()
    } else {
        "an outsider"
    };
    format!(
        "Block {}, {noun} by {author}{}",
        entry.n,
        facts.into_iter().flatten().collect::<String>()
    )
}
