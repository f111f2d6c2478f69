//! The final document. Open points and rulings come from the ledger, whatever the summary says.

use super::sections::{notice, open_points, paragraphs, quoted, reservations, rulings, section};
use super::{points, typed_document, words};
use crate::protocol::format::v1::template::sections::Sections;
use crate::protocol::ledger::Ledger;
use crate::protocol::markdown::{contained, literal};
use crate::protocol::point::{PointStatus, Severity};
use crate::protocol::{Conclusion, Entry, Kind, Mode, Record, wording};

const CAVEAT: &str =
    "Agreement between models is not proof. On health, legal or money matters, see a professional before you act.";

/// The latest conclusion, with how it came about.
pub fn conclusion(record: &Record, conclusion: &Conclusion, entry: &Entry) -> String {
    let facts = words::provenance(record, conclusion).into_iter().map(|fact| format!("_{fact}_"));
    paragraphs(notice(record, entry).into_iter().chain(parts(record, entry, "Conclusion")).chain(facts))
}

pub fn draft(record: &Record, summary: &Entry) -> String {
    paragraphs(notice(record, summary).into_iter().chain(parts(record, summary, "Draft conclusion")))
}

/// What a summary concludes, as one text. A typed one is followed by what the ledger has as agreed and as unresolved.
pub fn summary_text(record: &Record, summary: &Entry) -> String {
    let mut parts = vec![wording::conclusion_text(&summary.block).into_owned()];
    if summary.block.acts.summary().is_some() {
        parts.push("### Consensus Summary".to_owned());
        parts.extend(typed_document::consensus(record, "####"));
    }
    parts.join("\n\n")
}

fn parts(record: &Record, entry: &Entry, heading: &str) -> Vec<String> {
    if record.state.typed.is_some() {
        return typed_document::parts(record, entry, heading);
    }
    let mode = record.header.mode;
    // A free debate's text is printed exactly. In the other modes it must not swallow the ledger that follows.
    let embedded = |text: &str| if mode.is_structured() { contained(text) } else { text.to_owned() };
    let title = &record.header.title;
    let mut parts =
        vec![format!("# {}", if mode.is_structured() { title.replace('<', "&lt;") } else { title.clone() })];
    parts.extend(record.brief_text().into_iter().flat_map(|brief| ["## Brief".to_owned(), embedded(brief)]));
    let ledger = Ledger::of(record);
    if mode == Mode::Discuss {
        parts.extend(report(record, &ledger, entry));
    } else {
        parts.extend([format!("## {heading}"), embedded(&entry.block.body)]);
        parts.extend(section("## Open Points", open_points(record, &ledger)));
        parts.extend(reservations(record, entry));
        parts.extend(section("## Rulings", rulings(record, &ledger)));
    }
    parts
}

pub fn agreed_findings(ledger: &Ledger) -> Vec<String> {
    let of_severity = |severity: Severity| {
        let stands = |status| matches!(status, PointStatus::Agreed | PointStatus::Noted);
        let findings = ledger.points.iter().filter(|point| point.severity == Some(severity) && stands(point.status));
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
fn report(record: &Record, ledger: &Ledger, entry: &Entry) -> Vec<String> {
    let sections = Sections::read(&entry.block.body, &["Summary", "Concrete Agreements", "Caveats"], None);
    let text = |name| sections.get(name).filter(|text| !text.trim().is_empty()).map(contained);
    let preamble = Some(sections.preamble.trim()).filter(|text| !text.is_empty()).map(contained);
    let mut parts = Vec::new();
    let mut add = |heading: &str, content: Vec<String>| {
        parts.push(format!("## {heading}"));
        parts.extend(if content.is_empty() { vec!["None.".to_owned()] } else { content });
    };
    // Agreements with no heading of their own stand in the summary.
    let elsewhere =
        entry.block.body.to_lowercase().contains("what exactly").then(|| "See the summary above.".to_owned());
    add("Summary", preamble.into_iter().chain(text("Summary")).collect());
    add("Findings (Agreed)", agreed_findings(ledger));
    add("Concrete Agreements", text("Concrete Agreements").or(elsewhere).into_iter().collect());
    let open = open_points(record, ledger);
    let unresolved = (!open.is_empty()).then(|| open.join("\n"));
    add(
        "Unresolved",
        unresolved.into_iter().chain(section("### Ruled on by the user", rulings(record, ledger))).collect(),
    );
    add("Caveats", text("Caveats").into_iter().chain([CAVEAT.to_owned()]).collect());
    parts.extend(reservations(record, entry));
    parts.extend(["## Discussion Log".to_owned(), "<details>\n<summary>Every turn</summary>".to_owned()]);
    for turn in
        record.entries.iter().filter(|turn| !turn.kind().is_aside() && turn.kind() != Kind::Seal && turn.n != entry.n)
    {
        let mut facts = vec![words::action(turn)];
        facts.extend(words::marks(turn).into_iter().chain(turn.imported.then(|| "imported".to_owned())));
        parts.push(format!("**{}**", literal(&format!("#{} {}: {}", turn.n, turn.author(), facts.join(", ")))));
        parts.push(quoted(&turn.block.body));
    }
    parts.push("</details>".to_owned());
    parts
}
