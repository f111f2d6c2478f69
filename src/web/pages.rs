//! The pages that are not about one debate.

use askama::Template;

use super::hints;
use super::overtaken;
use super::paging::Paging;
use super::site::Site;
use super::typing::Fields;
use crate::app::App;
use crate::app::debate::list::List;
use crate::app::debate::search::{self, Hit, Search};
use crate::app::decisions::list::ListDecisions;
use crate::app::people::inbox::{Item, ReadInbox};
use crate::error::{Error, Notice, Result};
use crate::protocol::Slug;
use crate::protocol::frozen::text::printable;
use crate::render::html::to_text;
use crate::render::terminal::decisions::ListedDecision;
use crate::render::terminal::listing;
use crate::report::words;
use crate::store::index::Row;

#[derive(Template)]
#[template(path = "home.html")]
struct Home<'a> {
    site: &'a Site,
    inbox: Vec<Item>,
    /// The slug and title of each debate in which something that this person signed was overtaken.
    overtaken: Vec<(Slug, String)>,
    /// Each with its state and age.
    debates: Vec<(Row, String, String)>,
    paging: Paging,
}

pub fn home(app: &App, site: &Site, query: &Fields) -> Result<String> {
    let mut rows = List::default().run(app)?;
    for row in &mut rows {
        row.title = printable(&row.title).into_owned();
    }
    let now = chrono::Utc::now().timestamp_micros();
    let described = |row: Row| {
        let state = listing::state_of(&row);
        let age = words::age((now - row.active_us) / 1_000_000);
        (row, state, age)
    };
    let name = site.name.as_deref();
    let lost_in = name.map(|name| overtaken::debates(app, name)).transpose()?;
    let lost_in = lost_in.unwrap_or_default();
    let mut paging = Paging::of(query);
    Ok(to_text(&Home {
        site,
        inbox: ReadInbox { name }.run_quietly(app)?,
        overtaken: (rows.iter().filter(|row| lost_in.contains(&row.slug)))
            .map(|row| (row.slug.clone(), row.title.clone()))
            .collect(),
        debates: paging.cut(rows).map(described).collect(),
        paging,
    }))
}

#[derive(Template)]
#[template(path = "decisions.html")]
struct DecisionsPage<'a> {
    site: &'a Site,
    all: bool,
    decisions: Vec<ListedDecision>,
    paging: Paging,
    code_reviews: usize,
}

pub fn decisions(app: &App, site: &Site, list: ListDecisions, query: &Fields) -> Result<String> {
    let all = list.all;
    let found = list.run(app)?;
    let shown = |listed: ListedDecision| {
        let decision = printable(&listed.decision).into_owned();
        ListedDecision { decision, ..listed }
    };
    let mut paging = Paging::of(query);
    Ok(to_text(&DecisionsPage {
        site,
        all,
        decisions: paging.cut(found.listed).map(shown).collect(),
        paging,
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
    paging: Paging,
}

pub fn search(app: &App, site: &Site, fields: &Fields) -> Result<String> {
    let query = fields.get("q").map_or("", String::as_str);
    let mut page = SearchPage {
        site,
        query,
        hits: None,
        paging: Paging::of(fields),
    };
    let terms = search::terms(query);
    if !terms.is_empty() {
        let found = Search {
            query,
            limit: page.paging.rows_needed(),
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
        page.hits = Some(page.paging.cut(found.hits).map(shown).collect());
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
