//! One row for each debate in the store, signed or not.

use std::path::PathBuf;

use super::unsigned::read_unsigned;
use crate::error::{Error, Result};
use crate::protocol::Slug;
use crate::store::Store;
use crate::store::index::{self, Row};
use crate::store::views::Stamp;

/// Newest first, with the debates that could not be read.
pub fn all(store: &Store, archived: bool) -> Result<(Vec<Row>, Vec<Error>)> {
    let mut listing = index::rows(store, archived)?;
    if !archived {
        for file in listing.other_files.into_iter() {
            let has_branch = |slug: &Slug| store.repo.tip(slug).is_ok_and(|tip| tip.is_some());
            if has_branch(&Slug::new(file.trim_end_matches(".md"))) {
                continue;
            }
            let path = store.dir().join(&file);
            let modified_us = Stamp::of(&path).map_or(0, |stamp| (stamp.modified_ns / 1000) as i64);
            match read_unsigned(path) {
                Ok(Some(debate)) if !has_branch(debate.slug()) => {
                    let row = Row::new(debate.header(), debate.state(), None, modified_us);
                    listing.rows.push(Row {
                        file: Some(file),
                        ..row.with_details_of(&debate.history(store)?, &store.trust)
                    });
                }
                Ok(_) => {}
                Err(error) => listing.problems.push(error),
            }
        }
    }
    listing
        .rows
        .sort_by_key(|row| std::cmp::Reverse(row.active_us));
    Ok((listing.rows, listing.problems))
}

pub fn path_of(store: &Store, row: &Row) -> PathBuf {
    row.file.as_ref().map_or_else(
        || store.views.path(&row.slug),
        |file| store.dir().join(file),
    )
}

/// A debate's slug need not come from its title.
pub fn slug_by_title(store: &Store, title: &str) -> Option<Slug> {
    let rows = all(store, false).ok()?.0;
    rows.into_iter()
        .find(|row| row.title == title.trim())
        .map(|row| row.slug)
}
