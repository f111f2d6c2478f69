//! One row for each debate, cached in one file, so that listing thousands reads no commit.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Store;
use super::conclusions::{self, Reached};
use super::repo::cache;
use super::views::Stamp;
use crate::error::{Error, Result};
use crate::identity::TrustList;
use crate::protocol::frozen::lineage::{self, Earlier};
use crate::protocol::frozen::{markdown, text};
use crate::protocol::source::Identity;
use crate::protocol::spending::Spending;
use crate::protocol::transcript;
use crate::protocol::{
    Attr, CommitId, Entry, Header, History, Mode, Outcome, PublicKey, Slug, State, Status, names,
};
use crate::record::links;
use crate::system::files;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub slug: Slug,
    pub title: String,
    /// `None` for a transcript of the shell tool.
    pub commit: Option<CommitId>,
    pub mode: Mode,
    pub is_review: bool,
    /// The full name of the ref that its latest diff is of.
    pub reviewed_ref: Option<String>,
    pub status: Status,
    pub outcome: Option<Outcome>,
    /// A conclusion stands, and leaves dissent.
    pub is_unsettled: bool,
    pub seats: Vec<String>,
    /// The seats that a stand-in has spoken for.
    pub stand_ins: Vec<String>,
    /// The seats that have an assigned role.
    pub assigned: Vec<String>,
    pub turn: Option<String>,
    pub blocks: u32,
    /// The last activity, in microseconds since 1970.
    pub active_us: i64,
    /// In seconds since 1970, as its founder claims.
    pub started_s: Option<i64>,
    pub started_by: String,
    pub spending: Spending,
    /// The guests who have not approved the standing conclusion.
    pub reviewers: Vec<String>,
    /// The name and key that signed its first commit.
    pub founder: Option<(String, PublicKey)>,
    /// The only person who may answer, or review uninvited.
    pub user: Option<String>,
    /// A conclusion stands, and nobody has said anything of it.
    pub unreviewed: bool,
    /// It goes on after a conclusion.
    pub reopened: bool,
    /// The cap is reached with points open.
    pub tied: bool,
    /// The start of the open question.
    pub question: Option<String>,
    /// The open question, the standing conclusion, or else the last move.
    pub waits_on: u32,
    /// The file, when it is not the view that the slug implies.
    pub file: Option<String>,
    /// The view as it was when it held exactly this commit's transcript.
    pub view: Option<Stamp>,
    pub id: String,
    /// What it replaces once it concludes.
    pub supersedes: Vec<Earlier>,
    /// The same, of records that it names by their paths in the project.
    pub supersedes_files: Vec<String>,
    pub conclusions: Vec<Reached>,
    /// It depends on other debates, so it is not cached, and is empty until rows are linked.
    #[serde(skip)]
    pub superseded_by: Vec<Successor>,
    /// Likewise, the successors that have not reached its standing.
    #[serde(skip)]
    pub challenged_by: Vec<Successor>,
}

/// A concluded debate that replaces an earlier decision, or is meant to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Successor {
    pub slug: Slug,
    pub title: String,
    /// Who started it, and so signed for what it replaces.
    pub by: String,
    /// It has not reached the standing of the earlier decision, which therefore still stands.
    #[serde(skip)]
    pub is_challenger: bool,
    /// It is the same debate, which was reopened and has concluded anew.
    #[serde(skip)]
    pub is_own: bool,
}

impl Successor {
    /// What a reader of the later conclusion is told, where [`Self::is_own`].
    pub const OUTRANKED: &str = "This conclusion does not count yet. An earlier one of the same debate was approved or merged, \
        and stands until this one is too.";

    /// As in `superseded by NEW (claude)`.
    pub fn name(&self) -> String {
        match self.is_own {
            true => "its own later conclusion".to_owned(),
            false => format!("{} ({})", self.slug, self.by),
        }
    }

    /// What it has done to the earlier decision.
    pub fn verb(&self) -> &'static str {
        match self.is_challenger {
            true => "challenged",
            false => "superseded",
        }
    }
}

