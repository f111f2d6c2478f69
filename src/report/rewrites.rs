//! How a conclusion changed: each rewrite, what caused it, and the words that differ.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use crate::protocol::frozen::wording::conclusion_text;
use crate::protocol::{Entry, History, Kind};

/// Past this, a coarser difference is shown.
const DIFF_TIME: Duration = Duration::from_millis(200);

pub struct Rewrite<'a> {
    pub before: &'a Entry,
    pub after: &'a Entry,
    /// The objections, requests for changes and reopenings between the two.
    pub causes: Vec<&'a Entry>,
    pub changes: Vec<(ChangeTag, String)>,
}

pub fn of(history: &History) -> Vec<Rewrite<'_>> {
    let versions: Vec<&Entry> = history
        .entries
        .iter()
        .filter(|entry| matches!(entry.kind(), Kind::Summary | Kind::Decision))
        .collect();
    let revision = |pair: &[&'_ Entry]| {
        let between = &history.entries[pair[0].n as usize..pair[1].n as usize - 1];
        let (before, after) = (
            &history.entries[pair[0].n as usize - 1],
            &history.entries[pair[1].n as usize - 1],
        );
        let causes = between
            .iter()
            .filter(|entry| entry.role.objection || entry.role.reopens)
            .collect();
        Rewrite {
            before,
            after,
            causes,
            changes: word_changes(
                &conclusion_text(&before.block),
                &conclusion_text(&after.block),
            ),
        }
    };
    versions.windows(2).map(revision).collect()
}

/// Runs of words. Changes with only a space between them are joined, which reads better.
fn word_changes(before: &str, after: &str) -> Vec<(ChangeTag, String)> {
    let diff = TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_words(before, after);
    let mut runs: Vec<(ChangeTag, String)> = Vec::new();
    let (mut removed, mut added) = (String::new(), String::new());
    let mut changes = diff.iter_all_changes().peekable();
    while let Some(change) = changes.next() {
        let next_differs = changes
            .peek()
            .is_some_and(|next| next.tag() != ChangeTag::Equal);
        let is_bridge =
            change.value() == " " && next_differs && !removed.is_empty() && !added.is_empty();
        match change.tag() {
            ChangeTag::Delete => removed.push_str(change.value()),
            ChangeTag::Insert => added.push_str(change.value()),
            ChangeTag::Equal if is_bridge => [&mut removed, &mut added]
                .into_iter()
                .for_each(|run| run.push(' ')),
            ChangeTag::Equal => {
                runs.extend(take_runs(&mut removed, &mut added));
                match runs.last_mut() {
                    Some((ChangeTag::Equal, run)) => run.push_str(change.value()),
                    _ => runs.push((ChangeTag::Equal, change.value().to_owned())),
                }
            }
        }
    }
    runs.extend(take_runs(&mut removed, &mut added));
    runs
}

fn take_runs(
    removed: &mut String,
    added: &mut String,
) -> impl Iterator<Item = (ChangeTag, String)> + use<> {
    let runs = [
        (ChangeTag::Delete, std::mem::take(removed)),
        (ChangeTag::Insert, std::mem::take(added)),
    ];
    runs.into_iter().filter(|(_, run)| !run.is_empty())
}
