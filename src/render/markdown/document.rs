//! The document that `doc` prints: which sections it has, and in what order.

use super::text::{decision_line, paragraphs, quoted, section};
use super::{discussion_log, point};
use crate::protocol::format::v3::draft;
use crate::protocol::frozen::markdown::{contained, fenced_as, inline, literal};
use crate::protocol::frozen::text::count;
use crate::protocol::frozen::wording;
use crate::protocol::modes::Part;
use crate::protocol::{Entry, Kind};
use crate::report::bill::{self, Bill};
use crate::report::draft::Draft;
use crate::report::{
    Report, ReportKind, SeatPosition, Section, SummaryReport, SummaryStatus, words,
};
use crate::review::gate;
use crate::review::omissions::{self, Omission};
use crate::store::index::Successor;

const NAMED_FILES: usize = 5;
const CAVEAT: &str = "Agreement between models is not proof.";

/// The whole document. It is empty for a debate that has no summary.
pub fn whole(report: &Report) -> String {
    report.summary.as_ref().map_or_else(String::new, |summary| {
        around(report, summary, discussion_log::of(report))
    })
}

/// The same without the folded log, for a terminal that cannot fold it.
pub fn without_log(report: &Report) -> String {
    report
        .summary
        .as_ref()
        .map_or_else(String::new, |summary| around(report, summary, Vec::new()))
}

fn around(report: &Report, summary: &SummaryReport, log: Vec<String>) -> String {
    let (history, title) = (report.history, &report.history.header.title);
    // A free debate's text is printed exactly. In the other modes it must not swallow the sections that follow.
    let is_free = report.kind == ReportKind::Free;
    let mut parts = Vec::from_iter(notice(report));
    parts.push(format!(
        "# {}",
        if is_free {
            title.clone()
        } else {
            title.replace('<', "&lt;")
        }
    ));
    let mut brief = Vec::new();
    if let Some(text) = history
        .brief_text()
        // The user has the change or the text already.
        .filter(|_| report.kind != ReportKind::Review && !draft::is_required(&history.header))
    {
        brief = vec![
            "## Brief".to_owned(),
            if is_free {
                text.to_owned()
            } else {
                contained(text)
            },
        ];
    }
    // The documents of format 1 are known to begin with the brief.
    if history.state.typed.is_none() {
        parts.append(&mut brief);
    }
    parts.push(match summary.status {
        SummaryStatus::Draft => "## Draft conclusion".to_owned(),
        _ => "## Conclusion".to_owned(),
    });
    parts.extend(body(report));
    let role = |(seat, role)| format!("- **{}**: {}", literal(seat), literal(role));
    parts.extend(section(
        "## Assigned Roles",
        history.header.roles().map(role).collect(),
    ));
    parts.extend(brief.into_iter().chain(log));
    if let Some(bill) = Bill::of(report) {
        parts.push("## The Bill".to_owned());
        parts.extend(of_bill(&bill));
    }
    // Scripts look for these on the last lines.
    parts.extend(summary.provenance.iter().map(|fact| format!("_{fact}_")));
    paragraphs(parts)
}

pub fn of_bill(bill: &Bill) -> Vec<String> {
    let bullet = |(who, words): (String, String)| format!("- **{}**: {words}", literal(&who));
    let seats: Vec<String> = bill.lines().into_iter().map(bullet).collect();
    let mut parts = vec![bill::in_words(&bill.total), seats.join("\n")];
    parts.extend(bill.warnings().iter().map(|warning| literal(warning)));
    parts
}

