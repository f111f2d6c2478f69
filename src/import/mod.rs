//! Lenient readers of other tools' files, and of our own exports. Pure.
//!
//! [`read`] detects the kind of file, and gives a [`Foreign`]: a header and blocks that one seat can then vouch for.
//! `transcript` reads marker-based transcripts, and `rounds/` round-by-round logs.

mod detect;
pub mod front_matter;
mod markers;
mod rounds;
pub mod size;
mod transcript;

pub use self::detect::{read, read_with_seats};
use crate::error::{Error, Remedy};
use crate::protocol::{Block, Header, Rule, names};

/// What `export --format deliberation` derived from the blocks lies between these, and is not imported.
pub const RENDERED: [&str; 2] = ["<!--RENDERED-->", "<!--/RENDERED-->"];

/// Stands for the author of text that a log gives to nobody.
pub const NOBODY: &str = "unknown";

/// A history from outside, with no id, slug or keys yet.
#[derive(Debug, Clone, Default)]
pub struct Foreign {
    pub header: Header,
    pub blocks: Vec<Block>,
    /// The line of the file at which each block starts.
    pub lines: Vec<usize>,
    pub warnings: Vec<String>,
}

impl Foreign {
    fn push(&mut self, block: Block, line: usize) {
        self.blocks.push(block);
        self.lines.push(line);
    }
}

/// A name as another tool spelt it, made valid.
fn seat_name(spelt: &str) -> String {
    let lower = spelt.trim().to_lowercase();
    let words = lower
        .split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c))
        .filter(|word| !word.is_empty());
    let name: String = words
        .collect::<Vec<_>>()
        .join("-")
        .trim_start_matches(['.', '_', '-'])
        .chars()
        .take(32)
        .collect();
    if names::is_name(&name) && lower.is_ascii() {
        return name;
    }
    // Names in other scripts must still differ from one another.
    let digest = Block::bare(crate::protocol::Kind::Note, lower).digest();
    let start = if name.is_empty() { "seat" } else { &name };
    format!("{start:.27}-{digest:.4}")
}

fn names_its_own_seats() -> Error {
    Error::usage("it names its own seats, as transcripts and exports do")
        .hint(Remedy::ImportWithoutSeats)
}

fn unknown_format() -> Error {
    Error::refused(Rule::Format, "it is neither a transcript nor a round-by-round log").hint(
        "looked for a `<!--DEBATE` header as debate.sh writes it, and for headings like `## Round 1 — Name` outside code blocks",
    )
}
