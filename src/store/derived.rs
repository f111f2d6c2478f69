//! Something that is worked out from each debate's history, cached in one file for all.

use std::collections::HashMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;
use super::index::Row;
use super::repo::cache;
use crate::protocol::CommitId;

/// One value for each row. `derive` is called only for a commit that the cache `name` lacks.
pub fn for_rows<T: Serialize + DeserializeOwned>(
    store: &Store,
    name: &str,
    rows: &[Row],
    mut derive: impl FnMut(&Row) -> Option<T>,
) -> Vec<Option<T>> {
    let path = store.dir().join("cache").join(format!(".{name}"));
    let mut known: HashMap<CommitId, T> = cache::read(&path).unwrap_or_default();
    let mut changed = false;
    let value = |row: &Row| {
        known.remove(row.commit.as_ref()?).or_else(|| {
            changed = true;
            derive(row)
        })
    };
    let values: Vec<Option<T>> = rows.iter().map(value).collect();
    if changed || !known.is_empty() {
        let pairs = rows.iter().zip(&values);
        let current: HashMap<&CommitId, &T> = pairs
            .filter_map(|(row, value)| row.commit.as_ref().zip(value.as_ref()))
            .collect();
        cache::write(&path, &current);
    }
    values
}
