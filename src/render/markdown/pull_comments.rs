//! A review as comments on its pull request: one for each finding at its line, and a summary.

use std::collections::HashSet;

use super::{citations, inert, proofs};
use crate::protocol::acts::Check;
use crate::protocol::frozen::markdown::code_span;
use crate::protocol::frozen::text::count;
use crate::protocol::point::PointId;
use crate::report::{PointReport, Report, Section};
use crate::review::findings::Fate;
use crate::review::omissions;

/// GitHub takes 65,536 characters, and the others more.
const MOST_BYTES: usize = 60_000;
/// Of one text. Making it inert can make it five times as long.
const TEXT_BYTES: usize = 2_000;
const TITLE_BYTES: usize = 300;
const NAMED_FILES: usize = 20;
const MOST_NOTES: usize = 6;
/// Each comment starts with a marker, by which a later run finds it again.
pub const SUMMARY_MARKER: &str = "<!-- debate: summary -->";
const FINDING_MARKER: &str = "<!-- debate: finding ";
const UNDER_WAY: &str = "> A review of commit ";

pub fn finding_marker(report: &Report, id: PointId) -> String {
    format!("{FINDING_MARKER}{id} of {} -->", report.history.header.id)
}

/// New words for a comment on a finding of another review, which nothing would bring up to date. `None` for any other.
pub fn replaced(report: &Report, body: &str) -> Option<String> {
    const NEWS: &str =
        "**Replaced:** this is from an earlier review. The summary has the findings that stand.";
    let (marker, words) = body.split_once('\n')?;
    let is_of_another =
        marker.starts_with(FINDING_MARKER) && !marker.contains(&report.history.header.id);
    (is_of_another && !words.trim_start().starts_with(NEWS)).then(|| {
        format!(
            "{marker}\n\n{NEWS}\n\n<details>\n<summary>The finding</summary>\n{words}\n\n</details>"
        )
    })
}

fn shortened(words: &str, most_bytes: usize) -> String {
    match words.len() > most_bytes {
        true => format!(
            "{}… (shortened)",
            &words[..words.floor_char_boundary(most_bytes)]
        ),
        false => words.to_owned(),
    }
}

fn short_commit(commit: &str) -> String {
    code_span(&commit[..commit.len().min(12)])
}

fn in_a_line(words: &str, most_bytes: usize) -> String {
    inert::line(&shortened(words, most_bytes))
}

/// Such as `**3.1 Major:** A failed export is lost (disputed)`.
fn title(finding: &PointReport) -> String {
    let severity = finding.gravity().word();
    let severity = severity[..1].to_uppercase() + &severity[1..];
    let fate = match finding.fate {
        Fate::Disputed | Fate::Unconfirmed => format!(" ({})", finding.fate.word()),
        _ => String::new(),
    };
    let evidence = proofs::tag(&finding.evidence);
    format!(
        "**{} {severity}:** {}{fate}{evidence}",
        finding.point.id,
        in_a_line(&finding.point.title, TITLE_BYTES)
    )
}

/// What a finding cites, with what the latest revision has first.
fn places(finding: &PointReport) -> Option<String> {
    const MOST_PLACES: usize = 5;
    let present = finding.cites.iter().map(|cite| match cite.check {
        Some(Check::Found) if cite.line.is_some() => code_span(&citations::place(cite)),
        _ => citations::label(cite),
    });
    let earlier = finding.earlier_cites.iter().map(citations::earlier_label);
    let places = present
        .chain(earlier)
        .filter(|place| place.len() <= TITLE_BYTES);
    let places: Vec<String> = places.take(MOST_PLACES).collect();
    (!places.is_empty()).then(|| places.join(", "))
}

