//! An earlier decision, as `--recall` and `--supersedes` put it in a later debate's brief.

use super::text::section;
use super::{document, point};
use crate::protocol::frozen::markdown::fenced;
use crate::protocol::frozen::text::{cut, printable};
use crate::protocol::frozen::{lineage, wording};
use crate::protocol::secrets;
use crate::record::adr::{self, Adr};
use crate::report::{Report, Section};
use crate::store::index::Successor;

const QUESTION_COLUMNS: usize = 400;
const CUT: &str = "\n[The rest is left out.]";

/// The decision in about `most_bytes`, fenced. Its reasons, its agreed points and its dissent have a share each, so
/// that none crowds another out.
pub fn of(report: &Report, challenges: &[String], most_bytes: usize) -> String {
    let Some(summary) = &report.summary else {
        return String::new();
    };
    let header = &report.history.header;
    let mut decided = vec![format!("Topic: {} ({})", header.slug, header.title)];
    decided.extend_from_slice(challenges);
    let asked = lineage::own_words(header, report.history.brief_text().unwrap_or_default());
    if !asked.is_empty() && asked != header.title {
        decided.push(format!("Question: {}", cut(asked, QUESTION_COLUMNS)));
    }
    decided.push(format!("**Outcome:** {}.", report.outcome()));
    decided.push(summary.provenance.join(" "));
    decided.push(wording::conclusion_text(&summary.entry.block).into_owned());
    let bullets = |kind| {
        report
            .in_section(kind)
            .into_iter()
            .map(point::bullet)
            .collect()
    };
    let dissent = [
        section("## Unresolved", document::unresolved(report)),
        document::reservations(report),
        section("## Rulings", document::rulings(report)),
        section(
            "## Minor Points (listed, not agreed)",
            bullets(Section::Unconfirmed),
        ),
    ];
    let shares = [
        decided,
        section("## Agreed Points", bullets(Section::Agreed)),
        dissent.concat(),
    ];
    let mut texts =
        shares.map(|parts| secrets::redact(&printable(&parts.join("\n\n"))).into_owned());
    // The shortest takes what it needs of an equal share, and the others split the rest.
    let mut by_length: Vec<&mut String> = texts.iter_mut().collect();
    by_length.sort_by_key(|text| std::cmp::Reverse(text.len()));
    let mut left = most_bytes;
    while let Some(text) = by_length.pop() {
        let end = text.floor_char_boundary(left / (by_length.len() + 1));
        left -= end;
        if end < text.len() {
            text.replace_range(end.., CUT);
        }
    }
    let filled: Vec<String> = texts.into_iter().filter(|text| !text.is_empty()).collect();
    fenced(&filled.join("\n\n"))
}

/// A record from the project's folder in about `most_bytes`, fenced. Its decision comes first, so that no cut loses it.
pub fn of_record(
    path: &str,
    adr: &Adr,
    text: &str,
    challenges: &[String],
    most_bytes: usize,
) -> String {
    let mut parts = vec![format!(
        "Record: {path} (a file of the project, and not signed)"
    )];
    parts.extend_from_slice(challenges);
    for (label, words) in [("Status", &adr.status), ("Decision", &adr.decision)] {
        parts.extend(words.iter().map(|words| format!("{label}: {words}")));
    }
    parts.push(adr::body(text).trim().to_owned());
    let mut text = secrets::redact(&printable(&parts.join("\n\n"))).into_owned();
    if text.len() > most_bytes {
        text.replace_range(text.floor_char_boundary(most_bytes).., CUT);
    }
    fenced(&text)
}

/// A sentence for each debate that challenges a decision, and for each decision that it challenges in turn.
pub fn challenges(challengers: &[Successor], challenged: &[String]) -> Vec<String> {
    let by = |new: &Successor| match new.is_own {
        true => "Challenged by a later conclusion of the same debate, which has not displaced it."
            .to_owned(),
        false => format!(
            "Challenged by the debate {} ({}), which has concluded and has not displaced it.",
            new.slug, new.title
        ),
    };
    let of =
        |old: &String| format!("It challenges {old}, which still stands where the two differ.");
    challengers
        .iter()
        .map(by)
        .chain(challenged.iter().map(of))
        .collect()
}
