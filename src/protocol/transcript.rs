//! The strict reader of stored text, and the names of its pages.

use super::acts::{self, Acts};
use super::rule_error::{Rule, RuleError};
use super::{Block, Format, Header, Kind, body, limits};

/// The file name of a page, counted from 1.
pub fn page_name(page: usize) -> String {
    if page == 1 {
        "debate.md".to_owned()
    } else {
        format!("debate.{page}.md")
    }
}

pub fn as_text(bytes: &[u8]) -> Result<&str, RuleError> {
    str::from_utf8(bytes).map_err(|_| Rule::Format.broken("the text is not UTF-8"))
}

pub fn parse(text: &str) -> Result<(Header, Vec<Block>), RuleError> {
    let (header, mut rest) = Header::parse(text)?;
    let mut blocks = Vec::new();
    while !rest.is_empty() {
        // One more each for the brief and the closing.
        Rule::Limit.require(
            blocks.len() < limits::BLOCKS as usize + 2,
            || "more than 10,000 blocks",
        )?;
        blocks.push(take_block(&mut rest, header.format)?);
    }
    Ok((header, blocks))
}

/// Reads what one commit appended: exactly one block.
pub fn parse_block(mut text: &str, format: Format) -> Result<Block, RuleError> {
    let block = take_block(&mut text, format)?;
    Rule::AppendOnly.require(text.is_empty(), || "the commit appends more than one block")?;
    Ok(block)
}

/// The post whose [`Block::sealed_text`] is `text`, with no attributes.
pub fn parse_opening(text: &str, format: Format) -> Result<Block, RuleError> {
    match format {
        Format::V1 => Ok(Block::bare(Kind::Post, text)),
        Format::V2 | Format::V3 => {
            parse_block(&format!("\n<!--MSG-->\n{text}<!--/MSG-->\n"), format)
        }
    }
}

fn take_block(rest: &mut &str, format: Format) -> Result<Block, RuleError> {
    Rule::Format.require(
        take_line(rest)?.is_empty(),
        || "a block starts with an empty line",
    )?;
    let mut block = Block::from_marker(take_line(rest)?)?;
    Rule::Format.require(block.kind.is_in(format), || {
        format!("unknown block type \"{}\"", block.kind.word())
    })?;
    let most_bytes = block.kind.body_limit(format);
    let closing = format!("<!--/{}-->", block.kind.word());
    loop {
        let line = take_line(rest)?;
        if line == closing {
            break;
        }
        if line == acts::MARKER && format != Format::V1 {
            block.acts = take_acts(rest, &closing)?;
            break;
        }
        Rule::Format.require(
            !body::looks_like_marker(line),
            || "the body has a marker with no backslash before it",
        )?;
        block.body.push_str(body::unescape_line(line));
        block.body.push('\n');
        if block.body.len() > most_bytes + 1 {
            break;
        }
    }
    block.body.pop();
    body::check(&block.body, most_bytes)?;
    Ok(block)
}

fn take_acts(rest: &mut &str, closing: &str) -> Result<Acts, RuleError> {
    let start = *rest;
    loop {
        let lines = &start[..start.len() - rest.len()];
        if lines.len() > limits::ACTS_BYTES || take_line(rest)? == closing {
            return Acts::parse(lines);
        }
    }
}

fn take_line<'a>(rest: &mut &'a str) -> Result<&'a str, RuleError> {
    let (line, after) = rest
        .split_once('\n')
        .ok_or_else(|| Rule::Format.broken("the text ends before the block's closing marker"))?;
    *rest = after;
    Ok(line)
}
