//! The ledger of points: for a terminal, in a document, and as a question to the user.

use anstyle::Style;

use super::look::{self, BOLD, CAUTION, DIM, GOOD, Look};
use super::terminal;
use crate::protocol::Record;
use crate::protocol::ledger::{Ledger, Point, RoundLine};
use crate::protocol::markdown::literal;
use crate::protocol::point::PointStatus;
use crate::protocol::point::Verdict;
use crate::protocol::text::cut;

/// Keeps a question to the user far below the limit on a body.
const ASKED_POINTS: usize = 100;
const STAND_IN: &str = ", a stand-in";
const ASKED_COLUMNS: usize = 600;

/// What was agreed and what is still disputed after a round.
pub fn round_words(round: &RoundLine, columns: usize) -> [String; 2] {
    let part = |label: &str, number: usize, texts: &[String]| match number {
        0 => format!("{label}: nothing"),
        _ => cut(
            &format!(
                "{label} ({number}): {}",
                texts.iter().map(|text| text.trim_end_matches('.')).collect::<Vec<_>>().join("; ")
            ),
            columns,
        ),
    };
    [part("agreed", round.agreed, &round.agreed_on), part("disputed", round.disputed, &round.disputed_on)]
}

pub fn round_line(round: &RoundLine, look: Look) -> String {
    let [agreed, disputed] = round_words(round, (look.width.saturating_sub(16) / 2).max(24));
    let disputed = look.paint(if round.disputed == 0 { DIM } else { CAUTION }, &disputed);
    format!("{} {} · {disputed}\n", look.paint(BOLD, &format!("── Round {}", round.round)), look.paint(GOOD, &agreed))
}

/// What the other seats hold against a point: their replies to it, or else their theses.
pub fn other_sides(ledger: &Ledger, point: &Point) -> Vec<(String, String)> {
    let verb = |verdict| match verdict {
        Verdict::Agree => "agrees",
        Verdict::Dispute => "disputes",
        Verdict::Withdraw => "withdraws",
        Verdict::Ask => "asks",
        Verdict::Comment => "comments",
        Verdict::Duplicate => "merges",
    };
    let name =
        |seat: &String| if ledger.stand_ins.contains(seat) { format!("{seat}{STAND_IN},") } else { seat.clone() };
    let replies = point
        .replies
        .iter()
        .map(|(seat, stance)| (format!("{} {}", name(seat), verb(stance.verdict)), stance.reason.clone()));
    let theses = ledger.positions.iter().filter(|(seat, _)| **seat != point.by);
    replies.chain(theses.map(|(seat, positions)| (format!("{} holds", name(seat)), positions.last.clone()))).collect()
}

fn label(point: &Point) -> String {
    let severity = point.severity.map(|severity| format!(", {}", severity.word())).unwrap_or_default();
    format!("{} ({}{}{severity})", point.id, point.by, if point.by_stand_in { STAND_IN } else { "" })
}

/// One Markdown bullet. The text is escaped, so that it cannot change the document around it.
pub fn bullet(point: &Point) -> String {
    let ruling = point.ruling.as_ref().map(|ruling| format!(" **Ruling: {}.**", ruling.describe())).unwrap_or_default();
    format!("- **{}**: {}{ruling}", literal(&label(point)), literal(&point.text))
}

pub fn bullet_with_sides(ledger: &Ledger, point: &Point, columns: usize) -> String {
    let side = |(who, text): (String, String)| format!("\n  - {}: {}", literal(&who), literal(&cut(&text, columns)));
    let shortened = Point { text: cut(&point.text, columns), ..point.clone() };
    bullet(&shortened) + &other_sides(ledger, point).into_iter().map(side).collect::<String>()
}

/// As a bullet: the objection to the latest summary, if there is one.
pub fn standing_objection(record: &Record, columns: usize) -> Option<String> {
    let objection = record.standing_objection()?;
    let text = literal(&cut(&objection.block.body, columns));
    Some(format!(
        "- **{}'s objection in block {}**, which no revision has met: {text}",
        literal(objection.author()),
        objection.n
    ))
}

