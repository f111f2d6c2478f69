//! What a listening seat has spent, in each debate and on each day. It is on disk, so a restart grants no more.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::error::{AtPath, Code, Error, Result};
use crate::protocol::frozen::text::count;
use crate::store::repo::cache;
use crate::system::{files, locked};

#[derive(Debug, Clone, Copy)]
pub struct BudgetLimit {
    pub calls: u32,
    pub cost: Option<f64>,
}

#[derive(Default, Serialize, Deserialize)]
struct Spent {
    /// The day or the debate that the figures are for. Those of another count as nothing.
    period: String,
    calls: u32,
    cost: f64,
}

pub struct Budget {
    dir: PathBuf,
    seat: String,
    per_debate: BudgetLimit,
    per_day: BudgetLimit,
    /// Several debates are served at once.
    editing: Mutex<()>,
}

/// A debate's slug and id.
pub type Served<'a> = (&'a str, &'a str);

impl Budget {
    pub fn new(
        store_dir: &Path,
        seat: &str,
        per_debate: BudgetLimit,
        per_day: BudgetLimit,
    ) -> Self {
        Self {
            dir: store_dir.join("seats"),
            seat: seat.to_owned(),
            per_debate,
            per_day,
            editing: Mutex::default(),
        }
    }

    /// The file, the period, the ceiling and the words of each account that a call goes on.
    fn accounts(&self, (slug, id): Served) -> [(PathBuf, String, BudgetLimit, &'static str); 2] {
        let file = format!("{}.spent", self.seat);
        let today = chrono::Utc::now().date_naive().to_string();
        let of_debate = self.dir.join(slug).join(&file);
        [
            (of_debate, id.to_owned(), self.per_debate, "in one debate"),
            (self.dir.join(&file), today, self.per_day, "a day"),
        ]
    }

    /// Counts one call in advance, or says which limit forbids it.
    pub fn reserve(&self, debate: Served) -> Result<Option<(Code, String)>> {
        let _alone = locked(&self.editing);
        for (path, period, ceiling, words) in self.accounts(debate) {
            let spent = read(&path, period)?;
            let (code, limit) = match ceiling.cost {
                _ if spent.calls >= ceiling.calls => {
                    (Code::MaxTurns, count(ceiling.calls as usize, "call"))
                }
                Some(most) if spent.cost >= most => (Code::MaxCost, format!("${most:.2}")),
                _ => continue,
            };
            let why = format!("the limit of {limit} {words} is reached");
            return Ok(Some((code, why)));
        }
        self.add(debate, 1, 0.0).map(|()| None)
    }

    pub fn charge(&self, debate: Served, calls: i32, cost: f64) -> Result<()> {
        let _alone = locked(&self.editing);
        self.add(debate, calls, cost)
    }

    fn add(&self, debate: Served, calls: i32, cost: f64) -> Result<()> {
        for (path, period, ..) in self.accounts(debate) {
            let mut spent = read(&path, period)?;
            (spent.calls, spent.cost) =
                (spent.calls.saturating_add_signed(calls), spent.cost + cost);
            files::replace_durably(&path, &cache::json(&spent), files::PRIVATE)?;
        }
        Ok(())
    }
}

fn read(path: &Path, period: String) -> Result<Spent> {
    let unreadable = |error| {
        let why = format!("{} cannot be read: {error}", path.display());
        Error::refused(Code::Settings, why).hint("remove it, which starts that count again")
    };
    let bytes = files::if_present(fs::read(path)).at(path)?;
    let stored = bytes.map(|bytes| serde_json::from_slice::<Spent>(&bytes));
    let stored = stored.transpose().map_err(unreadable)?;
    let current = stored.filter(|spent| spent.period == period);
    Ok(current.unwrap_or(Spent {
        period,
        ..Spent::default()
    }))
}
