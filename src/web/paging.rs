//! One page of a long list, with the addresses of those before and after it.

use super::typing::Fields;
use crate::system::http::escaped_path;

const PAGE_ROWS: usize = 50;

pub struct Paging {
    /// Counted from 1.
    pub number: usize,
    /// The request's query without its page, each pair followed by `&`.
    query: String,
    has_more: bool,
}

impl Paging {
    pub fn of(query: &Fields) -> Self {
        let number = query.get("page").and_then(|page| page.parse::<u16>().ok());
        let others = query.iter().filter(|(name, _)| *name != "page");
        Self {
            number: number.unwrap_or(1).max(1).into(),
            query: others
                .map(|(name, value)| format!("{}={}&", escaped_path(name), escaped_path(value)))
                .collect(),
            has_more: false,
        }
    }

    /// How many rows fill this page and those before it, and tell whether another follows.
    pub fn rows_needed(&self) -> usize {
        self.number * PAGE_ROWS + 1
    }

    /// This page's rows. Past the end, as after a list has shrunk, it becomes the last page.
    pub fn cut<T>(&mut self, rows: Vec<T>) -> impl Iterator<Item = T> + use<T> {
        self.number = self.number.min(rows.len().div_ceil(PAGE_ROWS)).max(1);
        self.has_more = rows.len() > self.number * PAGE_ROWS;
        rows.into_iter()
            .skip((self.number - 1) * PAGE_ROWS)
            .take(PAGE_ROWS)
    }

    pub fn previous(&self) -> Option<String> {
        (self.number > 1).then(|| self.address(self.number - 1))
    }

    pub fn next(&self) -> Option<String> {
        self.has_more.then(|| self.address(self.number + 1))
    }

    fn address(&self, number: usize) -> String {
        format!("?{}page={number}", self.query)
    }
}
