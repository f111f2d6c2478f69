//! A turn with a thesis and challenges, as the `deliberate` template has it.

use super::reading::{Reading, Situation};
use super::verdicts::{self, Said};
use super::words;
use crate::protocol::acts::{Act, Wording};
use crate::protocol::format::v1::ledger::rewording;
use crate::protocol::format::v1::template::TemplateError;
use crate::protocol::format::v1::template::deliberate::{
    Argument, CHALLENGES, TURN, statements_as_typed,
};
use crate::protocol::format::v2::mark::Mark;
use crate::protocol::frozen::markdown::one_line;
use crate::protocol::frozen::sections::{Sections, without_list_marker};
use crate::protocol::point::{PointId, PointStatus, Severity, Verdict};
use crate::protocol::rule_error::quoted;
use crate::protocol::{Block, limits};

/// To take a challenge for a point that is agreed hides it, so that needs more likeness than to take it for an open one.
const LIKE_AN_AGREED_POINT: f64 = 0.6;
/// Only the latest of a seat's settled points are compared with what it says now.
const COMPARED: usize = 16;
/// A challenge that starts with its id and is no longer than this only points back.
const POINTER_WORDS: usize = 8;

struct Challenge {
    title: String,
    severity: Option<Severity>,
}

pub fn read(
    context: &Situation,
    block: &Block,
    reading: &mut Reading,
) -> Result<(), TemplateError> {
    let turn = Argument::read(&block.body)?;
    if turn.challenges.len() > limits::POINTS_IN_A_MOVE {
        return Err(TemplateError(format!(
            "it raises {} points, and a move holds at most 1,000",
            turn.challenges.len()
        )));
    }
    reading.warnings = turn.warnings;
    if !turn.thesis.is_empty() {
        reading.acts.push(Act::Position { text: turn.thesis });
    }
    let mut said = Vec::new();
    if !context.is_sealed {
        for text in &turn.agreements {
            said.extend(agreement(text, context, reading));
        }
    }
    let sections = Sections::read(&block.body, &TURN, Some(CHALLENGES));
    let section = sections.get(CHALLENGES).unwrap_or_default();
    let (mut challenges, mut leaves_earlier_ones) = (Vec::new(), false);
    for (plain, typed) in statements_as_typed(section) {
        let names_points = |said: &Said| said.points.iter().all(|id| context.knows(*id));
        if let Some(verdict) = verdicts::read(&plain, context.header.is_revisable())
            .filter(|said| !context.is_sealed && names_points(said))
        {
            said.push(verdict);
        } else if words::says_none(&plain) {
            leaves_earlier_ones |= words::says_nothing_new(&plain);
        } else {
            reading.doubts.extend(verdicts::hedged(&plain, context));
            reading.doubts.extend(words::doubt_about_none(&plain));
            let rating = words::leading_rating(&plain).map(|(rating, _)| rating);
            let title = typed.map_or(plain, |typed| {
                one_line(&without_list_marker(typed.trim()).replace("**", ""))
            });
            // A challenge is open unless it plainly says otherwise.
            let severity = rating
                .filter(|rating| rating.doubt.is_none())
                .map(|rating| rating.severity);
            challenges.push(Challenge { title, severity });
        }
    }
    reading.doubts.extend(doubt_about(section, &challenges));
    verdicts::add_leniently(said, context, block, reading);
    let left_out = raise(challenges, context, context.seat(block), reading);
    lapse(left_out, leaves_earlier_ones, reading);
    match reading.drop_refused(context, block).first() {
        Some(fault) => Err(TemplateError(fault.message.clone())),
        None => Ok(()),
    }
}

/// A line under `Agrees With`. Words alone move no point.
fn agreement(text: &str, context: &Situation, reading: &mut Reading) -> Option<Said> {
    let said = verdicts::read(text, context.header.is_revisable());
    let (named, rest) = said
        .as_ref()
        .map_or_else(|| verdicts::ids(text), |said| (said.points.clone(), ""));
    let Some(unknown) = named.iter().find(|id| !context.knows(**id)) else {
        let first = *named.first()?;
        if said.is_none() && rest.contains(char::is_alphanumeric) {
            reading.doubts.push(format!(
                "{} gives no verdict; write `{first} agree: NOTE`",
                quoted(text)
            ));
            return None;
        }
        return said.or(Some(Said {
            points: named,
            verdict: Verdict::Agree,
            of: None,
            note: String::new(),
        }));
    };
    reading
        .doubts
        .extend(said.map(|_| format!("a verdict does not count: there is no point {unknown}")));
    None
}

