//! The pages, made from the local copy.

use std::time::Duration;

use askama::Template;

use super::hints;
use crate::app::inbox::{Item, ReadInbox};
use crate::app::list::List;
use crate::app::names::slug_of;
use crate::app::search::{Hit, Search};
use crate::app::{App, shown};
use crate::error::{Error, Notice, Result};
use crate::protocol::text::printable;
use crate::protocol::{Attr, Entry, History, wording};
use crate::render::html::{Card, View, to_text};
use crate::render::{listing, review, words};
use crate::store::index::Row;

pub const NO_NAME: &str =
    "This server only reads. Start it with `debate serve --as NAME` to sign answers and reviews.";
const MOST_ROWS: usize = 200;
/// An ordinary push ends within this, so no warning flashes up for it.
const PUSH_PATIENCE: Duration = Duration::from_secs(3);

/// What every page knows.
pub struct Site {
    pub token: String,
    pub name: Option<String>,
    pub version: u64,
}

pub fn path_of(slug: &str) -> String {
    format!(
        "/d/{}",
        crate::store::replicator::url::percent_encoded(slug).replace('/', "%2F")
    )
}

#[derive(Template)]
#[template(path = "home.html")]
struct Home<'a> {
    site: &'a Site,
    inbox: Vec<Item>,
    /// Each with its state and age.
    debates: Vec<(Row, String, String)>,
    older: usize,
}

pub fn home(app: &App, site: &Site) -> Result<String> {
    let (rows, now) = (
        List::default().run(app)?,
        chrono::Utc::now().timestamp_micros(),
    );
    let older = rows.len().saturating_sub(MOST_ROWS);
    let described = |row: Row| {
        let (state, age) = (
            listing::state_of(&row),
            words::age((now - row.active_us) / 1_000_000),
        );
        (
            Row {
                title: printable(&row.title).into_owned(),
                ..row
            },
            state,
            age,
        )
    };
    let debates = rows.into_iter().take(MOST_ROWS).map(described).collect();
    Ok(to_text(&Home {
        site,
        inbox: ReadInbox {
            name: site.name.as_deref(),
        }
        .run_quietly(app)?,
        debates,
        older,
    }))
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    site: &'a Site,
    query: &'a str,
    hits: Vec<Hit>,
    more: bool,
}

pub fn search(app: &App, site: &Site, query: &str) -> Result<String> {
    let found = Search {
        query,
        limit: MOST_ROWS,
    }
    .run(app)?;
    Ok(to_text(&SearchPage {
        site,
        query,
        hits: found.hits,
        more: found.more,
    }))
}

#[derive(Template)]
#[template(path = "problem.html")]
struct Problem<'a> {
    site: &'a Site,
    problem: String,
    back: &'a str,
    text: &'a str,
}

pub fn problem(site: &Site, error: &Error, back: &str, text: &str) -> String {
    to_text(&Problem {
        site,
        problem: Notice::from(error).worded(hints::word),
        back,
        text,
    })
}

struct Line {
    number: u32,
    text: String,
    comments: Vec<Card>,
}

#[derive(Template)]
#[template(path = "debate.html")]
struct DebatePage<'a> {
    site: &'a Site,
    debate: View,
    base: String,
    /// The commit that the page shows.
    shown: String,
    reviewing: bool,
    warning: Option<String>,
    /// The open question's id and text.
    question: Option<(String, Card)>,
    /// The question is about the open points.
    resolves: bool,
    cannot_sign: Option<String>,
    lines: Vec<Line>,
    reviews: Vec<Card>,
    /// The conclusion that stands.
    reviewable: Option<u32>,
    cannot_review: Option<String>,
}

pub fn debate(app: &App, site: &Site, slug: &str, reviewing: bool) -> Result<String> {
    let debate = app.settled(app.local(&slug_of(slug)?)?, PUSH_PATIENCE)?;
    shown::note(app, &debate);
    let (history, slug) = (debate.history(&app.store)?, debate.slug());
    let turn = |entry: &Entry| Card::of(&history, entry, &app.store.trust);
    let subject = review::subject(&history);
    let line_of = |review: &Entry| {
        if review.block.number(Attr::On) == subject.map(|subject| subject.n) {
            review.block.number(Attr::Line)
        } else {
            None
        }
    };
    let line = |(text, number): (&str, u32)| Line {
        number,
        text: printable(text).into_owned(),
        comments: Vec::new(),
    };
    let concluded = subject
        .map(|subject| wording::conclusion_text(&subject.block))
        .unwrap_or_default();
    let mut lines: Vec<Line> = concluded.lines().zip(1..).map(line).collect();
    let mut reviews = Vec::new();
    for review in review::reviews(&history) {
        let place =
            line_of(review).and_then(|number| lines.get_mut((number as usize).checked_sub(1)?));
        place
            .map_or(&mut reviews, |line| &mut line.comments)
            .push(turn(review));
    }
    let undelivered = debate.is_undelivered().then(|| format!("The latest blocks have not reached the remote, so they do not count yet. `debate sync {slug}` delivers them."));
    let (cannot_sign, cannot_review) = obstacles(&history, site.name.as_deref());
    Ok(to_text(&DebatePage {
        site,
        debate: View::of(&history, &app.store.trust),
        base: path_of(slug),
        shown: history.tip.clone().unwrap_or_default(),
        reviewing,
        warning: debate
            .damage()
            .map(|damage| Notice::from(&damage.to_error(slug)).worded(hints::word))
            .or(undelivered),
        question: history
            .state
            .question
            .as_ref()
            .zip(history.open_question())
            .map(|(open, entry)| (open.id.clone(), turn(entry))),
        resolves: history.header.mode.is_structured()
            && history
                .open_question()
                .is_some_and(|question| question.block.asks_for_rulings()),
        cannot_sign,
        lines,
        reviews,
        reviewable: history
            .state
            .standing_conclusion()
            .map(|conclusion| conclusion.n),
        cannot_review,
    }))
}

/// Why `name` cannot answer, and why not review.
fn obstacles(history: &History, name: Option<&str>) -> (Option<String>, Option<String>) {
    let Some(name) = name else {
        return (Some(NO_NAME.to_owned()), Some(NO_NAME.to_owned()));
    };
    let (header, state) = (&history.header, &history.state);
    let outsider = (!state.knows(name)).then(|| {
        format!(
            "{name} is not in this debate yet. A seat invites with `debate review {} --as SEAT --request {name}`.",
            header.slug
        )
    });
    let only_user = header
        .user
        .as_ref()
        .filter(|user| *user != name)
        .map(|user| format!("Only {user} may answer in this debate."));
    let seated = state
        .seat(name)
        .map(|_| format!("{name} is a seat, and only a guest reviews."));
    (only_user.or(outsider.clone()), outsider.or(seated))
}
