//! Other tools' files, read leniently: transcripts of `debate.sh`, and round-by-round logs. Pure.

pub mod front_matter;
mod markers;
mod rounds;
pub mod size;
mod transcript;

use crate::error::{Code, Error, Result};
use crate::protocol::{Block, Format, Header, Rule, body, imported, limits, names, text};

/// What `export --format deliberation` derived from the blocks lies between these, and is not imported.
pub const RENDERED: [&str; 2] = ["<!--RENDERED-->", "<!--/RENDERED-->"];

const MOST_TOLD: usize = 10;

/// A history from outside, with no id, slug or keys yet.
#[derive(Debug, Clone, Default)]
pub struct Foreign {
    pub header: Header,
    pub blocks: Vec<Block>,
    pub warnings: Vec<String>,
}

pub fn read(text: &str) -> Result<Foreign> {
    if let Some(at) = text.find('\0') {
        let line = body::line_at(text.as_bytes(), at);
        return Err(
            Error::refused(Code::Encoding, format!("line {line} has a NUL character")).hint("save the file as UTF-8")
        );
    }
    let mut foreign = match transcript::read(text)? {
        Some(foreign) => foreign,
        None => rounds::read(text)?.ok_or_else(unknown_format)?,
    };
    // A log that was captured from a terminal may have its title in colour.
    let uncoloured = anstream::adapter::strip_str(&foreign.header.title).to_string();
    let title = text::printable_line(uncoloured.trim());
    foreign.header.title = title.chars().take(limits::TITLE_CHARS).collect();
    if foreign.header.title != title {
        foreign.warnings.push("the title was cut to 200 characters".to_owned());
    }
    if foreign.header.format != Format::V1 && limits::SEATS.contains(&foreign.header.participants.len()) {
        let void_acts = imported::replay(&foreign.header, &foreign.blocks, 0).void_acts;
        foreign
            .warnings
            .extend(void_acts.iter().take(MOST_TOLD).map(|fault| format!("{fault}; that act has no effect")));
    }
    Ok(foreign)
}

fn unknown_format() -> Error {
    Error::refused(Rule::Format, "it is neither a transcript nor a round-by-round log").hint(
        "looked for a `<!--DEBATE` header as debate.sh writes it, and for headings like `## Round 1 — Name` outside code blocks",
    )
}

/// A name as another tool spelt it, made valid.
fn seat_name(spelt: &str) -> String {
    let lower = spelt.trim().to_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c)).filter(|word| !word.is_empty());
    let name: String =
        words.collect::<Vec<_>>().join("-").trim_start_matches(['.', '_', '-']).chars().take(32).collect();
    if names::is_name(&name) && lower.is_ascii() {
        return name;
    }
    // Names in other scripts must still differ from one another.
    let digest = Block::bare(crate::protocol::Kind::Note, lower).digest();
    format!("{}-{}", if name.is_empty() { "seat" } else { &name[..name.len().min(27)] }, &digest[..4])
}