impl Row {
    pub fn new(header: &Header, state: &State, commit: Option<&CommitId>, active_us: i64) -> Self {
        let conclusion = state.standing_conclusion();
        let is_due = |guest: &&String| {
            conclusion.is_some_and(|conclusion| !conclusion.approved_by.contains(guest))
        };
        Self {
            slug: header.slug.clone(),
            title: header.title.clone(),
            commit: commit.cloned(),
            mode: header.mode,
            is_review: header.is_review(),
            reviewed_ref: Identity::of(header).and_then(|identity| identity.reference),
            status: state.status(),
            outcome: conclusion.map(|conclusion| conclusion.outcome),
            is_unsettled: conclusion.is_some_and(|done| done.outcome == Outcome::Unresolved),
            seats: header.participants.clone(),
            stand_ins: Vec::new(),
            assigned: header.roles().map(|(seat, _)| seat.to_owned()).collect(),
            turn: state.turn().map(str::to_owned),
            blocks: state.blocks,
            active_us,
            started_s: DateTime::parse_from_rfc3339(&header.created)
                .ok()
                .map(|time| time.timestamp()),
            started_by: header.started_by().to_owned(),
            spending: Spending::default(),
            reviewers: state.guests.iter().filter(is_due).cloned().collect(),
            founder: (header.pinned(header.founder()))
                .map(|key| (header.founder().to_owned(), key.clone())),
            user: header.user.clone(),
            unreviewed: (conclusion.zip(state.last_move.as_ref()))
                .is_some_and(|(done, last)| last.n <= done.reached_at),
            reopened: state.conclusion.is_some() && !state.has_ended(),
            tied: state.status() == Status::Open
                && state.review().is_none()
                && state.is_at_cap()
                && state.ruling.is_none()
                && state.is_contested(None),
            question: None,
            waits_on: [
                state.question.as_ref().map(|open| open.n),
                conclusion.map(|done| done.n),
                state.last_move.as_ref().map(|last| last.n),
            ]
            .into_iter()
            .flatten()
            .next()
            .unwrap_or(0),
            file: None,
            view: None,
            id: header.id.clone(),
            supersedes: lineage::superseded(header),
            supersedes_files: links::superseded_files(header),
            conclusions: conclusions::of_head(state, commit),
            superseded_by: Vec::new(),
            challenged_by: Vec::new(),
        }
    }

    pub fn started(&self) -> Option<DateTime<Utc>> {
        DateTime::from_timestamp(self.started_s?, 0)
    }

    /// The seats as people read them.
    pub fn labelled_seats(&self) -> Vec<String> {
        let label = |seat: &String| {
            if self.stand_ins.contains(seat) {
                format!("{seat} (stand-in)")
            } else if self.assigned.contains(seat) {
                format!("{seat} (role)")
            } else {
                seat.clone()
            }
        };
        self.seats.iter().map(label).collect()
    }

