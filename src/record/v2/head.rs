//! The front matter and the title, and the order of the sections.

use super::text::{self, Element};
use super::{body, confirmation, dissent};
use crate::protocol::History;
use crate::protocol::frozen::markdown::{one_line, plain};
use crate::protocol::frozen::text::printable;
use crate::protocol::frozen::text::yaml_string;
use crate::protocol::ledger::Ledger;
use crate::record::v1::date;

/// What the record's `debate-record` field says.
pub const FORMAT: &str = "2";
const TITLE_CHARS: usize = 64;
const LEAST_CLAUSE_CHARS: usize = 12;
const WIDE_LINES: &str = "<!-- markdownlint-disable line-length no-hard-tabs -->";

/// The people in the debate who have not approved its conclusion.
pub fn awaited(history: &History) -> Vec<&str> {
    let state = &history.state;
    let approved = state.conclusion.iter().flat_map(|done| &done.approved_by);
    let is_due = |guest: &&String| !approved.clone().any(|name| name == *guest);
    let due = state.guests.iter().filter(is_due);
    due.map(String::as_str).collect()
}

/// The signed part of a record: all but the team's notes.
pub fn render(history: &History, branch: &str) -> String {
    let mut page = vec![Element::Heading(1, heading(&title(history)))];
    if let Some((conclusion, summary)) = history.conclusion() {
        let ledger = Ledger::of(history);
        page.extend(body::context(history, &title(history)));
        page.extend(body::drivers(history, &ledger));
        page.extend(body::options(&ledger, summary));
        page.extend(body::outcome(history, summary));
        page.extend(body::consequences(&ledger, summary));
        page.extend(dissent::dissent(history, &ledger, summary));
        page.extend(dissent::rulings(history, &ledger));
        page.extend(confirmation::of(history, &ledger, conclusion));
    }
    let mut page = text::write(&page);
    if text::has_wide_line(&page) {
        page = format!("{WIDE_LINES}\n\n{page}");
    }
    printable(&format!("{}\n{page}\n", front_matter(history, branch))).into_owned()
}

fn front_matter(history: &History, branch: &str) -> String {
    let header = &history.header;
    let list = |names: &[String]| {
        let quoted: Vec<String> = names.iter().map(|name| yaml_string(name)).collect();
        format!("[{}]", quoted.join(", "))
    };
    let status = match awaited(history).is_empty() {
        true => "accepted",
        false => "proposed",
    };
    let outcome = (history.state.conclusion.as_ref()).map_or("none", |done| done.outcome.word());
    let commit = history.tip.as_deref().unwrap_or_default();
    let fields = [
        ("status", status.to_owned()),
        ("date", date(history)),
        ("decision-makers", list(&header.participants)),
        ("consulted", list(&history.state.guests)),
        ("debate-record", FORMAT.to_owned()),
        ("debate-outcome", outcome.to_owned()),
        ("debate-id", yaml_string(&header.id)),
        ("debate-slug", yaml_string(&header.slug)),
        ("debate-branch", yaml_string(branch)),
        ("debate-commit", yaml_string(commit)),
    ];
    let lines = fields.map(|(name, value)| format!("{name}: {value}\n"));
    format!("---\n{}---\n", lines.concat())
}

/// The debate's own title if that is short, and neither a question nor a bare slug, and otherwise the start of the decision. Plain text.
pub fn title(history: &History) -> String {
    let own = one_line(&history.header.title);
    let is_short = |text: &str| text.chars().count() <= TITLE_CHARS;
    let decision = history
        .conclusion()
        .map(|(_, summary)| body::statement(summary));
    let decision = plain(&decision.unwrap_or_default());
    let is_apt = is_short(&own) && !own.contains(['?', '？']) && own != *history.header.slug;
    let whole = match is_apt || !decision.contains(char::is_alphanumeric) {
        true => own,
        false => decision,
    };
    let ends = |marks: &[&str]| -> Vec<usize> {
        let found = marks.iter().flat_map(|mark| whole.match_indices(*mark));
        let fits = |at: &usize| *at >= LEAST_CLAUSE_CHARS && is_short(&whole[..*at]);
        found.map(|(at, _)| at).filter(fits).collect()
    };
    let short = if is_short(whole.trim_end_matches('.')) {
        whole.clone()
    } else if let Some(&end) = ends(&[". ", "; ", ", ", " (", " — ", "。", "，"])
        .iter()
        .max()
    {
        // The rest of a sentence may be its condition, so that cut is marked.
        let ends_a_sentence = whole[end..].starts_with(['.', '。']);
        format!(
            "{}{}",
            &whole[..end],
            if ends_a_sentence { "" } else { "…" }
        )
    } else {
        let start: String = whole.chars().take(TITLE_CHARS).collect();
        let words = start.rsplit_once(' ').map_or(&*start, |(words, _)| words);
        format!("{words}…")
    };
    match short.trim_end_matches(['.', ',', ';', ':', '!', '。', '，', '；', '：', '！', ' '])
    {
        "" => history.header.slug.to_string(),
        trimmed => trimmed.to_owned(),
    }
}

/// A `#` at its end would be taken for the heading's closing mark.
fn heading(title: &str) -> String {
    let words = text::literal(title);
    match words.strip_suffix('#') {
        Some(start) => format!("{start}\\#"),
        None => words,
    }
}
