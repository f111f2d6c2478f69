//! An agent's reply: the move that its first line names, and the body.

use crate::protocol::format::v1::template::sections::unfenced;
use crate::protocol::violation::quoted;
use crate::protocol::{Kind, secrets};
use crate::service::speak::{BARE_ACCEPTANCE, Move};

pub const VERBS: [(&str, Kind); 5] = [
    ("post", Kind::Post),
    ("ask", Kind::Question),
    ("summarize", Kind::Summary),
    ("accept", Kind::Acceptance),
    ("decide", Kind::Decision),
];

pub fn verb(kind: Kind) -> &'static str {
    VERBS.iter().find(|(_, known)| *known == kind).map_or("post", |(verb, _)| verb)
}

/// The words after `MOVE:` in the first line, and the rest of the reply.
pub fn move_line(reply: &str) -> Option<(String, &str)> {
    let reply = unfenced(reply).trim_start_matches(['\u{feff}', '\n', ' ']);
    let (first, body) = reply.split_once('\n').unwrap_or((reply, ""));
    let plain = first.replace(['*', '`', '_'], "").to_lowercase();
    Some((plain.trim().strip_prefix("move:")?.trim().trim_end_matches('.').to_owned(), body))
}

/// With no move named it is a post, never an acceptance. The error says what is wrong.
pub fn read(reply: &str, seat: &str) -> Result<Move, String> {
    let reply = secrets::redact(reply).replace("\r\n", "\n").replace('\r', "\n").replace('\0', "");
    let (words, body) = move_line(&reply).unwrap_or(("post".to_owned(), &reply));
    let (verb, concede) =
        words.strip_suffix("concede").map_or((words.as_str(), false), |verb| (verb.trim_end_matches([' ', ',']), true));
    let kind = VERBS.iter().find(|(known, _)| *known == verb).map(|(_, kind)| *kind);
    let kind = kind.filter(|kind| !concede || matches!(kind, Kind::Summary | Kind::Acceptance)).ok_or_else(|| {
        format!(
            "{} is not a move: the first line is MOVE: and then only post, ask, summarize, accept or decide",
            quoted(&words)
        )
    })?;
    let body = match body.trim_start_matches('\n').trim_end() {
        "" if kind == Kind::Acceptance => BARE_ACCEPTANCE,
        "" => return Err("there is no text after the MOVE line".to_owned()),
        body => body,
    };
    Ok(Move { concede, force: true, ..Move::new(kind, seat, body) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_explicit_first_line_names_a_move() {
        for (reply, kind, concede, body) in [
            ("MOVE: accept", Kind::Acceptance, false, BARE_ACCEPTANCE),
            ("\n**Move: Summarize concede**\r\n\r\nText\r\n", Kind::Summary, true, "Text"),
            ("```\nMOVE: ask\nWhy?\n```", Kind::Question, false, "Why?"),
            ("I accept.", Kind::Post, false, "I accept."),
            ("No.\nMOVE: accept", Kind::Post, false, "No.\nMOVE: accept"),
            ("> MOVE: accept\nis what you want", Kind::Post, false, "> MOVE: accept\nis what you want"),
        ] {
            let spoken = read(reply, "a").unwrap();
            assert_eq!((spoken.kind, spoken.concede, spoken.body.as_str()), (kind, concede, body), "{reply}");
        }
    }

    #[test]
    fn a_doubtful_move_is_malformed() {
        for reply in [
            "MOVE: accept, if you fix it\nx",
            "MOVE: accept?",
            "MOVE: agree\nx",
            "MOVE: post concede\nx",
            "MOVE: post\n\n",
        ] {
            assert!(read(reply, "a").is_err(), "{reply}");
        }
    }
}
