//! The wording of one point: as a bullet in a decision, and under its own heading in a review.

use super::text::{labelled, nested};
use super::{citations, proofs};
use crate::protocol::frozen::markdown::{fenced_as, inline, literal, one_line, plain};
use crate::protocol::frozen::text::cut;
use crate::protocol::frozen::wording;
use crate::protocol::ledger::Point;
use crate::protocol::point::PointId;
use crate::report::{Comment, Evidence, PointReport, Report, Section};
use crate::review::findings::Fate;

/// A finding for the author of the change: where it is, what is wrong, the fix, and then the evidence.
pub fn finding(report: &PointReport) -> Vec<String> {
    let (point, severity) = (&report.point, report.gravity().word());
    let severity = severity[..1].to_uppercase() + &severity[1..];
    let mut parts = vec![format!(
        "### {} {severity}: {}",
        point.id,
        inline(&point.title)
    )];
    parts.extend(report.evidence.first().map(proofs::lead));
    let (first, others) = report.cites.split_first().unzip();
    let earlier = report.earlier_cites.first().filter(|_| first.is_none());
    parts.extend(
        first
            .map(citations::label)
            .or(earlier.map(citations::earlier_label)),
    );
    parts.extend(triage(report));
    if let Some(revision) = report.worded_on {
        // A partial fix leaves them behind.
        let has_news = report.telling_comments().next().is_some();
        let news = if has_news {
            " What the seats have said since is below."
        } else {
            ""
        };
        parts.push(format!("_These words are from revision {revision}.{news}_"));
    }
    parts.extend(why(report));
    parts.extend(report.retreat.iter().map(|retreat| literal(retreat)));
    if let Some(cite) = first.or(earlier.map(|(_, cite)| cite)) {
        parts.extend(citations::code(cite).or_else(|| citations::quote(cite)));
    }
    parts.extend(fix(report).map(|fix| labelled("**Fix:**", fix)));
    let mut bullets: Vec<String> = (others.into_iter().flatten())
        .map(|cite| format!("- See also {}", citations::in_a_line(cite)))
        .collect();
    bullets.extend(
        agreements(report)
            .into_iter()
            .map(|terms| format!("- {}", terms.replace('\n', "\n  "))),
    );
    for comment in report.telling_comments() {
        bullets.push(format!(
            "- {}{}",
            said(comment, usize::MAX),
            citations::bullets(&comment.cites)
        ));
    }
    if report.worded_on.is_some() {
        bullets.rotate_left(report.cites.len().saturating_sub(1));
    }
    bullets.extend(
        point
            .ruling
            .iter()
            .map(|ruling| format!("- **Ruling: {}.**", ruling.describe())),
    );
    if !bullets.is_empty() {
        parts.push(bullets.join("\n"));
    }
    parts.push(format!("_{}_", literal(&credit(report))));
    parts.extend(proofs::folds(&report.evidence));
    if !report.merged.is_empty() {
        let words: Vec<String> = report
            .merged
            .iter()
            .map(|merged| format!("- {}", merged_words(merged).replace('\n', "\n  ")))
            .collect();
        parts.push("<details>\n<summary>The same finding in other words</summary>".to_owned());
        parts.extend([words.join("\n"), "</details>".to_owned()]);
    }
    parts
}

/// A point that was merged into another, as its own author put it.
pub fn merged_words(point: &Point) -> String {
    let rating = point.severity.map(|rating| format!(", {}", rating.word()));
    let label = format!("{} ({}{})", point.id, point.by, rating.unwrap_or_default());
    let mut text = format!("As **{}**: {}", literal(&label), inline(&point.title));
    for (label, words) in [
        ("Why:", &point.why),
        ("Fix that was proposed with it:", &point.fix),
    ] {
        text.extend(
            words
                .iter()
                .map(|words| format!("\n- {}", labelled(label, words).replace('\n', "\n  "))),
        );
    }
    text
}

fn triage(report: &PointReport) -> Option<String> {
    let (what, reason) = report.triage()?;
    Some(format!("**{}:** {}", literal(&what), inline(reason)))
}

/// A finding that no longer stands. One that a person set aside keeps its case, which a later fix will need.
pub fn settled(report: &PointReport) -> String {
    let mut items = Vec::from_iter(report.evidence.first().map(proofs::lead));
    if report.point.status.is_set_aside() {
        items.extend(triage(report));
        let place = report.cites.first().map(citations::label);
        items.extend(place.or(report.earlier_cites.first().map(citations::earlier_label)));
        items.extend(report.why.map(|why| labelled("Why:", why)));
        items.extend(report.fix.map(|fix| labelled("Fix:", fix)));
    }
    let is_dissent_or_fix = |comment: &&Comment| comment.is_against && !comment.words.is_empty();
    items.extend(
        report
            .comments
            .iter()
            .filter(is_dissent_or_fix)
            .map(|comment| said(comment, usize::MAX)),
    );
    if !report.merged.is_empty() {
        items.push(literal(&credit(report)));
    }
    if !report.evidence.is_empty() {
        items.push(proofs::folds(&report.evidence).join("\n\n"));
    }
    items
        .iter()
        .fold(headline(report), |text, item| text + &nested(item))
}

/// The same in short: who set it aside, and why.
pub fn set_aside(report: &PointReport) -> String {
    headline(report)
        + &proofs::tag(&report.evidence)
        + &triage(report)
            .map(|triage| nested(&triage))
            .unwrap_or_default()
}

/// The point's reason and fix, as paragraphs.
pub fn case(report: &PointReport) -> Vec<String> {
    let fix = fix(report).map(|fix| labelled("**Fix:**", fix));
    why(report).into_iter().chain(fix).collect()
}

