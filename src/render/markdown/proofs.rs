//! A proof in Markdown: its result first, and then its script and output.

use super::text::nested;
use crate::protocol::frozen::markdown::{fenced_as, literal};
use crate::protocol::frozen::text::printable;
use crate::protocol::proof::Proof;
use crate::report::Evidence;

/// The paragraph that leads a point.
pub fn lead(evidence: &Evidence) -> String {
    let line = format!("**{}.** {}", evidence.headline, literal(&evidence.details));
    line.trim_end().to_owned()
}

/// What follows a title in a list, such as ` _(shown on 2 machines)_`. It is empty for a point with no proof.
pub fn tag(all: &[Evidence]) -> String {
    all.first().map_or(String::new(), |evidence| {
        format!(" _({})_", evidence.in_short())
    })
}

/// `fence` makes a block of code, given its language.
pub fn listing(script: &str, output: &str, fence: impl Fn(&str, &str) -> String) -> Vec<String> {
    let mut parts = vec![fence("sh", &printable(script))];
    if !output.is_empty() {
        parts.extend(["It printed:".to_owned(), fence("text", &printable(output))]);
    }
    parts
}

/// Each of a point's proofs in a fold. The first one's result has led the point already.
pub fn folds(all: &[Evidence]) -> Vec<String> {
    let mut parts = Vec::new();
    for (place, evidence) in all.iter().enumerate() {
        let title = if place == 0 {
            "The proof"
        } else {
            "Another proof"
        };
        parts.push(format!("<details>\n<summary>{title}</summary>"));
        if place > 0 {
            parts.push(lead(evidence));
        }
        parts.extend(listing(evidence.proof.script, evidence.output, fenced_as));
        parts.push("</details>".to_owned());
    }
    parts
}

/// As an item under a point or a reply in its own block, with only what its author got.
pub fn bullet(proof: Option<&Proof>) -> String {
    let Some(Proof { script, run }) = proof else {
        return String::new();
    };
    let before = run
        .before
        .map(|before| format!("; on the base, {}", before.word()));
    let mut parts = vec![format!(
        "Proof ({}{}):",
        run.result.word(),
        before.unwrap_or_default()
    )];
    parts.extend(listing(script, &run.output, fenced_as));
    nested(&parts.join("\n\n"))
}
