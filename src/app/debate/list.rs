//! All debates, newest first.

use chrono::{DateTime, Utc};

use crate::app::decisions::supersession;
use crate::app::names::optional_name;
use crate::app::{App, rows};
use crate::error::{Code, Error, ErrorCategory, Result};
use crate::protocol::{History, Mode, Slug, Status};
use crate::store::index::Row;

#[derive(Debug, Default, Clone)]
pub struct List<'a> {
    pub status: Option<Status>,
    pub mode: Option<Mode>,
    pub seat: Option<&'a str>,
    pub turn: Option<&'a str>,
    /// Only those that were started then or later.
    pub since: Option<DateTime<Utc>>,
    pub archived: bool,
}

impl List<'_> {
    /// A debate that is damaged gets a notice, and the others are listed.
    pub fn run(self, app: &App) -> Result<Vec<Row>> {
        let seat = optional_name(self.seat)?;
        let turn = optional_name(self.turn)?;
        app.fetch_all(self.archived);
        let (mut rows, problems) = rows::all(&app.store, self.archived)?;
        for problem in &problems {
            app.store.notice(problem);
        }
        let others = rows::all(&app.store, !self.archived)?.0;
        supersession::link(&app.store, &mut rows, &others);
        rows.retain(|row| {
            self.status.is_none_or(|status| status == row.status)
                && self.mode.is_none_or(|mode| mode == row.mode)
                && seat
                    .as_ref()
                    .is_none_or(|seat| row.seats.iter().any(|own| *seat == **own))
                && self.since.is_none_or(|since| row.started() >= Some(since))
                && (turn.is_none() || turn.as_deref() == row.turn.as_deref())
        });
        Ok(rows)
    }
}

impl App {
    /// For work on many debates, which goes on past a damaged one with a notice.
    pub fn history_unless_damaged(&self, slug: &Slug) -> Result<Option<History>> {
        match self
            .local(slug)
            .and_then(|debate| debate.history(&self.store))
        {
            Err(error) if error.category == ErrorCategory::Invalid => {
                self.store.notice(&error);
                Ok(None)
            }
            history => history.map(Some),
        }
    }
}

/// The debates that were active last.
pub fn recent(app: &App, most: usize) -> Result<Vec<History>> {
    let rows = List::default().run(app)?;
    rows.iter()
        .take(most)
        .filter_map(|row| app.history_unless_damaged(&row.slug).transpose())
        .collect()
}

/// The debate that was last written to.
pub fn newest(app: &App) -> Result<Row> {
    List::default().run(app)?.into_iter().next().ok_or_else(|| {
        Error::refused(
            Code::NotFound,
            format!("there is no debate in {}", app.store.dir().display()),
        )
        .hint("`debate run QUESTION` or `debate init TOPIC ME PEER` starts one")
    })
}
