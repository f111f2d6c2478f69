//! All debates, newest first.

use std::path::PathBuf;

use super::Service;
use super::import::read_unsigned;
use crate::error::{Error, Result};
use crate::protocol::{Mode, Record, Status};
use crate::store::index::{self, Row};
use crate::store::replicator::fetch;
use crate::store::views::Stamp;

#[derive(Debug, Default, Clone)]
pub struct Filter {
    pub status: Option<Status>,
    pub mode: Option<Mode>,
    pub seat: Option<String>,
    pub turn: Option<String>,
    pub archived: bool,
}

impl Filter {
    fn admits(&self, row: &Row) -> bool {
        self.status.is_none_or(|status| status == row.status)
            && self.mode.is_none_or(|mode| mode == row.mode)
            && self.seat.as_ref().is_none_or(|seat| row.seats.contains(seat))
            && (self.turn.is_none() || self.turn == row.turn)
    }
}

impl Service {
    /// Fetches first. A debate that is damaged gets a notice, and the others are listed.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Row>> {
        self.fetch_all(filter.archived);
        self.list_here(filter)
    }

    pub fn list_here(&self, filter: &Filter) -> Result<Vec<Row>> {
        let (mut rows, problems) = self.rows(filter.archived)?;
        problems.iter().for_each(|problem| self.store.notice(problem));
        rows.retain(|row| filter.admits(row));
        Ok(rows)
    }

    pub(super) fn fetch_all(&self, with_archive: bool) {
        match if self.offline { Ok(Vec::new()) } else { fetch::pull_all(&self.store, with_archive) } {
            Ok(problems) => problems.iter().for_each(|problem| self.store.notice(problem)),
            Err(error) => self.store.notice(format!("answering from the local copy: {error}")),
        }
    }

    pub(super) fn rows(&self, archived: bool) -> Result<(Vec<Row>, Vec<Error>)> {
        let mut listing = index::rows(&self.store, archived)?;
        for file in listing.other_files.into_iter().filter(|_| !archived) {
            let has_branch = |slug: &str| self.store.repo.tip(slug).is_ok_and(|tip| tip.is_some());
            if has_branch(file.trim_end_matches(".md")) {
                continue;
            }
            let path = self.store.dir().join(&file);
            let modified_us = Stamp::of(&path).map_or(0, |stamp| (stamp.modified_ns / 1000) as i64);
            match read_unsigned(path) {
                Ok(Some(debate)) if !has_branch(debate.slug()) => {
                    let row = Row::new(debate.header(), debate.state(), None, modified_us);
                    listing.rows.push(Row { file: Some(file), ..row.with_details_of(&self.record(&debate)?) });
                }
                Ok(_) => {}
                Err(error) => listing.problems.push(error),
            }
        }
        listing.rows.sort_by_key(|row| std::cmp::Reverse(row.active_us));
        Ok((listing.rows, listing.problems))
    }

    pub fn path_of(&self, row: &Row) -> PathBuf {
        row.file.as_ref().map_or_else(|| self.store.views.path(&row.slug), |file| self.store.dir().join(file))
    }

    /// The `most` debates that were active last.
    pub fn recent(&self, most: usize) -> Result<Vec<Record>> {
        self.list(&Filter::default())?.iter().take(most).map(|row| self.record(&self.local(&row.slug)?)).collect()
    }
}
