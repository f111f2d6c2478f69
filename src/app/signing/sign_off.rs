//! An acceptance, a review, an answer or a ruling is signed only on what its author was shown.

use super::request::Move;
use crate::app::App;
use crate::app::shown::{self, Pin};
use crate::error::{Error, Hint, Result};
use crate::protocol::acts::Act;
use crate::protocol::frozen::markdown::one_line;
use crate::protocol::ledger::Point;
use crate::protocol::point::PointId;
use crate::protocol::ruling::{self, Ruling};
use crate::protocol::{CommitId, Entry, History, Kind, Rule, State};
use crate::render::replaced;
use crate::store::Head;
use crate::store::repo::verify;
use crate::store::shown::Subject;

/// What a move of this kind signs off.
pub fn subject(kind: Kind) -> Option<Subject> {
    match kind {
        Kind::Acceptance => Some(Subject::Draft),
        Kind::Review => Some(Subject::Summary),
        Kind::Answer | Kind::Steer | Kind::Triage => Some(Subject::Question),
        _ => None,
    }
}

/// Whether a move of this kind is on points alone, and on no block.
pub fn is_on_points(kind: Kind) -> bool {
    matches!(kind, Kind::Steer | Kind::Triage)
}

/// The number of the block that `spoken` would be on.
fn standing(state: &State, spoken: &Move) -> Option<u32> {
    let under_review = state.review().map(|review| review.summary);
    match spoken.kind {
        Kind::Acceptance => under_review,
        // An objection signs nothing off, but may name what it objects to.
        Kind::Post if spoken.pin.is_some() => under_review,
        Kind::Review => state.standing_conclusion().map(|conclusion| conclusion.n),
        Kind::Answer => state.question.as_ref().map(|question| question.n),
        // Its rulings are on the points as the last block leaves them.
        Kind::Steer | Kind::Triage => state.last_move.as_ref().map(|last| last.n),
        _ => None,
    }
}

/// Block `n` stands in the place of what the author was shown.
pub struct Replacement {
    n: u32,
    /// Only points were signed off, and no block.
    is_of_points: bool,
    now: History,
    /// `None` if this store cannot read it.
    then: Option<History>,
}

/// Why the author counts as having been shown a commit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    Named,
    /// The door showed it to this very author.
    Door,
    /// The store showed it last. Whatever was only fetched since has not been read.
    Shown,
    /// The store signed off there, and has shown nothing: a script that never looks, or one that reads elsewhere.
    Signed,
}

pub fn replacement(app: &App, head: &Head, spoken: &Move) -> Result<Option<Replacement>> {
    let Some(n) = standing(&head.state, spoken) else {
        return Ok(None);
    };
    if spoken.kind == Kind::Steer
        && ruling::read(&spoken.body, &head.header.participants).is_empty()
    {
        return Ok(None);
    }
    let slug = head.slug();
    let remembered = subject(spoken.kind).and_then(|subject| app.store.shown.get(slug, subject));
    let shown = match (&spoken.pin, &spoken.shown) {
        (Some(Pin::Commit(commit)), _) => Some((commit.as_str(), Evidence::Named)),
        (_, Some(commit)) => Some((commit.as_str(), Evidence::Door)),
        _ => remembered.as_ref().map(|last| {
            (
                last.commit.as_str(),
                if last.was_shown {
                    Evidence::Shown
                } else {
                    Evidence::Signed
                },
            )
        }),
    };
    let names_another =
        matches!(&spoken.pin, Some(Pin::Block(name)) if !is_named(&head.state, n, name));
    let is_plainly_current = |(commit, evidence): (&str, Evidence)| {
        head.commit.starts_with(commit)
            || evidence == Evidence::Signed
                && spoken.held.as_ref() == Some(&head.commit)
                && leads_to(app, &CommitId::new(commit), head)
    };
    if !names_another && shown.is_none_or(is_plainly_current) {
        return Ok(None);
    }
    let found = Replacement {
        n,
        is_of_points: is_on_points(spoken.kind),
        now: app.store.repo.history(head)?,
        then: shown.and_then(|(commit, _)| shown::history_at(app, slug, commit)),
    };
    let is_replaced = match (shown, &found.then) {
        (Some((_, evidence)), Some(then)) if !names_another => {
            found.differs_from(then, spoken, evidence)
                && !found.may_have_been_read(app, then, spoken, evidence)
        }
        _ => true,
    };
    Ok(is_replaced.then_some(found))
}

fn is_named(state: &State, n: u32, name: &str) -> bool {
    let is_its_id = state.question.as_ref().is_some_and(|open| open.id == name);
    is_its_id || name == n.to_string()
}

fn leads_to(app: &App, commit: &CommitId, head: &Head) -> bool {
    app.store.repo.objects().is_ok_and(|objects| {
        verify::walk(&objects, &head.commit, Some(commit)).is_ok_and(|(_, is_met)| is_met)
    })
}

/// The latest block of the sort that `spoken` is on.
fn latest<'a>(history: &'a History, spoken: &Move) -> Option<&'a Entry> {
    if spoken.kind == Kind::Review && history.header.is_revisable() {
        return history.conclusion().map(|(_, entry)| entry);
    }
    history.entries.iter().rfind(|entry| match spoken.kind {
        Kind::Answer => entry.kind() == Kind::Question,
        Kind::Steer | Kind::Triage => false,
        _ => matches!(entry.kind(), Kind::Summary | Kind::Decision),
    })
}