fn doubt_about(section: &str, challenges: &[Challenge]) -> Option<String> {
    if !section.contains(char::is_alphanumeric) {
        return Some("nothing stands under Challenges, as if the text was cut off; write None if there is none".into());
    }
    let start = without_list_marker(section.trim_start())
        .split(['.', '\n', ',', ';', ':'])
        .next()
        .unwrap_or_default();
    let open = challenges
        .iter()
        .filter(|challenge| challenge.severity.is_none_or(Severity::is_argued))
        .count();
    (open > 0 && words::says_none(start) && !words::says_nothing_new(start)).then(|| {
        format!(
            "Challenges starts with {} and goes on; what follows counts as open",
            quoted(start)
        )
    })
}

/// Adds an act for each challenge, and returns the seat's open points that the turn does not mention.
fn raise(
    challenges: Vec<Challenge>,
    context: &Situation,
    seat: usize,
    reading: &mut Reading,
) -> Vec<Mark> {
    let decided = reading.answered(context.tally, Verdict::closes);
    let own = |status| {
        context
            .tally
            .with_status(status)
            .filter(|mark| mark.is_by(seat) && !decided.contains(&mark.id))
    };
    let titled = |marks: Vec<&Mark>| {
        let titles = if challenges.is_empty() {
            vec![String::new(); marks.len()]
        } else {
            (context.titles)(&marks)
        };
        marks.into_iter().copied().zip(titles).collect::<Vec<_>>()
    };
    let mut open = titled(own(PointStatus::Open).collect());
    let settled =
        [PointStatus::Agreed, PointStatus::Noted].map(|status| own(status).rev().take(COMPARED));
    let settled = titled(settled.into_iter().flatten().collect());
    for (challenge, index) in challenges.into_iter().zip(1..) {
        let text = challenge.title.as_str();
        let is_minor = challenge
            .severity
            .is_some_and(|severity| !severity.is_argued());
        let likeness = |(mark, title): &(Mark, String)| rewording::likeness(text, mark.id, title);
        let exact = open.iter().position(|(_, title)| title == text);
        let titles = open.iter().map(|(mark, title)| (mark.id, title.as_str()));
        let in_open = if is_minor {
            None
        } else {
            exact.or_else(|| rewording::best_match(text, index, titles))
        };
        let is_repeated = |known: &&(Mark, String)| match known.0.status {
            PointStatus::Agreed => {
                let rival = in_open.map_or(0.0, |at| likeness(&open[at]));
                likeness(known) >= rival.max(LIKE_AN_AGREED_POINT)
            }
            _ => known.1 == text,
        };
        let act = if exact.is_none()
            && let Some((mark, title)) = settled.iter().find(is_repeated)
        {
            if title != text {
                reading.warnings.push(format!(
                    "{} is taken for {}, which is agreed already",
                    quoted(text),
                    mark.id
                ));
            }
            Act::Restate { point: mark.id }
        } else if let Some((mark, title)) = in_open.map(|at| open.remove(at)) {
            let points_back =
                PointId::at_start(text).is_some() && text.split(' ').count() <= POINTER_WORDS;
            if title == text || points_back || !mark.in_markdown {
                Act::Restate { point: mark.id }
            } else {
                challenge.into_act(Some(mark.id))
            }
        } else {
            challenge.into_act(None)
        };
        reading.acts.push(act);
    }
    let mentioned = reading.answered(context.tally, |_| true);
    open.into_iter()
        .map(|(mark, _)| mark)
        .filter(|mark| mark.in_markdown && !mentioned.contains(&mark.id))
        .collect()
}

impl Challenge {
    fn into_act(self, amends: Option<PointId>) -> Act {
        Act::Point(Wording {
            severity: self.severity,
            title: Some(self.title),
            amends,
            ..Wording::default()
        })
    }
}

fn lapse(left_out: Vec<Mark>, leaves_earlier_ones: bool, reading: &mut Reading) {
    if left_out.is_empty() {
        return;
    }
    let ids = PointId::list(left_out.iter().map(|mark| mark.id));
    if leaves_earlier_ones {
        reading.doubts.push(format!(
            "it raises nothing new, and does not say whether you still hold {ids}; you do, for now"
        ));
        return;
    }
    reading
        .warnings
        .push(format!("not restated, so no longer raised: {ids}"));
    reading
        .acts
        .extend(left_out.iter().map(|mark| Act::Lapse { point: mark.id }));
}