pub fn question(record: &Record, ledger: &Ledger, preface: Option<&str>) -> String {
    let objection = standing_objection(record, 10 * ASKED_COLUMNS);
    let why = match () {
        _ if objection.is_some() => "The summary is still contested.",
        _ if ledger.open_points().next().is_none() => "No point is open in the ledger.",
        _ if record.state.is_at_cap() => "The cap on rounds is reached, and points are still open.",
        _ if ledger.is_stalled() => "The same points have been open for three rounds.",
        _ => "These points are open.",
    };
    let list = |lines: Vec<String>| if lines.is_empty() { "None.".to_owned() } else { lines.join("\n") };
    let agreed = ledger
        .agreements
        .iter()
        .take(ASKED_POINTS)
        .map(|text| format!("- {}", literal(&cut(text, ASKED_COLUMNS))))
        .collect();
    let open = ledger
        .open_points()
        .take(ASKED_POINTS)
        .map(|point| bullet_with_sides(ledger, point, ASKED_COLUMNS))
        .chain(objection)
        .collect();
    let slug = &record.header.slug;
    let how = match ledger.open_points().next() {
        None => format!("Say how to go on, with `debate answer {slug}`."),
        Some(_) => format!(
            "For each point you can side with a seat, leave it to a seat, or ask for one more round on it; \
             or ask for another full cycle. `debate resolve {slug}` takes you through them."
        ),
    };
    format!(
        "{} How should it be settled?\n\n### Agreed\n{}\n\n### Open\n{}\n\n{how}",
        preface.unwrap_or(why),
        list(agreed),
        list(open)
    )
}

/// One point as indented lines.
pub fn entry(record: &Record, ledger: &Ledger, point: &Point, look: Look) -> String {
    let style = match point.status {
        PointStatus::Open => CAUTION,
        PointStatus::Agreed | PointStatus::Ruled => GOOD,
        PointStatus::Withdrawn | PointStatus::Merged | PointStatus::Noted => DIM,
    };
    let rounds = point.closed_in.map_or_else(
        || format!("since round {}", point.raised_in),
        |closed| format!("rounds {} to {closed}", point.raised_in),
    );
    let mut spans = vec![(Style::new(), point.text.clone())];
    spans.extend(point.earlier.iter().map(|(id, text)| (DIM, format!("\nas {id}: {text}"))));
    spans.extend(point.ruling.iter().map(|ruling| (GOOD, format!("\nRuling: {}.", ruling.describe()))));
    if point.status == PointStatus::Open {
        spans.extend(other_sides(ledger, point).into_iter().map(|(who, text)| (DIM, format!("\n{who}: {text}"))));
    }
    let label = look.paint(look::speaker(&record.header, &point.by).bold(), &label(point));
    let mut text =
        [&label, " ", &look.paint(style, point.status.word()), "  ", &look.paint(DIM, &rounds), "\n"].concat();
    terminal::wrapped(spans, look, 4).iter().for_each(|line| text.extend(["    ", line, "\n"]));
    text
}

pub fn ledger(record: &Record, ledger: &Ledger, look: Look) -> String {
    let points: String = ledger.points.iter().map(|point| entry(record, ledger, point, look)).collect();
    let rounds: String = ledger.rounds.iter().map(|round| round_line(round, look)).collect();
    let mut parts = vec![if points.is_empty() { "No point has been raised.\n".to_owned() } else { points }];
    parts.extend((!rounds.is_empty()).then_some(rounds));
    let slug = &record.header.slug;
    if record.state.question.is_some() {
        parts.push(format!("A question is open: `debate resolve {slug}` rules on the points.\n"));
    } else if let Some(seat) = record.state.turn().filter(|_| ledger.open_points().next().is_some()) {
        let why = [(ledger.is_stalled(), "This is a stall"), (record.state.is_at_cap(), "The cap is reached")];
        let why = why.into_iter().find(|(holds, _)| *holds);
        parts.extend(
            why.map(|(_, why)| {
                format!("{why}: `debate ask {slug} {seat} --points` puts the open points to the user.\n")
            }),
        );
    }
    parts.join("\n")
}