/// Why a finding no longer stands, as a sentence.
fn end(report: &Report, finding: &PointReport) -> Option<String> {
    if finding.point.course.is_none() || finding.stands() {
        return None;
    }
    Some(match (finding.section, finding.triage()) {
        (Section::Fixed, _) => format!(
            "**Fixed** in revision {}.",
            finding.fixed_in(report.history)?
        ),
        (Section::Dismissed | Section::Deferred, Some((what, reason))) => {
            format!(
                "**{}:** {}",
                inert::line(&what),
                in_a_line(reason, TEXT_BYTES)
            )
        }
        _ => format!("**No longer stands:** it is {}.", finding.status()),
    })
}

/// A finding with its reason, its fix, and what each seat says of it.
fn case(finding: &PointReport) -> Vec<String> {
    let text = |words: &str| inert::paragraphs(&shortened(words, TEXT_BYTES));
    let mut parts = vec![title(finding)];
    let evidence = finding.evidence.first();
    parts.extend(
        evidence
            .map(|evidence| inert::line(&evidence.details))
            .filter(|details| !details.is_empty()),
    );
    parts.extend(places(finding));
    parts.extend(
        finding
            .worded_on
            .map(|revision| format!("_These words are from revision {revision}._")),
    );
    parts.extend(finding.why.map(text));
    parts.extend(finding.retreat.as_deref().map(inert::line));
    parts.extend(finding.fix.map(|fix| format!("**Fix:**\n\n{}", text(fix))));
    let mut said: Vec<String> = finding
        .telling_comments()
        .map(|comment| format!("- {}", in_a_line(&comment.sentence(), TEXT_BYTES / 2)))
        .collect();
    // The latest words are the ones that count.
    const MOST_COMMENTS: usize = 6;
    let earlier = said.len().saturating_sub(MOST_COMMENTS);
    if earlier > 0 {
        said.splice(
            ..earlier,
            [format!(
                "- … {} left out",
                count(earlier, "earlier comment")
            )],
        );
    }
    if !said.is_empty() {
        parts.push(said.join("\n"));
    }
    parts.push(format!(
        "_Found by {}._",
        inert::line(&finding.finders.join(" and "))
    ));
    if let Some(evidence) = evidence {
        let script = shortened(evidence.proof.script, 2 * TEXT_BYTES);
        parts.push("<details>\n<summary>The proof</summary>".to_owned());
        parts.extend(proofs::listing(&script, evidence.output, inert::code));
        parts.push("</details>".to_owned());
    }
    parts
}

/// The inline comment on a finding, whether it still stands or not.
pub fn of_finding(report: &Report, finding: &PointReport) -> String {
    let mut parts = vec![finding_marker(report, finding.point.id)];
    match end(report, finding) {
        None => parts.extend(case(finding)),
        Some(end) => {
            parts.extend([end, "<details>\n<summary>The finding</summary>".to_owned()]);
            parts.extend(case(finding));
            parts.push("</details>".to_owned());
        }
    }
    parts.join("\n\n")
}

