//! The ledger of points: for a terminal, in a document, and as a question to the user.

use anstyle::Style;

use super::look::{self, BOLD, CAUTION, DIM, GOOD, Look};
use super::wrap;
use crate::protocol::acts::Citation;
use crate::protocol::frozen::markdown::{inline, literal, one_line, plain};
use crate::protocol::frozen::text::cut;
use crate::protocol::ledger::{Contribution, Ledger, Point, RoundLine};
use crate::protocol::point::{PointStatus, Verdict};
use crate::protocol::{Entry, History};
use crate::render::markdown::{block, citations};

/// Keeps a question to the user far below the limit on a body.
const ASKED_POINTS: usize = 100;
const STAND_IN: &str = ", a stand-in";
const IN_ROLE: &str = ", in its role";
const ASKED_COLUMNS: usize = 600;

/// What was agreed after a round, what was disputed, and what was open with no dispute, if anything was.
pub fn round_words(round: &RoundLine, columns: usize) -> Vec<String> {
    let part = |label: &str, number: usize, texts: &[String]| {
        let texts: Vec<&str> = texts
            .iter()
            .map(|text| text.trim_end_matches('.'))
            .collect();
        match number {
            0 => format!("{label}: nothing"),
            _ => cut(
                &format!("{label} ({number}): {}", texts.join("; ")),
                columns,
            ),
        }
    };
    let mut parts = vec![
        part("agreed", round.agreed, &round.agreed_on),
        part("disputed", round.disputed, &round.disputed_on),
    ];
    parts.extend(
        (round.unanswered > 0).then(|| part("unanswered", round.unanswered, &round.unanswered_on)),
    );
    parts
}

pub fn round_line(round: &RoundLine, look: Look) -> String {
    // Where there are three parts, an empty one gives its room to the others.
    let filled = [round.agreed, round.disputed, round.unanswered]
        .into_iter()
        .filter(|count| *count > 0)
        .count();
    let (room, shares) = match round.unanswered {
        0 => (look.width.saturating_sub(16), 2),
        _ => (look.width.saturating_sub(19 + 17 * (3 - filled)), filled),
    };
    let styles = [
        GOOD,
        if round.disputed == 0 { DIM } else { CAUTION },
        CAUTION,
    ];
    let parts = round_words(round, (room / shares).max(24));
    let parts: Vec<String> = parts
        .iter()
        .zip(styles)
        .map(|(part, style)| look.paint(style, part))
        .collect();
    format!(
        "{} {}\n",
        look.paint(BOLD, &format!("── Round {}", round.round)),
        parts.join(" · ")
    )
}

/// What was cited for a point and said of it, each as who did what, and their words, which may be empty.
pub fn sides(history: &History, ledger: &Ledger, point: &Point) -> Vec<(String, String)> {
    let mut sides = cited_by(history, ledger, &point.by, &point.cites);
    sides.extend(said_of(history, ledger, point));
    sides
}

fn speaker(history: &History, ledger: &Ledger, seat: &str) -> String {
    if ledger.stand_ins.contains(seat) {
        format!("{seat}{STAND_IN},")
    } else if history.header.role(seat).is_some() {
        format!("{seat}{IN_ROLE},")
    } else {
        seat.to_owned()
    }
}

fn cited_by(
    history: &History,
    ledger: &Ledger,
    seat: &str,
    cites: &[Citation],
) -> Vec<(String, String)> {
    let side = |cite| {
        (
            format!("{} cites", speaker(history, ledger, seat)),
            citations::in_a_line(cite),
        )
    };
    cites.iter().map(side).collect()
}

/// The [`sides`] that came after the point itself.
pub fn said_of(history: &History, ledger: &Ledger, point: &Point) -> Vec<(String, String)> {
    let name = |seat: &str| speaker(history, ledger, seat);
    let mut sides = Vec::new();
    for said in point.exchange() {
        let (seat, verdict, words, cites) = match said {
            Contribution::Stance(seat, stance) => {
                (seat, stance.verdict, &stance.reason, &stance.cites)
            }
            Contribution::Remark(remark) => (
                remark.by.as_str(),
                remark.verdict,
                &remark.note,
                &remark.cites,
            ),
        };
        let wording = match said {
            Contribution::Stance(_, stance) if stance.on_earlier_wording => " its earlier wording",
            _ => "",
        };
        sides.push((
            format!("{} {}{wording}", name(seat), verb(verdict)),
            words.clone(),
        ));
        sides.extend(cited_by(history, ledger, seat, cites));
    }
    if point.status != PointStatus::Open {
        return sides;
    }
    let is_typed = history.state.typed.is_some();
    let mut others: Vec<&String> = history
        .header
        .participants
        .iter()
        .filter(|seat| **seat != point.by)
        .collect();
    others.sort_unstable();
    for seat in others
        .into_iter()
        .filter(|seat| !is_typed || !point.replies.contains_key(*seat))
    {
        // A challenge in Markdown is answered by the other seats' theses.
        match ledger.positions.get(seat) {
            Some(positions) if point.severity.is_none() => {
                sides.push((format!("{} holds", name(seat)), positions.last.clone()))
            }
            _ if is_typed => sides.push((
                format!("{} has given no verdict", name(seat)),
                String::new(),
            )),
            _ => {}
        }
    }
    sides
}

