//! The document of a code review, for the author of the change.

use super::sections::{self, section};
use super::{citations, typed_document};
use crate::protocol::acts::Citation;
use crate::protocol::frozen::markdown::{contained, inline, literal, one_line};
use crate::protocol::frozen::text::count;
use crate::protocol::frozen::wording;
use crate::protocol::ledger::{Ledger, Point};
use crate::protocol::modes::Part;
use crate::protocol::point::{PointStatus, Severity};
use crate::protocol::source::{self, Base};
use crate::protocol::{Entry, History};
use crate::render::terminal::points;
use crate::report::statement;
use crate::review::findings::{Fate, StandingFinding};
use crate::review::omissions::{self, Omission};
use crate::review::{diff, gaps};

const NAMED_FILES: usize = 5;
const GROUPS: [(&str, &str, &[Fate]); 3] = [
    (
        "## Agreed Findings",
        "Agreed",
        &[Fate::Agreed, Fate::Upheld],
    ),
    ("## Disputed Findings", "Disputed", &[Fate::Disputed]),
    (
        "## Unconfirmed Findings",
        "Unconfirmed",
        &[Fate::Unconfirmed],
    ),
];

pub fn parts(history: &History, summary: &Entry, heading: &str) -> Vec<String> {
    let ledger = Ledger::of(history);
    let findings = StandingFinding::all(history, &ledger);
    let (statement, typed) = (
        statement::statement(&summary.block),
        summary.block.acts.summary(),
    );
    let mut parts = vec![
        format!("# {}", literal(&history.header.title)),
        format!("## {heading}"),
    ];
    parts.extend(verdict(history, &ledger, summary));
    let text = wording::own_text(&summary.block).filter(|text| text.trim() != statement);
    parts.extend(text.map(contained));
    parts.extend(
        typed
            .into_iter()
            .flat_map(|typed| wording::reasons(typed, "###")),
    );
    for (heading, _, fates) in GROUPS {
        let group = || {
            findings
                .iter()
                .filter(|finding| fates.contains(&finding.fate))
        };
        parts.extend(group().next().map(|_| heading.to_owned()));
        parts.extend(group().flat_map(|finding| told(history, &ledger, finding)));
    }
    parts.extend(section(
        "## Objection",
        Vec::from_iter(points::standing_objection(history, usize::MAX)),
    ));
    parts.extend(sections::reservations(history, summary));
    parts.extend(section(
        "## From the User",
        sections::users_words(history, &ledger),
    ));
    let caveats = typed.filter(|typed| typed.has(Part::Caveats));
    parts.extend(section(
        "## Caveats",
        Vec::from_iter(caveats.map(|typed| wording::list(typed, Part::Caveats))),
    ));
    parts.extend(section("## What Was Reviewed", scope(history)));
    parts.extend(sections::roles(history));
    parts.extend(log(history, &ledger));
    parts
}

/// The verdict, and all that qualifies it.
pub fn verdict(history: &History, ledger: &Ledger, summary: &Entry) -> Vec<String> {
    let statement = statement::statement(&summary.block);
    let mut parts = vec![
        format!("**Verdict:** {}", inline(&statement)),
        counts(&StandingFinding::all(history, ledger)),
    ];
    let omitted = omissions::in_diff(history.diff().unwrap_or_default());
    parts.extend(not_reviewed(&omitted));
    parts.extend(incomplete(gaps::of(history)));
    for finding in StandingFinding::all(history, ledger) {
        if let Some(retreat) = &finding.retreat {
            parts.push(format!(
                "**{}:** {}",
                inline(&finding.point.title),
                literal(retreat)
            ));
        }
    }
    parts.extend(sections::retractions(history));
    parts.push(statement::outcome_line(history, ledger, summary));
    parts
}

fn not_reviewed(omitted: &[Omission]) -> Option<String> {
    let names = omissions::in_words(omitted, NAMED_FILES).join("; ");
    (!omitted.is_empty()).then(|| format!("**Not reviewed:** {names}."))
}

fn incomplete(gaps: Vec<String>) -> Option<String> {
    (!gaps.is_empty()).then(|| {
        format!(
            "**Incomplete, so the gate does not pass:** {}.",
            gaps.join("; ")
        )
    })
}

/// The report on a change in which there was no code to show a seat.
pub fn of_nothing(title: &str, omitted: &[Omission]) -> String {
    let mut parts = vec![
        format!("# {}", literal(title)),
        "**Verdict:** There is no code to review, so no seat was called.".to_owned(),
    ];
    parts.extend(not_reviewed(omitted));
    parts.extend(incomplete(Vec::from_iter(gaps::unread(omitted))));
    sections::paragraphs(parts)
}

fn counts(findings: &[StandingFinding]) -> String {
    let group = |(_, label, fates): (&str, &str, &[Fate])| {
        let of_severity = |severity: Severity| {
            let is_one = |finding: &&StandingFinding| {
                finding.severity == severity && fates.contains(&finding.fate)
            };
            match (findings.iter().filter(is_one).count(), severity) {
                (0, _) => None,
                (number, Severity::Suggestion) => Some(count(number, severity.word())),
                (number, _) => Some(format!("{number} {}", severity.word())),
            }
        };
        let numbers: Vec<String> = Severity::ALL.into_iter().filter_map(of_severity).collect();
        (!numbers.is_empty()).then(|| format!("**{label}:** {}.", numbers.join(", ")))
    };
    let groups: Vec<String> = GROUPS.into_iter().filter_map(group).collect();
    if groups.is_empty() {
        return "**Findings:** none.".to_owned();
    }
    groups.join(" ")
}