/// From the decision to the caveats: what a page shows under its own heading.
pub fn body(report: &Report) -> Vec<String> {
    let Some(summary) = &report.summary else {
        return points(report, true);
    };
    let mut parts = match report.kind {
        ReportKind::Free => vec![summary.entry.block.body.clone()],
        _ if report.history.state.typed.is_none() => vec![contained(&summary.entry.block.body)],
        _ => head(report)
            .into_iter()
            .chain(summary.text.map(contained))
            .collect(),
    };
    let mut caveats = Vec::new();
    if let Some(typed) = summary.typed {
        parts.extend(wording::reasons(typed, "###"));
        let in_plan =
            |part: &Part| typed.has(*part) && !matches!(part, Part::Agreements | Part::Caveats);
        let plan: Vec<Part> = Part::ALL.into_iter().filter(in_plan).collect();
        if !plan.is_empty() {
            parts.push("## Final Plan".to_owned());
        }
        parts.extend(
            plan.into_iter()
                .map(|part| format!("### {}\n{}", part.heading(), wording::list(typed, part))),
        );
        if typed.has(Part::Caveats) {
            caveats.push(wording::list(typed, Part::Caveats));
        }
    }
    // Scripts take a free debate's document for the agreed text, so it leaves out the questions on the way there.
    parts.extend(points(report, report.kind != ReportKind::Free));
    parts.extend(reservations(report));
    if let Some(draft) = &summary.draft {
        parts.extend(revised_draft(report, summary, draft));
    }
    let note =
        |(seat, words): (&str, &str)| format!("{} wrote:\n\n{}", literal(seat), quoted(words));
    let notes: Vec<String> = report.seats_notes().into_iter().map(note).collect();
    if !notes.is_empty() {
        parts.push("## Notes from the Seats".to_owned());
        parts.extend(notes);
    }
    if report.history.state.typed.is_some() && report.kind != ReportKind::Review {
        let lines = report
            .positions()
            .into_iter()
            .flat_map(|position| position.lines());
        let bullets =
            lines.map(|(who, words)| format!("- **{}**: {}", literal(&who), inline(&words)));
        parts.extend(section("## Positions", bullets.collect()));
    }
    if report.kind == ReportKind::Discussion {
        caveats.push(format!("\n{CAVEAT}"));
    }
    parts.extend(section(
        "## Caveats",
        Vec::from_iter((!caveats.is_empty()).then(|| caveats.join("\n").trim().to_owned())),
    ));
    parts.extend(section("## What Was Reviewed", scope(report)));
    parts
}

fn revised_draft(report: &Report, summary: &SummaryReport, draft: &Draft) -> Vec<String> {
    let slug = &report.history.header.slug;
    let mut parts = vec!["## Revised Draft".to_owned()];
    match draft.changes() {
        None => parts.push(fenced_as("markdown", draft.text)),
        Some(changes) if changes.is_empty() => parts.push("The text is unchanged.".to_owned()),
        Some(changes) => {
            let mut lead = "These are the changes to the original.".to_owned();
            if summary.conclusion.is_some() {
                lead += &format!(" `debate export {slug} --format draft` prints the whole text.");
            }
            parts.extend([lead, fenced_as("diff", &changes)]);
        }
    }
    parts
}

/// The decision or the verdict, and all that qualifies it.
pub fn head(report: &Report) -> Vec<String> {
    let Some(summary) = &report.summary else {
        return Vec::new();
    };
    let mut parts = vec![decision_line(report.kind, &summary.statement)];
    if let Some(progress) = &report.progress {
        let (before, words) = (progress.revision - 1, progress.in_words());
        parts.push(format!("**Since revision {before}:** {words}."));
    }
    if summary.is_computed {
        parts.extend(last_positions(report));
    }
    if report.kind == ReportKind::Review {
        let counts: Vec<String> = report
            .counts()
            .iter()
            .map(|(label, numbers)| format!("**{label}:** {numbers}."))
            .collect();
        parts.push(if counts.is_empty() {
            format!(
                "**Findings:** none{}.",
                if report.progress.is_some() {
                    " that stand"
                } else {
                    ""
                }
            )
        } else {
            counts.join(" ")
        });
        let omitted = report
            .scope
            .as_ref()
            .map_or(&[][..], |scope| &scope.omissions);
        parts.extend(coverage(omitted, &report.gaps));
    }
    parts.extend(proofs_line(report));
    for (seat, words) in report.retractions() {
        parts.push(format!(
            "**Retracted by {}:** {}",
            literal(seat),
            inline(words)
        ));
    }
    parts.push(format!("**Outcome:** {}.", report.outcome()));
    parts
}

fn proofs_line(report: &Report) -> Option<String> {
    let standing = report.points.iter().filter(|point| point.stands());
    let overview = crate::report::evidence::overview(
        standing.map(|point| (point.point.id, &point.evidence[..])),
    )?;
    Some(format!("**Proofs:** {overview}."))
}

