//! What a person needs in two minutes: what was decided, what was contested, and who signed.

use anstyle::Style;
use similar::ChangeTag;

use super::log::{Detail, Log};
use super::look::{self, BAD, BOLD, CAUTION, DIM, GOOD, Look};
use super::{points, wrap};
use crate::identity::{KeyStatus, TrustList};
use crate::protocol::frozen::wording;
use crate::protocol::ledger::Ledger;
use crate::protocol::point::PointStatus;
use crate::protocol::{Entry, History, Kind, State};
use crate::render::replaced;
use crate::report::revisions::{self, Revision};

/// The text that a reviewer reads: the summary under review, or else the latest conclusion.
pub fn subject(history: &History) -> Option<&Entry> {
    history
        .summary_under_review()
        .or(history.conclusion().map(|(_, entry)| entry))
}

/// What the subject is now, since it may not be a conclusion that stands.
pub fn subject_heading(history: &History, subject: &Entry) -> String {
    let what = match history.state.standing_conclusion() {
        Some(done) if !history.is_delivered(done.reached_at) => "Conclusion, not yet delivered",
        Some(_) => "Conclusion",
        None if history.state.review().is_some() => "Draft, not yet accepted",
        None => "Earlier conclusion, reopened since",
    };
    format!(
        "{what}: #{} by {}{}",
        subject.n,
        subject.author(),
        if subject.imported { " (imported)" } else { "" }
    )
}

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
    let (slug, ledger) = (&history.header.slug, Ledger::of(history));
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
    if let Some(subject) = subject(history) {
        section(
            &subject_heading(history, subject),
            numbered(&wording::conclusion_text(&subject.block), look),
        );
    }
    let with_status = |status| {
        ledger
            .points
            .iter()
            .filter(|point| point.status == status)
            .map(|point| points::entry(history, &ledger, point, look))
            .collect()
    };
    section("Open points", with_status(PointStatus::Open));
    if history.state.typed.is_some() {
        section("Agreed points", with_status(PointStatus::Agreed));
        let disputed = ledger.minor_disputes();
        section(
            "Minor points in dispute",
            disputed
                .map(|point| points::entry(history, &ledger, point, look))
                .collect(),
        );
    }
    let reservations = subject(history)
        .into_iter()
        .flat_map(|subject| history.reservations(subject));
    section(
        "Reservations",
        reservations
            .map(|entry| log.entry(history, entry, None))
            .collect(),
    );
    section("Rulings", with_status(PointStatus::Ruled));
    let answers = history
        .entries
        .iter()
        .filter(|entry| entry.kind() == Kind::Answer || history.header.is_steer(&entry.block));
    section(
        "The user's answers",
        answers
            .map(|answer| log.entry(history, answer, None))
            .collect(),
    );
    for revision in revisions::of(history) {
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
        section(
            "Next",
            format!(
                "debate review {slug} --as {}{} --approve | --request-changes -m TEXT\ndebate propose {slug}",
                guest.unwrap_or("NAME"),
                replaced::pin_option(history.tip.as_deref())
            ),
        );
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
fn changes(revision: &Revision, look: Look) -> String {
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