    /// Adds what only the blocks themselves tell.
    pub fn with_details_of(mut self, history: &History, trust: &TrustList) -> Self {
        self.conclusions = conclusions::of(history, trust);
        let stood_in: HashSet<&str> = history
            .entries
            .iter()
            .filter(|entry| entry.block.attr(Attr::StandIn).is_some())
            .map(Entry::author)
            .collect();
        self.stand_ins = self
            .seats
            .iter()
            .filter(|seat| stood_in.contains(seat.as_str()))
            .cloned()
            .collect();
        self.spending = Spending::of_entries(&history.entries);
        if self.outcome == Some(Outcome::UserResolved) {
            self.is_unsettled = history.ledger().open_points().next().is_some();
        }
        if let Some(identity) = history.revision().and_then(|revision| revision.identity) {
            self.reviewed_ref = identity.reference;
        }
        if let Some(question) = history.open_question() {
            let body = &question.block.body;
            // The points that follow are too many for one line.
            let asked = if question.block.attr(Attr::Points).is_some() {
                body.split("\n\n").next().unwrap_or(body)
            } else {
                body
            };
            self.question = Some(text::cut(&markdown::plain(asked), 200));
            self.tied = question.block.asks_for_rulings();
        }
        self
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Index {
    /// Rows depend on where the trust list makes this reader stop.
    trust: String,
    rows: Vec<Row>,
}

#[derive(Default)]
pub struct Listing {
    pub rows: Vec<Row>,
    /// Debates that could not be read; the others are listed all the same.
    pub problems: Vec<Error>,
    /// The `.md` files in the store that are not views.
    pub other_files: Vec<String>,
}

pub fn rows(store: &Store, archived: bool) -> Result<Listing> {
    let tips = if archived {
        store.repo.archived()?
    } else {
        store.repo.branches()?
    };
    if archived && tips.is_empty() {
        return Ok(Listing::default());
    }
    let path = store
        .dir()
        .join("cache")
        .join(if archived { ".archive-index" } else { ".index" });
    let trust = format!("{:?}{:?}", store.trust.entries, store.trust.admitted);
    let index = cache::read(&path)
        .filter(|index: &Index| index.trust == trust)
        .unwrap_or_default();
    let mut known: HashMap<Slug, Row> = index
        .rows
        .into_iter()
        .map(|row| (row.slug.clone(), row))
        .collect();
    let mut files: HashSet<String> = files::names_in(store.dir())?
        .into_iter()
        .filter(|name| name.ends_with(".md"))
        .collect();
    let (mut rows, mut problems, mut changed) = (Vec::new(), Vec::new(), false);
    for (slug, tip) in tips {
        let has_view = files.remove(&format!("{slug}.md"));
        match known
            .remove(&slug)
            .filter(|row| has_view && row.commit.as_ref() == Some(&tip))
        {
            Some(row) => rows.push(row),
            None => {
                changed = true;
                fresh_row(store, &slug, &mut rows, &mut problems);
            }
        }
    }
    if !archived {
        // A listing of refs leaves out one that cannot be read, and its view is no unsigned transcript.
        files.retain(|file| {
            let slug = file.trim_end_matches(".md");
            let unreadable = names::is_slug(slug)
                .then(|| store.repo.tip(&Slug::new(slug)).err())
                .flatten();
            let is_other = unreadable.is_none();
            problems.extend(unreadable);
            is_other
        });
    }
    let index = Index { trust, rows };
    if changed || !known.is_empty() {
        cache::write(&path, &index);
    }
    Ok(Listing {
        rows: index.rows,
        problems,
        other_files: files.into_iter().collect(),
    })
}

fn fresh_row(store: &Store, slug: &Slug, rows: &mut Vec<Row>, problems: &mut Vec<Error>) {
    match store.load(slug) {
        Ok(None) => {}
        Ok(Some(local)) => {
            let head = &local.head;
            // A commit's time is in whole seconds and only its signer's claim, so the arrival here bounds it.
            let claimed = head.time.saturating_mul(1_000_000).saturating_add(999_999);
            let arrived = Stamp::of(&store.views.path(slug))
                .map_or(i64::MAX, |stamp| (stamp.modified_ns / 1000) as i64);
            let cached = store
                .views
                .cached(slug)
                .filter(|cached| cached.head.commit == head.commit);
            let text = store.repo.transcript(head).unwrap_or_default();
            let has_calls = text.contains(" agent=") || text.contains(" calls=");
            let blocks = has_calls.then(|| transcript::parse(&text).ok()).flatten();
            let row = Row {
                view: cached.and_then(|cached| cached.view),
                spending: blocks
                    .map_or_else(Spending::default, |(_, blocks)| Spending::of(&blocks)),
                ..Row::new(
                    &head.header,
                    &head.state,
                    Some(&head.commit),
                    claimed.min(arrived),
                )
            };
            // The pages are one read, and the history is one for each commit.
            let has_details = head.state.question.is_some()
                || conclusions::need_history(&head.state)
                || head
                    .state
                    .typed
                    .as_ref()
                    .is_some_and(|typed| typed.tally.revised_at > 0)
                || row.outcome == Some(Outcome::UserResolved) && row.mode.is_structured()
                || has_calls && head.header.importer.is_some()
                || text.contains(" stand-in=");
            let history = has_details.then(|| store.repo.history(head).ok()).flatten();
            rows.push(match history {
                Some(history) => row.with_details_of(&history, &store.trust),
                None => row,
            });
            problems.extend(local.stop.map(|damage| damage.to_error(slug)));
        }
        Err(error) => problems.push(error),
    }
}
