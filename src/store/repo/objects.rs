//! Reading git objects from any repository, with the size checked before anything is inflated.

use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::identity::commit::Commit;
use crate::protocol::{CommitId, Rule, RuleError, limits, transcript};

pub const TREE_BYTES: usize = 64 << 10;

/// A source of objects. Ids are in hex, and their length tells the hash.
pub trait Objects {
    /// The type and size, from the object's header.
    fn header(&self, id: &str) -> Option<(String, usize)>;
    fn content(&self, id: &str) -> Option<Vec<u8>>;

    /// An object of the given type and at most `limit` bytes, whose content matches its id.
    fn read(&self, id: &str, kind: &str, limit: usize) -> Result<Vec<u8>, RuleError> {
        let missing = || {
            Rule::Incomplete.broken(format!(
                "history incomplete: {kind} {} is missing",
                short(id)
            ))
        };
        let (found, size) = self.header(id).ok_or_else(missing)?;
        Rule::Tree.require(found == kind, || {
            format!("{} is a {found}, not a {kind}", short(id))
        })?;
        Rule::Limit.require(size <= limit, || {
            format!(
                "{kind} {} has {size} bytes, and the limit is {limit}",
                short(id)
            )
        })?;
        let content = self.content(id).ok_or_else(missing)?;
        Rule::Incomplete.require(hash(kind, &content, id.len()) == id, || {
            format!("history incomplete: {kind} {} is corrupt", short(id))
        })?;
        Ok(content)
    }

    fn commit(&self, id: &str) -> Result<Commit, RuleError> {
        Commit::parse(&self.read(id, "commit", limits::COMMIT_BYTES)?, id.len())
    }
}

impl Objects for git2::Odb<'_> {
    fn header(&self, id: &str) -> Option<(String, usize)> {
        let (size, kind) = self.read_header(id.parse().ok()?).ok()?;
        Some((kind.str().to_owned(), size))
    }

    fn content(&self, id: &str) -> Option<Vec<u8>> {
        Some(
            git2::Odb::read(self, id.parse().ok()?)
                .ok()?
                .data()
                .to_vec(),
        )
    }
}

pub fn short(id: &str) -> &str {
    id.get(..7).unwrap_or(id)
}

pub fn hash(kind: &str, content: &[u8], id_digits: usize) -> String {
    let header = format!("{kind} {}\0", content.len());
    if id_digits == 64 {
        hex::encode(
            Sha256::new_with_prefix(header)
                .chain_update(content)
                .finalize(),
        )
    } else {
        hex::encode(
            Sha1::new_with_prefix(header)
                .chain_update(content)
                .finalize(),
        )
    }
}

/// The one tree that holds exactly these pages.
pub fn tree_of(pages: &[String]) -> Vec<u8> {
    let mut entries: Vec<(String, &String)> = (1..).map(transcript::page_name).zip(pages).collect();
    entries.sort_unstable();
    let mut tree = Vec::new();
    for (name, id) in entries {
        tree.extend(
            [
                b"100644 ",
                name.as_bytes(),
                b"\0",
                &hex::decode(id).unwrap_or_default(),
            ]
            .concat(),
        );
    }
    tree
}

/// The ids of a commit's pages, in order.
pub fn pages_of(objects: &dyn Objects, commit: &CommitId) -> Result<Vec<String>, RuleError> {
    let tree = objects.read(&objects.commit(commit)?.tree, "tree", TREE_BYTES)?;
    let names = (1..).map(transcript::page_name);
    Ok(names
        .map_while(|name| find_in_tree(&tree, &name, commit.len()))
        .collect())
}

/// The id that `tree` gives for the file `name`.
pub fn find_in_tree(mut tree: &[u8], name: &str, id_digits: usize) -> Option<String> {
    loop {
        let name_end = tree.iter().position(|&byte| byte == 0)?;
        let (entry, rest) = tree.split_at_checked(name_end + 1 + id_digits / 2)?;
        if entry[..name_end].splitn(2, |&byte| byte == b' ').nth(1) == Some(name.as_bytes()) {
            return Some(hex::encode(&entry[name_end + 1..]));
        }
        tree = rest;
    }
}