fn last_positions(report: &Report) -> Option<String> {
    let latest = report.history.latest_revision_number();
    let bullet = |held: &SeatPosition| {
        let when = if held.revision < latest {
            format!(", on revision {}", held.revision)
        } else {
            String::new()
        };
        format!("- **{}{when}:** {}", literal(held.seat), inline(held.last))
    };
    let bullets: Vec<String> = report.positions().iter().map(bullet).collect();
    (!bullets.is_empty()).then(|| bullets.join("\n"))
}

fn coverage(omitted: &[Omission], gaps: &[String]) -> Vec<String> {
    let mut parts = Vec::new();
    if !omitted.is_empty() {
        parts.push(format!(
            "**Not reviewed:** {}.",
            omissions::in_words(omitted, NAMED_FILES).join("; ")
        ));
    }
    if !gaps.is_empty() {
        parts.push(format!(
            "**Incomplete, so the gate does not pass:** {}.",
            gaps.join("; ")
        ));
    }
    parts
}

/// Every point that was not dropped, under its section's heading.
pub fn points(report: &Report, with_answers: bool) -> Vec<String> {
    let mut parts = Vec::new();
    for (kind, heading, points) in report.sections() {
        let mut content = Vec::new();
        let mut bullets = Vec::new();
        match report.kind {
            _ if matches!(
                kind,
                Section::Dismissed | Section::Deferred | Section::Fixed
            ) =>
            {
                bullets.extend(points.into_iter().map(point::settled))
            }
            ReportKind::Review => content.extend(points.into_iter().flat_map(point::finding)),
            _ => bullets.extend(points.into_iter().map(point::bullet_with_proofs)),
        }
        match kind {
            Section::Disputed => bullets.extend(point::objection(report, usize::MAX)),
            Section::Ruled => bullets.extend(users_words(report, with_answers)),
            _ => {}
        }
        let is_typed = report
            .summary
            .as_ref()
            .is_some_and(|summary| summary.typed.is_some());
        let is_expected = matches!(kind, Section::Agreed | Section::Disputed)
            && (report.kind == ReportKind::Discussion
                || report.kind == ReportKind::Deliberation && is_typed);
        if !bullets.is_empty() {
            content.push(bullets.join("\n"));
        } else if is_expected {
            content.push("None.".to_owned());
        }
        if !content.is_empty() {
            parts.push(format!("## {heading}"));
        }
        parts.extend(content);
    }
    parts
}

fn users_words(report: &Report, with_answers: bool) -> Vec<String> {
    let bullet = |(entry, words): (&Entry, String)| {
        let verb = if entry.kind() == Kind::Answer {
            "answered"
        } else {
            "steered"
        };
        format!(
            "- The user {verb}, in block {}: {}",
            entry.n,
            literal(&words)
        )
    };
    let is_wanted = |(entry, _): &(&Entry, String)| with_answers || entry.kind() != Kind::Answer;
    report
        .users_words()
        .into_iter()
        .filter(is_wanted)
        .map(bullet)
        .collect()
}

pub fn reservations(report: &Report) -> Vec<String> {
    let told = |entry: &Entry| {
        format!(
            "{} accepted, and said:\n\n{}",
            literal(entry.author()),
            quoted(&entry.block.body)
        )
    };
    let told: Vec<String> = report.reservations().into_iter().map(told).collect();
    section(
        "## Reservations",
        Vec::from_iter((!told.is_empty()).then(|| told.join("\n\n"))),
    )
}

fn scope(report: &Report) -> Vec<String> {
    let Some(scope) = &report.scope else {
        return Vec::new();
    };
    let Some([files, added, removed]) = scope.size else {
        return vec![format!("The project at {}.", scope.base.describe())];
    };
    let mut bullets = vec![format!(
        "- {}{}, +{added} -{removed}, against {}",
        if scope.revision > 1 {
            format!("Revision {}: ", scope.revision)
        } else {
            String::new()
        },
        count(files, "file"),
        scope.base.describe()
    )];
    bullets.extend(scope.narrowing.map(|words| format!("- {}", inline(words))));
    let omitted = omissions::in_words(&scope.omissions, usize::MAX);
    bullets.extend(
        omitted
            .iter()
            .map(|files| format!("- Not reviewed: {files}")),
    );
    bullets
}

