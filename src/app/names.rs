//! From what a user typed to a name or a slug.

use std::path::Path;

use crate::error::{Code, Error, Result};
use crate::protocol::rule_error::quoted;
use crate::protocol::{SeatName, Slug, names};
use crate::system::{platform, windows};

/// The title in a topic that is a title, a slug, `slug.md`, or a transcript's path.
pub fn title_of(topic: &str) -> &str {
    let topic = topic.trim();
    let path = Path::new(topic);
    let stem = path
        .file_name()
        .and_then(|name| name.to_str()?.strip_suffix(".md"));
    let is_path = path.is_absolute()
        || topic.starts_with("~/")
        || path.components().count() > 1 && path.is_file();
    stem.filter(|stem| is_path || names::is_slug(stem) && stem.len() + 3 == topic.len())
        .unwrap_or(topic)
}

pub fn slug_of(topic: &str) -> Result<Slug> {
    let slug = names::slugify(title_of(topic)).ok_or_else(|| {
        Error::refused(
            Code::Topic,
            format!("the topic {} has no letter or digit", quoted(topic)),
        )
        .hint("give a short title, such as \"Queue or cron\"")
    })?;
    if platform::RESERVES_NAMES && windows::reserves(&slug) {
        let why =
            format!("Windows keeps the name {slug} for a device, so no debate here can have it");
        return Err(Error::refused(Code::Topic, why).hint(format!(
            "choose a longer topic; on another system, `debate fork {slug} NEW-TOPIC NAME` gives it one"
        )));
    }
    Ok(slug)
}

/// A name as typed, in lower case and checked.
pub fn name_of(typed: &str) -> Result<SeatName> {
    let name = typed.trim().to_lowercase();
    if names::is_name(&name) {
        return Ok(SeatName::new(name));
    }
    let why = if name == names::USER {
        "is reserved for the human who answers questions"
    } else {
        "is not a valid name"
    };
    Err(
        Error::refused(Code::Name, format!("{} {why}", quoted(typed))).hint(
            "a name is 1 to 32 of a-z, 0-9, `.`, `_` and `-`, and starts with a letter or digit",
        ),
    )
}

pub fn optional_name(typed: Option<&str>) -> Result<Option<SeatName>> {
    typed.map(name_of).transpose()
}
