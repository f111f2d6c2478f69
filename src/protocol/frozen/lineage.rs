//! The earlier debates that a header names, and how much of the brief is the asker's own. No rule reads either.
//!
//! Decision records are made from these, so what a given header says must not change.

use serde::{Deserialize, Serialize};

use crate::protocol::{Header, Slug, names};

pub const SUPERSEDES: &str = "supersedes";
pub const RECALLS: &str = "recalls";
/// How many of the brief's first lines were typed. The tool added the rest.
pub const BRIEF_LINES: &str = "brief_lines";
/// How the words on a project started, before a header had that field.
const UNCOUNTED_CONTEXT: &str = "## Project context\n\n### ";

/// A topic can be used again, so the id says which debate is meant.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Earlier {
    pub slug: Slug,
    pub id: String,
}

impl Earlier {
    pub fn of(header: &Header) -> Self {
        Self {
            slug: header.slug.clone(),
            id: header.id.clone(),
        }
    }
}

pub fn field(name: &str, debates: &[Earlier]) -> Option<(String, String)> {
    let named = debates.iter().map(|old| format!("{} {}", old.slug, old.id));
    let value = named.collect::<Vec<_>>().join(", ");
    (!value.is_empty()).then(|| (name.to_owned(), value))
}

/// The debates that this one replaces once it concludes.
pub fn superseded(header: &Header) -> Vec<Earlier> {
    named_in(header, SUPERSEDES)
}

/// The debates whose decisions stand in this one's brief.
pub fn quoted(header: &Header) -> Vec<Earlier> {
    [superseded(header), named_in(header, RECALLS)].concat()
}

fn named_in(header: &Header, field: &str) -> Vec<Earlier> {
    let read = |named: &str| {
        let (slug, id) = named.split_once(' ')?;
        (names::is_slug(slug) && names::is_hex(id, 32) && id != header.id).then(|| Earlier {
            slug: Slug::new(slug),
            id: id.to_owned(),
        })
    };
    let value = header.extra(field).unwrap_or_default();
    value.split(", ").filter_map(read).collect()
}

/// The brief without what the tool added to it.
pub fn own_words<'a>(header: &Header, brief: &'a str) -> &'a str {
    let end = match header.extra(BRIEF_LINES).and_then(names::decimal) {
        Some(lines) => {
            let typed = brief.split_inclusive('\n').take(lines as usize);
            typed.map(str::len).sum()
        }
        None if brief.starts_with(UNCOUNTED_CONTEXT) => 0,
        None => (brief.find(&format!("\n\n{UNCOUNTED_CONTEXT}"))).unwrap_or(brief.len()),
    };
    brief[..end].trim_end()
}