/// Why the summary is not a conclusion that stands, if it is not.
pub fn notice(report: &Report) -> Option<String> {
    let (summary, state) = (
        report.summary.as_ref()?,
        words::state_in_words(&report.history.state),
    );
    let origin = if summary.entry.imported {
        "imported summary"
    } else {
        "summary"
    };
    match summary.status {
        SummaryStatus::Draft => Some(format!(
            "> DRAFT: this {origin} by {} has not been accepted. The debate is {state}.",
            summary.entry.author()
        )),
        SummaryStatus::Reopened if summary.is_computed => Some(format!(
            "> This review has not ended, so its findings may still change. It is {state}."
        )),
        SummaryStatus::Reopened => Some(format!(
            "> This debate was reopened after the conclusion below. It is now {state}."
        )),
        SummaryStatus::Standing | SummaryStatus::Undelivered => {
            let drift = report.history.drift.as_ref()?;
            Some(format!(
                "> Out of date: {drift}. What follows is about the code that was reviewed."
            ))
        }
    }
}

/// What stands above the document of a decision that was replaced, or is challenged.
pub fn superseded_notice(successors: &[Successor]) -> String {
    let told = |new: &Successor| {
        if new.is_own {
            return format!("> {}\n\n", Successor::OUTRANKED);
        }
        let (by, title) = (literal(&new.by), literal(&new.title));
        format!(
            "> This decision is {} by `{}` (started by {by}): {title}\n\n",
            new.verb(),
            new.slug
        )
    };
    successors.iter().map(told).collect()
}

/// What a summary concludes, as one text. A typed one is followed by what is agreed and what is unresolved.
pub fn summary_text(report: &Report, summary: &Entry) -> String {
    if report.history.header.is_revisable() {
        return body(report).join("\n\n");
    }
    let mut parts = vec![wording::conclusion_text(&summary.block).into_owned()];
    if summary.block.acts.summary().is_some() {
        parts.push("### Consensus Summary".to_owned());
        parts.extend(consensus(report, "####"));
    }
    parts.join("\n\n")
}

/// What is agreed and what is not, under the two headings that a summary in Markdown has for them.
pub fn consensus(report: &Report, level: &str) -> Vec<String> {
    let agreed = report
        .in_section(Section::Agreed)
        .into_iter()
        .map(point::bullet)
        .collect();
    let groups = [
        ("Agreed Points", agreed),
        ("Unresolved Disagreements", unresolved(report)),
    ];
    let or_none = |bullets: Vec<String>| {
        if bullets.is_empty() {
            "None.".to_owned()
        } else {
            bullets.join("\n")
        }
    };
    groups
        .into_iter()
        .flat_map(|(heading, bullets)| [format!("{level} {heading}"), or_none(bullets)])
        .collect()
}

/// A bullet for each point that is disputed or still open, and for an objection that no revision has met.
pub fn unresolved(report: &Report) -> Vec<String> {
    let mut points = report.in_section(Section::Disputed);
    if report.kind == ReportKind::Review {
        points.extend(report.in_section(Section::Unconfirmed));
    }
    points
        .into_iter()
        .map(point::bullet)
        .chain(point::objection(report, usize::MAX))
        .collect()
}

/// A bullet for each point that the user ruled on, and for all else that they said.
pub fn rulings(report: &Report) -> Vec<String> {
    report
        .in_section(Section::Ruled)
        .into_iter()
        .map(point::bullet)
        .chain(users_words(report, report.kind != ReportKind::Free))
        .collect()
}

/// The report on a change in which there was no code to show a seat.
pub fn of_nothing(title: &str, omitted: &[Omission]) -> String {
    let verdict = "**Verdict:** There is no code to review, so no seat was called.".to_owned();
    let coverage = coverage(omitted, &Vec::from_iter(gate::unread(omitted)));
    paragraphs(
        [format!("# {}", literal(title)), verdict]
            .into_iter()
            .chain(coverage),
    )
}
