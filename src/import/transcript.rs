//! Transcripts as `debate.sh` writes them, and as `export --format transcript` does.

use super::{Foreign, markers, seat_name};
use crate::error::{Error, Result};
use crate::protocol::rule_error::quoted;
use crate::protocol::{Attr, Format, Header, Kind, Mode, Rule, Slug, header, limits, names};

/// Fields that belong to the signed debate that a transcript came from, not to its import.
const NOT_CARRIED: [&str; 9] = [
    "version",
    "id",
    "key",
    "sealed",
    "user",
    "importer",
    "continues",
    "supersedes",
    "slug",
];

/// `None` if the text has no header.
pub fn read(text: &str) -> Result<Option<Foreign>> {
    let lines: Vec<&str> = text.lines().collect();
    let before_header = |line: &&&str| {
        line.trim() != header::OPENING && !line.starts_with("```") && !line.starts_with("## ")
    };
    let opening = lines.iter().take_while(before_header).count();
    if lines
        .get(opening)
        .is_none_or(|line| line.trim() != header::OPENING)
    {
        return Ok(None);
    }
    let end = (opening..lines.len()).find(|&at| lines[at].trim() == "-->");
    let end = end.ok_or_else(|| {
        Error::refused(
            Rule::Format,
            format!(
                "line {}: the header is never closed with `-->`",
                opening + 1
            ),
        )
    })?;
    let mut foreign = Foreign::default();
    let title = lines[..opening]
        .iter()
        .find_map(|line| {
            line.trim()
                .strip_prefix('#')?
                .strip_prefix(char::is_whitespace)
        })
        .unwrap_or_default();
    foreign.header.title = title
        .trim()
        .strip_prefix("Debate:")
        .unwrap_or(title)
        .to_owned();
    let written_in = read_fields(&lines[opening + 1..end], &mut foreign.header)?;

    let mut pairs = markers::pair_up(&lines, foreign.header.format);
    let (mut index, mut warned) = (end + 1, false);
    while let Some(line) = lines.get(index) {
        match pairs.remove(&index) {
            Some((block, Some(closing))) => {
                let block = markers::fill(block, &lines[index + 1..closing], written_in)?;
                foreign.push(block, index + 1);
                (index, warned) = (closing, false);
            }
            Some((block, None)) => {
                foreign.warnings.push(format!(
                    "line {}: this {} was never closed, and is left out",
                    index + 1,
                    block.kind.noun()
                ));
                warned = true;
            }
            None if warned || line.trim().is_empty() => {}
            None => {
                foreign.warnings.push(format!(
                    "line {}: text outside any block is left out",
                    index + 1
                ));
                warned = true;
            }
        }
        index += 1;
    }
    // The shell tool could hold several briefs; a debate has one.
    for extra in foreign
        .blocks
        .iter_mut()
        .filter(|block| block.kind == Kind::Brief)
        .skip(1)
    {
        extra.kind = Kind::Note;
        extra.set(Attr::Kind, "brief");
    }
    Ok(Some(foreign))
}

/// Returns the format if the transcript is a signed debate's, whose bodies are escaped.
fn read_fields(lines: &[&str], header: &mut Header) -> Result<Option<Format>> {
    let newer = |value| {
        Error::refused(
            Rule::Newer,
            format!(
                "written by a newer debate, please upgrade ({})",
                quoted(value)
            ),
        )
    };
    let mut written_in = None;
    for (name, value) in lines
        .iter()
        .filter_map(|line| line.split_once(':'))
        .map(|(name, value)| (name.trim(), value.trim()))
    {
        match name {
            "participants" => header.participants = value.split(',').map(seat_name).collect(),
            "initiator" => header.initiator = seat_name(value),
            "created" => header.created = value.to_owned(),
            "version" => written_in = Some(Format::parse(value).ok_or_else(|| newer(value))?),
            "slug" if names::is_slug(value) => header.slug = Slug::new(value),
            "mode" => header.mode = Mode::parse(value).ok_or_else(|| newer(value))?,
            "rounds" => header.rounds = names::decimal(value).unwrap_or(0),
            _ if NOT_CARRIED.contains(&name) || header.extra(name).is_some() => {}
            _ => header.extra.push((name.to_owned(), value.to_owned())),
        }
    }
    header.rounds = if header.mode.is_structured() {
        header.rounds.max(limits::LEAST_ROUNDS)
    } else {
        0
    };
    if !limits::SEATS.contains(&header.participants.len()) {
        return Err(Error::refused(
            Rule::Format,
            "the header's `participants` must name 2 to 16 seats, with commas between",
        ));
    }
    if header.seat(&header.initiator).is_none() {
        header.initiator = header.participants[0].clone();
    }
    header.format = written_in.unwrap_or_default();
    Ok(written_in)
}
