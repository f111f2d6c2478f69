//! Verdicts by number, as people write them: `2.1: conceded`, `4.1, 4.2 agree`, `I dispute 3.1: ...`.

use std::collections::{BTreeSet, HashMap};

use super::reading::{Reading, Situation};
use crate::protocol::Block;
use crate::protocol::acts::{Act, Reply};
use crate::protocol::format::v2::mark::Mark;
use crate::protocol::point::{PointId, Verdict};
use crate::protocol::rule_error::quoted;

/// One verdict on one or more points.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Said {
    pub points: Vec<PointId>,
    pub verdict: Verdict,
    pub of: Option<PointId>,
    pub note: String,
}

/// `None` unless the line is plainly a verdict. `3.2 agree only if ...` and `3.2 agree?` are not.
/// Only a debate that `is_revisable` has the verdict `fixed`.
pub fn read(line: &str, is_revisable: bool) -> Option<Said> {
    let line = without_words(
        line.trim_start_matches(['*', '_', '`']),
        &["on", "re", "re:", "point", "points"],
    );
    let (points, verdict, rest) = match ids(line) {
        (points, rest) if !points.is_empty() => {
            let rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '~');
            let (verdict, rest) = verdict_word(without_words(rest, &["i"]), is_revisable)?;
            (points, verdict, rest)
        }
        _ => {
            let (verdict, rest) = verdict_word(without_words(line, &["i"]), is_revisable)?;
            let (points, rest) = ids(without_words(
                rest.trim_start(),
                &["with", "on", "to", "point", "points"],
            ));
            (points, verdict, rest)
        }
    };
    let (of, rest) = match verdict {
        Verdict::Duplicate => PointId::at_start(without_words(rest.trim_start(), &["of"]))
            .map(|(of, rest)| (Some(of), rest))?,
        _ => (None, rest),
    };
    let rest = rest.trim_start_matches(['*', '_', '`', ']', ' ']);
    let note = match rest
        .strip_prefix([':', '：', '.', '—', '–', ',', ';'])
        .or(rest.strip_prefix("- "))
    {
        Some(note) => note,
        None if rest.is_empty() || rest.starts_with("but ") || rest.starts_with("because ") => rest,
        None => return None,
    };
    (!points.is_empty()).then(|| Said {
        points,
        verdict,
        of,
        note: note.trim().to_owned(),
    })
}

/// The doubt about a line that starts as a verdict on a point of this debate, and which [`read`] does not take for one.
pub fn hedged(line: &str, context: &Situation) -> Option<String> {
    let (points, rest) = ids(line.trim_start_matches(['*', '_', '`']));
    let first = points.first().filter(|id| context.knows(**id))?;
    let is_revisable = context.header.is_revisable();
    let (verdict, _) = verdict_word(
        rest.trim_start_matches(|c: char| !c.is_alphanumeric()),
        is_revisable,
    )?;
    if read(line, is_revisable).is_some() {
        return None;
    }
    let (line, word) = (quoted(line), verdict.word());
    Some(format!(
        "{line} is not taken for a verdict; write `{first} {word}: NOTE`"
    ))
}

/// The ids at the start of `text`, and what follows the last.
pub fn ids(text: &str) -> (Vec<PointId>, &str) {
    let (mut found, mut rest, mut next) = (Vec::new(), text, text);
    while let Some((id, after)) = PointId::at_start(next) {
        found.push(id);
        // The full stop after an id ends the verdict, so it stays.
        rest = &next[next[..next.len() - after.len()].trim_end_matches('.').len()..];
        next = without_words(
            after.trim_start_matches([',', '&', '/', ' ', '`']),
            &["and"],
        );
    }
    (found, rest)
}

fn without_words<'a>(mut text: &'a str, words: &[&str]) -> &'a str {
    while let Some((first, rest)) = text.split_once(' ')
        && words.iter().any(|word| word.eq_ignore_ascii_case(first))
    {
        text = rest;
    }
    text
}

fn verdict_word(text: &str, is_revisable: bool) -> Option<(Verdict, &str)> {
    let (word, rest) = text.split_at(
        text.find(|c: char| !c.is_alphabetic())
            .unwrap_or(text.len()),
    );
    let verdict = match word.to_lowercase().as_str() {
        "agree" | "agreed" | "accept" | "accepted" | "concede" | "conceded" => Verdict::Agree,
        "dispute" | "disputed" | "disagree" | "reject" | "rejected" => Verdict::Dispute,
        "withdraw" | "withdrawn" | "retract" | "retracted" => Verdict::Withdraw,
        "fixed" if is_revisable => Verdict::Fixed,
        "ask" => Verdict::Ask,
        "comment" => Verdict::Comment,
        "duplicate" | "duplicates" => Verdict::Duplicate,
        _ => return None,
    };
    Some((verdict, rest))
}

/// Adds one reply for each point and verdict. Returns the points that were given opposite verdicts, which get neither.
pub fn add(
    said: Vec<Said>,
    context: &Situation,
    seat: usize,
    reading: &mut Reading,
) -> BTreeSet<PointId> {
    let present = |id: PointId| context.tally.find(id).map_or(id, |mark| mark.id);
    let mut replies: Vec<Reply> = Vec::new();
    let (mut decided, mut torn) = (HashMap::<PointId, usize>::new(), BTreeSet::new());
    for said in said {
        let (verdict, of) = (said.verdict, said.of);
        for point in said.points {
            // After a revision it says that the defect is still there.
            let is_own_and_current =
                |mark: &Mark| mark.is_by(seat) && mark.id.block > context.tally.revised_at;
            if verdict == Verdict::Agree && context.point_is(point, is_own_and_current) {
                reading.doubts.push(format!(
                    "{point} is your own, so agreeing is only a comment; `withdraw` gives it up"
                ));
            }
            let note = Some(said.note.clone()).filter(|note| !note.is_empty());
            let earlier = (!verdict.is_remark())
                .then(|| *decided.entry(present(point)).or_insert(replies.len()));
            match earlier.and_then(|earlier| replies.get_mut(earlier)) {
                Some(earlier) if earlier.verdict != verdict => {
                    torn.insert(present(point));
                }
                Some(earlier) => {
                    let notes = earlier.note.take().into_iter().chain(note);
                    earlier.note = notes.reduce(|a, b| format!("{a} {b}"));
                }
                None => replies.push(Reply {
                    note,
                    of,
                    ..Reply::bare(point, verdict)
                }),
            }
        }
    }
    replies.retain(|reply| !torn.contains(&present(reply.point)));
    reading.acts.extend(replies.into_iter().map(Act::Reply));
    torn
}

/// Adds verdicts from a text that is not refused for them: what the rules would not take becomes a doubt.
pub fn add_leniently(said: Vec<Said>, context: &Situation, block: &Block, reading: &mut Reading) {
    if said.is_empty() {
        return;
    }
    for id in add(said, context, context.seat(block), reading) {
        reading.doubts.push(format!(
            "{id} is given two different verdicts, so neither counts"
        ));
    }
    for fault in reading.drop_refused(context, block) {
        reading.ignore(&fault);
    }
}
