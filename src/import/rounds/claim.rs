//! What one heading says of its author, wherever it stands.

use super::outline::Round;
use super::speakers::{Named, Speakers, owner_at_start, seat};
use super::vocabulary::{
    DONE_TO, JOINTS, REPLIES, UNNAMED_REPLIES, could_be_name, first_phrase, is_about_doing,
    phrases, words,
};

pub enum Claim {
    By(String),
    /// It starts with a name, as `Claude's plan` does.
    Mentions(String),
    Several,
    Nothing,
}

pub fn of_round(round: &Round, speakers: &Speakers) -> Claim {
    match speakers.leading(&round.words) {
        Some(named) if is_joint(&named) => Claim::Several,
        Some(named) if DONE_TO.is_in(first_phrase(named.rest)) => Claim::Mentions(named.seat),
        Some(named) => Claim::By(named.seat),
        None => (speakers.credited(&round.words))
            .or_else(|| speakers.appended(&round.words))
            .map_or(Claim::Nothing, Claim::By),
    }
}

fn is_joint(named: &Named) -> bool {
    let next = words(named.rest).next();
    next.is_some_and(|(word, _)| JOINTS.has(word))
}

/// Whether `text` is `response`, `final reply to Codex` or the like, and not a sentence about one.
fn is_reply(text: &str) -> bool {
    let phrase = first_phrase(text.trim_start_matches('的'));
    let Some((_, end)) = words(phrase).take(3).find(|(word, _)| REPLIES.has(word)) else {
        return false;
    };
    words(&phrase[end..]).next().is_none_or(|(word, _)| {
        ["to", "on", "round", "after", "and", "&", "+", "/"].contains(&word.to_lowercase().as_str())
            || word.contains(|c: char| c.is_ascii_digit())
    })
}

/// `Response`, `Response to round 2` or `Author's reply`, with nothing more.
pub fn is_bare_reply(text: &str) -> bool {
    let is_filler = |word: &str| {
        ["to", "round", "author", "author's", "author’s"].contains(&word.to_lowercase().as_str())
            || word.parse::<u32>().is_ok()
    };
    let mut said = words(first_phrase(text)).filter(|(word, _)| !is_filler(word));
    said.next()
        .is_some_and(|(word, _)| UNNAMED_REPLIES.has(word))
        && said.next().is_none()
}

/// A name that is new to the log is believed only right after a verdict.
pub fn of_section(text: &str, speakers: &Speakers, is_after_verdict: bool) -> Claim {
    let named = speakers.leading(text);
    if named.as_ref().is_some_and(is_joint) {
        return Claim::Several;
    }
    let appended = || is_reply(text).then(|| speakers.appended(text))?;
    match named {
        Some(named) if is_reply(named.rest) => Claim::By(named.seat),
        _ if let Some(seat) = signature(text, speakers).or_else(appended) => Claim::By(seat),
        Some(named) => {
            let topic = first_phrase(named.rest);
            // `Claude Code hooks` is a subject like any other.
            if named.is_possessive || topic.is_empty() || is_about_doing(topic) {
                Claim::Mentions(named.seat)
            } else {
                Claim::Nothing
            }
        }
        None => match owner_at_start(first_phrase(text)) {
            Some(name)
                if is_after_verdict
                    && could_be_name(name)
                    && !is_bare_reply(text)
                    && is_reply(&text[name.len()..]) =>
            {
                Claim::By(seat(name))
            }
            _ => Claim::Nothing,
        },
    }
}

/// `Build (by Claude)` or `Reply from Claude`. `Points raised by Claude` is only about them.
fn signature(text: &str, speakers: &Speakers) -> Option<String> {
    phrases(text).find_map(|phrase| {
        let (first, _) = words(phrase).next()?;
        let is_signature = first.eq_ignore_ascii_case("by") || REPLIES.has(first);
        is_signature.then(|| speakers.credited(phrase))?
    })
}

/// Whether a heading says no more than that someone replies, so that the turn loses nothing without it.
pub fn is_only_a_reply(text: &str, speakers: &Speakers) -> bool {
    let rest = speakers.leading(text).map_or(text, |named| named.rest);
    REPLIES.is_in(first_phrase(rest.trim_start_matches('的')))
}

/// What a round's heading says after the name: `first look`, or `high` in `Codex (high)`.
pub fn remark(round: &Round, speakers: &Speakers) -> String {
    let named = speakers.leading(&round.words);
    let rest = named.map_or(round.words.as_str(), |named| named.rest);
    rest.trim_start_matches(|c: char| !c.is_alphanumeric())
        .trim_end_matches([')', '）', ']', '】', ':'])
        .to_owned()
}
