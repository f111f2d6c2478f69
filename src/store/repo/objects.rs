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
        let name = short(id);
        let lacking =
            |how| Rule::Incomplete.broken(format!("history incomplete: {kind} {name} is {how}"));
        let (found, size) = self.header(id).ok_or_else(|| lacking("missing"))?;
        Rule::Tree.require(found == kind, || {
            format!("{name} is a {found}, not a {kind}")
        })?;
        Rule::Limit.require(size <= limit, || {
            format!("{kind} {name} has {size} bytes, and the limit is {limit}")
        })?;
        let content = self.content(id).ok_or_else(|| lacking("missing"))?;
        if hash(kind, &content, id.len()) != id {
            return Err(lacking("corrupt"));
        }
        Ok(content)
    }

    fn commit(&self, id: &str) -> Result<Commit, RuleError> {
        Commit::parse(&self.read(id, "commit", limits::COMMIT_BYTES)?, id.len())
    }

    fn tree_at(&self, commit: &str) -> Result<Vec<u8>, RuleError> {
        self.read(&self.commit(commit)?.tree, "tree", TREE_BYTES)
    }
}

impl Objects for git2::Odb<'_> {
    fn header(&self, id: &str) -> Option<(String, usize)> {
        let (size, kind) = self.read_header(id.parse().ok()?).ok()?;
        Some((kind.str().to_owned(), size))
    }

    fn content(&self, id: &str) -> Option<Vec<u8>> {
        let object = git2::Odb::read(self, id.parse().ok()?).ok()?;
        Some(object.data().to_vec())
    }
}

/// Every object, whether or not a ref leads to it.
pub fn all_ids(objects: &git2::Odb) -> Result<Vec<git2::Oid>, git2::Error> {
    let mut ids = Vec::new();
    objects.foreach(|id| {
        ids.push(*id);
        true
    })?;
    Ok(ids)
}

pub fn short(id: &str) -> &str {
    id.get(..7).unwrap_or(id)
}

pub fn hash(kind: &str, content: &[u8], id_digits: usize) -> String {
    match id_digits {
        64 => hash_with::<Sha256>(kind, content),
        _ => hash_with::<Sha1>(kind, content),
    }
}

fn hash_with<D: Digest>(kind: &str, content: &[u8]) -> String {
    let header = format!("{kind} {}\0", content.len());
    hex::encode(D::new_with_prefix(header).chain_update(content).finalize())
}

/// The one tree that holds exactly these pages.
pub fn tree_of(pages: &[String]) -> Vec<u8> {
    let mut entries: Vec<(String, &String)> = (1..).map(transcript::page_name).zip(pages).collect();
    entries.sort_unstable();
    let mut tree = Vec::new();
    for (name, id) in entries {
        tree.extend(format!("100644 {name}\0").bytes());
        tree.extend(hex::decode(id).unwrap_or_default());
    }
    tree
}

/// The ids of a commit's pages, in order.
pub fn pages_of(objects: &dyn Objects, commit: &CommitId) -> Result<Vec<String>, RuleError> {
    let tree = objects.tree_at(commit)?;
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