fn verb(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Agree => "agrees",
        Verdict::Dispute => "disputes",
        Verdict::Ask => "asks",
        Verdict::Comment => "comments",
        Verdict::Withdraw => "withdraws",
        Verdict::Duplicate => "merges it",
    }
}

/// One of [`sides`] as a line.
pub fn side_line(who: &str, words: &str) -> String {
    if words.is_empty() {
        format!("{who}.")
    } else {
        format!("{who}: {words}")
    }
}

/// The status, with what a reader must know beside it.
pub fn status_words(point: &Point) -> String {
    match (point.status, point.merged_into) {
        (_, Some(into)) => format!("merged into {into}"),
        (PointStatus::Withdrawn, _) if point.no_longer_raised => "no longer raised".to_owned(),
        (PointStatus::Agreed, _) if point.agreed_after_summary => {
            "agreed after the summary".to_owned()
        }
        (PointStatus::Noted, _) if point.is_disputed() => "noted, and disputed".to_owned(),
        (status, _) => status.word().to_owned(),
    }
}

pub fn label(point: &Point) -> String {
    let severity = point
        .severity
        .map(|severity| format!(", {}", severity.word()))
        .unwrap_or_default();
    format!(
        "{} ({}{}{}{severity})",
        point.id,
        point.by,
        if point.by_stand_in { STAND_IN } else { "" },
        if point.by_role { IN_ROLE } else { "" }
    )
}

/// One Markdown bullet. The text is escaped, so that it cannot change the document around it.
pub fn bullet(point: &Point) -> String {
    let ruling = point
        .ruling
        .as_ref()
        .map(|ruling| format!(" **Ruling: {}.**", ruling.describe()))
        .unwrap_or_default();
    format!(
        "- **{}**: {}{ruling}",
        literal(&label(point)),
        literal(&point.text)
    )
}

/// A bullet with the point's fix, and what was said of it. Each text is cut at `columns`.
pub fn bullet_with_sides(
    history: &History,
    ledger: &Ledger,
    point: &Point,
    columns: usize,
) -> String {
    if history.state.typed.is_none() {
        let side = |(who, text): (String, String)| {
            format!("\n  - {}: {}", literal(&who), literal(&cut(&text, columns)))
        };
        let shortened = Point {
            text: cut(&point.text, columns),
            ..point.clone()
        };
        return bullet(&shortened)
            + &sides(history, ledger, point)
                .into_iter()
                .map(side)
                .collect::<String>();
    }
    let shown = |text: &str| inline(&cut(&one_line(text), columns));
    let mut text = format!("- **{}**: {}", literal(&label(point)), shown(&point.title));
    text.extend(
        point
            .agreed_after_summary
            .then_some(" _(agreed after the summary)_"),
    );
    text.extend(
        point
            .ruling
            .iter()
            .map(|ruling| format!(" **Ruling: {}.**", ruling.describe())),
    );
    text.extend(
        point
            .why
            .iter()
            .map(|why| format!("\n  - Why: {}", shown(why))),
    );
    text.extend(
        point
            .fix
            .iter()
            .map(|fix| format!("\n  - Fix: {}", shown(fix))),
    );
    for (who, words) in sides(history, ledger, point) {
        // That the others agree goes without saying for an agreed point.
        if point.status != PointStatus::Agreed || !words.is_empty() {
            text += &format!("\n  - {}", side_line(&literal(&who), &shown(&words)));
        }
    }
    text
}

/// As a bullet: the objection to the latest summary, if there is one.
pub fn standing_objection(history: &History, columns: usize) -> Option<String> {
    let objection = history.standing_objection()?;
    let text = literal(&cut(&objection_text(objection), columns));
    Some(format!(
        "- **{}'s objection in block {}**, which no revision has met: {text}",
        literal(objection.author()),
        objection.n
    ))
}

