//! Derived data. Every file is checksummed and keyed by commit, so a torn or deleted one costs only time.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha1::{Digest, Sha1};

use crate::system::files;

/// Part of the checksum, so that no version trusts what another derived.
const GENERATION: &str = concat!(env!("CARGO_PKG_VERSION"), "/12");

pub fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("plain data has a JSON form")
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (stored, content) = bytes.split_at_checked(40)?;
    (stored == checksum(content).as_bytes()).then(|| postcard::from_bytes(content).ok())?
}

/// Overwrites in place: a rename would make the file system flush data that need not last.
pub fn write(path: &Path, value: &impl Serialize) {
    let content = postcard::to_stdvec(value).expect("plain data has a binary form");
    let bytes = [checksum(&content).as_bytes(), &content].concat();
    // A cache that cannot be written is derived again next time.
    let _ = files::open_or_create(path).and_then(|mut file| {
        file.write_all(&bytes)
            .and_then(|()| file.set_len(bytes.len() as u64))
    });
}

fn checksum(content: &[u8]) -> String {
    hex::encode(
        Sha1::new_with_prefix(GENERATION)
            .chain_update(content)
            .finalize(),
    )
}
