//! Finds the blocks in text whose bodies may not be escaped, and whose writer may have been killed.

use std::collections::HashMap;

use crate::error::{Error, Result};
use crate::protocol::acts::{self, Acts};
use crate::protocol::frozen::markdown;
use crate::protocol::{Attr, Block, Format, Kind, body, names};

/// For each line that opens a block, the marker and the line that closes it, if one does.
pub fn pair_up(lines: &[&str], format: Format) -> HashMap<usize, (Block, Option<usize>)> {
    let mut pairs = HashMap::new();
    let mut unclosed: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, line) in lines
        .iter()
        .map(|line| line.trim_end())
        .enumerate()
        .filter(|(_, line)| body::looks_like_marker(line))
    {
        if let Some(word) = line
            .strip_prefix("<!--/")
            .and_then(|rest| rest.strip_suffix("-->"))
        {
            if let Some(opening) = unclosed.get_mut(word).and_then(Vec::pop) {
                pairs
                    .entry(opening)
                    .and_modify(|(_, closing): &mut (Block, _)| *closing = Some(index));
            }
        } else if let Ok(block) =
            Block::from_marker(&markdown::one_line(line).replace(" -->", "-->"))
            && block.kind.is_in(format)
        {
            let same_kind = unclosed.entry(block.kind.word()).or_default();
            // Inside a block of its own kind, a marker with no real time is an example in the text.
            let is_dated = block
                .attr(Attr::Ts)
                .is_some_and(|ts| ts.starts_with(|c: char| c.is_ascii_digit()));
            if same_kind.is_empty() || is_dated {
                same_kind.push(index);
                pairs.insert(index, (block, None));
            }
        }
    }
    pairs
}

/// The block with `lines` as its content, and its names made valid. `written_in` is `None` if bodies were not escaped.
pub fn fill(mut block: Block, mut lines: &[&str], written_in: Option<Format>) -> Result<Block> {
    if written_in >= Some(Format::V2)
        && let Some(marker) = lines
            .iter()
            .position(|line| line.trim_end() == acts::MARKER)
    {
        let filled = lines[marker + 1..]
            .iter()
            .map(|line| line.trim())
            .filter(|line| !line.is_empty());
        block.acts = Acts::parse(&filled.flat_map(|line| [line, "\n"]).collect::<String>())
            .map_err(|violation| {
                let place = format!(
                    "in the {} by {}",
                    block.kind.noun(),
                    super::seat_name(block.author().unwrap_or_default())
                );
                Error::refused(violation.rule, format!("{place}, {violation}"))
                    .hint("export the debate again")
            })?;
        lines = &lines[..marker];
    }
    let mut lines = lines.to_vec();
    if written_in.is_some() {
        for line in &mut lines {
            *line = body::unescape_line(line);
        }
    }
    block.body = lines.join("\n");
    if block.body.trim().is_empty() {
        block.body = "(empty)".to_owned();
    }
    for (name, value) in &mut block.attrs {
        let is_the_user = matches!(block.kind, Kind::Answer | Kind::Steer) && value == names::USER;
        if ["from", "by", "via"].contains(&name.as_str()) && !is_the_user {
            *value = super::seat_name(value);
        }
    }
    Ok(block)
}