fn objection_text(objection: &Entry) -> String {
    match objection.block.typed_acts() {
        Some(_) => plain(&block::block(objection)),
        None => objection.block.body.clone(),
    }
}

pub fn question(history: &History, ledger: &Ledger, preface: Option<&str>) -> String {
    let objection = standing_objection(history, 10 * ASKED_COLUMNS);
    let why = match () {
        _ if objection.is_some() => "The summary is still contested.",
        _ if ledger.open_points().next().is_none() => "No point is open in the ledger.",
        _ if history.state.is_at_cap() => {
            "The cap on rounds is reached, and points are still open."
        }
        _ if ledger.is_stalled() => "The same points have been open for three rounds.",
        _ => "These points are open.",
    };
    let list = |lines: Vec<String>| {
        if lines.is_empty() {
            "None.".to_owned()
        } else {
            lines.join("\n")
        }
    };
    let agreed = ledger
        .agreements
        .iter()
        .take(ASKED_POINTS)
        .map(|text| format!("- {}", literal(&cut(text, ASKED_COLUMNS))))
        .collect();
    let open = ledger
        .open_points()
        .take(ASKED_POINTS)
        .map(|point| bullet_with_sides(history, ledger, point, ASKED_COLUMNS))
        .chain(objection)
        .collect();
    let slug = &history.header.slug;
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
pub fn entry(history: &History, ledger: &Ledger, point: &Point, look: Look) -> String {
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
    spans.extend(
        point
            .fix
            .iter()
            .map(|fix| (Style::new(), format!("\nFix: {}", one_line(fix)))),
    );
    spans.extend(
        point
            .earlier
            .iter()
            .map(|(id, text)| (DIM, format!("\nas {id}: {text}"))),
    );
    spans.extend(
        point
            .ruling
            .iter()
            .map(|ruling| (GOOD, format!("\nRuling: {}.", ruling.describe()))),
    );
    if history.state.typed.is_some() {
        let side = |(who, words): (String, String)| {
            (DIM, format!("\n{}", side_line(&who, &one_line(&words))))
        };
        spans.extend(sides(history, ledger, point).into_iter().map(side));
    } else if point.status == PointStatus::Open {
        spans.extend(
            sides(history, ledger, point)
                .into_iter()
                .map(|(who, text)| (DIM, format!("\n{who}: {text}"))),
        );
    }
    let status = if history.state.typed.is_some() {
        status_words(point)
    } else {
        point.status.word().to_owned()
    };
    let label = look.paint(
        look::speaker(&history.header, &point.by).bold(),
        &label(point),
    );
    let mut text = [
        &label,
        " ",
        &look.paint(style, &status),
        "  ",
        &look.paint(DIM, &rounds),
        "\n",
    ]
    .concat();
    wrap::wrapped(spans, look, 4)
        .iter()
        .for_each(|line| text.extend(["    ", line, "\n"]));
    text
}

pub fn ledger(history: &History, ledger: &Ledger, look: Look) -> String {
    let points: String = ledger
        .points
        .iter()
        .map(|point| entry(history, ledger, point, look))
        .collect();
    let rounds: String = ledger
        .rounds
        .iter()
        .map(|round| round_line(round, look))
        .collect();
    let mut parts = vec![if points.is_empty() {
        "No point has been raised.\n".to_owned()
    } else {
        points
    }];
    parts.extend((!rounds.is_empty()).then_some(rounds));
    if history.state.typed.is_some() && !ledger.positions.is_empty() {
        let spans = positions(history, ledger)
            .into_iter()
            .map(|(who, words)| (Style::new(), format!("{who}: {}\n", one_line(words))));
        parts.push(wrap::wrapped(spans.collect(), look, 0).join("\n") + "\n");
    }
    parts.join("\n")
}

/// Each seat's first and last position, so that a reader sees who moved. Each comes with whose it is, and when.
pub fn positions<'a>(history: &History, ledger: &'a Ledger) -> Vec<(String, &'a str)> {
    let mut lines = Vec::new();
    for seat in &history.header.participants {
        match ledger.positions.get(seat) {
            Some(held) if held.first == held.last => {
                lines.push((format!("{seat}, throughout"), held.last.as_str()))
            }
            Some(held) => lines.extend([
                (format!("{seat}, at first"), held.first.as_str()),
                (format!("{seat}, in its last post"), &held.last),
            ]),
            None => {}
        }
    }
    lines
}
