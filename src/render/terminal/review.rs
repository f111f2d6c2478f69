//! What a person needs in two minutes: what was decided, what was contested, and who signed.

use crate::render::markdown::document;
use crate::report::{Report, ReportKind};
use anstyle::Style;
use similar::ChangeTag;

use super::log::{Detail, Log};
use super::look::{self, BAD, BOLD, CAUTION, DIM, GOOD, Look};
use super::wrap;
use crate::identity::{KeyStatus, TrustList};
use crate::protocol::frozen::wording;
use crate::protocol::{Entry, History, Kind, State};
use crate::render::replaced;
use crate::report::rewrites::{self, Rewrite};

pub fn reviews(history: &History) -> impl Iterator<Item = &Entry> {
    history
        .entries
        .iter()
        .filter(|entry| entry.kind() == Kind::Review)
}

pub fn render(history: &History, trust: &TrustList, reader: Option<&str>, look: Look) -> String {
    let log = Log {
        look,
        trust,
        detail: Detail::Full,
    };
    let (slug, report) = (&history.header.slug, Report::of(history));
    let as_lines = |parts: Vec<String>| wrap::markdown(&parts.join("\n\n"), look, 0).join("\n");
    let mut text = log.heading(history) + &log.ending(history);
    let mut section = |heading: &str, content: String| {
        if !content.is_empty() {
            text.extend([
                "\n",
                &look.paint(BOLD.underline(), heading),
                "\n",
                content.trim_end(),
                "\n",
            ]);
        }
    };
    if let Some(summary) = report
        .summary
        .as_ref()
        .filter(|summary| summary.is_computed)
    {
        section(&summary.label(), as_lines(document::head(&report)));
    } else if let Some(summary) = &report.summary {
        let text = numbered(&wording::conclusion_text(&summary.entry.block), look);
        // The statement is the text's first line, so only what qualifies it is added.
        section(
            &summary.label(),
            format!("{text}\n{}", as_lines(document::head(&report).split_off(1))),
        );
    }
    section(
        "Points",
        as_lines(
            [
                document::points(&report, true),
                document::reservations(&report),
            ]
            .concat(),
        ),
    );
    for revision in rewrites::of(history) {
        let causes: String = revision
            .causes
            .iter()
            .map(|cause| log.entry(history, cause, None))
            .collect();
        section(
            &format!("Revision: #{} to #{}", revision.before.n, revision.after.n),
            causes + &changes(&revision, look),
        );
    }
    section("Keys", look.table(&key_rows(&history.state, trust)));
    let given: String = reviews(history)
        .map(|review| log.entry(history, review, None))
        .collect();
    section(
        "Reviews",
        if given.is_empty() {
            "None yet.".to_owned()
        } else {
            given
        },
    );
    if history.state.standing_conclusion().is_some() {
        let guest = reader.or(history.state.guests.first().map(String::as_str));
        let (guest, pin) = (
            guest.unwrap_or("NAME"),
            replaced::pin_option(history.tip.as_ref()),
        );
        let mut next = format!(
            "debate review {slug} --as {guest}{pin} --approve\ndebate review {slug} --as {guest}{pin} --request-changes -m TEXT"
        );
        if report.kind != ReportKind::Review {
            next += &format!("\ndebate propose {slug}");
        }
        section("Next", next);
    }
    text
}

pub fn key_rows(state: &State, trust: &TrustList) -> Vec<Vec<(Style, String)>> {
    let row = |binding: &crate::protocol::state::Binding| {
        let status = trust.status(binding);
        let remark = match () {
            _ if state.binding(&binding.name) != Some(binding) => "replaced",
            _ if !binding.has_signed => "has not signed yet",
            _ => "",
        };
        let style = if status == KeyStatus::Trusted {
            GOOD
        } else {
            CAUTION
        };
        vec![
            (BOLD, format!("  {}", binding.name)),
            (style, status.word().to_owned()),
            (DIM, binding.key.fingerprint()),
            (DIM, remark.to_owned()),
        ]
    };
    state.keys.iter().map(row).collect()
}

/// The exact lines, with the numbers that `--line` takes.
fn numbered(body: &str, look: Look) -> String {
    let mut text = String::new();
    for (line, number) in body.lines().zip(1..) {
        let style = if line.starts_with('#') {
            BOLD
        } else {
            Style::new()
        };
        for (index, part) in wrap::wrapped(vec![(style, format!("{line}\n"))], look, 7)
            .into_iter()
            .enumerate()
        {
            let margin = if index == 0 {
                format!("{number:>4} │")
            } else {
                "     │".to_owned()
            };
            text.extend([
                format!("{} {part}", look.paint(DIM, &margin)).trim_end(),
                "\n",
            ]);
        }
    }
    text
}

/// The changed lines, marked as `git diff --word-diff` marks them.
fn changes(revision: &Rewrite, look: Look) -> String {
    if revision
        .changes
        .iter()
        .all(|(tag, _)| *tag == ChangeTag::Equal)
    {
        return "The text did not change.".to_owned();
    }
    let last = revision.changes.len() - 1;
    let span = |(index, (tag, run)): (usize, &(ChangeTag, String))| match tag {
        ChangeTag::Delete => (BAD, format!("[-{run}-]")),
        ChangeTag::Insert => (GOOD, format!("{{+{run}+}}")),
        ChangeTag::Equal => match run.split_once('\n').zip(run.rsplit_once('\n')) {
            Some(((first, _), (_, end))) if run.matches('\n').count() > 2 => {
                let (first, end) = (
                    if index == 0 {
                        String::new()
                    } else {
                        format!("{first}\n")
                    },
                    if index == last { "" } else { end },
                );
                (Style::new(), format!("{first}…\n{end}"))
            }
            _ => (Style::new(), run.clone()),
        },
    };
    let lines = wrap::wrapped(
        revision.changes.iter().enumerate().map(span).collect(),
        look,
        2,
    );
    lines
        .into_iter()
        .map(|line| format!("{} {line}\n", look.paint(look::DIM, "±")))
        .collect()
}