fn told(history: &History, ledger: &Ledger, finding: &StandingFinding) -> Vec<String> {
    let point = finding.point;
    let severity = finding.severity.word();
    let mut parts = vec![format!(
        "### {}{}: {}",
        severity[..1].to_uppercase(),
        &severity[1..],
        inline(&point.title)
    )];
    parts.extend(finding.cites().into_iter().flat_map(place_and_code));
    parts.extend(finding.why().map(inline));
    parts.extend(finding.fix().map(|fix| {
        // A fix of several lines is likely to hold code.
        if fix.contains('\n') {
            format!("**Fix:**\n\n{}", sections::quoted(fix))
        } else {
            format!("**Fix:** {}", inline(fix))
        }
    }));
    let sides = points::said_of(history, ledger, point).into_iter();
    // That the others agree goes without saying for an agreed finding.
    let sides = sides.filter(|(_, words)| finding.fate != Fate::Agreed || !words.is_empty());
    let mut bullets: Vec<String> = sides
        .map(|(who, words)| {
            format!(
                "- {}",
                points::side_line(&literal(&who), &inline(&one_line(&words)))
            )
        })
        .collect();
    bullets.extend(
        point
            .ruling
            .iter()
            .map(|ruling| format!("- **Ruling: {}.**", ruling.describe())),
    );
    parts.extend((!bullets.is_empty()).then(|| bullets.join("\n")));
    parts.push(format!("_{}_", literal(&credit(finding))));
    parts
}

fn place_and_code(cite: &Citation) -> Vec<String> {
    match citations::code(cite) {
        Some(code) => vec![citations::label(cite), code],
        None => vec![citations::in_a_line(cite)],
    }
}

fn credit(finding: &StandingFinding) -> String {
    let (point, independent) = (finding.point, &finding.independent);
    let name = |seat: &&str| {
        let own = || {
            finding
                .merged
                .iter()
                .chain([&point])
                .filter(|point| point.by == *seat)
        };
        let marks = [
            own()
                .any(|point| point.by_stand_in)
                .then_some(" (a stand-in)"),
            own().any(|point| point.by_role).then_some(" (in its role)"),
        ];
        [*seat]
            .into_iter()
            .chain(marks.into_iter().flatten())
            .collect::<String>()
    };
    let later = finding
        .finders
        .iter()
        .filter(|seat| !independent.contains(seat));
    let mut finders = Vec::new();
    if !independent.is_empty() {
        let names: Vec<String> = independent.iter().map(name).collect();
        finders.push(format!("independently by {}", names.join(" and ")));
    }
    finders.extend(later.map(|seat| format!("by {}", name(seat))));
    let late = if point.agreed_after_summary {
        " It was agreed after the verdict was written."
    } else {
        ""
    };
    format!(
        "Point {}, found {}.{late}",
        point.id,
        finders.join(", and ")
    )
}

fn scope(history: &History) -> Vec<String> {
    let Some(base) = Base::of(&history.header) else {
        return Vec::new();
    };
    let Some(diff) = history.diff() else {
        return vec![format!("The project at {}.", base.describe())];
    };
    let files = diff::parse(diff);
    let lines = |sign| files.iter().map(|file| file.count(sign)).sum::<usize>();
    let left_out = omissions::in_words(&omissions::in_diff(diff), usize::MAX);
    let left_out = left_out
        .iter()
        .map(|files| format!("- Not reviewed: {files}"));
    let size = format!(
        "- {}, +{} -{}, against {}",
        count(
            files.iter().filter(|file| file.left_out.is_none()).count(),
            "file"
        ),
        lines('+'),
        lines('-'),
        base.describe()
    );
    let narrowed = source::narrowing(&history.header, history.brief_text().unwrap_or_default());
    let narrowed = narrowed.map(|words| format!("- {}", inline(words)));
    [size].into_iter().chain(narrowed).chain(left_out).collect()
}

/// What the author need not act on. The diff is theirs, so it is not repeated.
fn log(history: &History, ledger: &Ledger) -> Vec<String> {
    let dropped =
        |point: &Point| match point.status {
            PointStatus::Withdrawn => Some(typed_document::gone_line(point)),
            // Any other is told with the finding that it went into.
            PointStatus::Merged
                if point.is_disputed() || Fate::of(ledger.survivor(point)) == Fate::Dropped =>
            {
                Some(typed_document::gone_line(point))
            }
            PointStatus::Ruled if Fate::of(point) == Fate::Dropped => Some(
                points::bullet_with_sides(history, ledger, point, usize::MAX),
            ),
            _ => None,
        };
    let mut folded = section(
        "### Dropped Findings",
        ledger.points.iter().filter_map(dropped).collect(),
    );
    let brief = history
        .brief_text()
        .map(|brief| source::split_brief(&history.header, brief).0);
    folded.extend(section(
        "### Brief",
        Vec::from_iter(brief.map(sections::quoted)),
    ));
    if folded.is_empty() {
        return folded;
    }
    let start = [
        "## Discussion Log",
        "<details>\n<summary>The brief, and any findings that were dropped</summary>",
    ];
    [
        &start.map(str::to_owned)[..],
        &folded,
        &["</details>".to_owned()],
    ]
    .concat()
}
