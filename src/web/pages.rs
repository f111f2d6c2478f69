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
use crate::app::decisions::folder::{Record, RecordFolder};
use crate::app::decisions::list::ListDecisions;
use crate::app::decisions::standing::Position;
use crate::app::decisions::supersession::Catalog;
use crate::app::people::inbox::{Item, ReadInbox};
use crate::error::{Error, Notice, Result};
use crate::protocol::Slug;
use crate::protocol::frozen::text::printable;
use crate::record::adr;
use crate::render::html::{self, to_text};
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
    let rows = List::default().run(app)?;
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
    let page = to_text(&Home {
        site,
        inbox: ReadInbox { name }.run_quietly(app)?,
        overtaken: (rows.iter().filter(|row| lost_in.contains(&row.slug)))
            .map(|row| (row.slug.clone(), row.title.clone()))
            .collect(),
        debates: paging.cut(rows).map(described).collect(),
        paging,
    });
    Ok(printable(&page).into_owned())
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
    if let Some(path) = query.get("record") {
        return record(app, site, path);
    }
    let all = list.all;
    let found = list.run(app)?;
    let mut paging = Paging::of(query);
    let page = to_text(&DecisionsPage {
        site,
        all,
        decisions: paging.cut(found.listed).collect(),
        paging,
        code_reviews: found.code_reviews,
    });
    Ok(printable(&page).into_owned())
}

#[derive(Template)]
#[template(path = "record.html")]
struct RecordPage<'a> {
    site: &'a Site,
    record: &'a Record,
    position: &'a Position,
    html: String,
}

/// Only a record of the folder is shown, whatever the path says.
fn record(app: &App, site: &Site, path: &str) -> Result<String> {
    let catalog = Catalog::of(&app.store, RecordFolder::here(&app.store))?;
    let folder = &catalog.folder;
    let record = folder
        .records
        .iter()
        .find(|record| record.file.path == path);
    let found =
        record.and_then(|record| Some((record, catalog.position_of(path)?, folder.text(record)?)));
    let (record, position, text) = found.ok_or_else(|| folder.no_such_record(path))?;
    let page = to_text(&RecordPage {
        site,
        record,
        position,
        html: html::markdown(adr::body(&text)),
    });
    Ok(printable(&page).into_owned())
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
            date: match words::time(&hit.ts) {
                Some(time) => time.format("%Y-%m-%d").to_string(),
                None if hit.caveat.is_some() => hit.ts.clone(),
                None => String::new(),
            },
            pieces: search::marked(&hit.excerpt, &terms),
            hit,
        };
        page.hits = Some(page.paging.cut(found.hits).map(shown).collect());
    }
    Ok(printable(&to_text(&page)).into_owned())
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
