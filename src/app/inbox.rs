//! What waits for a person, in all debates.

use serde::Serialize;

use super::list::List;
use super::names::optional_name;
use super::{App, rows};
use crate::error::Result;
use crate::render::replaced::pin_option;
use crate::store::index::Row;
use crate::store::shown::Subject;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Item {
    /// `question`, `tie` or `review`.
    pub kind: &'static str,
    pub slug: String,
    pub title: String,
    pub text: String,
    /// The command that deals with it.
    pub next: String,
    /// The question or conclusion that it is about; for a tie with no question, the last move.
    pub n: u32,
}

impl Item {
    /// An approval by one of two reviewers changes the text, and is no news to the other.
    pub fn is_same(&self, other: &Item) -> bool {
        (self.kind, &self.slug, self.n) == (other.kind, &other.slug, other.n)
    }
}

pub struct ReadInbox<'a> {
    /// Leaves out the reviews that wait for someone else.
    pub name: Option<&'a str>,
}

impl ReadInbox<'_> {
    pub fn run(&self, app: &App) -> Result<Vec<Item>> {
        self.among(app, List::default().run(app)?)
    }

    /// With no fetch and no notices, for callers that ask again and again.
    pub fn run_quietly(&self, app: &App) -> Result<Vec<Item>> {
        self.among(app, rows::all(&app.store, false)?.0)
    }

    fn among(&self, app: &App, rows: Vec<Row>) -> Result<Vec<Item>> {
        let name = optional_name(self.name)?;
        for row in rows.iter().filter(|row| row.question.is_some()) {
            if let Some(commit) = &row.commit {
                app.store.shown.set(&row.slug, Subject::Question, commit);
            }
        }
        Ok(rows
            .into_iter()
            .filter_map(|row| item(row, name.as_deref()))
            .collect())
    }
}

fn item(row: Row, name: Option<&str>) -> Option<Item> {
    let (slug, pin) = (&row.slug, pin_option(row.commit.as_deref()));
    let (kind, text, next) = match (row.question, row.tied) {
        (Some(question), true) => ("tie", question, format!("debate resolve {slug}{pin}")),
        (Some(question), false) => ("question", question, format!("debate answer {slug}{pin}")),
        (None, true) => (
            "tie",
            "The cap is reached, and points are still open.".to_owned(),
            format!("debate points {slug}"),
        ),
        (None, false) => {
            let is_due = name.map_or(!row.reviewers.is_empty(), |name| {
                row.reviewers.iter().any(|guest| guest == name)
            });
            let text = format!("The conclusion waits for {}.", row.reviewers.join(", "));
            is_due.then(|| ("review", text, format!("debate review {slug}")))?
        }
    };
    Some(Item {
        kind,
        text,
        next,
        slug: row.slug,
        title: row.title,
        n: row.waits_on,
    })
}
