//! The part of a document that is folded away.

use std::collections::HashSet;

use super::point;
use super::text::{decision_line, quoted, section};
use crate::protocol::acts::{Act, Wording};
use crate::protocol::frozen::markdown::literal;
use crate::protocol::ledger::Point;
use crate::protocol::point::{PointId, Verdict};
use crate::protocol::{Entry, Kind};
use crate::report::{Report, ReportKind, Section, statement, words};
use crate::review::team_rules;

/// What a reader need not act on: dropped points, a review's brief, and every turn of a discussion.
pub fn of(report: &Report) -> Vec<String> {
    let history = report.history;
    let standing = report
        .points
        .iter()
        .filter(|point| point.section != Section::Dropped);
    let is_only_merged = |point: &&&Point| {
        !point.is_disputed()
            && point
                .remarks
                .iter()
                .all(|remark| remark.verdict == Verdict::Duplicate)
    };
    let folded_in: HashSet<PointId> = standing
        .flat_map(|point| &point.merged)
        .filter(is_only_merged)
        .map(|merged| merged.id)
        .collect();
    let dropped: Vec<String> = report
        .in_section(Section::Dropped)
        .into_iter()
        // In format 3 its words stand beneath the point that it is merged into, and only what was said of it does not.
        .filter(|dropped| !folded_in.contains(&dropped.point.id))
        .map(point::bullet)
        .collect();
    let (title, mut folded) = match report.kind {
        ReportKind::Review if dropped.is_empty() => ("The brief", Vec::new()),
        ReportKind::Review => (
            "The brief, and the findings that do not count",
            section("### Withdrawn, Merged or Overruled", dropped),
        ),
        ReportKind::Discussion => ("Every turn", section("### Withdrawn or Merged", dropped)),
        _ => (
            "Points that were withdrawn or merged",
            section("### Withdrawn or Merged", dropped),
        ),
    };
    if let (ReportKind::Review, Some(brief)) = (report.kind, history.brief_text()) {
        // The diff is the author's own, so it is not repeated.
        let latest = history.revision().zip(history.revision_at(0));
        let words = latest.map_or(brief.to_owned(), |(latest, first)| {
            latest.words_after(&first)
        });
        folded.extend([
            "### Brief".to_owned(),
            quoted(&team_rules::without(
                "The seats were also given the team's rules, from the base commit.",
                &words,
            )),
        ]);
    }
    if report.kind == ReportKind::Discussion {
        let turns = history
            .entries
            .iter()
            .filter(|entry| !entry.kind().is_aside() && entry.kind() != Kind::Seal);
        folded.extend(turns.flat_map(|entry| turn(report, entry)));
    }
    if folded.is_empty() {
        return folded;
    }
    let start = [
        "## Discussion Log".to_owned(),
        format!("<details>\n<summary>{title}</summary>"),
    ];
    start
        .into_iter()
        .chain(folded)
        .chain(["</details>".to_owned()])
        .collect()
}

/// A turn's own text. Its points and verdicts stand above, so only their ids are given.
fn turn<'a>(report: &Report<'a>, entry: &'a Entry) -> Vec<String> {
    let mut facts = vec![words::action(entry)];
    facts.extend(words::marks(entry));
    if entry.imported {
        facts.push("imported".to_owned());
    }
    let mut line = format!(
        "**{}**",
        literal(&format!(
            "#{} {}: {}",
            entry.n,
            entry.author(),
            facts.join(", ")
        ))
    );
    if let Some(acts) = entry.block.typed_acts() {
        line.extend(
            acts.replies()
                .map(|reply| format!(" · {} {}", reply.verdict.word(), reply.point)),
        );
        let mut raised = Vec::new();
        for (id, act) in acts.with_ids(entry.n) {
            match act {
                Act::Point(Wording {
                    amends: Some(old), ..
                }) => line += &format!(" · amends {old}"),
                Act::Point(_) => raised.push(id),
                _ => {}
            }
        }
        let raised = PointId::list(raised);
        if !raised.is_empty() {
            line += &format!(" · raises {raised}");
        }
    }
    let mut parts = vec![line];
    if matches!(entry.kind(), Kind::Summary | Kind::Decision) {
        parts.push(quoted(&decision_line(
            report.kind,
            &statement::of(&entry.block),
        )));
    }
    parts.extend(report.own_words(entry).map(quoted));
    parts
}
