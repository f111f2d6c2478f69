//! Every conclusion that a debate has reached, as far as its row must know to tell which of them counts.

use serde::{Deserialize, Serialize};

use crate::identity::TrustList;
use crate::protocol::{Attr, CommitId, Conclusion, Entry, History, Outcome, State};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reached {
    pub outcome: Outcome,
    /// The block that made it final.
    pub at: u32,
    /// The block of its first approval. A person's request for changes takes every approval back.
    pub approved_at: Option<u32>,
    /// The debate was reopened or closed since.
    pub has_lapsed: bool,
    /// Those at which it was the debate's standing conclusion, in order. A record was written from one of them.
    pub commits: Vec<CommitId>,
}

/// Otherwise [`of_head`] tells all, and a list need not read the blocks.
pub fn need_history(state: &State) -> bool {
    (state.conclusion.iter()).any(|latest| state.was_reopened || latest.reached_at < state.blocks)
}

pub fn of_head(state: &State, commit: Option<&CommitId>) -> Vec<Reached> {
    let reached = |conclusion: &Conclusion| Reached {
        outcome: conclusion.outcome,
        at: conclusion.reached_at,
        approved_at: None,
        has_lapsed: false,
        commits: Vec::from_iter(commit.cloned()),
    };
    Vec::from_iter(state.standing_conclusion().map(reached))
}

/// Oldest first. Of a code review only the latest matters, since each revision is meant to reopen it.
pub fn of(history: &History, trust: &TrustList) -> Vec<Reached> {
    let lapsed = (history.lapsed.iter())
        .filter(|_| !history.header.is_review())
        .map(|(conclusion, ended_at)| (conclusion, history.entry(*ended_at)));
    let standing = history.state.standing_conclusion();
    lapsed
        .chain(standing.map(|conclusion| (conclusion, None)))
        .map(|(conclusion, end)| reached(history, conclusion, end, trust))
        .collect()
}

fn reached(
    history: &History,
    conclusion: &Conclusion,
    end: Option<&Entry>,
    trust: &TrustList,
) -> Reached {
    let meanwhile = || {
        let since = history
            .entries
            .iter()
            .skip_while(|entry| entry.n < conclusion.reached_at);
        since.take_while(|entry| end.is_none_or(|end| entry.n < end.n))
    };
    let is_taken_back = end.is_some_and(|end| end.block.requests_changes());
    let approves = |entry: &&Entry| {
        let key = entry.signed.as_ref().map(|signed| &signed.key);
        entry.block.attr(Attr::Verdict) == Some("approve")
            && !key.is_some_and(|key| trust.is_a_seats(entry.author(), key))
            && conclusion
                .approved_by
                .iter()
                .any(|guest| guest == entry.author())
    };
    let signed = meanwhile().filter_map(|entry| entry.signed.as_ref());
    let mut commits: Vec<CommitId> = signed.map(|signed| signed.commit.clone()).collect();
    commits.dedup();
    Reached {
        outcome: conclusion.outcome,
        at: conclusion.reached_at,
        approved_at: (meanwhile().find(approves).map(|entry| entry.n)).filter(|_| !is_taken_back),
        has_lapsed: end.is_some(),
        commits,
    }
}
