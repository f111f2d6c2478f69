//! Refuses a file that no debate could hold, in one pass and before parsing, which costs many times its size.

use super::{RENDERED, rounds, unknown_format};
use crate::error::{Error, Remedy, Result};
use crate::protocol::{Format, Kind, Rule, acts, body, limits};

/// A log's turn comes with text that is no part of its body, such as front matter and rules.
const LOOSE_BYTES: usize = limits::BODY_BYTES + limits::HEADER_BYTES;

/// Replies and conclusions. Some only look like one, so there is room to spare.
const MOST_OTHER_STARTS: u32 = 5 * limits::BLOCKS;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Loose,
    Block,
    Acts,
    Rendered,
}

/// What this lets through is still judged by the rules.
pub fn check(text: &str) -> Result<()> {
    let (mut markers, mut headings, mut others) = (0, 0, 0);
    let (mut place, mut first_line, mut bytes) = (Place::Loose, 1, 0);
    let mut most_bytes = limits::BODY_BYTES;
    for (number, line) in (1..).zip(text.split('\n')) {
        let marker = body::looks_like_marker(line).then(|| line.trim_end());
        let is_round = place == Place::Loose && rounds::is_round(line);
        if marker.is_some()
            || is_round
            || place == Place::Loose && rounds::may_start_other_block(line)
        {
            markers += u32::from(marker.is_some_and(opens_counted_block));
            headings += u32::from(is_round);
            others += u32::from(marker.is_none() && !is_round);
            place = marker.map_or(place, |marker| place_after(marker, place));
            (first_line, bytes) = (number, 0);
            most_bytes = marker
                .and_then(kind_of)
                .map_or(limits::BODY_BYTES, |kind| kind.body_limit(Format::V3));
        } else {
            bytes += body::unescape_line(line).len() + 1;
        }
        if markers.max(headings) > limits::BLOCKS || others > MOST_OTHER_STARTS {
            return Err(Error::refused(
                Rule::Limit,
                format!("line {number}: a debate holds at most 10,000 blocks"),
            )
            .hint(Remedy::ImportInParts));
        }
        let is_too_long = match place {
            Place::Block => bytes > most_bytes + 1,
            Place::Acts => bytes > limits::ACTS_BYTES,
            Place::Loose => bytes > LOOSE_BYTES,
            Place::Rendered => false,
        };
        if is_too_long {
            return Err(too_long(text, first_line));
        }
    }
    Ok(())
}

fn place_after(marker: &str, place: Place) -> Place {
    match marker {
        _ if marker == RENDERED[1] => Place::Loose,
        _ if marker == RENDERED[0] || place == Place::Rendered => Place::Rendered,
        _ if marker.starts_with("<!--/") => Place::Loose,
        _ if marker == acts::MARKER && place == Place::Block => Place::Acts,
        _ if kind_of(marker).is_some() => Place::Block,
        _ => place,
    }
}

fn kind_of(marker: &str) -> Option<Kind> {
    Kind::from_word(marker.strip_prefix("<!--")?.split([' ', '-']).next()?)
}

fn opens_counted_block(marker: &str) -> bool {
    kind_of(marker).is_some_and(|kind| !matches!(kind, Kind::Brief | Kind::Closing))
}

fn too_long(text: &str, line: usize) -> Error {
    if !text
        .split('\n')
        .any(|line| body::looks_like_marker(line) || rounds::is_round(line))
    {
        return unknown_format();
    }
    Error::refused(
        Rule::Limit,
        format!("line {line}: the text that starts here is larger than a body's limit of 1 MiB"),
    )
    .hint("shorten it in a copy of the file, and import that")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Block;

    fn refusal(text: &str) -> Option<String> {
        check(text).err().map(|error| error.message)
    }

    #[test]
    fn the_largest_debate_passes_and_one_more_block_or_byte_does_not() {
        let block =
            |kind, body: &str| Block::new(kind, "a", "2026-01-01T00:00:00Z", body).to_text();
        let turn = format!(
            "## Round 1 — a\n{}",
            block(Kind::Post, "## Round 1 — quoted\n<!--MSG from=b-->")
        );
        let most = [
            block(Kind::Brief, "x"),
            turn.repeat(10_000),
            block(Kind::Closing, "x"),
        ]
        .concat();
        assert_eq!(refusal(&most), None);
        assert!(
            refusal(&(most + &block(Kind::Note, "x")))
                .unwrap()
                .contains("10,000 blocks")
        );
        assert_eq!(
            refusal(&"## Round 1 — a\nx\n".repeat(10_001))
                .unwrap()
                .split(':')
                .next(),
            Some("line 20001")
        );

        let escaped = "<!--ABC\n".repeat(limits::BODY_BYTES / 8);
        assert_eq!(refusal(&block(Kind::Post, &escaped)), None);
        assert!(
            refusal(&block(Kind::Post, &(escaped + "x")))
                .unwrap()
                .starts_with("line 2: ")
        );
    }

    #[test]
    fn only_what_would_be_one_body_is_added_up() {
        let full = "x".repeat(limits::BODY_BYTES);
        let starts = [
            "# Title",
            "## Round 1 — a",
            "[Recovery: resumed]",
            "## **Final Plan:**",
        ];
        assert_eq!(
            refusal(
                &starts
                    .map(|start| format!("{start}\n\n{full}\n\n---\n\n"))
                    .concat()
            ),
            None
        );
        assert_eq!(
            refusal(&[RENDERED[0], &full, "<!--/MSG-->", &full, &full, RENDERED[1]].join("\n")),
            None
        );
        assert!(
            refusal(&["", "## Round 1 — a", &full, "### Position", &full].join("\n"))
                .unwrap()
                .starts_with("line 2: ")
        );
        assert_eq!(
            check(&full.repeat(2)).unwrap_err().code,
            crate::protocol::Rule::Format.into()
        );
    }
}
