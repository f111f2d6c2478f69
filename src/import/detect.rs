//! Tells which kind of file a text is, and reads it.

use super::{Foreign, names_its_own_seats, rounds, transcript, unknown_format};
use crate::error::{Code, Error, Result};
use crate::protocol::frozen::text;
use crate::protocol::{Format, body, imported, limits};

const MOST_TOLD: usize = 10;

pub fn read(text: &str) -> Result<Foreign> {
    read_with_seats(text, &[])
}

/// `seats`, if there are any, are the only speakers of a log.
pub fn read_with_seats(text: &str, seats: &[String]) -> Result<Foreign> {
    if let Some(at) = text.find('\0') {
        let line = body::line_at(text.as_bytes(), at);
        return Err(
            Error::refused(Code::Encoding, format!("line {line} has a NUL character"))
                .hint("save the file as UTF-8"),
        );
    }
    let mut foreign = match transcript::read(text)? {
        Some(_) if !seats.is_empty() => return Err(names_its_own_seats()),
        Some(foreign) => foreign,
        None => rounds::read(text, seats)?.ok_or_else(unknown_format)?,
    };
    // A log that was captured from a terminal may have its title in colour.
    let uncoloured = anstream::adapter::strip_str(&foreign.header.title).to_string();
    let title = text::printable_line(uncoloured.trim());
    foreign.header.title = title.chars().take(limits::TITLE_CHARS).collect();
    if foreign.header.title != title {
        foreign
            .warnings
            .push("the title was cut to 200 characters".to_owned());
    }
    if foreign.header.format != Format::V1
        && limits::SEATS.contains(&foreign.header.participants.len())
    {
        let void_acts = imported::replay(&foreign.header, &foreign.blocks, 0).void_acts;
        foreign.warnings.extend(
            void_acts
                .iter()
                .take(MOST_TOLD)
                .map(|fault| format!("{fault}; that act has no effect")),
        );
    }
    Ok(foreign)
}
