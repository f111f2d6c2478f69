//! The pages that are not about one debate.

use askama::Template;

use super::hints;
use super::site::Site;
use crate::app::App;
use crate::app::debate::list::List;
use crate::app::debate::search::{self, Hit, Search};
use crate::app::decisions::list::ListDecisions;
use crate::app::people::inbox::{Item, ReadInbox};
use crate::error::{Error, Notice, Result};
use crate::protocol::frozen::text::printable;
use crate::render::html::to_text;
use crate::render::terminal::decisions::{self, ListedDecision};
use crate::render::terminal::listing;
use crate::report::words;
use crate::store::index::Row;

const MOST_ROWS: usize = 200;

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
    let rows = List::default().run(app)?;
    let now = chrono::Utc::now().timestamp_micros();
    let described = |mut row: Row| {
        row.title = printable(&row.title).into_owned();
        let state = listing::state_of(&row);
        let age = words::age((now - row.active_us) / 1_000_000);
        (row, state, age)
    };
    let name = site.name.as_deref();
    Ok(to_text(&Home {
        site,
        inbox: ReadInbox { name }.run_quietly(app)?,
        older: rows.len().saturating_sub(MOST_ROWS),
        debates: rows.into_iter().take(MOST_ROWS).map(described).collect(),
    }))
}

#[derive(Template)]
#[template(path = "decisions.html")]
struct DecisionsPage<'a> {
    site: &'a Site,
    all: bool,
    /// Each with the words for what replaced it.
    decisions: Vec<(ListedDecision, Option<String>)>,
    older: usize,
    code_reviews: usize,
}

pub fn decisions(app: &App, site: &Site, list: ListDecisions) -> Result<String> {
    let all = list.all;
    let found = list.run(app)?;
    let shown = |listed: ListedDecision| {
        let superseded = decisions::superseded(&listed.successors);
        let decision = printable(&listed.decision).into_owned();
        (ListedDecision { decision, ..listed }, superseded)
    };
    Ok(to_text(&DecisionsPage {
        site,
        all,
        older: found.listed.len().saturating_sub(MOST_ROWS),
        decisions: found
            .listed
            .into_iter()
            .take(MOST_ROWS)
            .map(shown)
            .collect(),
        code_reviews: found.code_reviews,
    }))
}

struct Found {
    hit: Hit,
    date: String,
    /// The excerpt's words, each with whether it was searched for.
    pieces: Vec<(bool, String)>,
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    site: &'a Site,
    query: &'a str,
    /// `None` if there is nothing to search for.
    hits: Option<Vec<Found>>,
    more: bool,
}

pub fn search(app: &App, site: &Site, query: &str) -> Result<String> {
    let mut page = SearchPage {
        site,
        query,
        hits: None,
        more: false,
    };
    let terms = search::terms(query);
    if !terms.is_empty() {
        let found = Search {
            query,
            limit: MOST_ROWS,
        }
        .run(app)?;
        let shown = |hit: Hit| Found {
            date: words::time(&hit.ts)
                .map_or_else(String::new, |time| time.format("%Y-%m-%d").to_string()),
            pieces: search::marked(&printable(&hit.excerpt), &terms),
            hit: Hit {
                title: printable(&hit.title).into_owned(),
                ..hit
            },
        };
        page.more = found.more;
        page.hits = Some(found.hits.into_iter().map(shown).collect());
    }
    Ok(to_text(&page))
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