fn why(report: &PointReport) -> Option<String> {
    Some(labelled("", report.why?).trim_start().to_owned())
}

/// Only its id, author, severity and title.
pub fn headline(report: &PointReport) -> String {
    format!(
        "- **{}**: {}",
        literal(&report.label()),
        inline(&report.point.title)
    )
}

/// As items under a bullet: what each seat added when it agreed to a point that is agreed.
pub fn conditions(report: &PointReport) -> String {
    let replies = report
        .point
        .replies
        .iter()
        .filter(|_| report.fate == Fate::Agreed);
    let conditions = replies.filter(|(_, stance)| !stance.reason.is_empty());
    conditions
        .map(|(seat, stance)| {
            nested(&format!(
                "{} agrees: {}",
                literal(seat),
                inline(&stance.reason)
            ))
        })
        .collect()
}

/// The bullet with each proof's script and output. A page prints it too, and that would show a fold's markup as text.
pub fn bullet_with_proofs(report: &PointReport) -> String {
    let item = |evidence: &Evidence| {
        let listing = proofs::listing(evidence.proof.script, evidence.output, fenced_as);
        nested(&format!(
            "Proof ({}):\n\n{}",
            evidence.in_short(),
            listing.join("\n\n")
        ))
    };
    bullet(report) + &report.evidence.iter().map(item).collect::<String>()
}

pub fn bullet(report: &PointReport) -> String {
    bullet_within(report, usize::MAX)
}

/// A bullet with the point's reason and fix, and what was said of it. Each text is cut at `columns`.
pub fn bullet_within(report: &PointReport, columns: usize) -> String {
    let (point, label) = (&report.point, literal(&report.label()));
    let title = inline(&cut(&point.title, columns));
    let mut text = match report.section {
        Section::Dropped => format!("- **{label}**, {}: {title}", report.status()),
        _ if point.agreed_after_summary => {
            format!("- **{label}**: {title} _(agreed after the summary)_")
        }
        _ => format!("- **{label}**: {title}"),
    };
    if let Some(ruling) = &point.ruling {
        text += &format!(" **Ruling: {}.**", ruling.describe());
    }
    let mut items = Vec::from_iter(report.evidence.first().map(proofs::lead));
    items.extend(report.why.map(|why| labelled("Why:", &cut(why, columns))));
    items.extend(report.retreat.iter().map(|retreat| literal(retreat)));
    items.extend(fix(report).map(|fix| labelled("Fix:", &cut(fix, columns))));
    items.extend(agreements(report));
    text.extend(items.iter().map(|item| nested(item)));
    text += &citations::bullets(&report.cites);
    for comment in report.telling_comments() {
        text += &nested(&(said(comment, columns) + &citations::bullets(&comment.cites)));
    }
    if !report.other_ids.is_empty() && report.section != Section::Dropped {
        text += &nested(&literal(&credit(report)));
    }
    if columns == usize::MAX {
        text.extend(
            report
                .merged
                .iter()
                .map(|merged| nested(&merged_words(merged))),
        );
    }
    text
}

/// The fix, unless the summary's agreement says the same.
fn fix<'a>(report: &PointReport<'a>) -> Option<&'a str> {
    let words = |text: &str| plain(text).trim_end_matches('.').to_lowercase();
    let fix = report.fix?;
    let is_repeated = report
        .agreements
        .iter()
        .flatten()
        .any(|agreement| words(&agreement.what).contains(&words(fix)));
    (!is_repeated).then_some(fix)
}

fn agreements(report: &PointReport) -> Vec<String> {
    let told = |agreement: &Result<_, PointId>| match agreement {
        Ok(agreement) => format!("Agreement:\n{}", wording::terms(agreement, "")),
        Err(first) => format!("Agreement: the same as for {first}."),
    };
    report.agreements.iter().map(told).collect()
}

fn said(comment: &Comment, columns: usize) -> String {
    match comment.words.is_empty() {
        true => format!("{}.", literal(&comment.who)),
        false => format!(
            "{}: {}",
            literal(&comment.who),
            inline(&cut(&one_line(&comment.words), columns))
        ),
    }
}

pub fn credit(report: &PointReport) -> String {
    let point = &report.point;
    let name = |seat: &&str| match report.marks.iter().find(|(marked, _)| marked == seat) {
        Some((_, mark)) => format!("{seat} ({mark})"),
        None => seat.to_string(),
    };
    let mut finders = Vec::new();
    if !report.independent.is_empty() {
        let names: Vec<String> = report.independent.iter().map(name).collect();
        finders.push(format!("independently by {}", names.join(" and ")));
    }
    let later = report
        .finders
        .iter()
        .filter(|seat| !report.independent.contains(seat));
    finders.extend(later.map(|seat| format!("by {}", name(seat))));
    let mut text = format!("Found {}.", finders.join(", and "));
    if !report.other_ids.is_empty() {
        text += &format!(
            " Also known as {}.",
            PointId::list(report.other_ids.iter().copied())
        );
    }
    if point.agreed_after_summary {
        text += " It was agreed after the summary was written.";
    }
    text
}

/// As a bullet: the objection to the latest summary, if no revision has met it.
pub fn objection(report: &Report, columns: usize) -> Option<String> {
    let objection = report.history.standing_objection()?;
    let text = match objection.block.typed_acts() {
        Some(_) => plain(&super::block::block(objection)),
        None => objection.block.body.clone(),
    };
    let (author, text) = (literal(objection.author()), literal(&cut(&text, columns)));
    Some(format!(
        "- **{author}'s objection in block {}**, which no revision has met: {text}",
        objection.n
    ))
}