/// All that a ruling takes up: the point, and what the seat that it names has said of it.
pub fn ruled_words(point: &Point, ruling: Option<&Ruling>) -> String {
    let mut words = point.text.clone();
    words.extend(point.severity.map(|rating| format!(" ({})", rating.word())));
    words.extend(point.fix.as_ref().map(|fix| format!(" Fix: {fix}")));
    if let Some(Ruling::Side(seat) | Ruling::Delegate(seat)) = ruling
        && let Some(stance) = point.replies.get(seat)
    {
        words += &format!(" [{seat}: {}] {}", stance.verdict.word(), stance.reason);
    }
    one_line(&words)
}

impl Replacement {
    fn stands(&self, then: &History, entry: &Entry) -> bool {
        shown::place_now(then, entry, &self.now).is_some_and(|entry| entry.n == self.n)
    }

    fn differs_from(&self, then: &History, spoken: &Move, evidence: Evidence) -> bool {
        match latest(then, spoken) {
            Some(entry) => !self.stands(then, entry),
            None if self.is_of_points => !self.reworded(then, spoken).is_empty(),
            None => evidence == Evidence::Named || !self.reworded(then, spoken).is_empty(),
        }
    }

    /// Whether the author could have read what stands, though this store did not show it.
    fn may_have_been_read(
        &self,
        app: &App,
        then: &History,
        spoken: &Move,
        evidence: Evidence,
    ) -> bool {
        if matches!(evidence, Evidence::Named | Evidence::Door) {
            return false;
        }
        if spoken.pin.is_some() || spoken.seen.is_some() {
            // They give its number, so only a block that had the same number can have misled them.
            return latest(then, spoken).is_none_or(|entry| entry.n != self.n);
        }
        let was_held = |held: History| {
            let entry = standing(&held.state, spoken).and_then(|n| held.entry(n));
            entry.is_some_and(|entry| self.stands(&held, entry))
        };
        let held = spoken.held.as_ref();
        evidence == Evidence::Signed
            && shown::last_move_now(then, &self.now).is_some()
            && held
                .and_then(|commit| shown::history_at(app, &self.now.header.slug, commit))
                .is_some_and(was_held)
    }

    /// The points that `spoken` rules on and that said something else then, each with both wordings.
    fn reworded(&self, then: &History, spoken: &Move) -> Vec<(PointId, String, String)> {
        if !matches!(spoken.kind, Kind::Answer | Kind::Steer | Kind::Triage) {
            return Vec::new();
        }
        let (before, after) = (then.ledger(), self.now.ledger());
        let changed = |(id, ruling): (PointId, Option<Ruling>)| {
            let old = ruled_words(before.find(id)?, ruling.as_ref());
            let new = ruled_words(after.find(id)?, ruling.as_ref());
            (old != new).then_some((id, old, new))
        };
        let triaged = spoken.acts.iter().filter_map(|act| match act {
            Act::Triage { point, .. } => Some((*point, None)),
            _ => None,
        });
        let rulings = ruling::read(&spoken.body, &self.now.header.participants);
        let ruled = rulings.into_iter().map(|(id, ruling)| (id, Some(ruling)));
        triaged.chain(ruled).filter_map(changed).collect()
    }

    pub fn refusal(&self) -> Error {
        if self.is_of_points {
            let slug = &self.now.header.slug;
            let why =
                format!("a point of {slug} was reworded since it was shown, so nothing was signed");
            return Error::refused(Rule::Unseen, why);
        }
        if self.now.header.is_revisable() && self.entry().kind() == Kind::Post {
            let slug = &self.now.header.slug;
            let why =
                format!("the review {slug} has gone on since it was shown, so nothing was signed");
            return Error::refused(Rule::Unseen, why)
                .hint(format!("`debate doc {slug}` shows its verdict now"));
        }
        let noun = self.entry().kind().noun();
        Error::refused(
            Rule::Unseen,
            format!(
                "{noun} {} of {} is not the one that was shown or last signed off, so nothing was signed",
                self.n, self.now.header.slug
            ),
        )
    }

    fn entry(&self) -> &Entry {
        &self.now.entries[self.n as usize - 1]
    }

    /// Adds what changed to a refusal, which thereby shows it.
    pub fn show(&self, app: &App, spoken: &Move, error: Error) -> Error {
        // No text of the block that ended a review stands for its verdict, so a refusal cannot show that.
        if self.now.header.is_revisable() && spoken.kind == Kind::Review {
            return error;
        }
        let commit = self.now.tip.clone().unwrap_or_default();
        if let Some(subject) = subject(spoken.kind) {
            app.store
                .shown
                .note_shown(&self.now.header.slug, subject, &commit);
        }
        let then = self.then.as_ref();
        let before = then.and_then(|then| Some((then, latest(then, spoken)?)));
        let points = then.map(|then| self.reworded(then, spoken));
        let changes = replaced::changes(
            before,
            (!self.is_of_points).then(|| (&self.now, self.entry())),
            &points.unwrap_or_default(),
        );
        error.hint(Hint::Replaced {
            changes,
            pin: replaced::pin(&commit).to_owned(),
        })
    }
}
