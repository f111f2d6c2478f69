//! The final document. Open points and rulings come from the ledger, whatever the summary says.

use super::sections::{
    notice, open_points, paragraphs, quoted, reservations, roles, rulings, rulings_section, section,
};
use super::{code_report, typed_document};
use crate::protocol::frozen::markdown::{contained, literal};
use crate::protocol::frozen::sections::Sections;
use crate::protocol::frozen::wording;
use crate::protocol::ledger::Ledger;
use crate::protocol::modes::Layout;
use crate::protocol::point::{PointStatus, Severity};
use crate::protocol::{Conclusion, Entry, History, Kind, Mode};
use crate::render::terminal::points;
use crate::report::words;

const CAVEAT: &str = "Agreement between models is not proof. On health, legal or money matters, see a professional before you act.";

/// The latest conclusion, with how it came about.
pub fn conclusion(history: &History, conclusion: &Conclusion, entry: &Entry) -> String {
    let facts = words::provenance(history, conclusion)
        .into_iter()
        .map(|fact| format!("_{fact}_"));
    paragraphs(
        notice(history, entry)
            .into_iter()
            .chain(parts(history, entry, "Conclusion"))
            .chain(facts),
    )
}

pub fn draft(history: &History, summary: &Entry) -> String {
    paragraphs(notice(history, summary).into_iter().chain(parts(
        history,
        summary,
        "Draft conclusion",
    )))
}

/// What a summary concludes, as one text. A typed one is followed by what the ledger has as agreed and as unresolved.
pub fn summary_text(history: &History, summary: &Entry) -> String {
    let mut parts = vec![wording::conclusion_text(&summary.block).into_owned()];
    if summary.block.acts.summary().is_some() {
        parts.push("### Consensus Summary".to_owned());
        parts.extend(typed_document::consensus(history, "####"));
    }
    parts.join("\n\n")
}

fn parts(history: &History, entry: &Entry, heading: &str) -> Vec<String> {
    if history.header.mode.spec().layout() == Some(Layout::Findings) {
        return code_report::parts(history, entry, heading);
    }
    if history.state.typed.is_some() {
        return typed_document::parts(history, entry, heading);
    }
    let mode = history.header.mode;
    // A free debate's text is printed exactly. In the other modes it must not swallow the ledger that follows.
    let embedded = |text: &str| {
        if mode.is_structured() {
            contained(text)
        } else {
            text.to_owned()
        }
    };
    let title = &history.header.title;
    let mut parts = vec![format!(
        "# {}",
        if mode.is_structured() {
            title.replace('<', "&lt;")
        } else {
            title.clone()
        }
    )];
    parts.extend(
        history
            .brief_text()
            .into_iter()
            .flat_map(|brief| ["## Brief".to_owned(), embedded(brief)]),
    );
    parts.extend(roles(history));
    let ledger = Ledger::of(history);
    if mode == Mode::Discuss {
        parts.extend(report(history, &ledger, entry));
    } else {
        parts.extend([format!("## {heading}"), embedded(&entry.block.body)]);
        parts.extend(section("## Open Points", open_points(history, &ledger)));
        parts.extend(reservations(history, entry));
        parts.extend(rulings_section(history, &ledger));
    }
    parts
}

pub fn agreed_findings(ledger: &Ledger) -> Vec<String> {
    let of_severity = |severity: Severity| {
        let stands = |status| matches!(status, PointStatus::Agreed | PointStatus::Noted);
        let findings = ledger
            .points
            .iter()
            .filter(|point| point.severity == Some(severity) && stands(point.status));
        let heading = match severity {
            Severity::Critical => "### Critical",
            Severity::Major => "### Major",
            Severity::Minor => "### Minor (listed, not argued)",
            Severity::Suggestion => "### Suggestions (listed, not argued)",
        };
        section(heading, findings.map(points::bullet).collect())
    };
    Severity::ALL.into_iter().flat_map(of_severity).collect()
}

/// The consensus report of the `discuss` mode.
fn report(history: &History, ledger: &Ledger, entry: &Entry) -> Vec<String> {
    let sections = Sections::read(
        &entry.block.body,
        &["Summary", "Concrete Agreements", "Caveats"],
        None,
    );
    let text = |name| {
        sections
            .get(name)
            .filter(|text| !text.trim().is_empty())
            .map(contained)
    };
    let preamble = Some(sections.preamble.trim())
        .filter(|text| !text.is_empty())
        .map(contained);
    let mut parts = Vec::new();
    let mut add = |heading: &str, content: Vec<String>| {
        parts.push(format!("## {heading}"));
        parts.extend(if content.is_empty() {
            vec!["None.".to_owned()]
        } else {
            content
        });
    };
    // Agreements with no heading of their own stand in the summary.
    let elsewhere = entry
        .block
        .body
        .to_lowercase()
        .contains("what exactly")
        .then(|| "See the summary above.".to_owned());
    add(
        "Summary",
        preamble.into_iter().chain(text("Summary")).collect(),
    );
    add("Findings (Agreed)", agreed_findings(ledger));
    add(
        "Concrete Agreements",
        text("Concrete Agreements")
            .or(elsewhere)
            .into_iter()
            .collect(),
    );
    let open = open_points(history, ledger);
    let unresolved = (!open.is_empty()).then(|| open.join("\n"));
    add(
        "Unresolved",
        unresolved
            .into_iter()
            .chain(section(
                "### Ruled on by the user",
                rulings(history, ledger),
            ))
            .collect(),
    );
    add(
        "Caveats",
        text("Caveats")
            .into_iter()
            .chain([CAVEAT.to_owned()])
            .collect(),
    );
    parts.extend(reservations(history, entry));
    parts.extend([
        "## Discussion Log".to_owned(),
        "<details>\n<summary>Every turn</summary>".to_owned(),
    ]);
    for turn in history
        .entries
        .iter()
        .filter(|turn| !turn.kind().is_aside() && turn.kind() != Kind::Seal && turn.n != entry.n)
    {
        let mut facts = vec![words::action(turn)];
        facts.extend(
            words::marks(turn)
                .into_iter()
                .chain(turn.imported.then(|| "imported".to_owned())),
        );
        parts.push(format!(
            "**{}**",
            literal(&format!(
                "#{} {}: {}",
                turn.n,
                turn.author(),
                facts.join(", ")
            ))
        ));
        parts.push(quoted(&turn.block.body));
    }
    parts.push("</details>".to_owned());
    parts
}