/// `inline` has the findings that have a comment of their own. The summary has the others in full.
pub fn summary(
    report: &Report,
    commit: &str,
    inline: &HashSet<PointId>,
    is_published: bool,
) -> String {
    let (history, slug) = (report.history, &report.history.header.slug);
    let verdict = report
        .summary
        .as_ref()
        .map_or("No verdict yet", |summary| &summary.statement);
    let mut parts = vec![SUMMARY_MARKER.to_owned(), format!("## {verdict}")];
    if let Some(progress) = &report.progress {
        parts.push(format!(
            "**Since revision {}:** {}.",
            progress.revision - 1,
            shortened(&progress.in_words(), TEXT_BYTES)
        ));
    }
    let revision = history.latest_revision_number();
    let positions: Vec<String> = (report.positions().iter())
        .filter(|held| held.revision == revision)
        .map(|held| {
            format!(
                "- **{}:** {}",
                inert::line(held.seat),
                in_a_line(held.last, TITLE_BYTES)
            )
        })
        .collect();
    parts.push(positions.join("\n"));
    if !report.gaps.is_empty() {
        parts.push(format!(
            "**Incomplete, so the gate does not pass:** {}.",
            in_a_line(&report.gaps.join("; "), TEXT_BYTES)
        ));
    }
    if let Some(scope) = report
        .scope
        .as_ref()
        .filter(|scope| !scope.omissions.is_empty())
    {
        parts.push(format!(
            "**Not reviewed:** {}.",
            in_a_line(
                &omissions::in_words(&scope.omissions, NAMED_FILES).join("; "),
                TEXT_BYTES
            )
        ));
    }
    let notes = report.seats_notes();
    let notes = notes.iter().take(MOST_NOTES).map(|(seat, words)| {
        format!(
            "**{} notes:** {}",
            inert::line(seat),
            in_a_line(words, TEXT_BYTES / 2)
        )
    });
    let mut notes: Vec<String> = notes.collect();
    let place = if is_published {
        "In a clone"
    } else {
        "On the machine that ran this review"
    };
    let footer = format!(
        "---\n\nRevision {revision}, at commit {}. {place}, `debate doc {slug}` prints the signed review, and `debate resolve {slug} --dismiss ID -m REASON` dismisses a finding.",
        short_commit(commit)
    );
    let used = parts
        .iter()
        .chain(&notes)
        .map(|part| part.len() + 2)
        .sum::<usize>()
        + footer.len();
    parts.extend(findings_within(
        report,
        inline,
        MOST_BYTES.saturating_sub(used),
    ));
    parts.append(&mut notes);
    parts.push(footer);
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

/// Those that stand, the gravest first, and then those that are settled, for as long as there is room.
fn findings_within(report: &Report, inline: &HashSet<PointId>, mut room: usize) -> Vec<String> {
    let standing =
        report
            .findings()
            .into_iter()
            .map(|finding| match inline.contains(&finding.point.id) {
                true => format!(
                    "{} {}",
                    title(finding),
                    places(finding)
                        .map(|place| format!("at {place}"))
                        .unwrap_or_default()
                ),
                false => case(finding).join("\n\n"),
            });
    let settled = [Section::Dismissed, Section::Deferred, Section::Fixed]
        .into_iter()
        .flat_map(|section| report.in_section(section));
    let settled = settled.map(|finding| {
        format!(
            "{}\\\n{}",
            title(finding),
            end(report, finding).unwrap_or_default()
        )
    });
    let (mut parts, mut left_out) = (Vec::new(), 0);
    for (heading, entries) in [
        ("### Findings", standing.collect::<Vec<_>>()),
        ("### Settled", settled.collect()),
    ] {
        for (index, entry) in entries.into_iter().enumerate() {
            if left_out > 0 || entry.len() + 2 > room {
                left_out += 1;
                continue;
            }
            room -= entry.len() + 2;
            parts.extend((index == 0).then(|| heading.to_owned()));
            parts.push(entry);
        }
    }
    if left_out > 0 {
        parts.push(format!("**This is shortened:** the gravest findings come first, and it leaves out {left_out} more."));
    }
    parts
}

/// The summary while the seats are at work. What it said before stays below, marked as older.
pub fn under_way(commit: &str, before: Option<&str>) -> String {
    let before = before
        .and_then(|body| body.strip_prefix(SUMMARY_MARKER))
        .unwrap_or_default()
        .trim();
    let before = match before.strip_prefix(UNDER_WAY) {
        Some(rest) => rest.split_once("\n\n").map_or("", |(_, older)| older),
        None => before,
    };
    let older = if before.is_empty() {
        ""
    } else {
        " What follows is from before that."
    };
    let commit = short_commit(commit);
    format!(
        "{SUMMARY_MARKER}\n\n{UNDER_WAY}{commit} has started, and has not ended.{older}\n\n{before}"
    )
    .trim_end()
    .to_owned()
}

/// The summary of a change in which there was no code to show a seat.
pub fn of_nothing(omitted: &[omissions::Omission]) -> String {
    let files = in_a_line(
        &omissions::in_words(omitted, NAMED_FILES).join("; "),
        TEXT_BYTES,
    );
    format!("{SUMMARY_MARKER}\n\n## There is no code to review\n\n**Not reviewed:** {files}.")
}
