//! What waits for a person, in all debates.

use serde::Serialize;

use super::Service;
use super::listing::Filter;
use crate::error::Result;
use crate::store::index::Row;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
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

impl Service {
    pub fn inbox(&self, name: Option<&str>) -> Result<Vec<Item>> {
        Ok(items(self.list(&Filter::default())?, name))
    }

    /// With no fetch and no notices, for callers that ask again and again.
    pub fn inbox_here(&self, name: Option<&str>) -> Result<Vec<Item>> {
        Ok(items(self.rows(false)?.0, name))
    }
}

fn items(rows: Vec<Row>, name: Option<&str>) -> Vec<Item> {
    rows.into_iter().filter_map(|row| item(row, name)).collect()
}

fn item(row: Row, name: Option<&str>) -> Option<Item> {
    let slug = &row.slug;
    let (kind, text, next) = match (row.question, row.tied) {
        (Some(question), true) => ("tie", question, format!("debate resolve {slug}")),
        (Some(question), false) => ("question", question, format!("debate answer {slug}")),
        (None, true) => {
            ("tie", "The cap is reached, and points are still open.".to_owned(), format!("debate points {slug}"))
        }
        (None, false) => {
            let is_due = name.map_or(!row.reviewers.is_empty(), |name| row.reviewers.iter().any(|guest| guest == name));
            let text = format!("The conclusion waits for {}.", row.reviewers.join(", "));
            is_due.then(|| ("review", text, format!("debate review {slug}")))?
        }
    };
    Some(Item { kind, text, next, slug: row.slug, title: row.title, n: row.waits_on })
}
